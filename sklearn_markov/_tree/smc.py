"""The smallest maximizer criterion of Galves et al. (2012)."""

from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import stdtr

from .._encoding import Sequences, label_codes
from .._kernels.resample import Blocks, Tally, resampled_gains
from .._kernels.sketch import fingerprints
from .._utils.checks import require_memory
from .._utils.parallel import map_seeds
from .select import Path, Selector, tolerance
from .tree import Tree

_SIZES = (0.3, 0.9)  # of the resamples, as shares of the data
_EXPONENT = 0.9
_LEVEL = 0.01
_ENOUGH_BLOCKS = 50


def renewal_word(selector: Selector, sequences: Sequences, symbol: Any) -> np.ndarray:
    """The codes, oldest first, of a word that no context needs to look past."""
    if symbol is not None:
        code = label_codes([symbol], sequences.alphabet)
        if code[0] not in sequences.codes:
            raise ValueError(
                f"renewal_symbol={symbol!r} does not occur in X. Name one of its "
                "symbols, or leave it as None."
            )
        return code
    tree, _ = selector.select("bic")
    if len(tree) == 1:
        candidates = [(tree.followers[: tree.starts[1], np.newaxis], tree.counts)]
    else:
        levels = [words[:, ::-1] for words in tree.levels()]
        inner = np.diff(tree.child_starts) > 0
        candidates = []
        for depth, words in enumerate(levels[1:], 1):
            crossed = {
                word[:depth].tobytes()
                for d in range(depth, len(levels))
                for word in levels[d][inner[tree.depth == d]]
            }
            is_safe = [word.tobytes() not in crossed for word in words]
            candidates.append((words[is_safe], tree.totals[tree.depth == depth][is_safe]))
            if candidates[-1][1].max(initial=0) >= _ENOUGH_BLOCKS:
                break
    words, counts = max(candidates, key=lambda level: level[1].max(initial=0))
    # Rare renewals make long blocks, which keep more of the memory.
    is_enough = counts >= min(_ENOUGH_BLOCKS, counts.max())
    return words[is_enough][counts[is_enough].argmin()]


def smallest_maximizer(
    selector: Selector,
    sequences: Sequences,
    renewal: np.ndarray,
    seeds: np.ndarray,
    n_jobs: int | None,
) -> tuple[Tree, float]:
    """The first champion whose successor gains less than in proportion to the size."""
    path = selector.path()
    cutoffs = _champion_cutoffs(path)
    blocks = _cut_blocks(sequences, renewal)
    n_symbols = path.n_symbols / selector.scale
    lengths = [max(round(share * n_symbols), 2) for share in _SIZES]
    require_memory(4 * lengths[-1], "A resample", "Use smaller sample weights")
    n_tested = 1
    while n_tested < len(cutoffs):
        # The answer is nearly always among the first few, which are small and quick.
        n_tested *= 8
        small, large = (
            _scaled_gains(path, cutoffs[:n_tested], blocks, length, part, n_jobs)
            for length, part in zip(lengths, np.split(seeds, 2), strict=True)
        )
        if (falls := _falls(small, large)).any():
            cutoffs = cutoffs[: falls.argmax() + 1]
            break
    return path.pruned(cutoffs[-1]), cutoffs[-1]


def _champion_cutoffs(path: Path) -> np.ndarray:
    """From the root up, the trees of the path that are best under some penalty."""
    names = ("cutoffs", "n_parameters", "log_likelihoods")
    cutoffs, sizes, fits = (path.table[name][::-1] for name in names)
    distinct = np.flatnonzero(np.diff(sizes, append=np.inf) > 0)
    if len(distinct) > 1:
        steps = np.diff(sizes[distinct])
        slopes = np.diff(fits[distinct]) / steps
        hull = isotonic_regression(slopes, weights=steps, increasing=False)
        distinct = distinct[hull.blocks]
    return cutoffs[distinct]


def _cut_blocks(sequences: Sequences, renewal: np.ndarray) -> Blocks:
    """Cut after each renewal and each break."""
    codes, size = sequences.codes, sequences.size
    renews = codes == renewal[-1]
    for lag, symbol in enumerate(renewal[-2::-1], 1):
        renews &= np.roll(codes, lag) == symbol
    bounds = np.flatnonzero(renews | (codes == size)) + 1
    starts, ends = bounds[:-1], bounds[1:]
    weights = sequences.by_position(sequences.each_weight)[starts - 1]

    # Order by content, so that the order and the names of the data do not matter.
    prints = fingerprints(codes, sequences.ranks, bounds)
    opens = codes[starts - 1] == size
    chosen, chances = [], []
    for offset, kind in enumerate((~opens, opens & (codes[starts] != size))):
        members = np.flatnonzero(kind)
        _, first, inverse = np.unique(prints[members], True, True)
        sums = np.bincount(inverse, weights[members]).cumsum()
        chosen.append(members[first])
        chances.append(offset + sums / sums[-1])
    members, cumulative = np.concatenate(chosen), np.concatenate(chances)
    n_slices = 4 * len(members)
    guide = np.searchsorted(cumulative, np.arange(2 * n_slices) / n_slices, "right")
    return Blocks(codes, starts[members], ends[members], cumulative, guide)


def _scaled_gains(
    path: Path,
    cutoffs: np.ndarray,
    blocks: Blocks,
    length: int,
    seeds: np.ndarray,
    n_jobs: int | None,
) -> np.ndarray:
    """For each resample, what each champion after the first gains over the last."""
    tree = path.pruned(cutoffs[-1])
    require_memory(8 * len(tree) * tree.size, "Resampling this tree", "Set max_depth")
    limits = cutoffs + tolerance(path.n_symbols)
    thresholds = path.thresholds[path.thresholds > limits[-1]]
    first_tree = np.searchsorted(-limits, -thresholds, "right")
    order = np.argsort(first_tree, kind="stable")
    arrival = np.column_stack((order, first_tree[order]))
    arguments = (tree, arrival, blocks, length, len(cutoffs))
    cost = 15 * length + 30 * len(tree.counts)
    gains = map_seeds(_resample, arguments, seeds, cost, n_jobs)
    return np.concatenate(gains)[:, 1:] / length**_EXPONENT


def _resample(
    tree: Tree,
    arrival: np.ndarray,
    blocks: Blocks,
    length: int,
    n_trees: int,
    seeds: np.ndarray,
) -> np.ndarray:
    gains = np.zeros((len(seeds), n_trees))
    drawn = np.empty(length + 1, blocks.codes.dtype)
    tally = Tally.empty(len(tree), tree.size)
    resampled_gains(tree.links, arrival, blocks, seeds, drawn, tally, gains)
    return gains


def _falls(small: np.ndarray, large: np.ndarray) -> np.ndarray:
    """One-sided t-tests that the scaled gain is lower on the larger resamples."""
    n = len(small)
    error = np.sqrt((small.var(axis=0, ddof=1) + large.var(axis=0, ddof=1)) / n)
    t = (small.mean(axis=0) - large.mean(axis=0)) / np.maximum(error, 1e-12)
    return (stdtr(2 * n - 2, -t) < _LEVEL) | (large.max(axis=0) < 1e-12)
