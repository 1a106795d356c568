"""Held-out loss of each predictor: python benchmarks/prediction.py FILE...

``inputs.read_sequences`` describes the files.
"""

import sys
from pathlib import Path

import inputs
from sklearn.model_selection import KFold, cross_val_score

from sklearn_markov import VLMC, BayesianContextTree, InterpolatedMarkovModel, MarkovChain

MODELS = [InterpolatedMarkovModel(), VLMC(), MarkovChain(3), BayesianContextTree()]

print(f"{'Nats per symbol, 5 folds':28}", *MODELS)
for path in map(Path, sys.argv[1:]):
    X, end = inputs.read_sequences(path)
    folds = KFold(5, shuffle=True, random_state=0)
    scores = [cross_val_score(m.set_params(end=end), X, cv=folds).mean() for m in MODELS]
    print(f"{path.name:28}", *(f"{-score:.3f}" for score in scores), flush=True)
