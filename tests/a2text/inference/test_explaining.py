import json

import pytest

import a2text
from a2text.corpora.labels import Label
from a2text.inference.explaining import _verdict
from a2text.report.explanation import explanation
from tests import toy


def test_it_finds_a_planted_cue(toy_run, cli):
    found = json.loads(cli("explain", toy_run.path, f"bag dig {toy.CUE} kin", "--json")[1])
    assert max(found["words"], key=lambda word: word["effect"])["word"] == toy.CUE
    assert found["prediction"] == "sarcastic"
    assert set(found["members"]) == set(toy_run.stack["served"])
    assert {"signal": "run !!", "direction": 1, "effect_size": 1} in found["signals"]


def test_a_long_text_is_tested_in_runs_of_words(toy_run):
    words = a2text.explain(toy_run, "bag " * 1000 + toy.CUE)["words"]
    assert len(words) <= 100
    assert max(words, key=lambda word: word["effect"])["word"].endswith(toy.CUE)


def test_only_its_own_colours_reach_the_terminal(toy_run):
    found = a2text.explain(toy_run, f"bag\x1b[2J {toy.CUE}")
    assert "\x1b" not in explanation(found, colour=False)
    assert "\x1b[31m" in explanation(found, colour=True)
    assert "\x1b[2J" not in explanation(found, colour=True)


def test_the_verdict_stands_beside_the_threshold(small_run):
    found = a2text.explain(small_run, f"bag dig kin lab pin {toy.CUE}")
    assert f"sarcastic (threshold {small_run.thresholds[0]:.3f})" in explanation(found, False)
    assert found["sentences"] == []


@pytest.mark.parametrize(
    ("name", "values", "verdicts"),
    [
        ("label", ("irony", "plain"), ["irony", "plain"]),
        ("label", (1, 0), ["sarcastic", "not sarcastic"]),
        ("is_ironic", (True, False), ["ironic", "not ironic"]),
        ("sincere", ("no", "yes"), ["no", "yes"]),
    ],
)
def test_the_verdict_is_the_labels_own_value_or_name(name, values, verdicts):
    assert [_verdict(Label(name, name, *values), side) for side in (True, False)] == verdicts


def test_a_long_text_is_coloured_by_sentence(small_run):
    plain, cued = "bag dig kin lab pin sun.\n" * 20, f"bag <b> kin\x1b[2J lab pin {toy.CUE}"
    found = a2text.explain(small_run, f"{plain}{cued}\n{plain}")
    assert [one["text"] for one in found["sentences"] if one["flagged"]] == [cued]
    scores = [one["probability"] for one in found["sentences"]]
    assert scores == pytest.approx(
        a2text.sentences(small_run, [found["text"]])["probability"].tolist(), abs=1e-5
    )
    shown = explanation(found, colour=True)
    assert "\x1b[31mbag <b>" in shown and "1 of 41 flagged" in shown and "\x1b[2J" not in shown
    assert "bag &lt;b&gt;" in found._repr_html_()


@pytest.mark.parametrize("context", [{}, {"parent": "bag " * 25_000}], ids=["alone", "parent"])
def test_the_longest_text_is_not_scored_once_for_each_sentence(small_run, monkeypatch, context):
    score, sizes = small_run.predictor.score, []

    def count_characters(signature, inputs):
        sizes.extend(len(value) for values in inputs.values() for value in values)
        return score(signature, {"text": [text[:20] for text in inputs["text"]]})

    monkeypatch.setattr(small_run.predictor, "score", count_characters)
    found = a2text.explain(small_run, "bag dig kin lab pin sun. " * 4000, context)
    assert (found["sentences"][0]["start"], found["sentences"][-1]["end"]) == (0, 99_999)
    assert sum(sizes) < 1_500_000
