import importlib
import json
import math

import pytest

from experiments import benchmark
from tests import toy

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


def test_the_benchmark_takes_a_file_and_writes_latex(tmp_path):
    toy.frame().rename(columns={"text": "said"}).to_csv(tmp_path / "own.csv", sep=";", index=False)
    options = ["--data", str(tmp_path / "own.csv"), "--text", "said", "--work", str(tmp_path)]
    benchmark.main(["--quick", "--out", str(tmp_path / "out"), "--jobs", "1", *options])
    rows = json.loads((tmp_path / "out/results.json").read_text())["tables"]["own.csv"]
    aucs = {row["model"]: row["roc_auc"]["value"] for row in rows}
    assert aucs["svm"] == aucs["stack"] == 1
    assert r"logistic\_regression" in (tmp_path / "out/tables.tex").read_text()
