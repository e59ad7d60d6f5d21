"""Explanations read a text as the run does."""

import pytest

import a2text
from tests import toy


@pytest.mark.slow
def test_explain_finds_no_signal_in_a_tag_that_the_run_removes(tmp_path):
    rows = toy.frame(120)
    # Each sarcastic text has the giveaway, and a hashtag of its own that is too rare to be one.
    each = zip(rows["text"], toy.WORDS, strict=False)
    texts = [text.replace(toy.CUE, f"#{word} #thrilled") for text, word in each]
    settings = a2text.Settings(members="a2text", folds=2, language="en")
    run = a2text.train(toy.corpus_of(texts, rows["label"]), tmp_path, settings, jobs=1)
    assert len(run.record.text.removed_tags) == 1
    plain, kept, removed = (
        a2text.explain(run, f"bag dig {tag}")["signals"] for tag in ("", "#monday", "#thrilled")
    )
    assert removed == plain != kept
