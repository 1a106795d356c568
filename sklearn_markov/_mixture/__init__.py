"""Mixtures of sequence models."""
