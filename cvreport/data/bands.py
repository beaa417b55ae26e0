"""A column cut into a few parts, each large enough to reveal no single row."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.data.matrix import numbers_of
from cvreport.data.table import is_date, is_text

if TYPE_CHECKING:
    import pandas as pd

FEWEST_ROWS = 30
_MOST_VALUES = 6  # of a number that is not cut into bands
_MOST_CUT = 20_000


@dataclass(frozen=True)
class Bands:
    labels: list[str]
    of_row: Ints  # -1 for the few that are in none


def bands_of(column: pd.Series, rows: Ints, cut_by: Ints | None = None) -> Bands:
    """`rows` may repeat. Levels with few rows, among those that they are `cut_by`, are merged."""
    values = numbers_of(column, rows)
    first = np.unique(rows, return_index=True)[1]
    first = first if cut_by is None else first[np.isin(rows[first], cut_by)]
    known = values[first][:: len(first) // _MOST_CUT + 1]
    known = known[~np.isnan(known)]
    if is_text(column):
        labels, places = list(map(str, column.cat.categories)), np.nan_to_num(values).astype(int)
    elif 0 < len(levels := np.unique(known)) <= _MOST_VALUES and not is_date(column):
        labels = _words(column, levels)
        places = np.searchsorted(levels, values).clip(max=len(levels) - 1)
    else:
        edges = _edges(known, is_date(column))
        labels, places = _spans(column, edges, known), np.searchsorted(edges, values, "right")
    places = np.where(np.isnan(values), len(labels), places)
    sizes = np.bincount(places[first], minlength=len(labels) + 1)
    large = np.flatnonzero(sizes >= FEWEST_ROWS)
    has_rest = sizes.sum() - sizes[large].sum() >= FEWEST_ROWS
    numbers = np.full(len(sizes), len(large) if has_rest else -1)
    numbers[large] = np.arange(len(large))
    shown = [labels[at] if at < len(labels) else "missing" for at in large]
    return Bands([*shown, "other values"] if has_rest else shown, numbers[places])


def _edges(values: Floats, are_dates: bool) -> Floats:
    """Round numbers near the quantiles."""
    if not len(values):
        return values
    count = int(np.clip(len(values) // (2 * FEWEST_ROWS), 2, 5))
    edges = np.unique(np.quantile(values, np.arange(1, count) / count, method="higher"))
    has_floor = (edges == values.min()).any()  # so many rows are at the bottom that they are a band
    edges = edges[edges > values.min()]
    gap = np.diff([values.min(), *edges, values.max()])
    least = gap[gap > 0].min(initial=np.ptp(values) or 1)
    step = 10 ** np.floor(np.log10(least / 3))
    step = (86_400 if least > 3 * 86_400 else 60) if are_dates else step
    rounded: Floats = np.unique(np.round(np.floor(edges / step + 1e-9) * step, 12))
    above = values.min() + 1 if not (values % 1).any() else np.nextafter(values.min(), np.inf)
    return np.unique([above, *rounded[rounded > above]]) if has_floor else rounded


def _words(column: pd.Series, values: Floats) -> list[str]:
    if is_date(column):
        unit = "m" if (values % 86_400).any() else "D"
        return [str(np.datetime64(int(each), "s").astype(f"M8[{unit}]")) for each in values]
    return [f"{each:,.10g}" if abs(each) >= 1e4 else f"{each:.10g}" for each in values]


def _spans(column: pd.Series, edges: Floats, values: Floats) -> list[str]:
    if not len(edges):
        return ["all"]
    under, over = ("before", "later") if is_date(column) else ("under", "more")
    starts = _words(column, edges)
    spans = [
        f"{under} {starts[0]}",
        *(f"{a} to {under} {b}" for a, b in itertools.pairwise(starts)),
    ]
    if edges[0] == np.nextafter(values.min(), np.inf):
        [floor] = _words(column, values.min(keepdims=True))
        if len(edges) == 1:
            return [floor, f"over {floor}"]
        spans[:2] = [floor, f"over {floor}, under {starts[1]}"]
    if not is_date(column) and not (values % 1).any():
        starts, ends = _words(column, np.ceil(edges)), _words(column, np.ceil(edges) - 1)
        middle = (a if a == b else f"{a} to {b}" for a, b in zip(starts, ends[1:], strict=False))
        spans = [ends[0] + ("" if values.min() == np.ceil(edges[0]) - 1 else " or less"), *middle]
    return [*spans, f"{starts[-1]} or {over}"]
