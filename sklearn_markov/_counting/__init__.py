"""Counting encoded sequences."""
