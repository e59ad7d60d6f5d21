"""Downloads two encoders. Run by ``make test-online``, not by ``make test``."""

from pathlib import Path

import a2text

SAMPLE = Path(__file__).parents[2] / "data" / "sample.csv"


def test_minilm_learns_the_sample_and_is_stored_once(tmp_path):
    corpus = a2text.load_corpus(SAMPLE)
    run = a2text.train(
        corpus,
        tmp_path,
        a2text.Settings(
            members=("encoder",), folds=2, encoder="sentence-transformers/all-MiniLM-L6-v2"
        ),
    )
    assert run.metrics["stack"]["roc_auc"] > 0.75
    assert a2text.evaluate(run, corpus)["all_rows"]["roc_auc"] > 0.85
    weights = sum(file.stat().st_size for file in (tmp_path / "model").rglob("*"))
    assert weights < 110e6


def test_the_ready_model_tells_the_samples_sarcasm_with_no_labels():
    assert a2text.evaluate("general", SAMPLE)["roc_auc"] > 0.75


def test_the_ready_model_tells_the_readmes_praise_from_its_mock_praise():
    pair = [f"Great, the train is {end}" for end in ("right on time", "two hours late")]
    assert a2text.load("general").predict(pair).tolist() == [0, 1]
