"""Columns as plain numbers, for distances and quick fits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.data.table import is_date, is_text, renumbered

if TYPE_CHECKING:
    import pandas as pd


def numbers_of(column: pd.Series, rows: Ints) -> Floats:
    """With NaN where it is missing."""
    raw = (column.array.codes if is_text(column) else column.to_numpy())[rows]
    if is_date(column):
        return np.where(np.isnat(raw), np.nan, raw.astype("datetime64[s]").astype(float))
    return np.where(raw < 0, np.nan, raw) if is_text(column) else np.asarray(raw)


def standardised(frame: pd.DataFrame, names: Sequence[str], rows: Ints) -> Floats:
    """With gaps at the mean."""
    matrix = np.zeros((len(rows), max(1, len(names))))
    for out, name in zip(matrix.T, names, strict=False):
        values = numbers_of(frame[name], rows)
        known = values[~np.isnan(values)]
        if len(known) and known.min() < known.max():
            out[:] = np.nan_to_num((values - known.mean()) / known.std())
    return matrix


def ranks_of(values: Floats) -> Floats:
    """From 0 to 1, with ties at their middle."""
    places = renumbered(values)
    counts = np.bincount(places)
    ranks: Floats = (counts.cumsum() - counts / 2)[places] / len(values)
    return ranks


def common_levels(values: Floats, most: int) -> Floats:
    """A column of 0 and 1 for each of the commonest values. Missing counts as a value."""
    levels = np.unique(values, return_inverse=True)[1]
    commonest = np.argsort(-np.bincount(levels), kind="stable")[:most]
    return np.where(levels[:, None] == commonest, 1.0, 0.0)
