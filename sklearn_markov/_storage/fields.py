"""What each estimator stores, and the check that each field passes on loading.

Kernels do not check their bounds. So whatever decides an index is checked here, even
in a file whose checksum is right: anyone can recompute one.
"""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from .._counting.words import WordCounts
from .._encoding import WeightSums, are_characters
from .._kernels.codes import UNSEEN
from .._kernels.evidence import MAX_CLASS_DEPTH, N_KINDS, ClassTerms
from .._kernels.keys import Packing
from .._kernels.mixing import N_PARTS
from .._kernels.neighbours import Mixes
from .._kernels.validity import are_valid_words, is_valid_tree
from .._tree.interpolated.weights import N_FEATURES
from .._tree.shape import Shape
from .._tree.smooth import SMOOTHINGS
from .._tree.tree import Tree
from .._utils.checks import MAX_DEPTH, check_amount, check_integer
from .._utils.ranges import starts_of

Attributes = dict[str, Any]
Reader = Callable[[Any, Attributes], Any]  # of a value, given the fields before it

_BY_NODE = {"parent": np.int32, "symbol": np.int32, "depth": np.int32, "complete": bool}


class Field(NamedTuple):
    """How an attribute is read from its stored form, and put into it."""

    read: Reader
    write: Callable[[Any], Any] = lambda value: value
    is_optional: bool = False


def require(condition: Any, fault: str) -> None:
    """Raise unless a condition holds."""
    if not condition:
        raise ValueError(fault)


def stored_name(attribute: str) -> str:
    """The key of an attribute in a file."""
    return attribute.strip("_")


def fields_of(cls: type) -> dict[str, Field]:
    """The fields of an estimator's class, or of the one that it derives from."""
    return next(_FIELDS[c.__name__] for c in cls.__mro__[::-1] if c.__name__ in _FIELDS)


def write_fit(cls: type, attributes: Attributes) -> Attributes:
    """The stored form of the fitted attributes; empty for an unfitted estimator."""
    return {
        stored_name(name): field.write(attributes[name])
        for name, field in fields_of(cls).items()
        if name in attributes
    }


def read_fit(cls: type, stored: Attributes, given: Attributes | None = None) -> Attributes:
    """The fitted attributes, each checked, unless it is ``given``."""
    fit = dict(given or {})
    for name, field in fields_of(cls).items() if stored or given else ():
        key = stored_name(name)
        if name not in fit and (key in stored or not field.is_optional):
            try:
                fit[name] = field.read(stored[key], fit)
            except (AttributeError, IndexError, TypeError, ValueError) as error:
                raise ValueError(f"in its {key}, {str(error).rstrip('.')}") from error
    return fit


def _array(value: Any, dtype: Any, *shape: int | None) -> np.ndarray:
    """An array of a type and a shape, in which None stands for any length."""
    array = np.asanyarray(value).astype(dtype, order="C", casting="safe", copy=False)
    fits = all(n in (None, length) for n, length in zip(shape, array.shape, strict=False))
    require(array.ndim == len(shape) and fits, f"an array has the shape {array.shape}")
    return array


def _amounts(value: Any, dtype: Any, *shape: int | None) -> np.ndarray:
    array = _array(value, dtype, *shape)
    require(array.min(initial=0) >= 0 and np.isfinite(array.sum()), "a count is invalid")
    return array


def _instance(kind: Any, *, is_optional: bool = False) -> Field:
    def read(value: Any, fit: Attributes) -> Any:
        require(isinstance(value, kind), f"the value is a {type(value).__name__}")
        return value

    return Field(read, is_optional=is_optional)


def _integer(low: int, high: int | None = None) -> Field:
    return Field(lambda value, fit: check_integer("the value", value, low, high))


def _write_labels(labels: np.ndarray) -> Any:
    # NumPy crashes on unpickling an array of objects whose length is damaged.
    return labels.tolist() if labels.dtype == object else labels


def _labels(value: Any, fit: Attributes) -> np.ndarray:
    if isinstance(value, list):
        value = np.fromiter(value, object, len(value))
    labels = _array(value, value.dtype, None)
    require(0 < len(labels) == len(set(labels.tolist())), "the labels are not distinct")
    return labels


def _end(value: Any, fit: Attributes) -> Any:
    require(value in set(fit["alphabet_"].tolist()), "the label is not in the alphabet")
    return value


def _is_text(value: Any, fit: Attributes) -> bool:
    is_possible = not value or are_characters(fit["alphabet_"], fit.get("_end"))
    require(is_possible, "the symbols are not characters")
    return bool(value)


def _write_shape(shape: Shape) -> Attributes:
    return {name: getattr(shape, name) for name in (*_BY_NODE, "starts", "followers")}


def _unchecked_shape(value: Attributes, size: int) -> Shape:
    n_nodes = len(value["parent"])
    return Shape(
        size=size,
        starts=_array(value["starts"], np.int32, n_nodes + 1),
        followers=_array(value["followers"], np.int32, None),
        **{name: _array(value[name], dtype, n_nodes) for name, dtype in _BY_NODE.items()},
    )


def _require_tree(shape: Shape, counts: np.ndarray | None, first: np.ndarray) -> None:
    is_valid = is_valid_tree(shape.size, tuple(_write_shape(shape).values()), counts, first)
    require(is_valid, "the arrays do not form a context tree")


def _write_tree(tree: Tree) -> Attributes:
    names = ("counts", "first_counts", "is_stated")
    return _write_shape(tree.shape) | {name: getattr(tree, name) for name in names}


def _tree(value: Attributes, fit: Attributes) -> Tree:
    shape = _unchecked_shape(value, len(fit["alphabet_"]))
    counts = _amounts(value["counts"], np.float64, len(shape.followers))
    first_counts = _amounts(value["first_counts"], np.float64, None)
    if len(first_counts) == shape.size:  # as format 1 had them for every symbol
        first_counts = first_counts[shape.seen_symbols]
    tree = Tree(shape, counts, first_counts, bool(value["is_stated"]))
    _require_tree(shape, None if tree.is_stated else counts, first_counts)
    if tree.is_stated:
        require(np.allclose(tree.totals, 1), "probabilities do not sum to 1")
    elif len(counts) and fit.get("_smoothing", 0) in (0, "witten-bell"):
        require(np.diff(shape.starts).all(), "a context has nothing to predict from")
    return tree


def _class_shape(value: Attributes, fit: Attributes) -> Shape:
    n_marks = value["size"] - len(fit["alphabet_"])  # for the start and the end
    require(n_marks in (0, 2), "the tree has another alphabet")
    shape = _unchecked_shape(value, int(value["size"]))
    _require_tree(shape, None, np.empty(0))
    require(not len(shape.opening_nodes), "the tree has openings")
    require(shape.depth[-1] <= fit["depth_"], "the tree is deeper than the weights")
    return shape


def _write_class_shape(shape: Shape) -> Attributes:
    return {name: _compact(array) for name, array in _write_shape(shape).items()} | {
        "size": shape.size
    }


def _compact(array: np.ndarray) -> np.ndarray:
    """Whole numbers of at least 0 in 8 or 16 bits, if they fit."""
    if array.dtype != bool and array.max(initial=0) < 2**16:
        small = array.astype(np.min_scalar_type(int(array.max(initial=0))))
        return small if (small == array).all() else array
    return array


def _write_words(words: WordCounts) -> Attributes:
    return {"keys": words.keys, "counts": words.counts, "depth": words.depth}


def _words(value: Attributes, fit: Attributes) -> WordCounts:
    packing = Packing(len(fit["alphabet_"]))
    depth = check_integer("the depth", value["depth"], 1, MAX_DEPTH)
    dtype = np.float64 if np.asarray(value["counts"]).dtype.kind == "f" else np.uint32
    counts = _amounts(value["counts"], dtype, None)
    keys = _array(value["keys"], np.int64, packing.locate(depth)[0] + 1, len(counts))
    require(counts.all() and are_valid_words(keys, packing, depth), "a word is invalid")
    return WordCounts(keys, counts, packing.size, depth)


def _codes(value: Any, fit: Attributes) -> np.ndarray:
    codes = _amounts(value, np.int64, None)
    require(codes.max(initial=0) < len(fit["alphabet_"]), "a symbol is out of range")
    return codes


def _weight_sums(value: Attributes, fit: Attributes) -> WeightSums:
    symbols = _codes(value["symbols"], fit)
    squares = _amounts(value["squares"], np.float64, len(symbols))
    return WeightSums(symbols, squares, bool(value["is_sampled"]))


def _prior_settings(value: Any, fit: Attributes) -> tuple[int, float | None, bool]:
    max_depth, beta, skip_initial = value
    max_depth = check_integer("max_depth", max_depth, 0)
    require(max(max_depth, 1) == fit["_words"].depth, "max_depth is not that of the counts")
    require(beta is None or 0.5 <= beta < 1, "beta is out of range")
    return max_depth, beta, bool(skip_initial)


def _mixing_coef(value: Any, fit: Attributes) -> np.ndarray:
    coef = _array(value, np.float64, N_PARTS, N_FEATURES)
    require(np.abs(coef).max() < 1e6 and len(fit["_tree"].counts), "a weight is invalid")
    return coef


def _model(value: Any, fit: Attributes) -> Any:
    own = vars(value) if hasattr(value, "__dict__") else {}
    require(isinstance(own.get("_tree"), Tree), "an estimator is not a fitted model")
    are_same = own["alphabet_"].tolist() == fit["alphabet_"].tolist()
    require(are_same, "an estimator has another alphabet")
    return value


def _class_models(value: Any, fit: Attributes) -> list[Any]:
    require(
        len(value) == len(fit["classes_"]), "the classes and the models differ in number"
    )
    if not isinstance(value[0], list):  # format 1 had whole models
        return [_model(model, fit) for model in value]
    shared = {name: fit[name] for name in _INPUT if name in fit}
    for model, stored in value:
        require("VLMC" in (c.__name__ for c in type(model).__mro__), "a model is no VLMC")
        vars(model).update(read_fit(type(model), stored, shared))
    return [model for model, _ in value]


def _write_class_models(models: list[Any]) -> list[Any]:
    """Each unfitted, with its fit but not the alphabet, which would be in every one."""
    return [
        [
            type(model)(**model.get_params(deep=False)),
            write_fit(
                type(model), {k: v for k, v in vars(model).items() if k not in _INPUT}
            ),
        ]
        for model in models
    ]


def _by_class(value: Any, fit: Attributes) -> np.ndarray:
    return _array(value, np.float64, len(fit["classes_"]))


def _coef(value: Any, fit: Attributes) -> np.ndarray:
    return _array(value, np.float64, fit["depth_"] + 1, N_KINDS)


def _class_coef(value: Any, fit: Attributes) -> np.ndarray:
    return _array(value, np.float64, len(fit["classes_"]), fit["coef_"].size + 1)


def _errors(value: Any, fit: Attributes) -> list[np.ndarray]:
    (shared, by_class), n_weights = value, fit["coef_"].size
    return [
        _array(shared, float, n_weights, None),
        _array(by_class, float, n_weights + 2, None),
    ]


def _weights(value: Any, fit: Attributes) -> list[np.ndarray]:
    readers = zip((_coef, _class_coef, _by_class), value, strict=False)
    return [read(array, fit) for read, array in readers] + _errors(value[3:], fit)


def _lengths(value: Any, fit: Attributes) -> np.ndarray:
    lengths = _amounts(value, np.int64, None)
    require(len(lengths) and lengths.min() > 0, "a length is invalid")
    return lengths


def _slots(value: Attributes, n_terms: int, fit: Attributes) -> ClassTerms:
    n_slots = _amounts(value["n_slots"], np.int32, n_terms)
    classes, starts = (
        _amounts(value["classes"], np.int32, n_slots.sum()),
        starts_of(n_slots),
    )
    require(classes.max(initial=0) < len(fit["classes_"]), "a class is out of range")
    return ClassTerms(starts, classes, _amounts(value["amounts"], float, len(classes), 2))


def _terms(value: Attributes, fit: Attributes) -> ClassTerms:
    return _slots(value, len(fit["_shape"]) + len(fit["_shape"].followers), fit)


def _write_slots(terms: ClassTerms) -> Attributes:
    arrays = {
        "n_slots": np.diff(terms.starts),
        "classes": terms.classes,
        "amounts": terms.amounts,
    }
    return {name: _compact(array) for name, array in arrays.items()}


def _classifier(value: Any, fit: Attributes) -> Any:
    own = vars(value)
    are_same = all(
        own[name].tolist() == fit[name].tolist() for name in ("alphabet_", "classes_")
    )
    require("_terms" in own and are_same, "the classifier is another")
    return value


def _fold_models(value: Any, fit: Attributes) -> list[Any]:
    require(len(value) == len(fit["_folds"][1]) + 1, "a fold has no model")
    return [_model(model, fit) for model in value]


def _components(value: Any, fit: Attributes) -> list[Any]:
    require(len(value) == fit["n_components_"], "a component has no model")
    return [_model(model, fit) for model in value]


def _folds(value: Any, fit: Attributes) -> list[np.ndarray]:
    (ranks, cuts), n_codes = value, len(fit["alphabet_"]) + UNSEEN + 1
    require("_end" in fit, "there is no end symbol")
    return [_array(ranks, np.int64, n_codes), _array(cuts, np.uint64, None)]


def _reference(value: Any, fit: Attributes) -> list[Any]:
    (starts, rows, roots, weights), log_lengths = value
    starts = _amounts(starts, np.int32, len(fit["alphabet_"]) + 1)
    rows, weights = _amounts(rows, np.int32, starts.max()), _amounts(weights, float, None)
    require(rows.max() < len(weights) and weights.all(), "a sequence is out of range")
    mixes = Mixes(starts, rows, _amounts(roots, float, len(rows)), weights)
    return [mixes, _amounts(log_lengths, float, None)]


def _references(value: Any, fit: Attributes) -> list[Any]:
    require(len(value) == len(fit["estimators_"]), "a fold has no reference")
    return [_reference(own, fit) for own in value]


def _scales(value: Any, fit: Attributes) -> list[np.ndarray]:
    (knots, medians, spreads), n_measures = value, len(fit["_is_used"])
    tables = [
        _amounts(table, float, len(knots), n_measures) for table in (medians, spreads)
    ]
    return [_amounts(knots, float, None), *tables]


_INPUT = {
    "alphabet_": Field(_labels, _write_labels),
    "_is_closed": _instance(bool),
    "_end": Field(_end, is_optional=True),
    "_is_text": Field(_is_text),
    "_categories": _instance(tuple, is_optional=True),
    "_columns": _instance(tuple, is_optional=True),
    "_weighted_input": _instance(int, is_optional=True),
    "n_features_in_": _instance(Integral, is_optional=True),
}
_MODEL = _INPUT | {
    "_smoothing": Field(lambda value, fit: check_amount("the value", value, SMOOTHINGS)),
    "_tree": Field(_tree, _write_tree),
    "_terminal": Field(_codes, is_optional=True),
    "_weight_sums": Field(_weight_sums, WeightSums._asdict, is_optional=True),
    "depth_": _integer(0),
    "n_parameters_": _integer(0),
    "log_likelihood_": _instance(Real),
}
_CLASSIFIER = _INPUT | {
    "classes_": Field(_labels, _write_labels),
    "class_log_prior_": Field(_by_class),
}
_FIELDS = {
    "MarkovChain": {**_MODEL, "_words": Field(_words, _write_words, is_optional=True)},
    "VLMC": {
        **_MODEL,
        "_words": Field(_words, _write_words, is_optional=True),
        "cutoff_": _instance(Real),
        "renewal_": _instance(tuple, is_optional=True),
    },
    "BayesianContextTree": {
        **_MODEL,
        "_words": Field(_words, _write_words),
        "_settings": Field(_prior_settings),
        "log_evidence_": _instance(Real),
        "map_log_posterior_": _instance(Real),
    },
    "MarkovOrderSelector": {
        **_MODEL,
        "order_": _integer(0, MAX_DEPTH),
        "max_order_": _integer(0, MAX_DEPTH),
        "at_max_order_": _instance(bool),
        "level_": _instance(Real),
        "results_": _instance(dict),
        "best_estimator_": Field(_model),
    },
    "InterpolatedMarkovModel": {
        **_INPUT,
        "_tree": Field(_tree, _write_tree),
        "_terminal": Field(_codes),
        "_coef": Field(_mixing_coef),
        "depth_": _integer(0),
    },
    "MarkovMixture": {
        **_INPUT,
        "n_components_": _integer(1),
        "estimators_": Field(_components),
        "weights_": Field(lambda value, fit: _amounts(value, float, fit["n_components_"])),
        "n_parameters_": _integer(0),
        "results_": _instance(dict),
        "converged_": _instance(bool),
        "n_iter_": _integer(0),
        "_total_weight": _instance(Real),
        "lower_bound_": _instance(Real),
    },
    "MarkovImputer": {**_INPUT, "estimator_": Field(_model)},
    "MarkovOutlierDetector": {
        **_INPUT,
        "offset_": _instance(Real),
        "_folds": Field(_folds, list),
        "estimators_": Field(_fold_models),
        "_references": Field(_references, lambda folds: [[list(a), b] for a, b in folds]),
        "_is_used": Field(lambda value, fit: _array(value, bool, 5)),
        "_scales": Field(_scales, list),
        "_calibration": Field(lambda value, fit: _array(value, float, 2, None)),
    },
    "VLMCClassifier": {
        **_CLASSIFIER,
        "class_count_": Field(_by_class),
        "estimators_": Field(_class_models, _write_class_models),
    },
    "VLMCClassifierCV": {
        **_CLASSIFIER,
        "depth_": _integer(0, MAX_CLASS_DEPTH),
        "coef_": Field(_coef),
        "class_coef_": Field(_class_coef),
        "intercept_": Field(_by_class),
        "_errors": Field(_errors),
        "_any_length": Field(_weights),
        "_lengths": Field(_lengths),
        "_familiarity": Field(lambda value, fit: _array(value, np.float64, 2)),
        "_n_sequences": Field(_by_class),
        "_shape": Field(_class_shape, _write_class_shape),
        "_terms": Field(_terms, _write_slots),
        "_places": Field(lambda value, fit: _amounts(value, np.int64, None), _compact),
        "_placed": Field(
            lambda value, fit: _slots(value, len(fit["_places"]), fit), _write_slots
        ),
    },
    "MarkovTargetEncoder": {
        **_INPUT,
        "classes_": Field(_labels, _write_labels),
        "classifier_": Field(_classifier),
    },
}
PRIVATE_ATTRIBUTES = {name for f in _FIELDS.values() for name in f if name.startswith("_")}
