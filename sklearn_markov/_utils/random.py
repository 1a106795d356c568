"""Seeds for the kernels."""

import numpy as np
from sklearn.utils import check_random_state

RandomState = int | np.random.RandomState | np.random.Generator | None


def draw_seeds(random_state: RandomState, count: int) -> np.ndarray:
    """One seed a task, drawn up front so that results do not depend on ``n_jobs``."""
    if isinstance(random_state, int | np.integer | np.random.Generator):
        return np.random.default_rng(random_state).integers(
            2**64, size=count, dtype=np.uint64
        )
    return check_random_state(random_state).randint(2**64, size=count, dtype=np.uint64)
