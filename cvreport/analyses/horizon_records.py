"""What a forecast adds to `results.json`."""

from cvreport.records import Real, Record
from cvreport.stats.estimates import Range


class Horizon(Range):
    """The verdict's metric, over the forecasts that were made so many steps ahead."""

    model: str
    step: int
    metric: str


class StepRange(Record):
    step: int
    width: Real
    """On average, over the latest forecasts."""
    coverage: Real
    """Of ranges that were set from earlier origins alone."""
    checked: int
    """The forecasts behind `coverage`."""


class Course(Record):
    """The latest forecasts beside what happened. Of many series, the mean."""

    times: list[str]
    actual: list[Real]
    forecast: list[Real]
    baseline: list[Real]
    low: list[Real]
    """Empty for many series, or without a range."""
    high: list[Real]


class Backtested(Record):
    season: int
    horizon: int
    step: str
    """How long one is."""
    lags: list[int]
    origins: int
    same_phase: bool = False
    """Every origin falls on one point of the season, so each step has its own weekday or month."""
    baseline: str
    """The better of the two naive forecasts."""
    horizons: list[Horizon]
    series: int
    """That have a score."""
    series_beating_baseline: dict[str, int]
    """By model."""
    level: Real
    """How often a range is meant to hold."""
    coverage: Real
    ranges: list[StepRange]
    """Of the best model."""
    course: Course | None


class Forecasts(Record):
    forecast: Backtested | None = None
    """Null without `forecast`."""
