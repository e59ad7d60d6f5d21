import importlib
import json
import math

import pytest

NAMES = ["benchmark", "ablation", "classical", "clusters", "transfer", "cascade", "toxic_sarcasm"]
NAMES += ["encoders", "speed", "scale"]


@pytest.mark.parametrize("name", NAMES)
def test_an_experiment_runs_in_its_quick_mode(name, tmp_path, request):
    options = ["--encoder", request.getfixturevalue("tiny_encoder")] if name == "encoders" else []
    main = importlib.import_module(f"experiments.{name}").main
    main(
        [
            "--quick",
            "--work",
            str(tmp_path),
            "--out",
            str(tmp_path / "out"),
            "--jobs",
            "1",
            *options,
        ]
    )
    tables = json.loads((tmp_path / "out/results.json").read_text())["tables"]
    page = (tmp_path / "out/README.md").read_text()
    numbers = [
        v for rows in tables.values() for row in rows for v in row.values() if type(v) is float
    ]
    assert numbers
    assert all(map(math.isfinite, numbers))
    assert all(f"## {title}" in page for title in tables)
