"""With random labels, any score above chance is a leak."""

import numpy as np
import pandas as pd
import pytest

import a2text
from a2text import research
from a2text.members.registry import MEMBERS
from ensembles.metrics import roc_auc
from tests import toy
from tests.pretrained import save_hub_module

TEXTS = toy.sentences(300)
LABELS = np.random.default_rng(5).integers(0, 2, 300)


def copies():
    variations = ("{}", "@bob {}!!", "{} http://t.co/a", "{} lol", "so {}")
    return [form.format(text) for text in TEXTS for form in variations], np.repeat(LABELS, 5), None


def markers():
    ends = np.resize([" #sarcasm", " #NOT", " /s😂", " (sarcasm)", " #반어", " [kidding]"], 300)
    return (
        [t + end if y else t for t, end, y in zip(TEXTS, ends, LABELS, strict=True)],
        LABELS,
        None,
    )


def groups():
    group = np.repeat(np.arange(300), 4)
    texts = [f"{text} name{g}x" for text, g in zip(toy.sentences(1200), group, strict=True)]
    return texts, LABELS[group], group


def reported_auc(corpus, path, members):
    settings = a2text.Settings(members=members, folds=3)
    return a2text.train(corpus, path, settings, jobs=1).metrics["stack"]["roc_auc"]


@pytest.mark.parametrize("leak", [copies, markers, groups])
def test_the_reported_auc_stays_at_chance(leak, tmp_path):
    auc = reported_auc(toy.corpus_of(*leak()), tmp_path, ("tfidf", "stats_mlp"))
    assert auc == pytest.approx(0.5, abs=0.09)


def test_a_giveaway_tag_is_removed_in_the_export_and_the_student_unless_it_is_kept(tmp_path):
    corpus = toy.corpus_of([t + " #반어" * y for t, y in zip(TEXTS, LABELS, strict=True)], LABELS)
    kept = a2text.Settings(members="tfidf", folds=2, keep_giveaways=True)
    assert a2text.train(corpus, tmp_path / "kept", kept).metrics["stack"]["roc_auc"] > 0.99
    run = a2text.train(corpus, tmp_path / "run", a2text.Settings(members="stats_mlp", folds=2))
    for model in (run, a2text.distill(run, tmp_path / "student")):
        (scores,) = model.member_probabilities(["bag dig", "bag dig #반어"]).values()
        assert scores[0] == scores[1]


def test_the_group_leak_is_real_when_groups_are_not_given(tmp_path):
    assert reported_auc(toy.corpus_of(*groups()[:2]), tmp_path, ("tfidf",)) > 0.7


@pytest.mark.slow
def test_no_member_profits_from_any_of_them(tiny_encoder, tmp_path):
    """Every leak at once, and in the context too: each group has an author and a parent."""
    group = np.repeat(np.arange(300), 3)
    forms = np.resize(["{}", "@bob {}!!", "so {}"], len(group))
    texts = [
        f.format(TEXTS[g]) + " #sarcasm" * int(LABELS[g]) for f, g in zip(forms, group, strict=True)
    ]
    names = [f"name{g}" for g in group]
    rows = pd.DataFrame({"text": texts, "parent": names, "author": names, "forum": names})
    settings = a2text.Settings(folds=2, encoder=tiny_encoder, hub=save_hub_module(tmp_path / "hub"))
    corpus = toy.corpus_of(rows, LABELS[group])
    logits, _ = research.held_out_logits(
        corpus, tmp_path / "run", {n: n for n in MEMBERS}, settings
    )
    aucs = {name: roc_auc(LABELS[group] == 1, z[:, 0]) for name, z in logits.items()}
    assert aucs == pytest.approx(dict.fromkeys(MEMBERS, 0.5), abs=0.09)
