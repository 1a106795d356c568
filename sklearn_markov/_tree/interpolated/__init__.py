"""Mixing every depth of an unpruned tree, by weights that are learnt out of fold."""
