import numpy as np

from ensembles.diagnosis import suspect_labels, weakness_p


def test_flipped_labels_are_the_suspects_and_unknown_ones_never_are():
    truth = np.random.default_rng(0).integers(0, 3, 900)
    probability, given = np.eye(3)[truth] * 0.85 + 0.05, truth.copy()
    probability += np.random.default_rng(1).normal(0, 0.01, probability.shape)
    given[:45] = (given[:45] + 1) % 3
    one_hot = np.eye(3)[given]
    one_hot[-10:] = 0
    own, is_suspect = suspect_labels(one_hot, probability)
    assert is_suspect[:45].mean() > 0.85
    assert not is_suspect[45:].any()
    assert (own[-10:] == 1).all()


def test_a_random_slice_is_weak_one_time_in_twenty_even_when_rows_are_copies():
    random, groups = np.random.default_rng(0), np.arange(2000) // 5
    found = [
        weakness_p(
            (random.random(400) < 0.2)[groups], (random.random(400) < 0.3)[groups], groups, None
        )
        for _ in range(400)
    ]
    assert 0.02 < np.mean(np.array(found) < 0.05) < 0.08
