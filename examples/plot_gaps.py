"""
Filling the lost events of a log
================================

In this simulated log of a machine's states, a fifth of the entries are blank. What came
after a blank tells about as much of it as what came before.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from sklearn_markov import VLMC, MarkovImputer
from sklearn_markov.preprocessing import sequences_from_events

steps = {
    "idle": {"idle": 0.6, "load": 0.4},
    "load": {"run": 0.8, "jam": 0.2},
    "run": {"run": 0.7, "idle": 0.25, "jam": 0.05},
    "jam": {"repair": 1},
    "repair": {"repair": 0.5, "idle": 0.5},
}
truth = np.array(VLMC.from_contexts(steps, initial="idle").sample(200, 30, random_state=0))
log = pd.DataFrame({"shift": np.repeat(range(200), 30), "state": truth.ravel()})
is_lost = np.random.default_rng(0).random(len(log)) < 0.2
log["state"] = log["state"].mask(is_lost)

# %%
shifts = sequences_from_events(log, by="shift", event="state")
imputer = MarkovImputer().fit(shifts)
filled = np.array(list(imputer.transform(shifts)))
print(f"Filled correctly: {(filled == truth).ravel()[is_lost].mean():.0%}")

# %%
# To count jams, use draws: the likeliest filling avoids rare states.
imputer.set_params(strategy="sample")
draws = [list(imputer.set_params(random_state=i).transform(shifts)) for i in range(20)]
jams = (np.array(draws) == "jam").sum(axis=(1, 2))
print(f"Jams: {(truth == 'jam').sum()} true, {(log['state'] == 'jam').sum()} recorded,")
print(f"{(filled == 'jam').sum()} in the likeliest filling, {jams.mean():.0f} in a draw")

# %%
gaps = imputer.gap_probabilities(shifts[:1])
chances = pd.DataFrame(gaps.probabilities, gaps.position, imputer.alphabet_)
chances.plot.bar(stacked=True, xlabel="Blank entry of the first shift", rot=0)
plt.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.tight_layout()
plt.show()
