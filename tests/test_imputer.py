"""The imputer, against enumeration and through every container."""

import itertools
import pickle
from collections import Counter

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import chisquare
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from sklearn_markov import (
    VLMC,
    BayesianContextTree,
    InterpolatedMarkovModel,
    MarkovChain,
    MarkovImputer,
)
from sklearn_markov.preprocessing import sequences_from_events

MODELS = [
    MarkovChain(0),
    MarkovChain(2),
    MarkovChain(2, end=9),
    VLMC(0.3),
    VLMC(0.3, smoothing=0.5, end=9),
    BayesianContextTree(3),
    InterpolatedMarkovModel(3),
]
WHOLE = [["a", "b", "c"], ["c", "d", "e"]]
HOLES = [["a", None, "c"], [None, "d", None]]


def enumerated(model, x):
    """Every filling and its probability."""
    labels = [a for a in model.alphabet_.tolist() if a != model.end]
    fillings = list(itertools.product(*(labels if a is None else [a] for a in x)))
    return fillings, softmax(model.score_samples(fillings))


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    st.sampled_from(MODELS),
    naive.samples(3),
    st.lists(st.sampled_from([0, 1, 2, 7, None, None]), min_size=1, max_size=6),
)
def test_it_equals_enumeration(model, X, x):
    imputer, x = MarkovImputer(model).fit(X * 3), x + [0] * bool(model.end)
    fillings, chances = enumerated(imputer.estimator_, x)
    for filled in imputer.transform([x, x]):
        assert chances[fillings.index(tuple(filled))] == pytest.approx(chances.max())
    gaps = imputer.gap_probabilities([[0], x])
    assert gaps.position.tolist() == [i for i, a in enumerate(x) if a is None]
    assert (gaps.sequence == 1).all()
    for i, row in zip(gaps.position, gaps.probabilities, strict=True):
        expected = chances @ (np.array(fillings)[:, [i]] == imputer.alphabet_)
        np.testing.assert_allclose(row, expected, atol=1e-9)


@pytest.mark.compiled
def test_draws_follow_the_joint_distribution():
    X, x = np.random.default_rng(0).integers(2, size=(6, 9)), [None, 1, None, None, 0, None]
    imputer = MarkovImputer(MarkovChain(2), strategy="sample", random_state=0).fit(X)
    fillings, chances = enumerated(imputer.estimator_, x)
    drawn = Counter(map(tuple, imputer.transform([x] * 2_000)))
    assert chisquare([drawn[own] for own in fillings], 2_000 * chances).pvalue > 0.001
    assert imputer.transform([x] * 9) == imputer.transform([x] * 9)


@pytest.mark.compiled
def test_a_long_gap_in_a_stated_chain(monkeypatch):
    cycle = VLMC.from_contexts({0: {1: 1}, 1: {2: 1}, 2: {0: 1}})
    x = [None] * 300_000 + [1]
    imputer = MarkovImputer(FrozenEstimator(cycle)).fit([x])
    assert imputer.transform([x])[0] == [1, 2, 0] * 100_000 + [1]
    np.testing.assert_allclose(imputer.gap_probabilities([x]).probabilities[0, 1], 1)
    assert imputer.transform([[0, None, 0]])[0][1] in (1, 2)  # though no filling can occur
    monkeypatch.setenv("SKLEARN_MARKOV_MAX_GB", "0.01")
    with pytest.raises(ValueError, match="long gap"):
        imputer.transform([x])


def test_with_an_end_trailing_cells_are_padding():
    imputer = MarkovImputer(MarkovChain(end="$")).fit(WHOLE * 9)
    assert imputer.transform(HOLES) == [["a", "b", "c"], ["c", "d", None]]


def polars():
    return pytest.importorskip("polars")


def arrow():
    return pytest.importorskip("pyarrow")


def frame(rows):
    return pd.DataFrame(rows, [7, 3], list("xyz"))


def numbers(rows):
    return [[a and ord(a) for a in row] for row in rows]


def masked(rows):
    return np.ma.masked_equal([[a or 0 for a in row] for row in numbers(rows)], 0)


CONTAINERS = {
    "tuples": lambda rows: tuple(map(tuple, rows)),
    "objects": lambda rows: np.array(rows, object),
    "floats": lambda rows: np.asfortranarray(np.array(numbers(rows), np.float32)),
    "arrays": lambda rows: list(np.array(numbers(rows), float)),
    "masked": masked,
    "masked rows": lambda rows: list(masked(rows)),
    "frame": frame,
    "nullable": lambda rows: frame(numbers(rows)).astype("Int16"),
    "categories": lambda rows: frame(rows).astype(pd.CategoricalDtype(list("edcba"))),
    "series": lambda rows: pd.Series(rows, [7, 3], name="x"),
    "series rows": lambda rows: [pd.Series(row, name="x") for row in rows],
    "one column": lambda rows: pd.DataFrame({"x": rows}),
    "arrow in pandas": lambda rows: pd.Series(
        rows, dtype=pd.ArrowDtype(arrow().list_(arrow().string()))
    ),
    "polars": lambda rows: polars().DataFrame(rows, list("xyz"), orient="row"),
    "polars integers": lambda rows: (
        polars().DataFrame(numbers(rows), orient="row").cast(polars().Int16)
    ),
    "polars lists": lambda rows: polars().Series("x", rows),
    "polars column": lambda rows: polars().DataFrame({"x": rows}),
    "arrow": lambda rows: arrow().table(
        dict(zip("xyz", zip(*rows, strict=True), strict=True))
    ),
    "arrow lists": lambda rows: arrow().array(numbers(rows), arrow().list_(arrow().int8())),
    "events": lambda rows: sequences_from_events(
        pd.DataFrame({"case": [1, 1, 1, 2, 2, 2], "event": rows[0] + rows[1]}),
        by="case",
        event="event",
    ),
}


@pytest.mark.parametrize("make", CONTAINERS.values(), ids=CONTAINERS)
def test_it_returns_the_container_that_it_was_given(make):
    X, whole = make(HOLES), make(WHOLE)
    before = repr(X)
    filled = MarkovImputer(MarkovChain()).fit(whole, sample_weight=[9, 9]).transform(X)
    assert type(filled) is type(X)
    assert repr(X) == before
    if np.ma.isMaskedArray(whole[0] if isinstance(whole, list) else whole):
        assert [row.tolist() for row in filled] == numbers(WHOLE)
    else:
        assert repr(filled).split("\n", 1)[-1] == repr(whole).split("\n", 1)[-1]


def test_a_column_takes_a_type_that_holds_its_filling():
    imputer = MarkovImputer(MarkovChain()).fit(frame(WHOLE), sample_weight=[9, 9])
    holes = frame(WHOLE).assign(y=np.nan)
    assert imputer.transform(holes).to_numpy().tolist() == WHOLE
    assert imputer.transform(polars().from_pandas(holes)).rows() == list(map(tuple, WHOLE))


def test_lists_of_numbers_can_be_split_and_stored():
    filled = MarkovImputer().fit_transform(
        iter([[1, 2, 1], iter([1, None, 1])] + [[1, 2, 1]] * 9)
    )
    assert filled == pickle.loads(pickle.dumps(filled)) == [[1, 2, 1]] * 11
    assert train_test_split(filled, test_size=1)[1] == [[1, 2, 1]]


@pytest.mark.parametrize("X", [WHOLE * 9 + HOLES, WHOLE * 9 + [["a"], *HOLES]])
@pytest.mark.parametrize("output", ["default", "pandas"])
def test_it_leads_a_pipeline(X, output):
    pipeline = make_pipeline(MarkovImputer(), MarkovChain()).set_output(transform=output)
    expected = MarkovChain().fit(X[:-2] + WHOLE).score(X[:-2] + WHOLE)
    assert pipeline.fit(X).score(X) == pytest.approx(expected)


@pytest.mark.compiled
def test_both_sides_beat_the_left_on_a_real_panel(shared):
    cells = pd.read_csv(shared / "data/tasks/health.csv").iloc[:, 2:]
    is_hidden = cells.notna().to_numpy() & (
        np.random.default_rng(0).random(cells.shape) < 0.1
    )
    imputer = MarkovImputer().fit(holes := cells.mask(is_hidden))
    gaps = imputer.gap_probabilities(holes)
    is_scored = is_hidden[gaps.sequence, gaps.position]
    is_truth = cells.to_numpy()[is_hidden][:, np.newaxis] == imputer.alphabet_
    ours = -np.log(gaps.probabilities[is_scored][is_truth]).mean()
    padded = [[*row, "G1"] for row in holes.to_numpy(object)]
    left = np.array(imputer.estimator_.predict_proba_positions(padded))[:, :-1]
    assert ours < -np.log(left[is_hidden][is_truth]).mean() - 0.03
    assert imputer.transform(holes).notna().all(axis=None)


@pytest.mark.parametrize("output", ["pandas", "polars"])
@pytest.mark.parametrize(
    "name", ["objects", "frame", "series", "polars", "arrow", "events"]
)
def test_set_output_takes_any_container(name, output):
    pytest.importorskip(output)
    imputer = MarkovImputer(MarkovChain()).set_output(transform=output)
    filled = imputer.fit(CONTAINERS[name](WHOLE), sample_weight=[9, 9]).transform(
        CONTAINERS[name](HOLES)
    )
    assert type(filled).__module__.startswith(output)
    assert np.array(filled.to_numpy().tolist()).reshape(2, 3).tolist() == WHOLE
    with pytest.raises(ValueError, match="rows of other lengths"):
        imputer.fit(WHOLE).transform([["a", None]])
