"""The ready model, with a tiny encoder in place of the public one, and head starts."""

import io

import numpy as np
import pandas as pd
import pytest

import a2text
from a2text.assembly.recorded import ready_start
from a2text.corpora.fingerprints import Fingerprints
from a2text.inference.suggesting import choose_rows
from a2text.members.pretrained import Start
from a2text.pretrained import names
from a2text.store.ready import READY_MODELS, ReadyFile
from a2text.training.head_start import choose_starts
from ensembles.metrics import roc_auc
from experiments.kit import general_model
from tests import toy
from tests.checkpoints import save_checkpoint, toy_tokenizer

MIX, VALIDATION = toy.corpus(3000, seed=20), toy.corpus(200, seed=21)
NEW = toy.frame(60, seed=22)


def test_the_file_that_ships_is_small_and_names_a_revision():
    file = ReadyFile.read("general")
    assert READY_MODELS["general"].stat().st_size <= 4_000_000
    assert len(file.record.members["general"].encoder.name.partition("@")[2]) == 40
    assert not [name for name in file.record.data.sources if "ucc" in name]
    assert len(file.seen.keys) > 10_000


@pytest.fixture(scope="module")
def tiny_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("general")
    save_checkpoint(folder, "bert", toy_tokenizer())
    adapter = general_model.train(Start.public(str(folder)), MIX, 0)
    logits = 2 * VALIDATION.targets[:, 0] - 1 + np.random.default_rng(0).normal(size=200)
    general_model.packed(str(folder), adapter, MIX, VALIDATION, logits).write(folder / "tiny.xz")
    return folder / "tiny.xz"


@pytest.fixture
def general(tiny_file, monkeypatch):
    monkeypatch.setitem(READY_MODELS, "general", tiny_file)
    monkeypatch.setattr(names, "DEFAULT_ENCODER", str(tiny_file.parent))
    # The toy words would be taken for another language, which the ready model is not for.
    monkeypatch.setattr("a2text.corpora.corpus.detect_language", lambda _: "en")
    monkeypatch.setattr("pooch.os_cache", lambda _: tiny_file.parent / "cache")


def test_its_fingerprints_survive_packing(general):
    expected = Fingerprints.of(MIX.word_sets + VALIDATION.word_sets)
    np.testing.assert_equal(vars(ReadyFile.read("general").seen), vars(expected))


def test_it_works_wherever_a_run_is_read_and_is_put_together_once(general, tmp_path, cli):
    NEW.to_csv(tmp_path / "new.csv", index=False)
    cli("predict", "general", tmp_path / "new.csv")
    _, out, err = cli("predict", "general", tmp_path / "new.csv")
    assert "together" not in err
    assert roc_auc(NEW["label"] == "sarcastic", pd.read_csv(io.StringIO(out))["probability"]) > 0.9
    assert cli("explain", "general", "bag dig")[0] == 0
    assert cli("export", "general", "--out", tmp_path / "export")[0] == 0
    model = a2text.load("general")
    assert model.classes_.tolist() == ["sarcastic", "sincere"]
    scores = a2text.evaluate(model, pd.concat([NEW, toy.frame(3000, seed=20)[:25]]))
    assert (scores["rows"], scores["seen_rows"]) == (60, 25)


def test_a_damaged_cache_is_put_together_again(general):
    (a2text.Run("general").path / "model/saved_model.pb").write_bytes(b"cut")
    assert np.isfinite(a2text.Run("general").probabilities(["bag"])).all()


def test_it_is_distilled_on_unlabelled_text(general, tmp_path, cli):
    (tmp_path / "more.txt").write_text("\n".join(toy.frame(300, seed=23)["text"]))
    assert "--unlabelled" in cli("distill", "general", "--out", tmp_path / "small")[2]
    more = ("--unlabelled", tmp_path / "more.txt")
    assert "Agreement" in cli("distill", "general", "--out", tmp_path / "small", *more)[1]
    assert a2text.evaluate(tmp_path / "small", NEW)["roc_auc"] > 0.9


@pytest.mark.parametrize("kind", ["ngrams", pytest.param("small", marks=pytest.mark.slow)])
def test_its_student_keeps_its_threshold_its_encoder_and_its_corporas_terms(
    general, kind, tmp_path
):
    (tmp_path / "more.txt").write_text("\n".join(toy.frame(100, seed=23)["text"]))
    teacher = a2text.calibrate("general", tmp_path / "strict", threshold=0.8, base_rate=0.1)
    student = a2text.distill(teacher, tmp_path / "student", tmp_path / "more.txt", student=kind)
    assert (student.thresholds.tolist(), student.record.base_rates.tolist()) == ([0.8], [0.1])
    assert "LGPL-3.0" in (student.path / "model_card.md").read_text()
    if kind == "small":
        tuned = ready_start(ReadyFile.read("general")).encoder.digest
        assert student.record.members["small"].loaded == {"encoder": tuned}


def test_a_second_ready_model_is_one_line(general, tiny_file, monkeypatch, tmp_path):
    monkeypatch.setitem(READY_MODELS, "second", tiny_file)
    texts = NEW["text"].tolist()
    np.testing.assert_equal(*(a2text.Run(n).probabilities(texts) for n in ("general", "second")))
    assert probe_run(NEW, tmp_path, from_run="second").record.origins[0].is_ready


def probe_run(corpus, folder, **more):
    return a2text.train(corpus, folder, a2text.Settings(members="probe", folds=2, **more))


def test_a_run_starts_from_it_and_gives_the_rows_it_saw_no_score(general, tmp_path):
    rows = pd.concat([toy.frame(3000, seed=20)[:4], NEW])
    run = probe_run(rows, tmp_path)
    assert [origin.name for origin in run.record.origins] == ["general"]
    logits = run.out_of_fold()["logits_probe"][:, 0]
    assert len(set(logits[:4])) == 1
    assert roc_auc(NEW["label"] == "sarcastic", logits[4:]) > 0.9
    assert run.folder.fingerprints().seen(MIX.word_sets).all()


@pytest.mark.parametrize("labels", ["true", "arbitrary"])
def test_on_its_own_rows_a_run_scores_as_if_it_did_not_exist(general, labels, tmp_path):
    rows = toy.frame(3000, seed=20)[:100]
    if labels == "arbitrary":
        rows = rows.assign(label=np.random.default_rng(0).integers(0, 2, 100))
    guarded, plain = (
        probe_run(rows, tmp_path / "a"),
        probe_run(rows, tmp_path / "b", from_run="none"),
    )
    np.testing.assert_equal(guarded.out_of_fold(), plain.out_of_fold())


def test_a_run_starts_from_a_users_encoder_under_the_same_guard(tiny_file, small_run, tmp_path):
    settings = a2text.Settings(members="encoder", folds=2, encoder=str(tiny_file.parent))
    first = a2text.train(toy.corpus(), tmp_path / "first", settings)
    later = probe_run(NEW, tmp_path / "later", from_run=first.path)
    public = Start.public(str(tiny_file.parent)).encoder.digest
    assert later.description["members"]["probe"]["loaded"]["encoder"] != public
    start_of = choose_starts(a2text.Settings(from_run=first.path), toy.corpus(), tmp_path, False)
    on_its_own_rows = start_of("probe", "")
    assert on_its_own_rows.encoder.digest == public
    assert a2text.evaluate(later, toy.corpus())["seen_rows"] == 240
    with pytest.raises(a2text.InputError, match="needs a run with the member probe or encoder"):
        probe_run(NEW, tmp_path / "none", from_run=small_run.path)


def test_suggestions_are_new_and_distinct_and_train_reads_them_back(small_run, tmp_path, cli):
    new = toy.frame(30, seed=24).assign(text=lambda rows: "@bob " + rows["text"], id=range(30))
    pd.concat([new, new, toy.frame()[:50]]).to_csv(tmp_path / "pool.csv", index=False)
    command = ("suggest", small_run.path, tmp_path / "pool.csv", "--out", tmp_path / "out.csv")
    assert "Only 30 rows" in cli(*command, "--rows", 40)[2]
    chosen = pd.read_csv(tmp_path / "out.csv")
    assert sorted(chosen["id"]) == list(range(30))
    assert chosen["label"].isna().all()
    chosen.assign(label=chosen["input_label"]).to_csv(tmp_path / "out.csv", index=False)
    corpus = a2text.load_corpus(tmp_path / "out.csv")
    scores = small_run.probabilities(new["text"].to_numpy()[chosen["id"].astype(int)])
    np.testing.assert_allclose(small_run.probabilities(corpus.texts), scores, atol=1e-6)


def test_most_suggestions_are_doubtful_rows():
    probability = np.random.default_rng(0).beta(1, 9, (2000, 1))
    rows, _ = choose_rows(probability, 100)
    assert len(set(rows)) == 100
    assert np.median(probability[rows]) > 2 * np.median(probability)
