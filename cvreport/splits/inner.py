"""Splits inside a training fold, and the few outer ones that further analyses work on."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from cvreport.arrays import Ints
from cvreport.data.table import Table, renumbered
from cvreport.errors import Refused
from cvreport.splits.checks import valid_splits
from cvreport.splits.clock import Clock
from cvreport.splits.folds import leak_free_folds
from cvreport.splits.forward import leak_free_forward
from cvreport.splits.resampling import Nesting, Resampling
from cvreport.splits.splits import Splits
from cvreport.splits.strategy import Strategy

_MOST_SPLITS, _FEWEST_TEST_ROWS = 15, 20


def few_large_splits(quoted: Resampling, table: Table, seed: int) -> Splits:
    """One repeat of the quoted splits. If those are many or tiny, five leak-free ones instead."""
    splits = quoted.splits.take(np.arange(len(quoted.splits) // quoted.splits.repeats))
    is_large = len(splits) <= 5 or splits.test.sizes.mean() >= _FEWEST_TEST_ROWS
    if len(splits) <= _MOST_SPLITS and is_large and not quoted.splits.drawn:
        return splits
    if table.ordered:
        return inner_splits(table, np.arange(len(table)), quoted.nesting, 5, seed) or splits
    return valid_splits(leak_free_folds(table), table, seed)


def inner_splits(
    table: Table, rows: Ints, nesting: Nesting, folds: int, seed: int
) -> Splits | None:
    """Splits of `rows`, numbered as in the table. None if they have too few groups or times."""
    rows = np.sort(rows) if table.ordered else rows
    inner = table.take(rows)
    if inner.kept_together is None and len(np.unique(rows)) < len(rows):
        inner = replace(inner, duplicate_groups=renumbered(rows))
    strategies: list[Strategy] = [leak_free_folds(inner, folds)]
    if nesting.buffer and table.in_new_areas:  # dropped if it leaves too few training rows
        strategies.insert(0, strategies[0].model_copy(update={"buffer": nesting.buffer}))
    if table.ordered:
        usual = leak_free_forward(inner, folds)
        same = {
            "test_size": usual.period(Clock(inner)),
            "gap": nesting.gap,
            "new_groups": nesting.new_groups,
        }
        # A long gap may leave room for only the later periods.
        strategies = [
            usual.model_copy(update=same | {"splits": n}) for n in range(usual.splits, 0, -1)
        ]
    for strategy in strategies:
        with suppress(Refused):
            made = valid_splits(strategy, inner, seed)
            pairs = ((rows[train], rows[test]) for train, test in made.pairs())
            return Splits.of(len(table), pairs)
    return None
