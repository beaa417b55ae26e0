"""The strategy for a caller who names none, or only a number of folds."""

from cvreport.data.table import Table
from cvreport.splits.folds import KFold, StratifiedKFold, leak_free_folds
from cvreport.splits.forward import leak_free_forward
from cvreport.splits.strategy import Strategy


class Suited(Strategy):
    type: str = "suited"
    folds: int | None = None

    def chosen(self, table: Table) -> Strategy:
        if self.folds:  # as `cross_validate` reads a count
            kind = StratifiedKFold if table.classes else KFold
            return kind(folds=self.folds, shuffle=False)
        return leak_free_forward(table) if table.ordered else leak_free_folds(table)
