"""The pieces of the test data that count as independent: rows, groups, areas or periods."""

from dataclasses import dataclass

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.data.table import Table, renumbered
from cvreport.splits.places import areas_of
from cvreport.splits.resampling import Resampling
from cvreport.splits.splits import Splits

FEWEST_CLUSTERS = 5
_MOST_CLUSTERS = 100
_AREAS = 15
MOST_PERIODS, _FEWEST_PERIODS = 20, 3


@dataclass(frozen=True)
class Clusters:
    of_prediction: Ints  # after merging
    count: int
    unmerged: int
    noun: str
    distinct_rows: int

    def take(self, kept: Ints, rows: Ints) -> "Clusters":
        """Of some predictions, which are for these rows of the table."""
        own = renumbered(self.of_prediction[kept])
        count = int(own.max()) + 1
        return Clusters(own, count, count, self.noun, len(np.unique(rows)))

    @property
    def in_time(self) -> bool:
        return self.noun == "period"

    @property
    def fewest(self) -> int:
        """That an interval needs."""
        return _FEWEST_PERIODS if self.in_time else FEWEST_CLUSTERS

    @property
    def first_and_last(self) -> Floats:
        """Which periods make up the first and the last quarter."""
        first = np.arange(self.count) < self.count / 4
        return np.array([first, first[::-1]], dtype=float)

    @property
    def leave_one_out(self) -> Floats:
        return 1 - np.eye(self.count)


def clusters_of(rows: Ints, table: Table, like: Resampling | None, seed: int) -> Clusters:
    """Of rows tested under a resampling, or else under folds that leak nothing."""
    if like and like.splits.ahead is not None:
        return by_origin(table, like.splits)
    is_tested = np.bincount(rows, minlength=len(table)) > 0
    place = (is_tested.cumsum() - 1)[rows]
    if like and like.forward:
        steps = renumbered(table.steps[is_tested])
        count = min(MOST_PERIODS, int(steps.max()) + 1)
        periods = steps * count // (steps.max() + 1)
        return Clusters(periods[place], count, count, "period", len(steps))
    whole_groups = like is None or like.whole_groups
    if like.kind.endswith("areas") if like else table.in_new_areas:
        own, noun = renumbered(areas_of(table, _AREAS, seed)[is_tested]), "area"
    elif table.kept_together is not None and (whole_groups or table.groups is None):
        own, noun = renumbered(table.kept_together[is_tested]), "group"
    else:
        own, noun = np.arange(is_tested.sum()), "row"
    unmerged = int(own.max()) + 1
    if unmerged > _MOST_CLUSTERS:
        own = (np.random.default_rng(seed).permutation(unmerged) % _MOST_CLUSTERS)[own]
    return Clusters(own[place], min(unmerged, _MOST_CLUSTERS), unmerged, noun, len(own))


def by_origin(table: Table, splits: Splits) -> Clusters:
    """Forecasts from one origin err together, and so do those whose horizons overlap."""
    assert table.forecast and splits.ahead is not None
    origins = table.steps[splits.test.rows] - splits.ahead
    ranks = renumbered(origins)
    count = int(min(MOST_PERIODS, ranks.max() + 1, np.ptp(origins) // table.forecast.horizon + 1))
    rows = int(np.count_nonzero(np.bincount(splits.test.rows)))
    return Clusters(ranks * count // (ranks.max() + 1), count, count, "period", rows)


def of_rows(rows: int, seed: int) -> Clusters:
    own = np.random.default_rng(seed).permutation(rows) % _MOST_CLUSTERS
    return Clusters(own, min(rows, _MOST_CLUSTERS), rows, "row", rows)
