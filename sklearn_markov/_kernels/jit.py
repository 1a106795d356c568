"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

# Casts. numba checks each signed index for wrap-around, so hot loops use unsigned ones.
signed: Callable[[Any], Any] = np.int64
unsigned: Callable[[Any], Any] = np.uint64


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a loop that allocates nothing: its caller passes every array.

    That lets numba leave out reference counting, which otherwise takes most of
    the time in loops that pass arrays to inlined steps.
    """
    return _compile(function, _nrt=False)


def allocating_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a loop that creates lists or arrays."""
    return _compile(function)


def _compile(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile on first use, release the GIL, and cache on disk where possible.

    numba does not notice a change in a step inlined from another file: after
    editing one, delete ``__pycache__``.
    """
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the install nor the home folder is writable
        return numba.njit(**options)(function)


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a step of a hot loop into its callers."""
    return numba.njit(inline="always", error_model="numpy")(function)


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only, contiguous view, so that memory maps need no second compilation."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
