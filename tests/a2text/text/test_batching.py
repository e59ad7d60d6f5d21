import numpy as np
import pytest

from a2text.text.batching import map_batches


@pytest.mark.parametrize(("rows", "batches"), [(0, 1), (1, 1), (511, 1), (1000, 2), (4200, 4)])
def test_rows_come_back_in_order_from_as_many_batches_for_each_core(rows, batches, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    lengths, calls = np.random.default_rng(0).integers(20, 60, rows), []

    def measure(batch):
        calls.append(len(batch["text"]))
        return np.array([len(text) for text in batch["text"]])

    texts = np.array(["x" * length for length in lengths], object)
    np.testing.assert_array_equal(map_batches(measure, {"text": texts}), lengths)
    assert len(calls) == batches
