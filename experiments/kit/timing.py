"""Timing calls, and whole commands with their memory."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil

A2TEXT = (sys.executable, "-m", "a2text")


def seconds(function: Callable[[], Any], repeats: int = 1) -> list[float]:
    found = []
    for _ in range(repeats):
        started = time.perf_counter()
        function()
        found.append(time.perf_counter() - started)
    return found


def watch(*command: object) -> dict[str, float]:
    """A command's seconds, and the peak memory of its processes, counting shared pages once."""
    started, peak = time.perf_counter(), 0
    running = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    process = psutil.Process(running.pid)
    while running.poll() is None:
        with suppress(psutil.Error):
            memories = [
                one.memory_full_info() for one in (process, *process.children(recursive=True))
            ]
            peak = max(peak, sum(getattr(memory, "pss", memory.uss) for memory in memories))
        with suppress(subprocess.TimeoutExpired):
            running.wait(1)
    if running.returncode:
        raise RuntimeError(f"This failed: {' '.join(map(str, command))}")
    return {"seconds": time.perf_counter() - started, "peak GB": peak / 1e9}


def export_megabytes(run: Path) -> float:
    return sum(file.stat().st_size for file in (run / "model").rglob("*")) / 1e6


def fit_seconds(run: Path) -> dict[str, float]:
    """One core's seconds for each member, over all folds."""
    return {
        member.name: sum(float(np.load(fold)["seconds"]) for fold in member.glob("*.npz"))
        for member in sorted((run / "folds").iterdir())
    }
