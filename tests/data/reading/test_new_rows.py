"""A saved model reads new rows as it read its training table, or names the column."""

import io
import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cvreport.data.columns import with_real_names
from cvreport.data.options import DatasetOptions
from cvreport.data.reading.reader import read_new_rows, read_sheet
from cvreport.data.reading.rules import Missing, NumberRule, rule_from_plain, rules_to_plain

TEXT = """price;rate;flag;area;zip;day;iso;sex;id;y
1.200;12%;1;70,5;01234;13/01/2024;2024-01-13;male;007;1
950;39%;0;81,0;90210;01/02/2024;2024-02-01;female;7;2
8.000;2%;1;64,2;02139;03/04/2024;2024-04-03;female;8;3
"""
ROWS = pd.read_csv(io.StringIO(TEXT), sep=";", dtype=str)


@pytest.fixture
def sheet():
    Path("t.csv").write_text(TEXT)
    return read_sheet(DatasetOptions(path="t.csv", target="y", missing=["-200"]), Path())


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"price": [1200, 950, 8000]},
        {"rate": [0.12, 0.39, 0.02]},
        {"flag": pd.Series([True, False, True], dtype=object)},
        {"zip": ["1234", "90210", "2139"]},
        {"zip": [1234.0, 90210.0, 2139.0]},
        {"day": ROWS.iso},
        {"iso": pd.to_datetime(ROWS.iso)},
        {"sex": ["MALE", "Female ", "female"]},
    ],
)
def test_the_same_values_in_another_form(sheet, change):
    rows = ROWS.assign(**change).rename(columns=str.upper)
    pd.testing.assert_frame_equal(read_new_rows(rows, sheet.rules), sheet.frame)
    for row in range(3):
        alone = read_new_rows(rows[row : row + 1], sheet.rules)
        assert alone.iloc[0].tolist() == sheet.frame.iloc[row].tolist()


@pytest.mark.parametrize("cells", [ROWS.day, ["01/13/2024", "02/01/2024", "04/03/2024"]])
def test_new_dates_may_prove_an_order_that_training_left_open(sheet, cells):
    assert read_new_rows(ROWS.assign(iso=cells), sheet.rules).iso.equals(sheet.frame.iso)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("price", [1.2, 950.0, 8.0]),
        ("price", [8.0]),
        ("rate", [12, 39, 2]),
        ("rate", ["12"]),
        ("flag", ["yes", "no"]),
        ("area", ["see note"]),
        ("area", ["$70,5", "81", "64"]),
        ("area", ["70.5", "81", "64"]),
        ("area", pd.to_datetime(["2024-01-01"])),
        ("day", ["01/13/2024", "02/01/2024", "04/03/2024"]),
        ("day", [45304, 45323]),
        ("iso", ["01/02/2024"]),
        ("sex", [0, 1]),
        ("sex", ["m", "f"] * 5),
        ("id", [7]),
    ],
)
def test_a_doubtful_column_is_named(sheet, name, cells):
    with pytest.raises(ValueError, match=f"^Column `{name}` has"):
        read_new_rows(pd.DataFrame({name: cells}), {name: sheet.rules[name]})


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("area", ["oops", "70,5"]),
        ("area", ["$70", *["70,5"] * 200]),
        ("area", ["?"]),
        ("area", ["-200,0"]),
        ("area", [None]),
        ("day", ["soon", "13/01/2024"]),
        ("sex", [np.nan]),
    ],
)
def test_an_odd_cell_is_missing(sheet, name, cells):
    column = read_new_rows(pd.DataFrame({name: cells}), {name: sheet.rules[name]})[name]
    assert np.flatnonzero(column.isna()).tolist() == [0]


def test_a_new_level_is_tolerated(sheet):
    rows = pd.concat([ROWS] * 10).assign(sex="other")
    assert set(read_new_rows(rows, sheet.rules).sex) == {"other"}


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (ROWS.drop(columns=["zip", "rate"]), "lack these columns: `rate` and `zip`"),
        (pd.concat([ROWS, ROWS.zip], axis=1), "`zip` is given twice"),
        (ROWS.to_numpy(), "Pass a pandas or polars DataFrame"),
    ],
)
def test_columns_that_cannot_be_found(sheet, rows, words):
    with pytest.raises(ValueError, match=words):
        read_new_rows(rows, sheet.rules)


def test_an_index_and_no_rows(sheet):
    pd.testing.assert_frame_equal(read_new_rows(ROWS.set_index("day"), sheet.rules), sheet.frame)
    assert read_new_rows(ROWS[:0], sheet.rules).shape == (0, 10)


def test_thousands_of_columns_are_found_quickly():
    wanted = [f"Gene {number}" for number in range(5000)]
    rows = pd.DataFrame(np.ones((2, 5000)), columns=[name.lower() for name in wanted])
    started = time.process_time()
    assert list(read_new_rows(rows, dict.fromkeys(wanted, NumberRule(Missing())))) == wanted
    options = with_real_names(DatasetOptions(target="y", features=wanted), [*rows, "y"])
    assert options.features == list(rows)
    assert time.process_time() - started < 8


def test_rules_survive_as_plain_data(sheet):
    levels = {"a": [True, False], "b": [1, 2], "c": [1.0, np.inf], "d": ["1", "x"]}
    data = pd.DataFrame(levels).astype("category").assign(e=pd.cut([1, 9], 2), y=[1, 2])
    declared = read_sheet(DatasetOptions(target="y"), Path(), data)
    for rule in [*sheet.rules.values(), *declared.rules.values()]:
        again = rule_from_plain(json.loads(json.dumps(rules_to_plain(rule))))
        assert again == rule
        assert repr(again.levels) == repr(rule.levels)
