"""Sharing one pass over the data among threads.

An estimator sets their number for the length of a call, as for OpenMP. The passes take
milliseconds and write to common arrays, so they cannot go through joblib, which may use
other processes and looks for results every 10 ms.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise
from typing import TypeVar

import numpy as np
from joblib import cpu_count
from joblib.parallel import get_active_backend
from numpy.typing import DTypeLike

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

LEAST_SHARE = 100_000  # symbols; fewer take less time than starting a thread
_n_jobs: ContextVar[int | None] = ContextVar("n_jobs", default=1)  # so 1 in a new thread


@contextmanager
def using_threads(n_jobs: int | None) -> Iterator[None]:
    """Allow as many threads as ``n_jobs`` means in joblib."""
    token = _n_jobs.set(n_jobs)
    try:
        yield
    finally:
        _n_jobs.reset(token)


def n_threads(n_symbols: float) -> int:
    """How many threads share the work on some symbols."""
    if n_symbols < 2 * LEAST_SHARE:
        return 1
    n_jobs = _n_jobs.get() or get_active_backend()[1] or 1
    allowed = n_jobs if n_jobs > 0 else max(cpu_count() + 1 + n_jobs, 1)
    return int(min(allowed, n_symbols // LEAST_SHARE))


def in_threads(
    function: Callable[[_Item], _Result], items: Iterable[_Item], n_symbols: float
) -> list[_Result]:
    """Map a function over some items, whose work together is that on some symbols."""
    items = list(items)
    n_workers = min(n_threads(n_symbols), len(items))
    if n_workers <= 1:
        return list(map(function, items))
    with ThreadPoolExecutor(n_workers) as pool:
        return list(pool.map(function, items))


def in_shares(function: Callable[[int, int], _Result], bounds: np.ndarray) -> list[_Result]:
    """Call ``function(lo, hi)`` on runs of sequences that have about as many symbols."""
    n_symbols, n_sequences = int(bounds[-1]), len(bounds) - 1
    if (n := n_threads(n_symbols)) == 1:
        return [function(0, n_sequences)]
    cuts = np.searchsorted(bounds, np.arange(1, n) * n_symbols // n)
    own, *others = pairwise(np.unique([0, *cuts, n_sequences]).tolist())
    with ThreadPoolExecutor(n) as pool, using_threads(1):
        futures = [pool.submit(function, *span) for span in others]
        return [function(*own), *(future.result() for future in futures)]


def in_slices(
    function: Callable[[np.ndarray], _Result], array: np.ndarray
) -> list[_Result]:
    """Map a function over equal slices of an array."""
    n = n_threads(len(array))
    bounds = np.arange(n + 1) * len(array) // n
    return in_shares(lambda lo, hi: function(array[bounds[lo] : bounds[hi]]), bounds)


def own_zeros(length: int, dtype: DTypeLike = np.float64) -> np.ndarray:
    """Zeros with a margin, so that no other thread writes to their lines of the cache."""
    return np.zeros(length + 128, dtype)[64:-64]


def sort(keys: np.ndarray) -> None:
    """Sort in place."""
    _sort(keys, n_threads(len(keys)))


def _sort(keys: np.ndarray, n: int) -> None:
    if n == 1:
        return keys.sort()
    cut = len(keys) * (n // 2) // n
    keys.partition(cut)
    with ThreadPoolExecutor(1) as pool:
        lower = pool.submit(_sort, keys[:cut], n // 2)
        _sort(keys[cut:], n - n // 2)
        lower.result()
