import inspect
import io
import pickle
import pickletools
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pytest
from scipy.special import softmax
from sklearn.base import clone

import sklearn_markov
from sklearn_markov import (
    VLMC,
    BayesianContextTree,
    InterpolatedMarkovModel,
    MarkovChain,
    MarkovImputer,
    MarkovMixture,
    MarkovOrderSelector,
    MarkovOutlierDetector,
    VLMCClassifier,
    VLMCClassifierCV,
)
from sklearn_markov._storage.state import FORMAT, digest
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
    InterpolatedMarkovModel(3),
    MarkovOrderSelector(max_order=2, random_state=0),
    VLMCClassifier(max_depth=3),
    VLMCClassifierCV(3),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=repr)


def unmoderated(model, X):
    """The probabilities that format 1's release gave."""
    if isinstance(model, VLMCClassifier):
        return softmax(model.predict_joint_log_proba(X), axis=1)
    return model.predict_proba(X)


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
@pytest.mark.parametrize(
    ("estimator", "method"),
    [
        (MarkovOutlierDetector(), "pvalues"),
        (MarkovMixture(estimator=VLMC()), "predict_proba"),
        (MarkovImputer(MarkovChain(2)), "transform"),
    ],
)
def test_round_trip_around_a_model(estimator, method, store, tmp_path):
    X = [[*x[:9], None, *x[9:]] for x in texts(30)[0]]
    estimator = clone(estimator).fit(X)
    restored = store(estimator, tmp_path / "model")
    assert vars(restored).keys() == vars(estimator).keys()
    np.testing.assert_array_equal(*(getattr(e, method)(X) for e in (restored, estimator)))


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


@pytest.mark.parametrize("cls", list(dict.fromkeys(map(type, MODELS))), ids=repr)
def test_a_public_name_does_not_hide_the_source(cls):
    assert cls.__module__ == "sklearn_markov"
    assert inspect.getsource(cls).startswith(f"class {cls.__name__}(")


@every_way
def test_openings_ends_and_stated_models_round_trip(store, tmp_path):
    X = [["S", 1, 2], ["S", 2]] * 50
    stated = VLMC.from_contexts({"S": {1: 1}, 1: {1: 0.5, 2: 0.5}}, initial="S", end=2)
    for model in (VLMC(end=("the", "end")).fit(X), stated):
        restored = store(model, tmp_path / f"model{len(model.alphabet_)}")
        assert restored.predict([[]]).tolist() == ["S"]
        np.testing.assert_array_equal(restored.score_samples(X), model.score_samples(X))


def test_values_that_skops_returns_changed_are_no_damage():
    skops = pytest.importorskip("skops.io")
    X, letters = ["aab", "abb"] * 10, np.array([[b"a", b"b", b"c"]] * 9)
    models = [
        VLMCClassifierCV(class_weight={False: 1, True: 2}).fit(X, [False, True] * 10),
        MarkovChain(alphabet=list(letters[0]), end=letters[0, 2]).fit(letters),
        VLMC(np.longdouble(2), smoothing=np.longdouble(1)).fit(X),
        BayesianContextTree(np.int8(2), beta=np.float32(0.7)).fit(X),
        MarkovChain().fit([np.arange(9).astype("M8[D]")[[0, 1, 0]]]),
    ]
    for model in models:
        stored = skops.dumps(model)
        restored = skops.loads(stored, trusted=skops.get_untrusted_types(data=stored))
        assert restored.alphabet_.tolist() == model.alphabet_.tolist()


class Subclass(VLMC):
    def __init__(self, name, depth=2):
        super().__init__(max_depth=depth)
        self.name, self.depth = name, depth


def test_subclasses_unfitted_models_and_attributes_of_users_round_trip():
    model = Subclass("mine")
    model.note = ["kept"]
    assert vars(pickle.loads(pickle.dumps(model))) == vars(model) | {"_cache": {}}
    restored = pickle.loads(pickle.dumps(model.fit(["aab" * 9])))
    assert (restored.name, restored.note, restored.max_depth) == ("mine", ["kept"], 2)
    assert restored.contexts_ == model.contexts_


def test_a_missing_parameter_takes_its_default_and_an_unknown_one_is_refused():
    state = MarkovChain(2, smoothing=0).fit(["abab"]).__getstate__()
    del state["parameters"]["smoothing"]
    restored = MarkovChain.__new__(MarkovChain)
    restored.__setstate__(state | {"digest": digest(state["parameters"], state["fit"])})
    assert restored.get_params() == MarkovChain(2).get_params()
    state["parameters"]["colour"] = "red"
    with pytest.raises(ValueError, match=r"colour.*Upgrade"):
        restored.__setstate__(state | {"digest": digest(state["parameters"], state["fit"])})


def test_memory_maps_are_not_copied(tmp_path):
    restored = through_memory_map(MarkovChain(2).fit(texts(99)[0]), tmp_path / "model")
    for array in (restored._tree.counts, restored._tree.parent, restored._words.keys):
        assert isinstance(array, np.memmap)


def test_newer_format_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sklearn_markov._storage.state.FORMAT", 99)
        stored = pickle.dumps(MarkovChain().fit(["abab"]))
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        pickle.loads(stored)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_models_of_every_released_format_open_whole(version):
    """A fixture holds fitted models with what they gave when they were stored."""
    X, y, records = pickle.loads((STORED / f"format_{version}.pickle").read_bytes())
    assert len(records) >= len(MODELS)
    for model, probabilities, contexts, score_after_more in records:
        found = unmoderated(model, X) if version == 1 else model.predict_proba(X)
        np.testing.assert_allclose(found, probabilities, rtol=1e-9)
        assert getattr(model, "contexts_", None) == contexts
        assert repr(clone(model)) == repr(model)
        if score_after_more is not None:
            assert model.partial_fit(X, y).score(X, y) == pytest.approx(score_after_more)


def test_format_1_keeps_its_contexts_counts_and_predictions():
    """These models had many short sequences, gaps, weights and seven symbols."""
    X, _, records = pickle.loads((STORED / "format_1_events.pickle").read_bytes())
    whole = [x for x in X if None not in x]
    for model, scores, table in records:
        restored = pickle.loads(pickle.dumps(model))  # now in the present format
        found = getattr(restored, "score_samples", partial(unmoderated, restored))(whole)
        np.testing.assert_allclose(found, scores, rtol=1e-9)
        for name, column in table.items():
            assert restored.context_table()[name].tolist() == column


def test_a_model_of_format_1_learns_starts_from_its_next_part():
    X, _, records = pickle.loads((STORED / "format_1_events.pickle").read_bytes())
    whole, chain = [x for x in X if None not in x], records[0][0]
    expected = MarkovChain(2).fit(whole + whole[:9]).predict_proba([[], *whole])
    assert chain.predict_proba([[]]).max() < 0.5 < expected[0].max()
    np.testing.assert_allclose(
        chain.partial_fit(whole[:9]).predict_proba([[], *whole]), expected
    )
