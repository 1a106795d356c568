"""Finding the sequences that are unlike the others."""
