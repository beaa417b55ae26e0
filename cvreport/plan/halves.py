"""The extra splits behind bias and variance: some training folds, each cut into two halves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cvreport.arrays import Ints
from cvreport.plan.schemes import Scheme
from cvreport.splits.checks import valid_splits
from cvreport.splits.folds import Folds, honest_folds
from cvreport.splits.splits import Splits
from cvreport.table.table import Table

_FEWEST_ROWS = 20
_FEWEST_GROUPS = 6
_ENOUGH_TEST_ROWS = 3000  # larger tables halve fewer folds


@dataclass(frozen=True)
class Halves:
    whole: Splits
    first: Splits  # the same test rows, trained on one half of the training rows
    second: Splits


def plan_halves(schemes: Sequence[Scheme], table: Table, seed: int) -> Halves | str:
    """The halves, or the reason that there are none."""
    units = table.kept_together
    if table.ordered:
        return "halves drawn at random would mix past and future"
    if len(table) < _FEWEST_ROWS or (units is not None and units.max() + 1 < _FEWEST_GROUPS):
        return "the table has too few rows or groups to halve"
    listed = [
        s for s in schemes if isinstance(s.strategy, Folds) and not s.leaks and not s.on_sorted_rows
    ]
    if listed:
        splits = min(listed, key=lambda scheme: scheme.rank).splits
        most = min(5, len(splits) // splits.repeats)
    else:  # these folds cost whole fits too, and three keep within the budget
        splits, most = valid_splits(honest_folds(table), table, seed), 3
    enough = int(np.searchsorted(splits.test.sizes.cumsum(), _ENOUGH_TEST_ROWS)) + 1
    whole = splits.take(np.arange(min(most, enough)))
    generator = np.random.default_rng(seed)
    halves = [_halve(whole.train(index), table, generator) for index in range(len(whole))]
    first, second = (
        Splits.of(len(table), [(pair[side], whole.test[i]) for i, pair in enumerate(halves)])
        for side in (0, 1)
    )
    return Halves(whole, first, second)


def _halve(rows: Ints, table: Table, generator: np.random.Generator) -> tuple[Ints, Ints]:
    units = rows if table.kept_together is None else table.kept_together[rows]
    _, leaders, members = np.unique(units, return_index=True, return_inverse=True)
    order = generator.permutation(len(leaders))
    if table.classes:  # dealt class by class, so that a rare one reaches both halves
        order = order[np.argsort(table.y[rows[leaders]][order], kind="stable")]
    in_first = (np.argsort(order) % 2 == 0)[members]
    return rows[in_first], rows[~in_first]
