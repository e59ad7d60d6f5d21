"""The hardware that a result was measured on."""

import platform
import re
from pathlib import Path

import loky
import psutil


def hardware() -> str:
    description = Path("/proc/cpuinfo")
    named = description.exists() and re.search(r"model name\s*: (.+)", description.read_text())
    processor = named[1] if named else platform.machine()
    return (
        f"{loky.cpu_count()} cores of {processor}, {psutil.virtual_memory().total / 2**30:.0f} GB"
    )
