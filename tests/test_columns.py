"""Data held in pandas, polars and Arrow, and labels that are times."""

import pickle
import warnings
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import ColumnTransformer
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency

from sklearn_markov import (
    VLMC,
    BayesianContextTree,
    MarkovChain,
    MarkovOrderSelector,
    VLMCClassifier,
    VLMCClassifierCV,
    merge_models,
)
from sklearn_markov._encoding import encode_training, read_batch
from sklearn_markov.stats import conditional_entropy, homogeneity_test, make_surrogates

BIG = 2**60
ROW = [BIG + 1, BIG + 2, None, BIG + 3]
LEVELS = ["low", "typical", "high"]
ARROW_LISTS = pd.ArrowDtype(pa.list_(pa.int64()))

LIST_COLUMNS = {
    "polars": lambda X: pl.Series(X, dtype=pl.List(pl.Int64)),
    "polars frame": lambda X: pl.DataFrame({"x": pl.Series(X, dtype=pl.List(pl.Int64))}),
    "arrow": lambda X: pa.array(X, pa.list_(pa.int64())),
    "arrow slice": lambda X: pa.array([[5], *X], pa.large_list(pa.int64()))[1:],
    "arrow chunks": lambda X: pa.chunked_array([X[:1], X[1:]], pa.list_(pa.int64())),
    "arrow table": lambda X: pa.table({"x": pa.array(X, pa.list_(pa.int64()))}),
    "pandas": lambda X: pd.Series(X, dtype=ARROW_LISTS),
    "pandas frame": lambda X: pd.Series(X, dtype=object).to_frame(),
    "numpy column": lambda X: np.fromiter(X, object)[:, np.newaxis],
}
INTEGER_COLUMNS = {
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow dictionary": lambda x: pa.array(x).dictionary_encode(),
    "pd.array": lambda x: pd.array(x, "Int64"),
    "pd.Categorical": lambda x: pd.Categorical(pd.array(x, "Int64")),
    "pd.Index": lambda x: pd.Index(x, "Int64"),
    "arrow-backed": lambda x: pd.Series(x, dtype="int64[pyarrow]"),
}
ORDERED_COLUMNS = {
    "pandas": lambda x: pd.Series(pd.Categorical(x, LEVELS, ordered=True)),
    "polars": lambda x: pl.Series(x, dtype=pl.Enum(LEVELS)),
    "arrow": lambda x: pa.array(pd.Categorical(x, LEVELS, ordered=True)),
}


def each(columns):
    return pytest.mark.parametrize("column", columns.values(), ids=columns)


def decoded(X, **options):
    sequences = encode_training(read_batch(X, **options), require_transitions=False)
    labels = np.append(sequences.alphabet.astype(object), [None, None])
    return [row.tolist() for row in sequences.split(labels[sequences.codes])]


@each(LIST_COLUMNS)
@pytest.mark.parametrize("times", [1, 200])
def test_list_columns_keep_large_integers(column, times):
    assert decoded(column([ROW * times, None, [], ROW[:1]])) == [
        ROW * times,
        [],
        [],
        ROW[:1],
    ]


@each(LIST_COLUMNS)
@given(st.lists(st.lists(st.sampled_from(ROW), max_size=5), max_size=4))
def test_list_columns_equal_lists(column, X):
    X = [ROW, *X]
    assert decoded(column(X)) == decoded(X)


@each(INTEGER_COLUMNS)
@pytest.mark.parametrize("times", [1, 200])
def test_plain_columns_keep_large_integers(column, times):
    x = column(ROW * times)
    assert decoded([x]) == decoded(x, allow_bare=True) == [ROW * times]
    assert decoded([x, ROW[:2], x])[1:] == [ROW[:2], ROW * times]
    assert conditional_entropy(x, 1) == 0


@pytest.mark.parametrize(
    "table",
    [
        pl.DataFrame,
        pl.LazyFrame,
        pa.table,
        pa.record_batch,
        lambda c: pd.DataFrame(c, dtype="Int64"),
    ],
)
def test_tables_keep_large_integers(table):
    X = table({"a": [BIG + 1, BIG + 2], "b": [None, BIG + 1], "c": [BIG + 2, None]})
    assert decoded(X) == [[BIG + 1, None, BIG + 2], [BIG + 2, BIG + 1]]


@pytest.mark.parametrize("times", [1, 200])
def test_nulls_in_arrow_strings_are_gaps(times):
    x = ["a", "bb", None, "a", "bb"] * times
    chunks = [pa.array(part).dictionary_encode() for part in (x[:1], x[1:])]
    for column in (
        pa.chunked_array(chunks),
        pa.array(x).dictionary_encode(null_encoding="encode"),
        pa.array(x, pa.large_string()),
        pl.Series(x, dtype=pl.Categorical),
        pd.Series(x, dtype="string[pyarrow]"),
    ):
        assert decoded([column]) == [x]


def test_other_types_of_column():
    assert decoded(pl.Series([[1, 2], None], dtype=pl.Array(pl.Int8, 2))) == [[1, 2], []]
    assert decoded([pa.array([True, None, False])]) == [[True, None, False]]
    assert decoded([pl.Series([1.0, np.nan, None, 2.0])]) == [[1, None, None, 2]]
    assert decoded(pl.Series(["ab", None])) == [["a", "b"], []]
    assert decoded(pd.DataFrame([["a", 1]], columns=["x", "x"])) == [["a", 1]]


@each(ORDERED_COLUMNS)
@pytest.mark.parametrize("times", [1, 200])
def test_ordered_categories_keep_their_order(column, times):
    x = ["high", "low", "typical", "low"] * times
    assert MarkovChain().fit([column(x)]).alphabet_.tolist() == LEVELS
    assert MarkovChain().fit([column(x[:2])]).alphabet_.tolist() == ["low", "high"]
    assert MarkovChain(end="end").fit([column(x)]).alphabet_.tolist() == [*LEVELS, "end"]


def test_the_order_of_categories_survives_tables_and_parts():
    column = ORDERED_COLUMNS["pandas"]
    frame = pd.DataFrame({"a": column(LEVELS), "b": column(LEVELS[::-1])})
    assert MarkovChain().fit(frame).alphabet_.tolist() == LEVELS
    first, second = ([column([level] * 2)] for level in ("low", "high"))
    shards = [pickle.loads(pickle.dumps(MarkovChain().fit(X))) for X in (first, second)]
    assert merge_models(shards).alphabet_.tolist() == ["low", "high"]
    assert shards[0].partial_fit(second).alphabet_.tolist() == ["low", "high"]
    unordered = pd.Categorical(LEVELS, LEVELS)
    assert MarkovChain().fit([unordered]).alphabet_.tolist() == sorted(LEVELS)


def test_a_date_is_one_symbol_in_any_unit():
    days = np.array(["2020-01-01", "2020-01-02", "NaT", "2020-01-01"], "M8[D]")
    forms = [
        *(days.astype(f"M8[{unit}]") for unit in ("D", "s", "ns")),
        [date(2020, 1, 1), datetime(2020, 1, 2), None, pd.Timestamp("2020-01-01")],
        pd.Series(days),
        pl.Series(days),
        pa.array(days.astype("M8[ms]")),
        np.ma.array(days.astype("M8[ns]"), mask=np.isnat(days)),
    ]
    for X in (forms[:3], forms):
        model = MarkovChain().fit(X)
        assert len(model.alphabet_) == 2
        assert len(set(model.score_samples(forms))) == 1
    assert len(merge_models(MarkovChain().fit([x]) for x in forms).alphabet_) == 2


@pytest.mark.parametrize("column", [np.asarray, pd.Series, pl.Series, pa.array, list])
def test_durations_are_symbols(column):
    x = np.array([1, 10**9, 2, 10**9], "m8[ns]")
    model = MarkovChain(smoothing=0).fit([column(x)])
    assert model.alphabet_.tolist() == list(np.unique(x))
    assert model.predict([[timedelta(seconds=1)]])[0] == x[2]


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    "columns",
    [
        {"case": ["c1", "c1", "c2"], "event": ["a", "b", "a"]},
        {"case": np.arange(300) // 3, "event": np.arange(300) % 7},
        {"case": [7, 7, 8, 8], "time": [0.5, 1.5, 2.5, 3.5], "event": list("abab")},
    ],
)
def test_an_event_table_points_to_sequences_from_events(table, columns):
    for call in (MarkovChain().fit, lambda X: conditional_entropy(X, 0)):
        with pytest.warns(UserWarning) as caught:  # noqa: PT030
            call(table(columns))
        assert any("sequences_from_events" in str(w.message) for w in caught)
        assert {w.filename for w in caught} == {__file__}


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.eye(3)[[0, 1, 2, 1, 0]], "argmax"),
        (np.eye(3, dtype=int)[[0, 1, 2, 1, 0]].tolist(), "argmax"),
        (pd.get_dummies(list("abcabba")), "argmax"),
        (np.array([[90, 10], [30, 70]]), "transition counts"),
        ([[0, 12, 3], [7, 0, 5], [9, 1, 0]], "transition counts"),
        (pd.DataFrame([[0, 2], [1, 0]], list("ab"), list("ab")), "transition counts"),
        (np.array([["a", "b", np.nan]]), "missing value"),
        (pa.table({"p": ["a", "b"], "q": ["", "a"]}), "strings_can_be_null"),
        (["['a', 'b']", "['b']"], "literal_eval"),
        (
            np.column_stack((np.arange(300) // 3, np.arange(300) % 7)),
            "sequences_from_events",
        ),
        ([["a", "b", "<NA>"]], "missing value"),
        ([[0, 1], ["0", "1"]], "look alike"),
        ([[1.0, 2.0], ["1", "x"]], "look alike"),
        ([[b"a", "a"]], "look alike"),
    ],
)
def test_what_is_no_sequence_warns(X, message):
    with pytest.warns(UserWarning, match=message):
        MarkovChain().fit(X)


def test_ordinary_tables_do_not_warn():
    rng = np.random.default_rng(0)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for size, shape in [(2, (30, 8)), (4, (3, 3)), (20, (10, 10)), (300, (900, 5))]:
            X = rng.integers(size, size=shape)
            MarkovChain().fit(X).score(pd.DataFrame(X))
            MarkovChain().fit(pd.DataFrame(X).assign(first=-1, last=-2))
        MarkovChain(alphabet=["a", "nan", 0, "0"]).fit([["a", "nan", 0, "0"]])


def test_look_alikes_in_parts_warn():
    with pytest.warns(UserWarning, match="look alike"):
        merge_models([MarkovChain().fit([[0, 1]]), MarkovChain().fit([["0", "1"]])])
    with pytest.warns(UserWarning, match="look alike"):
        MarkovChain().fit([[0, 1]]).partial_fit([["0", "1"]])


@pytest.mark.compiled
@pytest.mark.filterwarnings("ignore:X holds .* continuous", "ignore:Each row")
@pytest.mark.parametrize(
    "estimator",
    [
        MarkovChain(),
        VLMC(),
        BayesianContextTree(),
        MarkovOrderSelector("bic"),
        VLMCClassifier(max_depth=2),
        VLMCClassifierCV(),
    ],
    ids=repr,
)
def test_column_names_are_checked_as_in_scikit_learn(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.parametrize(
    ("table", "names"),
    [
        (pd.DataFrame, "pq"),
        (pd.DataFrame, [1999, 2000]),
        (pl.DataFrame, "pq"),
        (pa.table, "pq"),
    ],
)
def test_reordered_columns_are_refused(table, names):
    columns = dict(zip(names, [list("aab"), list("bba")], strict=True))
    model = pickle.loads(pickle.dumps(MarkovChain().fit(table(columns))))
    assert model.score(table(columns)) == model.score(["ab", "ab", "ba"])
    with pytest.raises(ValueError, match="order"):
        model.predict_proba(table(dict(reversed(columns.items()))))
    assert not hasattr(model.fit(["ab"]), "feature_names_in_")


@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_selector_in_a_column_transformer(output):
    frame = pd.DataFrame({"path": [list("ababab"), list("bab")], "age": [3, 4]})
    selector = MarkovOrderSelector("bic", max_order=1)
    transformer = ColumnTransformer([("x", selector, ["path"])]).set_output(
        transform=output
    )
    assert list(transformer.fit_transform(frame)["x__a b"]) == [0.6, 0.5]


@pytest.mark.parametrize("column", [pa.array, pl.Series])
def test_surrogates_of_columns_are_shuffled(column):
    for X in (["abacad" * 9, "ab"], [list("abacad" * 9), ["a"]]):
        expected = make_surrogates(X, 0, random_state=0)
        assert make_surrogates(column(X), 0, random_state=0) == expected


def test_groups_in_different_containers_are_compared():
    X, Y = [ROW, ROW[:2]] * 3, [ROW[::-1]] * 4
    expected = homogeneity_test(X, Y, n_permutations=9, random_state=0)
    found = homogeneity_test(pl.Series(X), pa.array(Y), n_permutations=9, random_state=0)
    assert tuple(found) == tuple(expected)


def test_a_prefix_may_be_one_word():
    model = MarkovChain(smoothing=0).fit([["the", "cat", "a", "dog"] * 5])
    assert model.sample(1, 2, prefix="the")[0].tolist() == ["cat", "a"]
    assert MarkovChain(smoothing=0).fit([[5, 7] * 5]).sample(1, 1, prefix=7)[0] == [5]
    with pytest.raises(ValueError, match="words go in a list"):
        model.sample(prefix="the cat")
    with pytest.raises(ValueError, match="words go in a list"):
        model.predict(["cat"])
