"""Which rows may be scored when a start has seen some of them."""

import numpy as np
import pytest

from a2text.training.seen_rows import leaves_too_few, scored_rows, unscored_rows
from tests import toy

ROWS = np.arange(1000)
CORPUS = toy.corpus(1000)


def test_a_few_seen_rows_stay_in_the_scores():
    assert scored_rows(CORPUS, ROWS < 50) is CORPUS


def test_many_seen_rows_are_left_out_with_the_rest_of_their_groups():
    frame = toy.frame(1000)
    pairs = toy.corpus_of(frame[["text"]], frame["label"], ROWS // 2)
    assert unscored_rows(pairs, (ROWS < 600) & (ROWS % 2 == 0)).tolist() == (ROWS < 600).tolist()


def test_the_rest_are_weighted_back_to_the_base_rate_only_if_they_differ_from_it():
    assert scored_rows(CORPUS, ROWS < 800).weights is None
    scored = scored_rows(CORPUS, (ROWS < 800) & (CORPUS.targets[:, 0] == 1))
    known = np.isfinite(scored.scored_targets[:, 0])
    assert known.sum() == 600
    rate = np.average(scored.targets[known, 0], weights=scored.weights[known])
    assert rate == pytest.approx(0.5)


@pytest.mark.parametrize(("seen", "is_too_many"), [(0, False), (900, False), (902, True)])
def test_fifty_rows_of_each_class_must_be_left(seen, is_too_many):
    assert leaves_too_few(CORPUS, seen > ROWS) == is_too_many


def test_with_a_dev_split_only_its_own_rows_count():
    both = toy.corpus(1000).with_dev(toy.corpus(30, seed=5))
    assert not leaves_too_few(both, ~both.is_dev)
    assert leaves_too_few(both, both.is_dev)
