"""
Brazilian or European Portuguese, from raw text
===============================================

:class:`~sklearn_markov.VLMCClassifierCV` reads strings as they are. Here it sorts
newspaper texts beside two usual baselines, and explains one decision.
"""

# %%
# The data
# --------
# The development split keeps this example quick. Set ``SUBSET = ["train", "dev",
# "test"]`` for the whole corpus; :ref:`classification` has figures on more data.
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.calibration import CalibrationDisplay
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sklearn_markov import VLMCClassifierCV
from sklearn_markov.datasets import fetch_bosque
from sklearn_markov.plotting import EvidenceDisplay

SUBSET = "dev"

texts, variety = fetch_bosque(subset=SUBSET, return_X_y=True)

# %%
# Accuracy
# --------
ngrams = {"analyzer": "char", "ngram_range": (1, 5), "lowercase": False}
models = {
    "VLMCClassifierCV": VLMCClassifierCV(),
    "Naive Bayes": make_pipeline(CountVectorizer(**ngrams), MultinomialNB(alpha=0.1)),
    "SVM": make_pipeline(TfidfVectorizer(sublinear_tf=True, **ngrams), LinearSVC()),
}
folds = StratifiedKFold(5, shuffle=True, random_state=0)
for name, model in models.items():
    print(f"{name}: {cross_val_score(model, texts, variety, cv=folds).mean():.1%}")

# %%
# Calibration
# -----------
# Honest probabilities lie on the diagonal. Naive Bayes is sure of nearly every
# text, which leaves it few distinct points, and the SVM gives no probabilities.
_, ax = plt.subplots(layout="constrained")
for name in ("VLMCClassifierCV", "Naive Bayes"):
    proba = cross_val_predict(
        models[name], texts, variety, cv=folds, method="predict_proba"
    )
    CalibrationDisplay.from_predictions(
        variety, proba[:, 1], pos_label="EP", strategy="quantile", name=name, ax=ax
    )
ax.legend(loc="upper left")

# %%
# What tells the varieties apart
# ------------------------------
classifier = VLMCClassifierCV().fit(texts, variety)
table = pd.DataFrame(classifier.top_contexts(5))
table["context"] = [repr("".join(context)) for context in table["context"]]
table["symbol"] = table["symbol"].map(repr)
print(table.round(4).to_string(index=False))

# %%
# One decision
# ------------
# The bars and the intercept add up to the log-odds. The *ct* of *projecto* and
# *actual* is European spelling.
sentence = "A equipa está a preparar o projecto do actual Governo."
proba = classifier.predict_proba([sentence])[0]
print(f"{classifier.classes_[np.argmax(proba)]}, with probability {proba.max():.4f}")
_, ax = plt.subplots(figsize=(10, 3), layout="constrained")
EvidenceDisplay.from_estimator(classifier, [sentence], ax=ax)
plt.show()
