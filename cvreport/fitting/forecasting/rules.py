"""The forecasts that need no model."""

import warnings

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.fitting.forecasting.history import History


def by_rule(rule: str, history: History, series: Ints, origins: Ints, ahead: Ints) -> Floats:
    """Where a series is too short for its rule, the last value stands in."""
    assert history.table.forecast
    values, last = history.values, history.values[series, origins]
    if rule == "seasonal_naive":
        season = history.table.forecast.season
        steps = origins + ahead - season * -(-ahead // season)
        # The latest season in which that step has a value.
        while (lacks := (steps >= 0) & ~history.is_seen[series, np.maximum(steps, 0)]).any():
            steps = steps - season * lacks
        return np.where(steps >= 0, values[series, np.maximum(steps, 0)], last)
    if rule == "drift":
        seen = history.table.steps[history.rows(series, origins)] - history.since
        slope = (last - values[series, 0]) / np.maximum(seen - history.starts[series], 1)
        drifted: Floats = last + slope * (origins + ahead - seen)
        return drifted
    if rule == "naive":
        return last
    known = np.where(history.is_seen, values, np.nan)[:, : origins.min() + 1]
    with warnings.catch_warnings(action="ignore"):  # of a series that has not begun
        usual = (np.nanmedian if rule == "median" else np.nanmean)(known, axis=1)[series]
    return np.where(np.isnan(usual), last, usual)
