"""Draws from the posterior over trees, losses by position, and the test of fit."""

import itertools
import pickle
from collections import Counter

import corpora
import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from sklearn_markov import VLMC, BayesianContextTree, MarkovChain, analysis, export_text
from sklearn_markov.stats import goodness_of_fit, order_test

SOURCE = VLMC.from_contexts(
    {"1": [0.9, 0.1], "10": [0.3, 0.7], "100": [0.2, 0.8], "000": [0.6, 0.4]}
)


@given(naive.samples(2, 20), st.integers(0, 3), st.booleans())
def test_context_probabilities_add_up_those_of_the_trees(X, depth, skip_initial):
    model = BayesianContextTree(depth, skip_initial=skip_initial, alphabet=[0, 1])
    trees = model.fit([*X, [0] * 5]).top_trees(100)
    words = [w for n in range(5) for w in itertools.product([0, 1], repeat=n)]
    expected = [
        sum(np.exp(t.log_posterior) for t in trees if w in t.contexts) for w in words
    ]
    np.testing.assert_allclose(model.context_probabilities(words), expected, atol=1e-12)
    for tree in trees:
        assert set(pickle.loads(pickle.dumps(tree)).model.contexts_) == set(tree.contexts)
    assert trees[0].model.log_likelihood_ == pytest.approx(model.log_likelihood_)
    assert trees[0].model.context_table()["count"].sum() <= model._tree.n_symbols


@pytest.mark.compiled
def test_draws_follow_the_posterior():
    model = BayesianContextTree(2).fit(["0010011101001010001"])
    draws = model.sample_models(1_500, random_state=0)
    counts, trees = Counter(frozenset(draw.contexts_) for draw in draws), model.top_trees(5)
    expected = 1_500 * np.exp([tree.log_posterior for tree in trees])
    assert (
        chisquare([counts[frozenset(t.contexts)] for t in trees], expected).pvalue > 0.001
    )
    mean = np.mean([draw.predict_proba(["100", "011"]) for draw in draws], axis=0)
    np.testing.assert_allclose(mean, model.predict_proba(["100", "011"]), atol=0.02)


def test_drawn_and_top_trees_are_models():
    model = BayesianContextTree(2).fit(["saB", "sbL", "sbB", "sabL"] * 100)
    for other in (
        *model.top_trees(2),
        *pickle.loads(pickle.dumps(model.sample_models(2, 0))),
    ):
        assert "(start)" in export_text(other)
        assert analysis.first_passage(other, [""], "B").probability == pytest.approx(
            0.5, abs=0.1
        )


@pytest.mark.compiled
def test_intervals_for_the_entropy_rate_cover_it():
    def covers(x):
        draws = (
            BayesianContextTree(5)
            .fit([x])
            .sample_models(39, random_state=len(x) + x.count("1"))
        )
        rates = np.sort([draw.entropy_rate() for draw in draws])
        return rates[1] < SOURCE.entropy_rate() < rates[-2]

    assert 0.8 <= np.mean(list(map(covers, SOURCE.sample(60, 1_000, random_state=0)))) < 1


@given(naive.samples(3, 12), naive.samples(4, 12), st.integers(0, 3), st.booleans())
def test_each_loss_is_a_step_in_the_evidence(X, new, depth, skip_initial):
    def evidence(data):
        return (
            BayesianContextTree(depth, skip_initial=skip_initial, alphabet=range(4))
            .fit(data)
            .log_evidence_
        )

    X, new = [*X, [0] * 5], [*new, [1] * 5]
    model = BayesianContextTree(depth, skip_initial=skip_initial, alphabet=range(4)).fit(X)
    losses = model.sequential_log_loss(new, per_position=True)
    assert np.nanmean(np.concatenate(losses)) == pytest.approx(
        model.sequential_log_loss(new)
    )
    totals = [evidence([*X, new[0][:i]]) for i in range(len(losses[0]) + 1)]
    np.testing.assert_allclose(np.nan_to_num(losses[0]), -np.diff(totals), atol=1e-9)


@pytest.mark.compiled
@pytest.mark.parametrize("X", [SOURCE.sample(1, 200_000, 0), [list(range(700)) * 9]])
def test_losses_when_the_odds_pass_the_range_of_a_float(X):
    model = BayesianContextTree(4)
    (losses,) = model.sequential_log_loss(X, 50, per_position=True)
    assert np.isnan(losses[:50]).all()
    assert losses[50:].mean() == pytest.approx(model.sequential_log_loss(X, 50), rel=1e-9)


@given(naive.samples(3), st.integers(0, 2), st.sampled_from(["chi2", "constrained-prob"]))
def test_the_fit_of_a_chain_is_the_order_test(X, order, strategy):
    X, options = (
        [*X, [0, 1, 1, 0]],
        {"strategy": strategy, "n_surrogates": 19, "random_state": 0},
    )
    ours = goodness_of_fit(MarkovChain(order).fit(X), X, **options)
    assert tuple(ours) == pytest.approx(tuple(order_test(X, order, **options)))
    counts = naive.follower_counts(X, order + 1)
    for row in pd.DataFrame(ours.residuals).itertuples():
        rows = [c for w, c in counts.items() if len(w) > order and w[1:] == row.context]
        own, table = counts[row.older + row.context], sum(rows, Counter())
        assert row.count == own[row.symbol]
        assert row.expected == pytest.approx(
            own.total() * table[row.symbol] / table.total()
        )


@pytest.mark.compiled
@pytest.mark.parametrize("is_selected", [False, True])
def test_the_fit_of_a_true_tree_is_seldom_rejected(is_selected):
    pvalues = [
        goodness_of_fit(
            VLMC().fit([x]) if is_selected else SOURCE, [x], n_surrogates=99, random_state=i
        ).pvalue
        for i, x in enumerate(SOURCE.sample(400, 5_000, random_state=0))
    ]
    assert 0.02 < np.mean(np.array(pvalues) <= 0.05) <= 0.075


@pytest.mark.compiled
def test_residuals_show_where_the_tree_is_too_short():
    X = SOURCE.sample(4, 1_000, random_state=0)
    for weights in (None, [1.5, 0.5, 1, 1]):
        result = goodness_of_fit(
            MarkovChain(2).fit(X), X, sample_weight=weights, n_surrogates=99
        )
        worst = pd.DataFrame(result.residuals).head(4)
        assert result.pvalue == 0.01
        assert set(worst["context"]) == {("0", "0")}
        assert worst["residual"].abs().min() > 5


def test_more_older_symbols_find_a_longer_lag():
    rows = {
        w: [0.9, 0.1] if w[0] == "0" else [0.1, 0.9]
        for w in map("".join, itertools.product("01", repeat=4))
    }
    X = VLMC.from_contexts(rows).sample(1, 2_000, random_state=0)
    result = goodness_of_fit(MarkovChain(1).fit(X), X, n_older=3, strategy="chi2")
    assert result.pvalue < 1e-9
    assert len(result.residuals["older"][0]) == 3
    with pytest.raises(ValueError, match="longer sequences"):
        goodness_of_fit(MarkovChain(1).fit(X), ["01", "1?01"])


@pytest.mark.compiled
def test_order_1_fits_neither_a_song_nor_a_log(shared):
    song = ["".join((shared / "data/sequences/pewee.txt").read_text().split())]
    for X in (song, corpora.event_log(shared, "helpdesk.csv")[0]):
        assert goodness_of_fit(MarkovChain(1).fit(X), X, random_state=0).pvalue == 0.001
