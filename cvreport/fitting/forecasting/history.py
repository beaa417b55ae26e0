"""What is known of each series up to an origin, and the features that are made from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cvreport.arrays import Floats, Ints, Mask
from cvreport.data.reading.rules import ColumnRule, Missing, NumberRule
from cvreport.data.table import Table, is_text
from cvreport.fitting.preprocessing import Columns

_PARTS = 61  # more than any part of a calendar has values
_YEARS_FOR_MONTHS = 2  # with fewer, a month's effect is one year's luck


@dataclass(frozen=True)
class History:
    """The target from step `since` to step `until`. Its arrays count steps from `since`."""

    table: Table
    since: int
    until: int
    taught: Mask | bool = True  # the steps that a model learns from; the rest serve as lags

    @cached_property
    def is_seen(self) -> Mask:
        return self.table.panel.rows[:, self.since : self.until + 1] >= 0

    @cached_property
    def starts(self) -> Ints:
        starts: Ints = self.is_seen.argmax(1)
        return np.where(self.is_seen.any(1), starts, self.is_seen.shape[1])

    def rows(self, series: Ints, steps: Ints) -> Ints:
        """The latest row up to each step; before a series starts, its first."""
        latest: Ints = self.table.panel.latest[
            series, self.since + np.maximum(steps, self.starts[series])
        ]
        return latest

    @cached_property
    def values(self) -> Floats:
        latest = self.table.panel.latest[:, self.since : self.until + 1]
        series = np.arange(len(self.starts))
        first = latest[series, np.minimum(self.starts, latest.shape[1] - 1)]
        values: Floats = self.table.y[np.maximum(latest, first[:, None])]
        values[self.starts == latest.shape[1]] = np.nan
        return values

    def scale(self, series: Ints, origins: Ints) -> Floats:
        """The mean absolute and squared change over a season. NaN where there is none."""
        assert self.table.forecast
        season, values, seen = self.table.forecast.season, self.values, self.is_seen
        is_pair = seen[:, season:] & seen[:, :-season]
        changes = np.where(is_pair, np.abs(values[:, season:] - values[:, :-season]), 0)
        # All before the first origin is summed at once, since most tests have only that one.
        shared, later = max(0, int(origins.min()) + 1 - season), np.maximum(origins + 1 - season, 0)
        pairs, *sums = (
            np.column_stack([each[:, :shared].sum(1), each[:, shared:]]).cumsum(1)[
                series, later - shared
            ]
            for each in (is_pair, changes, changes**2)
        )
        scale = np.column_stack(sums) / np.maximum(pairs, 1)[:, None]
        return np.where(scale > 0, scale, np.nan)

    @property
    def has_months(self) -> bool:
        assert self.table.forecast
        year = self.table.forecast.frequency.steps_in_a_year()
        return self.until - self.since + 1 >= round(_YEARS_FOR_MONTHS * year)


@dataclass(frozen=True)
class Recipe:
    """The features of one model, which forecasts up to `reach` steps ahead."""

    columns: tuple[str, ...]
    reach: int
    with_month: bool

    def for_encoding(
        self, history: History, series: Ints, steps: Ints, lags: list[Floats]
    ) -> Columns:
        """The calendar counts as categories."""
        others = self._others(history, series, steps)
        plain = Columns.of({title: column for title, (_, column) in others.items()}, list(others))
        parts = list(self._calendar(history, steps).values())
        return Columns(
            [*lags, *plain.numbers],
            [*plain.codes, *parts],
            [*plain.levels, *[_PARTS] * len(parts)],
            len(lags),
        )

    def as_frame(
        self, history: History, series: Ints, steps: Ints, lags: list[Floats]
    ) -> tuple[pd.DataFrame, dict[str, ColumnRule]]:
        """For a model's own preprocessing, which gets the calendar as numbers."""
        table, others = history.table, self._others(history, series, steps)
        assert table.forecast
        made = {
            f"{table.target}_lag_{lag}": each
            for lag, each in zip(table.forecast.lags, lags, strict=True)
        }
        made |= {title: column for title, (_, column) in others.items()}
        made |= {
            f"{table.time}_{name}": 1.0 * part
            for name, part in self._calendar(history, steps).items()
        }
        rules = {title: table.provenance.rules[name] for title, (name, _) in others.items()}
        return pd.DataFrame(made, copy=False), dict.fromkeys(made, NumberRule(Missing())) | rules

    def _others(
        self, history: History, series: Ints, steps: Ints
    ) -> dict[str, tuple[str, pd.Series]]:
        """By title: the table's column, and its values."""
        made = {}
        for name in self.columns:
            column = history.table.frame[name]
            for lag in self._lags_of(name, is_text(column), history):
                values = pd.Series(column.array.take(history.rows(series, steps - lag)), copy=False)
                made[f"{name}_lag_{lag}" if lag else name] = name, values
        return made

    def _calendar(self, history: History, steps: Ints) -> dict[str, Ints]:
        forecast, first = history.table.forecast, int(steps.min())
        if not forecast or not forecast.calendar:
            return {}
        parts = forecast.frequency.calendar(
            np.arange(first, steps.max() + 1) + history.since, forecast.season
        )
        return {
            n: part[steps - first] for n, part in parts.items() if n != "month" or self.with_month
        }

    def _lags_of(self, name: str, is_category: bool, history: History) -> list[int]:
        forecast = history.table.forecast
        assert forecast
        if name in forecast.known:  # a change also depends on what held the step before
            return [0, 1] if forecast.difference else [0]
        further = (lag for lag in forecast.other_lags if lag > self.reach and not is_category)
        return [self.reach, *further]
