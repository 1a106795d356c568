"""Models from stated probabilities, and long-run rates."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

from sklearn_markov import START, VLMC, MarkovChain, VLMCClassifier
from sklearn_markov.datasets import make_markov_chain

HALF = [0.5, 0.5]


def test_probabilities_are_exact_and_openings_stationary():
    model = VLMC.from_contexts({"0": [0.9, 0.1], "1": {"0": 0.3, "1": 0.7}})
    expected = [[0.9, 0.1], [0.3, 0.7], [0.75, 0.25]]
    np.testing.assert_allclose(model.predict_proba(["10", "01", ""]), expected)
    assert model.entropy_rate() == pytest.approx(
        entropy(expected[:2], axis=1) @ expected[2]
    )
    assert (model.n_parameters_, model.depth_) == (2, 1)
    table = model.context_table()
    assert not table["count"].any()
    np.testing.assert_array_equal(table["lower"], table["probability"])


def test_a_key_that_is_a_symbol_is_not_spelt_out():
    weather = {"sun": {"sun": 0.9, "rain": 0.1}, "rain": {"sun": 0.5, "rain": 0.5}}
    assert VLMC.from_contexts(weather).contexts_ == [("rain",), ("sun",)]


def test_impossible_histories_need_no_context():
    model = VLMC.from_contexts({(1,): {0: 1}, (1, 0): HALF, (1, 0, 0): {1: 1}})
    assert "000" not in "".join(map(str, model.sample(1, 500, 0, prefix=[1])[0]))
    assert model.entropy_rate() == pytest.approx(np.log(2) / 2.5)


def test_nested_contexts_rebuild_a_fitted_model():
    X = make_markov_chain(1, 300, order=2, n_symbols=3, random_state=0)
    fitted = VLMC(2).fit(X)
    rows = fitted.context_table()["probability"].reshape(-1, 3)
    rebuilt = VLMC.from_contexts(
        dict(zip(fitted.contexts_, rows, strict=True)), nested=True
    )
    assert rebuilt.contexts_ == fitted.contexts_
    assert fitted.divergence_rate(rebuilt) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("contexts", "message"),
    [
        ({}, "must be a dict"),
        (
            {"0": HALF, "1": HALF, "10": HALF},
            r"\('0',\) is a suffix of context \('1', '0'\)",
        ),
        ({"1": HALF, "10": HALF}, r"incomplete.*'0', '0'\)"),
        ({"0": [0.5, 0.6], "1": HALF}, "sum is 1.1"),
        ({"0": [1.5, -0.5], "1": HALF}, "least -0.5"),
        ({"0": [1.0], "1": HALF}, "1 probabilities for the 2 symbols"),
        ({"0": HALF, ("0",): HALF}, "twice"),
        ({"": HALF}, "No symbol is named"),
    ],
)
def test_inconsistent_trees_are_refused(contexts, message):
    with pytest.raises(ValueError, match=message):
        VLMC.from_contexts(contexts)


def test_symbol_outside_the_given_alphabet_is_refused():
    with pytest.raises(ValueError, match="'z' is not in the alphabet"):
        VLMC.from_contexts({"a": HALF, "z": HALF}, alphabet="ab")


@pytest.mark.compiled
@pytest.mark.parametrize("cutoff", [0.3, 3])  # many states are iterated, few solved
def test_rates_match_a_long_sample(cutoff):
    data = make_markov_chain(1, 20_000, order=2, random_state=0)
    first = VLMC(cutoff).fit(data)
    second = VLMC(2, alphabet=[2, 1, 0]).fit(
        make_markov_chain(1, 999, order=3, random_state=1)
    )
    X = first.sample(1, 1_000_000, random_state=0)
    loss = first.score(X) - second.score(X)
    assert first.divergence_rate(second) == pytest.approx(loss, abs=5e-3)
    plain = VLMC(cutoff, smoothing=0).fit(data)
    X = plain.sample(1, 1_000_000, random_state=0)
    assert first.entropy_rate() == pytest.approx(-plain.score(X), abs=3e-3)


@pytest.mark.filterwarnings("ignore:The chain gets stuck")
def test_rates_of_periodic_and_absorbing_chains():
    cycle = MarkovChain(smoothing=0).fit(["abc" * 5])
    absorbing = MarkovChain(smoothing=0).fit(["aaabbbccc"])
    assert cycle.entropy_rate() == absorbing.entropy_rate() == 0
    assert cycle.divergence_rate(absorbing) == np.inf
    uniform = VLMC.from_contexts({"": dict.fromkeys("abc", 1 / 3)})
    assert absorbing.divergence_rate(uniform) == pytest.approx(np.log(3))


def test_divergence_names_what_is_wrong_with_the_other_model():
    model = MarkovChain().fit(["abc"])
    with pytest.raises(ValueError, match="never seen 'c'"):
        model.divergence_rate(MarkovChain().fit(["ab"]))
    with pytest.raises(TypeError, match="estimators_"):
        model.divergence_rate(VLMCClassifier().fit(["ab", "ba"], [0, 1]))


FUNNEL = {"start": {"buy": 0.3, "quit": 0.7}, "buy": {"buy": 1}, "quit": {"quit": 1}}


@pytest.mark.parametrize(
    "initial", ["start", {"start": 1}, [0, 0, 1], pd.Series({"start": 1})]
)
def test_a_key_that_no_row_names_is_one_symbol_and_may_open_sequences(initial):
    assert VLMC.from_contexts(FUNNEL).alphabet_.tolist() == ["buy", "quit", "start"]
    model = VLMC.from_contexts(FUNNEL, initial=initial)
    np.testing.assert_allclose(
        model.predict_proba([[], ["start"]]), [[0, 0, 1], [0.3, 0.7, 0]]
    )
    assert {x[0] for x in model.sample(50, 3, random_state=0)} == {"start"}
    assert model.score_samples([["start", "buy"]]) == pytest.approx(np.log(0.3))
    assert model.context_table()["context"][-1] == (START,)
    assert model.contexts_ == [("buy",), ("quit",), ("start",)]


def test_a_word_among_letters_is_one_symbol():
    model = VLMC.from_contexts({"start": {"a": 1}, "a": {"t": 1}, "t": {"a": 1}})
    assert model.alphabet_.tolist() == ["a", "start", "t"]


def test_the_start_decides_where_a_reducible_chain_stays():
    rows = {"a": {"a": 1}, "b": {"b": 0.5, "c": 0.5}, "c": {"b": 0.5, "c": 0.5}}
    for initial, share in (("a", 0), ({"a": 0.75, "b": 0.25}, 0.25)):
        rate = VLMC.from_contexts(rows, initial=initial).entropy_rate()
        assert rate == pytest.approx(share * np.log(2))


def test_a_stated_end_needs_no_context():
    rows = {"a": {"a": 0.5, "$": 0.5}}
    with pytest.raises(ValueError, match="name that symbol as end"):
        VLMC.from_contexts(rows)
    with pytest.raises(ValueError, match="Pass initial"):
        VLMC.from_contexts(rows, end="$")
    model = VLMC.from_contexts(rows, initial="a", end="$")
    assert model.score_samples(["a", "aaa"]) == pytest.approx(np.log([1 / 2, 1 / 8]))
    assert np.mean(list(map(len, model.sample(2_000, random_state=0)))) == pytest.approx(
        2, 0.1
    )
    assert model.entropy_rate() == pytest.approx(np.log(2) * 2 / 3)
    with pytest.raises(ValueError, match=r"incomplete.*'b'"):
        VLMC.from_contexts({"a": {"b": 0.5, "$": 0.5}}, initial="a", end="$")


def test_a_table_with_openings_rebuilds_its_model():
    fitted = VLMC(end="$").fit(["ab", "xac", "yad"], sample_weight=[100, 9, 50])
    table, size = fitted.context_table(), len(fitted.alphabet_)
    rows = zip(
        table["context"][::size], table["probability"].reshape(-1, size), strict=True
    )
    rebuilt = VLMC.from_contexts(
        dict(rows), end="$", alphabet=fitted.alphabet_, nested=True
    )
    X = fitted.sample(200, random_state=0)
    np.testing.assert_allclose(rebuilt.score_samples(X), fitted.score_samples(X))


@pytest.mark.parametrize(
    ("more", "initial", "message"),
    [
        ({}, "strat", "'strat' is not in the alphabet"),
        ({}, {"start": 0.5}, "initial must have.*sum is 0.5"),
        ({}, [1, 0], "initial has 2 probabilities for the 3"),
        ({START: {"buy": 1}}, "start", "twice"),
        ({(START, "buy", "quit"): {"buy": 1}}, None, "START and then the end of some"),
        ({("buy", START): {"buy": 1}}, None, "START and then the end of some"),
        ({"buy": {START: 1}}, None, "no symbol"),
    ],
)
def test_inconsistent_starts_are_refused(more, initial, message):
    with pytest.raises(ValueError, match=message):
        VLMC.from_contexts(FUNNEL | more, initial=initial)


@pytest.mark.parametrize(
    "row", [[0.666667, 0.166667, 0.166667], [0.33] * 3, [0.667, 0.167, 0.167]]
)
def test_rounded_probabilities_are_accepted(row):
    model = VLMC.from_contexts({"": row}, alphabet="abc")
    assert model.predict_proba([""])[0] == pytest.approx(np.divide(row, sum(row)))


@pytest.mark.parametrize("row", [[0.5, 0.49, 0], [0.333, 0.333, 0.331], [0.6, 0.2, 0.1]])
def test_more_than_rounding_is_refused(row):
    with pytest.raises(ValueError, match="sum to 1"):
        VLMC.from_contexts({"": row}, alphabet="abc")
