"""From a file or a DataFrame to the rows that are data, as numbers, dates and categories."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cvreport.arrays import Array, Ints, Mask
from cvreport.data.columns import Uses, uses_of
from cvreport.data.names import column_finder
from cvreport.data.options import DatasetOptions
from cvreport.data.reading.kinds import choose_rules
from cvreport.data.reading.layout import bad_file, column_names
from cvreport.data.reading.numbers import looks_numeric
from cvreport.data.reading.rules import BLANKS, Cells, ColumnRule, RawColumn, is_marker, spell
from cvreport.data.reading.sources import Grid, as_pandas, left_out, read_file, read_frame
from cvreport.errors import Problems, Refused
from cvreport.words import code, listing, names

_TAIL = 5  # rows
_TOTAL = re.compile(
    r"((grand |sub[- ]?)?totals?( .*)?|.* total|sum|summe|gesamt|totaal|totale|average|mean):?",
    re.I,
)


@dataclass(frozen=True)
class Sheet:
    frame: pd.DataFrame  # float64, naive datetime64 or category columns, in file order
    rules: dict[str, ColumnRule]
    lines: Ints  # each row's line in the file or row in the sheet, from 1
    notes: tuple[str, ...]  # all that was done to the data, fit to be sent outside
    empty: tuple[str, ...] = ()  # dropped as empty, or as unused and large; a spec may name them
    index: tuple[str, ...] = ()  # columns that were the index, and so no features unless listed


def read_sheet(
    options: DatasetOptions, folder: Path, data: Any = None, also_used: Collection[str] = ()
) -> Sheet:
    """Read the spec's file, or `data` if given: a pandas or polars frame."""
    is_frame = data is not None
    grid = read_frame(data, options) if is_frame else read_file(options, folder, also_used)
    grid = data_rows(grid)
    uses, problems = uses_of(column_names(grid.names), options, also_used), Problems()
    columns = _distinct_columns(grid, uses, problems)
    rules, remarks = choose_rules(columns, grid, uses, options, problems, as_typed=is_frame)
    values = {name: rule.convert(columns[name]) for name, rule in rules.items()}
    empty = [name for name in values if pd.isna(values[name]).all()]
    for name in empty:
        if role := uses.roles.get(name):
            problems.add(f"{code(name)} has no values. Choose another column.", "dataset", role)
        del values[name]
    problems.raise_any()

    lines = grid.lines
    notes = [*left_out(max(grid.header_line - 1, 0), grid.unit, " above the header"), *grid.notes]
    if grid.header_line and _ends_in_sums(list(values.values())):
        is_data = lines < lines[-1]
        values = {name: rules[name].convert(columns[name][is_data]) for name in values}
        lines = lines[:-1]
        notes += left_out(1, "row", " of totals")
    rules = {
        name: _declared(
            rules[name], column, grid.dtypes.get(name), name in uses.categorical - uses.prose
        )
        for name, column in values.items()
    }
    named = set(grid.names)
    empty = [name for name in empty if name in named]
    gaps = {name: int(pd.isna(column).sum()) for name, column in values.items()}
    rules = {name: rule.trained_on(values[name]) for name, rule in rules.items()}
    notes += _column_notes(remarks, gaps, empty, uses.used)
    frame = pd.DataFrame(values, pd.RangeIndex(len(lines)), copy=False)
    return Sheet(frame, rules, lines, tuple(notes), (*empty, *grid.unread), grid.index)


def read_new_rows(data: Any, rules: Mapping[str, ColumnRule]) -> pd.DataFrame:
    """The columns of a pandas or polars frame that `rules` names, each read as in training.

    Raises a ValueError that names any column which is absent, ambiguous or unreadable.
    """
    try:
        frame, _ = as_pandas(data)
    except Refused as refused:
        raise ValueError(refused.problems[0].message) from None
    given = defaultdict(list)
    for name, (_, raw) in zip(column_names(list(map(spell, frame))), frame.items(), strict=True):
        given[name].append(raw)
    find = column_finder(given)
    if absent := [name for name in rules if not find(name)]:
        raise ValueError(f"the data lack these columns: {names(absent)}")
    columns, faults = {}, []
    for name, rule in rules.items():
        raw, *others = given[find(name) or name]
        if others:
            faults.append(f"Column {code(name)} is given twice. Keep one.")
        try:
            columns[name] = rule.apply(raw).array
        except ValueError as error:
            faults.append(f"Column {code(name)} {error}")
    if faults:
        raise ValueError("\n".join(faults))
    return pd.DataFrame(columns, pd.RangeIndex(len(frame)))


def _declared(rule: ColumnRule, values: Any, source: Any, is_listed: bool) -> ColumnRule:
    """With the dtype of the source's column, or the levels of one listed as `categorical`."""
    is_text = values.dtype == "category"
    if is_text and isinstance(source, pd.CategoricalDtype):
        levels = tuple(
            level if type(level) in (bool, int, float, str) else spell(level)
            for level in source.categories.tolist()
        )
        return replace(rule, dtype="category", levels=levels, ordered=bool(source.ordered))
    if is_text and is_listed:
        return replace(rule, dtype="category", levels=tuple(values.categories))
    if source is not None and source.kind in ("b" if is_text else "iuf"):
        return replace(rule, dtype=str(getattr(source, "subtype", source)))
    return rule


def _distinct_columns(grid: Grid, uses: Uses, problems: Problems) -> dict[str, RawColumn]:
    columns: dict[str, RawColumn] = {}
    header = f"the header on {grid.unit} {grid.header_line}" if grid.header_line else "the table"
    for place, name in enumerate(column_names(grid.names), 1):
        column = grid.columns[place - 1]
        if name not in columns:
            columns[name] = column
        elif name in uses.used and not _is_empty(column).all():
            message = f"{header} names {code(name)} again in column {place}. Rename one of the two."
            problems.add(message, "dataset", "path")
    return columns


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


def data_rows(grid: Grid) -> Grid:
    """Without empty rows, repeated headers, units, remarks and totals. Refused if none is left."""
    for find, noun, where in (
        (_empty, "empty row", ""),
        (_repeated_header, "row", " repeating the header"),
        (_units, "row", " of units below the header"),
        (_remarks, "row", " of remarks below the table"),
        (_totals, "row", " of totals"),
    ):
        if len(grid.lines) and (found := find(grid)).any():
            grid = replace(
                grid,
                columns=[column[~found] for column in grid.columns],
                lines=grid.lines[~found],
                notes=grid.notes + left_out(int(found.sum()), noun, where),
            )
        if not grid.header_line:  # a DataFrame or a Parquet file has no layout to undo
            break
    if not len(grid.lines):
        raise bad_file("the table has no rows. Check that it was saved in full.")
    return grid


def _ends_in_sums(columns: list[Any]) -> bool:
    """Whether the last row of typed columns, though it has no label, adds up the others."""
    numeric = [column for column in columns if column.dtype.kind == "f"]
    sums = sum(map(_ends_in_sum, numeric))
    if sums >= max(2, len(numeric) / 2):
        return True
    return sums > 0 and any(pd.isna(column[-1]) for column in columns)


def _ends_in_sum(values: Array) -> bool:
    above, last = values[:-1], values[-1]
    if not last > 0 or (above[:1000] >= last).any() or np.count_nonzero(above > 0) < _TAIL:
        return False
    with np.errstate(all="ignore"):
        return bool(abs(np.nansum(above) - last) <= 1e-6 * last)


def _no_rows(grid: Grid) -> Mask:
    return np.zeros(len(grid.lines), dtype=bool)


def _is_empty(column: RawColumn) -> Mask:
    return column.where(BLANKS.__contains__) if isinstance(column, Cells) else pd.isna(column)


def _is_word(text: str) -> bool:
    return not is_marker(text) and not looks_numeric(text)


def _empty(grid: Grid) -> Mask:
    found = ~_no_rows(grid)
    for column in grid.columns:
        found &= _is_empty(column)
        if not found.any():
            break
    return found


def _repeated_header(grid: Grid) -> Mask:
    named = [
        (name, column)
        for name, column in zip(grid.names, grid.columns, strict=True)
        if name and not looks_numeric(name)
    ]
    found = np.full(len(grid.lines), len(named) > 1)
    for name, column in named:
        if not isinstance(column, Cells) or name not in column.texts:
            return _no_rows(grid)
        found &= column.codes == column.texts.index(name)
    return found


def _units(grid: Grid) -> Mask:
    """A first row that has no number, and has words or dashes above columns of numbers."""
    found, units, has_labels = _no_rows(grid), [], False
    for column in grid.columns:
        if not isinstance(column, Cells):
            if not pd.isna(column[0]):
                return found
            continue
        first, *below = (column.texts[place] for place in column.codes[:50])
        if looks_numeric(first):
            return found
        if first and any(map(looks_numeric, below)) and not any(map(_is_word, below)):
            units.append(first)
        else:
            has_labels |= bool(first)
    words = list(filter(_is_word, units))
    is_bare = len(units) > 1 and not has_labels
    found[0] = is_bare or len(words) > 1 or any(word[0] in "([" for word in words)
    return found


def _remarks(grid: Grid) -> Mask:
    """Last rows that hold nothing but a phrase in the first column."""
    found = _no_rows(grid)
    tail = [column for column in grid.columns if not _is_empty(column)[:_TAIL].all()][:50]
    if len(tail) > 2 and isinstance(first := tail[0], Cells):
        alone = np.logical_and.reduce([_is_empty(column)[-_TAIL:] for column in tail[1:]])
        alone &= [" " in first.texts[place] for place in first.codes[-_TAIL:]]
        found[-_TAIL:] = np.logical_and.accumulate(alone[::-1])[::-1]
    return found


def _totals(grid: Grid) -> Mask:
    """Rows labelled as totals. `Total` can be a real category, so the row must stand out."""
    found, texts = _no_rows(grid), [column for column in grid.columns if isinstance(column, Cells)]
    for column in texts[:3]:
        labelled = column.where(_TOTAL.fullmatch)
        if not labelled.any():
            continue
        words = [other.where(_is_word) for other in texts if other is not column]
        bare = labelled & ~np.any(words, axis=0)
        # Either the row lacks what every other row has, or its label is a one-off at the end.
        if not labelled.all() and any((_is_empty(each) == labelled).all() for each in grid.columns):
            found |= bare
        once = bare & (np.bincount(column.codes)[column.codes] == 1)
        found[-_TAIL:] |= np.logical_and.accumulate(once[: -_TAIL - 1 : -1])[::-1]
    return found
