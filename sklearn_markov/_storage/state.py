"""The state that pickle, joblib and skops store for an estimator.

It is a dict of ``_format``, ``parameters``, ``fit`` (the fields of the class, or
none), a ``digest`` of those two, and ``other``: attributes that users or scikit-learn
have set.
"""

import inspect
import json
import zlib
from functools import cache
from typing import Any

import numpy as np

from .fields import fields_of, read_fit, stored_name, write_fit
from .format_1 import upgrade
from .values import Attributes, require

FORMAT = 2


def write_state(estimator: Any) -> Attributes:
    """The state of an estimator, in plain containers and arrays."""
    cls: type = type(estimator)
    attributes = vars(estimator)
    parameters = {name: attributes[name] for name in _defaults(cls) if name in attributes}
    fit = write_fit(cls, attributes)
    return {
        "_format": FORMAT,
        "parameters": parameters,
        "fit": fit,
        "digest": digest(parameters, fit),
        "other": _others(cls, attributes),
    }


def read_state(cls: type, state: Any) -> Attributes:
    """The attributes of a stored estimator. A state that fails a check raises."""
    version = state.get("_format") if isinstance(state, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise ValueError(
            f"This {cls.__name__} was stored in format {version}, and this version of "
            f"sklearn_markov reads formats up to {FORMAT}. Upgrade sklearn_markov to "
            "open it."
        )
    try:
        require(version in (1, FORMAT), "its format number is missing or unknown")
        parameters, fit, other = _parts(cls, state)
        attributes = _others(cls, other) | _defaults(cls) | parameters | read_fit(cls, fit)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(
            f"This stored {cls.__name__} is damaged or has been edited: {cause}. Get "
            "another copy of the file, or fit the model again."
        ) from error
    if unknown := parameters.keys() - _defaults(cls).keys():
        raise ValueError(
            f"This {cls.__name__} was stored with the parameters {sorted(unknown)}, which "
            "this version of sklearn_markov lacks. Upgrade sklearn_markov to open it."
        )
    return attributes


def digest(parameters: Attributes, fit: Attributes) -> int:
    """A checksum of the numbers, strings and arrays, whichever library stored them."""
    # Other parameters are the user's own objects, which skops may not return exactly.
    plain = {k: v for k, v in parameters.items() if isinstance(v, int | float | str | None)}
    return zlib.crc32(json.dumps([plain, fit], default=_plain, skipkeys=True).encode())


def _parts(cls: type, state: Attributes) -> tuple[Attributes, Attributes, Attributes]:
    if state["_format"] == 1:
        other = upgrade(state)
        parameters = {name: other[name] for name in _defaults(cls) if name in other}
        fit = {stored_name(name): other[name] for name in fields_of(cls) if name in other}
        return parameters, fit, other
    parameters, fit = state["parameters"], state["fit"]
    require(state["digest"] == digest(parameters, fit), "its checksum does not match")
    return parameters, fit, state["other"]


def _others(cls: type, attributes: Attributes) -> Attributes:
    known = {*_defaults(cls), *fields_of(cls), "_cache"}
    return {name: value for name, value in attributes.items() if name not in known}


@cache
def _defaults(cls: type) -> Attributes:
    """The default of each parameter, with those that a subclass does not pass on."""
    return {
        name: parameter.default
        for owner in reversed(cls.__mro__)
        for name, parameter in inspect.signature(owner.__init__).parameters.items()  # type: ignore[misc]
        if parameter.default is not parameter.empty
    }


def _plain(value: Any) -> Any:
    """What stands for a value that JSON cannot write."""
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, np.floating | np.integer | np.bool_):
        return value.astype(float).item()
    if isinstance(value, np.ndarray):
        if value.dtype.hasobject:
            return value.tolist()
        array = np.ascontiguousarray(value, value.dtype.newbyteorder("<"))
        return (
            array.dtype.str,
            array.shape,
            zlib.crc32(array.reshape(-1).view(np.uint8).data),
        )
    # A model inside another has its own checksum; this much pins it to its place.
    return getattr(value, "__dict__", {}).get("log_likelihood_")
