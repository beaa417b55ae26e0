"""What every strategy defines: its splits, its sentence, and how fit it is to be quoted."""

import math
from enum import IntEnum
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import PlainValidator

from cvreport import limits
from cvreport.arrays import Array
from cvreport.errors import refusal
from cvreport.options import Options, Text, typed
from cvreport.splits.splits import Splits
from cvreport.table.table import Table
from cvreport.words import code


class Rank(IntEnum):
    """Among strategies that do not leak, the lowest is quoted. Stratifying takes one off."""

    PREDEFINED = 0
    FORWARD_NEW_GROUPS = 2
    FORWARD = 4
    SLIDING = 6
    REPEATED_FOLDS = 8
    FOLDS = 10
    LEAVE_OUT = 12
    SHUFFLES = 14
    HOLDOUT = 16
    LAST = 18
    NEVER = 20


class Strategy(Options):
    type: str
    name: Text = ""
    """The name in the report. By default the type."""

    exhaustive: ClassVar[bool] = False
    forward: ClassVar[bool] = False  # takes the row order as time

    def split(self, table: Table, seed: int) -> Splits:
        raise NotImplementedError

    def stored_rows(self, table: Table) -> float:
        """How many row numbers `split` will hold, where that is known beforehand. May refuse."""
        return 0

    def title(self) -> str:
        """A few words that can follow "measured by"."""
        raise NotImplementedError

    def sentence(self, table: Table) -> str:
        """How the rows are divided."""
        raise NotImplementedError

    def rank(self, table: Table) -> int:
        return Rank.LAST

    def follows_file_order(self) -> bool:
        """Whether sorted rows would make its folds unlike each other."""
        return False

    def row_order(self, table: Table) -> Literal["fold", "class", "group", "file"]:
        """The order of rows in which a diagram shows the strategy's idea."""
        return "fold"


def parse_size(value: Any) -> int | float:
    is_percent = isinstance(value, str) and value.endswith("%")
    try:
        size = float(value[:-1]) / 100 if is_percent else float(typed(value))
    except (TypeError, ValueError):
        size = math.nan
    if 0 < size < 1:
        return size
    if size >= 1 and size.is_integer() and not is_percent:
        return int(size)
    raise ValueError(f"{code(value)} is not a size. Give a share such as 0.2, or a whole count.")


Size = Annotated[int | float, PlainValidator(parse_size, json_schema_input_type=float | str)]


def strata(table: Table, rows_each: int) -> Array:
    """The classes, or up to ten quantile bands of a numeric target."""
    if table.classes:
        return table.y
    bands = max(1, min(10, len(table) // rows_each))
    return np.argsort(np.argsort(table.y, kind="stable")) * bands // len(table)


def checked_size(splits: int, rows_each: float, remedy: str) -> float:
    """The row numbers that so many splits hold, if that is within the limits."""
    if splits > limits.SPLITS:
        made = f"{splits:,}" if splits < 10**15 else f"over 10^{int(math.log10(splits))}"
        raise refusal(f"this makes {made} splits (the limit is {limits.SPLITS:,}). {remedy}")
    if splits * rows_each > limits.STORED_ROW_NUMBERS:
        raise refusal(
            f"{splits:,} splits of {rows_each:,.0f} rows are too many to hold (the limit is "
            f"{limits.STORED_ROW_NUMBERS:,} rows in all). {remedy}"
        )
    return splits * rows_each
