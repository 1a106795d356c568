"""Growing a context tree, depth first, over rows sorted by context.

A node is a range of rows. Subtrees that cannot matter are never entered, and
those that turn out not to matter are dropped on the way back up, so memory
follows the tree that is kept. All state lives in arrays: the caller can stop,
enlarge them and resume.
"""

import math
from typing import NamedTuple

import numpy as np

from .jit import inline, kernel, signed, unsigned

KEEP_ALL, KEEP_BY_GAIN, KEEP_BY_PENALTY = range(3)
DONE, PAUSED, NEEDS_NODES, NEEDS_ENTRIES = range(4)

NODE = np.dtype(
    [
        *[(name, np.int32) for name in ("parent", "symbol", "depth", "lo", "hi")],
        *[(name, np.int32) for name in ("first_entry", "end_entry", "first_child")],
        ("first_spare", np.int32),  # where the children's entries begin
        ("n_kept", np.int32),  # children
        ("added_contexts", np.int64),  # by splitting the node
        ("total", np.float64),
        ("log_likelihood", np.float64),
        ("gain", np.float64),  # by gain: over the parent; by penalty: of splitting
        ("best", np.float64),  # the largest gain in the subtree
        ("surplus", np.float64),  # the most that dropped descendants could add
    ]
)
ENTRY = np.dtype([("symbol", np.int64), ("count", np.float64)])
CURSOR = np.dtype(
    [
        *[(name, np.int64) for name in ("node", "n_nodes", "n_entries", "reloaded")],
        ("slack", np.float64),  # the most that all dropped nodes could add
    ]
)

_LOGS = np.log(np.maximum(np.arange(1024), 1))
_FEW_ROWS = 48  # are scanned, not searched
_ROWS_BETWEEN_PAUSES = 1 << 25


class Layout(NamedTuple):
    """How to read a row. Rows are words, or positions in a text if there is one."""

    size: int
    bits: int
    per_key: int  # digits in a limb; 0 if positions come fully sorted
    next_shift: int
    position_mask: int
    least_weight: float
    may_subtract: bool  # to count one child as what its siblings leave


class Rule(NamedTuple):
    """What to enter and what to keep."""

    keep: int
    max_depth: int
    min_count: float
    floor: float  # gain, or penalty for a context, that a subtree must beat
    penalty: float  # for a context, when bounding what was dropped
    min_rows: int  # that a node needs to be entered


@inline
def _log(count: float) -> float:
    whole = signed(min(count, 1023.0))
    return _LOGS[unsigned(whole)] if whole == count else math.log(count)


@kernel
def _reload(keys: np.ndarray, text: np.ndarray, layout: Layout, depth: int) -> None:
    """Give positions that tie so far their next digits, and Shell-sort them."""
    tail_mask = (1 << layout.next_shift + layout.bits) - 1
    for row in range(len(keys)):  # a loop of its own lets the cache misses overlap
        symbol = signed(text[unsigned((keys[row] & layout.position_mask) - depth - 1)])
        keys[row] = keys[row] & tail_mask | symbol << 63 - layout.bits
    for row in range(len(keys)):
        key, shift = keys[row], 63 - layout.bits
        source, symbol = (key & layout.position_mask) - depth - 1, key >> shift
        for place in range(1, layout.per_key):
            if symbol == layout.size:
                break
            symbol, shift = signed(text[unsigned(source - place)]), shift - layout.bits
            key |= symbol << shift
        keys[row] = key
    gap = len(keys)
    while gap > 1:
        gap = gap * 3 // 16 | 1
        for row in range(gap, len(keys)):
            key, hole = keys[unsigned(row)], row
            while hole >= gap and keys[unsigned(hole - gap)] > key:
                keys[unsigned(hole)] = keys[unsigned(hole - gap)]
                hole -= gap
            keys[unsigned(hole)] = key


@inline
def _digit(key: int, text: np.ndarray, layout: Layout, depth: int, shift: int) -> int:
    if layout.per_key:
        return (key >> shift) & ((1 << layout.bits) - 1)
    return signed(text[(key & layout.position_mask) - depth - 1])


@inline
def _read(
    followers: np.ndarray,
    weights: np.ndarray,
    text: np.ndarray,
    layout: Layout,
    row: int,
) -> tuple[np.uint64, float]:
    """The symbol that follows a row's context, and the row's weight."""
    key = followers[unsigned(row)]
    source = key & layout.position_mask if len(text) else row
    follower = (key >> layout.next_shift) & ((1 << layout.bits) - 1)
    return unsigned(follower), weights[unsigned(source)] if len(weights) else 1.0


@kernel
def _count_remainder(
    entries: np.ndarray,
    tally: np.ndarray,
    node: np.void,
    first_taken: int,
    end_taken: int,
    end: int,
    least_weight: float,
) -> int:
    """Write at ``end`` a node's counts less some others; return the new end."""
    for e in range(first_taken, end_taken):
        tally[entries[e]["symbol"]] += entries[e]["count"]
    for e in range(node["first_entry"], node["end_entry"]):
        symbol = entries[e]["symbol"]
        left = entries[e]["count"] - tally[symbol]
        tally[symbol] = 0.0
        entries[end]["symbol"], entries[end]["count"] = symbol, left
        end += left > least_weight / 2
    return end


@inline
def _fit(entries: np.ndarray, start: int, end: int) -> tuple[float, float]:
    """The total and the maximum log-likelihood of some counts."""
    total, weighted_logs = 0.0, 0.0
    for e in range(start, end):
        count = entries[unsigned(e)]["count"]
        total += count
        weighted_logs += count * _log(count)
    return total, weighted_logs - total * _log(total)


@inline
def _add_children(
    keys: np.ndarray,
    weights: np.ndarray,
    text: np.ndarray,
    layout: Layout,
    nodes: np.ndarray,
    entries: np.ndarray,
    tally: np.ndarray,
    node: int,
    n_nodes: int,
    n_entries: int,
) -> tuple[int, int]:
    """Split a node's rows by their next older symbol, and count each part."""
    parent = nodes[node]
    row, hi, depth = signed(parent["lo"]), signed(parent["hi"]), parent["depth"]
    limb, place = divmod(max(depth, 0), max(layout.per_key, 1))
    digits, followers = keys[0 if len(text) else limb], keys[len(keys) - 1]
    shift = 63 - (place + 1) * layout.bits
    n_rows, n_followers = hi - row, parent["end_entry"] - parent["first_entry"]
    skipped, taken = 0, n_entries
    while row < hi:
        symbol = _digit(digits[row], text, layout, depth, shift) if node else 0
        child, lo = nodes[n_nodes], row
        child["parent"], child["symbol"], child["depth"] = node, symbol, depth + 1
        child["lo"], child["first_entry"] = row, n_entries
        child["n_kept"], child["added_contexts"], child["first_child"] = 0, 0, 0
        child["gain"], child["best"], child["surplus"] = 0.0, 0.0, 0.0
        if n_rows > _FEW_ROWS and node:
            width = hi - row
            while width > 1:
                half = width >> 1
                key = digits[unsigned(row + half)]
                row += half * (_digit(key, text, layout, depth, shift) == symbol)
                width -= half
            row += 1
            if (
                layout.may_subtract
                and not skipped
                and (2 * (row - lo) > n_rows or row == hi)
            ):
                skipped = n_nodes  # never reading a majority keeps repeats at n log n
            elif row - lo > n_followers:
                for i in range(lo, row):
                    follower, weight = _read(followers, weights, text, layout, i)
                    tally[follower] += weight
                for e in range(parent["first_entry"], parent["end_entry"]):
                    entries[n_entries]["symbol"] = entries[e]["symbol"]
                    n_entries += tally[entries[e]["symbol"]] > 0
            else:
                row = lo
        while row < hi and (
            not node or _digit(digits[unsigned(row)], text, layout, depth, shift) == symbol
        ):
            follower, weight = _read(followers, weights, text, layout, row)
            entries[unsigned(n_entries)]["symbol"] = follower
            n_entries += tally[follower] == 0
            tally[follower] += weight
            row += 1
        for e in range(child["first_entry"], n_entries):
            entry = entries[unsigned(e)]
            entry["count"] = tally[unsigned(entry["symbol"])]
            tally[unsigned(entry["symbol"])] = 0.0
        child["hi"], child["end_entry"] = row, n_entries
        n_nodes += 1
    if skipped:
        nodes[skipped]["first_entry"] = n_entries
        n_entries = _count_remainder(
            entries, tally, parent, taken, n_entries, n_entries, layout.least_weight
        )
        nodes[skipped]["end_entry"] = n_entries
    for c in range(parent["first_child"], n_nodes):
        child = nodes[c]
        child["total"], child["log_likelihood"] = _fit(
            entries, child["first_entry"], child["end_entry"]
        )
    return n_nodes, n_entries


@inline
def _gains_over_parent(
    nodes: np.ndarray, entries: np.ndarray, logs: np.ndarray, node: int, end: int
) -> None:
    parent = nodes[node]
    log_total = _log(parent["total"])
    for e in range(parent["first_entry"], parent["end_entry"]):
        logs[entries[e]["symbol"]] = _log(entries[e]["count"]) - log_total
    for c in range(parent["first_child"], end):
        child = nodes[c]
        gain = child["log_likelihood"]
        for e in range(child["first_entry"], child["end_entry"]):
            entry = entries[unsigned(e)]
            gain -= entry["count"] * logs[unsigned(entry["symbol"])]
        child["gain"], child["best"] = gain, gain


@inline
def _gain_of_split(
    nodes: np.ndarray,
    entries: np.ndarray,
    tally: np.ndarray,
    layout: Layout,
    node: int,
    end: int,
    n_entries: int,
) -> None:
    parent, last = nodes[node], nodes[end - 1]
    first = parent["first_child"]
    if last["symbol"] == layout.size:
        if node == 1:  # first symbols are left out of the likelihood
            stop = _count_remainder(
                entries, tally, parent, last["first_entry"], last["end_entry"],
                n_entries, layout.least_weight,
            )  # fmt: skip
            parent["log_likelihood"] = _fit(entries, n_entries, stop)[1]
        is_varied = last["end_entry"] - last["first_entry"] > 1
        end -= node == 1 or not (last["total"] > 1 or is_varied)
    parent["added_contexts"] = max(end - first - 1, 0)
    if end - first == 1:
        # Renaming a context is no split: its gain waits for the first real one.
        nodes[first]["log_likelihood"] = parent["log_likelihood"]
    elif end > first:
        parent["gain"] = -parent["log_likelihood"]
        for c in range(first, end):
            parent["gain"] += nodes[c]["log_likelihood"]


@inline
def _is_worth_entering(node: np.void, layout: Layout, rule: Rule) -> bool:
    # No subtree gains more than the likelihood that its root leaves unexplained.
    needed = rule.min_count + (rule.keep == KEEP_BY_GAIN) * layout.least_weight / 2
    return (
        (-node["log_likelihood"] > rule.floor)
        & (node["total"] >= needed)
        & (node["depth"] < rule.max_depth)
        & (node["symbol"] < layout.size)
        & (node["hi"] - node["lo"] >= rule.min_rows)
    )


@inline
def _leave(node: np.void, parent: np.void, size: int, rule: Rule) -> float:
    """Report a finished subtree to its parent; return the slack that it leaves."""
    if rule.keep == KEEP_BY_GAIN:
        # The child that completes a node costs nothing: the node stops being a context.
        missing = size - node["n_kept"]
        surplus = max(node["surplus"] - rule.penalty * (missing > 1), 0.0)
        exists = node["total"] >= rule.min_count and node["symbol"] < size
        if parent["depth"] < 0 or (exists and node["best"] > rule.floor):
            parent["n_kept"] += 1
            parent["best"] = max(parent["best"], node["best"])
            return surplus if missing else 0.0
        parent["surplus"] += node["gain"] + surplus
        node["best"] = -1.0
    elif rule.keep == KEEP_BY_PENALTY:
        surplus = node["surplus"] + node["gain"] - rule.floor * node["added_contexts"]
        node["n_kept"] = surplus > 0
        parent["surplus"] += max(surplus, 0.0)
    else:
        node["n_kept"] = 1
    return 0.0


@kernel
def grow(
    keys: np.ndarray,
    weights: np.ndarray,
    text: np.ndarray,
    layout: Layout,
    rule: Rule,
    nodes: np.ndarray,
    entries: np.ndarray,
    scratch: np.ndarray,
    cursors: np.ndarray,
) -> int:
    """Grow until done, out of room or due for a pause. Node 1 is the root.

    Children are neighbours, sorted by symbol, after their parent. Rows whose
    history runs out form a last child, whose symbol is the break.
    """
    cursor, tally, logs = cursors[0], scratch[0], scratch[1]
    node, n_nodes, n_entries = cursor["node"], cursor["n_nodes"], cursor["n_entries"]
    status, work = DONE, 0
    while True:
        current = nodes[node]
        if node < 2 or _is_worth_entering(current, layout, rule):
            lo, hi, depth = current["lo"], current["hi"], current["depth"]
            most_children = min(hi - lo, layout.size + 1)
            most_entries = min(hi - lo, most_children * layout.size) + 3 * layout.size
            if n_nodes + most_children > len(nodes):
                status = NEEDS_NODES
            elif n_entries + most_entries >= len(entries):
                status = NEEDS_ENTRIES
            elif work > _ROWS_BETWEEN_PAUSES:
                status = PAUSED
            if status:
                break
            work += hi - lo if layout.per_key else 16
            if len(text) and 0 < layout.per_key <= depth and not depth % layout.per_key:
                _reload(keys[0, lo:hi], text, layout, depth)
                cursor["reloaded"] += hi - lo
                work += 16 * (hi - lo)
            current["first_child"], current["first_spare"] = n_nodes, n_entries
            n_nodes, n_entries = _add_children(
                keys, weights, text, layout, nodes, entries, tally,
                node, n_nodes, n_entries,
            )  # fmt: skip
            if node and rule.keep == KEEP_BY_GAIN:
                _gains_over_parent(nodes, entries, logs, node, n_nodes)
            elif node and rule.keep == KEEP_BY_PENALTY:
                _gain_of_split(nodes, entries, tally, layout, node, n_nodes, n_entries)
            node = signed(current["first_child"])
            continue
        while node:
            current = nodes[node]
            parent = signed(current["parent"])
            cursor["slack"] += _leave(current, nodes[parent], layout.size, rule)
            if node > 1 and current["first_child"] and not current["n_kept"]:
                n_nodes, n_entries = current["first_child"], current["first_spare"]
            if node + 1 < n_nodes and nodes[node + 1]["parent"] == parent:
                node += 1
                break
            node = parent
        if not node:
            break
    cursor["node"], cursor["n_nodes"], cursor["n_entries"] = node, n_nodes, n_entries
    return status
