"""Each sequence's counts on the trees of a mixture."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, hstack

from .._counting.on_tree import count_on
from .._encoding import Sequences
from .._kernels.em import SequenceCounts
from .._tree.shape import Shape
from .._tree.smooth import DISCOUNT, STRENGTH
from .._utils.ranges import starts_of


def sequence_counts(shapes: Sequence[Shape], sequences: Sequences) -> SequenceCounts:
    """On one shape that all components share, or on a shape for each.

    EM smooths them, or a sequence with a rare step would hold on to its first component.
    """
    parts = (_by_context(shape, sequences) for shape in shapes)
    matrices, sizes, symbols = zip(*parts, strict=True)
    matrix = hstack(matrices, format="csr")
    owners = np.repeat(np.arange(len(shapes)), list(map(len, sizes))) - (len(shapes) == 1)
    return SequenceCounts(
        starts=matrix.indptr.astype(np.int64),
        columns=matrix.indices.astype(np.int32),
        counts=matrix.data,
        weights=sequences.each_weight,
        context_starts=starts_of(np.concatenate(sizes)),
        owners=owners,
        symbols=np.concatenate(symbols),
        discount=DISCOUNT,
        strength=STRENGTH,
    )


def n_free_parameters(data: SequenceCounts, n_components: int) -> int:
    """The weights, and in each context one less than the symbols that follow it."""
    free = np.diff(data.context_starts) - 1
    return int(free @ np.where(data.owners < 0, n_components, 1)) + n_components - 1


def _by_context(
    shape: Shape, sequences: Sequences
) -> tuple[csr_array, np.ndarray, np.ndarray]:
    """The columns in use by node, how many each node has, and their symbols."""
    matrix, nodes, symbols = count_on(
        shape, sequences.weighted(None), by=np.arange(len(sequences))
    )
    used = np.flatnonzero(np.bincount(matrix.indices, minlength=len(nodes)))
    used = used[np.argsort(nodes[used], kind="stable")]
    return matrix[:, used], np.unique(nodes[used], return_counts=True)[1], symbols[used]
