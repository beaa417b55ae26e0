"""Each format as a grid of cells: text files, workbooks, Parquet, ARFF and DataFrames."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from cvreport.arrays import Ints, Mask
from cvreport.data.columns import uses_of
from cvreport.data.names import find_column
from cvreport.data.options import DatasetOptions
from cvreport.data.reading import layout
from cvreport.data.reading.layout import Header, bad_file, check_size, column_names, split_rows
from cvreport.data.reading.numbers import PLAIN, proven_decimal
from cvreport.data.reading.rules import BLANKS, RawColumn, raw_column, spell
from cvreport.errors import Refused, refusal
from cvreport.words import code, count, listing, names, one_line, suggestion

_Bytes = bytes | memoryview
_GAPS = BLANKS | {"NA", "N/A", "n/a", "None", "?"}
_BLOCK = 1 << 18  # bytes
_MOST_RAGGED = 0.01  # of the rows; more means that the file is being misread
_MOST_EMPTY_CELLS = 5_000_000  # of a sheet that is nearly all empty
_MOST_UNUSED_BYTES = 100  # a row; an unused column this narrow may be a hidden group or time
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+\d+)"[^>]*+(?<!/)>(?!</)')


@dataclass(frozen=True)
class Grid:
    names: list[str]  # blank where the file gives none
    columns: list[RawColumn]
    lines: Ints
    header_line: int = 0  # none in formats that have no layout to undo
    unit: str = "row"  # what messages call a line
    decimals: frozenset[str] = frozenset()  # the decimal marks seen in columns already parsed
    points_are_usual: bool = False  # as the decimal mark, in this format
    notes: tuple[str, ...] = ()
    dtypes: dict[str, Any] = field(default_factory=dict)  # as the source declares them
    index: tuple[str, ...] = ()  # columns that name the rows
    unread: tuple[str, ...] = ()  # large columns that the spec does not use


def left_out(number: int, noun: str, where: str = "") -> tuple[str, ...]:
    verb = "was" if number == 1 else "were"
    return (f"{count(number, noun)}{where} {verb} left out.",) if number else ()


def read_file(options: DatasetOptions, folder: Path, also_used: Collection[str]) -> Grid:
    try:
        kind = layout.file_format(path := layout.locate(options, folder))
        if kind == "parquet":
            return _read_parquet(path, options, also_used)
        check_size(path.stat().st_size)
        return _read_workbook(path, options) if kind == "workbook" else _read_text(path, options)
    except (Refused, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # each parser has its own errors, and calamine can panic
        reason = one_line(getattr(error, "strerror", None) or error or type(error).__name__)[:200]
        raise bad_file(
            f"cannot read {code(options.path)} ({reason}). Save it again as CSV, xlsx or Parquet."
        ) from error


def as_pandas(data: Any) -> tuple[pd.DataFrame, int]:
    """A pandas or polars frame, and how many of its first columns were a named index."""
    if hasattr(data, "to_pandas"):
        try:
            data = data.to_pandas()
        except ImportError:
            raise bad_file("this frame needs pyarrow. Run `pip install pyarrow`.") from None
    if not isinstance(data, pd.DataFrame):
        raise bad_file(f"the data is a {type(data).__name__}. Pass a pandas or polars DataFrame.")
    named = [name for name in data.index.names if name is not None and name not in data.columns]
    return data.reset_index(named) if named else data, len(named)


def read_frame(data: Any, options: DatasetOptions) -> Grid:
    if options.columns:
        raise refusal("this table names its own columns. Remove `columns`.", "dataset", "columns")
    frame, indexes = as_pandas(data)
    header = [spell(name) for name in frame.columns]
    dtypes = [  # booleans with gaps arrive as objects
        pd.BooleanDtype()
        if values.dtype == object and infer_dtype(values) == "boolean"
        else values.dtype
        for _, values in frame.items()
    ]
    return Grid(
        names=header,
        columns=_columns(frame, header, options),
        lines=np.arange(len(frame)) + 1,
        points_are_usual=True,
        dtypes=dict(zip(column_names(header), dtypes, strict=True)),
        index=tuple(header[:indexes]),
    )


def _columns(frame: pd.DataFrame, header: list[str], options: DatasetOptions) -> list[RawColumn]:
    as_text = uses_of(titles := column_names(header), options).as_text
    pairs = zip(titles, frame.items(), strict=True)
    return [raw_column(values, name in as_text) for name, (_, values) in pairs]


def _read_text(path: Path, options: DatasetOptions) -> Grid:
    text, encoding, is_rewritten = layout.as_utf8(layout.unpacked(path), options.encoding)
    if layout.ARFF.match(text):
        return read_frame(_parse_arff(text.decode()), options)
    header = layout.text_header(text, options)
    ends, is_even = _scan_lines(text, header)
    body, lines, notes = _full_rows(text, ends, is_even, header, options.ragged == "skip")
    del text, ends
    numeric, are_proven, are_usual = _plain_columns(body, header, options)
    places = range(len(header.names))
    # pandas parses in parallel only from a path, and without `usecols`.
    from_disk = is_even.all() and not is_rewritten and layout.file_format(path) == "text"
    if isinstance(body, bytes):  # a line break in a cell must be the same from every system
        body = body.replace(b"\r", b"")
    source = path.resolve() if from_disk else io.BytesIO(body)
    del body  # it may be large
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        frame = pd.read_csv(
            source,
            skiprows=header.body_line - 1 if from_disk else 0,
            usecols=None if from_disk else places,
            compression=None,
            sep=header.delimiter,
            names=places,
            index_col=False,
            # Even an empty dict spares memory: pandas then joins its chunks column by column.
            dtype={place: object for place in places if place not in numeric},
            na_values=numeric,
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    parsed = [column for _, column in frame.items()][::-1]
    del source, frame  # before the columns are copied
    if not options.encoding and not encoding.startswith("utf"):
        notes += (f"The file is not UTF-8, and was read as {encoding} (see `encoding`).",)
    if header.has_row_names:
        notes += ("The rows have one field more than the header: the first is the row's name.",)
    return Grid(
        names=header.names,
        columns=[raw_column(parsed.pop()) for _ in places],
        lines=lines,
        header_line=header.line,
        unit="line",
        decimals=frozenset("." if are_proven else ""),
        points_are_usual=are_usual,
        notes=notes,
        index=("column 1",) if header.has_row_names else (),
    )


def _plain_columns(
    text: _Bytes, header: Header, options: DatasetOptions
) -> tuple[dict[int, frozenset[str]], bool, bool]:
    """The columns that pandas may take for numbers, each with its markers of a gap.

    Also whether the first rows prove decimal points, and whether the format suggests them.
    """
    as_text = uses_of(titles := column_names(header.names), options).as_text
    rows = [row for row in header.sample if len(row) >= len(titles)]
    samples = {}
    for place, (name, cells) in enumerate(zip(titles, zip(*rows, strict=False), strict=False)):
        sample = [cell.strip() for cell in cells if cell not in _GAPS]
        if name not in as_text and all(map(PLAIN.fullmatch, sample)):
            samples[place] = sample
    whole = {place for place, sample in samples.items() if "." not in "".join(sample)}
    are_proven = any("." in map(proven_decimal, samples[place]) for place in samples.keys() - whole)
    commas = (cell for row in rows for cell in row if re.fullmatch(r"-?[\d.]+,\d+", cell))
    has_commas = "," in map(proven_decimal, commas)
    mark = options.decimal or ("," if has_commas else "." if header.delimiter == "," else None)
    numeric = set(samples)
    # As a number, `1.200` would lose the mark that may set off thousands, and `007` its zeros.
    if mark == "," or not (mark or are_proven):
        numeric = set() if re.search(rb"\.\d{3}\b", text) else whole
    if numeric & whole and _has_leading_zero(text, ord(header.delimiter)):
        numeric -= whole
    # Until a column has shown a number, its `None` may be a level.
    gaps = {place: _GAPS if samples[place] else BLANKS for place in numeric}
    return gaps, are_proven, mark == "."


def _has_leading_zero(text: _Bytes, delimiter: int) -> bool:
    """Whether any cell starts like `007`. The hour in `2024-01-31 08:00` does not count."""
    for start in range(0, len(text), _BLOCK):
        block = bytes(text[max(start - 3, 0) : start + _BLOCK])
        data = np.frombuffer(block if start else b"\n\n\n" + block, np.uint8)
        is_digit, before = data - ord("0") < 10, data[1:-2]
        is_padding = (before <= ord('"')) & ~((before == ord(" ")) & is_digit[:-3])
        if (((before == delimiter) | is_padding) & (data[2:-1] == ord("0")) & is_digit[3:]).any():
            return True
    return False


def _scan_lines(text: bytes, header: Header) -> tuple[Ints, Mask]:
    """Where each line ends, after a first 0, and whether its separators show it to be one row."""
    ends, evens = [np.zeros(1, int)], []
    while (start := ends[-1][-1]) < len(text):
        stop = text.find(b"\n", start + _BLOCK) + 1 or len(text)
        data = np.frombuffer(text, np.uint8)[start:stop]
        is_mark, is_end = data == ord(header.delimiter), data == ord("\n")
        is_end[-1] = True
        stops = np.flatnonzero(is_end) + 1
        marks = np.add.reduceat(is_mark, np.append(0, stops[:-1]), dtype=np.int32)
        is_even = (marks == len(header.names) - 1) & (header.delimiter != " ")
        if text.find(b'"', start, stop) >= 0:  # a pair may hide a separator or a line end
            quotes = np.flatnonzero(data == ord('"'))
            hides = np.logical_or.reduceat(is_mark | is_end, quotes)[::2].repeat(2)
            is_even[stops.searchsorted(quotes[hides[: len(quotes)]], "right")] = False
        ends.append(start + stops)
        evens.append(is_even)
    return np.concatenate(ends), np.concatenate(evens)


def _full_rows(
    text: bytes, ends: Ints, is_even: Mask, header: Header, skip: bool
) -> tuple[_Bytes, Ints, tuple[str, ...]]:
    """The rows as wide as the header, and their lines. pandas would pad short ones silently."""
    width, delimiter = len(header.names), header.delimiter
    check_size(cells=len(ends) * width)
    starts_row = np.arange(len(ends)) >= header.body_line
    kept, kept_from, empty, ragged = [], ends[header.body_line - 1], 0, []
    for line, last, fields in _uneven_rows(text, ends, is_even, header):
        starts_row[line + 1 : last + 1] = False
        is_empty = not layout.tidy("".join(fields))
        if is_empty or len(fields) < width or "".join(fields[width:]).strip():
            kept.append(memoryview(text)[kept_from : ends[line - 1]])
            kept_from, starts_row[line] = ends[last], False
            if is_empty:
                empty += 1
            else:
                ragged.append((line, fields))
    lines = np.flatnonzero(starts_row)
    # Lines of one field below the last row with a value are remarks.
    blank = f'{delimiter} "\r\n'.encode()
    end = next((n for n in lines[::-1] if text[ends[n - 1] : ends[n]].strip(blank)), len(ends))
    remarks = 0
    while ragged and ragged[-1][0] > end and len(ragged[-1][1]) == 1:
        ragged.pop()
        remarks += 1
    are_few = len(ragged) <= _MOST_RAGGED * len(lines)
    if ragged and not (skip and are_few):
        line, fields = ragged[0]
        other = "add `ragged: skip` to leave it out" if are_few else "set `delimiter`"
        raise refusal(
            f"line {line} has {count(len(fields), 'field')}, but the header has {width:,}: "
            f"{code(delimiter.join(fields)[:60])}. Correct the line, put quotes around cells that "
            f"hold the separator, or {other}.",
            "dataset",
            "ragged" if are_few else "path",
        )
    where = listing(f"line {line:,}" for line, _ in ragged)
    notes = left_out(empty, "empty row") + left_out(remarks, "line", " below the table")
    notes += left_out(len(ragged), "row", f" with the wrong number of fields ({where})")
    body: _Bytes = memoryview(text)[kept_from:]
    if not is_even.all():  # a copy, so that the whole text can be freed
        body = b"".join([*kept, body])
    return body, lines, notes


def _uneven_rows(
    text: bytes, ends: Ints, is_even: Mask, header: Header
) -> Iterator[tuple[int, int, list[str]]]:
    """The first line, last line and fields of each row that is not marked as even."""
    delimiter, file, last = header.delimiter, io.BytesIO(text), header.body_line - 1
    reader = split_rows(file, delimiter)
    for line in (np.flatnonzero(~is_even) + 1).tolist():
        if line <= last:
            continue
        file.seek(start := ends[line - 1])
        try:
            fields, row = next(reader), text[start : file.tell()]
            last = line + row.count(b"\n", 0, -1)
            if last > line or row.count(b'"') % 2:  # two stray quotes swallow the rows between
                next(split_rows(io.BytesIO(row), delimiter, strict=True))
        except csv.Error:
            raise bad_file(
                f"line {line} opens a quote that is not closed where its cell ends, or has a cell "
                f"of over {csv.field_size_limit():,} characters. Correct it: "
                + code(text[start : ends[line]].decode()[:60].strip())
            ) from None
        yield line, last, fields


def _parse_arff(text: str) -> pd.DataFrame:
    from scipy.io import arff

    head, rows = re.split(r"(?im)^\s*@data", text, maxsplit=1)
    # scipy learns the quote mark from the first row alone, so a row of gaps shows it.
    quote = re.search(r"(?m)(?:^|,) *(['\"])", rows)
    gaps = ", ".join([f"{quote[1]}?{quote[1]}"] * head.count("@")) if quote else ""
    records, about = arff.loadarff(io.StringIO(f"{head}\n@data\n{gaps}\n{rows}"))
    frame = pd.DataFrame(records[1:] if quote else records)
    for name in about:
        kind, levels = about[name]
        if kind == "nominal":
            cells = frame[name].str.decode("ascii").astype("category")
            frame[name] = cells.cat.set_categories([level for level in levels if level != "?"])
    return frame


def _read_parquet(path: Path, options: DatasetOptions, also_used: Collection[str]) -> Grid:
    try:
        from pyarrow import dataset, types
    except ImportError:
        raise bad_file("reading Parquet needs pyarrow. Run `pip install pyarrow`.") from None

    def opened(**settings: Any) -> Any:
        # Spark's INT96 dates overflow in nanoseconds.
        form = dataset.ParquetFileFormat(coerce_int96_timestamp_unit="us", **settings)
        return dataset.dataset(path, format=form, partitioning="hive")

    files = filter(Path.is_file, path.rglob("*"))
    if path.is_dir() and "parquet" not in map(layout.file_format, files):
        raise bad_file(f"the folder {code(options.path)} has no Parquet files. Name a file in it.")
    parts = opened()
    schema, rows = parts.schema, parts.count_rows()
    sizes: Counter[str] = Counter()
    undeclared = {each.name for each in schema if str(each.type).endswith(("string", "binary"))}
    for about in (part.metadata for part in parts.get_fragments()):
        for group in map(about.row_group, range(about.num_row_groups)):
            for chunk in map(group.column, range(group.num_columns)):
                name = chunk.path_in_schema
                name = name if name in sizes or name in schema.names else name.partition(".")[0]
                sizes[name] += max(chunk.total_uncompressed_size, chunk.num_values)
                if not chunk.has_dictionary_page or "DELTA" in "".join(chunk.encodings):
                    undeclared.discard(name)
    used = uses_of(column_names(list(map(spell, schema.names))), options, also_used).used
    unread = [
        each.name
        for each in schema
        if spell(each.name) not in used
        and (
            sizes[each.name] > _MOST_UNUSED_BYTES * max(rows, 10_000) or types.is_nested(each.type)
        )
    ]
    wanted = [name for name in schema.names if name not in unread]
    check_size(sum(sizes[name] for name in wanted), rows * len(wanted))
    # Read as dictionaries, long texts that repeat are held once.
    table = opened(dictionary_columns=undeclared).to_table(columns=wanted if unread else None)
    grid = read_frame(table.to_pandas(integer_object_nulls=True), options)
    dtypes = {name: grid.dtypes[name] for name in grid.dtypes.keys() - map(spell, undeclared)}
    return replace(grid, dtypes=dtypes, unread=tuple(map(spell, unread)))


def _read_workbook(path: Path, options: DatasetOptions) -> Grid:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    sheets = [
        each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible
    ]
    if options.sheet:
        if not (named := find_column(options.sheet, book.sheet_names)):
            message = f"no sheet {code(options.sheet)}. {suggestion(options.sheet, sheets)}"
            raise refusal(message, "dataset", "sheet")
        sheets = [named]
    _check_extents(path, sheets)

    def rows_of(name: str, most: int | None = None) -> tuple[list[list[Any]], int]:
        # Newer versions warn about an option for merged cells that older ones do not take.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            sheet = book.get_sheet_by_name(name)
        rows = sheet.to_python(skip_empty_area=False, nrows=most) if sheet.height else []
        left = sheet.start[1] if options.columns and sheet.start else 0
        return [row[left:] for row in rows] if left else rows, sheet.height

    headers, heights = {}, {}
    for name in sheets:
        head, heights[name] = rows_of(name, layout.HEAD_ROWS)
        texts = [list(map(spell, row)) for row in head]
        if header := layout.find_header(texts, range(1, len(head) + 2), options):
            headers[name] = header
    if not headers:
        raise bad_file("the sheet is empty. Check the file, and `sheet` if it is set.")
    holding = [name for name, header in headers.items() if header.has_target] or list(headers)
    best = max(holding, key=heights.__getitem__)  # a list of the columns names the target too
    header = layout.confirmed(headers[best], options)
    if len(alike := [name for name in holding if headers[name].names == header.names]) > 1:
        message = f"the sheets {names(alike)} have the same columns. Set `sheet` to one of them."
        raise refusal(message, "dataset", "sheet")
    rows = rows_of(best)[0][header.body_line - 1 :]
    cells = pd.DataFrame(rows or [[""] * len(header.names)], dtype=object)
    found = header.names + [""] * (cells.shape[1] - len(header.names))
    columns = _columns(cells.where(cells != "", None).infer_objects(), found, options)
    place, total = book.sheet_names.index(best) + 1, len(book.sheet_names)
    notes = (f"Sheet {place} of the workbook's {total} was read.",) if total > 1 else ()
    return Grid(found, columns, np.arange(len(cells)) + header.body_line, header.line, notes=notes)


def _check_extents(path: Path, sheets: list[str]) -> None:
    """calamine allocates a sheet's whole rectangle, so one far cell could take all memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        if "xl/workbook.xml" not in archive.namelist():
            return
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        parts = {link.get("Id"): link.get("Target", "").split("xl/")[-1] for link in links}
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        for sheet in book.iterfind(".//{*}sheet"):
            if (name := sheet.get("name")) not in sheets:
                continue
            link = next(value for key, value in sheet.items() if key.endswith("}id"))
            cells = _FILLED_CELL.findall(archive.read(f"xl/{parts[link]}")) or [b"A1"]
            letters = {cell.rstrip(b"0123456789") for cell in cells}
            last = max(letters, key=lambda each: (len(each), each))
            width = sum((letter - 64) * 26**power for power, letter in enumerate(last[::-1]))
            height = int(re.sub(rb"\D", b"", cells[-1]))
            if width * height > max(_MOST_EMPTY_CELLS, 20 * len(cells)):
                raise bad_file(
                    f"sheet {code(name)} reaches column {last.decode()} and row {height:,} with "
                    f"only {count(len(cells), 'cell')}. Delete the stray cells there, or set "
                    "`sheet` if the table is on another."
                )
            check_size(cells=width * height)
