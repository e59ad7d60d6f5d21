import numpy as np
import pytest
from scipy import stats

from a2text.features.chi_squared import signal_tests
from a2text.features.levels import (
    CHOSEN,
    FEATURE_FIELDS,
    choose_features,
    feature_vectoriser,
    fit_levels,
    level_reader,
)
from a2text.text.fields import corpus_fields
from a2text.text.ragged import Ragged
from a2text.text.roles import feature_role
from ensembles.classes import CLASSES
from ensembles.tasks import LABELS

TRUTH = np.arange(1000) % 2


def fields_of(**columns):
    columns = {name: np.array(list(map(str, cells)), object) for name, cells in columns.items()}
    return corpus_fields(FEATURE_FIELDS, {"text": next(iter(columns.values())), **columns})


@pytest.mark.parametrize(
    "cells",
    [
        ["-3", "0.125", "2.5", "1200.5"],
        ["-3", "0,125", "2,5", "1.200,5"],
        [" -3e0", ".125", "$2.50", "1,200.5"],
    ],
)
def test_numbers_are_read_however_they_were_saved(cells):
    assert fit_levels(fields_of(a=cells))["feature_0_edges"] == pytest.approx(
        [-1.4375, 1.3125, 601.5]
    )


def test_blanks_are_one_level_and_new_values_have_a_place():
    state = fit_levels(fields_of(a=[1, 3, 5, "", "Phone"] * 5))
    (levels,) = level_reader(state)(
        fields_of(a=[0, 3.2, 99, "", "NA", " PHONE", "new", "1e999", "\x00"])
    )
    low, middle, high, blank, missing, phone, *others = levels.numpy().tolist()
    assert ([low, middle, high], {blank, phone}, missing, others) == (
        [0, 1, 2],
        {3, 4},
        blank,
        [5] * 3,
    )


def test_a_useful_column_is_chosen_and_noise_and_ids_are_not():
    random = np.random.default_rng(1)
    columns = {
        "a": random.normal(0.5 * TRUTH),
        "b": random.normal(size=1000),
        "c": [f"id {i}" for i in range(1000)],
        "d": np.where(random.random(1000) < 0.3 + 0.2 * TRUTH, "", "web"),
        "e": ["same"] * 1000,
    }
    state = choose_features(fields_of(**columns), TRUTH[:, None].astype(float), LABELS, 0.05)
    assert state[CHOSEN].tolist() == [0, 3]
    assert (
        not feature_vectoriser(state)(fields_of(**dict.fromkeys(columns, ("unseen",))))
        .numpy()
        .any()
    )


def test_several_classes_share_one_test_on_the_wider_table():
    table = np.array([[10, 12, 40], [90, 88, 60]])
    classes = np.concatenate([np.repeat(range(3), row) for row in table])
    signals = Ragged.from_lengths(np.full(62, 7), np.arange(300) < 62)
    (found,) = signal_tests(signals, np.eye(3)[classes], CLASSES).to_dict("records")
    assert (found["p"], found["label"]) == (pytest.approx(stats.chi2_contingency(table).pvalue), 2)
    # A class too rare for the test is pooled, and does not stop it.
    classes[-2:] = 3
    assert signal_tests(signals, np.eye(4)[classes], CLASSES)["p"].item() < 1e-6


def test_a_features_input_is_named_after_its_column_where_it_can_be():
    names = [
        feature_role(column) for column in ("Stars", "up votes", "source", "3", "class", "点", "数")
    ]
    assert names[:5] == ["stars", "up_votes", "feature_source", "feature_3", "feature_class"]
    assert names[5] != names[6] and names[5].isascii()
