"""The work that is timed, ours beside that of the Python peers.

Each task takes the data and returns the call to time, with a function that sums
up its result. Converting data to the form that a tool prefers is not timed.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from importlib import import_module

import numpy as np
from scipy.special import xlogy
from scipy.stats import chi2
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sklearn_markov import (
    VLMC,
    BayesianContextTree,
    InterpolatedMarkovModel,
    MarkovChain,
    MarkovMixture,
    VLMCClassifier,
    VLMCClassifierCV,
    analysis,
)
from sklearn_markov.preprocessing import sequences_from_events
from sklearn_markov.stats import find_change_points, make_surrogates, order_test

DEPTH = 10


def as_dna(X):
    return np.frombuffer(b"ACGT", np.uint8)[X[0]].tobytes().decode()


def n_contexts(model):
    return len(model.contexts_)


def bounded_tree(X, cutoff="bic", method="ctm"):
    def mean_score(model):
        return np.mean([row[DEPTH:].mean() for row in model.score_positions(X)])

    return lambda: VLMC(cutoff, method=method, max_depth=DEPTH).fit(X), mean_score


def bounded_context_tree(X):
    return bounded_tree(X, "mdl", "context")


def vlmc_tree(X):
    import vlmc

    def call():
        model = vlmc.VLMC(size, max_depth=DEPTH, method="bic")
        model.fit(rows)
        return model

    def mean_score(model):
        counts = np.array([model.get_transition_counts(c) for c in model.get_contexts()])
        totals = counts.sum(axis=1)
        return (xlogy(counts, counts).sum() - xlogy(totals, totals).sum()) / counts.sum()

    rows, size = X.tolist(), int(X.max()) + 1
    return call, mean_score


def context(X):
    cutoff = chi2.ppf(0.95, X.max()) / 2
    return lambda: VLMC(cutoff).fit(X), n_contexts


def tune(X):
    return lambda: VLMC("bic").fit(X), lambda model: model.log_likelihood_


def cutoffs(X):
    def call():
        path = VLMC().cutoff_path(X)
        trees = np.searchsorted(path.cutoffs, np.arange(1, 2001) / 100, "right") - 1
        return path.n_contexts[trees], path.bic[trees]

    return call, lambda table: table[0].sum()


def evidence(X):
    model = BayesianContextTree(DEPTH, skip_initial=True)
    return lambda: model.fit(X), lambda fitted: fitted.log_evidence_


def score(X):
    old, new = np.hsplit(X, 2)
    model = VLMC(15).fit(old)
    return lambda: model.score_samples(new), np.sum


def sample(X):
    model = VLMC(15).fit(X)
    return lambda: model.sample(1, X.shape[1], 0), np.mean


def pearson(X):
    return lambda: order_test(X, 1, strategy="chi2"), lambda test: test.statistic


def count_triples(surrogates):
    return sum(text.count("ACG") for text in surrogates)


def shuffles(X):
    text = as_dna(X)
    return lambda: make_surrogates(text, 2, n_surrogates=99), count_triples


def helioseq_shuffles(X):
    from helioseq.shuffle import Shuffler

    text = as_dna(X)
    return lambda: Shuffler(text, k=3).shuffle_many(99), count_triples


def surrogate_test(X, strategy, n_surrogates):
    def call():
        return order_test(X, 2, strategy=strategy, n_surrogates=n_surrogates)

    return call, lambda test: test.null_distribution.mean()


def glued_test(X, n_surrogates):
    """The test as one would build it from helioseq and pyinform."""
    from helioseq.shuffle import Shuffler
    from pyinform import entropy_rate

    def entropy(surrogate):
        codes = np.frombuffer(surrogate.encode().translate(to_codes), np.uint8)
        return entropy_rate(codes, 3) * np.log(2)

    def call():
        shuffler = Shuffler(text, k=3)
        null = [entropy(shuffler.shuffle()) for _ in range(n_surrogates)]
        return entropy(text), null

    text, to_codes = as_dna(X), bytes.maketrans(b"ACGT", bytes(range(4)))
    return call, lambda test: np.mean(test[1])


def classify(data, model):
    X, y = np.array(data[0], object), np.asarray(data[1])
    train, test = next(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    few = np.random.default_rng(0).choice(train, 20)
    model.fit(X[few], y[few]).predict(X[few])
    return (
        lambda: model.fit(X[train], y[train]).predict(X[test]),
        lambda predicted: np.mean(predicted == y[test]),
    )


def classifier(data):
    return classify(data, VLMCClassifier())


def calibrated_classifier(data):
    return classify(data, VLMCClassifierCV())


def svm(data):
    words = TfidfVectorizer(
        analyzer="char", ngram_range=(1, 5), sublinear_tf=True, lowercase=False
    )
    return classify(data, make_pipeline(words, LinearSVC()))


def chain_analysis(matrix):
    def call():
        model = MarkovChain.from_matrix(matrix)
        times = analysis.first_passage(model, states, 0).mean_steps
        return analysis.stationary_distribution(model), times

    states = np.arange(matrix.shape[0])[:, np.newaxis]
    return call, lambda results: results[0] @ results[1]


def deeptime_analysis(matrix):
    """On a dense matrix, where it is faster at this size; quantecon is slower still."""
    from deeptime.markov.tools.analysis import mfpt, stationary_distribution

    def call():
        return stationary_distribution(dense, check_inputs=False), mfpt(dense, 0)

    dense = matrix.toarray()
    return call, lambda results: results[0] @ results[1]


def mixture(streams):
    X = [
        row[row > 0].tolist()
        for row in np.split(streams[0], np.flatnonzero(streams == 0))[:-1]
    ]
    model = MarkovMixture(3, estimator=MarkovChain(smoothing=0), random_state=0)
    return lambda: model.fit(X), lambda fitted: fitted.score_samples(X).sum()


def change_points(X):
    """The peer has not converged, so the two are compared on their clearest change."""

    def clearest(changes):
        return (
            np.convolve(changes.probabilities, np.ones(101), "same")[500:-500].argmax()
            + 500
        )

    return lambda: find_change_points(X[0], max_depth=10), clearest


def fit_of(make_input):
    return lambda: MarkovChain(2).fit(make_input()), lambda model: model.log_likelihood_


def from_events(table):
    return fit_of(
        lambda: sequences_from_events(table, by="case", event="event", time="time")
    )


def from_groupby(table):
    return fit_of(
        lambda: table.sort_values("time", kind="stable").groupby("case")["event"].agg(list)
    )


def from_lists(table, library=None):
    X = table["event"].to_numpy(object).reshape(-1, 10).tolist()
    if library:
        module = import_module(library)
        X = module.Series(X) if library == "polars" else module.array(X)
    return fit_of(lambda: X)


def language_model(texts):
    def call():
        train, test = ([line.split() for line in text.splitlines()] for text in texts)
        return InterpolatedMarkovModel(end="</s>").fit(train).score(test)

    return call, lambda score: np.exp(-score)


def kenlm(texts):
    def call():
        with tempfile.NamedTemporaryFile() as model:
            options = ["-o", "5", "-S", "500M", "--discount_fallback", "--arpa", model.name]
            run(["lmplz", *options], input=texts[0])
            return run(["query", "-v", "summary", model.name], input=texts[1]).stdout

    run = partial(subprocess.run, capture_output=True, text=True, check=True)
    return call, lambda report: report.split("OOVs:")[1].split()[0]


def fitting(X, model, n_jobs=None):
    model = clone(model).set_params(n_jobs=n_jobs)
    return lambda: model.fit(X), lambda fitted: fitted.log_likelihood_


def scoring(X, n_jobs=None):
    model = VLMC(n_jobs=n_jobs).fit(X[:1_000])
    return lambda: model.score_samples(X), np.sum


def streaming(X):
    """A thousand updates, a million symbols into a sequence."""
    model, symbols = VLMC().fit(X), X[0, :1_000].tolist()
    stream = model.stream(X[0])
    return lambda: list(map(stream.update, symbols)), lambda logs: sum(logs[10:])


def predicting(X):
    """The same from a call of predict_proba on each history of ten symbols."""

    def call():
        return [model.predict_proba([history])[0] for history in histories]

    def total(rows):
        return np.log(np.array(rows)[np.arange(1_000), symbols][10:]).sum()

    model, symbols = VLMC().fit(X), X[0, :1_000].tolist()
    histories = [[None, *symbols[max(i - 10, 0) : i]] for i in range(1_000)]
    return call, total


def cold_quickstart(folders, which):
    """In one of two checkouts, with nothing compiled; its result is the accuracy."""

    def call():
        with tempfile.TemporaryDirectory() as empty:
            settings = os.environ | {"NUMBA_CACHE_DIR": empty, "PYTHONPATH": folders[which]}
            script = f"{folders[which]}/examples/quickstart.py"
            return subprocess.check_output(
                [sys.executable, script], env=settings, text=True
            )

    return call, lambda output: output.split("%")[-2].split()[-1]
