"""What a field is, and the checks of plain values and arrays."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._encoding import are_characters
from .._utils.checks import check_integer

Attributes = dict[str, Any]
Reader = Callable[[Any, Attributes], Any]  # of a value, given the fields before it


class Field(NamedTuple):
    """How an attribute is read from its stored form, and put into it."""

    read: Reader
    write: Callable[[Any], Any] = lambda value: value
    is_optional: bool = False


def require(condition: Any, fault: str) -> None:
    """Raise unless a condition holds."""
    if not condition:
        raise ValueError(fault)


def read_array(value: Any, dtype: Any, *shape: int | None) -> np.ndarray:
    """An array of a type and a shape, in which None stands for any length."""
    array = np.asanyarray(value).astype(dtype, order="C", casting="safe", copy=False)
    fits = all(n in (None, length) for n, length in zip(shape, array.shape, strict=False))
    require(array.ndim == len(shape) and fits, f"an array has the shape {array.shape}")
    return array


def read_amounts(value: Any, dtype: Any, *shape: int | None) -> np.ndarray:
    array = read_array(value, dtype, *shape)
    require(array.min(initial=0) >= 0 and np.isfinite(array.sum()), "a count is invalid")
    return array


def instance_field(kind: Any, *, is_optional: bool = False) -> Field:
    def read(value: Any, fit: Attributes) -> Any:
        require(isinstance(value, kind), f"the value is a {type(value).__name__}")
        return value

    return Field(read, is_optional=is_optional)


def integer_field(low: int, high: int | None = None) -> Field:
    return Field(lambda value, fit: check_integer("the value", value, low, high))


def write_labels(labels: np.ndarray) -> Any:
    # NumPy crashes on unpickling an array of objects whose length is damaged.
    return labels.tolist() if labels.dtype == object else labels


def read_labels(value: Any, fit: Attributes) -> np.ndarray:
    if isinstance(value, list):
        value = np.fromiter(value, object, len(value))
    labels = read_array(value, value.dtype, None)
    require(0 < len(labels) == len(set(labels.tolist())), "the labels are not distinct")
    return labels


def read_end(value: Any, fit: Attributes) -> Any:
    require(value in set(fit["alphabet_"].tolist()), "the label is not in the alphabet")
    return value


def read_is_text(value: Any, fit: Attributes) -> bool:
    is_possible = not value or are_characters(fit["alphabet_"], fit.get("_end"))
    require(is_possible, "the symbols are not characters")
    return bool(value)


def read_codes(value: Any, fit: Attributes) -> np.ndarray:
    codes = read_amounts(value, np.int64, None)
    require(codes.max(initial=0) < len(fit["alphabet_"]), "a symbol is out of range")
    return codes
