"""Checks of parameters, and the limits past which a request is refused."""

import math
import os
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

MAX_DEPTH = 1_000
MAX_RANKS = 1_000
MAX_SURROGATES = 10_000_000
MAX_SYMBOLS = 2_000_000_000  # positions are 32-bit
MEMORY_VARIABLE = "SKLEARN_MARKOV_MAX_GB"
_DEFAULT_GIGABYTES = 4


def memory_limit() -> float:
    """The most bytes that one step may take."""
    return 1e9 * float(os.environ.get(MEMORY_VARIABLE, _DEFAULT_GIGABYTES))


def require_memory(n_bytes: float, what: str, fix: str) -> None:
    """Refuse a step before it allocates more than the limit."""
    if n_bytes > (limit := memory_limit()):
        raise ValueError(
            f"{what} would need about {n_bytes / 1e9:,.1f} GB, above the limit of "
            f"{limit / 1e9:g} GB. {fix}, or raise the limit with the environment variable "
            f"{MEMORY_VARIABLE}."
        )


def check_integer(name: str, value: Any, low: int, high: int | None = None) -> int:
    """Return ``value`` if it is a whole number in the range, ends included."""
    if not _is_number(value, Integral, min_val=low):
        raise ValueError(f"{name} must be an integer of at least {low}, got {value!r}.")
    if high is not None and int(value) > high:
        raise ValueError(
            f"{name}={value} is above the limit of {high:,}. Use a smaller {name}."
        )
    return int(value)


def check_depth(name: str, value: Any) -> int | None:
    """Return a depth within the limit, or None for ``"auto"``."""
    if isinstance(value, Real):
        return check_integer(name, value, 0, MAX_DEPTH)
    if not isinstance(value, str) or value != "auto":
        raise ValueError(f"{name} must be an integer or 'auto', got {value!r}.")
    return None


def check_jobs(value: Any) -> int | None:
    """Return ``n_jobs`` if joblib would take it."""
    if value is not None and not (isinstance(value, Integral) and value):
        raise ValueError(
            f"n_jobs must be None, a number of workers, or -1 for all cores; got {value!r}."
        )
    return value and int(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Return ``value`` if it is one of the named choices."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {list(choices)}, got {value!r}.")
    return value


def check_amount(name: str, value: Any, choices: Collection[str] = ()) -> float | str:
    """Return ``value`` if it is a finite number of at least 0, or a named choice."""
    if isinstance(value, str) and value in choices:
        return value
    if _is_number(value, Real, min_val=0, max_val=math.inf, include_boundaries="left"):
        return float(value)
    others = f" or one of {list(choices)}" if choices else ""
    raise ValueError(
        f"{name} must be a finite number of at least 0{others}, got {value!r}."
    )


def check_fraction(name: str, value: Any) -> float:
    """Return ``value`` if it lies strictly between 0 and 1."""
    if not _is_number(value, Real, min_val=0, max_val=1, include_boundaries="neither"):
        raise ValueError(f"{name} must be a number between 0 and 1, got {value!r}.")
    return float(value)


def check_positive(name: str, value: Any) -> float:
    """Return ``value`` if it is a finite number above 0."""
    if not _is_number(
        value, Real, min_val=0, max_val=math.inf, include_boundaries="neither"
    ):
        raise ValueError(f"{name} must be above 0 and finite, got {value!r}.")
    return float(value)


def are_probabilities(row: np.ndarray) -> bool:
    """Whether numbers are a distribution, but for rounding to the decimals they have."""
    if abs(row.sum() - 1) < 1e-6:
        return bool(row.min() >= 0)
    places = next((n for n in range(2, 6) if np.allclose(row.round(n), row, 0, 1e-7)), 6)
    rounding = min(np.count_nonzero(row) * 10.0**-places / 2, 0.05)
    return bool(row.min() >= 0 and abs(row.sum() - 1) < rounding - 1e-9)


def _is_number(value: Any, kind: type, **bounds: Any) -> bool:
    """``check_scalar`` as a question, so that each message can name its own choices."""
    try:
        check_scalar(value, "value", kind, **bounds)
    except (TypeError, ValueError):
        return False
    return value == value and not isinstance(value, bool)  # it lets NaN and True pass
