"""A context tree as a finite Markov chain of order 1."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._kernels.codes import START
from .._utils.ranges import concatenated_ranges, starts_of
from .balance import long_run_shares
from .closure import (
    as_histories,
    bare_shape,
    closed_states,
    holds_break,
    nodes_of_words,
    require_steps,
    with_all_followers,
)
from .predict import Contexts, Predictor
from .shape import Shape
from .smooth import smooth
from .tree import Tree


class StateChain(NamedTuple):
    """A closed shape, with the probability of each of its transitions.

    A state with no transition absorbs. After ``end``, a new sequence starts.
    """

    states: Shape
    probabilities: np.ndarray
    end: int | None

    @property
    def first(self) -> int:
        """The state in which a sequence starts."""
        start = np.array([[self.states.size + START]])
        return int(nodes_of_words(self.states, [start])[0])

    def matrix(self) -> csr_array:
        """The probability of each step from one state to another."""
        states = self.states
        targets = np.where(states.followers == self.end, self.first, states.automaton.jump)
        parts = (self.probabilities.copy(), targets, states.starts.copy())
        steps = csr_array(parts, (len(states), len(states)))
        steps.eliminate_zeros()
        steps.sum_duplicates()
        return steps

    def occupancy(self) -> np.ndarray:
        """The long-run share of time in each state, from the start."""
        return long_run_shares(self.matrix(), self.first)


def observed_chain(
    tree: Tree,
    absorbing: np.ndarray,
    end: int | None = None,
    *,
    breaks: tuple[int, ...] = (),
    singles: Sequence[int] | np.ndarray = (),
) -> StateChain:
    """The chain of a tree's frequencies, in which some symbols absorb.

    It has states for what follows some kinds of break, and for some single symbols.
    """
    if not len(tree.counts):
        raise ValueError(
            "This model was left with no symbols to learn from. Fit it on more."
        )
    if not tree.totals.all():  # a context that never occurs has no frequencies
        tree = tree.pruned((tree.totals > 0) | (tree.shape.depth == 0))
    shape, predictor = tree.shape, smooth(tree, 0.0)
    absorbing = absorbing[absorbing != end]
    others = [
        np.empty((0, 0), np.int32),
        np.append(absorbing, singles).astype(np.int32)[:, np.newaxis],
    ]
    states = closed_states([shape.levels(), others], shape.size, end, breaks)
    nodes, is_pooled = contexts_of(predictor, states.levels())
    lengths = np.diff(shape.starts)[nodes] * ~np.isin(states.latest_symbols, absorbing)
    require_steps(lengths.sum())
    transitions = concatenated_ranges(shape.starts[nodes], lengths)
    states = replace(
        states, starts=starts_of(lengths), followers=shape.followers[transitions]
    )
    probabilities = predictor.probabilities(transitions, np.repeat(is_pooled, lengths))
    return StateChain(states, probabilities, end)


def contexts_of(predictor: Predictor, levels: list[np.ndarray]) -> Contexts:
    """What predicts after each word, whose past goes on unless it holds a break."""
    size, parts = predictor.tree.size, []
    for words in levels:
        nodes, is_pooled = predictor.contexts_after(as_histories(words, size))
        parts.append((nodes, is_pooled & holds_break(words, size)))
    return Contexts(*map(np.concatenate, zip(*parts, strict=True)))


def stated_chain(rows: np.ndarray, order: int) -> Tree:
    """The full tree of an order, with a distribution for each context."""
    size = rows.shape[1]
    sizes = [size**depth for depth in range(order + 1)]
    parent, symbol = np.divmod(np.arange(-1, sum(sizes) - 1, dtype=np.int32).clip(0), size)
    probabilities = np.append(np.full(len(parent) * size - rows.size, 1 / size), rows)
    shape = with_all_followers(bare_shape(parent, symbol, sizes, size))
    return Tree(shape, probabilities, np.zeros(size), is_stated=True)
