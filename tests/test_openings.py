"""How sequences open: learnt where the data shows it, and only there."""

import itertools
import math
import pickle
import re
from collections import Counter

import corpora
import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare
from sklearn.base import clone

from sklearn_markov import (
    START,
    VLMC,
    BayesianContextTree,
    MarkovChain,
    MarkovOrderSelector,
    VLMCClassifier,
    export_graphviz,
    export_text,
    merge_models,
)
from sklearn_markov._counting import openings
from sklearn_markov._counting.words import count_words
from sklearn_markov._encoding import check_weights, encode_training, read_batch
from sklearn_markov.datasets import make_markov_chain
from sklearn_markov.model_selection import split_sequence

CASES = ["SabE", "SbE", "SaabE"] * 100
UNEVEN = ["ab"] * 1000 + ["xac"] + ["yad"] * 500
SMOOTHED = [
    MarkovChain(0),
    MarkovChain(),
    MarkovChain(3),
    VLMC(),
    VLMC("bic", method="ctm", max_depth=4),
    MarkovOrderSelector("bic"),
]
every_model = pytest.mark.parametrize("model", [*SMOOTHED, BayesianContextTree()], ids=repr)
smoothed_models = pytest.mark.parametrize("model", SMOOTHED, ids=repr)


def rows_of(model, column="probability"):
    table, size = model.context_table(), len(model.alphabet_)
    return dict(zip(table["context"][::size], table[column].reshape(-1, size), strict=True))


def openings_of(model):
    return [context for context in rows_of(model) if START in context]


def chance(model, history, symbol):
    return model.predict_proba([history])[0, model.alphabet_.tolist().index(symbol)]


@every_model
@pytest.mark.compiled
def test_the_usual_opening_is_predicted_scored_and_drawn(model):
    model = clone(model).fit(CASES)
    assert chance(model, "", "S") > 0.97
    assert model.predict([""]).tolist() == ["S"]
    assert model.score_positions(["Sab"])[0][0] > math.log(0.97)
    assert np.mean([x[0] == "S" for x in model.sample(1_000, 2, random_state=0)]) > 0.97


@every_model
def test_what_follows_a_gap_is_no_opening(model):
    model = clone(model).fit(CASES)
    for before in (None, "?"):
        assert math.exp(model.score_positions([["S", before, "S"]])[0][2]) < 0.3
    model.fit([["S", "a", None, "g", "a"], [None, "g", "a"]] * 100)
    assert chance(model, [], "S") > 0.95


def test_openings_have_their_own_rows():
    model = VLMC().fit(UNEVEN)
    counts, rows = rows_of(model, "count"), rows_of(model)
    assert model.contexts_ == [(), ("a",), ("y", "a")]
    assert list(rows) == [*model.contexts_, (START,), (START, "a")]
    assert counts[START, "a"].tolist() == [0, 1000, 0, 0, 0, 0]
    assert counts["a",].tolist() == [0, 0, 1, 0, 0, 0]
    assert chance(model, "a", "b") > 0.99 > 0.1 > chance(model, "xa", "b")

    text = export_text(model, decimals=9)
    for history, context in {"": (START,), "a": (START, "a"), "xa": ("a",)}.items():
        predicted = model.predict_proba([history])[0]
        assert rows[context] == pytest.approx(predicted)
        line = re.search(rf"-- {re.escape(' '.join(context))}  n=.*", text)[0]
        printed = list(map(float, re.findall(r": ([\d.]+)", line)))
        assert printed == pytest.approx(predicted, abs=1e-9)
    assert '"(start) a\\nn=1,000' in export_graphviz(model)


def test_the_plot_shows_the_rows_of_the_table():
    plt = pytest.importorskip("matplotlib.pyplot")
    from sklearn_markov.plotting import ContextTreeDisplay, TreeComparisonDisplay

    model = VLMC().fit(UNEVEN)
    display = ContextTreeDisplay.from_estimator(model)
    rows = {" ".join(context) or "(root)": row for context, row in rows_of(model).items()}
    assert {label.get_text() for label in display.labels_} == set(rows)
    for label, bar in zip(display.labels_, display.ax_.collections, strict=True):
        widths = np.array([np.ptp(path.vertices[:, 0]) for path in bar.get_paths()])
        assert widths[:-1] / widths.sum() == pytest.approx(rows[label.get_text()])
    compared = TreeComparisonDisplay.from_estimator(model, VLMC().fit(["abab" * 9]))
    assert "(start) a" in [label.get_text() for label in compared.labels_]
    plt.close("all")


@given(
    naive.samples(max_length=8, max_sequences=5),
    st.sampled_from([MarkovChain(0), MarkovChain(2), VLMC(9), VLMC(9, max_depth=2)]),
    st.sampled_from(["kneser-ney", "witten-bell", 0.5, 0]),
)
def test_each_symbol_is_counted_and_predicted_in_one_row(X, model, smoothing):
    model = clone(model).set_params(smoothing=smoothing).fit(X, sample_weight=[40] * len(X))
    if not openings_of(model):
        return
    rows, counts = rows_of(model), rows_of(model, "count")
    nodes = {word[i:] for word in rows for i in range(len(word) + 1)}
    alphabet, expected = model.alphabet_.tolist(), Counter()
    along = model.context_positions(X), model.predict_proba_positions(X)
    for x, contexts, predictions, scores in zip(
        X, *along, model.score_positions(X), strict=True
    ):
        for i in range(len(scores)):
            history = (START, *x[:i])
            word = naive.deepest(history, nodes)
            assert contexts[i] == word
            if x[i] is None:
                continue
            assert math.exp(scores[i]) == pytest.approx(
                predictions[i][alphabet.index(x[i])]
            )
            expected[word, x[i]] += 40 * (history[-1] is not None)
            if word in rows and naive.suffix(history, len(word) + 1)[0] is not None:
                assert predictions[i] == pytest.approx(rows[word])
    for word, row in counts.items():
        assert row.tolist() == [expected[word, symbol] for symbol in alphabet]
        if smoothing == 0 and row.any():
            assert rows[word] == pytest.approx(row / row.sum())


@given(naive.samples(max_length=9, max_sequences=5), st.integers(0, 4), st.booleans())
def test_counts_of_openings_equal_naive(X, depth, walks):
    weights = [0.5 + i for i in range(len(X))]
    sequences = encode_training(read_batch(X), weights=check_weights(weights, len(X)))
    shape = VLMC(0.1, max_depth=depth).fit(X)._tree.without_openings.shape
    words = shape.words(np.arange(len(shape)), sequences.alphabet).tolist()
    expected = np.zeros((len(words), sequences.size))
    for history, symbol, weight in naive.positions(X, weights, mark_starts=True):
        if history[:1] == (START,) and history[1:] in words:
            column = sequences.alphabet.tolist().index(symbol)
            expected[words.index(history[1:]), column] += weight
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(openings, "_DEEPEST_TO_WALK", 9 if walks else -1)
        for source in (sequences, count_words(sequences, depth + 1)):
            assert openings.count_openings(shape, source).toarray() == pytest.approx(
                expected
            )
            assert openings.n_starts(source) == pytest.approx(expected[0].sum())


@pytest.mark.compiled
def test_an_opening_can_differ_from_a_context_with_no_children():
    generator = np.random.default_rng(0)
    X = generator.integers(8, size=(60, 400))
    X[:, :2] = 0, 1
    X[:, 1:][X[:, :-1] == 7] = 3
    model = VLMC(method="ctm").fit(X)
    assert model.depth_ == 1
    assert chance(model, [0], 1) > 0.9 > 0.2 > chance(model, [5, 0], 1)
    chain = MarkovChain().fit(X)  # keeps to its order
    assert openings_of(chain) == [(START,)]


@pytest.mark.parametrize("model", [MarkovChain(2), VLMC(2), VLMC(2, smoothing=0)], ids=repr)
@pytest.mark.compiled
def test_samples_follow_the_scores(model):
    model.fit(["abacabb", "acaab", "abca", "cab"] * 30)
    assert len(openings_of(model)) > 1
    words = list(map("".join, itertools.product("abc", repeat=3)))
    expected = 3_000 * np.exp(model.score_samples(words))
    drawn = Counter(model.sample(3_000, 3, random_state=0))
    observed = np.array([drawn[word] for word in words])
    assert not observed[expected == 0].any()
    assert chisquare(observed[expected > 0], expected[expected > 0]).pvalue > 1e-3


def assert_says_nothing_of_starts(model, X):
    """The results are those of sequences that each follow a gap."""
    model, after_gaps = clone(model).fit(X), clone(model).fit([[None, *x] for x in X])
    new = [X[0][i : i + 30] for i in range(9)]
    assert not openings_of(model)
    expected = after_gaps.score_samples([[None, *x] for x in new])
    assert np.isfinite(expected).all()
    np.testing.assert_array_equal(model.score_samples(new), expected)


@smoothed_models
@pytest.mark.parametrize("smoothing", ["kneser-ney", 0])
@pytest.mark.parametrize("n_blocks", [1, 4, 50])
@pytest.mark.compiled
def test_one_sequence_and_its_blocks_say_nothing_of_starts(model, smoothing, n_blocks):
    x = [9, *make_markov_chain(1, 999, order=2, n_symbols=3, random_state=0)[0]]
    model = clone(model).set_params(smoothing=smoothing)
    if model.get_params().get("order") != 0 or smoothing:
        assert_says_nothing_of_starts(model, split_sequence(x, n_blocks))


@pytest.mark.compiled
@pytest.mark.parametrize("name", ["pewee", "bnrf1_eb", "alofi_rain", "simian_40"])
def test_blocks_of_real_sequences_say_nothing_of_starts(shared, name):
    x = "".join(corpora.sequences(shared / "data" / "sequences" / f"{name}.txt"))
    for model, n_blocks in itertools.product((MarkovChain(2), VLMC()), (5, 10, 20)):
        assert_says_nothing_of_starts(model, split_sequence(x, n_blocks))


@pytest.mark.compiled
def test_chance_seldom_passes_for_a_start():
    shapes = itertools.product((2, 4, 30), (3, 20, 300), range(40))
    found = [
        MarkovChain(2).fit(make_markov_chain(n, 20, n_symbols=size, random_state=seed))
        for size, n, seed in shapes
    ]
    assert np.mean([bool(openings_of(model)) for model in found]) <= 0.01


@pytest.mark.parametrize("model", [MarkovChain(2), VLMC(max_depth=3)], ids=repr)
def test_weights_and_parts_give_the_same_openings(model):
    X = ["SabE", "SbE", "bcE"]
    expected = pd.DataFrame(clone(model).fit(X[:1] * 9 + X[1:] * 4).context_table())
    assert expected["context"].iloc[-1][0] is START
    shards = [clone(model).fit([x]) for x in X[:1] * 9 + X[1:] * 4]
    for found in (
        clone(model).fit(X, sample_weight=[9, 4, 4]),
        merge_models(shards),
        clone(model).fit(X[:1] * 9).partial_fit(X[1:] * 4),
    ):
        pd.testing.assert_frame_equal(pd.DataFrame(found.context_table()), expected)


@smoothed_models
def test_openings_change_no_context_and_no_criterion(model):
    model, after_gaps = (
        clone(model).fit(CASES),
        clone(model).fit([[None, *x] for x in CASES]),
    )
    assert openings_of(model)
    assert model.contexts_ == after_gaps.contexts_
    for name in ("depth_", "n_parameters_", "log_likelihood_"):
        assert getattr(model, name) == pytest.approx(getattr(after_gaps, name))
    assert model.bic(CASES) == pytest.approx(after_gaps.bic(CASES))
    if hasattr(model, "transform"):
        assert (model.transform(CASES) != after_gaps.transform(CASES)).nnz == 0


def test_a_history_may_name_its_start_or_an_unknown_past():
    model = MarkovChain(2, smoothing=0).fit(UNEVEN)
    assert chance(model, (START, "a"), "b") == chance(model, "a", "b") == 1
    assert chance(model, [None, "a"], "b") == pytest.approx(1000 / 1501)


def test_start_is_no_symbol_of_the_user():
    assert pickle.loads(pickle.dumps(START)) is START
    model = MarkovChain().fit([["(start)", "a", "a"]] * 50)
    assert list(rows_of(model)) == [("(start)",), ("a",), (START,)]
    assert "-- '(start)'  n=50" in export_text(model)
    assert "-- (start)  n=50" in export_text(model)


def test_a_classifier_tells_classes_by_how_they_open():
    X = np.random.default_rng(0).integers(2, size=(400, 12))
    assert VLMCClassifier().fit(X[:200], X[:200, 0]).score(X[200:], X[200:, 0]) > 0.95
