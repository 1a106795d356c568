"""Running seeded tasks in batches through joblib."""

import math
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils import gen_even_slices
from threadpoolctl import ThreadpoolController

_Result = TypeVar("_Result")

# Compiled code cannot be interrupted, so a batch lasts a fraction of a second.
_NANOSECONDS_A_BATCH = 2e8
_LEAST_NANOSECONDS_TO_SHARE = 2e7


_thread_pools = cache(ThreadpoolController)


def one_blas_thread() -> Any:
    """A context for small matrices, over which NumPy's and SciPy's thread pools fight."""
    return _thread_pools().limit(limits=1)


def map_seeds(
    function: Callable[..., _Result],
    arguments: tuple[Any, ...],
    seeds: np.ndarray,
    cost: float,
    n_jobs: int | None,
    progress: str | None = None,
) -> list[_Result]:
    """Call ``function(*arguments, some_seeds)`` until the seeds are used up.

    ``cost`` is a rough time for one seed, in nanoseconds. With a ``progress``
    label, the count of finished seeds is printed.
    """
    work = cost * len(seeds)
    n_workers = effective_n_jobs(n_jobs)
    if work < _LEAST_NANOSECONDS_TO_SHARE:
        n_workers = 1
    n_batches = n_workers * math.ceil(work / _NANOSECONDS_A_BATCH / n_workers)
    batches = [seeds[part] for part in gen_even_slices(len(seeds), max(n_batches, 1))]
    results: Iterable[_Result]
    if n_workers == 1:
        results = (function(*arguments, batch) for batch in batches)
    else:
        backend, _ = get_active_backend(prefer="threads")
        streams = progress and backend.supports_return_generator
        parallel = Parallel(
            n_jobs, prefer="threads", return_as="generator" if streams else "list"
        )
        # Dask's back end hashes each function, and hangs on a callable that has no hash.
        task = partial(function, *arguments)
        results = parallel(delayed(task)(batch) for batch in batches)
    finished, n_done = [], 0
    for result, batch in zip(results, batches, strict=True):
        finished.append(result)
        n_done += len(batch)
        if progress:
            end = "\n" if n_done == len(seeds) else ""
            print(f"\r{progress}: {n_done:,} of {len(seeds):,}", end=end, flush=True)
    return finished
