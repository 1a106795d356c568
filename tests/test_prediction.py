"""Scoring, predicting and sampling, against walks from the root."""

import itertools
import math
from collections import Counter

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, chisquare

from sklearn_markov import VLMC, BayesianContextTree, MarkovChain, MarkovOrderSelector
from sklearn_markov._tree.smooth import DISCOUNT, STRENGTH

MODELS = [
    MarkovChain(),
    MarkovChain(3),
    VLMC(),
    BayesianContextTree(),
    MarkovOrderSelector("bic"),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=repr)


class NaiveModel:
    def __init__(self, X, contexts, size, smoothing):
        self.nodes = {word[i:] for word in contexts for i in range(len(word) + 1)}
        self.counts, self.served = naive.follower_counts(X), naive.partition(X, self.nodes)
        self.firsts = Counter(a for history, a, _ in naive.positions(X) if not history)
        self.contexts, self.size, self.smoothing = contexts, size, smoothing

    def counts_of(self, word, is_opening):
        below = [self.counts[w] for w in self.nodes if w and w[1:] == word]
        if is_opening or not below:
            return self.counts[word]
        if self.smoothing == "kneser-ney":
            below += [] if word else [self.firsts]
            return sum((Counter(child.keys()) for child in below), self.served[word])
        return (word in self.contexts and self.served[word]) or self.counts[word]

    def probability(self, word, symbol, is_opening):
        own, smoothing = self.counts_of(word, is_opening), self.smoothing
        if not isinstance(smoothing, str):
            return (own[symbol] + smoothing) / (own.total() + self.size * smoothing)
        above = 1 / self.size
        if word:
            above = self.probability(word[1:], symbol, smoothing == "witten-bell")
        if smoothing == "witten-bell":
            return (own[symbol] + len(own) * above) / (own.total() + len(own))
        kept = own[symbol] - DISCOUNT * (own[symbol] > 0)
        return (kept + (STRENGTH + DISCOUNT * len(own)) * above) / (own.total() + STRENGTH)


@given(
    naive.samples(),
    naive.samples(5),
    st.sampled_from(
        [VLMC(0.2), VLMC(0.7, min_count=1), VLMC(0.3, method="ctm"), MarkovChain(3)]
    ),
    st.sampled_from(["kneser-ney", "witten-bell", 0.5, 0]),
)
def test_scores_equal_naive(X, new, model, smoothing):
    alphabet = model.set_params(smoothing=smoothing).fit(X).alphabet_.tolist()
    slow = NaiveModel(X, model.contexts_, len(alphabet), smoothing)
    nodes = slow.nodes
    unseen = model.score_samples([[99]])[0]
    methods = model.score_positions, model.context_positions, model.predict_proba_positions
    for x, *found in zip(new, *(method(new) for method in methods), strict=True):
        for i, (score, context, row) in enumerate(zip(*found, strict=True)):
            word = naive.deepest(tuple(x[:i]), nodes)
            is_opening = len(word) == i or x[i - len(word) - 1] not in alphabet
            expected = [slow.probability(word, a, is_opening) for a in alphabet]
            assert context == word
            assert row == pytest.approx(expected)
            if x[i] in alphabet:
                assert math.exp(score) == pytest.approx(expected[alphabet.index(x[i])])
            else:
                assert score == (0 if x[i] is None else unseen)
    assert model.score_samples(new) == pytest.approx(
        [s.sum() for s in model.score_positions(new)]
    )
    fit = naive.partition_log_likelihood(
        [[9 if a not in [*alphabet, None] else a for a in x] for x in new], nodes
    )
    assert model.aic(new) == pytest.approx(2 * model.n_parameters_ - 2 * fit, abs=1e-9)


@pytest.mark.parametrize(
    "model",
    [
        VLMC(0.1),
        VLMC(0.1, smoothing=0.5),
        MarkovChain(2, smoothing=0),
        BayesianContextTree(3),
    ],
    ids=repr,
)
@pytest.mark.parametrize("prefix", ["", "ca"])
@pytest.mark.compiled
def test_samples_follow_the_scores(model, prefix):
    model.fit(["abacabbacaacabba", "cab"])
    words = list(map("".join, itertools.product("abc", repeat=3)))
    scores = model.score_samples([prefix + word for word in words])
    expected = 3_000 * np.exp(scores - model.score_samples([prefix]))
    drawn = Counter(model.sample(3_000, 3, random_state=0, prefix=prefix))
    observed = np.array([drawn[word] for word in words])
    assert not observed[expected == 0].any()
    assert chisquare(observed[expected > 0], expected[expected > 0]).pvalue > 1e-3


@every_model
def test_samples_have_the_form_of_the_data(model):
    (text,) = model.fit(["aãbaãb"]).sample(1, 2, random_state=np.random.RandomState(0))
    assert isinstance(text, str)
    assert len(text) == 2
    rows = model.fit([[5, 7, 5, 7]]).sample(2, 30, random_state=1)
    assert set(np.ravel(rows)) == {5, 7}
    np.testing.assert_array_equal(rows, model.sample(2, 30, np.random.default_rng(1)))
    assert model.sample(0, 5) == []


@every_model
def test_hard_cases(model):
    assert np.isfinite(model.fit(["zabbabaab"]).score(["zabbabaab", "bz"]))
    assert model.fit(["pq$", "qp$"]).predict_proba(["p$", ""]).sum(axis=1) == pytest.approx(
        1
    )
    one, seven = model.fit([[0, 2, 0, 2]]).score_samples([[1], [7]])
    assert -np.inf < one == seven < model.score_samples([[0], [2]]).min()
    scores = model.fit(["abab"]).score_samples(["abab", "zzzz", "aaaa"])
    assert -np.inf < min(scores[1:]) <= max(scores[1:]) < scores[0] < 0
    X = ["ab", "abab", "b", ""]
    assert (model.fit(X).score_samples(X) < 0).tolist() == [True, True, True, False]
    assert model.score([""]) == 0
    assert model.fit(["aaaa"]).predict(["", "z"]).tolist() == ["a", "a"]
    assert model.n_parameters_ == 0


@every_model
def test_weights_equal_repeats(model):
    X, new = ["ab", "ac", "zz"], ["abc", "z"]
    model.fit(["ab"] * 3 + ["ac"])
    expected = [
        *model.score_samples(new),
        model.bic(["ab"] * 3 + ["ac"]),
        model.score(new[:1]),
    ]
    model.fit(X, sample_weight=[3, 1, 0])
    found = [
        *model.score_samples(new),
        model.bic(X, [3, 1, 0]),
        model.score(new, None, [2, 0]),
    ]
    assert found == pytest.approx(expected)
    assert model.alphabet_.tolist() == ["a", "b", "c"]


def test_no_count_crosses_a_join_or_a_gap():
    model = MarkovChain(smoothing=0).fit(["aab", "bba"])
    assert model.context_table()["count"].tolist() == [1, 1, 1, 1]
    model.fit([["x", None, "y", "y"]])
    assert model.alphabet_.tolist() == ["x", "y"]
    assert model.contexts_ == [("y",)]


@pytest.mark.parametrize("is_real", [False, True])
@pytest.mark.compiled
def test_short_sequences_lose_no_transition(request, is_real):
    rows = {"1": [0.9, 0.1], "10": [0.6, 0.4], "00": [0.2, 0.8]}
    X = VLMC.from_contexts(rows).sample(1_000, 11, random_state=0)
    if is_real:
        X = (
            (request.getfixturevalue("shared") / "data/sequences/holson.txt")
            .read_text()
            .split()
        )
    model = VLMC(max_depth=10).fit(X)
    nodes = {word[i:] for word in model.contexts_ for i in range(len(word) + 1)}
    assert sum(c.total() for c in naive.partition(X, nodes).values()) == 10_000
    assert model.log_likelihood_ == pytest.approx(naive.partition_log_likelihood(X, nodes))


def test_a_context_with_children_predicts_what_they_leave():
    X = ["aab" * 40 + "c"]
    model = VLMC(20, smoothing=0).fit(X)
    assert () in model.contexts_
    first = model.score_positions(X)[0][0]
    assert first == pytest.approx(math.log(80 / 121))
    assert model.score_samples(X)[0] - first == pytest.approx(model.log_likelihood_, abs=1)


def test_context_table():
    model = MarkovChain().fit(["aababbaaab"])
    table = pd.DataFrame(model.context_table(confidence=0.9))
    assert table["context"].tolist() == [("a",), ("a",), ("b",), ("b",)]
    assert table["count"].tolist() == [3, 3, 2, 1]
    assert table["probability"].to_numpy() == pytest.approx(
        model.predict_proba(["a", "b"]).ravel()
    )
    interval = binomtest(2, 3).proportion_ci(0.9, "wilson")
    assert table.loc[2, ["lower", "upper"]].tolist() == pytest.approx(list(interval))


@pytest.mark.parametrize(
    "model",
    [
        MarkovChain(-1),
        MarkovChain(1.5),
        MarkovChain(smoothing="laplace"),
        VLMC(-1),
        VLMC("BIC"),
        VLMC(np.nan),
        VLMC(method="bct"),
        VLMC(max_depth=True),
        VLMC(min_count=None),
    ],
    ids=repr,
)
def test_bad_parameters_are_named(model):
    with pytest.raises(
        ValueError, match=r"^(order|smoothing|cutoff|method|max_depth|min_count) must"
    ):
        model.fit(["abab"])


@pytest.mark.parametrize(
    "model",
    [
        *(MarkovChain(2, smoothing=s) for s in (0, 0.5, "kneser-ney", "witten-bell")),
        VLMC(0.1, min_count=1),
        BayesianContextTree(3),
    ],
    ids=repr,
)
@given(X=naive.samples())
@pytest.mark.compiled
def test_the_prediction_is_the_first_most_probable_symbol(model, X):
    histories = [
        [*gap, *x[:i]] for x in X for i in range(len(x) + 1) for gap in ([], [None])
    ]
    best = model.fit(X).predict_proba(histories).argmax(axis=1)
    np.testing.assert_array_equal(model.predict(histories), model.alphabet_[best])
