"""The `forecast` section of a spec, and what it comes to once the dates are known."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from cvreport import limits
from cvreport.arrays import Ints
from cvreport.data.frequency import Frequency
from cvreport.options import Many, Options, Text, keyword

_Steps = Annotated[int, Field(ge=1, le=limits.FORECAST_STEPS)]


class ForecastOptions(Options):
    horizon: _Steps
    """How many steps ahead to forecast. Also the default `test_size`."""
    season: _Steps | None = None
    """The steps in a season. By default from the dates: 24 hours, 7 days, 52 weeks, 12 months."""
    series: Many[Text] = []
    """The column that names each series, or several that do so together. By default the `group`."""
    lags: Annotated[Many[_Steps], Field(min_length=1, max_length=500)] | None = None
    """The earlier values to learn from. By default the latest, and those a season or two ago."""
    known: Many[Text] = []
    """Columns that are known in advance, such as holidays. The others are used only as lags."""
    calendar: bool = True
    """Add weekday, month and hour, as far as the frequency has them."""
    difference: bool = True
    """Learn the change from the last value, and not the level."""
    method: Annotated[Literal["recursive", "direct"], BeforeValidator(keyword)] = "recursive"
    """One model that is fed its own forecasts, or one model for each step."""


@dataclass(frozen=True, kw_only=True)
class Forecast:
    frequency: Frequency
    horizon: int
    season: int
    lags: tuple[int, ...] = ()  # of the target
    other_lags: tuple[int, ...] = ()  # of the columns that are not known
    known: tuple[str, ...]
    calendar: bool
    difference: bool
    method: Literal["recursive", "direct"]

    @property
    def depth(self) -> int:
        """How many values, up to the origin, a forecast reads."""
        return max(self.lags) + self.difference


class Panel:
    """The rows of a table, by series and step."""

    def __init__(self, series: Ints, steps: Ints) -> None:
        self.rows = np.full((series.max() + 1, steps.max() + 1), -1, dtype=np.int32)
        self.rows[series, steps] = np.arange(len(steps))
        # Rows are in time order, so the greatest so far is the latest.
        self.latest = np.maximum.accumulate(self.rows, axis=1)
