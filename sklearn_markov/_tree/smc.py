"""The smallest maximizer criterion of Galves et al. (2012)."""

from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression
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
from .tree import fill

_SIZES = (0.3, 0.9)  # of the resamples, as shares of the data
_EXPONENT = 0.9
_LEVEL = 0.01
_NO_GAIN = 1e-12  # but for rounding
_ENOUGH_BLOCKS = 50
_SYMBOLS_AT_A_TIME = 1 << 18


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
) -> Path:
    """The first champion whose successor gains less than in proportion to the size."""
    path = grow_path(source, selection)
    cutoffs = _champion_cutoffs(path)
    blocks = _cut_blocks(sequences, renewal)
    n_symbols = source.n_symbols / selection.scale
    lengths = [max(round(share * n_symbols), 2) for share in _SIZES]
    require_memory(40 * lengths[-1], "A resample", "Use smaller sample weights")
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
    return path.pruned(cutoffs[-1])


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


def _scaled_gains(
    path: Path,
    cutoffs: np.ndarray,
    blocks: Blocks,
    length: int,
    seeds: np.ndarray,
    n_jobs: int | None,
) -> np.ndarray:
    """For each resample, what each champion after the first gains over the last."""
    path = path.pruned(cutoffs[-1])
    cost = 25 * length + 60 * len(path.tree.counts) + 50_000
    gains = map_seeds(
        _resampled_gains, (path, cutoffs, blocks, length), seeds, cost, n_jobs
    )
    return np.concatenate(gains)[:, 1:] / length**_EXPONENT


def _resampled_gains(
    path: Path, cutoffs: np.ndarray, blocks: Blocks, length: int, seeds: np.ndarray
) -> np.ndarray:
    """For each seed, the log-likelihood that the nodes new to each champion add."""
    shape, gains = path.tree.shape, []
    champions = np.searchsorted(-cutoffs - path.margin, -path.thresholds, "right")
    for part in gen_batches(len(seeds), _SYMBOLS_AT_A_TIME // (length + len(shape)) + 1):
        codes = resample_blocks(blocks, length, seeds[part])
        drawn = Sequences(
            codes, np.arange(0, len(codes), length + 1), np.arange(shape.size)
        )
        counts = count_on(
            shape, drawn, by=np.arange(len(drawn)), weights=drawn.has_history()
        )
        for tree in fill(shape, counts):
            added = tree.increments(path.sibling_order).log_likelihood
            gains.append(np.bincount(champions, added, len(cutoffs)))
    return np.array(gains)


def _falls(small: np.ndarray, large: np.ndarray) -> np.ndarray:
    """One-sided t-tests that the scaled gain is lower on the larger resamples."""
    first, second = (
        (g.mean(axis=0), g.std(axis=0, ddof=1), len(g)) for g in (small, large)
    )
    pvalues = ttest_ind_from_stats(*first, *second, alternative="greater").pvalue
    return (pvalues < _LEVEL) | (large.max(axis=0) < _NO_GAIN)
