"""Splitting for in-sample criteria, and for one long sequence."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import gen_even_slices

from ._encoding import read_rows
from ._utils.checks import check_integer

__all__ = ["InSampleSplit", "split_sequence"]


class InSampleSplit(BaseCrossValidator):
    """One split that trains and tests on all the data, as AIC and BIC require.

    Examples
    --------
    >>> from sklearn_markov.model_selection import InSampleSplit
    >>> list(InSampleSplit().split(["ab", "abba"]))
    [(array([0, 1]), array([0, 1]))]
    """

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Generate the one split.

        Parameters
        ----------
        X : collection of sequences
            The data.
        y, groups : None
            Ignored.

        Yields
        ------
        train, test : ndarray
            Both list every sequence.
        """
        yield np.arange(len(X)), np.arange(len(X))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Count the splits.

        Parameters
        ----------
        X, y, groups : None
            Ignored.

        Returns
        -------
        int
            Always 1.
        """
        return 1


def split_sequence(x: Any, n_blocks: int) -> list[Any]:
    """Cut one sequence into consecutive blocks, to cross-validate it.

    Parameters
    ----------
    x : sequence
        A string, list, one-dimensional array or Series of symbols.
    n_blocks : int
        How many blocks. Their lengths differ by at most 1.

    Returns
    -------
    list
        Slices of ``x``, ready for :class:`~sklearn.model_selection.KFold` or
        :class:`~sklearn.model_selection.TimeSeriesSplit`.

    Examples
    --------
    >>> from sklearn_markov.model_selection import split_sequence
    >>> split_sequence("abcabcab", 3)
    ['abc', 'abc', 'ab']
    """
    n_blocks = check_integer("n_blocks", n_blocks, 1)
    (row,), _ = read_rows([x], allow_bare=False)
    if n_blocks > len(row):
        raise ValueError(
            f"x has {len(row)} element(s), too few for n_blocks={n_blocks}. Pass the "
            "sequence itself, not [x], and at most as many blocks as it has symbols."
        )
    return [row[block] for block in gen_even_slices(len(row), n_blocks)]
