"""Errors, apart from the modules that are slow to import."""


class JobError(RuntimeError):
    """A job raised an error, or its worker died."""
