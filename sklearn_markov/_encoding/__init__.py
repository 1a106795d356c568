"""The only layer that knows containers, labels and missing values."""

from .containers import Batch, read_batch, read_rows
from .encoder import check_alphabet, check_weights, encode_new, encode_training
from .ends import (
    are_characters,
    check_end,
    drawn_labels,
    end_code,
    have_ended,
    including_end,
    with_ends,
)
from .labels import (
    START,
    as_alphabet,
    is_missing,
    label_codes,
    number_objects,
    union_of_alphabets,
    with_start,
)
from .restore import like
from .sequences import Sequences, code_dtype, decode

__all__ = [
    "START",
    "Batch",
    "Sequences",
    "are_characters",
    "as_alphabet",
    "check_alphabet",
    "check_end",
    "check_weights",
    "code_dtype",
    "decode",
    "drawn_labels",
    "encode_new",
    "encode_training",
    "end_code",
    "have_ended",
    "including_end",
    "is_missing",
    "label_codes",
    "like",
    "number_objects",
    "read_batch",
    "read_rows",
    "union_of_alphabets",
    "with_ends",
    "with_start",
]
