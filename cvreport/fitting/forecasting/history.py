"""What is known of each series up to an origin, and the features that are made from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cvreport.arrays import Floats, Ints, Mask
from cvreport.data.table import Table, is_text

_YEARS_FOR_MONTHS = 2  # with fewer, a month's effect is one year's luck


@dataclass(frozen=True)
class History:
    """The target from step `since` to step `until`. Its arrays count steps from `since`."""

    table: Table
    since: int
    until: int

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
        values = np.full(self.is_seen.shape, np.nan)
        begun = np.flatnonzero(self.is_seen.any(1))
        values[begun] = self.table.y[self.rows(begun[:, None], np.arange(self.is_seen.shape[1]))]
        return values

    def scale(self, series: Ints, origins: Ints) -> Floats:
        """The mean absolute and squared change over a season. NaN where there is none."""
        assert self.table.forecast
        season, values, seen = self.table.forecast.season, self.values, self.is_seen
        is_pair, changes = np.zeros_like(seen), np.zeros_like(values)
        is_pair[:, season:] = seen[:, season:] & seen[:, :-season]
        changes[:, season:] = np.abs(values[:, season:] - values[:, :-season])
        changes[~is_pair] = 0
        pairs, *sums = (each.cumsum(1)[series, origins] for each in (is_pair, changes, changes**2))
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
    as_categories: bool  # the calendar; a model's own preprocessing gets numbers

    def frame(
        self, history: History, series: Ints, steps: Ints, lags: Floats
    ) -> tuple[pd.DataFrame, dict[str, str]]:
        """For these steps, and the table's column behind each feature that has one."""
        table, forecast = history.table, history.table.forecast
        assert forecast
        made = {
            f"{table.target}_lag_{lag}": each
            for lag, each in zip(forecast.lags, lags.T, strict=True)
        }
        sources = {}
        for name in self.columns:
            column = table.frame[name]
            for lag in self._lags_of(name, is_text(column), history):
                title = f"{name}_lag_{lag}" if lag else name
                made[title], sources[title] = (
                    column.array.take(history.rows(series, steps - lag)),
                    name,
                )
        if forecast.calendar:
            first = int(steps.min())
            span = np.arange(first, steps.max() + 1) + history.since
            for name, part in forecast.frequency.calendar(span, forecast.season).items():
                if name != "month" or self.with_month:
                    made[f"{table.time}_{name}"] = self._encoded(part[steps - first])
        return pd.DataFrame(made, copy=False), sources

    def _lags_of(self, name: str, is_category: bool, history: History) -> list[int]:
        forecast = history.table.forecast
        assert forecast
        if name in forecast.known:  # a change also depends on what held the step before
            return [0, 1] if forecast.difference else [0]
        further = (lag for lag in forecast.other_lags if lag > self.reach and not is_category)
        return [self.reach, *further]

    def _encoded(self, part: Ints) -> Floats | pd.Categorical:
        if self.as_categories:
            return pd.Categorical.from_codes(part, dtype=_PARTS, validate=False)
        return part.astype(float)


_PARTS = pd.CategoricalDtype(range(61))
