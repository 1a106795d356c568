"""
The paths of a help desk's tickets
==================================

From an event log to its transition matrix, its usual paths, the work left on an open
ticket, and a check of the model. Pass a CSV file with the columns ``case`` and ``event``,
in order of time::

   python examples/helpdesk.py helpdesk.csv

It was written for the help desk log of Tax, Verenich, La Rosa and Dumas (2017), which is
in the GitHub repository ``verenich/ProcessSequencePrediction`` with other column names.
"""

import sys

import matplotlib.pyplot as plt
import pandas as pd

from sklearn_markov import VLMC, MarkovChain, analysis, plotting
from sklearn_markov.preprocessing import sequences_from_events
from sklearn_markov.stats import goodness_of_fit

if len(sys.argv) != 2:
    sys.exit(__doc__)
tickets = sequences_from_events(pd.read_csv(sys.argv[1]), by="case", event="event")
chain = MarkovChain(end="end").fit(tickets)
plotting.TransitionMatrixDisplay.from_estimator(chain)

# %%
# Is the last event all that matters? The residuals show where it is not.
fit = goodness_of_fit(chain, tickets, random_state=0)
print(f"Order 1: p = {fit.pvalue}")
print(pd.DataFrame(fit.residuals).head(3).round(1))

# %%
# A tree with a low cutoff keeps those longer contexts.
model = VLMC(5, end="end").fit(tickets)
usual = analysis.likeliest_paths(model, k=3)
for path, probability in zip(usual.paths, usual.probability, strict=True):
    print(f"{probability:4.0%} of tickets:", *path)

# %%
# How much is left of a ticket at each point of the commonest path, and when does it close?
histories = [usual.paths[0][:n] for n in range(len(usual.paths[0]))]
left = analysis.first_passage(model, histories, "end").mean_steps - 1
is_closed = analysis.forecast(model, histories, 3)[:, -1, model.alphabet_ == "end"]
columns = {"events left": left, "closed within 2 more": is_closed.ravel()}
print(pd.DataFrame(columns, map(str, histories)).round(2))
plt.show()
