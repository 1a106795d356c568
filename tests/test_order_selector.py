import math
from collections import Counter, defaultdict

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, cross_val_score

from sklearn_markov import VLMC, MarkovChain, MarkovOrderSelector
from sklearn_markov.datasets import make_markov_chain
from sklearn_markov.plotting import OrderSelectionDisplay
from sklearn_markov.stats import conditional_entropy, order_test

pytestmark = pytest.mark.filterwarnings("ignore:The chosen order")

STRATEGIES = [
    "constrained-prob",
    "constrained-real",
    "typical",
    "chi2",
    "aic",
    "bic",
    "bayes",
    "cv",
]


def naive_evidence(X, order, size):
    seen, total = defaultdict(Counter), 0.0
    for history, symbol, _ in naive.positions(X):
        if history:
            counts = seen[naive.suffix(history, order)]
            total += math.log((counts[symbol] + 1) / (counts.total() + size))
            counts[symbol] += 1
    return total


@given(naive.samples())
def test_table_equals_separate_fits(X):
    selector = MarkovOrderSelector("bayes", max_order=3, concentration=1).fit(X)
    table = pd.DataFrame(selector.results_)
    for row in table.itertuples():
        chain = MarkovChain(row.order).fit(X)
        expected = (
            chain.aic(X),
            chain.bic(X),
            naive_evidence(X, row.order, len(chain.alphabet_)),
        )
        assert (row.aic, row.bic, row.log_evidence) == pytest.approx(expected, abs=1e-9)
    assert table["conditional_entropy"][1] == pytest.approx(conditional_entropy(X, 1))
    assert table["posterior"][selector.order_] == pytest.approx(table["posterior"].max())
    assert selector.score(X) == MarkovChain(selector.order_).fit(X).score(X)
    assert selector.contexts_ == selector.best_estimator_.contexts_


@pytest.mark.compiled
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_memory_at_a_longer_lag_is_found(strategy):
    rows = {"00": [0.9, 0.1], "01": [0.9, 0.1], "10": [0.1, 0.9], "11": [0.1, 0.9]}
    X = VLMC.from_contexts(rows).sample(20, 200, random_state=0)
    selector = MarkovOrderSelector(strategy, max_order=4, random_state=0).fit(X)
    assert (selector.order_, selector.at_max_order_) == (2, False)
    assert selector.set_params(max_order=2).fit(X).at_max_order_


def test_the_first_rule_stops_too_early():
    selector = MarkovOrderSelector("chi2", max_order=3)
    assert selector.fit(["aabb" * 50]).order_ == 2
    assert selector.set_params(rule="first", circular=True).fit(["aabb" * 50]).order_ == 0


@pytest.mark.compiled
@pytest.mark.parametrize(
    ("strategy", "least"), [("constrained-prob", 0.9), ("bayes", 0.94)]
)
def test_true_orders_of_random_chains_are_found(strategy, least):
    selector = MarkovOrderSelector(strategy, max_order=8, random_state=0)
    chains = (
        (seed % 7, make_markov_chain(1, 4_096, order=seed % 7, random_state=seed))
        for seed in range(210)
    )
    assert np.mean([selector.fit(X).order_ == order for order, X in chains]) >= least


@pytest.mark.compiled
def test_early_stopping_changes_no_choice():
    for seed in range(30):
        X = make_markov_chain(1, 200, order=seed % 4, random_state=seed)
        early, full = (
            MarkovOrderSelector(early_stopping=stops, random_state=seed).fit(X)
            for stops in (True, False)
        )
        assert early.order_ == full.order_


@pytest.mark.parametrize("strategy", STRATEGIES[:-1])
def test_weights_equal_repeats(strategy):
    X = ["abaabbaba", "acca"]
    selector = MarkovOrderSelector(strategy, max_order=2, n_surrogates=39, random_state=0)
    expected = pd.DataFrame(selector.fit([X[0], X[1], X[0], X[0]]).results_)
    found = pd.DataFrame(selector.fit(X, sample_weight=[3, 1]).results_)
    pd.testing.assert_frame_equal(found, expected)


def test_held_out_scores_equal_cross_validation():
    X, groups = (
        list(make_markov_chain(12, 20, burn_in=0, random_state=0)),
        np.arange(12) % 3,
    )
    for cv, given_groups in ((KFold(3), None), (GroupKFold(3), groups)):
        selector = MarkovOrderSelector("cv", max_order=2, cv=cv).fit(X, groups=given_groups)
        expected = [
            cross_val_score(MarkovChain(order), X, cv=cv, groups=given_groups).mean()
            for order in range(3)
        ]
        assert selector.results_["held_out_score"] == pytest.approx(expected)


def test_one_long_sequence_is_cut_into_blocks():
    selector = MarkovOrderSelector("cv", max_order=1, cv=TimeSeriesSplit(3))
    assert selector.fit(["ab" * 100]).order_ == 1


def test_automatic_limit_follows_the_data():
    def limit(size, length):
        X = [np.random.default_rng(0).integers(size, size=length)]
        return MarkovOrderSelector("bic").fit(X).max_order_

    assert [limit(2, 3), limit(2, 512), limit(20, 512), limit(20, 2_000)] == [1, 8, 1, 2]


def test_transform_gives_word_frequencies():
    selector = MarkovOrderSelector("bic", max_order=1).fit(["abc" * 9])
    assert selector.get_feature_names_out().tolist() == ["ab", "bc", "ca"]
    X, expected = ["abcab", "", "bzca"], [[0.5, 0.25, 0.25], [0, 0, 0], [0, 0, 1]]
    np.testing.assert_allclose(selector.transform(X).toarray(), expected)
    frame = (
        selector.set_params(sparse_output=False).set_output(transform="pandas").transform(X)
    )
    assert frame["ca"].tolist() == [0.25, 0, 1]
    assert selector.fit([["up", "down"] * 9]).get_feature_names_out()[0] == "down up"


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("X", [["ab"], ["aaaa"], ["zabbabaab"], [["x", None, "y", "y"]]])
def test_tiny_input(strategy, X):
    selector = MarkovOrderSelector(strategy, max_order=2, n_surrogates=39, random_state=0)
    assert np.isfinite(selector.fit(X).score(X))


@pytest.mark.parametrize(
    ("options", "weights", "message"),
    [
        ({"n_surrogates": 19, "max_order": 8}, None, "n_surrogates=159 or more"),
        ({"weight_kind": "frequency"}, [0.5], "whole numbers"),
        ({"weight_kind": "survey"}, None, "weight_kind must be one of"),
        ({"strategy": "chi"}, None, "strategy must be one of"),
        ({"alpha": 5}, None, "between 0 and 1"),
        ({"max_order": "all"}, None, "max_order"),
        ({"concentration": 0}, None, "above 0"),
    ],
)
def test_bad_settings_are_named(options, weights, message):
    with pytest.raises(ValueError, match=message):
        MarkovOrderSelector(**options).fit(["abaabbab"], sample_weight=weights)


@pytest.mark.parametrize("n_symbols", [2, 3])
def test_generated_sequences_follow_the_returned_model(n_symbols):
    X, truth = make_markov_chain(
        2, 2_000, order=2, n_symbols=n_symbols, return_model=True, random_state=0
    )
    assert truth.divergence_rate(MarkovChain(2).fit(X)) < 0.01
    probabilities = truth.context_table()["probability"]
    assert n_symbols > 2 or 0.16 <= probabilities.min() <= probabilities.max() <= 0.84


def test_the_limit_gives_a_warning_and_a_mark():
    with pytest.warns(UserWarning, match="order, 2, is the highest"):
        selector = MarkovOrderSelector("bic", max_order=2).fit(["aaab" * 50])
    for expected in (True, False):
        display = OrderSelectionDisplay.from_estimator(selector)
        texts = [text.get_text() for text in display.ax_.get_legend().get_texts()]
        assert any("limit" in text for text in texts) == expected
        selector.set_params(max_order=4).fit(["aaab" * 50])


@pytest.mark.compiled
def test_the_wood_pewee_has_one_order_whatever_the_seed(shared):
    x = (shared / "data/sequences/pewee.txt").read_text().strip()
    assert (
        len({MarkovOrderSelector(random_state=s).fit([x]).order_ for s in range(10)}) == 1
    )


@pytest.mark.compiled
def test_a_close_call_does_not_depend_on_the_seed():
    X = make_markov_chain(1, 300, order=0, n_symbols=4, random_state=0)
    pvalue = order_test(X, 0, n_surrogates=99_999, random_state=0).pvalue

    def orders(n_surrogates):
        selector = MarkovOrderSelector(
            max_order=1, alpha=1.02 * pvalue, n_surrogates=n_surrogates
        )
        return {selector.set_params(random_state=s).fit(X).order_ for s in range(10)}

    assert (orders(999), orders("auto")) == ({0, 1}, {1})
