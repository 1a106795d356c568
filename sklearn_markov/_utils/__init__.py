"""Plumbing that knows nothing of sequences."""
