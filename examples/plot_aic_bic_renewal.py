"""
AIC against BIC on a renewal chain
==================================

A renewal chain forgets its past at every 1, so in its true tree the symbol 1 never
branches. David Henriques da Matta ("Algorithms for estimation of variable length
Markov Chains and applications") tuned algorithm Context on one sample of 3,496
symbols, and saw 1 branch under AIC but not under BIC. How typical is that?

Da Matta does not give that chain, so we chose the one below. He tries 2,000
cutoffs; ``cutoff="aic"`` and ``"bic"`` take the exact optimum over all of them.
:doc:`portuguese_aic_bic` has the second half of the study.
"""

import matplotlib.pyplot as plt
import numpy as np

from sklearn_markov import VLMC

chance_of_one = {"1": 0.3, "10": 0.6, "100": 0.3, "1000": 0.7, "0000": 0.4}
truth = VLMC.from_contexts({context: [1 - p, p] for context, p in chance_of_one.items()})
samples = truth.sample(500, 3_496, random_state=0)

# %%
_, ax = plt.subplots(layout="constrained")
for criterion in ("aic", "bic"):
    trees = [VLMC(criterion).fit([x]).contexts_ for x in samples]
    branches = np.mean([any(c[-1:] == ("1",) and len(c) > 1 for c in t) for t in trees])
    exact = np.mean([tree == truth.contexts_ for tree in trees])
    print(f"{criterion.upper()}: 1 branches in {branches:.1%}, true tree in {exact:.1%}")
    ax.hist(
        list(map(len, trees)), np.arange(2.5, 250, 5), alpha=0.6, label=criterion.upper()
    )
ax.set(xlabel="Contexts found (the true tree has 5)", ylabel="Samples", yscale="log")
ax.legend()
plt.show()
