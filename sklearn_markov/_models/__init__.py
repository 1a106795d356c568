"""The sequence models: they validate, call down and keep the result."""
