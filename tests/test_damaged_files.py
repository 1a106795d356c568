"""A damaged or edited file raises on loading, and never reaches a kernel."""

import copy
import io
import pickle
import pickletools
import zipfile
from contextlib import suppress

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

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
from sklearn_markov._storage.state import digest

X, Y = ["SabE", "SbE", "SaabE", "Sba"] * 20, [0, 1, 1, 0] * 20
MODELS = [
    MarkovChain(2, end="E"),
    MarkovChain(25, smoothing=0),
    VLMC(max_depth=3, smoothing="witten-bell"),
    BayesianContextTree(3),
    MarkovOrderSelector("bic"),
    VLMCClassifier(),
    VLMCClassifierCV(2),
    InterpolatedMarkovModel(2),
    MarkovImputer(),
    MarkovMixture(n_init=1, random_state=0),
    MarkovOutlierDetector(MarkovChain()),
]
DAMAGED = "damaged or has been edited"


@pytest.fixture(scope="module")
def fitted():
    stated = VLMC.from_contexts({"S": {"a": 1}, "a": {"S": 0.5, "a": 0.5}}, initial="S")
    return [*(clone(model).fit(X, Y) for model in MODELS), stated]


def loaded(model, state, *, forged=False):
    """With ``forged``, the checksum is made to match, so only the structure can object."""
    if forged:
        state = state | {"digest": digest(state["parameters"], state["fit"])}
    restored = type(model).__new__(type(model))
    restored.__setstate__(state)
    return restored


def places(part):
    for key, value in part.items():
        yield from places(value) if isinstance(value, dict) else [(part, key)]


def use(model):
    new = [*X[:4], ["S", None, "b", "?", "a"], ""]
    for name in ("predict_proba", "pvalues", "gap_probabilities"):
        if hasattr(model, name):
            getattr(model, name)(new)
    if hasattr(model, "sample"):
        model.score_samples(new)
        model.sample(3, 20, random_state=0)
    if hasattr(model, "context_table"):
        model.context_table()
    if hasattr(model, "partial_fit"):
        model.partial_fit(X, Y)


@pytest.mark.compiled
def test_a_flipped_bit_in_any_array_of_a_pickle(fitted):
    generator = np.random.default_rng(0)
    for model in fitted:
        stored = pickle.dumps(model, protocol=4)
        blocks = [
            (stored.index(value, at), len(value))
            for _, value, at in pickletools.genops(stored)
            if isinstance(value, bytes) and len(value) > 1
        ]
        assert len(blocks) >= 8
        for start, length in blocks:
            damaged = bytearray(stored)
            damaged[start + generator.integers(length)] ^= 1 << generator.integers(8)
            with pytest.raises(ValueError, match=DAMAGED):
                pickle.loads(damaged)


@pytest.mark.compiled
def test_an_edited_skops_file(fitted):
    skops = pytest.importorskip("skops.io")
    source = zipfile.ZipFile(io.BytesIO(skops.dumps(fitted[2])))
    arrays = [name for name in source.namelist() if name.endswith(".npy")]
    assert len(arrays) >= 10
    for edited in arrays:
        array, content, file = np.load(source.open(edited)), io.BytesIO(), io.BytesIO()
        at = min(3, array.size - 1)
        array.flat[at] = ~array.flat[at] if array.dtype == bool else 2**30
        np.save(content, array)
        with zipfile.ZipFile(file, "w") as archive:
            for name in source.namelist():
                archive.writestr(
                    name, content.getvalue() if name == edited else source.read(name)
                )
        with pytest.raises(ValueError, match=DAMAGED):
            skops.loads(file.getvalue(), trusted=["sklearn_markov.VLMC"])


def test_an_edited_memory_map(fitted, tmp_path):
    joblib.dump(fitted[0], tmp_path / "model")
    starts = joblib.load(tmp_path / "model", mmap_mode="r+")._tree.shape.starts
    starts[3] = 2**30
    starts.flush()
    with pytest.raises(ValueError, match=DAMAGED):
        joblib.load(tmp_path / "model", mmap_mode="r")


@pytest.mark.parametrize(
    ("record", "array", "index", "value"),
    [
        ("tree", "starts", 3, 2**30),
        ("tree", "starts", -1, 0),
        ("tree", "parent", 2, 2),
        ("tree", "parent", 1, -1),
        ("tree", "symbol", 2, 0),
        ("tree", "symbol", -1, 99),
        ("tree", "depth", -1, 1),
        ("tree", "complete", -1, True),
        ("tree", "followers", 0, -1),
        ("tree", "followers", -1, 4),
        ("tree", "counts", 0, np.nan),
        ("tree", "counts", -1, 0),
        ("tree", "counts", -1, 1e6),
        ("words", "keys", (0, 0), 2**62),
        ("words", "keys", (0, -1), 2**63 - 1),
        ("words", "counts", 0, 0),
    ],
)
def test_structure_is_checked_even_under_a_right_checksum(
    fitted, record, array, index, value
):
    state = copy.deepcopy(fitted[0].__getstate__())
    assert loaded(fitted[0], state, forged=True).contexts_ == fitted[0].contexts_
    state["fit"][record][array][index] = value
    with pytest.raises(ValueError, match=f"{DAMAGED}: in its {record}"):
        loaded(fitted[0], state, forged=True)


def test_any_changed_value_fails_the_checksum(fitted):
    for model in fitted:
        state = copy.deepcopy(model.__getstate__())
        for part, key in [*places(state["fit"]), *places(state["parameters"])]:
            part[key], value = "changed", part[key]
            with pytest.raises(ValueError, match="checksum"):
                loaded(model, state)
            part[key] = value


@pytest.mark.parametrize("state", [None, {}, {"_format": 0}, {"_format": 1, "_tree": 3}])
def test_states_that_are_none_of_ours(state):
    with pytest.raises(ValueError, match=DAMAGED):
        loaded(VLMC(), state)


@settings(max_examples=400)
@given(st.data())
def test_a_forged_file_is_refused_or_safe_to_use(fitted, data):
    """The suite also runs this with bounds checks, which raise IndexError."""
    model = data.draw(st.sampled_from(fitted))
    state = copy.deepcopy(model.__getstate__())
    part, key = data.draw(st.sampled_from(list(places(state["fit"]))))
    value, number = part[key], data.draw(st.sampled_from([-1, 0, 1, 2, 3, 4, 5, 99, 2**30]))
    edit = data.draw(st.sampled_from(["element"] * 4 + ["shorten", "replace", "delete"]))
    if edit == "element" and isinstance(value, np.ndarray):
        value.flat[data.draw(st.integers(0, value.size - 1))] = np.int64(number).astype(
            value.dtype
        )
    elif edit == "shorten" and isinstance(value, np.ndarray | list):
        part[key] = value[:-1]
    elif edit == "delete":
        del part[key]
    else:
        part[key] = number
    with suppress(ValueError), np.errstate(all="ignore"):
        use(loaded(model, state, forged=True))
