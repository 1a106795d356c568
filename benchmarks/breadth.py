"""Milliseconds for every public call: python benchmarks/breadth.py [TEXT].

Only the calls whose name holds the text are timed. The first table varies the container.
The second gives a small and a base input, and then the factor by which the time grows at
ten times the length, the sequences, the alphabet and the classes.
"""

import pickle
import sys
import time
import warnings
from functools import partial
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import sklearn_markov as sm
from sklearn_markov import analysis, datasets, metrics, plotting, preprocessing, stats
from sklearn_markov.model_selection import split_sequence

ONLY = "".join(sys.argv[1:])


class Size(NamedTuple):
    length: int = 100
    sequences: int = 1_000
    alphabet: int = 30
    classes: int = 2


SMALL, BASE = Size(length=10, sequences=20, alphabet=4), Size()


def walks(size):
    """Random walks on a circle, each class with its own pace; and the classes."""
    y = np.arange(size.sequences) % size.classes
    paces = np.linspace(0.4, 0.7, size.classes)[y, np.newaxis]
    generator = np.random.default_rng(0)
    steps = generator.geometric(paces, (size.sequences, size.length))
    steps[:, 0] = generator.integers(size.alphabet, size=size.sequences)
    return steps.cumsum(axis=1) % size.alphabet, y


def containers(X, gaps):
    words = np.array([f"event {i}" for i in range(X.max() + 1)], object)[X]
    if gaps:
        words[:, 2::10] = None
    numbers = np.where(pd.isna(words), np.nan, X) if gaps else X
    lists = words.tolist()
    events = pd.DataFrame({"case": np.indices(X.shape)[0].ravel(), "event": words.ravel()})
    return {
        "array": numbers,
        "lists": numbers.tolist(),
        "arrays": list(numbers),
        "strings": ["".join(map(chr, row)) for row in (X + 48).tolist()],
        "tokens": lists,
        "pandas": pd.DataFrame(numbers),
        "pd tokens": pd.DataFrame(words),
        "pd nullable": pd.DataFrame(numbers).astype("Int64"),
        "pd categories": pd.DataFrame(words).astype("category"),
        "pd lists": pd.Series(lists),
        "polars": pl.DataFrame(lists, orient="row"),
        "pl lists": pl.Series(lists),
        "Arrow lists": pa.array(lists),
        "events": preprocessing.sequences_from_events(events, by="case", event="event"),
    }


def container_calls(data, gapped):
    model, imputer = sm.MarkovChain().fit(data), sm.MarkovImputer().fit(gapped)
    yield "fit", model.fit, data
    yield "score", model.score, data
    yield "make_surrogates", stats.make_surrogates, data, 1
    yield "impute", imputer.transform, gapped


def model_calls(model, X, y):
    yield "fit", model.fit, X
    for method in (
        *("score_samples", "score_positions", "predict", "predict_proba", "predict_top_k"),
        *("predict_proba_positions", "context_positions", "bic", "partial_fit"),
    ):
        if hasattr(model, method):
            yield method, getattr(model, method), X
    yield "sample", model.sample, *X.shape
    yield "stream", lambda: list(map(model.stream().update, X[:, 0].tolist()))
    yield "context_table", model.context_table
    yield "entropy_rate", model.entropy_rate
    yield "divergence_rate", model.divergence_rate, model
    yield "pickle", lambda: pickle.loads(pickle.dumps(model))
    yield "next_symbol_scorer", metrics.next_symbol_scorer(3), model, X
    yield "goodness_of_fit", partial(stats.goodness_of_fit, n_surrogates=19), model, X
    yield "forecast", analysis.forecast, model, X[:100], 5
    yield "first_passage", analysis.first_passage, model, X, 0
    yield "removal_effects", analysis.removal_effects, model, 0
    yield "likeliest_paths", partial(analysis.likeliest_paths, length=5), model
    for function in (
        *(sm.export_text, sm.export_graphviz, sm.export_chain_graphviz),
        *(analysis.state_chain, analysis.stationary_distribution),
        plotting.ContextTreeDisplay.from_estimator,
        plotting.TransitionMatrixDisplay.from_estimator,
    ):
        yield function.__qualname__, function, model
    gapped = np.where(np.arange(X.shape[1]) % 10 == 2, np.nan, X)
    yield "MarkovImputer.fit_transform", sm.MarkovImputer(model).fit_transform, gapped


def meta_calls(model, X, y):
    yield "fit", model.fit, X, y
    for method in ("predict", "predict_proba", "pvalues", "transform"):
        if hasattr(model, method):
            yield method, getattr(model, method), X
    if hasattr(model, "explain"):
        yield "explain", model.explain, X[:20]
    for method in ("top_contexts", "get_feature_names_out"):
        if hasattr(model, method):
            yield method, getattr(model, method)
    yield "pickle", lambda: pickle.loads(pickle.dumps(model))


def other_calls(X, y):
    chain, bayes = sm.MarkovChain().fit(X), sm.BayesianContextTree().fit(X)
    yield "top_trees", bayes.top_trees
    yield "sample_models", bayes.sample_models, 10
    yield "context_probabilities", bayes.context_probabilities, X[:100, :2]
    yield "sequential_log_loss", bayes.sequential_log_loss, X
    yield "merge_models", sm.merge_models, [chain] * 2
    yield "from_matrix", chain.from_matrix, chain.transition_matrix_
    yield "cutoff_path", sm.VLMC().cutoff_path, X
    yield "VLMC(method='ctm').fit", sm.VLMC(method="ctm").fit, X
    yield "VLMC('smc').fit", sm.VLMC("smc", method="ctm").fit, X
    yield "MarkovTargetEncoder.fit_transform", sm.MarkovTargetEncoder().fit_transform, X, y
    for strategy in ("chi2", "bayes", "cv"):
        yield f"selector, {strategy}", sm.MarkovOrderSelector(strategy).fit, X
    for strategy in ("constrained-prob", "constrained-real", "typical", "chi2"):
        test = partial(stats.order_test, strategy=strategy, n_surrogates=19)
        yield f"order_test, {strategy}", test, X, 1
    yield "conditional_entropy", stats.conditional_entropy, X, range(6)
    yield "homogeneity_test", partial(stats.homogeneity_test, groups=y), X
    yield "find_change_points", stats.find_change_points, X[::10].ravel()
    yield "split_sequence", split_sequence, X.ravel(), len(X)
    n_symbols = X.max() + 1
    yield (
        "make_markov_chain",
        partial(datasets.make_markov_chain, n_symbols=n_symbols),
        *X.shape,
    )
    texts = ["O menino já comeu o doce. " * (X.shape[1] // 10)] * len(X)
    yield (
        "PortugueseRhythmEncoder",
        preprocessing.PortugueseRhythmEncoder().transform,
        texts,
    )


def public_calls(size):
    X, y = walks(size)
    models = [
        sm.MarkovChain(2),
        sm.VLMC(),
        sm.BayesianContextTree(),
        sm.InterpolatedMarkovModel(),
    ]
    others = [
        *(sm.VLMCClassifier(), sm.VLMCClassifierCV(), sm.MarkovOutlierDetector()),
        sm.MarkovOrderSelector(random_state=0),
        sm.MarkovMixture(size.classes, random_state=0),
    ]
    # The number of classes is nothing to a model of one source.
    for model in others + models * (size.classes == BASE.classes):
        for name, *call in (model_calls if model in models else meta_calls)(model, X, y):
            if name == "fit":
                model.fit(X, y)
            yield f"{type(model).__name__}: {name}", *call
    yield from other_calls(X, y)


def milliseconds(call, *arguments):
    """Of a first call, which includes what a model works out on demand."""
    start = time.perf_counter()
    try:
        call(*arguments)
    except ValueError:  # refused, and shown as "-"
        return np.nan
    plt.close("all")
    return 1e3 * (time.perf_counter() - start)


def timed(calls):
    return {name: milliseconds(*call) for name, *call in calls if ONLY in name}


def container_table(size):
    pairs = (containers(walks(size)[0], gaps) for gaps in (False, True))
    whole, gapped = pairs
    return pd.DataFrame({k: timed(container_calls(whole[k], gapped[k])) for k in whole}).T


def growth_table():
    times = {"small": timed(public_calls(SMALL)), "base": timed(public_calls(BASE))}
    table = pd.DataFrame(times)
    for name, value in BASE._asdict().items():
        larger = pd.Series(timed(public_calls(BASE._replace(**{name: 10 * value}))))
        table[f"x {name}"] = larger / table["base"]
    return table


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    container_table(SMALL)  # these first calls compile, for narrow and for wide codes
    for alphabet in (4, 300):
        timed(public_calls(Size(50, 100, alphabet)))
    sizes = {"small": SMALL, "1e6": BASE._replace(sequences=10_000)}
    tables = {name: container_table(size) for name, size in sizes.items()}
    print(pd.concat(tables, axis=1).round(1).to_string(), flush=True)
    print(growth_table().round(1).to_string(na_rep="-"))
