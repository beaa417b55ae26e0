"""Strategies that try every way of leaving out a row, a set of rows or a group."""

import itertools
import math
from typing import Literal

import numpy as np
from pydantic import Field

from cvreport.data.table import Table
from cvreport.errors import refusal
from cvreport.splits.folds import declared_groups
from cvreport.splits.splits import RowSets, Splits
from cvreport.splits.strategy import Strategy, checked_size
from cvreport.words import code, count


class LeaveOneOut(Strategy):
    """Every row is tested alone."""

    type: Literal["leave_one_out"] = "leave_one_out"

    def stored_rows(self, table: Table) -> float:
        return checked_size(len(table), 1, "Use `kfold`.")

    def split(self, table: Table, seed: int) -> Splits:
        return _every_set_of(1, len(table))

    def title(self) -> str:
        return "leave-one-out"

    def sentence(self, table: Table) -> str:
        return f"Each row is tested alone, by a model trained on the other {len(table) - 1:,}."


class LeavePOut(Strategy):
    """Every possible set of p rows is tested."""

    type: Literal["leave_p_out"] = "leave_p_out"
    p: int = Field(default=2, ge=1)
    """How many rows each split leaves out."""

    def stored_rows(self, table: Table) -> float:
        if self.p >= len(table):
            raise refusal(f"`p` must be below the table's {count(len(table), 'row')}.", "p")
        # Far past the limit the exact count only costs time.
        ways = math.comb(len(table), min(self.p, len(table) - self.p, 50))
        remedy = f"Use `shuffle_split` with `test_size: {self.p}` to sample them."
        return checked_size(ways, self.p, remedy)

    def split(self, table: Table, seed: int) -> Splits:
        return _every_set_of(self.p, len(table))

    def title(self) -> str:
        return f"leave-{self.p}-out"

    def sentence(self, table: Table) -> str:
        return (
            f"Every possible set of {count(self.p, 'row')} is tested, by a model trained on the "
            f"other {len(table) - self.p:,}."
        )


class LeaveOneGroupOut(Strategy):
    """Every group is tested alone."""

    type: Literal["leave_one_group_out"] = "leave_one_group_out"

    def split(self, table: Table, seed: int) -> Splits:
        groups = declared_groups(table)
        if groups.max() < 1:
            raise refusal(f"{code(table.group)} has only one group. Check `dataset.group`.")
        return Splits(len(table), RowSets(np.argsort(groups, kind="stable"), np.bincount(groups)))

    def title(self) -> str:
        return "leave-one-group-out"

    def sentence(self, table: Table) -> str:
        return f"Each group of {code(table.group)} is tested by a model trained on all the others."


def _every_set_of(size: int, rows: int) -> Splits:
    joined = itertools.chain.from_iterable(itertools.combinations(range(rows), size))
    tested = np.fromiter(joined, dtype=np.int32)
    return Splits(rows, RowSets(tested, np.full(len(tested) // size, size)))
