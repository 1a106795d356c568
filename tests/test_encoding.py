from collections import deque

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from sklearn_markov import START, VLMC, MarkovChain
from sklearn_markov._encoding import encode_training, read_batch

ROWS = [[0, 1, 1, 2, 0], [2, 1, 0], [1, 1, 2, 0]]
PADDED = np.array([row + [np.nan] * (5 - len(row)) for row in ROWS])
LETTERS = ["abbca", "cba", "bbca"]


def decoded(X):
    sequences = encode_training(read_batch(X), require_transitions=False)
    labels = np.fromiter([*sequences.alphabet.tolist(), START, None], object)
    return [row.tolist() for row in sequences.split(labels[sequences.codes])]


def unpadded(row):
    while row and row[-1] is None:
        row = row[:-1]
    return row


LABELS = st.one_of(
    st.integers(-3, 300),
    st.sampled_from([-5, 10**12, 2**63, 2**70, "", "a", "home", "\0", ("a", 1), b"x"]),
    st.none(),
)


@given(st.lists(st.lists(LABELS, max_size=8), min_size=1, max_size=4))
def test_any_labels_come_back(X):
    assert decoded(X) == list(map(unpadded, X))


@given(st.lists(st.text(st.characters(exclude_categories=())), min_size=1, max_size=4))
def test_any_text_comes_back(X):
    assert decoded(X) == list(map(list, X))


@given(
    st.sampled_from(["i1", "u1", "i2", ">i4", "u4", "i8", "u8", "f2", "f4", "f8", "?"]),
    st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-2, 2), min_size=1, max_size=9),
)
def test_any_numeric_array_comes_back(dtype, values):
    row = np.array(values)
    row = (row % 999 if "f" in dtype else row).astype(dtype)
    assert decoded([row]) == decoded(row[np.newaxis]) == [row.tolist()]


@given(naive.samples())
def test_nan_is_like_none(X):
    assert decoded([np.array(row, float) for row in X]) == decoded(X)


@pytest.mark.parametrize(
    "X",
    [
        tuple(map(tuple, ROWS)),
        [np.array(row) for row in ROWS],
        [np.array(ROWS[0], np.uint8), np.array(ROWS[1], float), np.array(ROWS[2])],
        [pd.Series(row, index=range(9, 9 + len(row))) for row in ROWS],
        [pd.Categorical(row, categories=[2, 1, 0, 7]) for row in ROWS],
        [deque(row) for row in ROWS],
        [bytes(row) for row in ROWS],
        [bytearray(row) for row in ROWS],
        pd.Series(ROWS, index=[5, 3, 1]),
        np.array(ROWS, object),
        PADDED,
        np.asfortranarray(PADDED),
        PADDED.tolist(),
        np.ma.masked_equal(np.nan_to_num(PADDED, nan=9).astype(int), 9),
        pd.DataFrame(PADDED),
        pd.DataFrame(PADDED).astype("Int64"),
        pd.DataFrame(PADDED).astype("category"),
    ],
    ids=lambda X: type(X).__name__,
)
def test_containers_of_numbers(X):
    assert decoded(X) == ROWS


@pytest.mark.parametrize(
    "X",
    [
        np.array(LETTERS),
        pd.Series(LETTERS),
        pd.Series(LETTERS, dtype="category"),
        [np.array(list(row)) for row in LETTERS],
        [LETTERS[0], list(LETTERS[1]), tuple(LETTERS[2])],
        pd.DataFrame(PADDED).replace(dict(enumerate("abc"))),
        pd.DataFrame(PADDED).replace(dict(enumerate("abc"))).astype("string"),
    ],
    ids=lambda X: type(X).__name__,
)
def test_containers_of_letters(X):
    assert decoded(X) == list(map(list, LETTERS))


def test_iterators_and_missing_rows():
    assert decoded(iter(row) for row in ROWS) == ROWS
    assert decoded(pd.Series(["ab", None, "b"])) == [["a", "b"], [], ["b"]]
    assert decoded([[1, 2], np.nan]) == [[1, 2], []]
    assert decoded([["a", pd.NA, "b", pd.NaT]]) == [["a", None, "b"]]


@pytest.mark.parametrize(
    "labels", [[-5, 10**12], [-5, 2**63], [False, True], ["cart", "home"], [(1, 2), (3, 4)]]
)
def test_outputs_are_in_the_users_labels(labels):
    model = MarkovChain(smoothing=0).fit([labels * 5])
    assert repr(model.alphabet_.tolist()) == repr(labels)
    assert repr(model.contexts_) == repr([(label,) for label in labels])
    assert model.predict([labels]).tolist() == labels[:1]
    assert model.sample(1, 2, prefix=labels)[0].tolist() == labels


def test_large_integers_survive_missing_values():
    row = [2**60 + 1, None, 2**60 + 2]
    series = pd.Series(row, dtype="Int64")
    assert decoded([series]) == decoded([series.astype("category")]) == [row]
    assert decoded(pd.DataFrame({"a": [2**60 + 1], "b": [0.0]})) == [[2**60 + 1, 0]]


def test_words_are_not_letters():
    model = MarkovChain().fit([["home", "cart"], ["home"]])
    assert model.alphabet_.tolist() == ["cart", "home"]
    with pytest.raises(ValueError, match="words go in a list"):
        model.score(["home", "cart"])


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        ("abab", ValueError, r"Reshape your data: pass \[x\]"),
        ([0, 1, 0], ValueError, "Reshape your data"),
        (["a", 1], ValueError, "Reshape your data"),
        (np.arange(5), ValueError, "Reshape your data"),
        (pd.Series([0, 1]), ValueError, "Reshape your data"),
        (np.zeros((2, 2, 2)), ValueError, "3 dimensions"),
        ([np.zeros((4, 1))], ValueError, r"x.ravel\(\)"),
        (np.zeros((5, 1)), ValueError, r"n_features=1.*\[x.ravel\(\)\]"),
        (pd.DataFrame({"text": LETTERS}), ValueError, r'df\["col"\]'),
        (list("abab"), ValueError, "n_features=1"),
        ([""], ValueError, "two symbols"),
        ([["a", None], [None]], ValueError, "two symbols"),
        ([], ValueError, "0 sample"),
        ([[0, 1], 2], ValueError, "single value 2"),
        ([[[0], [1]]], TypeError, "hashable"),
        ({"ab", "ba"}, TypeError, "ordered"),
        ({"x": "ab"}, TypeError, "values"),
        ([{"a", "b"}], TypeError, "ordered"),
        (csr_array(np.eye(3)), TypeError, "Sparse"),
        (None, TypeError, "collection of sequences"),
        ([np.linspace(0, 1, 2_000)], ValueError, "KBinsDiscretizer"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(X, error, message):
    model = VLMC().fit(LETTERS)
    before = model.score_samples(LETTERS)
    with pytest.raises(error, match=message):
        model.fit(X)
    np.testing.assert_array_equal(model.score_samples(LETTERS), before)


def test_doubtful_symbols_warn():
    with pytest.warns(UserWarning, match="KBinsDiscretizer"):
        MarkovChain().fit([[0.5, 1.5, 0.5]])
    with pytest.warns(UserWarning, match="unique"):
        MarkovChain().fit([range(100)])


@pytest.mark.parametrize("weights", [[1, 2], [1, -1, 1], [1, np.nan, 1], [0, 0, 0]])
def test_bad_weights(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        MarkovChain().fit(LETTERS, sample_weight=weights)


def test_given_alphabet_keeps_its_order_and_admits_nothing_else():
    model = MarkovChain(alphabet="dcba").fit(LETTERS)
    assert model.alphabet_.tolist() == list("dcba")
    for call in (model.fit, model.score):
        with pytest.raises(ValueError, match="'z'"):
            call(["abz"])
    for alphabet in (3, "aab", ["a", None]):
        with pytest.raises(ValueError, match="alphabet must list"):
            MarkovChain(alphabet=alphabet).fit(LETTERS)


def test_width_is_enforced_only_between_tables():
    model = MarkovChain().fit(PADDED.tolist())
    assert model.n_features_in_ == 5
    with pytest.raises(ValueError, match=r"list\(X\)"):
        model.score(PADDED[:, :3])
    assert np.isfinite(model.score(list(PADDED[:, :3])))
    assert not hasattr(model.fit(["ab", "ba"]), "n_features_in_")


def test_likely_mistakes_warn():
    events = ["login", "search", "cart", "pay"] * 10
    with pytest.warns(UserWarning, match=r"'login'.*pass \[x\]"):
        MarkovChain().fit(events)
    with pytest.warns(UserWarning, match="sequences_from_events"):
        MarkovChain().fit(pd.DataFrame({"case": [1, 2] * 20, "event": events}))
    with pytest.warns(UserWarning, match="Most of X was not seen"):
        MarkovChain().fit(["o gato e a casa"]).score([["o", *events * 2]])
