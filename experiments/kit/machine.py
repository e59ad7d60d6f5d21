"""The hardware and the code that a result was measured on."""

import platform
import re
import shutil
import subprocess
from pathlib import Path

import loky
import psutil

from a2text.runtime.tensorflow_setup import has_bfloat16


def hardware() -> str:
    description = Path("/proc/cpuinfo")
    named = description.exists() and re.search(r"model name\s*: (.+)", description.read_text())
    processor = (named[1] if named else platform.machine()) + " with bfloat16" * has_bfloat16()
    return (
        f"{loky.cpu_count()} cores of {processor}, {psutil.virtual_memory().total / 2**30:.0f} GB"
    )


def commit() -> str:
    """The checkout's commit, with a mark if the code has been changed since."""

    def git(*words: str) -> str:
        found = subprocess.run(
            ["git", *words], cwd=Path(__file__).parents[2], capture_output=True, text=True
        )
        return found.stdout.strip()

    if not shutil.which("git") or not (head := git("rev-parse", "--short", "HEAD")):
        return "unknown"
    return head + (" with changes" if git("status", "--porcelain", "--", "*.py") else "")
