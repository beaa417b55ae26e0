"""Tables whose cells already have types: workbooks, Parquet files and DataFrames."""

import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cvreport.errors import refusal
from cvreport.table.names import find_column
from cvreport.table.options import DatasetOptions
from cvreport.table.reading.cells import Grid, raw_column, spell
from cvreport.table.reading.header import HEAD_ROWS, Header, column_names, find_header
from cvreport.table.reading.source import bad_file, check_size
from cvreport.words import code, names, suggestion


def read_frame(data: pd.DataFrame, as_text: Callable[[str], bool]) -> Grid:
    # A named index was a column once, often the date or the ID.
    named = [name for name in data.index.names if name is not None and name not in data.columns]
    data = data.reset_index(named) if named else data
    header = [spell(name) for name in data.columns]
    columns = [
        raw_column(values, as_text(name))
        for name, (_, values) in zip(column_names(header), data.items(), strict=True)
    ]
    kinds = dict(zip(column_names(header), data.dtypes, strict=True))
    declared = frozenset(name for name, dtype in kinds.items() if dtype.name == "category")
    lines, index = np.arange(len(data)) + 1, tuple(header[: len(named)])
    return Grid(
        header, columns, lines, usual_decimal=".", categorical=declared, dtypes=kinds, index=index
    )


def read_parquet(path: Path, as_text: Callable[[str], bool]) -> Grid:
    try:
        from pyarrow import parquet
    except ImportError:
        raise bad_file("reading Parquet needs pyarrow. Run `pip install pyarrow`.") from None
    with parquet.ParquetFile(path) as file:
        about = file.metadata
        size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        check_size(size, about.num_rows * about.num_columns)
        data = file.read().to_pandas(integer_object_nulls=True)
    return read_frame(data, as_text)


def read_workbook(path: Path, options: DatasetOptions, as_text: Callable[[str], bool]) -> Grid:
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    name, header = _choose_sheet(book, options)
    sheet = _load(book, name)
    check_size(cells=sheet.total_height * sheet.total_width)
    rows = sheet.to_python(skip_empty_area=False)[header.row + 1 :]
    cells = pd.DataFrame(rows or [[""] * len(header.names)], dtype=object)
    found = header.names + [""] * (cells.shape[1] - len(header.names))
    columns = [
        raw_column(values.where(values != "", None).infer_objects(), as_text(title))
        for title, (_, values) in zip(column_names(found), cells.items(), strict=True)
    ]
    sheets = book.sheet_names
    notes = (f"Sheet {sheets.index(name) + 1} of the workbook's {len(sheets)} was read.",)
    lines = np.arange(len(cells)) + header.row + 2
    return Grid(found, columns, lines, header.row + 1, notes=notes if len(sheets) > 1 else ())


def _load(book: Any, name: str) -> Any:
    # Newer versions warn about an option for merged cells that older ones do not take.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return book.get_sheet_by_name(name)


def _choose_sheet(book: Any, options: DatasetOptions) -> tuple[str, Header]:
    sheets: list[str] = book.sheet_names
    if options.sheet:
        if not (named := find_column(options.sheet, sheets)):
            message = f"no sheet {code(options.sheet)}. {suggestion(options.sheet, sheets)}"
            raise refusal(message, "dataset", "sheet")
        sheets = [named]
    headers, heights = {}, {}
    for name in sheets:
        sheet = _load(book, name)
        head = sheet.to_python(skip_empty_area=False, nrows=HEAD_ROWS) if sheet.height else []
        if header := find_header([list(map(spell, row)) for row in head], options.target):
            headers[name], heights[name] = header, sheet.height
    if not headers:
        raise bad_file("the sheet is empty. Check the file, and `sheet` if it is set.")
    holding = [name for name, header in headers.items() if header.has_target] or list(headers)
    best = max(holding, key=heights.__getitem__)  # a list of the columns names the target too
    alike = [name for name in holding if headers[name].names == headers[best].names]
    if len(alike) > 1:
        message = f"the sheets {names(alike)} have the same columns. Set `sheet` to one of them."
        raise refusal(message, "dataset", "sheet")
    return best, headers[best]
