"""Rows that are not data: empty ones, repeated headers, units, totals and remarks."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cvreport.arrays import Array, Mask
from cvreport.table.reading.cells import Cells, Grid, is_empty, is_marker
from cvreport.table.reading.numbers import looks_numeric
from cvreport.words import count

_TAIL = 5  # rows
_TOTAL = re.compile(
    r"((grand |sub[- ]?)?totals?( .*)?|.* total|sum|summe|gesamt|totaal|totale|average|mean):?",
    re.I,
)


def left_out(number: int, noun: str, where: str = "") -> tuple[str, ...]:
    verb = "was" if number == 1 else "were"
    return (f"{count(number, noun)}{where} {verb} left out.",) if number else ()


def data_rows(grid: Grid) -> Grid:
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
    return grid


def ends_in_sums(columns: list[Any]) -> bool:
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


def _texts(grid: Grid) -> list[Cells]:
    return [column for column in grid.columns if isinstance(column, Cells)]


def _is_word(text: str) -> bool:
    return not is_marker(text) and not looks_numeric(text)


def _empty(grid: Grid) -> Mask:
    found = ~_no_rows(grid)
    for column in grid.columns:
        found &= is_empty(column)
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
    tail = [column for column in grid.columns if not is_empty(column)[:_TAIL].all()][:50]
    if len(tail) > 2 and isinstance(first := tail[0], Cells):
        alone = np.logical_and.reduce([is_empty(column)[-_TAIL:] for column in tail[1:]])
        alone &= [" " in first.texts[place] for place in first.codes[-_TAIL:]]
        found[-_TAIL:] = np.logical_and.accumulate(alone[::-1])[::-1]
    return found


def _totals(grid: Grid) -> Mask:
    """Rows labelled as totals. `Total` can be a real category, so the row must stand out."""
    found, texts = _no_rows(grid), _texts(grid)
    for column in texts[:3]:
        labelled = column.where(_TOTAL.fullmatch)
        if not labelled.any():
            continue
        others = [other for other in texts if other is not column]
        bare = labelled.copy()
        for other in others:
            bare &= ~other.where(_is_word)
        # Either the row lacks what every other row has, or its label is a one-off at the end.
        if not labelled.all() and any((is_empty(each) == labelled).all() for each in grid.columns):
            found |= bare
        once = bare & (np.bincount(column.codes)[column.codes] == 1)
        found[-_TAIL:] |= np.logical_and.accumulate(once[: -_TAIL - 1 : -1])[::-1]
    return found
