"""Long-run shares, and the rates and tables that describe the data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import block_array, coo_array, csr_array, diags_array, eye_array, kron

from sklearn_markov import VLMC, BayesianContextTree, MarkovChain, MarkovOrderSelector
from sklearn_markov._tree.balance import long_run_shares
from sklearn_markov.datasets import make_markov_chain
from sklearn_markov.stats import conditional_entropy


def naive_shares(matrix):
    lazy = (np.eye(len(matrix)) + matrix) / 2
    for _ in range(70):
        lazy = lazy @ lazy
        lazy /= lazy.sum(axis=1, keepdims=True)
    return lazy[0]


def stochastic(weights):
    return csr_array(diags_array(1 / weights.sum(axis=1)) @ weights)


def expander(n_states, seed):
    """Ten followers a state, and a uniform stationary distribution."""
    rng = np.random.default_rng(seed)
    targets = np.concatenate([rng.permutation(n_states) for _ in range(10)])
    return coo_array(
        (np.full(len(targets), 0.1), (np.arange(len(targets)) % n_states, targets))
    )


def sparse_source(size, length):
    rng = np.random.default_rng(0)
    followers = [rng.choice(size, 5, replace=False).tolist() for _ in range(size)]
    x = [0]
    for choice in rng.integers(5, size=length).tolist():
        x.append(followers[x[-1]][choice])
    return x


@given(st.integers(1, 7), st.integers(0, 10**6))
def test_shares_equal_those_of_a_high_power(n_states, seed):
    rng = np.random.default_rng(seed)
    weights = rng.choice([0, 0, 0, 0, 1, 3, 1e-9], (n_states, n_states))
    weights += np.diag(weights.sum(axis=1) == 0)
    steps = stochastic(csr_array(weights))
    np.testing.assert_allclose(
        long_run_shares(steps, 0), naive_shares(steps.toarray()), 1e-9, 1e-15
    )


@pytest.mark.parametrize("n_followers", [2, 10])
@pytest.mark.parametrize("n_absorbing", [0, 3])
@pytest.mark.compiled
def test_many_states_equal_the_naive_shares(n_followers, n_absorbing):
    rng = np.random.default_rng(0)
    weights = rng.random((500, 500)) * (rng.random((500, 500)) < n_followers / 500)
    weights[np.arange(500), np.arange(500) - 1] = 0.1
    weights[1 : 1 + n_absorbing] = np.eye(500)[1 : 1 + n_absorbing]
    steps = stochastic(csr_array(weights))
    np.testing.assert_allclose(
        long_run_shares(steps, 0), naive_shares(steps.toarray()), 1e-8, 1e-15
    )


@pytest.mark.parametrize("e", [1e-3, 1e-6, 1e-12, 1e-30])
@pytest.mark.parametrize("n_states", [1, 50, 2_000])
def test_parts_that_hardly_meet(e, n_states):
    meet = eye_array(n_states)
    first, second = expander(n_states, 0) * (1 - e), expander(n_states, 1) * (1 - 3 * e)
    steps = block_array([[first, e * meet], [3 * e * meet, second]], format="csr")
    assert long_run_shares(steps, 0)[:n_states].sum() == pytest.approx(0.75, 1e-8)


def test_chains_that_mix_slowly():
    line = diags_array([0.4, 0.6], offsets=[-1, 1], shape=(5_000, 5_000)).tocsr()
    shares = long_run_shares(stochastic(line), 0)
    np.testing.assert_allclose(shares[-50:-2] / shares[-51:-3], 1.5)
    cycle = csr_array((np.ones(5_000), (np.arange(5_000), np.roll(np.arange(5_000), 1))))
    np.testing.assert_allclose(long_run_shares(cycle, 0), 1 / 5_000)
    side = diags_array([1.0] * 3, offsets=[-1, 0, 1], shape=(60, 60))
    grid = csr_array(kron(side, side))
    np.testing.assert_allclose(
        long_run_shares(stochastic(grid), 0), grid.sum(axis=1) / grid.sum()
    )


def test_a_stated_chain_that_seldom_moves_opens_in_its_stationary_distribution():
    e = 1e-12
    model = VLMC.from_contexts({"a": [1 - e, e], "b": [3 * e, 1 - 3 * e]})
    assert model.predict_proba([""])[0] == pytest.approx([0.75, 0.25], 1e-9)


@pytest.mark.parametrize(
    "model", [VLMC(), MarkovChain(3), MarkovOrderSelector("bic")], ids=repr
)
def test_smoothing_adds_no_entropy(model):
    assert model.fit(["abc" * 100]).entropy_rate() == 0


@pytest.mark.parametrize("order", [1, 4, 9])
def test_the_rate_of_a_chain_is_near_the_conditional_entropy(order):
    X = make_markov_chain(1, 2_000, n_symbols=3, concentration=0.2, random_state=0)
    rate = MarkovChain(order).fit(X).entropy_rate()
    assert rate == pytest.approx(conditional_entropy(X, order), rel=0.1)


def test_the_rate_of_the_wood_pewee(shared):
    x = (shared / "data/sequences/pewee.txt").read_text().strip()
    for order in (4, 12):
        rate = MarkovChain(order).fit([x]).entropy_rate()
        assert rate == pytest.approx(conditional_entropy(x, order), rel=0.1)


@pytest.mark.parametrize("model", [MarkovChain(), VLMC(), VLMC(max_depth=2)], ids=repr)
def test_a_symbol_that_nothing_followed_absorbs(model):
    X = ["ab" * 5 + "z", "aab" * 5 + "z"] * 20
    with pytest.warns(UserWarning, match=r"stuck, as after \('z',\)"):
        assert model.fit(X).entropy_rate() == 0
    with pytest.warns(UserWarning, match="stuck"):
        assert MarkovChain().fit(["aabb" * 50 + "zz"]).entropy_rate() == 0
    assert model.set_params(end="z").fit(X).entropy_rate() > 0
    assert MarkovChain(0).fit(["abz"]).entropy_rate() == pytest.approx(np.log(3))


@pytest.mark.compiled
@pytest.mark.parametrize("end", [None, "$"])
def test_a_bayesian_tree_has_the_rates_of_what_it_samples(end):
    model = BayesianContextTree(5, end=end).fit(
        ["aabaabbaab", ["b", None, "a", "a"], "aab" * 3]
    )
    other = BayesianContextTree(3, end=end).fit(["abbabb" * 3])
    X = model.sample(*((100_000, 1_000) if end else (1, 1_000_000)), random_state=0)
    assert model.entropy_rate() == pytest.approx(-model.score(X), abs=3e-3)
    assert model.divergence_rate(other) == pytest.approx(
        model.score(X) - other.score(X), 0.02
    )


@pytest.mark.compiled
@pytest.mark.parametrize("model", [MarkovChain(), VLMC()], ids=repr)
def test_cost_follows_the_transitions_seen(model, monkeypatch):
    x = sparse_source(8_500, 300_000)
    model.fit([x + x[:1]])
    monkeypatch.setenv("SKLEARN_MARKOV_MAX_GB", "0.3")
    assert model.entropy_rate() == pytest.approx(conditional_entropy(x, 1), rel=0.05)
    table = model.context_table()
    assert len(table["count"]) < 50_000
    assert table["count"].sum() == pytest.approx(len(x))
    with pytest.raises(ValueError, match="rows='seen'"):
        model.context_table(rows="all")


@pytest.mark.parametrize(
    "model",
    [
        VLMC(1).fit(["abcab", "acca", "abb"] * 9),
        BayesianContextTree(2).fit(["aab" * 20, "c"]),
        VLMC.from_contexts({"a": [0, 1], "b": [0.5, 0.5]}),
    ],
    ids=repr,
)
def test_seen_rows_are_those_of_the_whole_table(model):
    whole, seen = (pd.DataFrame(model.context_table(rows=r)) for r in ("all", "seen"))
    is_seen = whole["count" if whole["count"].any() else "probability"] > 0
    pd.testing.assert_frame_equal(whole[is_seen].reset_index(drop=True), seen)
