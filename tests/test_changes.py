"""Change points, against enumeration and against the exact sums."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import gammaln

from sklearn_markov._tree import changes
from sklearn_markov.datasets import make_markov_chain
from sklearn_markov.stats import find_change_points


def evidence(x, places, depth, size, lag=0):
    """Context-tree weighting of some positions. Those that meet a gap form a leaf."""
    counts = np.array(list(Counter(x[i] for i in places).values()))
    own = math.exp(
        (gammaln(counts + 0.5) - gammaln(0.5)).sum()
        - gammaln(len(places) + size / 2)
        + gammaln(size / 2)
    )
    if lag == depth or not places or (lag and x[places[0] - lag] is None):
        return own
    groups = [[i for i in places if x[i - lag - 1] == a] for a in {*x}]
    split, below = (
        2.0 ** (1 - max(size, 2)),
        (evidence(x, g, depth, size, lag + 1) for g in groups),
    )
    return (1 - split) * own + split * math.prod(below)


@pytest.mark.filterwarnings("ignore:There may be more")
@given(
    st.lists(st.sampled_from([0, 0, 1, 1, 2, None]), max_size=7),
    st.integers(0, 2),
    st.integers(0, 3),
)
def test_it_equals_enumeration(x, depth, most):
    x = [0, 0, 0, *x, 1]
    size, chances = len({*x} - {None}), {}
    for k in range(most + 1):
        ways = list(itertools.combinations(range(depth + 1, len(x)), k))
        spans = [list(itertools.pairwise([depth, *cuts, len(x)])) for cuts in ways]
        priors = np.array([math.prod(hi - lo + 1 for lo, hi in own) for own in spans])
        for cuts, own, prior in zip(ways, spans, priors / priors.sum(), strict=True):
            known = ([i for i in range(*span) if x[i] is not None] for span in own)
            chances[cuts] = prior * math.prod(
                evidence(x, places, depth, size) for places in known
            )
    found, total = (
        find_change_points(x, max_depth=depth, max_changes=most),
        sum(chances.values()),
    )
    by_number = [
        sum(p for cuts, p in chances.items() if len(cuts) == k) for k in range(most + 1)
    ]
    by_place = [sum(p for cuts, p in chances.items() if i in cuts) for i in range(len(x))]
    np.testing.assert_allclose(found.posterior, np.divide(by_number, total), atol=1e-9)
    np.testing.assert_allclose(found.probabilities, np.divide(by_place, total), atol=1e-9)
    n_found = np.argmax(by_number) if max(by_number) >= 10 * by_number[0] else 0
    best = max(p for cuts, p in chances.items() if len(cuts) == n_found)
    assert chances[tuple(found.positions)] == pytest.approx(best)
    assert len(found.models) == n_found + 1


def stretches(lengths, n_symbols=3):
    parts = (
        make_markov_chain(1, n, n_symbols=n_symbols, random_state=i)[0]
        for i, n in enumerate(lengths)
    )
    return np.concatenate(list(parts))


def test_refining_agrees_with_the_exact_sums(monkeypatch):
    x = stretches([70, 50, 60])
    exact = find_change_points(x, max_depth=1, max_changes=3)
    monkeypatch.setattr(changes, "_EXACT_LENGTH", 0)
    monkeypatch.setattr(changes, "_SOURCE_SYMBOLS", 0)
    refined = find_change_points(x, max_depth=1, max_changes=3)
    assert refined.positions.tolist() == exact.positions.tolist()
    np.testing.assert_allclose(refined.posterior, exact.posterior, atol=0.02)
    np.testing.assert_allclose(refined.probabilities, exact.probabilities, atol=0.02)


@pytest.mark.compiled
def test_a_short_segment_between_grid_points():
    x = np.random.default_rng(0).integers(4, size=60_000)
    x[31_234:31_294] = np.tile([0, 0, 1], 20)
    np.testing.assert_allclose(find_change_points(x).positions, [31_234, 31_294], atol=4)


@pytest.mark.compiled
def test_many_changes_with_gaps():
    x = stretches([3_000] * 9).astype(float)
    x[np.random.default_rng(0).random(len(x)) < 0.1] = np.nan
    np.testing.assert_allclose(
        find_change_points([x]).positions, np.arange(1, 9) * 3_000, atol=60
    )
    with pytest.warns(UserWarning, match="more changes than max_changes=4"):
        positions = find_change_points(x, max_changes=4).positions
    assert len(set((positions / 3_000).round())) == 4


@pytest.mark.compiled
def test_hundreds_of_symbols():
    rng = np.random.default_rng(0)
    x = np.concatenate(
        [rng.choice(300, n, p=rng.dirichlet(np.ones(300))) for n in (6_000, 4_000)]
    )
    np.testing.assert_allclose(find_change_points(x).positions, [6_000], atol=10)


@pytest.mark.compiled
@pytest.mark.parametrize("length", [100, 500])
def test_one_source_seldom_gets_a_change(length):
    X = (make_markov_chain(1, length, random_state=seed) for seed in range(100))
    assert np.mean([len(find_change_points(x).positions) > 0 for x in X]) <= 0.05


def test_bad_input():
    with pytest.raises(ValueError, match="use MarkovMixture"):
        find_change_points(["abab", "baba"])
    with pytest.raises(ValueError, match="max_depth=9 leaves none"):
        find_change_points("abab", max_depth=9)


@pytest.mark.compiled
def test_published_sequences(shared):
    def read(name):
        return "".join((shared / f"data/sequences/{name}.txt").read_text().split())

    np.testing.assert_allclose(
        find_change_points(read("three_changes")).positions, [2_500, 3_500, 4_000], atol=30
    )
    assert find_change_points(read("el_nino")).posterior[1:3] == pytest.approx(
        [0.41, 0.43], abs=0.01
    )
    assert (
        np.abs(find_change_points(read("simian_40"), max_depth=10).positions - 2_825).min()
        < 5
    )


def test_a_stray_base_is_named():
    with pytest.warns(UserWarning, match=r"\['N'\] are very rare"):
        find_change_points("ACGT" * 80 + "N", max_depth=0, max_changes=1)
