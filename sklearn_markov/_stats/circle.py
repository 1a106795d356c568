"""Reading data for a test, as lines or as circles."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._counting.words import WordCounts, count_words
from .._encoding import Batch, Sequences, check_weights, encode_training, read_batch
from .._utils.checks import require_memory


def read_data(
    x: Any, sample_weight: Any = None, *, allow_bare: bool = True
) -> tuple[Batch, Sequences]:
    """Encode one sequence or many."""
    batch = read_batch(x, allow_bare=allow_bare)
    weights = check_weights(sample_weight, batch.n_sequences)
    return batch, encode_training(batch, weights=weights)


def wrapped(sequences: Sequences, extra: int) -> tuple[Sequences, np.ndarray]:
    """Continue each run with its own first symbols; also give each code's source."""
    breaks = sequences.breaks
    lengths = np.append(np.diff(breaks) - 1, 0)
    spans = 1 + lengths + extra * (lengths > 0)
    require_memory(40 * spans.sum(), "Wrapping the sequences", "Use circular=False")
    starts = np.cumsum(spans) - spans
    steps = np.arange(spans.sum()) - np.repeat(starts, spans)
    turns = (steps - 1) % np.repeat(np.maximum(lengths, 1), spans) + 1
    sources = np.repeat(breaks, spans) + turns * (steps > 0)
    offsets = starts[np.searchsorted(breaks, sequences.offsets)]
    return replace(sequences, codes=sequences.codes[sources], offsets=offsets), sources


def words_of(sequences: Sequences, depth: int, circular: bool) -> WordCounts:
    """Count words; on circles every symbol has a full history."""
    if circular:
        return count_words(wrapped(sequences, depth)[0], depth).with_full_contexts()
    return count_words(sequences, depth)
