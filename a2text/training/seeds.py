"""One training's scores over several seeds."""

from collections.abc import Mapping, Sequence

import numpy as np

from a2text.store.layout import Record
from ensembles.metrics import METRICS, Scores


def seed_summary(by_seed: Mapping[int, Record]) -> Record:
    """The mean and deviation of the metrics ``by_seed``, for the members that all seeds have."""
    runs = list(by_seed.values())
    shared = [name for name in runs[0]["members"] if all(name in run["members"] for run in runs)]
    return {
        "values": list(by_seed),
        **{
            part: _spread([run[part] for run in runs])
            for part in ("stack", "test")
            if part in runs[0]
        },
        "members": {name: _spread([run["members"][name] for run in runs]) for name in shared},
    }


def _spread(seeds: Sequence[Scores]) -> Record:
    each = {name: [seed[name] for seed in seeds] for name in METRICS}
    return {
        name: {
            "mean": float(np.mean(values)),
            "deviation": float(np.std(values, ddof=1)),
            "each": values,
        }
        for name, values in each.items()
        if None not in values
    }
