"""One script for each study or benchmark. Run one with ``python -m experiments.NAME``."""

from a2text.runtime.tensorflow_setup import own_the_process

own_the_process()
