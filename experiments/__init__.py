"""One script for each study or benchmark. Run one with ``python -m experiments.NAME``."""

from a2text.runtime.tensorflow_setup import quiet_tensorflow

quiet_tensorflow()
