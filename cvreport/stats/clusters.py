"""The pieces of the test data that count as independent: rows, groups or stretches of time."""

from dataclasses import dataclass, replace

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.data.table import Table, renumbered

FEWEST_CLUSTERS = 5
_MOST_CLUSTERS = 100
_TIME_BLOCKS, _FINER_TIME_BLOCKS = 5, 20


@dataclass(frozen=True)
class Clusters:
    of_prediction: Ints  # after merging
    count: int
    unmerged: int
    noun: str
    distinct_rows: int
    finer: "Clusters | None" = None  # shorter stretches of time

    @property
    def leave_one_out(self) -> Floats:
        return 1 - np.eye(self.count)


def clusters_of(rows: Ints, table: Table, forward: bool, whole_groups: bool, seed: int) -> Clusters:
    is_tested = np.bincount(rows, minlength=len(table)) > 0
    place = (is_tested.cumsum() - 1)[rows]
    if forward:
        steps = renumbered(table.steps[is_tested])
        finer = _periods(steps, place, _FINER_TIME_BLOCKS)
        return replace(_periods(steps, place, _TIME_BLOCKS), finer=finer)
    if table.kept_together is not None and (whole_groups or table.groups is None):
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
