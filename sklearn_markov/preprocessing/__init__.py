"""Transformers that turn raw data into symbolic sequences."""

from .._utils.public import publish
from ._rhythm_encoder import PortugueseRhythmEncoder

__all__ = ["PortugueseRhythmEncoder"]

publish(__name__, PortugueseRhythmEncoder)
