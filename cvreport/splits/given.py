"""Splits that the user supplies: as a column, or as a splitter class."""

import inspect
from typing import Literal

import numpy as np

from cvreport import limits
from cvreport.errors import Refused, refusal
from cvreport.imports import construct, described, load_class
from cvreport.options import Params, Text
from cvreport.splits.splits import RowSets, Splits
from cvreport.splits.strategy import Rank, Strategy, checked_size
from cvreport.table.columns import existing_column
from cvreport.table.table import Table
from cvreport.words import code, count

_TRAIN_ONLY = ("-1", "-1.0", "train", "training")


class Predefined(Strategy):
    """Folds read from a column."""

    type: Literal["predefined"] = "predefined"
    column: Text
    """Each row's fold. Rows marked -1 or `train` are only trained on. Never a feature."""

    def split(self, table: Table, seed: int) -> Splits:
        column = table.frame[existing_column(self.column, list(table.frame), "column")]
        if blank := int(column.isna().sum()):
            raise refusal(
                f"{code(self.column)} is empty in {count(blank, 'row')}. Give each a fold, or -1 "
                "to use it for training only.",
                "column",
            )
        folds, labels = column.factorize(sort=True)
        tested = np.flatnonzero([str(label).lower() not in _TRAIN_ONLY for label in labels])
        if len(labels) < 2 or not len(tested):
            raise refusal(f"{code(self.column)} needs at least two folds.", "column")
        every_fold = RowSets(np.argsort(folds, kind="stable"), np.bincount(folds))
        return Splits(len(table), every_fold.take(tested))

    def title(self) -> str:
        return f"the folds in {code(self.column)}"

    def sentence(self, table: Table) -> str:
        return f"Each fold named in {code(self.column)} is tested by a model trained on the rest."

    def rank(self, table: Table) -> int:
        return Rank.PREDEFINED


class OwnSplitter(Strategy):
    """Any class with scikit-learn's `split` and `get_n_splits`, by import path."""

    params: Params = {}
    """Passed to the class."""

    def split(self, table: Table, seed: int) -> Splits:
        cls = load_class(self.type, "a splitter")
        declared = inspect.signature(cls).parameters
        takes_any = any(each.kind is each.VAR_KEYWORD for each in declared.values())
        splitter = construct(cls, self.params, None if takes_any else list(declared))
        if getattr(splitter, "random_state", 0) is None:
            splitter.random_state = seed
        pairs = []
        rows = np.arange(len(table))
        try:
            for pair in splitter.split(
                table.frame.drop(columns=table.target), table.y, table.groups
            ):
                train, test = (rows[side] if len(side) else rows[:0] for side in pair)
                pairs.append((train, test))
                checked_size(len(pairs), len(train) + len(test), "Make fewer splits.")
                if len(pairs) > limits.REFITS:
                    raise refusal(f"it makes over {limits.REFITS:,} splits. Make fewer.")
        except Refused:
            raise
        except (Exception, SystemExit) as error:
            raise refusal(
                f"{code(self.type)} could not split the table: {described(error)}"
            ) from None
        if not pairs:
            raise refusal(f"{code(self.type)} made no splits.")
        return Splits.of(len(table), pairs)

    def title(self) -> str:
        return f"the splits of {code(self.type)}"

    def sentence(self, table: Table) -> str:
        return f"The splits come from {code(self.type)}."
