import json
import tomllib

import numpy as np
import pytest

import a2text
from a2text.training.tuning import search
from tests import toy


@pytest.mark.slow
def test_arbitrary_labels_score_chance_and_an_interrupted_search_goes_on(
    tmp_path, cli, monkeypatch
):
    rows = toy.frame(600)
    rows.assign(label=np.random.default_rng(0).integers(0, 2, 600)).to_csv(tmp_path / "rows.csv")
    out, tried, attempt = tmp_path / "search", [], search._try
    command = ("tune", tmp_path / "rows.csv", "--out", out, "--members", "tfidf", "--folds", 3)
    command += ("--set", "tfidf.max_ngrams=5000", "--trials", 30)

    def interrupted(trial, *rest):
        tried.append(trial.params)
        if len(tried) == 3:
            raise KeyboardInterrupt
        return attempt(trial, *rest)

    monkeypatch.setattr(search, "_try", interrupted)
    assert cli(*command)[0] == 130
    status, printed, _ = cli(*command)
    assert (status, len(tried), tried[2]) == (0, 31, tried[3])
    found = json.loads((out / "tune.json").read_text())
    auc = found["comparison"]["runs"][1]["roc_auc"]
    assert abs(auc["value"] - 0.5) < auc["margin"]
    assert "on 120 unseen rows" in printed
    assert len(a2text.Run(out / "best").rows()) == 480
    assert any(trial["pruned"] for trial in found["trials"])
    best = tomllib.loads((out / "best.toml").read_text())
    assert (best["data"], best["set"]["tfidf"]["max_ngrams"]) == (
        [str(tmp_path / "rows.csv")],
        5000,
    )
    assert (out / "tune.html").read_text().count("<img") == 3
    assert "other data or settings" in cli(*command, "--seed", 1)[2]


@pytest.mark.slow
def test_a_search_mends_a_bad_start(tmp_path):
    (tmp_path / "bad.toml").write_text(
        'members = ["stats_mlp"]\nfolds = 2\n[stats_mlp]\nlearning_rate = 1e-9'
    )
    rows = toy.frame(300)
    rows.loc[::9, "label"] = "sincere"
    found = a2text.tune(rows, tmp_path / "search", config=tmp_path / "bad.toml", trials=2)
    assert found.options["stats_mlp.learning_rate"] >= 0.001
    assert f"learning_rate = {found.options['stats_mlp.learning_rate']}" in found.config.read_text()
    assert found.comparison["tests"][0]["difference"] > 0


def test_a_folder_of_other_files_is_refused(toy_file, tmp_path, cli):
    (tmp_path / "best.toml").write_text("mine")
    assert "is not a search" in cli("tune", toy_file, "--out", tmp_path, "--overwrite")[2]
