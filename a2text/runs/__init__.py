"""Training a run, its folder, and using it."""
