"""From a file or a DataFrame to columns of numbers, dates and categories."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cvreport.arrays import Ints
from cvreport.errors import Problems, Refused, refusal
from cvreport.table.cells import Cells, Grid, RawColumn, is_empty
from cvreport.table.delimited import read_delimited
from cvreport.table.header import column_names, tidy
from cvreport.table.kinds import Role, TextColumn, category_rule, choose_rule
from cvreport.table.labels import is_plain_number
from cvreport.table.names import find_column, folded
from cvreport.table.options import DatasetOptions
from cvreport.table.rows import data_rows, ends_in_sums, left_out
from cvreport.table.rules import ColumnRule, DateRule, Missing, NumberRule
from cvreport.table.source import bad_file, file_format, locate
from cvreport.table.stored import read_frame, read_parquet, read_workbook
from cvreport.words import code, listing, names, one_line


@dataclass(frozen=True)
class Sheet:
    frame: pd.DataFrame  # float64, naive datetime64 or category columns, in file order
    rules: dict[str, ColumnRule]
    lines: Ints  # each row's line in the file or row in the sheet, from 1
    notes: tuple[str, ...]  # all that was done to the data, fit to be sent outside
    empty: tuple[str, ...] = ()  # columns dropped for having no values; a spec may name them


@dataclass(frozen=True)
class _Uses:
    roles: dict[str, Role]
    categorical: set[str]
    used: set[str]


def read_sheet(
    options: DatasetOptions,
    folder: Path,
    data: pd.DataFrame | None = None,
    also_used: Collection[str] = (),
) -> Sheet:
    _check_date_format(options.date_format)
    grid = data_rows(_read_grid(options, folder, data))
    if not len(grid.lines):
        raise bad_file("the table has no rows. Check that it was saved in full.")
    uses = _uses(column_names(grid.names), options, also_used)
    problems = Problems()
    columns = _distinct_columns(grid, uses, problems)
    rules, remarks = _choose_rules(columns, grid, uses, options, problems)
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
    if grid.header_line and ends_in_sums(frame):
        frame, lines = _without_last_row(frame), lines[:-1]
        notes += left_out(1, "row", " of totals")
        gaps = frame.isna().sum().to_dict()
    empty = [name for name in empty if name in set(grid.names)]
    notes += _column_notes(remarks, gaps, empty, uses.used)
    return Sheet(frame, rules, lines, tuple(notes), tuple(empty))


def _read_grid(options: DatasetOptions, folder: Path, data: pd.DataFrame | None) -> Grid:
    as_text = _keeps_text(options)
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


def _keeps_text(options: DatasetOptions) -> Callable[[str], bool]:
    named = [*options.categorical, options.group, options.date_format and options.time]
    wanted = {folded(name) for name in named if name}
    return lambda name: bool(wanted) and folded(name) in wanted


def _check_date_format(pattern: str | None) -> None:
    try:
        if pattern is None or (
            "%" in pattern and pd.to_datetime(["-"], format=pattern, errors="coerce") is not None
        ):
            return
    except (ValueError, re.error):
        pass
    message = f"{code(pattern)} is not a strptime format. Write it like `%d/%m/%Y`, in quotes."
    raise refusal(message, "dataset", "date_format")


def _uses(columns: list[str], options: DatasetOptions, also_used: Collection[str]) -> _Uses:
    alike = defaultdict(list)
    for column in dict.fromkeys(columns):
        alike[folded(column)].append(column)

    def found(wanted: Iterable[str | None]) -> set[str]:
        matches = (find_column(name, alike[folded(name)]) for name in wanted if name)
        return {match for match in matches if match}

    order: tuple[Role, ...] = ("group", "weight", "time", "target")
    roles = {name: role for role in order for name in found([getattr(options, role)])}
    features = set(columns) if options.features is None else found(options.features)
    used = (features - found(options.exclude)) | roles.keys() | found(also_used)
    return _Uses(roles, found(options.categorical), used)


def _distinct_columns(grid: Grid, uses: _Uses, problems: Problems) -> dict[str, RawColumn]:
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


def _choose_rules(
    columns: dict[str, RawColumn],
    grid: Grid,
    uses: _Uses,
    options: DatasetOptions,
    problems: Problems,
) -> tuple[dict[str, ColumnRule], dict[str, list[str]]]:
    missing = _missing(options)
    texts = {
        name: TextColumn(
            name, cells, uses.roles.get(name, "feature"), name in uses.categorical, missing, grid
        )
        for name, cells in columns.items()
        if isinstance(cells, Cells)
    }
    marks = grid.decimals | {
        text.decimal for text in texts.values() if text.decimal and not text.is_categorical
    }
    decimal = min(marks) if len(marks) == 1 else None
    rules: dict[str, ColumnRule] = {}
    for name, column in columns.items():
        if not isinstance(column, Cells):
            rules[name] = (DateRule if column.dtype.kind == "M" else NumberRule)(missing)
            continue
        try:
            rules[name] = choose_rule(texts[name], options, decimal)
        except Refused as refused:
            rules[name] = category_rule(texts[name])
            problems.found += refused.problems if name in uses.used else ()
    return rules, {name: text.notes for name, text in texts.items()}


def _missing(options: DatasetOptions) -> Missing:
    texts = [tidy(text).lower() for text in options.missing]
    figures = [text.replace(",", ".") for text in texts]
    return Missing(frozenset(texts), frozenset(map(float, filter(is_plain_number, figures))))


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
