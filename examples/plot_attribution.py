"""
Which channels earn the conversions
===================================

Removal effects share the credit for purchases among the channels on the way to them. In
these simulated journeys, mail works only on those who come from the blog. The last touch
gives the blog no credit at all.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import bootstrap

from sklearn_markov import VLMC, BayesianContextTree, analysis

steps = {
    ("ad",): {"search": 0.3, "mail": 0.2, "buy": 0.05, "leave": 0.45},
    ("blog",): {"mail": 0.6, "search": 0.1, "leave": 0.3},
    ("search",): {"buy": 0.3, "ad": 0.2, "leave": 0.5},
    ("ad", "mail"): {"buy": 0.05, "leave": 0.95},
    ("blog", "mail"): {"buy": 0.6, "leave": 0.4},
    ("buy",): {"leave": 1},
}
truth = VLMC.from_contexts(steps, initial={"ad": 0.7, "blog": 0.3}, end="leave")
journeys = pd.Series(truth.sample(3_000, random_state=0))

# %%
model = VLMC(end="leave").fit(journeys)
effects = pd.Series(analysis.removal_effects(model, "buy"), model.alphabet_)
effects = effects.drop(["buy", "leave"])
last = pd.Series([path[-2] for path in journeys if path[-1] == "buy"])
credit = {"removal effect": effects / effects.sum(), "last touch": last.value_counts(True)}
pd.DataFrame(credit).plot.bar(ylabel="Share of the credit", rot=0)
plt.show()


# %%
# An interval for the conversion rate, in two ways: by resampling the journeys, and from
# draws of the posterior over trees.
def conversion(model):
    return analysis.first_passage(model, [[]], "buy").probability[0]


resampled = bootstrap(
    [journeys.index],
    lambda rows: conversion(VLMC(end="leave").fit(journeys[rows])),
    n_resamples=200,
    confidence_level=0.9,
    method="percentile",
)
draws = BayesianContextTree(3, end="leave").fit(journeys).sample_models(200, random_state=0)
print(f"True rate {conversion(truth):.3f}, estimated {conversion(model):.3f}")
print("Bootstrap:", np.round(resampled.confidence_interval, 3))
print("Posterior:", np.quantile(list(map(conversion, draws)), [0.05, 0.95]).round(3))
