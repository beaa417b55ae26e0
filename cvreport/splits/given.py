"""Splits that the user supplies: as a column, a splitter or pairs of rows."""

import copy
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal

import numpy as np
from pydantic import PrivateAttr

from cvreport import limits
from cvreport.arrays import Ints
from cvreport.data.columns import existing_column
from cvreport.data.table import Table
from cvreport.errors import Refused, refusal
from cvreport.imports import construct, declared_parameters, described, load_class
from cvreport.options import Params, Text
from cvreport.splits.splits import RowSets, Splits
from cvreport.splits.strategy import Strategy, checked_size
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


class OwnSplitter(Strategy):
    """Any class with scikit-learn's `split` and `get_n_splits`, by import path."""

    params: Params = {}
    """Passed to the class."""
    # From Python: makes the pairs, as positions in the caller's own data.
    _pairs: Callable[[int], Iterable[Any]] | None = PrivateAttr(None)

    @staticmethod
    def of(name: str, pairs: Callable[[int], Iterable[Any]]) -> "OwnSplitter":
        made = OwnSplitter(type=name)
        made._pairs = pairs
        return made

    def split(self, table: Table, seed: int) -> Splits:
        pairs, stored = [], 0
        try:
            for train, test in self._rows(table, seed):
                is_rest = np.array_equal(train, np.delete(np.arange(len(table)), test))
                pairs.append((None if is_rest else train, test))
                stored += len(test) + (0 if is_rest else len(train))
                checked_size(len(pairs), stored / len(pairs), "Make fewer splits.")
                if len(pairs) > limits.REFITS:
                    raise refusal(f"it makes over {limits.REFITS:,} splits. Make fewer.")
        except Refused:
            raise
        except (Exception, SystemExit) as error:
            message = f"{code(self.type)} could not split the table: {described(error)}"
            raise refusal(message) from None
        if not pairs:
            raise refusal(f"{code(self.type)} made no splits.")
        tests = [test for _, test in pairs]
        tested = np.bincount(np.concatenate(tests), minlength=len(table))
        repeats = int(tested[0]) if "Repeated" in self.type and np.ptp(tested) == 0 else 1
        if all(train is None for train, _ in pairs):
            return Splits.leaving_out(len(table), tests, repeats)
        rows = np.arange(len(table))
        whole = ((np.delete(rows, b) if a is None else a, b) for a, b in pairs)
        return Splits.of(len(table), whole, len(pairs) if "Shuffle" in self.type else repeats)

    def _rows(self, table: Table, seed: int) -> Iterator[tuple[Ints, ...]]:
        rows = np.arange(len(table), dtype=np.int32)
        if self._pairs:
            lines = table.provenance.lines
            by_line = np.full(lines.max() + 2, -1, dtype=np.int32)  # -1 for rows left out
            by_line[lines] = rows
            for pair in self._pairs(seed):
                found = (by_line.take(side + 1, mode="clip") for side in pair)
                yield tuple(each[each >= 0] for each in found)
            return
        cls = load_class(self.type, "a splitter")
        splitter = seeded_splitter(construct(cls, self.params, declared_parameters(cls)), seed)
        for pair in splitter.split(table.frame.drop(columns=table.target), table.y, table.groups):
            yield tuple(rows[side] if len(side) else rows[:0] for side in pair)

    def stratifies(self, table: Table) -> bool:
        return "Stratified" in self.type

    def title(self) -> str:
        return f"the splits of {code(self.type)}"

    def sentence(self, table: Table) -> str:
        return f"The splits come from {code(self.type)}."


def seeded_splitter(splitter: Any, seed: int) -> Any:
    splitter = copy.deepcopy(splitter)
    if getattr(splitter, "random_state", 0) is None:
        splitter.random_state = seed
    return splitter


def is_predefined(strategy: Strategy) -> bool:
    return isinstance(strategy, Predefined) or strategy.type.endswith("PredefinedSplit")
