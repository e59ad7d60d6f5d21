import re
import sys
from pathlib import Path

import numpy as np
import pytest

from a2text.runtime import memory
from a2text.text.ragged import Ragged


def resident_kilobytes(path):
    maps = Path("/proc/self/smaps").read_text()
    return int(re.search(rf"{re.escape(str(path))}\n.*?^Rss: +(\d+)", maps, re.S | re.M)[1])


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_rows_that_are_copied_from_a_large_file_leave_none_of_it_resident(tmp_path, monkeypatch):
    np.arange(100_000).tofile(path := tmp_path / "values")
    rows = Ragged.from_lengths(np.memmap(path, int, "r"), np.full(1000, 100))
    rows[np.arange(1000)]
    assert resident_kilobytes(path) > 0
    monkeypatch.setattr(memory, "_LARGE_MAP", 0)
    for picked in (np.array([3, 999]), np.isin(np.arange(1000), [3, 999])):
        assert rows[picked].values.tolist() == [*range(300, 400), *range(99_900, 100_000)]
        assert resident_kilobytes(path) == 0
