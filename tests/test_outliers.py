"""The outlier detector: its level, its power and its explanations."""

import csv
from collections import Counter

import corpora
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from sklearn_markov import VLMC, MarkovChain, MarkovOrderSelector, MarkovOutlierDetector
from sklearn_markov._outliers.measures import LENGTH, MIX, Reference, measure
from sklearn_markov.datasets import make_markov_chain

cases = st.lists(st.text("abc", min_size=2, max_size=9), min_size=1, max_size=9)


def sessions(n, seed):
    """Each opens, reads and writes about equally, and closes."""
    rng = np.random.default_rng(seed)
    return [f"o{''.join(rng.choice(['rs', 'ws'], k))}c" for k in rng.integers(15, 30, n)]


@given(cases, cases)
def test_distances_to_the_reference(X, new):
    model = MarkovChain(alphabet="abc").fit(X)
    reference, sequences = (
        Reference.of(model._read_new(X).distinct()[0]),
        model._read_new(new),
    )
    values = measure(sequences, np.zeros(len(sequences.codes)), reference)

    def roots(x):
        return np.sqrt([Counter(x)[a] / len(x) for a in "abc"])

    for x, row in zip(new, values, strict=True):
        distances = sorted(np.linalg.norm(roots(x) - roots(y)) / 2**0.5 for y in X)
        assert row[MIX] == pytest.approx(np.mean(distances[:5]), abs=1e-4)
        assert row[LENGTH] == pytest.approx(min(abs(np.log(len(x) / len(y))) for y in X))


@pytest.mark.compiled
def test_the_level_holds_at_every_length():
    source = MarkovChain(2).fit(
        make_markov_chain(1, 20_000, order=2, n_symbols=4, random_state=0)
    )
    lengths = np.geomspace(5, 300, 2_000).astype(int)
    X, new = (
        [x[:n] for x, n in zip(source.sample(2_000, 300, seed), lengths, strict=True)]
        for seed in (0, 1)
    )
    is_flagged = MarkovOutlierDetector().fit(X).pvalues(new) <= 0.05
    assert 0.03 < is_flagged.mean() < 0.065
    assert is_flagged.reshape(4, -1).mean(axis=1).max() < 0.085


@pytest.mark.compiled
def test_the_level_holds_when_sequences_recur():
    rates = [
        MarkovOutlierDetector().fit(X[:300]).pvalues(X[300:]) <= 0.05
        for X in (corpora.simulated_log(1_300, 20, seed)[0] for seed in range(8))
    ]
    assert 0.03 < np.mean(rates) < 0.065


ODD = {
    "step": "o" + "rsws" * 5 + "rr" + "s" + "wsrs" * 5 + "c",
    "end": "o" + "rsws" * 10,
    "mix": "o" + "rs" * 25 + "c",
    "length": "o" + "rswswsrs" * 80 + "c",
}


@pytest.mark.compiled
@pytest.mark.parametrize("is_held", [False, True])
def test_each_kind_of_fault_is_found_also_in_the_training_data(is_held):
    X = sessions(500, 0) + list(ODD.values()) * is_held
    detector = MarkovOutlierDetector(contamination=0.02).fit(X)
    found = dict(zip(ODD, detector.explain(list(ODD.values())), strict=True))
    assert (detector.predict(list(ODD.values())) == -1).all()
    assert max(own.pvalue for own in found.values()) <= 0.01
    assert [own.reason for own in found.values()] == list(ODD)
    assert found["step"].positions[0] == 22
    assert found["end"].positions[0] == len(ODD["end"])
    assert (detector.fit_predict(X) == -1).sum() == 10


@pytest.mark.filterwarnings("ignore:The chosen order")
@pytest.mark.parametrize(
    "model", [None, MarkovChain(smoothing=0), VLMC(end="$"), MarkovOrderSelector("bic")]
)
@pytest.mark.compiled
def test_any_model_and_any_new_sequence(model):
    detector = MarkovOutlierDetector(model).fit(["oabc", "oac", "oabbc"] * 10 + ["oaabc"])
    new = ["oabc", "", "o?c", ["o", None, "b", "c"], "cbao"]
    pvalues = detector.pvalues(new)
    assert np.isfinite(detector.score_samples(new)).all()
    assert pvalues[0] > 0.3
    assert pvalues[[1, 2, 4]].max() < 0.07
    assert [own.pvalue for own in detector.explain(new)] == pvalues.tolist()
    assert [detector.pvalues([x])[0] for x in new] == pvalues.tolist()


@pytest.mark.parametrize("X", [["ab"] * 3, ["ab", "ab", "ba"], ["ab", "ba", "abb"]])
def test_three_sequences_are_enough(X):
    assert (MarkovOutlierDetector(MarkovChain()).fit(X).pvalues(X) >= 0.25).all()


@pytest.mark.compiled
def test_a_gap_is_no_fault():
    detector = MarkovOutlierDetector().fit(["o" + "r" * n + "c" for n in range(1, 6)] * 40)
    assert detector.pvalues([["o", "r", None, "c"]]) > 0.2
    assert detector.explain(["okc"])[0].reason == "step"


def test_measures_can_be_left_out():
    X, short = sessions(40, 0), ["orsws"]
    detector = MarkovOutlierDetector(MarkovChain())
    assert detector.fit(X).pvalues(short) < 0.05
    (found,) = detector.set_params(measures="step").fit(X).explain(short)
    assert list(found.measures) == ["step"]
    assert found.pvalue > 0.05


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({}, ["abab" * 9], "split_sequence"),
        ({"contamination": 0.7}, ["ab"] * 9, "at most 0.5"),
        ({"measures": ["size"]}, ["ab"] * 9, "measures must be"),
        ({"estimator": "vlmc"}, ["ab"] * 9, "sequence model"),
    ],
)
def test_a_refused_fit_changes_nothing(options, X, message):
    detector = MarkovOutlierDetector(MarkovChain()).fit(["ab", "abb", "aab"])
    before = detector.score_samples(["ba"])
    with pytest.raises((ValueError, TypeError), match=message):
        detector.set_params(**options).fit(X)
    assert detector.score_samples(["ba"]) == before


def pvalues_on(path):
    table = pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE)
    X, is_new = table["sequence"].str.split(), table["split"] != "reference"
    pvalues = MarkovOutlierDetector().fit(X[~is_new]).pvalues(X[is_new])
    return pvalues, (table["label"][is_new] != "normal").to_numpy()


@pytest.mark.compiled
def test_real_logs_and_system_calls(shared):
    pvalues, is_odd = pvalues_on(shared / "data/tasks/hdfs.tsv.gz")
    assert (pvalues[is_odd] <= 0.005).mean() >= 0.97
    assert (pvalues[~is_odd] <= 0.005).mean() <= 0.0075
    pvalues, is_odd = pvalues_on(shared / "data/tasks/adfa.tsv.gz")
    assert roc_auc_score(is_odd, -pvalues) >= 0.84


@pytest.mark.compiled
def test_every_outlier_has_a_reason():
    X = make_markov_chain(400, 20, n_symbols=3, random_state=0)
    detector = MarkovOutlierDetector(MarkovChain(), contamination=0.3).fit(X)
    assert all(found.reason for found in detector.explain(X[detector.predict(X) < 0]))


def test_rounding_does_not_make_a_common_sequence_odd(monkeypatch):
    X = ["abc"] * 60 + ["abbc"] * 39 + ["acb"]
    detector = MarkovOutlierDetector(MarkovChain()).fit(X)
    pvalues, labels, exact = detector.pvalues(X), detector.predict(X), detector._oddness
    monkeypatch.setattr(detector, "_oddness", lambda sequences: exact(sequences) + 1e-6)
    np.testing.assert_array_equal(detector.pvalues(X), pvalues)
    np.testing.assert_array_equal(detector.predict(X), labels)
