"""Stored estimators: their explicit state, its checks, and older formats."""

from .fields import PRIVATE_ATTRIBUTES
from .state import FORMAT, read_state, write_state

__all__ = ["FORMAT", "PRIVATE_ATTRIBUTES", "read_state", "write_state"]
