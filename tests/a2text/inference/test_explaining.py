import json

import a2text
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
