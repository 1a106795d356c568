"""
Kinds of visitor, and changes in a genome
=========================================

Two ways in which data can have several sources: each sequence has one of them, or they
take turns along one sequence. The data is simulated.
"""

import matplotlib.pyplot as plt
import pandas as pd

from sklearn_markov import VLMC, MarkovMixture, analysis, plotting
from sklearn_markov.datasets import make_markov_chain
from sklearn_markov.stats import find_change_points

readers = {
    "home": {"news": 0.8, "shop": 0.1, "leave": 0.1},
    "news": {"news": 0.7, "home": 0.2, "leave": 0.1},
    "shop": {"home": 0.9, "pay": 0.1},
    "pay": {"leave": 1},
}
buyers = readers | {
    "home": {"news": 0.1, "shop": 0.8, "leave": 0.1},
    "news": {"home": 0.9, "leave": 0.1},
    "shop": {"shop": 0.6, "home": 0.2, "pay": 0.2},
}
visits = []
for steps, n_visits in ((readers, 700), (buyers, 300)):
    source = VLMC.from_contexts(steps, initial="home", end="leave")
    visits += source.sample(n_visits, random_state=0)

# %%
# BIC finds the number of kinds, and each is a model like any other.
mixture = MarkovMixture("bic", estimator=VLMC(end="leave"), random_state=0).fit(visits)
_, axes = plt.subplots(1, mixture.n_components_, figsize=(9, 3.5), layout="constrained")
for ax, model, weight in zip(axes, mixture.estimators_, mixture.weights_, strict=True):
    pays = analysis.first_passage(model, [[]], "pay").probability[0]
    plotting.TransitionMatrixDisplay.from_estimator(model, colorbar=False, ax=ax)
    ax.set_title(f"{weight:.0%} of visits, of which {pays:.0%} pay")
pd.DataFrame(mixture.top_contexts(2)).round(2)

# %%
# A genome of four stretches, of which the second is short.
genome = [
    "acgt"[base]
    for seed, length in enumerate([6_000, 300, 5_000, 3_000])
    for base in make_markov_chain(1, length, n_symbols=4, random_state=seed)[0]
]
plotting.ChangePointDisplay.from_result(find_change_points(genome))
plt.show()
