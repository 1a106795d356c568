"""The only layer that knows containers, labels and missing values."""

from .columns import Column, as_table, number_column
from .containers import Batch, held, join_batches, number_groups, read_batch, read_rows
from .encoder import check_alphabet, encode_new, encode_training, refuse_unseen
from .ends import (
    are_characters,
    check_end,
    drawn_labels,
    end_code,
    have_ended,
    including_end,
    with_ends,
)
from .events import EventSequences, number_columns
from .fill import with_filled
from .labels import (
    START,
    as_alphabet,
    is_missing,
    label_coder,
    label_codes,
    ranked_labels,
    split_codes,
    union_of_alphabets,
    with_start,
)
from .numbering import Numbered, number_objects
from .restore import like
from .sequences import Sequences, code_dtype, decode
from .weights import WeightSums, are_sampling_weights, check_weights, has_fractions

__all__ = [
    "START",
    "Batch",
    "Column",
    "EventSequences",
    "Numbered",
    "Sequences",
    "WeightSums",
    "are_characters",
    "are_sampling_weights",
    "as_alphabet",
    "as_table",
    "check_alphabet",
    "check_end",
    "check_weights",
    "code_dtype",
    "decode",
    "drawn_labels",
    "encode_new",
    "encode_training",
    "end_code",
    "has_fractions",
    "have_ended",
    "held",
    "including_end",
    "is_missing",
    "join_batches",
    "label_coder",
    "label_codes",
    "like",
    "number_column",
    "number_columns",
    "number_groups",
    "number_objects",
    "ranked_labels",
    "read_batch",
    "read_rows",
    "refuse_unseen",
    "split_codes",
    "union_of_alphabets",
    "with_ends",
    "with_filled",
    "with_start",
]
