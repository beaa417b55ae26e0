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
        ("iso", ["01.02.2024"]),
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


STATES = [f"state {first}{second}" for first in "ABCDEF" for second in "vwxyz"]
MONTHS = ["January", "February", "March"]


def read_after(trained, new):
    data = pd.DataFrame({"a": trained, "y": range(len(trained))})
    rules = read_sheet(DatasetOptions(target="y"), Path(), data).rules
    return read_new_rows(pd.DataFrame({"a": new}), {"a": rules["a"]}).a


@pytest.mark.parametrize(
    ("trained", "new"),
    [
        ([51132, 48811], ["51.132"]),
        ([51132, 48811], [51.1]),
        ([51132, 48811], [51.0, 49.0] * 5),
        ([3, 950, 51132], [950, 12.345]),
        ([3, 950, 51132], ["950", "2.500"]),
        ([51.132, 48.811], ["51,132"]),
        ([1.5, 2.5], ["#VALUE!"] * 10),
        ([1.5, 2.5], ["n/a", None] * 10),
        (MONTHS, ["n/a"] * 10),
        (["2022-05-29", "2022-06-01"], ["#VALUE!"] * 10),
        (["2022-05-29", "2022-06-01"], ["22-05-29"]),
        (["29/05/2022", "01/06/2022"], ["22-05-29"]),
        (STATES, [state[-2:] for state in STATES]),
        (STATES, [f"R{number}" for number in range(30)]),
        (["Texas", "New York", "Ohio"], ["TX", "NY"] * 5),
        (["male", "female"], [True]),
        (["male", "female"], ["yes", "no"] * 5),
        (["Basic", "Gold"], ["P1", "P2"] * 5),
        (["Jan", "Feb", "Mar"], MONTHS * 4),
        ([True, False], [0, -1]),
        ([True, False], ["x", ""] * 10),
        ([1, 0], [0, -1]),
    ],
)
def test_a_column_in_another_form_is_named(trained, new):
    with pytest.raises(ValueError, match=r"^Column `a` has"):
        read_after(trained, new)


@pytest.mark.parametrize(
    ("trained", "new"),
    [
        (MONTHS, ["April", "May"] * 200),
        (MONTHS, ["April", "May", "June"] * 200),
        ([f"shop {n}" for n in range(30)], [f"shop {n}" for n in range(30, 60)] * 9),
        (["yes", "no"], ["yes", "no", "maybe"] * 20),
        (["yes", "no"], ["maybe"]),
        (["None", "Mild"], ["None"] * 50),
        ([51132, 48811], [50]),
        ([51132, 48811], [50000.5, 51.132]),
        ([3, 950, 51132], [12.5, 7] * 10),
        ([1, 0], [1, 0, -1]),
    ],
)
def test_values_that_are_merely_new_are_kept(trained, new):
    assert read_after(trained, new).tolist() == new


@pytest.mark.parametrize(
    ("trained", "new"),
    [([1.5, 2.5], ["n/a"] * 9), ([1.5, 2.5], [None] * 500), ([1.5, *["n/a"] * 9], ["n/a"] * 50)],
)
def test_gaps_that_may_be_real_are_missing(trained, new):
    assert read_after(trained, new).isna().tolist() == [True] * len(new)


@pytest.mark.parametrize(
    ("trained", "new"), [("2022-06-01", "5/29/22"), ("13/06/2022", "29/05/22")]
)
def test_a_short_year_is_read_where_its_place_is_clear(trained, new):
    assert read_after([trained] * 2, [new]).tolist() == [pd.Timestamp("2022-05-29")]
