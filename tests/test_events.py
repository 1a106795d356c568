import pickle
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GroupKFold, cross_val_score, train_test_split

from sklearn_markov import (
    VLMC,
    BayesianContextTree,
    MarkovChain,
    MarkovOrderSelector,
    VLMCClassifier,
    VLMCClassifierCV,
)
from sklearn_markov._kernels.grouping import grouped_order
from sklearn_markov.preprocessing import sequences_from_events
from sklearn_markov.stats import make_surrogates, order_test

TABLES = pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])


def collect(table, **options):
    return sequences_from_events(table, **({"by": "case", "event": "event"} | options))


def in_order_of(table, times):
    columns = {"case": [0] * len(times), "event": list(range(len(times))), "time": times}
    return collect(table(columns), time="time")[0]


@pytest.fixture(scope="module")
def log():
    rng = np.random.default_rng(0)
    cases = rng.integers(40, size=1_200)
    events = np.where(rng.random(1_200) < 0.3 + 0.4 * (cases % 2), "up", "down")
    return pd.DataFrame({"case": cases, "event": events, "kind": cases % 2})


@TABLES
@given(
    st.lists(
        st.tuples(
            st.sampled_from("pqr"), st.integers(0, 3), st.sampled_from(["a", "b", None])
        ),
        min_size=1,
    )
)
def test_equals_a_stable_sort_of_each_case(table, rows):
    columns = dict(
        zip(["case", "time", "event"], map(list, zip(*rows, strict=True)), strict=True)
    )
    X = collect(table(columns), time="time")
    ordered = sorted(rows, key=lambda row: row[1])
    assert X.keys.tolist() == sorted(set(columns["case"]))
    assert list(X) == [[e for c, _, e in ordered if c == key] for key in X.keys]


@TABLES
@pytest.mark.parametrize(
    "times",
    [
        ["2012-04-10 09:00:00", "2012-04-03 16:55:38", "2012-04-03 16:55:39"],
        ["2012/04/10 09:00:00.1", "2012/04/03 16:55:38.1", "2012/04/03 16:55:38.2"],
        [
            "2012-10-28T02:10:00+01:00",
            "2012-10-28T02:30:00+02:00",
            "2012-10-28T01:00:00.5Z",
        ],
        ["2012-04-10 09:00:00 UTC", "2012-04-03 16:55:38 UTC", "2012-04-03 16:55:39 UTC"],
        ["10:00", "08:05", "09:00"],
        ["010", "002", "003"],
        [date(2020, 3, 1), date(1020, 3, 1), date(2020, 1, 3)],
        np.array([2**60 + 3, 2**60 + 1, 2**60 + 2]),
        np.array([3, 1, 2], "M8[ns]"),
        np.array([3, 1, 2], "m8[ms]"),
        list(pd.to_datetime([3, 1, 2], unit="D", utc=True).to_pydatetime()),
        [0.3, -1.0, 0.25],
    ],
)
def test_kinds_of_time(table, times):
    assert in_order_of(table, times) == [1, 2, 0]


def test_ordered_categories_order_times_keys_and_symbols():
    days = pd.Categorical(["Wed", "Mon", "Thu"], ["Mon", "Wed", "Thu"], ordered=True)
    assert in_order_of(pd.DataFrame, days) == [1, 0, 2]
    assert collect(pd.DataFrame({"case": days, "event": 0})).keys.tolist()[1] == "Wed"
    X = collect(pd.DataFrame({"case": 0, "event": days}))[:1]
    assert MarkovChain().fit(X).alphabet_.tolist() == ["Mon", "Wed", "Thu"]


@TABLES
@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["03/04/2012", "02/05/2012"], "text that does not sort as times"),
        (["9:05", "10:05"], "text that does not sort as times"),
        (["9", "10"], "text that does not sort as times"),
        (["2012-04-03 01:00 PM", "2012-04-03 11:00 AM"], "text that does not sort"),
        (["2012-04-03", ""], "is missing in 1 row"),
        (["2012-04-03T10:00Z", "2012-04-03T11:00"], "cannot be compared"),
        ([1, None], "time='time' is missing in 1 row"),
        ([1.0, np.nan], "time='time' is missing in 1 row"),
        (["2012-04-03", None], "time='time' is missing in 1 row"),
        ([date(2012, 4, 3), None], "time='time' is missing in 1 row"),
    ],
)
def test_bad_times_are_named(table, times, message):
    with pytest.raises(ValueError, match=message):
        in_order_of(table, times)


@TABLES
def test_bad_tables_are_named(table):
    events = table({"case": ["p", None], "event": [1, 2]})
    with pytest.raises(
        ValueError, match=r"case.* is missing in 1 row\(s\), first in row 1"
    ):
        collect(events)
    with pytest.raises(ValueError, match="is missing"):
        collect(events, by=["event", "case"])
    with pytest.raises(ValueError, match="one column named 'user'"):
        collect(events, by="user")
    with pytest.raises(ValueError, match="by must name"):
        collect(events, by=[])
    with pytest.raises(ValueError, match="no rows"):
        collect(events[:0])
    with pytest.raises(TypeError, match="got dict"):
        collect({"case": [1], "event": [1]})


@TABLES
def test_several_columns(table):
    columns = {
        "site": list("ppq"),
        "case": [1, 1, 1],
        "event": list("aab"),
        "step": [2, 1, 1],
    }
    X = collect(
        table(columns), by=["site", "case"], event=["event", "step"], time=["case", "step"]
    )
    assert X.keys.tolist() == [("p", 1), ("q", 1)]
    assert list(X) == [[("a", 1), ("a", 2)], [("b", 1)]]
    assert X.align(table(columns), "event").tolist() == ["a", "b"]


def test_indexing_keeps_keys_with_their_sequences(log):
    X = collect(log)
    rows = list(X)
    for index in (slice(3, 9, 2), [7, 0, 7], np.arange(40) % 3 == 0, np.arange(0)):
        chosen = np.arange(40)[index].tolist()
        assert X[index].keys.tolist() == chosen
        assert list(X[index]) == [rows[i] for i in chosen]
    assert X[-1] == rows[-1]
    assert list(pickle.loads(pickle.dumps(X))) == pd.Series(X, X.keys).tolist() == rows
    with pytest.raises(ValueError, match="0 sample"):
        MarkovChain().fit(X[:0])


def test_labels_are_aligned_by_key(log):
    X, _ = train_test_split(collect(log), random_state=0)
    kinds = log.groupby("case")["kind"].first()[::-1]
    for y in (
        X.align(log, "kind"),
        X.align(kinds),
        X.align(dict(kinds)),
        X.align(pl.from_pandas(kinds.reset_index()), "kind"),
    ):
        np.testing.assert_array_equal(y, X.keys % 2, strict=True)
    with pytest.raises(ValueError, match="no value for 29 of the 30 keys"):
        X.align({X.keys[0]: 1, X.keys[1]: None})
    with pytest.raises(ValueError, match="several values"):
        X.align(log, "event")
    with pytest.raises(TypeError, match="name of one of its columns"):
        X.align(log)
    for by_row in (log["kind"], log["kind"][5:].iloc[[0, 7, 3]], kinds.rename_axis("user")):
        with pytest.raises(ValueError, match="must be indexed by"):
            X.align(by_row)


def test_keys_of_several_columns_are_matched_by_name():
    days = pd.to_datetime(["2020-01-01", "2020-01-02"] * 2)
    log = pd.DataFrame({"user": [1, 1, 2, 2], "day": days, "event": 0, "y": list("abcd")})
    X = collect(log, by=["user", "day"])
    assert X.align(log.groupby(["day", "user"])["y"].first()).tolist() == list("abcd")
    dated = pl.from_pandas(log).with_columns(pl.col("day").cast(pl.Date))
    assert X.align(dated, "y").tolist() == list("abcd")
    assert X.align(pa.table({"user": [2, 1], "y": [5, 6]}), "y").tolist() == [6, 6, 5, 5]


@pytest.mark.compiled
@pytest.mark.parametrize(
    "estimator",
    [
        MarkovChain(),
        VLMC(end="end"),
        BayesianContextTree(3),
        MarkovOrderSelector("cv"),
        VLMCClassifier(),
        VLMCClassifierCV(),
    ],
    ids=repr,
)
def test_every_estimator_takes_it_in_cross_validation(log, estimator):
    X = collect(log)
    options = {"y": X.align(log, "kind"), "groups": X.keys // 4, "cv": GroupKFold(2)}
    found = cross_val_score(estimator, X, error_score="raise", **options)
    np.testing.assert_array_equal(found, cross_val_score(estimator, list(X), **options))


def test_functions_take_it(log):
    X = collect(log)
    assert order_test(X, 0, strategy="chi2").df == 1
    assert make_surrogates(X, 1, random_state=0) == make_surrogates(
        list(X), 1, random_state=0
    )


@pytest.mark.parametrize("name", ["helpdesk.csv", "permits.csv.gz"])
def test_real_logs_equal_a_groupby(shared, name):
    events = pd.read_csv(shared / "data" / "tasks" / name)
    expected = events.sort_values("time", kind="stable").groupby("case")["event"].agg(list)
    for table in (events, pl.from_pandas(events), pa.table(events)):
        X = collect(table, time="time")
        assert (X.keys.tolist(), list(X)) == (expected.index.tolist(), expected.tolist())


@given(st.integers(0, 300), st.integers(1, 9), st.sampled_from(["i8", "f8", "M8[s]", "u1"]))
def test_rows_are_ordered_as_by_a_stable_sort(n_rows, n_groups, dtype):
    rng = np.random.default_rng(n_rows)
    groups, times = (
        rng.integers(n_groups, size=n_rows),
        rng.integers(20, size=n_rows).astype(dtype),
    )
    np.testing.assert_array_equal(grouped_order(groups, times), np.lexsort([times, groups]))
