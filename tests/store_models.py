"""Write the fixture for the current format: python tests/store_models.py."""

import copy
import pickle

from test_storage import MODELS, STORED, texts

from sklearn_markov import VLMC
from sklearn_markov._storage import FORMAT

X, y = texts(30)
stated = VLMC.from_contexts({"": {"a": 0.5, "b": 0.25, "ç": 0.25}})
with_openings = VLMC(end="$", max_depth=3).fit(["abç", "ab", "aab"] * 20)
records = [
    (
        model,
        model.predict_proba(X),
        getattr(model, "contexts_", None),
        copy.deepcopy(model).partial_fit(X, y).score(X, y)
        if hasattr(model, "partial_fit")
        else None,
    )
    for model in [*(model.fit(X, y) for model in MODELS), stated, with_openings]
]
STORED.mkdir(exist_ok=True)
with open(STORED / f"format_{FORMAT}.pickle", "xb") as file:
    pickle.dump((X, y, records), file, protocol=4)
