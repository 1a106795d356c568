"""Tests, surrogates and entropies as plain functions, on which the selector builds."""
