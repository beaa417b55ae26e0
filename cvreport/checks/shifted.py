"""The target at other times, and the features that hold such a value."""

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.checks.probe import Probe
from cvreport.data.table import Table

_MOST_LAGS, _MOST_FEATURES = 60, 200
_HOLDS = 0.25  # a feature's distance from such a value, over the target's


class Past:
    """The target's earlier values, by group. Rows that share a time count as their mean."""

    def __init__(self, table: Table, groups: Ints) -> None:
        self._span = int(table.steps.max()) + 1
        self._keys = groups * self._span + table.steps
        self._cells, place = np.unique(self._keys, return_inverse=True)
        self._values = np.bincount(place, table.y) / np.bincount(place)

    def before(self, rows: Ints, lag: int) -> Floats:
        keys = self._keys[rows]
        at = np.searchsorted(self._cells, keys - lag, "right") - 1
        is_own = (at >= 0) & (self._cells[at] // self._span == keys // self._span)
        return np.where(is_own, self._values[at], np.nan)


def holder(probe: Probe, past: Past, direction: int = 1) -> tuple[str | None, int]:
    """The feature that holds the nearest earlier value, in any unit, and that lag.

    With a `direction` of -1, the nearest later value.
    """
    rows, names = probe.sample(), probe.numeric_features[:_MOST_FEATURES]
    features = np.array([probe.values(name, rows) for name in names]).T
    is_filled = ~np.isnan(features)
    for lag in range(1, _MOST_LAGS + 1 if names else 0):
        earlier = past.before(rows, direction * lag)
        both = is_filled & ~np.isnan(earlier)[:, None]
        sizes = np.maximum(both.sum(0), 1)
        a, b = (
            np.where(both, each - np.where(both, each, 0).sum(0) / sizes, 0)
            for each in (features, earlier[:, None])
        )
        left = (b * b).sum(0) - (a * b).sum(0) ** 2 / np.maximum((a * a).sum(0), 1e-300)
        change = np.where(both, (probe.table.y[rows] - earlier)[:, None] ** 2, 0).sum(0)
        share = np.where(
            (sizes > len(rows) / 2) & (change > 0) & b.any(0), left / np.maximum(change, 1e-300), 1
        )
        if share.min() < _HOLDS**2:
            return names[share.argmin()], lag
    return None, 0
