"""Streams, ranked predictions and their scorer, against the dense predictions."""

import copy
import pickle

import corpora
import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_markov import VLMC, BayesianContextTree, InterpolatedMarkovModel, MarkovChain
from sklearn_markov.metrics import next_symbol_scorer

models = st.sampled_from(
    [
        MarkovChain(2),
        MarkovChain(2, smoothing=0),
        MarkovChain(1, smoothing=0.5, end=9),
        VLMC(0.5, smoothing="witten-bell"),
        BayesianContextTree(3),
        InterpolatedMarkovModel(3, end=9),
    ]
)


@given(models, naive.samples(), naive.samples(5, 90, 1), st.integers(0, 5))
def test_a_stream_equals_the_whole_sequence(model, X, new, cut):
    model, x = clone(model).fit(X * 3), [0, *new[0], 0]
    cut *= x[:cut][-1:] != [None]  # a trailing gap would be padding
    scores, rows = model.score_positions([x])[0], model.predict_proba_positions([x])[0]
    stream = model.stream(x[:cut])
    for i, symbol in list(enumerate(x + [9] * bool(model.end)))[cut:]:
        np.testing.assert_allclose(stream.predict_proba(), rows[i])
        assert stream.update(symbol) == pytest.approx(scores[i])


def test_a_stream_is_its_own():
    model = MarkovChain(end="$", alphabet="ab").fit(["abab", "aab"])
    stream, expected = model.stream("a"), model.predict_proba(["a"])[0]
    twins = [copy.copy(stream), pickle.loads(pickle.dumps(stream))]
    model.fit(["bbbb"])
    with pytest.raises(ValueError, match="outside the given alphabet: 'z'"):
        stream.update("z")
    with pytest.raises(TypeError, match="one symbol"):
        stream.update(["a"])
    np.testing.assert_array_equal(stream.predict_proba(), expected)
    stream.update("$")
    assert stream.predict_proba().tolist() == [0, 0, 1]
    with pytest.raises(ValueError, match="has ended"):
        stream.update("a")
    for twin in twins:
        np.testing.assert_array_equal(twin.predict_proba(), expected)


@given(models, naive.samples(6), naive.samples(7, 6), st.integers(1, 8))
def test_the_top_symbols_are_those_of_the_dense_rows(model, X, new, k):
    model, new = clone(model).fit(X * 3), [[], *new]
    symbols, probabilities = model.predict_top_k(new, k)
    rows, labels = model.predict_proba(new), model.alphabet_.tolist()
    np.testing.assert_allclose(probabilities, -np.sort(-rows)[:, :k])
    for row, own, chances in zip(rows, symbols.tolist(), probabilities, strict=True):
        assert len(set(own)) == len(own)
        np.testing.assert_allclose(row[list(map(labels.index, own))], chances)


def test_only_the_end_follows_the_end():
    symbols, chances = MarkovChain(end="z").fit(["abab"]).predict_top_k(["abz"], 9)
    assert (symbols.tolist(), chances.tolist()) == ([["z", "a", "b"]], [[1, 0, 0]])


@pytest.mark.compiled
def test_a_large_alphabet_needs_no_dense_row(monkeypatch):
    x = np.random.default_rng(0).zipf(1.2, 200_000) % 50_000
    model = MarkovChain().fit([x])
    monkeypatch.setenv("SKLEARN_MARKOV_MAX_GB", "0.05")
    assert model.predict_top_k(list(x[:9_000].reshape(-1, 2)), 3)[0].shape == (4_500, 3)
    assert 0.2 < next_symbol_scorer(3)(model, [x]) < 1


def test_the_scorer_counts_every_symbol_and_no_gap():
    model, new = MarkovChain(end="$").fit(["aab", "ab"] * 9), [["a", None, "?", "b"], "ab"]
    guesses = [model.predict([x[:i]])[0] for x in new for i in (0, len(x))]
    assert guesses == ["a", "$", "a", "$"]
    assert next_symbol_scorer(3)(model, new) == 6 / 7
    assert next_symbol_scorer(3)(model, new, sample_weight=[0, 2]) == 1
    assert next_symbol_scorer()(model, ["aab"]) == 3 / 4
    with pytest.raises(ValueError, match="k must be"):
        next_symbol_scorer(0)


@pytest.mark.compiled
def test_searches_give_finite_scores_when_a_fold_lacks_a_symbol():
    X = [*corpora.simulated_log(60, 6, 0)[0], [0, 99]]
    assert np.isfinite(cross_val_score(InterpolatedMarkovModel(end=-1), X)).all()
    pipeline = make_pipeline(FunctionTransformer(), MarkovChain())
    scorer = pickle.loads(pickle.dumps(next_symbol_scorer(2)))
    search = GridSearchCV(pipeline, {"markovchain__order": [0, 1]}, scoring=scorer).fit(X)
    assert search.best_params_ == {"markovchain__order": 1}
    assert scorer(search, X) == search.score(X)
    assert repr(scorer) == "next_symbol_scorer(k=2)"
