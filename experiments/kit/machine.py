"""The hardware and the code that a result was measured on."""

import platform
import re
import shutil
import subprocess
from pathlib import Path

import loky
import psutil


def hardware() -> str:
    path = Path("/proc/cpuinfo")
    description = path.read_text() if path.exists() else ""
    named = re.search(r"model name\s*: (.+)", description)
    processor = named[1] if named else platform.machine()
    # Encoders train much faster with it.
    processor += " with bfloat16" * ("avx512_bf16" in description)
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
