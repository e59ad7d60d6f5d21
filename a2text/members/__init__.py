"""The models that a stack is made of, one a file."""
