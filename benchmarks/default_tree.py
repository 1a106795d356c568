"""The default criterion beside BIC.

python benchmarks/default_tree.py [--runs N]    how often each finds a simulated tree
python benchmarks/default_tree.py FILE...       held-out loss, in 5 folds
"""

import argparse
import itertools
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, cross_val_score

from sklearn_markov import VLMC, MarkovChain


def small_tree(n_symbols, concentration, generator):
    """Contexts of up to three symbols, with distributions drawn from a Dirichlet."""
    words = [(symbol,) for symbol in range(n_symbols)]
    for _ in range(generator.integers(3)):
        word = words.pop(generator.integers(len(words)))
        words += [(symbol, *word) for symbol in range(n_symbols)]
    rows = generator.dirichlet(np.full(n_symbols, concentration), len(words))
    rows = 0.98 * rows + 0.02 / n_symbols  # so that every context occurs
    return VLMC.from_contexts(
        dict(zip(words, rows, strict=True)), alphabet=range(n_symbols)
    )


def trees_found(n_runs):
    generator, rows = np.random.default_rng(0), []
    shapes = [(1, 500), (1, 5_000), (1, 50_000), (500, 20)]
    for size, concentration, shape in itertools.product(range(2, 6), (0.3, 2), shapes):
        for _ in range(n_runs):
            truth = small_tree(size, concentration, generator)
            X = np.array(truth.sample(*shape, generator))
            for method, cutoff in itertools.product(("context", "ctm"), ("mdl", "bic")):
                is_found = VLMC(cutoff, method=method).fit(X).contexts_ == truth.contexts_
                rows.append((size, "{} x {}".format(*shape), method, cutoff, is_found))
    table = pd.DataFrame(rows, columns=["symbols", "data", "method", "cutoff", "found"])
    for index in ("symbols", ["symbols", "data"]):
        print(table.pivot_table("found", index, ["method", "cutoff"]).round(3))


def held_out_loss(path):
    X, end = inputs.read_sequences(path)
    folds = KFold(5, shuffle=True, random_state=0)
    models = {"VLMC()": VLMC(), 'VLMC("bic")': VLMC("bic"), "MarkovChain(1)": MarkovChain()}
    return {
        name: -cross_val_score(model.set_params(end=end), X, cv=folds).mean()
        for name, model in models.items()
    }


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="*", type=Path)
parser.add_argument("--runs", type=int, default=100)
options = parser.parse_args()
if options.files:
    losses = pd.DataFrame({path.name: held_out_loss(path) for path in options.files}).T
    ratios = losses.rdiv(losses["VLMC()"], axis=0).iloc[:, 1:].add_prefix("over ")
    print(losses.join(ratios).round(3).to_string())
else:
    trees_found(options.runs)
