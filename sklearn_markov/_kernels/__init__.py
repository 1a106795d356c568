"""Compiled loops, each behind a function that allocates its arrays and returns them.

Every kernel that reads encoded sequences relies on one layout. With an alphabet
of ``size`` symbols, codes below ``size`` are symbols, ``size`` is a break (before
each sequence, at each gap and at the very end), and ``size + 1`` is a symbol
that the model has never seen.
"""
