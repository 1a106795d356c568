"""Held-out loss of each smoothing: python benchmarks/smoothing.py FILE...

``inputs.read_sequences`` describes the files.
"""

import sys
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, cross_val_score

from sklearn_markov import VLMC, MarkovChain

SMOOTHINGS = ["kneser-ney", "witten-bell", 0.5, 0.01]
MODELS = [VLMC(), VLMC(8), MarkovChain(1), MarkovChain(3), MarkovChain(5)]


def excess_loss(model, X):
    folds = KFold(5, shuffle=True, random_state=0)
    scores = np.array(
        [
            cross_val_score(model.set_params(smoothing=s), X, cv=folds).mean()
            for s in SMOOTHINGS
        ]
    )
    return scores.max() - scores


corpora = [inputs.read_sequences(Path(name))[0] for name in sys.argv[1:]]
print(f"Nats per symbol above the best smoothing, mean over {len(corpora)} files")
names = list(map(repr, MODELS))
rows = [np.mean([excess_loss(model, X) for X in corpora], axis=0) for model in MODELS]
print(pd.DataFrame(rows, names, SMOOTHINGS).round(4))
