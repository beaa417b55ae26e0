"""Types that a source declares come back as declared."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cvreport.data.options import DatasetOptions
from cvreport.data.reading.reader import read_sheet

DATA = pd.DataFrame(
    {
        "size": pd.Categorical(["S", "L", None], ["S", "M", "L"], ordered=True),
        "floor": pd.Categorical([10, 9, 10], [10, 9]),
        "paid": [True, False, True],
        "asked": pd.array([True, None, False], dtype="boolean"),
        "calls": np.array([1, 2, 3], dtype="int8"),
        "visits": pd.array([4, 5, 6], dtype="Int64"),
        "share": np.array([0.1, np.nan, 0.3], dtype="float32"),
        "city": ["Bern", np.nan, "Oslo"],
        "day": np.array(["2024-01-01", "2024-01-02", "NaT"], dtype="M8[us]"),
        "since": [20240101, 20240102, 20240229],
        "y": [0.5, 1.5, 2.5],
    }
)


def read(data=None, **keys):
    return read_sheet(DatasetOptions(target="y", **keys), Path(), data)


def declared(sheet):
    return pd.DataFrame({n: rule.as_declared(sheet.frame[n]) for n, rule in sheet.rules.items()})


def test_a_dataframe_comes_back_as_it_was():
    pd.testing.assert_frame_equal(declared(read(DATA)), DATA, check_exact=True)


def test_parquet_declares_types_too():
    DATA.to_parquet("t.parquet")
    expected = pd.read_parquet("t.parquet").drop(columns="city")
    pd.testing.assert_frame_equal(declared(read(path="t.parquet"))[list(expected)], expected)


def test_parquet_booleans_with_gaps_stay_booleans():
    pd.DataFrame({"asked": [True, None, False], "y": [1, 2, 3]}).to_parquet("t.parquet")
    pd.testing.assert_series_equal(declared(read(path="t.parquet")).asked, DATA.asked)


def test_text_declares_only_what_the_spec_lists():
    Path("t.csv").write_text("zone,calls,paid,y\n10,1,True,1\n9,2,False,2\n")
    frame = declared(read(path="t.csv", categorical=["zone"]))
    assert frame.zone.cat.categories.tolist() == ["9", "10"]
    assert frame.calls.dtype == float
    assert frame.paid.tolist() == ["True", "False"]


@pytest.mark.parametrize(
    ("name", "new", "expected"),
    [
        ("size", ["M", "XL"], pd.Categorical(["M", None], ["S", "M", "L"], ordered=True)),
        ("floor", [9.0], pd.Categorical([9], [10, 9])),
        ("paid", ["no"], [False]),
        ("paid", [True, None], [1.0, np.nan]),
        ("calls", [7.0], np.array([7], dtype="int8")),
        ("calls", [7, None], [7.0, np.nan]),
        ("calls", [7.5], [7.5]),
        ("calls", [300], [300.0]),
        ("visits", [7, None], [7.0, np.nan]),
    ],
)
def test_new_rows(name, new, expected):
    rule = read(DATA).rules[name]
    column = rule.as_declared(rule.apply(pd.Series(new)))
    pd.testing.assert_series_equal(column, pd.Series(expected))
