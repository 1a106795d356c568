"""What a sparse chain collects before it leaves a set of states.

As in ``balance``, a state's chance of leaving is the sum of its ways out, never one less
its chance of staying.
"""

import numpy as np
from scipy.sparse import block_array, csr_array, diags_array
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import LinearOperator, gmres, splu

from .balance import (
    FEW_STATES,
    basins,
    between_states,
    cheap_to_eliminate,
    irreducible_shares,
    lumped,
    with_narrow_indices,
)

_DIGITS_A_ROUND = 1e-10
_MOST_ROUNDS = 35  # reaches the smallest numbers that a float holds


def reachable(steps: csr_array, sources: np.ndarray) -> np.ndarray:
    """Which states some sources lead to, themselves included."""
    if not len(sources):
        return np.zeros(steps.shape[0], bool)
    graph = with_narrow_indices(steps)
    return dijkstra(graph, True, sources, unweighted=True, min_only=True) < np.inf


def expected_rewards(
    steps: csr_array, leaks: np.ndarray, rewards: np.ndarray
) -> np.ndarray:
    """Solve ``x = rewards + steps @ x``. ``leaks`` is what each row of steps lacks of 1.

    Every state must lead to a leak.
    """
    flows = between_states(steps)
    exits = (flows.sum(axis=1) + leaks).clip(1e-300)
    jumps, leaks, rewards = diags_array(1 / exits) @ flows, leaks / exits, rewards / exits
    if len(exits) <= FEW_STATES:
        rows = np.column_stack((jumps.toarray(), leaks, rewards))
        return ways_out(rows, n_rewards=1)[:, -1]
    if (cheap := cheap_to_eliminate(jumps)).mean() <= 0.05:
        return _iterate(jumps, leaks, rewards)
    gone, kept = np.flatnonzero(cheap), np.flatnonzero(~cheap)
    into, out_of, values = jumps[kept][:, gone], jumps[gone][:, kept], np.empty(len(exits))
    values[kept] = expected_rewards(
        jumps[kept][:, kept] + into @ out_of,
        leaks[kept] + into @ leaks[gone],
        rewards[kept] + into @ rewards[gone],
    )
    values[gone] = rewards[gone] + out_of @ values[kept]
    return values


def ways_out(rows: np.ndarray, n_rewards: int = 0) -> np.ndarray:
    """From each of a dense block of states, the chance of leaving by each other column.

    The first columns are the block's own states. Any last ones are rewards, which add up.
    """
    n, half = len(rows), len(rows) // 2
    if n <= 1:
        return rows[:, n:] / max(rows[:, n : rows.shape[1] - n_rewards].sum(), 1e-300)
    first = ways_out(rows[:half], n_rewards)
    second = ways_out(rows[half:, half:] + rows[half:, :half] @ first, n_rewards)
    return np.vstack((first[:, n - half :] + first[:, : n - half] @ second, second))


def _iterate(jumps: csr_array, leaks: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    """Refine in rounds, each on the scale of the last, so small values get their digits."""
    n = len(leaks)
    sources = np.repeat(np.arange(n), np.diff(jumps.indptr))
    balance = csr_array(diags_array(np.ones(n)) - jumps)
    parts, weights = _traps(jumps, leaks)
    values, floor, factors = np.zeros(n), 1.0, None

    def residuals() -> np.ndarray:
        drifts = jumps.data * (values[jumps.indices] - values[sources])
        return rewards - leaks * values + np.bincount(sources, drifts, n)

    def settle_traps() -> np.ndarray:
        if weights is None:
            return np.zeros(n)
        sums = (np.bincount(parts, weights * x) for x in (leaks, residuals()))
        return expected_rewards(lumped(jumps, parts, weights), *sums)[parts]

    for _ in range(_MOST_ROUNDS):
        values += settle_traps()
        scale = np.abs(values).clip(max(floor * np.abs(values).max(), 1e-300))
        scale = scale if values.any() else np.full(n, rewards.max())
        scaled = LinearOperator(
            (n, n), lambda x, s=scale: balance @ (x * s) / s, dtype=float
        )
        options = {"rtol": _DIGITS_A_ROUND, "atol": 1e-15 * n**0.5, "restart": 50}
        if factors is None:
            change, has_failed = gmres(scaled, residuals() / scale, maxiter=20, **options)
            # A chain that mixes so slowly has small cuts, and so factorises well.
            factors = splu(with_narrow_indices(balance).tocsc()) if has_failed else None
        change = change * scale if factors is None else factors.solve(residuals())
        values += change
        if (np.abs(change) <= 1e-9 * values.clip(1e-290)).all():
            break
        floor *= _DIGITS_A_ROUND
    return (values + settle_traps()).clip(0)


def _traps(jumps: csr_array, leaks: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The parts that only weak steps leave, and each state's share of its part's visits.

    No residual shows how long the chain stays in one. With none, there are no shares.
    """
    n = len(leaks)
    out, stay = csr_array(leaks[:, np.newaxis]), csr_array(np.ones((1, 1)))
    parts = basins(block_array([[jumps, out], [None, stay]], format="csr"))
    if not parts.any():
        return parts[:n], None
    restart = csr_array(np.full((1, n), 1 / n))
    visits = irreducible_shares(block_array([[jumps, out], [restart, None]], format="csr"))
    parts, visits = np.unique(parts[:n], return_inverse=True)[1], visits[:n].clip(1e-300)
    return parts, visits / np.bincount(parts, visits)[parts]
