"""What a column's cells become, and how its rule reads new ones."""

import csv
import io
import pickle
import re

import numpy as np
import pandas as pd
import pytest
import yaml

from cvreport.data.options import DatasetOptions
from cvreport.data.reading.reader import read_sheet
from cvreport.errors import Refused

MANY = [str(number) for number in range(150)]


@pytest.fixture
def read(tmp_path):
    def read(cells, sep=";", **keys):
        with (tmp_path / "t.csv").open("w", encoding="utf-8", newline="") as file:
            rows = [("y", "a"), *((row % 2, cell) for row, cell in enumerate(cells))]
            csv.writer(file, delimiter=sep).writerows(rows)
        return read_sheet(DatasetOptions(**{"path": "t.csv", "target": "y"} | keys), tmp_path)

    return read


def values(column):
    return [None if pd.isna(value) else value for value in column]


@pytest.mark.parametrize(
    ("cells", "keys", "expected"),
    [
        (["1", " ", "NA", "?", "#N/A", "None", "inf"], {}, [1] + [None] * 6),
        (["1.200", "3,5"], {}, [1200, 3.5]),
        (["1.200", "0.350"], {}, [1.2, 0.35]),
        (["1.200", "7"], {"decimal": ","}, [1200, 7]),
        (["1.200", "7"], {"decimal": "."}, [1.2, 7]),
        (["1.200", "3.500"], {"sep": ","}, [1.2, 3.5]),
        (["1,200", "950"], {"sep": ","}, [1200, 950]),
        (["1\xa0234,5", "−2", "(3,5)", "4-"], {}, [1234.5, -2, -3.5, -4]),
        (["$1,200", "-$3", "($4)"], {}, [1200, -3, -4]),
        (["12.5%", "3 %"], {}, [0.125, 0.03]),
        (["1.5 kg", "2 kg"], {}, [1.5, 2]),
        (["698.62K", "1.06M", "950", "2B"], {}, [698620, 1060000, 950, 2e9]),
        (["500k", "1,2m"], {}, [5e5, 1.2e6]),
        (["$1.5M", "-$2M"], {}, [1.5e6, -2e6]),
        (["1.5 m", "2 m", "3"], {}, [1.5, 2, 3]),
        (["293.5 K", "300.1 K"], {}, [293.5, 300.1]),
        (["3M", "6M", "12M"], {}, None),
        (["950", "12K", "3M"], {}, [950, 12e3, 3e6]),
        (["45", "12K"], {}, [45, 12e3]),
        (["850K", "3M", "1B"], {}, [85e4, 3e6, 1e9]),
        (["698.62K", "1.06M"], {}, [698620, 1060000]),
        (["3B", "7K"], {}, None),
        (["3B", "7K", "12M"], {}, None),
        (["101B", "204K"], {}, None),
        (["32B", "34B", "36M", "38"], {}, None),
        (["20210131", "20210132"], {}, [20210131, 20210132]),
        (["202101", "202102"], {}, [202101, 202102]),
        (["20210101", "20210102"], {"target": "a"}, [20210101, 20210102]),
        (["Ace", "ACE", "Ace"], {"categorical": ["a"]}, None),
        (["1", "2", "lost"], {"missing": {"A": "lost"}}, [1, 2, None]),
        (["1", "-9", "lost"], {"missing": [-9, {"a": ["lost"]}]}, [1, None, None]),
        (["-200,0", "-200", "1,5"], {"missing": ["-200"]}, [None, None, 1.5]),
        (["-200.0", "1.5"], {"missing": ["-200"]}, [None, 1.5]),
        (["1", "2", "Lost"], {"missing": ["lost"]}, [1, 2, None]),
        (["NA", "None", "EU", ""], {}, ["NA", "None", "EU", None]),
        (["007", "7"], {}, ["007", "7"]),
        (["007", "7", " ab", "AB"], {"group": "a"}, ["007", "7", "ab", "AB"]),
        (["1.50", "2", "NA"], {"categorical": ["A"]}, ["1.50", "2", None]),
        (["1", "2", "3", "lost"], {"categorical": ["a"]}, ["1", "2", "3", "lost"]),
        (["1", "2", "3", "lost"], {"exclude": ["a"]}, ["1", "2", "3", "lost"]),
        (["0", "1", "2", "3+"], {}, ["0", "1", "2", "3+"]),
        (["11", "12", "13", "14", "PC 1", "A/5 2", "C3"], {}, None),
        (["3G", "4G"], {}, None),
        (["a", "A", "b"], {}, None),
        (["F", "N", "T"], {}, None),
        (["18.00.00", "10.11.12"], {}, None),
        (["18:00", "9:30"], {}, None),
        (["red", "red", "red.", "ｒｅｄ", "blue"], {}, ["red", "red", "red", "red", "blue"]),
        (["Yes", "yes", "Yes ", "no", "NA"], {}, ["Yes", "Yes", "Yes", "no", None]),
        (["Red", "RED", "Red", "blue"], {}, ["Red", "Red", "Red", "blue"]),
        (["stay", "go", "NA", "?", "#N/A"], {"target": "a"}, ["stay", "go", None, None, None]),
        (["Mild", "Severe", "None"], {"target": "a"}, None),
        (["EU", "SA", "NA"], {"target": "a"}, None),
        (["stay", "go", "NA"], {"target": "a", "categorical": ["a"]}, None),
    ],
)
def test_cells(read, cells, keys, expected):
    assert values(read(cells, **keys).frame.a) == (expected or cells)


def test_the_whole_column_decides(read):
    assert values(read([*["None"] * 150, "Mild"]).frame.a)[-2:] == ["None", "Mild"]
    assert values(read([*["NA"] * 150, "2.5"]).frame.a)[-2:] == [None, 2.5]
    assert read([*MANY, "007"]).frame.a.iloc[-1] == "007"
    assert read([*MANY, "1.200", "3,5"]).frame.a.iloc[-2] == 1200
    with pytest.raises(Refused, match="line 152"):
        read([*MANY, "1.000"])


@pytest.mark.parametrize(
    ("cells", "keys", "first"),
    [
        (["01/02/2024", "13/02/2024"], {}, "2024-02-01"),
        (["1/2/24", "2/13/24"], {}, "2024-01-02"),
        (["01.02.2024", "13.02.2024"], {}, "2024-02-01"),
        (["01.02.2024"], {"date_format": "%d/%m/%Y"}, "2024-02-01"),
        (["01/02/2024"], {"date_format": "%m/%d/%Y"}, "2024-01-02"),
        (["01/02/2024 1:05 PM"], {"date_format": "%d/%m/%Y"}, "2024-02-01 13:05"),
        (["2024-01-02"], {"date_format": "%d/%m/%Y"}, "2024-01-02"),
        (["20240102"], {"date_format": "%Y%m%d"}, "2024-01-02"),
        (["2024-01-02T01:00:00+01:00", "2024-07-02T01:00:00+02:00"], {}, "2024-01-02"),
        (["31 Jan 2024", "NA"], {}, "2024-01-31"),
        (["March 3rd, 2024"], {}, "2024-03-03"),
        (["2024-02"], {}, "2024-02-01"),
        (["20240102", "NA"], {}, "2024-01-02"),
        (["20240102", "0"], {"missing": ["0"]}, "2024-01-02"),
        (["202402"], {}, "2024-02-01"),
        (["2024010213"], {}, "2024-01-02 13:00"),
        (["20240102130559"], {}, "2024-01-02 13:05:59"),
        (["20240102T130559Z"], {}, "2024-01-02 13:05:59"),
        (["20240102T1305+0100"], {}, "2024-01-02 12:05"),
        (["20240102 13:05"], {}, "2024-01-02 13:05"),
        (["9999-12-31", "2024-01-01"], {}, "9999-12-31"),
        (["2024Q2"], {}, "2024-04-01"),
        (["Feb 2024"], {}, "2024-02-01"),
    ],
)
def test_dates(read, cells, keys, first):
    assert read(cells, time="a", **keys).frame.a[0] == pd.Timestamp(first)


@pytest.mark.parametrize(
    ("cells", "keys", "key", "words"),
    [
        (["1", "2", "lost", "4"], {}, "missing", "`lost` on line 4.*missing: .*`categorical`"),
        ([*MANY, *["lost"] * 200], {}, "missing", "200 such cells"),
        (["$1", "$2", "€3"], {}, "missing", "`€3`"),
        (["1.200", "3.500"], {}, "decimal", "`1.200` on line 2"),
        (["1,200", "3,500"], {"sep": ","}, "decimal", "`1,200` on line 2"),
        (["1,5", "2,5"], {"decimal": "."}, "decimal", "does not fit"),
        (["01/01/2024", "01/02/2024"], {}, "date_format", "`01/02/2024` on line 3"),
        (["01.02.2024"], {}, "date_format", "fit both ways"),
        (["13/01/2024", "01/13/2024"], {}, "date_format", "line 3"),
        (["2024-02-01", "13/01/2024"], {}, "date_format", "another format"),
        (["01/13/2024", "01/14/2024"], {"date_format": "%d/%m/%Y"}, "date_format", "line 2"),
        (["2024-01-01", "2024-01-02", "soon"], {}, "date_format", "`soon`"),
        (["18:00", "19:00"], {"time": "a"}, "time", "neither a date nor a number"),
    ],
)
def test_refusals(read, cells, keys, key, words):
    with pytest.raises(Refused, match=words) as caught:
        read(cells, **keys)
    assert caught.value.problems[0].key == ("dataset", key)


def test_all_problems_at_once_but_none_for_unused_columns(tmp_path):
    data = pd.DataFrame({"a": [1, 2, "x"], "b": [1, 2, "z"], "y": [1, 2, 3]})
    with pytest.raises(Refused) as caught:
        read_sheet(DatasetOptions(target="y"), tmp_path, data)
    assert len(caught.value.problems) == 2
    unused = DatasetOptions(target="y", features=[])
    assert read_sheet(unused, tmp_path, data).notes == ()
    with pytest.raises(Refused, match="`b`"):
        read_sheet(unused, tmp_path, data, also_used=["b"])


def test_compact_dates_are_dates_among_the_features_too(read):
    assert read(["20240102", "20240229"]).frame.a[1] == pd.Timestamp("2024-02-29")


def test_a_word_far_down_a_long_column_leaves_the_numbers_whole(read):
    column = read([*["0.1", "7"] * 300_000, "-"]).frame.a
    assert values(column.iloc[[0, 1, -3, -2, -1]]) == [0.1, 7, 0.1, 7, None]


def test_written_numbers_equal_pandas_floats_to_the_last_bit(read):
    texts = [repr(number) for number in np.random.default_rng(0).lognormal(0, 9, 3000).tolist()]
    expected = pd.read_csv(io.StringIO("\n".join(["a", *texts]))).a
    assert read([text.replace(".", ",") for text in texts]).frame.a.equals(expected)


def test_the_advised_missing_spares_other_columns(tmp_path):
    data = pd.DataFrame({"year: built": [1990, 2001, "B"], "grade": list("ABB"), "y": [1, 2, 3]})
    with pytest.raises(Refused) as caught:
        read_sheet(DatasetOptions(target="y"), tmp_path, data)
    advice = yaml.safe_load(re.search("set `(.*?)`", str(caught.value))[1])
    frame = read_sheet(DatasetOptions(target="y", **advice), tmp_path, data).frame
    assert values(frame["year: built"]) == [1990, 2001, None]
    assert values(frame.grade) == list("ABB")


@pytest.mark.parametrize("dtype", [object, "category"])
def test_a_dataframe_keeps_its_spellings(tmp_path, dtype):
    data = pd.DataFrame({"gene": pd.Series(["Ace", "ACE", "Ace"], dtype=dtype), "y": [1, 2, 3]})
    sheet = read_sheet(DatasetOptions(target="y"), tmp_path, data)
    assert values(sheet.frame.gene) == ["Ace", "ACE", "Ace"]
    assert values(sheet.rules["gene"].apply(data.gene)) == ["Ace", "ACE", "Ace"]


def test_notes_count_without_quoting_cells(read):
    assert "2 in `a`" in read(["1", " ", "?"]).notes[0]
    [note] = read(["Secret", "Secret", "secret", "other"]).notes
    assert "1 cell" in note
    assert "secret" not in note.lower()


@pytest.mark.parametrize(
    ("cells", "order"),
    [(["b", "Z", "a"], "Z a b"), (["10", "9"], "9 10"), (["Yes", "no"], "no Yes")],
)
def test_level_order(read, cells, order):
    assert read(cells, categorical=["a"]).frame.a.cat.categories.tolist() == order.split()


@pytest.mark.parametrize(
    ("cells", "new", "expected"),
    [
        (["1.5", "2"], ["3.5", " ", None, 4], [3.5, None, None, 4]),
        (["1,5", "2"], ["1.200", 2.5], [1200, 2.5]),
        (["1", "0"], [True], [1]),
        (["1", "2"], [-200, np.inf], [None, None]),
        (["007", "012"], [7.0, 13.0, np.nan], ["007", "13", None]),
        (["yes", "no"], [True, False], ["yes", "no"]),
        (["Red", "blue"], ["RED ", "green"], ["Red", "green"]),
        (["NA", "EU"], [np.nan], ["NA"]),
        (["13/01/2024"], ["01/02/2024"], [pd.Timestamp("2024-02-01")]),
        (["13/01/2024"], [pd.Timestamp("2024-02-01")], [pd.Timestamp("2024-02-01")]),
        (["13/01/2024"], [np.nan], [None]),
    ],
)
def test_rules_read_new_values(read, cells, new, expected):
    sheet = read(cells, missing=["-200"])
    rule = pickle.loads(pickle.dumps(sheet.rules["a"]))
    raw = pd.Series(new, index=range(9, 9 + len(new)))
    column = rule.apply(raw)
    assert values(column) == expected
    assert column.dtype.name == sheet.frame.a.dtype.name
    assert column.index.equals(raw.index)


def test_rules_repeat_the_reading_on_what_pandas_reads(tmp_path):
    text = "zip,ok,day,total,y\n007,true,13/01/2024, ,a\n120,false,01/02/2024,1.5,b\n"
    (tmp_path / "t.csv").write_text(text)
    sheet = read_sheet(DatasetOptions(path="t.csv", target="y"), tmp_path)
    for name, raw in pd.read_csv(io.StringIO(text)).items():
        pd.testing.assert_series_equal(sheet.rules[name].apply(raw), sheet.frame[name])
