import json
import subprocess
import sys

import numpy as np
import pytest

from a2text.corpora.copies import copy_groups, families, word_sets
from a2text.corpora.fingerprints import Fingerprints
from tests import toy

TEXT = "I just love waiting for the bus in the rain"


def groups(texts):
    sets = word_sets(np.array(texts, object))
    return copy_groups(sets, families(sets))


@pytest.fixture
def audit(cli, tmp_path):
    def run(frame, *options):
        frame.to_csv(tmp_path / "data.csv", index=False)
        return json.loads(cli("audit", tmp_path / "data.csv", "--json", *options)[1])

    return run


@pytest.mark.parametrize(
    "copy",
    [TEXT.upper(), TEXT.replace(" ", "  ") + " !", f"RT @bob: {TEXT} http://t.co/x"]
    + [TEXT + " #not 😒", TEXT + " lol", TEXT.replace("bus", "train")],
)
def test_a_variation_is_a_copy(copy):
    first, second, other = groups([TEXT, copy, "I just love a walk in the sun"])
    assert first == second != other


def test_texts_without_words_are_not_all_copies():
    assert len(set(groups(["😒", "😀", "???", "😒 "]))) == 3


def test_a_template_does_not_become_one_group():
    assert len(set(groups([f"{TEXT} on day {day}" for day in range(100)]))) == 100


def test_a_clean_corpus_has_no_findings(cli, tmp_path):
    frame = toy.frame().assign(
        text=toy.sentences(240), id=np.random.default_rng(0).permutation(240)
    )
    frame.to_csv(tmp_path / "a.csv", index=False)
    assert "No copies, markers or giveaways" in cli("audit", tmp_path / "a.csv")[1]


def test_copies_and_conflicts_are_counted(audit):
    frame = toy.frame()
    frame.loc[[2, 4, 1], "text"] = [frame.text[0], frame.text[0].upper(), frame.text[0] + " lol"]
    found = audit(frame)
    assert [found["copies"][kind] for kind in ("exact", "normalised", "near")] == [1, 2, 3]
    assert found["labels"]["sarcastic"]["conflicting_texts"] == 1


def test_markers_tokens_and_columns_that_give_the_label_away_are_found(audit):
    frame = toy.frame()
    cued = frame["label"] == "sarcastic"
    frame.loc[cued & (frame.index < 120), "text"] += " #Sarcasm"
    frame["link"] = np.where(
        cued, "http://jokes.example/", "http://news.example/"
    ) + frame.index.astype(str)
    frame["rewrite"] = np.where(cued, toy.sentences(240, seed=1), "")
    frame["position"] = frame.index + 1000 * cued
    frame["harmless"] = frame.index // 2
    found = audit(frame)
    label = found["labels"]["sarcastic"]
    assert found["markers"] == {"#sarcasm": 60}
    assert label["marker_rule_accuracy"] == 0.75
    assert {token["token"] for token in label["giveaway_tokens"]} == {"totally", "!"}
    assert set(label["giveaway_columns"]) == {"link", "rewrite", "position"}


def test_overlap_with_a_file_of_plain_lines(audit, tmp_path):
    lines = [*toy.frame()["text"][:7].str.title(), *toy.sentences(5, seed=9)]
    (tmp_path / "other.txt").write_text("\n".join(lines))
    found = audit(toy.frame(), "--against", tmp_path / "other.txt")["overlap"]
    assert (found["rows"], found["normalised"]) == (12, 7)


@pytest.mark.parametrize("arguments", [["audit"], ["train", "--out", "x", "--folds", "500"]])
def test_an_audit_or_a_mistake_does_not_import_tensorflow(toy_file, arguments):
    code = "import sys, a2text.cli.main as m; m.main(); sys.exit('tensorflow' in sys.modules)"
    result = subprocess.run([sys.executable, "-c", code, *arguments, toy_file], capture_output=True)
    assert result.returncode == 0


def test_large_families_of_near_copies_are_tied():
    texts = [f"{text} and so on {word}" for text in toy.sentences(40) for word in toy.WORDS[:20]]
    found = groups(texts).reshape(40, 20)
    assert (found == found[:, :1]).all()
    assert len(set(found[:, 0])) == 40


@pytest.mark.parametrize(
    "letters",
    [
        "的一是不了人我在有他这中大来上国个到说们为子和你地出道",
        "あいうえおかきくけこさしすせそたちつ",
    ],
)
def test_copies_are_found_in_scripts_without_spaces(letters):
    random = np.random.default_rng(0)
    texts = ["".join(random.permutation(list(letters))[:10]) for _ in range(8)]
    found = groups(texts + [text + letters[0] for text in texts])
    assert found[:8].tolist() == found[8:].tolist()
    assert len(set(found)) == 8


def test_a_retweet_that_was_cut_short_is_a_copy():
    texts = [" ".join(toy.sentences(12, seed)) for seed in range(20)]
    cut = [f"RT @someone: {text}"[:139] + "…" for text in texts]
    found = groups(texts + cut)
    assert found[:20].tolist() == found[20:].tolist()
    assert len(set(found)) == 20
    whole, short = (word_sets(np.array(some, object)) for some in (texts, cut))
    assert Fingerprints.of(whole).seen(short).all()
    assert Fingerprints.of(short).seen(whole).all()


def test_only_frequent_tags_of_one_class_are_giveaways(audit):
    frame = toy.frame()
    cued = frame["label"] == "sarcastic"
    frame.loc[cued & (frame.index < 60), "text"] += " #반어 [Just Kidding] /j @bob"
    frame.loc[~cued & (frame.index < 40), "text"] += " (serious)"
    frame.loc[cued & (frame.index < 10), "text"] += " #rare"
    frame.loc[frame.index % 3 == 0, "text"] += " #both"
    found = {x["tag"]: (x["positives"], x["negatives"]) for x in audit(frame)["giveaway_tags"]}
    positive = dict.fromkeys(["#반어", "[just kidding]", "/j"], (30, 0))
    assert found == positive | {"(serious)": (0, 20)}
