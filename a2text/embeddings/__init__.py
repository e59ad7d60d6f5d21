"""Vectors trained on the rows of one fold."""
