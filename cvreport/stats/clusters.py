"""The pieces of the test data that count as independent: rows, groups, areas or periods."""

from dataclasses import dataclass, replace

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.data.table import Table, renumbered
from cvreport.splits.places import areas_of
from cvreport.splits.resampling import Resampling

FEWEST_CLUSTERS = 5
_MOST_CLUSTERS = 100
_AREAS = 15
_TIME_BLOCKS, _FINER_TIME_BLOCKS = 5, 20


@dataclass(frozen=True)
class Clusters:
    of_prediction: Ints  # after merging
    count: int
    unmerged: int
    noun: str
    distinct_rows: int
    finer: "Clusters | None" = None  # shorter stretches of time

    def take(self, kept: Ints, rows: Ints) -> "Clusters":
        """Of some predictions, which are for these rows of the table."""
        own = renumbered(self.of_prediction[kept])
        count, finer = int(own.max()) + 1, self.finer and self.finer.take(kept, rows)
        return Clusters(own, count, count, self.noun, len(np.unique(rows)), finer)

    @property
    def leave_one_out(self) -> Floats:
        return 1 - np.eye(self.count)


def clusters_of(rows: Ints, table: Table, like: Resampling | None, seed: int) -> Clusters:
    """Of rows tested under a resampling, or else under folds that leak nothing."""
    is_tested = np.bincount(rows, minlength=len(table)) > 0
    place = (is_tested.cumsum() - 1)[rows]
    if like and like.forward:
        steps = renumbered(table.steps[is_tested])
        finer = _periods(steps, place, _FINER_TIME_BLOCKS)
        return replace(_periods(steps, place, _TIME_BLOCKS), finer=finer)
    whole_groups = like is None or like.whole_groups
    if table.coordinates and (like is None or like.kind == "areas"):
        own, noun = renumbered(areas_of(table, _AREAS, seed)[is_tested]), "area"
    elif table.kept_together is not None and (whole_groups or table.groups is None):
        own, noun = renumbered(table.kept_together[is_tested]), "group"
    else:
        own, noun = np.arange(is_tested.sum()), "row"
    unmerged = int(own.max()) + 1
    if unmerged > _MOST_CLUSTERS:
        own = (np.random.default_rng(seed).permutation(unmerged) % _MOST_CLUSTERS)[own]
    return Clusters(own[place], min(unmerged, _MOST_CLUSTERS), unmerged, noun, len(own))


def _periods(steps: Ints, place: Ints, most: int) -> Clusters:
    count = min(most, int(steps.max()) + 1)
    return Clusters((steps * count // (steps.max() + 1))[place], count, count, "period", len(steps))
