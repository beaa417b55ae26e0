"""The strategy for a caller who names none, or only a number of folds."""

from collections.abc import Iterator

import numpy as np

from cvreport.arrays import Ints
from cvreport.data.table import Table
from cvreport.splits.folds import KFold, StratifiedKFold, leak_free_folds
from cvreport.splits.forward import backtest_for, leak_free_forward
from cvreport.splits.given import OwnSplitter
from cvreport.splits.strategy import Strategy


class Suited(Strategy):
    type: str = "suited"
    folds: int | None = None

    def chosen(self, table: Table) -> Strategy:
        if table.forecast:
            return leak_free_forward(table, self.folds) if self.folds else backtest_for(table)
        if self.folds and table.time:
            return _in_given_order(table, self.folds)
        if self.folds:  # as `cross_validate` reads a count
            kind = StratifiedKFold if table.classes else KFold
            return kind(folds=self.folds, shuffle=False)
        return leak_free_forward(table) if table.ordered else leak_free_folds(table)


def _in_given_order(table: Table, folds: int) -> OwnSplitter:
    """The table is sorted by time, and a count of folds cuts the rows as the caller has them."""
    from sklearn.model_selection import check_cv

    splitter = check_cv(folds, table.y, classifier=bool(table.classes))
    lines = table.provenance.lines
    order = np.argsort(lines)

    def pairs(seed: int) -> Iterator[tuple[Ints, ...]]:
        for pair in splitter.split(order, table.y[order]):
            yield tuple(lines[order[side]] - 1 for side in pair)

    return OwnSplitter.of(type(splitter).__name__, pairs)
