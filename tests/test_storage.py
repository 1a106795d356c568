import io
import pickle
import pickletools
from pathlib import Path

import joblib
import numpy as np
import pytest
from sklearn.base import clone

import sklearn_markov
from sklearn_markov import (
    VLMC,
    BayesianContextTree,
    MarkovChain,
    MarkovOrderSelector,
    VLMCClassifier,
    VLMCClassifierCV,
)
from sklearn_markov.datasets import make_markov_chain

pytestmark = [
    pytest.mark.compiled,
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
]

STORED = Path(__file__).parent / "data" / "stored"
MODELS = [
    MarkovChain(2),
    VLMC(),
    VLMC(method="ctm", max_depth=3),
    BayesianContextTree(3),
    MarkovOrderSelector(max_order=2, random_state=0),
    VLMCClassifier(max_depth=3),
    VLMCClassifierCV(3),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=repr)


def texts(length):
    chains = [make_markov_chain(4, length, n_symbols=3, random_state=s) for s in (0, 1)]
    return ["".join("abç"[a] for a in row) for row in np.vstack(chains)], list("xxxxyyyy")


def through_pickle(model, path):
    return pickle.loads(pickle.dumps(model))


def through_memory_map(model, path):
    joblib.dump(model, path)
    return joblib.load(path, mmap_mode="r")


def through_skops(model, path):
    skops = pytest.importorskip("skops.io")
    skops.dump(model, path)
    trusted = skops.get_untrusted_types(file=path)
    assert set(trusted) <= {f"sklearn_markov.{name}" for name in sklearn_markov.__all__}
    return skops.load(path, trusted=trusted)


every_way = pytest.mark.parametrize(
    "store", [through_pickle, through_memory_map, through_skops]
)


@every_model
@every_way
def test_round_trip(model, store, tmp_path):
    X, y = texts(100)
    model = clone(model).fit(X, y)
    expected = model.predict_proba(X)
    restored = store(model, tmp_path / "model")
    np.testing.assert_array_equal(restored.predict_proba(X), expected)
    assert vars(restored).keys() == vars(model).keys()
    if hasattr(model, "sample"):
        assert restored.sample(2, 9, 0) == model.sample(2, 9, 0)
    if hasattr(model, "partial_fit"):
        assert restored.partial_fit(X, y).score(X, y) == model.partial_fit(X, y).score(X, y)


@every_way
def test_deep_tree_with_odd_labels(store, tmp_path):
    X = [[("a", 1)] * 5_000 + [2**70]] * 9
    model = VLMC(1).fit(X)
    assert model.depth_ >= 4_999
    restored = store(model, tmp_path / "model")
    assert restored.alphabet_.tolist() == model.alphabet_.tolist()
    assert restored.score(X) == model.score(X)


@every_model
def test_file_names_nothing_private_and_holds_no_data(model):
    X, y = texts(50_000)
    large = pickle.dumps(clone(model).fit(X, y))
    assert len(large) < len("".join(X)) / 8
    listing = io.StringIO()
    pickletools.dis(large, listing)
    assert "sklearn_markov" in listing.getvalue()
    assert "sklearn_markov." not in listing.getvalue()


def test_newer_format_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sklearn_markov._storage.state.FORMAT", 99)
        stored = pickle.dumps(MarkovChain().fit(["abab"]))
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        pickle.loads(stored)


@pytest.mark.parametrize("version", range(1, 2))
def test_models_of_every_released_format_open_whole(version):
    """A fixture holds fitted models with what they gave when they were stored."""
    X, y, records = pickle.loads((STORED / f"format_{version}.pickle").read_bytes())
    assert len(records) >= len(MODELS)
    for model, probabilities, contexts, score_after_more in records:
        np.testing.assert_allclose(model.predict_proba(X), probabilities, rtol=1e-9)
        assert getattr(model, "contexts_", None) == contexts
        assert repr(clone(model)) == repr(model)
        if score_after_more is not None:
            assert model.partial_fit(X, y).score(X, y) == pytest.approx(score_after_more)
