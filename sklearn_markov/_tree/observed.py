"""The chain of a tree's frequencies as a list of steps, in which sequences stay ended."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from .._encoding import Sequences
from .._kernels.automaton import nodes_at
from .._kernels.codes import GAP, START
from .._kernels.jit import frozen
from .passage import reachable
from .shape import Shape
from .states import observed_chain
from .tree import Tree

_FIRST_SYMBOLS = 300


@dataclass(frozen=True)
class Steps:
    """Each way from a state to another, with its symbol; sorted by the state it leaves."""

    states: Shape
    first: int  # the state before any symbol
    has_openings: bool
    sources: np.ndarray
    targets: np.ndarray
    symbols: np.ndarray
    probabilities: np.ndarray

    @classmethod
    def of(
        cls,
        tree: Tree,
        terminal: np.ndarray,
        end: int | None,
        *,
        by_symbol: bool,
        has_gaps: bool,
    ) -> "Steps":
        """With ``by_symbol`` no state follows two symbols; ``has_gaps`` is of histories."""
        absorbing, n_starts = terminal, tree.first_counts.sum()
        if end is not None:
            absorbing = np.union1d(terminal, [end])
        # Sequences that stop are whole, so even a few show their starts.
        are_whole = n_starts > 0 if end is not None else len(terminal) and n_starts > 1
        if are_whole and len(tree) > 1 and not len(tree.shape.opening_nodes):
            cells = (0 * tree.shape.seen_symbols, tree.shape.seen_symbols)
            firsts = csr_array((tree.first_counts, cells), (len(tree), tree.size))
            firsts.eliminate_zeros()
            tree = tree.with_openings(firsts)
        unseen = np.setdiff1d(np.arange(tree.size), tree.shape.seen_symbols)
        chain = observed_chain(
            tree,
            np.union1d(absorbing, unseen) if len(tree) > 1 else absorbing,
            breaks=(START, GAP) if has_gaps else (START,),
            singles=np.arange(tree.size * by_symbol),
        )
        states, is_step = chain.states, chain.probabilities > 0
        stuck = np.flatnonzero(np.diff(states.starts) == 0)
        sources = states.transition_nodes[is_step]
        at = np.searchsorted(sources, stuck)
        return cls(
            states,
            chain.first,
            len(tree.shape.opening_nodes) > 0,
            np.insert(sources, at, stuck),
            np.insert(states.automaton.jump[is_step], at, stuck),
            np.insert(states.followers[is_step], at, states.latest_symbols[stuck]),
            np.insert(chain.probabilities[is_step], at, 1.0),
        )

    @cached_property
    def starts(self) -> np.ndarray:
        """Where the steps of each state begin."""
        return np.searchsorted(self.sources, np.arange(len(self.states) + 1))

    @cached_property
    def matrix(self) -> csr_array:
        """The probability of each next state."""
        return self.matrix_of(slice(None))

    @cached_property
    def emissions(self) -> csr_array:
        """The probability of each next symbol."""
        shape = (len(self.states), self.states.size)
        return csr_array((self.probabilities, self.symbols, self.starts), shape)

    @cached_property
    def live_states(self) -> np.ndarray:
        """Those that a start or a whole context leads to; openings, if any were learnt."""
        states = self.states
        has_symbols = np.bincount(
            states.parent[1:], states.symbol[1:] < states.size, len(states)
        )
        is_whole = (has_symbols == 0) & (states.symbol < states.size) & (states.depth > 0)
        is_live = reachable(self.matrix, np.append(np.flatnonzero(is_whole), self.first))
        is_live &= self.has_openings | (states.symbol < states.size) | self.is_final
        is_live[[0, self.first]] = False
        return np.flatnonzero(is_live)

    def matrix_of(self, chosen: np.ndarray | slice) -> csr_array:
        """The matrix of some of the steps."""
        cells, n = (self.sources[chosen], self.targets[chosen]), len(self.states)
        return csr_array((self.probabilities[chosen], cells), (n, n))

    def restarting(self, end: int | None) -> csr_array:
        """The matrix with a new sequence after each end."""
        targets = np.where(self.symbols == end, self.first, self.targets)
        return replace(self, targets=targets).matrix

    @cached_property
    def is_final(self) -> np.ndarray:
        """Which states absorb."""
        return self.sums_of(self.sources != self.targets) == 0

    def visits(self) -> np.ndarray:
        """How much each state is used early in a sequence, until that stops."""
        shares, visits = np.zeros((2, len(self.states)))
        shares[self.first], advance = 1, self.matrix.T
        for _ in range(_FIRST_SYMBOLS):
            visits += shares
            shares = advance @ (shares * ~self.is_final)
        return visits

    def sums_of(self, chosen: np.ndarray) -> np.ndarray:
        """For each state, the probability of some of the steps."""
        return np.bincount(self.sources, self.probabilities * chosen, len(self.states))

    def states_after(self, histories: Sequences) -> np.ndarray:
        """The state after each history. An unseen symbol hides the past, as a gap does."""
        codes = frozen(np.minimum(histories.codes, histories.size + GAP))
        return nodes_at(self.states.branches, codes, histories.offsets[1:])
