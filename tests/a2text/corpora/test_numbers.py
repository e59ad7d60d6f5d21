import itertools
import logging

import numpy as np
import pandas as pd
import pytest

from a2text.corpora.cells import read_weights, value_text
from a2text.corpora.features import FeatureReading
from a2text.corpora.numbers import CONVENTIONS, read_number
from a2text.exceptions import InputError

IN_ANY_CONVENTION = {
    "40.5K": 40_500,
    "1,125k": 1125,
    "2M": 2e6,
    "5 000": 5000,
    "1\u202f234\u202f567,5": 1_234_567.5,
    "1'200.50": 1200.5,
    "1.200,50 €": 1200.5,
    "12,34,567": 1_234_567,
    "-$5": -5,
    "$-5": -5,
    "\u22125": -5,
    "0,125": 0.125,
    "1,12": 1.12,
    "1e-05": 1e-5,
    "TRUE": 1,
    "no": 0,
    "5m": None,
    "1.2.3": None,
    "1e999": None,
}


def graph_numbers(cells, thousands):
    import tensorflow as tf

    from a2text.text.cells import cell_numbers

    return cell_numbers(tf.constant(cells)[:, None], [thousands]).numpy()[:, 0]


def weights(*cells):
    return read_weights("a.csv", cells, range(len(cells))).tolist()


@pytest.mark.parametrize("thousands", CONVENTIONS)
def test_a_cell_with_one_reading_has_it_in_every_convention(thousands):
    assert {cell: read_number(cell, thousands) for cell in IN_ANY_CONVENTION} == IN_ANY_CONVENTION
    for number in (1.125, -12.345, 5, 5000, np.float32(1.125), 1e-7):
        assert read_number(value_text(number), thousands) == number


@pytest.mark.parametrize("thousands", CONVENTIONS)
def test_the_graph_reads_numbers_as_python_does(thousands):
    parts = ["", "0", "5", "12", "240", "1200"], ["", ",", ".", " "], ["", "0", "50", "000", "125"]
    cells = [*IN_ANY_CONVENTION, *map("".join, itertools.product(*parts, ["", ",5", ".000", "K"]))]
    cells = [cell.strip() for cell in cells]
    found = [x if np.isfinite(x) else None for x in graph_numbers(cells, thousands).tolist()]
    assert dict(zip(cells, found, strict=True)) == {c: read_number(c, thousands) for c in cells}


def test_the_graph_reads_iso_dates_as_days():
    dates = ["1969-12-31", "2000-02-29", "2024-03", "2100-03-01 09:30", "2024-01-01T01:02:03.5Z"]
    dates += ["2024-01-01T01:00-05:30", "2024-01-01 01:00:00+0200"]
    wanted = [pd.to_datetime(date, utc=True).timestamp() / 86_400 for date in dates]
    assert graph_numbers(dates, ",") == pytest.approx(wanted, abs=1e-8)


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        (["240", "7,867", "1,200"], [240, 7867, 1200]),
        (["300", "5.000"], [300, 5000]),
        (["7,867", "1,234,567"], [7867, 1_234_567]),
        (["7,867", "0,5"], [7.867, 0.5]),
        (["7.867", "0.5"], [7.867, 0.5]),
        ([1.125, 2], [1.125, 2]),
    ],
)
def test_a_column_settles_how_its_weights_are_read(cells, wanted):
    assert weights(*cells) == wanted


def test_the_convention_of_weights_is_printed(caplog):
    with caplog.at_level(logging.INFO, "a2text"):
        weights("240", "1,200")
    assert "from 240 to 1200, read with a decimal point" in caplog.text


@pytest.mark.parametrize("cells", [["240", "7,867"], ["5.000", "7.000"], ["1,5", "2.5", "1,125"]])
def test_a_column_with_two_readings_is_refused(cells):
    with pytest.raises(InputError, match="does not show which"):
        weights(*cells)
    with pytest.raises(InputError, match="Feature 'likes'"):
        FeatureReading.of("likes", cells)


def test_values_unlike_trainings_are_counted():
    likes = FeatureReading.of("likes", ["1", "2K", "hidden"] * 5)
    assert likes.unknown(["True", "5 000", "Hidden", "", "NA"]) == 0
    assert likes.unknown(["many", "many", "2024-01-01"]) == 3
    assert FeatureReading.of("posted", ["2024-01-01"]).unknown(["2030-01-01", "1/2/24", "7"]) == 2
