import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ensembles.folds import assign_folds, merge_groups


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 30)), min_size=1), st.integers(2, 6))
def test_a_group_is_never_split(rows, count):
    targets, groups = np.array(rows, float)[:, :1], np.array(rows)[:, 1]
    folds = assign_folds(targets, groups, count, seed=0)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert len(set(folds)) == min(count, len(set(groups)))


@given(st.integers(1, 200), st.integers(1, 200), st.integers(2, 6), st.integers(0, 99))
def test_each_class_is_spread_evenly(positives, negatives, count, seed):
    targets = np.repeat([1.0, 0.0], [positives, negatives])[:, None]
    folds = assign_folds(targets, np.arange(len(targets)), count, seed)
    for side in (0, 1):
        assert np.ptp(np.bincount(folds[targets[:, 0] == side], minlength=count)) <= 1


def test_a_rare_label_among_several_reaches_every_fold():
    random = np.random.default_rng(0)
    targets = (random.random((2000, 3)) < [0.5, 0.1, 0]).astype(float)
    targets[:5, 2] = 1
    targets[1000:, 1] = np.nan
    folds = assign_folds(targets, np.arange(2000), 5, seed=0)
    assert sorted(folds[:5]) == [0, 1, 2, 3, 4]
    assert np.ptp(np.bincount(folds[targets[:, 1] == 1])) <= 2


def test_single_rows_make_up_for_a_large_group():
    targets = (np.arange(1000) % 2).astype(float)[:, None]
    groups = np.maximum(np.arange(1000), 150)
    assert np.ptp(np.bincount(assign_folds(targets, groups, 5, seed=0))) <= 4


def test_the_seed_decides_the_folds():
    targets, groups = (np.arange(100) % 2).astype(float)[:, None], np.arange(100)
    first, again, other = (assign_folds(targets, groups, 5, seed) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_groupings_merge_through_shared_rows():
    merged = merge_groups([np.array([0, 0, 1, 2, 3]), np.array([-1, 5, 5, -1, -1])])
    assert merged.tolist() == [0, 0, 0, 1, 2]
