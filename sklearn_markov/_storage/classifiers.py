"""The fields of the classifiers: weights, and counts by class."""

from typing import Any

import numpy as np

from .._kernels.evidence import N_KINDS, ClassTerms
from .._tree.shape import Shape
from .._utils.ranges import starts_of
from .models import require_tree, unchecked_shape, write_shape
from .values import Attributes, read_amounts, read_array, require


def read_class_shape(value: Attributes, fit: Attributes) -> Shape:
    n_marks = value["size"] - len(fit["alphabet_"])  # for the start and the end
    require(n_marks in (0, 2), "the tree has another alphabet")
    shape = unchecked_shape(value, int(value["size"]))
    require_tree(shape, None, np.empty(0))
    require(not len(shape.opening_nodes), "the tree has openings")
    require(shape.depth[-1] <= fit["depth_"], "the tree is deeper than the weights")
    return shape


def write_class_shape(shape: Shape) -> Attributes:
    return {name: compact(array) for name, array in write_shape(shape).items()} | {
        "size": shape.size
    }


def compact(array: np.ndarray) -> np.ndarray:
    """Whole numbers of at least 0 in 8 or 16 bits, if they fit."""
    if array.dtype != bool and array.max(initial=0) < 2**16:
        small = array.astype(np.min_scalar_type(int(array.max(initial=0))))
        return small if (small == array).all() else array
    return array


def read_by_class(value: Any, fit: Attributes) -> np.ndarray:
    return read_array(value, np.float64, len(fit["classes_"]))


def read_coef(value: Any, fit: Attributes) -> np.ndarray:
    return read_array(value, np.float64, fit["depth_"] + 1, N_KINDS)


def read_class_coef(value: Any, fit: Attributes) -> np.ndarray:
    return read_array(value, np.float64, len(fit["classes_"]), fit["coef_"].size + 1)


def read_errors(value: Any, fit: Attributes) -> list[np.ndarray]:
    (shared, by_class), n_weights = value, fit["coef_"].size
    return [
        read_array(shared, float, n_weights, None),
        read_array(by_class, float, n_weights + 2, None),
    ]


def read_weights(value: Any, fit: Attributes) -> list[np.ndarray]:
    readers = zip((read_coef, read_class_coef, read_by_class), value, strict=False)
    return [read(array, fit) for read, array in readers] + read_errors(value[3:], fit)


def read_lengths(value: Any, fit: Attributes) -> np.ndarray:
    lengths = read_amounts(value, np.int64, None)
    require(len(lengths) and lengths.min() > 0, "a length is invalid")
    return lengths


def read_slots(value: Attributes, n_terms: int, fit: Attributes) -> ClassTerms:
    n_slots = read_amounts(value["n_slots"], np.int32, n_terms)
    classes = read_amounts(value["classes"], np.int32, n_slots.sum())
    starts = starts_of(n_slots)
    require(classes.max(initial=0) < len(fit["classes_"]), "a class is out of range")
    return ClassTerms(
        starts, classes, read_amounts(value["amounts"], float, len(classes), 2)
    )


def read_terms(value: Attributes, fit: Attributes) -> ClassTerms:
    return read_slots(value, len(fit["_shape"]) + len(fit["_shape"].followers), fit)


def write_slots(terms: ClassTerms) -> Attributes:
    arrays = {
        "n_slots": np.diff(terms.starts),
        "classes": terms.classes,
        "amounts": terms.amounts,
    }
    return {name: compact(array) for name, array in arrays.items()}


def read_classifier(value: Any, fit: Attributes) -> Any:
    own = vars(value)
    are_same = all(
        own[name].tolist() == fit[name].tolist() for name in ("alphabet_", "classes_")
    )
    require("_terms" in own and are_same, "the classifier is another")
    return value
