"""Milliseconds for every public call: python benchmarks/breadth.py [SIZE...].

The first table varies the container, the second the call. Both vary the number of
symbols in the data and in its alphabet.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from measure import best_time

import sklearn_markov as sm
from sklearn_markov import stats

SIZES = [int(float(size)) for size in sys.argv[1:]] or [50, 10_000, 1_000_000]
ALPHABETS = [2, 30, 5_000]


def walk(size, n_symbols):
    """Rows of a random walk on a circle: a sparse first-order chain."""
    n_rows = max(2, size // 1_000)
    steps = np.random.default_rng(0).geometric(0.6, (n_rows, size // n_rows))
    return steps.cumsum().reshape(n_rows, -1) % n_symbols


def containers(X):
    words = np.array([f"event {i}" for i in range(X.max() + 1)], object)
    return {
        "array": X,
        "lists": X.tolist(),
        "list of str": ["".join(map(chr, row)) for row in (X + 48).tolist()],
        "token lists": words[X].tolist(),
        "DataFrame": pd.DataFrame(X),
        "DataFrame of tokens": pd.DataFrame(words[X]),
    }


def container_calls(X):
    for name, data in containers(X).items():
        model = sm.MarkovChain().fit(data)
        yield f"{name}: fit", model.fit, data
        yield f"{name}: score", model.score, data
        yield f"{name}: make_surrogates", stats.make_surrogates, data, 1


def public_calls(X):
    y = np.arange(len(X)) % 2
    for model in (sm.MarkovChain(2), sm.VLMC(), sm.BayesianContextTree()):
        name = type(model).__name__
        yield f"{name}.fit", model.fit, X
        for method in ("score_samples", "score_positions", "predict", "predict_proba"):
            yield f"{name}.{method}", getattr(model, method), X
        for method in ("predict_proba_positions", "context_positions", "bic"):
            yield f"{name}.{method}", getattr(model, method), X
        yield f"{name}.sample", model.sample, *X.shape
        yield f"{name}.context_table", model.context_table
        yield f"{name}.entropy_rate", model.entropy_rate
        yield f"{name}.divergence_rate", model.divergence_rate, model
        yield f"{name}: export_text", sm.export_text, model
    yield "BayesianContextTree.top_trees", model.top_trees
    yield "BayesianContextTree.sequential_log_loss", model.sequential_log_loss, X
    yield "BayesianContextTree.partial_fit", model.partial_fit, X
    yield "merge_models", sm.merge_models, [sm.MarkovChain(2).fit(X)] * 2
    yield "VLMC.cutoff_path", sm.VLMC().cutoff_path, X
    yield "VLMC(method='ctm').fit", sm.VLMC(method="ctm").fit, X
    yield "VLMC('smc').fit", sm.VLMC("smc", method="ctm").fit, X
    for strategy in ("constrained-prob", "chi2", "bayes", "cv"):
        selector = sm.MarkovOrderSelector(strategy, random_state=0)
        yield f"MarkovOrderSelector({strategy!r}).fit", selector.fit, X
    yield "MarkovOrderSelector.transform", selector.transform, X
    yield "MarkovOrderSelector.get_feature_names_out", selector.get_feature_names_out
    for model in (sm.VLMCClassifier(), sm.VLMCClassifierCV()):
        name = type(model).__name__
        yield f"{name}.fit", model.fit, X, y
        yield f"{name}.predict_proba", model.predict_proba, X
        yield f"{name}.explain", model.explain, X[:100]
        yield f"{name}.top_contexts", model.top_contexts
    for strategy in ("constrained-prob", "constrained-real", "typical", "chi2"):
        yield f"order_test, {strategy}", order_test, X, strategy
    yield "conditional_entropy", stats.conditional_entropy, X, range(6)
    yield "homogeneity_test", stats.homogeneity_test, X, X[::-1]


def order_test(X, strategy):
    return stats.order_test(X, 1, strategy=strategy, n_surrogates=19)


def milliseconds(call, *arguments):
    try:
        return round(1e3 * best_time(lambda: call(*arguments), budget=0.05), 1)
    except ValueError as error:
        if "above the limit" not in str(error):
            raise
        return "refused"


warnings.filterwarnings("ignore", "Almost every symbol")
for calls in (container_calls, public_calls):
    columns = {
        (size, n_symbols): {
            name: milliseconds(*call) for name, *call in calls(walk(size, n_symbols))
        }
        for size in SIZES
        for n_symbols in ALPHABETS
    }
    print(pd.DataFrame(columns).to_string(), flush=True)
