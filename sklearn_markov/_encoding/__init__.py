"""The only layer that knows containers, labels and missing values."""

from .containers import Batch, read_batch, read_rows
from .encoder import check_alphabet, check_weights, encode_new, encode_training
from .labels import is_missing, label_codes, number_objects, union_of_alphabets
from .restore import like
from .sequences import Sequences, code_dtype, decode

__all__ = [
    "Batch",
    "Sequences",
    "check_alphabet",
    "check_weights",
    "code_dtype",
    "decode",
    "encode_new",
    "encode_training",
    "is_missing",
    "label_codes",
    "like",
    "number_objects",
    "read_batch",
    "read_rows",
    "union_of_alphabets",
]
