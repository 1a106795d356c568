"""
The rhythm of Brazilian and European Portuguese
===============================================

Galves, Galves, García, Garcia and Leonardi (2012) coded 40 newspaper articles of
each variety by stress and word boundary (see :ref:`portuguese`). Do the two
corpora differ, and does rhythm tell where one article is from?
"""

# %%
# The corpora
# -----------
# One Brazilian code holds its article twice over. A deep tree would learn that
# repeat by heart, so only the first half is kept.
import matplotlib.pyplot as plt
import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

from sklearn_markov import VLMC, VLMCClassifier, VLMCClassifierCV
from sklearn_markov.datasets import fetch_portuguese_rhythm
from sklearn_markov.plotting import NullDistributionDisplay, TreeComparisonDisplay
from sklearn_markov.stats import homogeneity_test

DOUBLED = 17

codes, variety = fetch_portuguese_rhythm(return_X_y=True)
codes = np.array(codes, dtype=object)
codes[DOUBLED] = codes[DOUBLED][: len(codes[DOUBLED]) // 2]
corpora = {name: codes[variety == name] for name in ("BP", "EP")}

# %%
# A tree for each variety
# -----------------------
# Each row is a context, with the distribution of the symbol after it.
trees = [VLMC("bic", method="ctm", max_depth=4).fit(X) for X in corpora.values()]
_, ax = plt.subplots(figsize=(8, 7), layout="constrained")
TreeComparisonDisplay.from_estimator(*trees, names=list(corpora), ax=ax)

# %%
# Do the corpora differ?
# ----------------------
# Two samples from one source can give different trees too. The test shuffles whole
# articles between the corpora, so differences between authors do not count.
# Deep contexts spread a small difference over many cells, so every order up to the
# trees' depth is tested; with five tests, compare each p-value with 0.05 / 5. None
# is that small: these 80 articles do not show a difference between the varieties.
_, axes = plt.subplots(5, figsize=(6, 10), layout="constrained", sharex=True)
for order, ax in enumerate(axes):
    result = homogeneity_test(*corpora.values(), order=order, random_state=0)
    print(f"Order {order}: p = {result.pvalue:.3f}")
    NullDistributionDisplay.from_result(result, ax=ax)
    ax.set_title(f"Order {order}")
plt.show()

# %%
# Can rhythm place one article?
# -----------------------------
# Guessing scores 50%, and with 80 articles each figure has a standard error of
# about 5 points. Rhythm is a weak guide to one text; its letters are a good one, as
# :ref:`sphx_glr_auto_examples_portuguese_classifier.py` shows.
folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=4, random_state=0)
for model in (VLMCClassifier(), VLMCClassifierCV()):
    print(f"{model}: {cross_val_score(model, codes, variety, cv=folds).mean():.0%}")
