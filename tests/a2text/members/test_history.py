import numpy as np

from a2text.members.fold import Fold
from a2text.members.history import History, records_of_others


def test_no_row_sees_its_own_label():
    owner, inner = np.arange(40) % 4, np.arange(40) // 8
    truth = np.random.default_rng(0).integers(0, 2, 40).astype(float)
    before = records_of_others(owner, 4, truth, inner, 2.0)
    truth[0] = 1 - truth[0]
    after = records_of_others(owner, 4, truth, inner, 2.0)
    np.testing.assert_array_equal(before[0], after[0])
    assert (before[8] != after[8]).any()


def test_a_corpus_balanced_by_author_is_not_read_backwards():
    # One of each author's two comments is in training, or both are.
    authors, targets = np.arange(600) // 2 + 1, (np.arange(600) % 2).astype(np.float32)[:, None]
    rows = np.flatnonzero(np.random.default_rng(0).random(600) < 0.8)
    fields = {"author": authors[rows], "forum": np.zeros(len(rows), np.int64)}
    state = History().fit(Fold(fields, targets[rows], rows, seed=0))
    alone = rows[np.bincount(authors[rows])[authors[rows]] == 1]
    assert (
        np.ptp(state["author_logits"][np.searchsorted(state["author_keys"], authors[alone])]) == 0
    )
