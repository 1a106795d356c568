"""Held-out loss of each smoothing: python benchmarks/smoothing.py FILE...

A table gives the sequences in its ``text`` or ``word`` column. Any other file has a
sequence on each line, or one that is cut into ten blocks.
"""

import sys
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, cross_val_score

from sklearn_markov import VLMC, MarkovChain
from sklearn_markov.model_selection import split_sequence

SMOOTHINGS = ["kneser-ney", "witten-bell", 0.5, 0.01]
MODELS = [VLMC(), VLMC(8), MarkovChain(1), MarkovChain(3), MarkovChain(5)]


def read(path):
    if path.suffix == ".tsv":
        table = inputs.read_table(path)
        return list(table["text" if "text" in table else "word"])
    lines = path.read_text().replace(">", "").split()
    return lines if len(lines) >= 100 else split_sequence("".join(lines), 10)


def excess_loss(model, X):
    folds = KFold(5, shuffle=True, random_state=0)
    scores = np.array(
        [
            cross_val_score(model.set_params(smoothing=s), X, cv=folds).mean()
            for s in SMOOTHINGS
        ]
    )
    return scores.max() - scores


corpora = [read(Path(name)) for name in sys.argv[1:]]
print(f"Nats per symbol above the best smoothing, mean over {len(corpora)} files")
names = list(map(repr, MODELS))
rows = [np.mean([excess_loss(model, X) for X in corpora], axis=0) for model in MODELS]
print(pd.DataFrame(rows, names, SMOOTHINGS).round(4))
