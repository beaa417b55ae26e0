"""The default preprocessing in numpy.

It equals scikit-learn's median imputer, standard scaler and one-hot encoder to the last bit,
because a tree's threshold can fall exactly on a test value.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cvreport.arrays import Floats, Ints
from cvreport.data.table import is_date, is_text

MOST_LEVELS = 100
_EPSILON = np.finfo(float).eps


@dataclass(frozen=True)
class Columns:
    """Features as arrays that share the table's memory where they can."""

    numbers: list[Floats]
    codes: list[Ints]  # missing is the last level
    levels: list[int]
    complete: int = 0  # how many of the first numbers can never have a gap

    @staticmethod
    def of(frame: pd.DataFrame | Mapping[str, pd.Series], features: Sequence[str]) -> Columns:
        columns = Columns([], [], [])
        for name in features:
            column = frame[name]
            if is_text(column):
                levels = len(column.cat.categories) + 1
                columns.codes.append(column.cat.codes.to_numpy(dtype=np.int32) % levels)
                columns.levels.append(levels)
            elif is_date(column):
                parts = (days_of(column), column.dt.month, column.dt.day_of_week, column.dt.hour)
                columns.numbers.extend(part.to_numpy(dtype=float) for part in parts)
            else:
                columns.numbers.append(column.to_numpy())
        return columns


def days_of(dates: pd.Series) -> pd.Series:
    days = (dates.to_numpy() - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    return pd.Series(days, dates.index)


def encoded_width(frame: pd.DataFrame, features: Sequence[str]) -> int:
    columns = Columns.of(frame.head(0), features)
    return len(columns.numbers) + sum(min(levels, MOST_LEVELS) for levels in columns.levels)


@dataclass(frozen=True)
class Encoder:
    numbers: list[tuple[int, float, float, float]]  # column, fill, mean, scale
    slots: list[Ints]  # for each level its output column, or -1 if training never saw it
    width: int
    learnt: tuple[dict[str, Any], ...] = ()  # for each column with an encoding of its own

    @staticmethod
    def fit(columns: Columns, rows: Ints, scale: bool) -> Encoder:
        numbers = []
        for position, column in enumerate(columns.numbers):
            values = column[rows]
            if position < columns.complete:
                numbers.append(
                    (position, np.nan, *(_mean_and_scale(values) if scale else (0.0, 1.0)))
                )
                continue
            gaps = np.isnan(values)
            if gaps.all():
                continue
            # A median costs more than the rest, and is only needed where some row has a gap.
            is_needed = len(rows) == len(column) or np.isnan(column.sum())
            values[gaps] = fill = float(np.median(values[~gaps])) if is_needed else np.nan
            numbers.append((position, fill, *(_mean_and_scale(values) if scale else (0.0, 1.0))))
        slots, width = [], len(numbers)
        for codes, levels in zip(columns.codes, columns.levels, strict=True):
            slot = _slots(np.bincount(codes[rows], minlength=levels))
            slots.append(np.where(slot < 0, -1, slot + width))
            width += int(slot.max()) + 1
        return Encoder(numbers, slots, width)

    def with_levels(self, counts: list[int]) -> Encoder:
        """For columns that have gained levels, placed between the known ones and missing."""
        slots = [
            np.insert(slot, -1, [-1] * (count + 1 - len(slot)))
            for slot, count in zip(self.slots, counts, strict=True)
        ]
        return replace(self, slots=slots)

    def transform(self, columns: Columns, rows: Ints) -> Floats:
        encoded = np.zeros((len(rows), self.width), order="F")
        for out, (position, fill, mean, scale) in zip(encoded.T, self.numbers, strict=False):
            out[:] = columns.numbers[position][rows]
            out[np.isnan(out)] = fill
            out -= mean
            out /= scale
        for codes, slots in zip(columns.codes, self.slots, strict=True):
            slot = slots[codes[rows]]
            seen = np.flatnonzero(slot >= 0)
            encoded[seen, slot[seen]] = 1
        return encoded


def _mean_and_scale(values: Floats) -> tuple[float, float]:
    size = len(values)
    mean = values.sum() / size
    centred = values - mean
    variance = ((centred**2).sum() - centred.sum() ** 2 / size) / size
    is_constant = variance <= size * _EPSILON * variance + (size * mean * _EPSILON) ** 2
    return mean, 1.0 if is_constant else np.sqrt(variance)


def _slots(counts: Ints) -> Ints:
    seen = np.flatnonzero(counts)
    slots = np.full(len(counts), -1)
    if len(seen) >= MOST_LEVELS:
        slots[seen] = MOST_LEVELS - 1
        seen = np.sort(seen[np.argsort(counts[seen], kind="stable")[1 - MOST_LEVELS :]])
    slots[seen] = np.arange(len(seen))
    return slots
