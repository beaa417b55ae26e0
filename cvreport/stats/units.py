"""The pieces of the test data that count as independent: rows, groups or stretches of time."""

from dataclasses import dataclass

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.table.table import Table, renumbered

FEWEST_UNITS = 5
_MOST_UNITS = 100
_TIME_BLOCKS = 5


@dataclass(frozen=True)
class Units:
    of_outcome: Ints  # after merging
    count: int
    unmerged: int
    noun: str
    distinct_rows: int

    @property
    def leave_one_out(self) -> Floats:
        return 1 - np.eye(self.count)


def units_of(rows: Ints, table: Table, forward: bool, whole_groups: bool, seed: int) -> Units:
    is_tested = np.bincount(rows, minlength=len(table)) > 0
    if forward:
        steps = renumbered(table.steps[is_tested])
        own, noun = steps * min(_TIME_BLOCKS, steps.max() + 1) // (steps.max() + 1), "period"
    elif whole_groups and table.kept_together is not None:
        own, noun = renumbered(table.kept_together[is_tested]), "group"
    else:
        own, noun = np.arange(is_tested.sum()), "row"
    unmerged = int(own.max()) + 1
    if unmerged > _MOST_UNITS:
        own = (np.random.default_rng(seed).permutation(unmerged) % _MOST_UNITS)[own]
    of_outcome = own[(is_tested.cumsum() - 1)[rows]]
    return Units(of_outcome, min(unmerged, _MOST_UNITS), unmerged, noun, len(own))
