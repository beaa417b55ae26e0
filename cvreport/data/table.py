"""The table that every later stage reads: rows in their final order, columns with roles."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cvreport.arrays import Array, Floats, Ints, digest
from cvreport.data.forecast import Forecast, Panel

if TYPE_CHECKING:
    import pandas as pd

    from cvreport.data.options import Task
    from cvreport.data.reading.rules import ColumnRule


@dataclass(frozen=True)
class Provenance:
    """Where the rows came from, and what was done to the columns."""

    positions: Ints  # each row's place among the source's data rows, from 0
    lines: Ints  # and its line in the file, or its row in the frame from 1
    rules: dict[str, ColumnRule] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    identifiers: tuple[str, ...] = ()
    free_text: tuple[str, ...] = ()
    reserved: dict[str, str] = field(default_factory=dict)  # columns of folds, predictions or IDs
    excluded: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Table:
    frame: pd.DataFrame  # every column, the excluded ones too
    target: str
    task: Task
    y: Array  # numbers, or positions in `classes`
    features: tuple[str, ...] = ()
    kinds: Mapping[str, str] = field(default_factory=dict)  # of columns with their own encoding
    classes: tuple[str, ...] = ()
    labels: Array  # the classes as the user's own code knows them
    positive: int | None = None
    weight: str | None = None
    weights: Floats | None = None
    group: str | None = None  # what a report calls the groups
    group_columns: tuple[str, ...] = ()
    groups: Ints | None = None
    duplicate_groups: Ints | None = None  # one number for identical rows, where those may matter
    coordinates: tuple[str, ...] = ()  # east, then north
    map_unit: str = ""  # of a flat map; else the coordinates are degrees
    in_new_areas: bool = False  # the model will be used away from these places
    id: str | None = None
    unit: str = ""  # of a numeric target, or of money
    time: str | None = None
    steps: Ints  # each row's rank among the distinct timestamps, or its row number
    ordered: bool = False  # by a time column, or by splits that take file order as time
    forecast: Forecast | None = None  # then `steps` counts the missing dates too
    series: Ints | None = None  # of each row, in a forecast
    provenance: Provenance

    def __len__(self) -> int:
        return len(self.y)

    @property
    def class_counts(self) -> Ints:
        return np.bincount(self.y, minlength=len(self.classes))

    @property
    def positive_class(self) -> str | None:
        return None if self.positive is None else self.classes[self.positive]

    @property
    def roles(self) -> dict[str, str]:
        """By column."""
        single = {self.target: "target", self.time: "time", self.weight: "weight"}
        named = {name: role for name, role in single.items() if name is not None}
        return named | dict.fromkeys(self.group_columns, "series" if self.forecast else "group")

    @property
    def order(self) -> str:
        return "time order" if self.time else "file order"

    @property
    def kept_together(self) -> Ints | None:
        """The sets of rows that a leak-free split never divides."""
        return self.duplicate_groups if self.groups is None else self.groups

    @cached_property
    def column_digests(self) -> dict[str, str]:
        return {
            name: digest(name, column.cat.categories.tolist(), column.cat.codes.to_numpy())
            if is_text(column)
            else digest(name, column.to_numpy())
            for name, column in self.frame.items()
        }

    @cached_property
    def panel(self) -> Panel:
        assert self.series is not None
        return Panel(self.series, self.steps)

    @property
    def live_series(self) -> int:
        """How many have a value at the last step."""
        return int(np.count_nonzero(self.steps == self.steps[-1]))

    def with_notes(self, *notes: str) -> Table:
        provenance = replace(self.provenance, notes=(*self.provenance.notes, *notes))
        return replace(self, provenance=provenance)

    def as_declared(self, names: tuple[str, ...]) -> pd.DataFrame:
        return as_declared(self.frame[list(names)], self.provenance.rules)

    def take(self, rows: Ints) -> Table:
        """Some rows, to be split again. The provenance stays that of the whole."""
        changed: dict[str, Any] = {}
        for name in ("y", "weights", "steps", "groups", "duplicate_groups", "series"):
            if (values := getattr(self, name)) is not None:
                changed[name] = (
                    values[rows] if name in ("y", "weights") else renumbered(values[rows])
                )
        return replace(self, frame=self.frame.take(rows).reset_index(drop=True), **changed)


def as_declared(frame: pd.DataFrame, rules: dict[str, ColumnRule]) -> pd.DataFrame:
    """Typed columns as a model of the user's own expects them."""
    return frame.apply(lambda column: rules[column.name].as_declared(column))


def joined(old: pd.Series, new: pd.Series) -> pd.Series:
    """One column after the other. New levels follow the old, which keep their numbers."""
    import pandas as pd  # not when a spec is read

    if is_text(old):
        return pd.Series(pd.api.types.union_categoricals([old.array, new.array]))
    return pd.concat([old, new], ignore_index=True)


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
