"""Formats and layouts: a re-saved file gives the clean file's frame, or a clear refusal."""

import gzip
import io
import sys

import numpy as np
import openpyxl
import pandas as pd
import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from cvreport.data.options import DatasetOptions
from cvreport.data.reading.layout import peek_columns
from cvreport.data.reading.reader import read_sheet
from cvreport.errors import Refused
from cvreport.scaffold.starter import write_spec
from cvreport.spec.loader import load_spec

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
    "remark above an empty row": f"{CLEAN}Secret source\n,,,,\n",
    "repeated header, trailing separators": f"{CLEAN}{HEADER}\n".replace("\n", ",\n"),
    "control-z": CLEAN + "\x1a",
    "compact dates": CLEAN.replace("2024-01-", "202401"),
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


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
def test_a_stated_encoding_must_fit(read, encoding):
    with pytest.raises(Refused, match=f"line 3 is not `{encoding}`"):
        read(b"a,y\nBern,1\nK\xf6ln,2\n", encoding=encoding)


@pytest.mark.parametrize("word", ["thé", "CAFÉ", "Košice", "5 €", "Жук", "東京"])
def test_a_bad_byte_in_utf8_is_refused(read, word):
    with pytest.raises(Refused, match=r"line 3 is not `utf-8`.*`encoding`"):
        read(f"a,y\n{word},1\n".encode() + b"x\xff,2\n")


@pytest.mark.parametrize("word", ["thé", "SÃO JOÃO", "„groß“", "”HYVÄ”", "«\xa0café\xa0»", "Âge"])
def test_real_windows_text_is_read(read, word):
    assert read(f"a,y\n{word},1\n".encode("cp1252")).frame.a[0] == word.replace("\xa0", " ")


def test_no_installed_detector_is_asked(read, monkeypatch):
    monkeypatch.setattr("bs4.dammit._chardet_dammit", lambda data: "cp1251")
    sheet = read(b"a,y\nK\xf6ln\x81x,1\n")
    assert sheet.frame.a[0].startswith("Köln")
    assert "not UTF-8" in sheet.notes[0]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"encoding": "klingon"}, "no encoding `klingon`"),
        ({"encoding": "base64"}, "no encoding `base64`"),
        ({"columns": ["a", "a"]}, "`a` twice"),
        ({"missing": {"a": {"b": 1}}}, "write `missing` like"),
    ],
)
def test_bad_keys(keys, words):
    with pytest.raises(ValueError, match=words):
        DatasetOptions(target="y", **keys)


@pytest.mark.parametrize("target", ["y", "yes"])
def test_a_missing_header_is_named(read, target):
    with pytest.raises(Refused, match=r"line 1 looks like data.*5 columns.*`columns`"):
        read(
            "".join(row.partition(",")[0][-2:] + row[10:] for row in BODY.splitlines(True)),
            target=target,
        )


@pytest.mark.parametrize("header", ["2019,2020,y", "0,1,y"])
def test_figures_can_be_names(read, header):
    assert list(read(f"{header}\n5,6,y\n7,8,n\n").frame) == header.split(",")


@pytest.mark.parametrize("mark", ",;\t ")
@pytest.mark.parametrize("header", [False, True])
def test_columns_names_the_fields(read, mark, header):
    sheet = read(TABLE.to_csv(index=False, header=header, sep=mark), columns=list(TABLE))
    pd.testing.assert_frame_equal(sheet.frame, read(CLEAN).frame)
    assert sheet.lines[0] == 1 + header


def test_columns_names_the_cells_of_a_sheet(read):
    TABLE.to_excel("t.xlsx", header=False, index=False, startrow=1, startcol=2)
    sheet = read("", path="t.xlsx", columns=list(TABLE))
    pd.testing.assert_frame_equal(sheet.frame, read(CLEAN).frame)
    with pytest.raises(Refused, match="line 2 looks like data"):
        read("", path="t.xlsx")


@pytest.mark.parametrize("columns", ["a b c y", "a b c d e y"])
def test_columns_must_name_every_field(read, columns):
    with pytest.raises(Refused, match="but line 1 has 5 fields"):
        read(BODY, columns=columns.split())


def test_init_takes_columns(tmp_path):
    (tmp_path / "t.csv").write_text(BODY)
    spec, _ = write_spec(tmp_path / "t.csv", "y", None, ["columns=day,city,x,calls,y"])
    assert load_spec(spec).spec.dataset.columns == list(TABLE)


@pytest.mark.parametrize("mark", " \t,")
def test_row_names_as_r_writes_them(read, mark):
    named = TABLE.set_axis([f"car, no. {row}" for row in range(30)])
    sheet = read(named.to_csv(sep=mark, index_label=False, quoting=2))
    pd.testing.assert_frame_equal(sheet.frame[list(TABLE)], read(CLEAN).frame)
    assert sheet.index == ("column 1",)


@pytest.mark.parametrize("mark", "\t;")
def test_row_names_need_no_quotes_where_cells_do_not_hold_the_separator(read, mark):
    assert read("a,y\nfiat,1,2\nford,3,4\n".replace(",", mark)).frame.y.tolist() == [2, 4]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,area,y\n1,174,341,29\n2,138,268,99\n", "inside a number"),
        ('"id","area","y"\n"a",17.4,1.341,29\n"b",13.8,268,99\n', "inside a number"),
        ('"id","area","y"\n"a",17.4,1,341.29\n"b",13.8,2,268.99\n', "inside a number"),
        ("id,name,y\n1,Lee, Ann,3.5\n2,Roy, Bo,4.5\n", "hold the separator"),
        ("id area y\n1 174 341 290\n2 138 268 990\n", "hold the separator"),
        ("y\ta\tb\n0.5\t1\t2\t3\n0.7\t4\t5\t6\n", "lack its name"),
    ],
)
def test_another_extra_field_is_not_taken_for_a_row_name(read, content, cause):
    with pytest.raises(Refused, match=f"line 2 has 4 fields, but the header has 3.*{cause}"):
        read(content)


def test_the_advice_on_an_extra_field_works(read):
    assert read('id,y\n1,"341,29"\n2,"268,99"\n').frame.y.tolist() == [341.29, 268.99]
    assert read("row,a,y\n1,341,29\n2,268,99\n").frame.y.tolist() == [29, 99]


def test_arff(read):
    sheet = read(
        "% y, or not\n\n@RELATION cars\n@attribute 'top speed' numeric\n"
        "@attribute doors {4,2}\n@attribute y {'very good',bad}\n"
        "@data\n1.5,2,bad\n% remark\n?,?,'very good'\n"
    )
    assert sheet.frame.astype(object).where(sheet.frame.notna(), None).to_dict("list") == {
        "top speed": [1.5, None],
        "doors": ["2", None],
        "y": ["bad", "very good"],
    }
    assert sheet.rules["doors"].levels == ("4", "2")


def test_a_few_ragged_rows_can_be_skipped(read):
    sheet = read("a,y\n" + "1,2\n" * 99 + '"x\ny",2,3\n' + "3,4\n" * 99, ragged="skip")
    assert (sheet.frame.a.sum(), sheet.lines[99]) == (396, 103)
    assert "line 101" in sheet.notes[0]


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
    monkeypatch.setattr("cvreport.limits.TABLE_BYTES", 5000)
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


def edited(content, edit):
    book, buffer = openpyxl.load_workbook(io.BytesIO(content)), io.BytesIO()
    edit(book)
    book.save(buffer)
    return buffer.getvalue()


def test_a_hidden_sheet_is_read_only_by_name(read):
    both = workbook(shown=TABLE[:9], old=TABLE)
    content = edited(both, lambda book: setattr(book["old"], "sheet_state", "hidden"))
    assert len(read(content).frame) == 9
    assert len(read(content, sheet="old").frame) == 30


def test_a_far_cell_is_refused_before_its_sheet_is_loaded(read):
    both = workbook(data=TABLE, notes=TABLE[["x"]])
    content = edited(both, lambda book: book["notes"].cell(1_000_000, 30, "x"))
    with pytest.raises(Refused, match="`notes` reaches column AD and row 1,000,000"):
        read(content)
    assert len(read(content, sheet="data").frame) == 30
    styled = edited(both, lambda book: setattr(book["data"]["AD1000000"], "style", "Good"))
    assert len(read(styled).frame) == 30


def test_a_parquet_folder(read, tmp_path):
    TABLE.to_parquet("parts", partition_cols=["city"], index=False)
    (tmp_path / "parts" / "_SUCCESS").touch()
    frame = read("", path="parts").frame.sort_values("day", ignore_index=True)
    pd.testing.assert_frame_equal(frame[list(TABLE)], read(CLEAN).frame)
    (tmp_path / "other").mkdir()
    with pytest.raises(Refused, match="`other` has no Parquet files"):
        read("", path="other")


def test_sparks_far_dates(read):
    data = pd.DataFrame({"until": np.array(["9999-12-31", "2024-01-01"], "M8[us]"), "y": [1, 2]})
    content = data.to_parquet(use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(content).frame.until.dt.year.tolist() == [9999, 2024]


def test_large_unused_parquet_columns_are_not_read(read, monkeypatch):
    monkeypatch.setattr("cvreport.limits.TABLE_BYTES", 10**6)
    content = TABLE.assign(note=[f"{row}" * 50_000 for row in range(30)]).to_parquet()
    sheet = read(content, exclude=["note", "city"])
    assert (list(sheet.frame), sheet.empty) == (list(TABLE), ("note",))
    with pytest.raises(Refused, match="over the limit"):
        read(content)


def test_a_long_text_that_parquet_repeats_is_held_once(read):
    note = pyarrow.DictionaryArray.from_arrays([0, 1] * 2000, ["a" * 50_000, "b" * 50_000])
    parquet.write_table(pyarrow.table({"note": note, "y": range(4000)}), "p", store_schema=False)
    before = pyarrow.default_memory_pool().max_memory()
    assert read("", path="p").rules["note"].dtype is None
    assert pyarrow.default_memory_pool().max_memory() < before + 50 * 10**6


def test_a_polars_frame(read, tmp_path):
    polars = pytest.importorskip("polars")
    sheet = read_sheet(DatasetOptions(target="y"), tmp_path, polars.from_pandas(TABLE))
    pd.testing.assert_frame_equal(sheet.frame, read(CLEAN).frame)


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


def test_peek_is_quiet(read, tmp_path):
    read(RESAVED["gzip"])
    for path in ("t.csv", "absent.csv"):
        assert peek_columns(DatasetOptions(path=path, target="y"), tmp_path) is None


WORDS = (
    'y|a||1|007|1.200|3,5|-2e999|(4)|5%|$6|NA|yes|No|Total|"| |01/02/2024|31.12.24 25:00|2024Q1'
    "|20240101|1.5K|2M"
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
        {"columns": ["a", "b", "y"]},
    ]
)


@settings(max_examples=400)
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


@pytest.mark.parametrize("form", ["all quoted", "bom", "crlf", "no last line end", "tabs"])
def test_pandas_gets_the_path_of_a_plain_file_so_that_it_can_use_threads(read, monkeypatch, form):
    sources, read_csv = [], pd.read_csv

    def spy(source, **settings):
        sources.append(source)
        return read_csv(source, **settings)

    monkeypatch.setattr(pd, "read_csv", spy)
    read(RESAVED[form])
    assert [source.name for source in sources] == ["t.csv"]


def test_line_breaks_in_cells_are_the_same_from_windows(read):
    frame = read('"a\r\nb",y\r\n"two\r\nlines",1\r\nc,2\r\n').frame
    assert frame["a\nb"].tolist() == ["two\nlines", "c"]


@pytest.mark.parametrize("block", [1, 7, 30, 1000])
def test_faults_are_found_in_any_block(read, monkeypatch, block):
    monkeypatch.setattr("cvreport.data.reading.sources._BLOCK", block)
    assert read("a,y\n" + "1,2\n" * 150 + "07,2").frame.a.iloc[-1] == "07"
    with pytest.raises(Refused, match="line 5 has 2 fields"):
        read('a,b,y\n5" nail,2,3\n"p",2,3\nq,2,3\n"p,q",3\nq,2,3\n')
