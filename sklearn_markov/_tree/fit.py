"""From data and settings to a fitted tree: what the estimators call."""

import math
from typing import Any, NamedTuple

from scipy.sparse import csr_array

from .._counting.words import WordCounts, count_words
from .._encoding import Sequences
from .._utils.checks import MAX_DEPTH, check_amount, check_choice, check_integer
from .._utils.random import RandomState, draw_seeds
from .full import full_tree
from .grow import Source
from .openings import learn_openings
from .path import Path
from .select import METHODS, Selection, grow_path, select_tree
from .smc import renewal_word, smallest_maximizer
from .tree import Tree

CRITERIA = ("mdl", "bic", "aic", "smc")


class FittedTree(NamedTuple):
    """A tree, with what else was learnt on the way."""

    tree: Tree
    openings: csr_array | None = None  # counts, by parent and symbol
    source: Source | None = None  # with words, the model can go on learning
    cutoff: float = math.nan
    renewal: tuple[Any, ...] | None = None


class TreeSettings(NamedTuple):
    """The parameters of ``VLMC`` that decide its tree."""

    cutoff: float | str
    selection: Selection
    renewal_symbol: Any
    n_resamples: int
    n_jobs: int | None
    random_state: RandomState

    @classmethod
    def of(cls, estimator: Any, cutoff: float | str, scale: float = 1.0) -> "TreeSettings":
        """Read and check the parameters of an estimator that has them."""
        depth = estimator.max_depth
        selection = Selection(
            check_choice("method", estimator.method, METHODS),
            None if depth is None else check_integer("max_depth", depth, 0, MAX_DEPTH),
            float(check_amount("min_count", estimator.min_count)),
            scale,
        )
        return cls(
            check_amount("cutoff", cutoff, CRITERIA),
            selection,
            estimator.renewal_symbol,
            check_integer("n_resamples", estimator.n_resamples, 2, 100_000),
            estimator.n_jobs,
            estimator.random_state,
        )


def word_depth(max_depth: int) -> int:
    """The depth to count at. One symbol of history tells first symbols apart."""
    return max(int(max_depth), 1)


def fit_chain(words: WordCounts, order: int) -> FittedTree:
    """The chain of a fixed order."""
    tree = full_tree(words, order)
    return FittedTree(tree, learn_openings(tree, words), words)


def fit_tree(data: Source, settings: TreeSettings) -> FittedTree:
    """The tree that a cutoff or a criterion selects."""
    source, cutoff = _limited(data, settings), settings.cutoff
    if cutoff == "smc" and isinstance(data, Sequences) and data.n_symbols:
        return _fit_by_resampling(source, data, settings)
    # A class with no symbols has nothing to resample.
    path = select_tree(source, settings.selection, 0.0 if cutoff == "smc" else cutoff)
    return FittedTree(
        path.tree, learn_openings(path.tree, source), source, float(path.floor)
    )


def whole_path(data: Sequences, settings: TreeSettings) -> Path:
    """Every tree that some cutoff gives."""
    return grow_path(_limited(data, settings), settings.selection)


def _limited(data: Source, settings: TreeSettings) -> Source:
    """The data as words, if the depth is limited."""
    depth = settings.selection.max_depth
    if depth is None or isinstance(data, WordCounts):
        return data
    return count_words(data, word_depth(depth))


def _fit_by_resampling(
    source: Source, data: Sequences, settings: TreeSettings
) -> FittedTree:
    selection = settings.selection
    renewal = renewal_word(source, selection, data, settings.renewal_symbol)
    seeds = draw_seeds(settings.random_state, settings.n_resamples)
    tree, cutoff = smallest_maximizer(
        source, selection, data, renewal, seeds, settings.n_jobs
    )
    labels = tuple(data.alphabet[renewal].tolist())
    return FittedTree(tree, learn_openings(tree, source), data, cutoff, labels)
