"""
Finding the odd cases in an event log
=====================================

A simulated log of orders, in which three have gone wrong: one was shipped before it was
paid, one never closed, and one went round a loop far too often. No clean training set is
needed.
"""

import matplotlib.pyplot as plt
import pandas as pd

from sklearn_markov import VLMC, MarkovOutlierDetector
from sklearn_markov.preprocessing import sequences_from_events

steps = {
    "order": {"check": 1},
    "check": {"amend": 0.3, "pay": 0.6, "cancel": 0.1},
    "amend": {"check": 1},
    "pay": {"pack": 1},
    "pack": {"pack": 0.3, "ship": 0.7},
    "ship": {"end": 1},
    "cancel": {"end": 1},
}
process = VLMC.from_contexts(steps, initial="order", end="end")
orders = dict(enumerate(process.sample(1_000, random_state=0)))
orders[17] = ["order", "check", "pack", "ship", "pay", "pack", "ship"]
orders[404] = ["order", "check", "pay", "pack"]
orders[730] = ["order", *["check", "amend"] * 25, "check", "cancel"]
log = pd.Series(orders).explode().rename_axis("order").reset_index(name="event")

# %%
cases = sequences_from_events(log, by="order", event="event")
detector = MarkovOutlierDetector().fit(cases)
report = pd.DataFrame(detector.explain(cases), index=cases.keys)
report["score"] = detector.score_samples(cases)
report.nsmallest(5, "score")[["pvalue", "reason", "positions"]]

# %%
# The surprise at each position shows where a case goes wrong.
_, axes = plt.subplots(1, 2, figsize=(8, 3), sharey=True, layout="constrained")
for ax, key in zip(axes, (17, 404), strict=True):
    events = [*orders[key], "(end)"]
    ax.bar(range(len(events)), report.surprise[key], tick_label=events)
    ax.set_title(f"Order {key}")
axes[0].set_ylabel("Surprise (nats)")
plt.show()
