"""With random labels, any score above chance is a leak."""

import numpy as np
import pytest

import a2text
from tests import toy

TEXTS = toy.sentences(300)
LABELS = np.random.default_rng(5).integers(0, 2, 300)


def copies():
    variations = ("{}", "@bob {}!!", "{} http://t.co/a", "{} lol", "so {}")
    return [form.format(text) for text in TEXTS for form in variations], np.repeat(LABELS, 5), None


def markers():
    ends = np.resize([" #sarcasm", " #NOT", " /s", " #Irony"], 300)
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


def test_the_group_leak_is_real_when_groups_are_not_given(tmp_path):
    assert reported_auc(toy.corpus_of(*groups()[:2]), tmp_path, ("tfidf",)) > 0.7
