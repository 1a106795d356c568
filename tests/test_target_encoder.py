import pickle

import corpora
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from sklearn_markov import MarkovTargetEncoder, VLMCClassifierCV


@pytest.mark.parametrize("n_classes", [2, 3])
def test_columns_are_the_classifiers_probabilities_over_the_priors(n_classes):
    X, y = ["abab" * 3, "aabb" * 3, "abcc" * 3, "bab"] * 3, np.arange(12) % 4 % n_classes
    encoder = pickle.loads(pickle.dumps(MarkovTargetEncoder(2).fit(X, y)))
    classifier, new = VLMCClassifierCV(2).fit(X, y), ["ababa", "abc", ""]
    expected = classifier.predict_log_proba(new) - classifier.class_log_prior_
    found = encoder.transform(new)
    np.testing.assert_allclose(
        found, np.diff(expected) if n_classes == 2 else expected, atol=1e-12
    )
    np.testing.assert_allclose(found[-1], 0, atol=1e-12)
    assert len(encoder.get_feature_names_out()) == found.shape[1]


@pytest.mark.compiled
@pytest.mark.parametrize("n_copies", [1, 2])
def test_fit_transform_leaks_no_label(n_copies):
    rng = np.random.default_rng(0)
    X, y = rng.integers(4, size=(300, 60)), rng.integers(2, size=300)
    X, y, encoder = np.tile(X, (n_copies, 1)), np.tile(y, n_copies), MarkovTargetEncoder()
    assert roc_auc_score(y, encoder.fit_transform(X, y)) < 0.6
    assert n_copies == 1 or roc_auc_score(y, encoder.transform(X)) > 0.9


@pytest.mark.compiled
@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_beside_tabular_columns(output):
    texts, y = corpora.simulated_dialects(600, 0, (20, 20))
    table = pd.DataFrame({"text": texts, "size": np.random.default_rng(0).normal(1.5 * y)})
    columns = ColumnTransformer(
        [("text", MarkovTargetEncoder(), "text"), ("size", "passthrough", ["size"])]
    )
    if output == "polars":
        table = pytest.importorskip("polars").from_pandas(table)
    model = make_pipeline(columns, LogisticRegression()).set_output(transform=output)
    both = model.fit(table[:400], y[:400]).score(table[400:], y[400:])
    assert list(model[-1].feature_names_in_) == ["text__evidence_1", "size__size"]
    assert both > VLMCClassifierCV().fit(texts[:400], y[:400]).score(texts[400:], y[400:])


@pytest.mark.parametrize("X", [["ab", "ba"], ["abab", "abab", "", "b"]])
def test_tiny_input(X):
    assert np.isfinite(MarkovTargetEncoder().fit_transform(X, np.arange(len(X)) % 2)).all()


@pytest.mark.compiled
def test_a_class_of_one_does_not_stand_out():
    X = np.random.default_rng(0).integers(4, size=(41, 10))
    assert not MarkovTargetEncoder(1).fit_transform(X, [0, 1] * 20 + [2])[:, 2].any()
