"""The interpolated model: its kernels against naive twins, and its held-out loss."""

import pickle

import corpora
import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from sklearn_markov import VLMC, BayesianContextTree, InterpolatedMarkovModel, export_text
from sklearn_markov._kernels import mixing
from sklearn_markov._tree.interpolated.folds import hold_out
from sklearn_markov._tree.interpolated.weights import (
    DEEPEST,
    LOWER,
    TRUNCATED,
    features_of,
)
from sklearn_markov.metrics import bic_scorer


def naive_parts(counts, word, symbol, depth):
    longer = [c[symbol] for w, c in counts.items() if w and w[1:] == word]
    spread = counts[word][symbol] - sum(max(n - 1, 0) for n in longer if len(word) < depth)
    repeats = counts[word][symbol] - spread
    return [spread > 0, spread > 1, max(spread - 2, 0), repeats > 0, max(repeats - 1, 0)]


@given(st.lists(st.integers(0, 2), min_size=3, max_size=40), st.integers(0, 3), st.data())
def test_predictions_follow_the_recursion(x, depth, data):
    model = InterpolatedMarkovModel(depth, alphabet=range(3)).fit([x])
    shape, counts = model._tree.shape, naive.follower_counts([x], depth)
    words = shape.words(np.arange(len(shape)), model.alphabet_).tolist()
    sums = mixing.node_counts(shape.automaton, model._tree.counts)
    features, _ = features_of(sums, np.arange(len(shape)))

    def distribution(word, role):
        parts = np.array([naive_parts(counts, word, a, depth) for a in range(3)], float)
        above = distribution(word[1:], LOWER) if word else np.full(3, 1 / 3)
        variety = np.count_nonzero(parts[:, 0])
        scores = model._coef @ np.append(features[:, words.index(word)], np.eye(3)[role])
        row = np.column_stack((parts, variety * above)) @ np.exp(scores)
        return row / row.sum()

    history = tuple(data.draw(st.lists(st.integers(0, 2), max_size=5)))
    word = naive.deepest(history, set(words))
    expected = distribution(word, TRUNCATED if word == history else DEEPEST)
    assert set(words) == set(counts)
    np.testing.assert_allclose(model.predict_proba([history])[0], expected, rtol=1e-4)


def test_the_held_out_gradient_is_that_of_the_likelihood():
    model = InterpolatedMarkovModel(2).fit(X := ["abcabbca", "abb", "abb", "cab"])
    steps, features, masses = hold_out(model._tree, *model._read_new(X).distinct())
    scores, masses = (model._coef @ features).T, masses.T.copy()

    def fit(flat):
        return mixing.log_likelihood(steps, np.exp(flat.reshape(scores.shape)), masses, 3)[
            0
        ]

    gradient = mixing.log_likelihood(steps, np.exp(scores).copy(), masses, 3)[1].ravel()
    np.testing.assert_allclose(gradient, approx_fprime(scores.ravel(), fit), atol=1e-3)
    assert steps.amounts.sum() == pytest.approx(len("".join(X)))


@given(naive.samples(), st.data())
@pytest.mark.compiled
def test_weights_are_repeats_in_any_order(X, data):
    weights = [data.draw(st.integers(1, 3)) for _ in X]
    repeated = [x for x, n in zip(X, weights, strict=True) for _ in range(n)][::-1]
    models = [
        InterpolatedMarkovModel(3).fit(X, sample_weight=weights),
        InterpolatedMarkovModel(3).fit(repeated),
    ]
    first, second = (np.vstack(m.predict_proba_positions(X)) for m in models)
    np.testing.assert_allclose(first, second, rtol=1e-4)
    np.testing.assert_allclose(first.sum(axis=1), 1)


@given(naive.samples(), st.sampled_from([0, 1, 3, "auto"]), st.sampled_from([None, 9]))
@pytest.mark.compiled
def test_every_fit_can_be_stored(X, depth, end):
    model = InterpolatedMarkovModel(depth, end=end).fit(X * 20)
    assert pickle.loads(pickle.dumps(model)).score(X) == model.score(X)
    assert model.depth_ == len(model.contexts_[-1])


def test_the_shared_interface():
    X, _ = corpora.simulated_log(100, 5, 0)
    model = InterpolatedMarkovModel(2, end=-1).fit(X)
    assert model.predict([[]]) == 0
    assert "START" in repr(model.context_table()["context"])
    assert export_text(model)
    assert model.divergence_rate(model) == 0
    drawn = model.sample(3_000, 1_000, random_state=0)
    assert model.entropy_rate() == pytest.approx(-model.score(drawn), rel=0.05)
    assert not hasattr(model, "aic")
    with pytest.raises(TypeError, match="no bic"):
        bic_scorer(model, X)


def test_a_tree_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setenv("SKLEARN_MARKOV_MAX_GB", "0.001")
    with pytest.raises(ValueError, match="smaller max_depth"):
        InterpolatedMarkovModel(12).fit(np.random.default_rng(0).integers(4, size=(1, 900)))


@pytest.mark.compiled
@pytest.mark.parametrize("length", [2_000, 50_000])
def test_within_a_percent_of_the_bayesian_average_on_a_tree(length):
    rows = {"1": [0.9, 0.1], "10": [0.3, 0.7], "100": [0.2, 0.8], "000": [0.6, 0.4]}
    source = VLMC.from_contexts(rows)
    X, new = source.sample(1, length, 0), source.sample(1, 50_000, 1)
    loss = -InterpolatedMarkovModel().fit(X).score(new)
    assert loss < -1.01 * BayesianContextTree().fit(X).score(new)


@pytest.mark.compiled
def test_it_beats_a_pruned_tree_on_text():
    texts, _ = corpora.simulated_dialects(200, 0)
    ours, pruned = (m.fit(texts[:150]) for m in (InterpolatedMarkovModel(), VLMC()))
    assert ours.score(texts[150:]) > 0.97 * pruned.score(texts[150:])


@pytest.mark.compiled
@pytest.mark.parametrize(
    ("name", "loss"), [("helpdesk.csv", 0.48), ("permits.csv.gz", 3.7)]
)
def test_real_event_logs(shared, name, loss):
    train, test = corpora.event_log(shared, name)
    alphabet = {event for case in train + test for event in case}
    assert -InterpolatedMarkovModel(end=-1, alphabet=alphabet).fit(train).score(test) < loss


@pytest.mark.compiled
def test_a_short_real_song(shared):
    song = "".join((shared / "data/sequences/pewee.txt").read_text().split())
    cut = len(song) * 3 // 4
    assert -InterpolatedMarkovModel().fit([song[:cut]]).score([song[cut:]]) < 0.556
