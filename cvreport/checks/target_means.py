"""Columns that hold the target's mean by category, taken over the whole table."""

import numpy as np

from cvreport.arrays import Floats
from cvreport.checks.finding import (
    Answer,
    Check,
    CouldNotCheck,
    Finding,
    accept_line,
    dataset_lines,
)
from cvreport.checks.probe import Probe
from cvreport.words import code, percent

_FEWEST_VALUES = 5
_MATCHING = 0.95  # of the rows
# A row's own part in its mean. That hides about twice as large a share of a model's loss.
_MATERIAL = 0.02
_LARGEST_CATEGORY = 50  # past which a row's part in the mean is not material


def _run(probe: Probe) -> Answer:
    if probe.obstacle:
        return CouldNotCheck(probe.obstacle)
    table, sample, found = probe.table, probe.sample(), []
    y = table.y[sample]
    signals = [y == label for label in range(len(table.classes))] or [y]
    ends = (0, 1) if table.classes else (table.y.min(), table.y.max())
    for name in probe.numeric_features:
        some = probe.values(name, sample)
        if np.isnan(some).mean() > 1 - _MATCHING:
            continue
        low, high, centre = np.nanmin(some), np.nanmax(some), np.nanmean(some)
        if not ends[0] <= low < high <= ends[1]:
            continue
        # Only a column with the target's own range and mean is worth a look at whole categories.
        parts = (
            _own_part(*_whole_values(probe, name, some, label), bool(table.classes))
            for label, signal in enumerate(signals)
            if abs(centre - signal.mean()) < 5 * signal.std() / len(sample) ** 0.5
        )
        if (part := max(parts, default=0)) > _MATERIAL:
            seen = (
                f"{code(name)} is the mean of {code(table.target)} by some category, taken over "
                f"the whole table. A row's own outcome makes up about {percent(part)} of its value."
            )
            remedy = (
                f"Add {dataset_lines({'exclude': [name]})}, and let a model learn from the "
                "category itself. If these are means of other rows, add "
                f"{accept_line('target-mean', name)}."
            )
            found.append(
                Finding("critical", seen, remedy, (name,), "flatters", {"exclude": [name]})
            )
    return found


def _whole_values(probe: Probe, name: str, some: Floats, label: int) -> tuple[Floats, Floats]:
    """The column and the target, in all the rows that have one of the sampled values."""
    table, column = probe.table, probe.table.frame[name]
    rows = np.arange(len(table))
    if len(some) < len(table):
        rows = np.flatnonzero(column.isin(some))
    y = table.y[rows]
    return probe.values(name, rows), 1.0 * (y == label if table.classes else y)


def _own_part(column: Floats, y: Floats, is_share: bool) -> float:
    """A row's mean weight in its own value, or 0 if the values are no means of the target."""
    known = ~np.isnan(column)
    values, places, sizes = np.unique(column[known], return_inverse=True, return_counts=True)
    means = np.bincount(places, y[known]) / sizes
    spread = np.bincount(places, y[known] ** 2) / sizes
    decimals = next((d for d in range(6) if np.allclose(values.round(d), values, 0, 1e-9)), 6)
    # Coarse rounding would let any well-calibrated score pass for a mean.
    rounding = min(0.51 * 10.0**-decimals, 0.02 * y.std()) + 1e-6 * np.abs(values)
    matches = np.abs(means - values) <= rounding
    is_mixed = spread - means**2 > 1e-9 * y.var()
    is_mostly_means = sizes[matches].sum() >= _MATCHING * sizes.sum()
    if (matches & is_mixed).sum() < _FEWEST_VALUES or not is_mostly_means:
        return 0.0
    if not is_share:
        return float(len(values) / sizes.sum())
    # Many small categories share a value such as 1/3, so its denominator tells their size.
    tried = np.arange(2, _LARGEST_CATEGORY + 1)
    fits = np.abs((means[:, None] * tried).round() - means[:, None] * tried) < 1e-9
    smallest = np.where(fits.any(1), tried[fits.argmax(1)], sizes)
    return float(np.average(1 / smallest[is_mixed], weights=sizes[is_mixed]))


TARGET_MEAN = Check(
    "target-mean",
    "No feature is the target's mean in small categories",
    _run,
    cannot_see="Means that were smoothed, or taken over large categories",
)
