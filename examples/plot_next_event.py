"""
Predicting the next event in a log
==================================

From a simulated table of events to a model of what a visitor does next. In this
shop, what follows the cart depends on how the visitor reached it, which a
first-order chain cannot see.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_score

from sklearn_markov import VLMC, InterpolatedMarkovModel, MarkovChain
from sklearn_markov.metrics import next_symbol_scorer
from sklearn_markov.preprocessing import sequences_from_events

shop = VLMC.from_contexts(
    {
        ("home",): {"search": 0.6, "offer": 0.4},
        ("search",): {"search": 0.3, "cart": 0.4, "home": 0.3},
        ("offer",): {"cart": 0.6, "home": 0.4},
        ("search", "cart"): {"pay": 0.8, "home": 0.2},
        ("offer", "cart"): {"pay": 0.2, "home": 0.8},
        ("pay",): {"home": 0.2, "leave": 0.8},
    },
    initial="home",
    end="leave",
)
rows = [
    (visit, time, event)
    for visit, events in enumerate(shop.sample(500, 1_000, random_state=0))
    for time, event in enumerate(events)
]
log = pd.DataFrame(rows, columns=["visit", "time", "event"])
log.head()

# %%
# One sequence of events for each visit, in order of time, is all that a model needs. It
# learns how visits open and, given a name for that, where they end.
visits = sequences_from_events(log, by="visit", event="event", time="time")

for model in (MarkovChain(end="leave"), InterpolatedMarkovModel(end="leave")):
    perplexity = np.exp(-cross_val_score(model, visits).mean())
    accuracy = cross_val_score(model, visits, scoring=next_symbol_scorer()).mean()
    print(f"{model!r:38} perplexity {perplexity:.3f}, accuracy {accuracy:.1%}")

# %%
# A stream follows a visit as it happens.
model = InterpolatedMarkovModel(end="leave").fit(visits)
stream = model.stream()
for event in ["home", "offer", "cart", "pay"]:
    chance = np.exp(stream.update(event))
    print(
        f"{event:6} had {chance:4.0%}; next:",
        model.alphabet_[stream.predict_proba().argmax()],
    )

# %%
histories = [[], ["home", "search", "cart"], ["home", "offer", "cart"]]
chances = pd.DataFrame(
    model.predict_proba(histories),
    [" > ".join(h) or "(start)" for h in histories],
    model.alphabet_,
)
chances.T.plot.bar(ylabel="Probability of the next event", rot=0)
plt.show()
