"""Rolling means, sums and changes of the target that include the row's own value, or later ones."""

import numpy as np

from cvreport.arrays import Ints
from cvreport.checks.linear_mix import robust_weights
from cvreport.checks.probe import MOST_ROWS, Probe, less_fit

_MOST_LAGS = 30
_EXACT = 0.02  # of what earlier values alone leave
_TRUSTED = 0.75  # of the rows, since a window starts anew with each series


def find_rolling(probe: Probe, features: list[str], clock: str | None) -> list[str]:
    """Without a clock the file may run either way, so only a row's own value is a leak."""
    table, found = probe.table, list[str]()
    if len(table.classes) > 2:
        return []
    orders = [np.argsort(table.provenance.positions) if table.time else np.arange(len(table))]
    if table.groups is not None:
        orders.append(np.argsort(table.groups, kind="stable"))
    if clock:
        orders.append(np.argsort(table.frame[clock].to_numpy(), kind="stable"))
    for rows in (order[:MOST_ROWS] for order in orders):
        steps = float(np.nanmean(np.sign(np.diff(probe.values(clock, rows)))) if clock else 0)
        rest = [name for name in features[:300] if name not in found]
        found += _in_order(probe, rest, rows[::-1] if steps < 0 else rows, abs(steps) > 0.5)
    return found


def _in_order(probe: Probe, features: list[str], rows: Ints, is_in_time: bool) -> list[str]:
    if (lags := min(_MOST_LAGS, len(rows) // 16)) < 3 or not features:
        return []
    y = probe.table.y[rows].astype(float)
    window = np.lib.stride_tricks.sliding_window_view((y - y.mean()) / (y.std() or 1), 2 * lags + 1)
    columns = probe.matrix(features, rows[lags:-lags])
    earlier, around = (less_fit(columns, each).var(0) for each in (window[:, :lags], window))
    today = less_fit(columns, window[:, lags]).var(0)
    found = []
    for at in np.flatnonzero((around < 0.8 * earlier) & (around < 0.8 * today))[:10]:
        misses = []
        later = [] if is_in_time else [window[:, lags + 1 :]]
        for terms in (window, window[:, :lags], window[:, lags], *later):
            matrix = np.column_stack([np.ones(len(terms)), terms])
            weights = robust_weights(matrix, columns[:, at], _TRUSTED)
            misses.append(np.quantile((matrix @ weights - columns[:, at]) ** 2, 0.6))
        if misses[0] + 1e-12 < _EXACT * min(misses[1:]):
            found.append(features[at])
    return found
