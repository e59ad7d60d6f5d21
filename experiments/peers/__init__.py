"""Scripts that time other libraries. Each runs in an environment of its own, without a2text."""
