"""Where a sparse Markov chain spends its time in the long run.

A chain that seldom leaves a state has ``1 - p`` close to 0, and subtracting would lose
it. So only the flows between different states are used, and they are only ever added
and multiplied (Grassmann, Taksar and Heyman 1985).
"""

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array, eye_array
from scipy.sparse.csgraph import breadth_first_order, connected_components, dijkstra
from scipy.sparse.linalg import gmres, spsolve

FEW_STATES = 300  # for dense elimination
_LEAST_FLOW = 1e-150  # no product of two underflows
_WEAK = 1e-4  # a step that is rarer than this may be all that joins two parts


def long_run_shares(steps: csr_array, first: int) -> np.ndarray:
    """The share of time in each state, from a first one. A state with no step absorbs.

    The chain may be periodic, or have several closed classes to end up in.
    """
    reached = breadth_first_order(steps, first, return_predecessors=False)
    flows = between_states(steps[reached][:, reached])
    classes, closed = _closed_classes(flows)
    chances = _absorption(flows, classes, closed) if len(closed) > 1 else np.ones(1)
    by_class, bounds = np.argsort(classes), np.append(0, np.bincount(classes).cumsum())
    shares = np.zeros(steps.shape[0])
    for label, chance in zip(closed, chances, strict=True):
        members = by_class[bounds[label] : bounds[label + 1]]
        within = irreducible_shares(flows[members][:, members]) if len(members) > 1 else 1.0
        shares[reached[members]] = np.maximum(chance * within, 1e-300)
    return shares


def with_narrow_indices(matrix: csr_array) -> csr_array:
    """A copy with the 32-bit indices that the graph routines of SciPy 1.13 need."""
    matrix = csr_array(matrix)
    indices = (part.astype(np.int32) for part in (matrix.indices, matrix.indptr))
    return csr_array((matrix.data.copy(), *indices), matrix.shape)


def between_states(steps: csr_array) -> csr_array:
    """A matrix without its diagonal."""
    flows = csr_array(steps - diags_array(steps.diagonal()))
    flows.eliminate_zeros()
    return flows


def _closed_classes(flows: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The communicating class of each state, and those classes that are never left."""
    n_classes, classes = connected_components(flows, connection="strong")
    source, target = (classes[ends] for ends in flows.nonzero())
    return classes, np.flatnonzero(np.bincount(source, source != target, n_classes) == 0)


def lumped(flows: csr_array, groups: np.ndarray, weights: np.ndarray) -> csr_array:
    """The flows between groups of states, with a weight on each state."""
    entries, size = flows.tocoo(), groups.max() + 1
    indices = (groups[entries.row], groups[entries.col])
    return coo_array((entries.data * weights[entries.row], indices), (size, size)).tocsr()


def _absorption(flows: csr_array, classes: np.ndarray, closed: np.ndarray) -> np.ndarray:
    """The chance of ending in each closed class, from state 0.

    If each sent the chain straight back, it would visit them in those proportions.
    """
    is_open = ~np.isin(classes, closed)
    n_open = np.count_nonzero(is_open)
    groups = np.where(is_open, is_open.cumsum() - 1, n_open + closed.searchsorted(classes))
    merged = lumped(flows, groups, is_open)
    ends = np.arange(n_open, merged.shape[0])
    returns = coo_array((np.ones(len(ends)), (ends, 0 * ends)), merged.shape)
    visits = irreducible_shares(between_states(merged + returns))[ends].clip(1e-300)
    return visits / visits.sum()


def irreducible_shares(flows: csr_array) -> np.ndarray:
    """The stationary distribution of an irreducible chain with no step in place."""
    if flows.shape[0] == 1:
        return np.ones(1)
    exits = flows.sum(axis=1)
    jumps = csr_array(diags_array(1 / exits) @ flows)
    jumps.data = jumps.data.clip(_LEAST_FLOW)
    if len(exits) <= FEW_STATES:
        visits = _eliminate_all(jumps.toarray())
    elif (cheap := cheap_to_eliminate(jumps)).mean() > 0.05:
        visits = _eliminate(jumps, cheap)
    else:
        visits = _iterate(jumps)
    times = visits * (exits.min() / exits)
    return times / times.sum()


def _eliminate_all(jumps: np.ndarray) -> np.ndarray:
    """Route the flow through the last state around it, until one state is left."""
    exits = np.ones(len(jumps))
    for k in range(len(jumps) - 1, 0, -1):
        exits[k] = max(jumps[k, :k].sum(), 1e-300)
        jumps[:k, :k] += np.outer(jumps[:k, k], jumps[k, :k] / exits[k])
    visits = np.ones(len(jumps))
    for k in range(1, len(jumps)):
        visits[k] = visits[:k] @ jumps[:k, k] / exits[k]
        visits[: k + 1] /= visits[: k + 1].max()
    return visits


def cheap_to_eliminate(jumps: csr_array) -> np.ndarray:
    """States with so few neighbours that bypassing them adds few steps; no two adjacent."""
    source, target = jumps.nonzero()
    n_out, n_in = (np.bincount(ends, minlength=jumps.shape[0]) for ends in (source, target))
    is_cheap = n_in * n_out <= 2 * (n_in + n_out)
    priority = np.random.default_rng(0).permutation(len(n_in))
    gives_way = np.where(priority[source] < priority[target], source, target)
    is_cheap[gives_way[is_cheap[source] & is_cheap[target]]] = False
    return is_cheap


def _eliminate(jumps: csr_array, chosen: np.ndarray) -> np.ndarray:
    gone, kept = np.flatnonzero(chosen), np.flatnonzero(~chosen)
    inflow, visits = jumps[kept][:, gone], np.empty(len(chosen))
    bypassed = jumps[kept][:, kept] + inflow @ jumps[gone][:, kept]
    visits[kept] = irreducible_shares(between_states(bypassed))
    visits[gone] = visits[kept] @ inflow
    return visits


def _iterate(jumps: csr_array) -> np.ndarray:
    """Solve for a chain whose elimination would fill it in."""
    n_states, inflow = jumps.shape[0], jumps.T.tocsr()
    balance, visits = eye_array(n_states) - inflow, np.full(n_states, 1 / n_states)
    tolerances = {"rtol": 0, "atol": 1e-15, "restart": 50, "maxiter": 20}
    change, has_failed = gmres(balance, -(balance @ visits), **tolerances)
    if has_failed:  # a chain that mixes so slowly has small cuts, and so factorises well
        pinned = spsolve(balance[1:, 1:].tocsc(), inflow[1:, [0]].toarray().ravel())
        change = np.append(1, pinned) - visits
    visits = (visits + change).clip(1e-300)
    # No residual shows how the time divides between parts that hardly meet.
    parts = basins(jumps)
    for _ in range(10 if parts.any() else 0):
        for _ in range(10):
            visits = inflow @ visits
        within = (visits / np.bincount(parts, visits)[parts]).clip(_LEAST_FLOW)
        visits = (
            within * irreducible_shares(between_states(lumped(jumps, parts, within)))[parts]
        )
        visits = visits.clip(1e-300)
    return visits


def basins(jumps: csr_array) -> np.ndarray:
    """For each state, the nearest of the sets that only weak steps leave."""
    largest = np.maximum.reduceat(jumps.data, jumps.indptr[:-1])
    is_strong = jumps.data >= _WEAK * np.repeat(largest, np.diff(jumps.indptr))
    strong = with_narrow_indices(jumps)
    strong.data[~is_strong] = 0
    strong.eliminate_zeros()
    classes, closed = _closed_classes(strong)
    cores = np.flatnonzero(np.isin(classes, closed))
    nearest = dijkstra(strong.T, True, cores, True, unweighted=True, min_only=True)[2]
    return closed.searchsorted(classes[nearest])
