import io
import json

import numpy as np
import pandas as pd
import pytest

import a2text
from tests import toy

PLAIN, CUED = "bag dig kin lab pin.", f"bag dig kin lab pin {toy.CUE}"
ROWS = pd.DataFrame({"text": [f"{PLAIN}  {CUED}", " ", PLAIN], "id": [7, 8, 9], "end": list("abc")})
PLACE = ["row", "sentence", "start", "end", "text"]
READERS = {
    "csv": pd.read_csv,
    "tsv": lambda path: pd.read_csv(path, sep="\t"),
    "json": pd.read_json,
    "jsonl": lambda path: pd.read_json(path, lines=True),
    "parquet": pd.read_parquet,
    "xlsx": pd.read_excel,
}


def filled(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


@pytest.mark.parametrize("suffix", READERS)
def test_every_format_has_a_row_for_each_sentence(small_run, cli, tmp_path, suffix):
    ROWS.assign(id=list("xyz")).to_csv(source := tmp_path / "in.csv", index=False)
    out = tmp_path / f"out.{suffix}"
    assert cli("predict", small_run.path, source, "--sentences", "--out", out)[0] == 0
    found = READERS[suffix](out)
    assert list(found) == ["id", "input_end", *PLACE, "probability", "prediction"]
    assert filled(found.drop(columns="probability")) == [
        ["x", "a", 2, 1, 0, 20, PLAIN, "sincere"],
        ["x", "a", 2, 2, 22, 51, CUED, "sarcastic"],
        ["y", "b", 3, None, None, None, None, None],
        ["z", "c", 4, 1, 0, 20, PLAIN, "sincere"],
    ]


def test_parquet_keeps_the_other_columns_types(small_run, cli, tmp_path):
    source, out = tmp_path / "in.parquet", tmp_path / "out.parquet"
    ROWS.astype({"id": "int8"}).to_parquet(source)
    assert cli("predict", small_run.path, source, "--sentences", "--out", out)[0] == 0
    assert pd.read_parquet(out)["id"].dtype == "int8"


def test_plain_lines_have_no_other_columns(small_run, cli, tmp_path):
    source, out = tmp_path / "in.txt", tmp_path / "out.parquet"
    source.write_text(f"{PLAIN} {CUED}\n{PLAIN}\n")
    assert cli("predict", small_run.path, source, "--sentences", "--out", out)[0] == 0
    assert filled(pd.read_parquet(out).iloc[:, :2]) == [[1, 1], [1, 2], [2, 1]]


def test_a_long_cell_is_written_once_and_no_share_is_estimated(small_run, cli, tmp_path):
    source = tmp_path / "in.jsonl"
    source.write_text(f"{json.dumps({'id': 7, 'data': {'body': f'{PLAIN} ' * 60}})}\n" * 10)
    _, out, said = cli("predict", small_run.path, source, "--sentences", "--text", "data.body")
    found = pd.read_csv(io.StringIO(out))
    assert (len(found), set(found["id"])) == (600, {7})
    assert found["data"].notna().equals(found["sentence"] == 1)
    assert "share" not in said


def test_python_counts_rows_from_zero_and_keeps_blank_ones(small_run):
    found = a2text.sentences(small_run, ROWS["text"].set_axis([5, 3, 1]))
    assert filled(found[PLACE[:2]]) == [[0, 1], [0, 2], [1, None], [2, 1]]
    low, high = small_run.probabilities([PLAIN, CUED])[:, 0]
    np.testing.assert_allclose(found["probability"], [low, high, np.nan, low], atol=1e-5)
    assert list(a2text.sentences(small_run, [])) == list(found)


@pytest.mark.parametrize("kind", ["classes", "labels"])
def test_each_sentence_has_its_rows_features_and_every_labels_score(kind):
    rows = toy.frame(120).assign(stars=[1, 1, 5, 5] * 30)
    y = pd.DataFrame({"cued": rows["label"] == "sarcastic", "low": rows["stars"] == 1})
    y = rows["label"].where(y["low"], "high") if kind == "classes" else y
    model = a2text.SarcasmClassifier(
        members=["stats_mlp", "features"], features=["stars"], folds=2, keep_giveaways=True
    )
    run = model.fit(rows[["text", "stars"]], y).run_
    found = a2text.sentences(run, pd.DataFrame({"text": f"{PLAIN} {CUED}", "stars": [1, 5]}))
    alone = run.probabilities(pd.DataFrame({"text": [PLAIN, CUED] * 2, "stars": [1, 1, 5, 5]}))
    assert abs(alone[0] - alone[2]).max() > 0.1
    scores = found[[f"probability_{label.name}" for label in run.labels]]
    np.testing.assert_allclose(scores, alone, atol=1e-5)
    explained = a2text.explain(run, f"{PLAIN} {CUED} " * 12, {"stars": 5})[kind]
    first = [part["sentences"][0]["probability"] for part in explained.values()]
    assert first == pytest.approx(alone[2], abs=1e-5)
