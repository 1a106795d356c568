"""
Ranking sequences by how unusual they are
=========================================

A model of normal sequences scores odd ones low, and ``score_positions`` shows
where they go wrong. The data is simulated: in 10 of 300 sequences, a stretch has
been shuffled, which leaves the frequency of each symbol as it was.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.metrics import roc_auc_score

from sklearn_markov import VLMC
from sklearn_markov.datasets import make_markov_chain

X = make_markov_chain(300, 200, order=2, n_symbols=6, concentration=0.2, random_state=0)
is_odd = np.arange(len(X)) < 10
X[is_odd, 120:150] = np.random.default_rng(0).permuted(X[is_odd, 120:150], axis=1)

# %%
# A few anomalies hardly change the fit, so no clean training set is needed. Score
# per symbol, or long sequences will always look the least likely.
model = VLMC().fit(X)
surprise = [-scores for scores in model.score_positions(X)]
oddness = np.array([row.mean() for row in surprise])
print("Most unusual:", np.argsort(-oddness)[:10])
print(f"Area under the ROC curve: {roc_auc_score(is_odd, oddness):.3f}")

# %%
_, ax = plt.subplots(figsize=(7, 3), layout="constrained")
ax.plot(surprise[oddness.argmax()])
ax.axvspan(120, 150, color="tab:red", alpha=0.15, label="shuffled")
ax.set(xlabel="Position in the most unusual sequence", ylabel="Surprise (nats)")
ax.legend()
plt.show()
