"""One script for each study or benchmark. Run one with ``python -m experiments.NAME``."""

from a2text.runtime import quiet_tensorflow

quiet_tensorflow()
