"""The splits of a forecast: each test row with the origin from which it is forecast."""

import numpy as np

from cvreport.arrays import Ints
from cvreport.data.table import Table
from cvreport.errors import refusal
from cvreport.splits.splits import RowSets, Splits, ranges
from cvreport.words import count

_INNER_SHARE = 4  # one part in so many of a training fold is tested inside it


def from_origins(table: Table, bounds: Ints) -> Splits:
    """`bounds` has the steps at which each split's training and test start and stop.

    A test that is longer than the horizon gets a new origin after each, without a new fit.
    """
    assert table.forecast and table.series is not None
    if (bounds[:, 3] - bounds[:, 2]).max() < (horizon := table.forecast.horizon):
        words = table.forecast.frequency.words(horizon)
        raise refusal(
            f"no test is as long as the horizon of {words}. Raise `test_size`, or remove it."
        )
    rows = np.searchsorted(table.steps, bounds)
    is_trained = rows[:, 0] < rows[:, 1]
    bounds, rows = bounds[is_trained], rows[is_trained]
    tested = ranges(rows[:, 2], rows[:, 3])
    owners = np.repeat(np.arange(len(rows)), rows[:, 3] - rows[:, 2])
    steps, gaps = table.steps[tested], (bounds[:, 2] - bounds[:, 1])[owners]
    ahead = gaps + (steps - bounds[owners, 2]) % horizon + 1
    has_begun = table.panel.latest[table.series[tested], steps - ahead] >= rows[owners, 0]
    sizes, remark = np.bincount(owners[has_begun], minlength=len(rows)), ""
    if not has_begun.all():
        late = count(len(np.unique(table.series[tested[~has_begun]])), "series", "series")
        remark = (
            f"{count(int((~has_begun).sum()), 'row')} of {late} went untested, having no "
            "earlier value to forecast from."
        )
    tests = RowSets(tested[has_begun], sizes[sizes > 0])
    return Splits(
        len(table), tests, windows=rows[sizes > 0, :2], remark=remark, ahead=ahead[has_begun]
    )


def inner_origins(table: Table, since: int, until: int, gap: int, folds: int) -> Splits:
    """Whole horizons at the end of the steps from `since` to `until`, for tuning."""
    assert table.forecast
    horizon = table.forecast.horizon
    size = horizon * max(1, (until - since) // (_INNER_SHARE * folds * horizon))
    starts = until + 1 - size * np.arange(folds, 0, -1)
    return from_origins(
        table, np.column_stack([0 * starts + since, starts - gap, starts, starts + size])
    )
