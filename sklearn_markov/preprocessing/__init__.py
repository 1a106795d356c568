"""Transformers that turn raw data into symbolic sequences."""

from .._encoding import EventSequences
from .._utils.public import publish
from ._events import sequences_from_events
from ._rhythm_encoder import PortugueseRhythmEncoder

__all__ = ["EventSequences", "PortugueseRhythmEncoder", "sequences_from_events"]

publish(__name__, EventSequences, PortugueseRhythmEncoder)
