"""Accuracy and calibration on real corpora, and on data that misleads folds."""

import csv

import corpora
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_predict

from sklearn_markov import VLMCClassifier, VLMCClassifierCV
from sklearn_markov.datasets import make_markov_chain

pytestmark = pytest.mark.compiled

CUTOFFS = [0, 1, 3, 10, 100, 1e3, "aic", "bic"]


def read(shared, *names):
    options = {"sep": "\t", "quoting": csv.QUOTE_NONE, "keep_default_na": False}
    paths = [shared / "data" / "portuguese" / f"{name}.tsv" for name in names]
    table = pd.concat(pd.read_csv(path, **options) for path in paths)
    return [table[name].to_numpy(object) for name in ("text", "label", "doc_id")]


def sources(sizes, length=150, n_new=30):
    """Sequences to train on and to test on, from a random chain for each class."""
    drawn = [
        make_markov_chain(size + n_new, length, order=2, n_symbols=4, random_state=k)
        for k, size in enumerate(sizes)
    ]
    labels = np.arange(len(sizes))
    return (
        (np.vstack([rows[n_new:] for rows in drawn]), np.repeat(labels, sizes)),
        (np.vstack([rows[:n_new] for rows in drawn]), np.repeat(labels, n_new)),
    )


def test_bosque_documents(shared):
    X, y, _ = read(shared, "bosque_train", "bosque_dev")
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    proba = cross_val_predict(VLMCClassifierCV(), X, y, cv=folds, method="predict_proba")
    assert np.mean((proba[:, 1] > 0.5) == (y == "EP")) >= 0.95
    assert log_loss(y, proba) <= 0.13


def test_bosque_sentences(shared):
    model = VLMCClassifierCV().fit(*read(shared, "bosque_sentences_train")[:2])
    naive_bayes = 0.807  # the better baseline in benchmarks/accuracy.py
    assert model.score(*read(shared, "bosque_sentences_dev")[:2]) > naive_bayes


@pytest.mark.parametrize(
    ("name", "accuracy", "loss"),
    [
        ("surnames.tsv", 0.845, 0.52),
        ("splice.tsv", 0.97, 0.11),
        ("adfa.tsv.gz", 0.968, 0.14),
    ],
)
def test_names_junctions_and_system_calls(shared, name, accuracy, loss):
    options = {"sep": "\t", "quoting": csv.QUOTE_NONE, "keep_default_na": False}
    table = pd.read_csv(shared / "data" / "tasks" / name, **options)
    X, y = table["sequence"], table["label"]
    X = X.str.split() if "adfa" in name else X
    train, test = (table["split"] == part for part in ("train", "test"))
    model = VLMCClassifierCV().fit(X[train], y[train])
    assert model.score(X[test], y[test]) >= accuracy
    assert log_loss(y[test], model.predict_proba(X[test])) <= loss


def test_words_as_symbols(shared):
    train, test = (
        ([text.split() for text in X], y)
        for X, y, _ in (read(shared, name) for name in ("bosque_train", "bosque_dev"))
    )
    plain = VLMCClassifier().fit(*train).score(*test)
    assert VLMCClassifierCV().fit(*train).score(*test) > plain


@pytest.mark.parametrize("method", ["context", "ctm"])
@pytest.mark.parametrize("cutoff", CUTOFFS)
def test_no_cutoff_favours_the_larger_corpus(shared, method, cutoff):
    model = VLMCClassifier(cutoff, method=method).fit(*read(shared, "bosque_train")[:2])
    assert 0.2 < np.mean(model.predict(read(shared, "bosque_dev")[0]) == "EP") < 0.8


def test_parallel_texts_need_no_groups(shared):
    X, y, pairs = read(shared, "parallel_pairs")
    folds = list(GroupKFold(5).split(X, y, pairs))
    without, given = (
        np.mean(cross_val_predict(VLMCClassifierCV(), X, y, cv=folds, params=params) == y)
        for params in ({}, {"groups": pairs})
    )
    standard_error = np.sqrt(given * (1 - given) / len(y))
    assert without > max(given - 2 * standard_error, 0.78)


@pytest.fixture(scope="module")
def dialects():
    """To train on, with more text in one class; and to test on, with lengths alike."""
    return corpora.simulated_dialects(300, 0), corpora.simulated_dialects(400, 1, (80, 80))


@pytest.mark.parametrize("unit", [str, str.split])
def test_simulated_dialects(unit):
    (X, y), (new, truth) = (corpora.simulated_dialects(300, s, (60, 60)) for s in (0, 1))
    X, new = list(map(unit, X)), list(map(unit, new))
    model = VLMCClassifierCV().fit(X, y)
    assert model.score(new, truth) > max(VLMCClassifier().fit(X, y).score(new, truth), 0.9)
    assert log_loss(truth, model.predict_proba(new)) < 0.2


@pytest.mark.parametrize("method", ["context", "ctm"])
@pytest.mark.parametrize("cutoff", CUTOFFS)
def test_no_cutoff_favours_the_larger_dialect(dialects, method, cutoff):
    train, (X, _) = dialects
    assert 0.2 < VLMCClassifier(cutoff, method=method).fit(*train).predict(X).mean() < 0.8


def test_simulated_parallel_texts_need_no_groups():
    texts, _ = corpora.simulated_dialects(300, 0, (15, 15))
    X = np.array([[text, text.replace("ra ", "re ")] for text in texts], object).ravel()
    y, pairs = np.arange(600) % 2, np.arange(600) // 2
    folds = list(GroupKFold(3).split(X, y, pairs))
    without, given = (
        np.mean(cross_val_predict(VLMCClassifierCV(), X, y, cv=folds, params=params) == y)
        for params in ({}, {"groups": pairs})
    )
    assert without > max(given - 0.03, 0.5)


@pytest.mark.parametrize(
    "sizes", [[1] * 3, [2] * 3, [5] * 3, [60, 1, 60], [100, 5], [6] * 32], ids=str
)
def test_small_and_many_classes(sizes):
    train, (X, y) = sources(sizes)
    model = VLMCClassifierCV().fit(*train)
    assert model.score(X, y) >= VLMCClassifier().fit(*train).score(X, y) - 0.03
    assert log_loss(y, model.predict_proba(X)) < 0.3


@pytest.mark.parametrize(("n", "copies"), [(2, 1), (5, 1), (20, 1), (20, 10), (200, 1)])
def test_labels_that_are_noise_earn_little_confidence(n, copies):
    losses = []
    for seed in range(5):
        X = make_markov_chain(2 * n + 200, 100, n_symbols=8, random_state=seed)
        y = np.arange(len(X)) % 2
        model = VLMCClassifierCV().fit(X[200:], y[200:], np.full(2 * n, copies))
        losses.append(log_loss(y[:200], model.predict_proba(X[:200])))
    assert np.mean(losses) < np.log(2) + 0.1


@pytest.mark.parametrize("length", [5, 25])
def test_repeated_traces_get_their_frequencies(length):
    traces = np.random.default_rng(0).integers(8, size=(4, length))
    times = np.array([[300, 100, 30, 70], [100, 300, 70, 30]])
    X, y = np.tile(traces, (2, 1)), np.repeat([0, 1], 4)
    model = VLMCClassifierCV().fit(X, y, sample_weight=times.ravel())
    np.testing.assert_allclose(
        model.predict_proba(traces).T, times / times.sum(0), atol=0.05
    )


@pytest.mark.parametrize("seed", range(4))
def test_new_members_of_known_families(seed):
    generator = np.random.default_rng(seed)
    ancestors = np.repeat(generator.integers(4, size=(40, 200)), 6, axis=0)
    y = np.repeat([0, 1], 120)
    X, new = (ancestors + (generator.random((2, *ancestors.shape)) < 0.03)) % 4
    assert VLMCClassifierCV().fit(X, y).score(new, y) > 0.95


@pytest.mark.parametrize(("trained", "tested"), [(50, 3_000), (1_000, 50)])
def test_lengths_far_from_those_of_training(trained, tested):
    (X, y), (new, truth) = sources([30] * 3, length=3_000)
    model = VLMCClassifierCV().fit(list(X[:, :trained]), y)
    assert model.score(list(new[:, :tested]), truth) > 0.95
