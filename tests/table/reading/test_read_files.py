"""Formats and layouts: a re-saved file gives the clean file's frame, or a clear refusal."""

import gzip
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cvreport.errors import Refused
from cvreport.table.options import DatasetOptions
from cvreport.table.reading import source
from cvreport.table.reading.header import peek_columns
from cvreport.table.reading.reader import read_sheet

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "day": pd.date_range("2024-01-01", periods=30).strftime("%Y-%m-%d"),
        "city": RANDOM.choice(["Bern", "Oslo", "New York"], 30),
        "x": RANDOM.normal(size=30),
        "calls": RANDOM.integers(1, 5000, 30),
        "y": RANDOM.choice(["yes", "no"], 30),
    }
)
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def read(content, **keys):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sheet(DatasetOptions(**{"path": "t.csv", "target": "y"} | keys), tmp_path)

    return read


def workbook(**sheets):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
    return buffer.getvalue()


RESAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": TABLE.to_csv(index=False, sep=" "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "thousands": TABLE.assign(calls=TABLE.calls.map("{:,}".format)).to_csv(index=False),
    "all quoted": TABLE.to_csv(index=False, quoting=1),
    "padded": CLEAN.replace(",", " , "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "titles": "Secret report\nTarget,y,as agreed,,\n\n" + CLEAN,
    "empty rows": f"{HEADER}\n\n{BODY},,,,\n  \n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators in rows only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "units": f"{HEADER}\n,,kg,per day,\n{BODY}",
    "dashes for units": f"{HEADER}\n,,-,-,\n{BODY}",
    "totals": f"{CLEAN}Total,,1.5,99,\n",
    "unlabelled totals": f"{CLEAN},,,{TABLE.calls.sum()},\n",
    "repeated header": f"{HEADER}\n{BODY.replace(chr(10), chr(10) + HEADER + chr(10), 1)}",
    "remark": f"{CLEAN}\nSecret source\n",
    "padded remark": f"{CLEAN}Secret source,,,,\n",
    "day first": TABLE.assign(day=[f"{day}/01/2024" for day in range(1, 31)]).to_csv(index=False),
}


@pytest.mark.parametrize("form", RESAVED)
def test_resaved_files_give_the_clean_frame(read, form):
    sheet = read(RESAVED[form])
    pd.testing.assert_frame_equal(sheet.frame, read(CLEAN).frame, check_exact=True)
    assert len(sheet.lines) == 30
    assert "Secret" not in " ".join(sheet.notes)


@pytest.mark.parametrize("form", ["titles", "units", "totals", "repeated header", "remark"])
def test_rows_left_out_are_noted(read, form):
    assert "left out" in " ".join(read(RESAVED[form]).notes)


def test_clean_file_has_pandas_floats_and_no_notes(read):
    sheet = read(CLEAN)
    assert sheet.frame.x.equals(pd.read_csv(io.StringIO(CLEAN)).x)
    assert [dtype.kind for dtype in sheet.frame.dtypes] == list("MOffO")
    assert sheet.notes == ()
    sheet.frame.loc[0, "x"] = 1.0  # the arrays are writeable


def test_encodings(read):
    assert read("é,y\nKöln €,1\n".encode("cp1252")).frame["é"][0] == "Köln €"
    assert read("a,y\nЖук,1\n".encode("cp1251"), encoding="cp1251").frame.a[0] == "Жук"


def test_lines_follow_the_file(read):
    assert read('title\n\na,y\n"two\nlines",1\n\nb,2\n').lines.tolist() == [4, 7]


def test_names(read):
    assert list(read(" ,a: #1 ,Y\n1,2,3\n").frame) == ["column 1", "a: #1", "Y"]


@pytest.mark.parametrize("target", ["typo", "yes"])
def test_an_absent_target_still_gives_the_header(read, target):
    assert list(read("Report\n" + CLEAN, target=target).frame) == list(TABLE)


def test_empty_columns_are_dropped(read):
    sheet = read("a,b,y\n1,,2\n3,NA,4\n")
    assert (list(sheet.frame), sheet.empty) == (["a", "y"], ("b",))
    assert "`b` has no values" in sheet.notes[0]


def test_total_can_be_a_category(read):
    assert len(read("a,b,y\nTotal,1,2\nPart,,4\nTotal,,6\nTotal,7,8\n").frame) == 4


@pytest.mark.parametrize(
    ("content", "keys", "key", "words"),
    [
        ("a,b,y\n1,2,3\n4,5\n6,7,8\n", {}, "path", "line 3 has 2 fields"),
        ("a,b,y\n1,2,3\n4,5,6,7\n6,7,8\n", {}, "path", "line 3 has 4 fields"),
        ("a,b,y\n1,2,3\n4,5\n4,5,6,7\n6,7,8\n", {}, "path", "line 3 has 2 fields"),
        ('a,b,y\n"1,1",2,3\n4,5\n6,7,8\n', {}, "path", "line 3 has 2 fields"),
        ('a,b,y\n1,2,3\n"p,2,3\n"q,2,3\n1,2,3\n', {}, "path", "line 3 opens a quote"),
        ("a,a,y\n1,2,3\n", {}, "path", "line 1 names `a` again"),
        ("a,y\n1,\n", {}, "target", "`y` has no values"),
        ("a,y\n", {}, "path", "no rows"),
        ("", {}, "path", "no table"),
        (b"PK\x03\x04 cut", {}, "path", "cannot read"),
        (gzip.compress(CLEAN.encode())[:99], {}, "path", "cannot read"),
        (CLEAN, {"path": "other.csv"}, "path", "no file"),
        (CLEAN, {"encoding": "klingon"}, "encoding", "`klingon`"),
        (CLEAN, {"delimiter": "::"}, "delimiter", "`::`"),
        (CLEAN, {"date_format": "dd/mm/yyyy"}, "date_format", "strptime"),
        (CLEAN, {"date_format": "%d/%d"}, "date_format", "strptime"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_refusals(read, content, keys, key, words):
    with pytest.raises(Refused, match=words) as caught:
        read(content, **keys)
    assert caught.value.problems[0].key == ("dataset", key)


def test_size_limit_counts_unpacked_bytes(read, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 5000)
    with pytest.raises(Refused, match="over the limit"):
        read(gzip.compress(b"a,y\n" + b"1,2\n" * 5000))


def test_workbook(read):
    about = pd.DataFrame({"column": ["x", "y"], "meaning": ["size", "churned"]})
    sheet = read(workbook(about=about, data=TABLE.assign(day=pd.to_datetime(TABLE.day))))
    pd.testing.assert_frame_equal(sheet.frame, read(CLEAN).frame)
    assert sheet.lines[0] == 4


def test_workbook_sheets_that_both_fit(read):
    both = workbook(train=TABLE, test=TABLE[:9])
    assert len(read(both, sheet="Test").frame) == 9
    with pytest.raises(Refused, match="Set `sheet`"):
        read(both)
    with pytest.raises(Refused, match="Did you mean `train`"):
        read(both, sheet="trian")


def test_parquet(read, monkeypatch):
    content = TABLE.set_index("day").to_parquet()
    pd.testing.assert_frame_equal(read(content).frame, read(CLEAN).frame)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(Refused, match="pip install pyarrow"):
        read(content)


def test_dataframe(tmp_path):
    data = pd.DataFrame(
        {
            0: [1.0, np.inf],
            "shop": [7.0, 8.0],
            "kind": pd.Categorical([10, 9]),
            "at": pd.to_datetime(["2024-01-01 01:00+01:00", None]),
            "tags": [["a"], ["b"]],
            "y": pd.array([True, False], dtype="boolean"),
        }
    ).set_axis([5, 3])
    before = data.copy()
    sheet = read_sheet(DatasetOptions(target="y", group="shop"), tmp_path, data)
    frame = sheet.frame
    assert frame["0"].isna().tolist() == [False, True]
    assert frame.shop.tolist() == ["7", "8"]
    assert frame.kind.cat.categories.tolist() == ["9", "10"]
    assert frame["at"][0] == pd.Timestamp("2024-01-01")
    assert frame.y.cat.categories.tolist() == ["False", "True"]
    assert sheet.lines.tolist() == [1, 2]
    frame.loc[0, "0"] = 9.0
    pd.testing.assert_frame_equal(data, before)


@pytest.mark.parametrize("form", ["semicolons", "titles", "utf-16", "sep line", "cr"])
def test_peek_agrees_with_the_reader(read, tmp_path, form):
    columns = list(read(RESAVED[form]).frame)
    assert peek_columns(DatasetOptions(path="t.csv", target="y"), tmp_path) == columns


def test_peek_is_light_and_quiet(read, tmp_path):
    read(RESAVED["gzip"])
    for path in ("t.csv", "absent.csv"):
        assert peek_columns(DatasetOptions(path=path, target="y"), tmp_path) is None
    check = (
        "import sys, cvreport.table.reading.header; assert not {'pandas', 'bs4'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)


WORDS = (
    'y|a||1|007|1.200|3,5|-2e999|(4)|5%|$6|NA|yes|No|Total|"| |01/02/2024|31.12.24 25:00|2024Q1'
    "|2024-01-01T00:00+99:00|0000-01-01|2024-W99|18.00.00|é|²|٣|\r|\0|\t|99999999999999999999"
)
CELLS = st.sampled_from(WORDS.split("|"))
SOUP = st.builds(
    lambda rows, mark: "\n".join(map(mark.join, [["a", "b", "y"], *rows])).encode(),
    st.lists(st.lists(CELLS, min_size=3, max_size=3), max_size=6),
    st.sampled_from(",;\t"),
)
KEYS = st.sampled_from(
    [
        {},
        {"time": "a"},
        {"group": "a"},
        {"decimal": ","},
        {"date_format": "%d/%m/%Y"},
        {"features": []},
    ]
)


@settings(
    derandomize=True,
    max_examples=400,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(content=st.binary() | SOUP | st.builds(bytes.__add__, SOUP, st.binary()), keys=KEYS)
def test_any_bytes_end_in_a_sheet_or_a_refusal(read, content, keys):
    try:
        sheet = read(content, **keys)
    except Refused:
        return
    assert len(sheet.lines) == len(sheet.frame)
    for _, column in sheet.frame.items():
        if column.dtype == "category":
            assert set(column.dropna()) == set(column.cat.categories)
        else:
            assert column.dtype.kind == "M" or not np.isinf(column).any()
