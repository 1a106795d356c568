"""Growing a context tree, depth first, over rows sorted by context.

A node is a range of rows. Subtrees that cannot matter are never entered, and
those that turn out not to matter are dropped on the way back up, so memory
follows the tree that is kept. All state lives in arrays: the caller can stop,
enlarge them and resume.
"""

from typing import NamedTuple

import numpy as np

from .codes import GAP, START
from .jit import inline, kernel, signed, subroutine, unsigned
from .logs import log_count, xlogx
from .rows import Rows, follower_and_weight, older_symbol, reload_keys
from .workspace import Workspace

DONE, PAUSED, NEEDS_NODES, NEEDS_TRANSITIONS, AT_SHARED = range(5)

_FEW_ROWS = 48  # are scanned, not searched
_ROWS_BETWEEN_PAUSES = 1 << 25


class Rule(NamedTuple):
    """What to enter and what to keep. With neither kind of pruning, all is kept."""

    max_depth: int
    min_rows: int = 1  # that a node needs to be entered
    min_count: float = 0.0
    separates_breaks: bool = False  # gives starts and gaps a child each, not one for both
    prunes_nodes: bool = False  # whose subtree has no gain above the cutoff
    prunes_splits: bool = False  # that gain less than the cutoff for each context
    cutoff: float = -1.0
    penalty: float = 0.0  # for a context, in the surplus of dropped nodes


@subroutine
def _count_remainder(
    space: Workspace, node: np.void, lo: int, hi: int, end: int, least_weight: float
) -> int:
    """Write at ``end`` a node's counts less ``transitions[lo:hi]``; return the new end."""
    transitions, tally = space.transitions, space.tally
    for t in range(lo, hi):
        tally[transitions[t]["symbol"]] += transitions[t]["count"]
    for t in range(node["start"], node["end"]):
        symbol = transitions[t]["symbol"]
        left = transitions[t]["count"] - tally[symbol]
        tally[symbol] = 0.0
        transitions[end]["symbol"], transitions[end]["count"] = symbol, left
        end += left > least_weight / 2
    return end


@inline
def _total_and_fit(transitions: np.ndarray, start: int, end: int) -> tuple[float, float]:
    """The total and the maximum log-likelihood of some counts."""
    total, logs = 0.0, 0.0
    for t in range(start, end):
        count = transitions[unsigned(t)]["count"]
        total += count
        logs += xlogx(count)
    return total, logs - xlogx(total)


@inline
def _add_children(
    rows: Rows, space: Workspace, rule: Rule, node: int, n_nodes: int, end: int
) -> tuple[int, int]:
    """Split a node's rows by their next older symbol, and count each part."""
    nodes, transitions, tally = space.nodes, space.transitions, space.tally
    parent = nodes[node]
    row, hi, depth = signed(parent["lo"]), signed(parent["hi"]), parent["depth"]
    limb, place = divmod(max(depth, 0), max(rows.per_key, 1))
    keys = rows.keys[0 if rows.are_positions else limb]
    last_limb, shift = rows.keys[len(rows.keys) - 1], 63 - (place + 1) * rows.bits
    n_rows, n_followers = hi - row, parent["end"] - parent["start"]
    skipped, first, last = 0, end, rows.size + (GAP if rule.separates_breaks else START)
    while row < hi:
        symbol = older_symbol(rows, keys[row], depth, shift, last) if node else 0
        child, lo = nodes[n_nodes], row
        child["parent"], child["symbol"], child["depth"] = node, symbol, depth + 1
        child["lo"], child["start"] = row, end
        child["n_kept"], child["added_contexts"], child["first_child"] = 0, 0, 0
        child["gain"], child["best_gain"], child["surplus"] = 0.0, 0.0, 0.0
        if n_rows > _FEW_ROWS and node:
            width = hi - row
            while width > 1:
                half = width >> 1
                key = keys[unsigned(row + half)]
                row += half * (older_symbol(rows, key, depth, shift, last) == symbol)
                width -= half
            row += 1
            if rows.may_subtract and not skipped and (2 * (row - lo) > n_rows or row == hi):
                skipped = n_nodes  # never reading a majority keeps repeats at n log n
            elif row - lo > n_followers:
                for i in range(lo, row):
                    follower, weight = follower_and_weight(rows, last_limb, i)
                    tally[follower] += weight
                for t in range(parent["start"], parent["end"]):
                    transitions[end]["symbol"] = transitions[t]["symbol"]
                    end += tally[transitions[t]["symbol"]] > 0
            else:
                row = lo
        while row < hi and (
            not node
            or older_symbol(rows, keys[unsigned(row)], depth, shift, last) == symbol
        ):
            follower, weight = follower_and_weight(rows, last_limb, row)
            transitions[unsigned(end)]["symbol"] = follower
            end += tally[follower] == 0
            tally[follower] += weight
            row += 1
        for t in range(child["start"], end):
            transition = transitions[unsigned(t)]
            transition["count"] = tally[unsigned(transition["symbol"])]
            tally[unsigned(transition["symbol"])] = 0.0
        child["hi"], child["end"] = row, end
        n_nodes += 1
    if skipped:
        nodes[skipped]["start"] = end
        end = _count_remainder(space, parent, first, end, end, rows.least_weight)
        nodes[skipped]["end"] = end
    for c in range(parent["first_child"], n_nodes):
        child = nodes[c]
        total, fit = _total_and_fit(
            transitions, signed(child["start"]), signed(child["end"])
        )
        child["total"], child["log_likelihood"] = total, fit
    return n_nodes, end


@inline
def _score_children(space: Workspace, node: int, n_nodes: int) -> None:
    """Give each child of a node its gain."""
    nodes, transitions, logs = space.nodes, space.transitions, space.logs
    parent = nodes[node]
    log_total = log_count(parent["total"])
    for t in range(parent["start"], parent["end"]):
        logs[transitions[t]["symbol"]] = log_count(transitions[t]["count"]) - log_total
    for c in range(parent["first_child"], n_nodes):
        child = nodes[c]
        gain = child["log_likelihood"]
        for t in range(child["start"], child["end"]):
            transition = transitions[unsigned(t)]
            gain -= transition["count"] * logs[unsigned(transition["symbol"])]
        child["gain"], child["best_gain"] = gain, gain


@inline
def _score_split(
    rows: Rows, space: Workspace, rule: Rule, node: int, n_nodes: int, end: int
) -> None:
    """Start a node's surplus as what its split gains, less the contexts that it adds."""
    nodes = space.nodes
    parent, last = nodes[node], nodes[n_nodes - 1]
    first = parent["first_child"]
    if last["symbol"] == rows.size:
        if node == 1:  # first symbols are left out of the likelihood
            stop = _count_remainder(
                space,
                parent,
                signed(last["start"]),
                signed(last["end"]),
                end,
                rows.least_weight,
            )
            parent["log_likelihood"] = _total_and_fit(space.transitions, end, stop)[1]
            last["log_likelihood"] = 0.0
        is_varied = last["end"] - last["start"] > 1
        n_nodes -= node == 1 or not (last["total"] > 1 or is_varied)
    parent["added_contexts"] = max(n_nodes - first - 1, 0)
    if n_nodes - first == 1:
        # Renaming a context is no split: its gain waits for the first real one.
        nodes[first]["log_likelihood"] = parent["log_likelihood"]
    elif n_nodes > first:
        gain = -parent["log_likelihood"]
        for c in range(first, n_nodes):
            gain += nodes[c]["log_likelihood"]
        parent["surplus"] = gain - rule.cutoff * parent["added_contexts"]


@inline
def _is_worth_entering(node: np.void, rows: Rows, rule: Rule) -> bool:
    # No subtree gains more than the likelihood that its root leaves unexplained.
    needed = rule.min_count + rule.prunes_nodes * rows.least_weight / 2
    return (
        (-node["log_likelihood"] > rule.cutoff)
        & (node["total"] >= needed)
        & (node["depth"] < rule.max_depth)
        & (node["symbol"] < rows.size)
        & (node["hi"] - node["lo"] >= rule.min_rows)
    )


@inline
def _leave(node: np.void, parent: np.void, size: int, rule: Rule) -> float:
    """Report a finished subtree to its parent; return the surplus that it drops."""
    if rule.prunes_nodes:
        # The child that completes a node costs nothing: the node stops being a context.
        missing = size - node["n_kept"]
        surplus = max(node["surplus"] - rule.penalty * (missing > 1), 0.0)
        exists = node["total"] >= rule.min_count and node["symbol"] < size
        if parent["depth"] < 0 or (exists and node["best_gain"] > rule.cutoff):
            parent["n_kept"] += 1
            parent["best_gain"] = max(parent["best_gain"], node["best_gain"])
            return surplus if missing else 0.0
        parent["surplus"] += node["gain"] + surplus
        node["best_gain"] = -1.0
    elif rule.prunes_splits:
        node["n_kept"] = node["surplus"] > 0
        parent["surplus"] += max(node["surplus"], 0.0)
    else:
        node["n_kept"] = 1
    return 0.0


@kernel
def grow(rows: Rows, rule: Rule, space: Workspace) -> int:
    """Grow until done, out of room, due for a pause or at a shared node, and say which.

    Children are neighbours, sorted by symbol, after their parent. Rows whose
    history runs out come last, under the code of their break.
    """
    nodes, progress = space.nodes, space.progress[0]
    node, n_nodes, end = progress["node"], progress["n_nodes"], progress["n_transitions"]
    status, work, top = DONE, 0, progress["top"]
    while True:
        current = nodes[node]
        if node < 2 or _is_worth_entering(current, rows, rule):
            lo, hi, depth = current["lo"], current["hi"], current["depth"]
            most_children = min(hi - lo, rows.size + GAP + 1)
            most_transitions = min(hi - lo, most_children * rows.size) + 3 * rows.size
            if depth == progress["shared_depth"] and hi - lo >= progress["shared_rows"]:
                status = AT_SHARED
            elif n_nodes + most_children > len(nodes):
                status = NEEDS_NODES
            elif end + most_transitions >= len(space.transitions):
                status = NEEDS_TRANSITIONS
            elif work > _ROWS_BETWEEN_PAUSES:
                status = PAUSED
            if status:
                break
            work += hi - lo if rows.per_key else 16
            if (
                rows.are_positions
                and 0 < rows.per_key <= depth
                and not depth % rows.per_key
            ):
                reload_keys(rows, lo, hi, depth)
                progress["reloaded"] += hi - lo
                work += 16 * (hi - lo)
            current["first_child"], current["children_start"] = n_nodes, end
            n_nodes, end = _add_children(rows, space, rule, node, n_nodes, end)
            if node and rule.prunes_nodes:
                _score_children(space, node, n_nodes)
            elif node and rule.prunes_splits:
                _score_split(rows, space, rule, node, n_nodes, end)
            node = signed(current["first_child"])
            continue
        while node != top:
            current = nodes[node]
            parent = signed(current["parent"])
            progress["dropped_surplus"] += _leave(current, nodes[parent], rows.size, rule)
            if node > 1 and current["first_child"] and not current["n_kept"]:
                n_nodes = signed(current["first_child"])
                end = signed(current["children_start"])
            if node + 1 < n_nodes and nodes[node + 1]["parent"] == parent:
                node += 1
                break
            node = parent
        if node == top:
            break
    progress["node"], progress["n_nodes"], progress["n_transitions"] = node, n_nodes, end
    return status
