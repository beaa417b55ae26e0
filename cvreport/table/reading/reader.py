"""From a file or a DataFrame to columns of numbers, dates and categories."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cvreport.arrays import Ints
from cvreport.errors import Problems, Refused
from cvreport.table.options import DatasetOptions
from cvreport.table.reading.cells import Grid, RawColumn, is_empty
from cvreport.table.reading.delimited import read_delimited
from cvreport.table.reading.header import column_names
from cvreport.table.reading.kinds import choose_rules
from cvreport.table.reading.rows import data_rows, ends_in_sums, left_out
from cvreport.table.reading.rules import ColumnRule
from cvreport.table.reading.source import bad_file, file_format, locate
from cvreport.table.reading.stored import read_frame, read_parquet, read_workbook
from cvreport.table.reading.uses import Uses, keeps_text, uses_of
from cvreport.words import code, listing, names, one_line


@dataclass(frozen=True)
class Sheet:
    frame: pd.DataFrame  # float64, naive datetime64 or category columns, in file order
    rules: dict[str, ColumnRule]
    lines: Ints  # each row's line in the file or row in the sheet, from 1
    notes: tuple[str, ...]  # all that was done to the data, fit to be sent outside
    empty: tuple[str, ...] = ()  # columns dropped for having no values; a spec may name them
    index: tuple[str, ...] = ()  # columns that were the index, and so no features unless listed


def read_sheet(
    options: DatasetOptions,
    folder: Path,
    data: pd.DataFrame | None = None,
    also_used: Collection[str] = (),
) -> Sheet:
    grid = data_rows(_read_grid(options, folder, data))
    if not len(grid.lines):
        raise bad_file("the table has no rows. Check that it was saved in full.")
    uses = uses_of(column_names(grid.names), options, also_used)
    problems = Problems()
    columns = _distinct_columns(grid, uses, problems)
    rules, remarks = choose_rules(columns, grid, uses, options, problems)
    values = {name: rule.convert(columns[name]) for name, rule in rules.items()}
    gaps = {name: int(pd.isna(column).sum()) for name, column in values.items()}
    empty = [name for name in values if gaps[name] == len(grid.lines)]
    for name in empty:
        if role := uses.roles.get(name):
            problems.add(f"{code(name)} has no values. Choose another column.", "dataset", role)
        del values[name], rules[name], gaps[name]
    problems.raise_any()

    frame, lines = pd.DataFrame(values, pd.RangeIndex(len(grid.lines)), copy=False), grid.lines
    notes = [*left_out(max(grid.header_line - 1, 0), grid.unit, " above the header"), *grid.notes]
    if grid.header_line and ends_in_sums(list(values.values())):
        frame, lines = _without_last_row(frame), lines[:-1]
        notes += left_out(1, "row", " of totals")
        gaps = frame.isna().sum().to_dict()
    for name, rule in rules.items():
        listed = (
            frame[name].cat.categories
            if name in uses.categorical and frame[name].dtype == "category"
            else None
        )
        rules[name] = rule.declaring(grid.dtypes.get(name), listed)
    named = set(grid.names)
    empty = [name for name in empty if name in named]
    notes += _column_notes(remarks, gaps, empty, uses.used)
    return Sheet(frame, rules, lines, tuple(notes), tuple(empty), grid.index)


def _read_grid(options: DatasetOptions, folder: Path, data: pd.DataFrame | None) -> Grid:
    as_text = keeps_text(options)
    if data is not None:
        if not isinstance(data, pd.DataFrame):
            raise bad_file(f"the data is a {type(data).__name__}. Pass a pandas DataFrame.")
        return read_frame(data, as_text)
    try:
        path = locate(options, folder)
        if (kind := file_format(path)) == "workbook":
            return read_workbook(path, options, as_text)
        if kind == "parquet":
            return read_parquet(path, as_text)
        return read_delimited(path, options, as_text)
    except (Refused, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # each parser has its own errors, and calamine can panic
        reason = one_line(getattr(error, "strerror", None) or error or type(error).__name__)[:200]
        raise bad_file(
            f"cannot read {code(options.path)} ({reason}). Save it again as CSV, xlsx or Parquet."
        ) from error


def _distinct_columns(grid: Grid, uses: Uses, problems: Problems) -> dict[str, RawColumn]:
    columns: dict[str, RawColumn] = {}
    for place, (name, column) in enumerate(
        zip(column_names(grid.names), grid.columns, strict=True), 1
    ):
        if name not in columns:
            columns[name] = column
        elif name in uses.used and not is_empty(column).all():
            header = (
                f"the header on {grid.unit} {grid.header_line}" if grid.header_line else "the table"
            )
            message = f"{header} names {code(name)} again in column {place}. Rename one of the two."
            problems.add(message, "dataset", "path")
    return columns


def _without_last_row(frame: pd.DataFrame) -> pd.DataFrame:
    def trimmed(values: pd.Series) -> Any:
        return values.cat.remove_unused_categories() if values.dtype == "category" else values

    return pd.DataFrame({name: trimmed(values.iloc[:-1]) for name, values in frame.items()})


def _column_notes(
    remarks: dict[str, list[str]], gaps: dict[str, int], empty: list[str], used: set[str]
) -> list[str]:
    """One sentence for each thing done, however many columns it was done to."""
    sharing = defaultdict(list)
    for name, made in remarks.items():
        for remark in made if name in used else ():
            sharing[remark].append(name)
    notes = [f"In {names(columns)}, {remark}." for remark, columns in sharing.items()]
    if counts := [f"{n:,} in {code(name)}" for name, n in gaps.items() if n and name in used]:
        notes.append(
            "Cells that are blank, infinite or marked as missing were read as missing: "
            f"{listing(counts, most=20)}."
        )
    if dropped := [name for name in empty if name in used]:
        verb = "has no values and was" if len(dropped) == 1 else "have no values and were"
        notes.append(f"{names(dropped)} {verb} left out.")
    return notes
