"""Transformers that turn raw data into symbolic sequences."""

from ._rhythm_encoder import PortugueseRhythmEncoder

__all__ = ["PortugueseRhythmEncoder"]
