"""Random train/test splits: one (holdout) or several (shuffle-split)."""

import math
from dataclasses import replace
from typing import Literal

from pydantic import Field

from cvreport.data.table import Table
from cvreport.errors import refusal
from cvreport.splits.splits import Splits
from cvreport.splits.strategy import Size, Strategy, checked_size, strata
from cvreport.words import code, count


class ShuffleSplit(Strategy):
    """Several independent random train/test splits."""

    type: Literal["shuffle_split"] = "shuffle_split"
    splits: int = Field(default=10, ge=1)
    """How many splits to draw."""
    test_size: Size = 0.2
    """The share or count of rows to test on."""
    train_size: Size | None = None
    """The share or count of rows to train on. By default the rest."""
    stratify: bool = False
    """Keep the target's distribution the same on both sides."""

    def stored_rows(self, table: Table) -> float:
        return checked_size(
            self.splits, min(len(table), sum(self._sizes(len(table)))), "Lower `splits`."
        )

    def split(self, table: Table, seed: int) -> Splits:
        from sklearn import model_selection

        train, test = self._sizes(len(table))
        if min(train, test) < 1 or train + test > len(table):
            raise refusal(
                f"{count(test, 'test row')} and {count(max(train, 1), 'training row')} do not fit "
                f"in {count(len(table), 'row')}. Lower `test_size` or `train_size`."
            )
        if self.stratify and (obstacle := self.cannot_stratify(table)):
            raise refusal(f"cannot stratify: {obstacle}. Set `stratify: false`.", "stratify")
        name = "StratifiedShuffleSplit" if self.stratify else "ShuffleSplit"
        splitter = getattr(model_selection, name)(
            self.splits, test_size=test, train_size=train, random_state=seed
        )
        labels = strata(table, math.ceil(len(table) / min(train, test)) + 1)
        return Splits.of(len(table), splitter.split(table.y, labels), repeats=self.splits)

    def _sizes(self, rows: int) -> tuple[int, int]:
        test = math.ceil(self.test_size * rows) if self.test_size < 1 else int(self.test_size)
        train = self.train_size or rows - test
        return math.floor(train * rows) if 0 < train < 1 else int(train), test

    def stratifies(self, table: Table) -> bool:
        return self.stratify

    def cannot_stratify(self, table: Table) -> str:
        if table.classes and table.class_counts.min() < 2:
            return f"class {code(table.classes[table.class_counts.argmin()])} has 1 row"
        if min(self._sizes(len(table))) < len(table.classes):
            return "one side has fewer rows than there are classes"
        return ""

    def title(self) -> str:
        return count(self.splits, "stratified random split" if self.stratify else "random split")

    def sentence(self, table: Table) -> str:
        train, test = self._sizes(len(table))
        unused = len(table) - train - test
        rest = f", leaving {unused:,} unused" if unused else ""
        return (
            f"Each split draws {count(train, 'training row')} and {count(test, 'test row')} at "
            f"random{rest}."
        )


class Holdout(Strategy):
    """One random train/test split."""

    type: Literal["holdout"] = "holdout"
    test_size: Size = 0.2
    """The share or count of rows to test on."""
    stratify: bool | None = None
    """Keep the target's distribution the same on both sides. By default, for classification."""

    def _as_shuffle_split(self, table: Table) -> ShuffleSplit:
        one = ShuffleSplit(splits=1, test_size=self.test_size)
        by_default = bool(table.classes) and not one.cannot_stratify(table)
        stratify = by_default if self.stratify is None else self.stratify
        return one.model_copy(update={"stratify": stratify})

    def split(self, table: Table, seed: int) -> Splits:
        one = self._as_shuffle_split(table)
        obstacle = one.cannot_stratify(table) if self.stratify is None else ""
        remark = f"It is not stratified, because {obstacle}." if obstacle else ""
        return replace(one.split(table, seed), remark=remark)

    def title(self) -> str:
        return "a single train/test split"

    def sentence(self, table: Table) -> str:
        return self._as_shuffle_split(table).sentence(table).replace("Each split", "One split")

    def stratifies(self, table: Table) -> bool:
        return self._as_shuffle_split(table).stratify
