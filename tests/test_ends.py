"""The end symbol."""

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from sklearn_markov import (
    VLMC,
    BayesianContextTree,
    MarkovChain,
    MarkovOrderSelector,
    merge_models,
)

MODELS = [MarkovChain(2), VLMC(), BayesianContextTree(3), MarkovOrderSelector("bic")]
every_model = pytest.mark.parametrize("model", MODELS, ids=repr)
WORDS = ["ab", "aab", "b", "abb", ""] * 20


def with_end(model, end):
    return clone(model).set_params(end=end)


def ended(x, end):
    while x and x[-1] is None:
        x = x[:-1]
    return [*x, end]


@given(
    naive.samples(), naive.samples(5), st.sampled_from(MODELS), st.sampled_from([-1, "$"])
)
def test_it_equals_adding_the_symbol_by_hand(X, new, model, end):
    weights = [30, 0, 1][: len(X)]
    X[0] = [0, 1, *X[0]]
    found = with_end(model, end).fit(X, sample_weight=weights)
    by_hand = clone(model).fit([ended(x, end) for x in X], sample_weight=weights)
    whole = [ended(x, end) for x in new]
    assert found.alphabet_.tolist() == by_hand.alphabet_.tolist()
    assert found.contexts_ == by_hand.contexts_
    for name in ("score", "aic", "bic", "score_samples"):
        np.testing.assert_array_equal(
            getattr(found, name)(new), getattr(by_hand, name)(whole)
        )
    for name in ("score_positions", "predict_proba_positions", "context_positions"):
        pairs = zip(getattr(found, name)(new), getattr(by_hand, name)(whole), strict=True)
        assert all(a.tolist() == b.tolist() for a, b in pairs)
    # A history that is to be continued has not ended.
    np.testing.assert_array_equal(found.predict_proba(new), by_hand.predict_proba(new))
    assert found.predict(new).tolist() == by_hand.predict(new).tolist()


@every_model
@pytest.mark.compiled
def test_sampling_stops_at_the_end_and_leaves_it_out(model):
    model = with_end(model, "end").fit(WORDS)
    drawn = model.sample(2_000, 1_000_000, random_state=0)
    assert set("".join(drawn)) == {"a", "b"}
    for word in ("", "b", "ab"):
        expected = np.exp(model.score_samples([word])[0])
        assert drawn.count(word) / len(drawn) == pytest.approx(expected, abs=0.03)
    assert [x[:2] for x in drawn] == model.sample(2_000, 2, random_state=0)
    assert model.sample(2_000, 9, 0, prefix="aab").count("") > 600


@every_model
def test_a_history_that_has_ended_stays_so(model):
    model = with_end(model, "$").fit(WORDS)
    assert model.predict(["a$", "aa"]).tolist() == ["$", "b"]
    assert model.predict_proba(["a$"]).tolist() == [[1, 0, 0]]
    assert model.sample(2, random_state=0, prefix="a$") == ["", ""]


def test_samples_keep_the_type_of_the_symbols():
    model = MarkovChain(end="end").fit([[2, 10, 1]] * 50)
    assert model.alphabet_.tolist() == [1, 2, 10, "end"]
    (drawn,) = model.sample(random_state=0)
    assert (drawn.tolist(), drawn.dtype.kind) == ([2, 10, 1], "i")


@every_model
def test_padding_and_an_end_that_is_already_there_change_nothing(model):
    rows = [list(word) for word in WORDS]
    expected = with_end(model, "$").fit(rows).score_samples(rows)
    for X in (WORDS, pd.DataFrame(rows), [word + "$" * (len(word) % 2) for word in WORDS]):
        np.testing.assert_array_equal(
            with_end(model, "$").fit(X).score_samples(X), expected
        )


def test_a_given_alphabet_need_not_list_the_end():
    for alphabet, expected in {"ba": "ba$", "b$a": "b$a"}.items():
        model = MarkovChain(end="$", alphabet=alphabet).fit(WORDS)
        assert "".join(model.alphabet_) == expected
        assert isinstance(model.sample(random_state=0)[0], str)


@pytest.mark.parametrize("model", [MarkovChain(2), BayesianContextTree(2)], ids=repr)
def test_parts_give_the_fit_of_the_whole(model):
    model, first, second = with_end(model, "end"), [[2, 10]] * 9, [[1, 2, 2], [10]]
    expected = clone(model).fit(first + second).predict_proba(first + second)
    for found in (
        merge_models(clone(model).fit(part) for part in (first, second)),
        clone(model).fit(first).partial_fit(second),
    ):
        np.testing.assert_array_equal(found.predict_proba(first + second), expected)
        assert len(found.score_positions([[2]])[0]) == 2


def test_other_calls_see_the_end():
    ends = [word + "$" for word in WORDS]
    found, expected = VLMC(end="$").cutoff_path(WORDS), VLMC().cutoff_path(ends)
    np.testing.assert_array_equal(found.bic, expected.bic)
    loss = BayesianContextTree(2).sequential_log_loss(ends)
    assert BayesianContextTree(2, end="$").sequential_log_loss(WORDS) == loss
    selector = MarkovOrderSelector(end="$", max_order=1, random_state=0).fit(WORDS)
    assert selector.best_estimator_.score(WORDS) == selector.score(WORDS)
    column = selector.get_feature_names_out().tolist().index("b$")
    assert selector.transform(["b"]).toarray()[0, column] == 1


def test_the_plot_of_surprise_shows_the_end():
    plt = pytest.importorskip("matplotlib.pyplot")
    from sklearn_markov.plotting import EvidenceDisplay

    model = MarkovChain(end="end").fit(WORDS)
    for x in ("ab", ["a", "b", None], ["a", "b", "end"]):
        assert EvidenceDisplay.from_estimator(model, [x]).symbols == ["a", "b", "end"]
    plt.close("all")


@pytest.mark.compiled
@pytest.mark.parametrize("n_copies", [1, 20])  # without openings, and with them
@pytest.mark.parametrize("model", [MarkovChain(0), MarkovChain(2), VLMC(0.5)], ids=repr)
def test_rates_are_per_symbol_of_whole_sequences(model, n_copies):
    words = ["ab", "aab", "b", "abba"] * n_copies
    model = with_end(model, "$").fit(words)
    plain = with_end(model, "$").set_params(smoothing=0).fit(words)
    X = plain.sample(200_000, 1_000, random_state=0)
    assert model.entropy_rate() == pytest.approx(-plain.score(X), abs=4e-3)
    other = MarkovChain(3, end="$").fit(["ba", "bab", "bbaa"] * 30)
    X = model.sample(200_000, 1_000, random_state=0)
    loss = model.score(X) - other.score(X)
    assert model.divergence_rate(other) == pytest.approx(loss, rel=0.01)


@every_model
def test_mistakes_are_named_and_keep_the_fit(model):
    model = with_end(model, "$").fit(WORDS)
    expected = model.score(WORDS)
    for call in (model.fit, model.score, model.predict):
        with pytest.raises(ValueError, match=r"end='\$' occurs in the middle"):
            call(["a$b"])
    with pytest.raises(ValueError, match="No sequence in X has two symbols"):
        model.fit(np.arange(5).reshape(-1, 1))
    for end in (np.nan, ["$"]):
        with pytest.raises(ValueError, match="end must be None or a label"):
            model.set_params(end=end).fit(WORDS)
    if hasattr(model, "partial_fit"):
        with pytest.raises(ValueError, match=r"fitted with end='\$'.*Call fit"):
            model.set_params(end="#").partial_fit(WORDS)
    assert model.score(WORDS) == expected
