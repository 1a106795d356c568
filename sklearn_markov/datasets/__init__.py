"""Corpora and generators of symbolic sequences."""

from ._bosque import fetch_bosque
from ._generators import make_markov_chain
from ._portuguese_rhythm import fetch_portuguese_rhythm

__all__ = ["fetch_bosque", "fetch_portuguese_rhythm", "make_markov_chain"]
