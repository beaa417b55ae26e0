"""The table that every later stage reads: rows in their final order, columns with roles."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

    from cvreport.arrays import Array, Floats, Ints
    from cvreport.table.options import Task
    from cvreport.table.reading.rules import ColumnRule


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame  # every column, the excluded ones too
    target: str
    task: Task
    y: Array  # numbers, or positions in `classes`
    positions: Ints  # each row's place among the source's data rows, from 0
    lines: Ints  # and its line in the file
    steps: Ints  # each row's rank among the distinct timestamps, or its row number
    features: tuple[str, ...]
    classes: tuple[str, ...] = ()
    positive: int | None = None
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    groups: Ints | None = None
    weights: Floats | None = None
    ordered: bool = False  # by a time column, or by a time strategy that takes file order as time
    twins: Ints | None = None  # the same number for identical rows, where those may matter
    identifiers: tuple[str, ...] = ()
    free_text: tuple[str, ...] = ()
    fold_columns: tuple[str, ...] = ()
    rules: dict[str, ColumnRule] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.y)

    @property
    def class_counts(self) -> Ints:
        return np.bincount(self.y, minlength=len(self.classes))

    @property
    def kept_together(self) -> Ints | None:
        """The sets of rows that an honest split never divides."""
        return self.twins if self.groups is None else self.groups

    def take(self, rows: Ints) -> Table:
        changed: dict[str, Any] = {}
        for name in ("y", "positions", "lines", "weights", "steps", "groups", "twins"):
            if (values := getattr(self, name)) is not None:
                is_code = name in ("steps", "groups", "twins")
                changed[name] = renumbered(values[rows]) if is_code else values[rows]
        return replace(self, frame=self.frame.take(rows).reset_index(drop=True), **changed)


def renumbered(values: Array) -> Ints:
    """Each value's rank among the distinct values."""
    return np.unique(values, return_inverse=True)[1]


def is_text(column: pd.Series) -> bool:
    return bool(column.dtype.name == "category")


def is_date(column: pd.Series) -> bool:
    return bool(column.dtype.kind == "M")


def is_whole(column: pd.Series) -> bool:
    if column.dtype.kind != "f":
        return False
    values = column.to_numpy()
    return not any((part % 1 > 0).any() for part in (values[:100], values))
