"""
Reading a context tree
======================

Fit a variable length Markov chain to simulated weather, compare its tree with the
one that made the data, and see how the cutoff was chosen.
"""

# %%
# Simulated data
# --------------
# After rain or cloud only the last day matters. After sun, up to three days do.
import matplotlib.pyplot as plt

from sklearn_markov import VLMC, export_text
from sklearn_markov.plotting import (
    ContextTreeDisplay,
    CutoffPathDisplay,
    TreeComparisonDisplay,
)

truth = VLMC.from_contexts(
    {
        ("cloud",): [0.3, 0.3, 0.4],
        ("rain",): [0.3, 0.5, 0.2],
        ("cloud", "sun"): [0.4, 0.1, 0.5],
        ("rain", "sun"): [0.2, 0.5, 0.3],
        ("cloud", "sun", "sun"): [0.5, 0.1, 0.4],
        ("rain", "sun", "sun"): [0.1, 0.6, 0.3],
        ("sun", "sun", "sun"): [0.1, 0.1, 0.8],
    },
    alphabet=["cloud", "rain", "sun"],
)
X = truth.sample(1, 10_000, random_state=0)

# %%
# The fitted tree
# ---------------
# Contexts read oldest day first, and each step away from the root goes a day back.
model = VLMC().fit(X)
print(export_text(model, decimals=2))
_ = ContextTreeDisplay.from_estimator(model)

# %%
# Two trees compared
# ------------------
# A short sample supports fewer contexts. Coloured branches are in one tree only, and
# a faded bar comes from a shorter context.
small = VLMC().fit([X[0][:200]])
_ = TreeComparisonDisplay.from_estimator(truth, small, names=["true", "200 days"])

# %%
# The cutoff path
# ---------------
# A larger cutoff prunes more. BIC charges more for a context than AIC does, so its
# best tree is never the larger of the two.
_ = CutoffPathDisplay.from_estimator(model, X)
plt.show()
