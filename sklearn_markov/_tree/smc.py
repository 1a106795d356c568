"""The smallest maximizer criterion of Galves et al. (2012)."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.sparse import eye_array, kron
from scipy.stats import ttest_ind_from_stats
from sklearn.utils import gen_batches

from .._counting.on_tree import count_on
from .._encoding import Sequences, label_codes
from .._kernels.sampling import Blocks, index_blocks, resample_blocks
from .._kernels.sketch import fingerprints
from .._utils.checks import require_memory
from .._utils.parallel import map_seeds
from .grow import Source
from .path import Path
from .select import Selection, grow_path, select_tree
from .tree import Tree, fill

_SMALL = 0.3  # the size of a small resample, as a share of the data
_N_PARTS = 3  # small resamples in a large one
_EXPONENT = 0.9
_LEVEL = 0.01
_NO_GAIN = 1e-8  # but for rounding
_ENOUGH_BLOCKS = 50
_MOST_GIVEN = 0.01  # of the data
_SYMBOLS_AT_A_TIME = 1 << 16


def renewal_word(
    source: Source, selection: Selection, sequences: Sequences, symbol: Any
) -> np.ndarray:
    """The codes, oldest first, of a word that no context needs to look past."""
    if symbol is not None:
        code = label_codes([symbol], sequences.alphabet)
        if code[0] not in sequences.codes:
            raise ValueError(
                f"renewal_symbol={symbol!r} does not occur in X. Name one of its "
                "symbols, or leave it as None."
            )
        return code
    tree = select_tree(source, selection, "bic").tree
    shape = tree.shape
    if len(tree) == 1:
        candidates = [(shape.followers[:, np.newaxis], tree.counts)]
    else:
        levels = [words[:, ::-1] for words in shape.levels()]
        inner = np.diff(shape.child_starts) > 0
        candidates = []
        for depth, words in enumerate(levels[1:], 1):
            crossed = {
                word[:depth].tobytes()
                for d in range(depth, len(levels))
                for word in levels[d][inner[shape.depth == d]]
            }
            is_safe = [word.tobytes() not in crossed for word in words]
            candidates.append((words[is_safe], tree.totals[shape.depth == depth][is_safe]))
            if candidates[-1][1].max(initial=0) >= _ENOUGH_BLOCKS:
                break
    words, counts = max(candidates, key=lambda level: level[1].max(initial=0))
    # Rare renewals make long blocks, which keep more of the memory.
    is_enough = counts >= min(_ENOUGH_BLOCKS, counts.max())
    return words[is_enough][counts[is_enough].argmin()]


def smallest_maximizer(
    source: Source,
    selection: Selection,
    sequences: Sequences,
    renewal: np.ndarray,
    seeds: np.ndarray,
    n_jobs: int | None,
) -> tuple[Tree, float]:
    """The first champion whose successor gains less than in proportion to the size.

    Also returns its cutoff.
    """
    path = grow_path(source, selection._replace(n_given=_n_given(sequences, selection)))
    cutoffs = _champion_cutoffs(path)
    blocks = _cut_blocks(sequences, renewal)
    n_symbols = source.n_symbols / selection.scale
    length = max(round(_SMALL * n_symbols), 2)
    require_memory(50 * _N_PARTS * length, "A resample", "Use smaller sample weights")
    n_tested = 1
    while n_tested < len(cutoffs):
        # The answer is nearly always among the first few, which are small and quick.
        n_tested *= 8
        gains = _gains(path, cutoffs[:n_tested], blocks, length, seeds, n_jobs)[..., 1:]
        if (falls := _falls(gains[:, :-1], gains[:, -1:] / _N_PARTS**_EXPONENT)).any():
            cutoffs = cutoffs[: falls.argmax() + 1]
            break
    return _on_all_symbols(
        path.pruned(cutoffs[-1]), grow_path(source, selection), sequences
    )


def _n_given(sequences: Sequences, selection: Selection) -> int:
    """How many symbols after each break play no part in the choice, if they can be spared.

    Splitting a word that is the whole history of a symbol or two fits them for nothing,
    which is enough to decide whether a weak branch is a champion.
    """
    run = sequences.n_symbols / (sequences.each_weight @ sequences.n_runs)
    deepest = (
        2 * sequences.resolving_length
        if selection.max_depth is None
        else selection.max_depth
    )
    return int(min(deepest, _MOST_GIVEN * run))


def _on_all_symbols(chosen: Path, whole: Path, sequences: Sequences) -> tuple[Tree, float]:
    """The chosen tree with all its counts, and the cutoff that gives it, if any does."""
    shape = chosen.tree.shape
    (tree,) = fill(shape, count_on(shape, sequences))
    tree = replace(tree, first_counts=whole.tree.first_counts)
    added, table = tree.increments(), whole.table
    is_same = np.abs(table["log_likelihoods"] - added.log_likelihood.sum()) < whole.margin
    is_same &= table["n_contexts"] == added.n_contexts.sum()
    return tree, float(np.append(table["cutoffs"][is_same], chosen.floor)[0])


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
    codes, is_break = sequences.codes, sequences.is_break
    renews = codes == renewal[-1]
    for lag, symbol in enumerate(renewal[-2::-1], 1):
        renews &= np.roll(codes, lag) == symbol
    bounds = np.flatnonzero(renews | is_break(codes)) + 1
    starts, ends = bounds[:-1], bounds[1:]
    weights = sequences.by_position(sequences.each_weight)[starts - 1]

    # Order by content, so that the order and the names of the data do not matter.
    prints = fingerprints(codes, sequences.ranks, bounds)
    opens = is_break(codes[starts - 1])
    chosen, chances = [], []
    for offset, kind in enumerate((~opens, opens & ~is_break(codes[starts]))):
        members = np.flatnonzero(kind)
        _, first, inverse = np.unique(prints[members], True, True)
        sums = np.bincount(inverse, weights[members]).cumsum()
        chosen.append(members[first])
        chances.append(offset + sums / sums[-1])
    members, cumulative = np.concatenate(chosen), np.concatenate(chances)
    return index_blocks(sequences.size, codes, starts[members], ends[members], cumulative)


def _gains(
    path: Path,
    cutoffs: np.ndarray,
    blocks: Blocks,
    length: int,
    seeds: np.ndarray,
    n_jobs: int | None,
) -> np.ndarray:
    """What each champion gains over the last: by seed, resample and champion."""
    path = path.pruned(cutoffs[-1])
    cost = _N_PARTS * (25 * length + 60 * len(path.tree.counts) + 50_000)
    arguments = (path, cutoffs, blocks, length)
    return np.concatenate(map_seeds(_resampled_gains, arguments, seeds, cost, n_jobs))


def _resampled_gains(
    path: Path, cutoffs: np.ndarray, blocks: Blocks, length: int, seeds: np.ndarray
) -> np.ndarray:
    """Each seed draws one large resample, which comes last, after its small parts.

    Most of the chance in the draws then cancels out of the comparison of the two sizes.
    """
    shape, gains = path.tree.shape, []
    champions = np.searchsorted(-cutoffs - path.margin, -path.thresholds, "right")
    # Every resample opens alike, and what trees gain on that would not grow with the size.
    parts = np.arange(-1 - shape.depth[-1], _N_PARTS * length) // length
    for batch in gen_batches(
        len(seeds), _SYMBOLS_AT_A_TIME // (len(parts) + len(shape)) + 1
    ):
        codes = resample_blocks(blocks, len(parts) - 1, seeds[batch])
        drawn = Sequences(
            codes, np.arange(0, len(codes), len(parts)), np.arange(shape.size)
        )
        groups = np.add.outer(_N_PARTS * np.arange(len(drawn)), parts.clip(0))
        is_counted = drawn.has_history() & np.resize(parts >= 0, len(codes))
        counts = count_on(shape, drawn, by=np.append(groups, 0), weights=is_counted)
        sums = kron(eye_array(len(drawn)), np.vstack((np.eye(_N_PARTS), np.ones(_N_PARTS))))
        for tree in fill(shape, counts._replace(matrix=sums.tocsr() @ counts.matrix)):
            added = tree.increments(path.sibling_order).log_likelihood
            gains.append(np.bincount(champions, added, len(cutoffs)))
    return np.reshape(gains, (len(seeds), _N_PARTS + 1, -1))


def _falls(small: np.ndarray, large: np.ndarray) -> np.ndarray:
    """One-sided t-tests that the scaled gain is lower at the larger size."""
    first, second = (
        (gains.mean(axis=(0, 1)), gains.std(axis=(0, 1), ddof=1), len(gains))
        for gains in (small, large)
    )
    pvalues = ttest_ind_from_stats(*first, *second, alternative="greater").pvalue
    return (pvalues < _LEVEL) | (large.max(axis=(0, 1)) < _NO_GAIN)
