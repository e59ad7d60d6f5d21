"""What a teacher hands to its student."""

from dataclasses import dataclass

import numpy as np

from a2text.training.perturbing import Inputs


@dataclass(frozen=True)
class Lessons:
    """``inputs`` with the teacher's ``logits``, and their ``weights``.

    The first ``in_full`` rows suit a small student. ``thresholds`` are where the teacher decides,
    as probabilities of those logits.
    """

    inputs: Inputs
    logits: np.ndarray
    weights: np.ndarray
    in_full: int
    thresholds: np.ndarray
