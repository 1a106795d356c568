"""Compiled loops, each behind a function that allocates its arrays and returns them."""
