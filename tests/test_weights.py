"""Sampling weights, and sequences that are given twice."""

import itertools
import pickle
import warnings

import corpora
import numpy as np
import pandas as pd
import pytest
from scipy.special import xlogy
from sklearn import config_context
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklearn_markov import (
    VLMC,
    BayesianContextTree,
    MarkovChain,
    MarkovOrderSelector,
    VLMCClassifier,
    merge_models,
)
from sklearn_markov.datasets import make_markov_chain
from sklearn_markov.metrics import aic_scorer, bic_scorer
from sklearn_markov.model_selection import InSampleSplit
from sklearn_markov.stats import conditional_entropy, homogeneity_test, order_test

TESTS = ["constrained-prob", "constrained-real", "typical", "chi2"]
ROWS = {"a": [0.7, 0.2, 0.1], "b": [0.2, 0.6, 0.2], "c": [0.1, 0.3, 0.6]}
SOURCE = VLMC.from_contexts(ROWS)


@pytest.fixture(params=["log-normal", "health"])
def survey(request):
    """A function from a seed to order-1 sequences of 11 and their weights."""

    def draw(seed):
        rng = np.random.default_rng(seed)
        weights = rng.lognormal(size=400) if pool is None else rng.choice(pool, 400)
        return SOURCE.sample(400, 11, random_state=seed), weights

    pool = None
    if request.param == "health":
        path = request.getfixturevalue("shared") / "data/tasks/health.csv"
        pool = pd.read_csv(path)["weight"].to_numpy()
    return draw


def test_weighted_surrogates_are_those_of_every_pairing():
    before, after, weights = [0, 0, 1, 1, 2], [0, 1, 1, 1, 0], [0.5, 2, 1, 3.5, 1.25]

    def information(columns):
        table = np.histogram2d(before, columns, (3, 2), weights=weights)[0] / sum(weights)
        parts = (table, table.sum(axis=0), table.sum(axis=1))
        return np.dot([xlogy(p, p).sum() for p in parts], [1, -1, -1])

    X = np.column_stack((before, after))
    result = order_test(X, 0, sample_weight=weights, n_surrogates=2_000, random_state=0)
    assert result.statistic == pytest.approx(
        conditional_entropy(X, 1, sample_weight=weights)
    )
    expected = [
        information(p) - information(after) for p in set(itertools.permutations(after))
    ]
    values, counts = np.unique(
        (result.statistic - result.null_distribution).round(9), return_counts=True
    )
    np.testing.assert_allclose(values, sorted(expected), atol=1e-8)
    assert counts.min() > 150


@pytest.mark.compiled
@pytest.mark.parametrize("strategy", TESTS)
def test_order_tests_hold_their_level(survey, strategy):
    def rejects(seed, order):
        X, weights = survey(seed)
        options = {"strategy": strategy, "n_surrogates": 19, "random_state": seed}
        return order_test(X, order, sample_weight=weights, **options).pvalue <= 0.05

    assert np.mean([rejects(seed, 1 + seed % 2) for seed in range(240)]) <= 0.075
    assert rejects(0, 0)


@pytest.mark.compiled
@pytest.mark.parametrize("strategy", ["constrained-prob", "chi2", "bic", "bayes", "cv"])
def test_the_selector_finds_order_one_at_any_scale(survey, strategy):
    selector, orders = MarkovOrderSelector(strategy, random_state=0), []
    for seed in range(10):
        X, weights = survey(seed)
        orders.append(
            selector.fit(X, sample_weight=weights * 1_000.1 ** (seed % 3 - 1)).order_
        )
    assert orders.count(1) >= 9
    assert selector.score(X) == pytest.approx(
        selector.fit(X, sample_weight=weights).score(X)
    )


@pytest.mark.parametrize("circular", [False, True])
@pytest.mark.parametrize("strategy", TESTS)
def test_scale_and_names_change_nothing(strategy, circular):
    X, weights = SOURCE.sample(8, 12, random_state=0), np.arange(8)
    options = {
        "strategy": strategy,
        "circular": circular,
        "n_surrogates": 19,
        "random_state": 0,
    }
    expected = order_test(X, 1, sample_weight=weights / 7, **options)
    renamed = [x.replace("a", "z") for x in X]
    found = order_test(renamed, 1, sample_weight=weights, weight_kind="sampling", **options)
    assert tuple(found) == pytest.approx(tuple(expected))
    equal = order_test(X, 1, sample_weight=[0.3] * 8, **options)
    assert tuple(equal) == tuple(order_test(X, 1, **options))


@pytest.mark.parametrize("strategy", TESTS)
def test_whole_weights_are_repeats(strategy):
    options = {"strategy": strategy, "n_surrogates": 19, "random_state": 0}
    found = order_test(["abaab", "bba", "cc"], 0, sample_weight=[2, 1, 0], **options)
    expected = order_test(["abaab", "abaab", "bba"], 0, **options)
    assert (found.statistic, found.df) == pytest.approx((expected.statistic, expected.df))


@pytest.mark.compiled
def test_intervals_have_their_coverage(survey):
    truth, covered = np.ravel(list(ROWS.values())), []
    for seed in range(150):
        X, weights = survey(seed)
        table = MarkovChain().fit(X, sample_weight=50.5 * weights).context_table(0.9)
        covered.append((table["lower"][:9] <= truth) & (truth <= table["upper"][:9]))
    assert 0.87 <= np.mean(covered) <= 0.93


@pytest.mark.parametrize(
    "model", [MarkovChain(), VLMC(1, max_depth=2), BayesianContextTree(2)], ids=repr
)
def test_intervals_survive_parts_and_storage(model):
    X, weights = ["bbcb" * 3, "abcabb" * 4, "ccab" * 3], [1, 0.5, 2.5]
    expected = pd.DataFrame(model.fit(X, sample_weight=weights).context_table())
    last = pickle.loads(pickle.dumps(model.fit(X[1:], sample_weight=weights[1:])))
    for whole in (merge_models([model.fit(X[:1]), last]), last.partial_fit(X[:1])):
        pd.testing.assert_frame_equal(pd.DataFrame(whole.context_table()), expected)


def test_the_kind_of_weight_can_be_stated():
    X = ["aaab" * 5, "baba" * 5]
    plain, heavy = (MarkovChain().fit(X, sample_weight=[w, w]) for w in (1, 1_000))
    selector = MarkovOrderSelector("bic", max_order=0, weight_kind="sampling")
    for found, expected in (
        (heavy.context_table(weight_kind="sampling"), plain.context_table()),
        (heavy.context_table(), MarkovChain().fit(X * 1_000).context_table()),
        (
            selector.fit(X, sample_weight=[9, 9]).context_table(),
            MarkovChain(0).fit(X).context_table(),
        ),
    ):
        np.testing.assert_allclose(found["lower"][:2], expected["lower"][:2])


@pytest.mark.compiled
def test_copies_are_named_with_the_order_without_them():
    X = np.random.default_rng(0).integers(4, size=(100, 50))
    twice, selector = np.vstack((X, X[:5])), MarkovOrderSelector(random_state=0)
    message = r"copies of 5 .* rows 0 = 100, 1 = 101.* without them the order is 0"
    with pytest.warns(UserWarning, match=message):
        assert selector.fit(twice).order_ > 0
    with pytest.warns(UserWarning, match=r"rows \[0, 1, 2, 3, 4\].*'sampling'.* is 0"):
        selector.fit(X, sample_weight=[2] * 5 + [1] * 95)
    with pytest.warns(UserWarning, match="without them the p-value is"):
        order_test(twice, selector.order_ - 1, random_state=0)


@pytest.mark.compiled
def test_rounded_survey_weights_are_named():
    X = make_markov_chain(1_000, 11, n_symbols=5, random_state=0)
    weights = np.random.default_rng(0).lognormal(size=1_000)
    for whole in (weights.round(), (1_000 * weights).round()):
        with pytest.warns(UserWarning, match="'sampling': then the order is 1, not"):
            MarkovOrderSelector(random_state=0).fit(X, sample_weight=whole)
        selector = MarkovOrderSelector(weight_kind="sampling", random_state=0)
        assert selector.fit(X, sample_weight=whole).order_ == 1


@pytest.mark.compiled
def test_whole_survey_weights_are_named_when_groups_are_compared():
    X, weights = SOURCE.sample(300, 11, random_state=0), np.arange(300) % 7 * 30 + 1
    with pytest.warns(UserWarning, match="'sampling': then the p-value is"):
        homogeneity_test(
            X,
            groups=np.arange(300) % 3,
            sample_weight=weights,
            n_permutations=99,
            random_state=0,
        )


def assert_no_copies(X):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "X has copies|Whole weights")
        warnings.filterwarnings("ignore", "The chosen order")
        MarkovOrderSelector("aic").fit(X)


@pytest.mark.compiled
@pytest.mark.parametrize(("order", "length"), [(1, 4), (2, 8), (3, 12), (2, 40)])
def test_paths_that_recur_by_chance_are_no_copies(order, length):
    options = {"order": order, "n_symbols": 4, "concentration": 0.1}
    for seed in range(5):
        assert_no_copies(make_markov_chain(500, length, random_state=seed, **options))


@pytest.mark.compiled
@pytest.mark.parametrize(
    "name",
    [
        "tasks/helpdesk.csv",
        "tasks/health.csv",
        "sequences/biofam.txt",
        "sequences/holson.txt",
    ],
)
def test_real_paths_that_recur_are_no_copies(shared, name):
    assert_no_copies(corpora.sequences(shared / "data" / name))


@pytest.mark.parametrize("route", ["plain", "routing", "pipeline"])
def test_a_search_by_bic_uses_the_weights_of_the_fit(route):
    X, weights = ["aab", "aaa", "baa", "bab"], np.array([90, 10, 90, 10])
    with config_context(enable_metadata_routing=route == "routing"):
        model, prefix = MarkovChain(), "markovchain__" * (route == "pipeline")
        if route == "routing":
            model.set_fit_request(sample_weight=True)
        options = {"scoring": bic_scorer, "cv": InSampleSplit()}
        grid = {f"{prefix}order": [0, 1, 2]}
        search = GridSearchCV(make_pipeline(model) if prefix else model, grid, **options)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*does not support sample_weight")
            search.fit(X, **{f"{prefix}sample_weight": weights})
        found = search.cv_results_["mean_test_score"]
        assert search.best_index_ == 2
    search = GridSearchCV(MarkovChain(), {"order": [0, 1, 2]}, **options)
    assert found == pytest.approx(
        search.fit(np.repeat(X, weights)).cv_results_["mean_test_score"]
    )


def test_both_scorers_in_a_weighted_search():
    scoring = {"aic": aic_scorer, "bic": bic_scorer}
    search = GridSearchCV(
        MarkovChain(), {"order": [0, 2]}, scoring=scoring, refit="bic", cv=InSampleSplit()
    )
    search.fit(["aab", "aaa", "baa", "bab"], sample_weight=[90, 10, 90, 10])
    assert search.best_params_ == {"order": 2}


def test_scorers_weigh_only_the_training_data():
    X, y, weights = ["aab", "aaa", "baab", "bab"], [0, 0, 1, 1], [9, 1, 0, 2]
    classifier = VLMCClassifier().fit(X, y, weights)
    assert -aic_scorer(classifier, X, y) == pytest.approx(classifier.aic(X, y, weights))
    assert -aic_scorer(classifier, X[::-1], y) == classifier.aic(X[::-1], y)
