"""Where a training run's time went, from what its folder records."""

from pathlib import Path

import numpy as np

from a2text.research import Row

# Each stage, and the files whose writing ends it.
_STAGES = {
    "starting and reading": "run.json",
    "analysing and fitting": "folds/*/*.npz",
    "stacking and saving": "signals.csv",
    "the report": "report.html",
}


def stage_seconds(run: Path, started: float) -> Row:
    """``started`` is a reading of ``time.time``."""
    ends = {
        stage: max(file.stat().st_mtime for file in files)
        for stage, pattern in _STAGES.items()
        if (files := list(run.glob(pattern)))
    }
    return dict(zip(ends, np.diff([started, *ends.values()]).tolist(), strict=True))


def fit_seconds(run: Path) -> Row:
    """One core's seconds for each member, over all folds."""
    return {
        member.name: sum(float(np.load(fold)["seconds"]) for fold in member.glob("*.npz"))
        for member in sorted((run / "folds").iterdir())
    }
