"""Rolling means, sums and changes of the target that include the row's own value, or later ones."""

import numpy as np

from cvreport.arrays import Ints
from cvreport.checks.linear_mix import robust_weights
from cvreport.checks.probe import MOST_ROWS, Probe, less_fit

_MOST_LAGS = 30
_EXACT = 0.02  # of what earlier values alone leave
_TRUSTED = 0.75  # of the rows, since a window starts anew with each series


def find_rolling(probe: Probe, features: list[str]) -> list[str]:
    table, found = probe.table, []
    if len(table.classes) > 2:
        return []
    orders = [np.arange(len(table))]
    if table.time:
        orders.append(np.argsort(table.provenance.positions))
    if table.groups is not None:
        orders.append(np.argsort(table.groups, kind="stable"))
    for order in orders:
        found += _in_order(probe, [n for n in features[:300] if n not in found], order[:MOST_ROWS])
    return found


def _in_order(probe: Probe, features: list[str], rows: Ints) -> list[str]:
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
        for terms in (window, window[:, :lags], window[:, lags]):
            matrix = np.column_stack([np.ones(len(terms)), terms])
            weights = robust_weights(matrix, columns[:, at], _TRUSTED)
            misses.append(np.quantile((matrix @ weights - columns[:, at]) ** 2, 0.6))
        if misses[0] + 1e-12 < _EXACT * min(misses[1:]):
            found.append(features[at])
    return found
