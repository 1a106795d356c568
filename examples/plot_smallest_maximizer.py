"""
The smallest maximizer criterion
================================

BIC misses weak branches. The criterion of Galves et al. (2012) resamples the data
to see which gains in likelihood keep growing with its size. Here both are run on
200 samples a cell from that paper's two models, beside the rates that the NeuroMat
implementation reports for 100 samples a cell.
"""

import numpy as np

from sklearn_markov import VLMC

CONTEXTS = ["1", "10", "100", "000"]
CHANCE_OF_ZERO = {1: [1, 0.3, 0.2, 0.25], 2: [1, 0.2, 0.3, 0.4]}
REPORTED = {1: [27, 45, 80], 2: [64, 84, 93]}

print("Percent of samples in which the true tree is found")
print(f"{'model':>6}{'n':>8}{'BIC':>6}{'SMC':>6}{'reported':>10}")
for number, chances in CHANCE_OF_ZERO.items():
    truth = VLMC.from_contexts(
        {c: [p, 1 - p] for c, p in zip(CONTEXTS, chances, strict=True)}
    )
    for length, reported in zip([5_000, 10_000, 20_000], REPORTED[number], strict=True):
        found = [
            [
                VLMC(cutoff, method="ctm", max_depth=6, random_state=seed)
                .fit([x])
                .contexts_
                == truth.contexts_
                for cutoff in ("bic", "smc")
            ]
            for seed, x in enumerate(
                truth.sample(200, length, random_state=length + number)
            )
        ]
        bic, smc = 100 * np.mean(found, axis=0)
        print(f"{number:6}{length:8,}{bic:6.0f}{smc:6.0f}{reported:10}")
