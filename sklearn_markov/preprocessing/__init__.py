"""Transformers that turn raw data into symbolic sequences."""

from ._rhythm_encoder import PortugueseRhythmEncoder

__all__ = ["PortugueseRhythmEncoder"]

PortugueseRhythmEncoder.__module__ = __name__  # stored pipelines name no private module
