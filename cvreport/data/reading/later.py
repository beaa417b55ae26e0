"""A later file, read as the training table was, with what does not fit kept for the checks."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cvreport.arrays import Ints
from cvreport.data.columns import uses_of
from cvreport.data.names import column_finder
from cvreport.data.options import LAYOUT_KEYS, DatasetOptions
from cvreport.data.reading.kinds import choose_rules
from cvreport.data.reading.layout import bad_file, column_names, file_format
from cvreport.data.reading.numbers import NumberFormat
from cvreport.data.reading.reader import data_rows
from cvreport.data.reading.rules import (
    Cells,
    ColumnRule,
    NumberRule,
    RawColumn,
    is_marker,
    raw_column,
)
from cvreport.data.reading.sources import Grid, read_file, read_frame
from cvreport.errors import Problem, Problems, Refused
from cvreport.words import code


@dataclass(frozen=True)
class LaterRows:
    frame: pd.DataFrame  # a column for each rule; all missing where the file lacks it
    lines: Ints
    notes: tuple[str, ...]
    absent: tuple[str, ...]
    unread: dict[str, int]  # filled cells that became missing
    faults: dict[str, str]  # why a column is in another form; these may quote a cell
    ids: RawColumn | None  # as they stand in the file


def read_later(
    data: Any, rules: Mapping[str, ColumnRule], layout: Mapping[str, Any], row_id: str | None = None
) -> LaterRows:
    """`data` is a path or a frame. `layout` holds `dataset` keys, with the target's name."""
    options = DatasetOptions.model_validate(
        {**layout, "target": next(iter(rules)), "features": list(rules), "id": row_id}
        | {"categorical": [name for name, rule in rules.items() if not _is_plain(rule)]}
    )
    try:
        grid = data_rows(_grid(data, options, layout["target"]))
        titles = column_names(grid.names)
        find = column_finder(titles)
        if twice := [name for name in rules if titles.count(find(name) or "") > 1]:
            raise bad_file(f"the table names {code(twice[0])} twice. Keep one of the two.")
    except Refused as refused:
        where = str(data) if isinstance(data, Path) else "data"
        raise Refused(*(_placed(each, where) for each in refused.problems)) from None
    raw: dict[str, RawColumn] = dict(zip(titles, grid.columns, strict=True))
    ids = raw.get(find(row_id) or "") if row_id else None
    grid, columns, unread, faults = replace(grid, columns=[]), {}, {}, {}
    absent = tuple(name for name in rules if not find(name))
    for name, rule in rules.items():
        column = raw.pop(find(name) or "", None)
        column = Cells([""], np.zeros(len(grid.lines), np.int32)) if column is None else column
        try:
            columns[name] = _typed(name, column, rule, grid)
        except ValueError as error:
            faults[name] = str(error)
            columns[name] = rule.convert(
                raw_column(_series(column), not isinstance(rule, NumberRule))
            )
        if isinstance(column, Cells):
            unread[name] = _unread(column, rule, columns[name])
    frame = pd.DataFrame(columns, pd.RangeIndex(len(grid.lines)), copy=False)
    return LaterRows(frame, grid.lines, grid.notes, absent, unread, faults, ids)


def _unread(cells: Cells, rule: ColumnRule, values: Any) -> int:
    gaps = cells[np.asarray(pd.isna(values))]
    return int((~gaps.where(lambda text: text in rule.missing or is_marker(text))).sum())


def _is_plain(rule: ColumnRule) -> bool:
    return isinstance(rule, NumberRule) and rule.format == NumberFormat()


def _placed(problem: Problem, where: str) -> Problem:
    key = str(problem.key[-1]) if problem.key else ""
    message = problem.message.replace(" The path is relative to the spec's folder.", "")
    message = message.replace("the target `", "the column `")  # it may be a feature here
    how = f" Here, give it as `--set {key}=VALUE`." if key in LAYOUT_KEYS else ""
    return Problem(message + how, where=where)


def _grid(data: Any, options: DatasetOptions, target: str) -> Grid:
    if not isinstance(data, Path):
        return read_frame(data, options.model_copy(update={"columns": None}))
    names = None if data.exists() and file_format(data) == "parquet" else options.columns
    options = options.model_copy(update={"path": str(data), "columns": names})
    if names and target in names:
        with suppress(Refused):  # rows to be predicted may lack the target's field
            rest = [name for name in names if name != target]
            return read_file(options.model_copy(update={"columns": rest}), Path.cwd(), ())
    return read_file(options, Path.cwd(), ())


def _series(column: RawColumn) -> pd.Series:
    if not isinstance(column, Cells):
        return pd.Series(column, copy=False)
    if not column.stored:
        return pd.Series(pd.Categorical.from_codes(column.codes, pd.Index(column.texts, object)))
    cells = np.array([column.stored.get(text, text) for text in column.texts], dtype=object)
    return pd.Series(cells[column.codes], dtype=object)


def _typed(name: str, column: RawColumn, rule: ColumnRule, grid: Grid) -> Any:
    try:
        return rule.apply(_series(column)).array
    except ValueError:
        # The file may use another locale, so try the format that the column itself proves.
        plain, problems = DatasetOptions(target="", missing=list(rule.missing.texts)), Problems()
        uses = uses_of([name], plain)
        own = choose_rules({name: column}, grid, uses, plain, problems, as_typed=False)[0][name]
        units = {getattr(getattr(each, "format", None), "unit", "") for each in (own, rule)}
        is_same_kind = type(own) is type(rule) and hasattr(own, "format") and len(units) == 1
        if problems.found or not is_same_kind:
            raise
        return rule.apply(pd.Series(own.convert(column))).array
