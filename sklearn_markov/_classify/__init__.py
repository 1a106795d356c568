"""Classifiers of whole sequences."""
