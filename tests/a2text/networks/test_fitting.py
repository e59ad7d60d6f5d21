import dataclasses

import numpy as np
import pytest

from a2text.members.char_cnn import CharCNN
from a2text.members.fold import Fold
from a2text.networks import fitting
from a2text.text.fields import corpus_fields, score_rows
from ensembles.metrics import roc_auc
from tests import toy


def fold_of(rows, seed):
    corpus = toy.corpus(rows, seed)
    fields = {"characters": corpus_fields(["characters"], corpus.inputs)["characters"]}
    return Fold(fields, corpus.targets, corpus.groups, 0, weights=np.ones(rows, np.float32))


@pytest.mark.parametrize("has_dev", [False, True])
def test_a_large_corpus_is_learned_without_holding_all_of_its_inputs(has_dev, monkeypatch):
    held = []

    class Watched(CharCNN):
        def training_inputs(self, state, fold):
            held.append(len(fold.targets))
            return super().training_inputs(state, fold)

    monkeypatch.setattr(fitting, "_MOST_HELD", 100)
    fold = dataclasses.replace(fold_of(600, 0), dev=fold_of(40, 1) if has_dev else None)
    member, new = Watched().with_options(batch_size=16, max_rounds=3), fold_of(60, 2)
    logits = score_rows(member.scorer([member.fit(fold)]), new.fields)
    assert roc_auc(new.targets[:, 0] == 1, logits[:, 0]) > 0.95
    assert len(held) == 3
    assert max(held) < 400
