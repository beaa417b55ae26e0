"""What every strategy defines: its splits and its words. The rest follows from the splits."""

import math
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import PlainValidator

from cvreport import limits
from cvreport.arrays import Array
from cvreport.data.table import Table
from cvreport.errors import refusal
from cvreport.options import Options, Text, typed
from cvreport.splits.splits import Splits
from cvreport.words import code


class Strategy(Options):
    type: str
    name: Text = ""
    """The name in the report. By default the type."""

    forward: ClassVar[bool] = False  # takes the row order as time

    @property
    def default_name(self) -> str:
        return self.type

    def split(self, table: Table, seed: int) -> Splits:
        raise NotImplementedError

    def stratifies(self, table: Table) -> bool:
        return False

    def stored_rows(self, table: Table) -> float:
        """How many row numbers `split` will hold, where that is known beforehand. May refuse."""
        return 0

    def title(self) -> str:
        """A few words that can follow "measured by"."""
        raise NotImplementedError

    def sentence(self, table: Table) -> str:
        """How the rows are divided."""
        raise NotImplementedError


def parse_size(value: Any) -> int | float:
    is_percent = isinstance(value, str) and value.endswith("%")
    try:
        size = float(value[:-1]) / 100 if is_percent else float(typed(value))
    except (TypeError, ValueError, OverflowError):
        size = math.nan
    if 0 < size < 1:
        return size
    if size >= 1 and size.is_integer() and not is_percent:
        return int(size)
    raise ValueError(
        f"{code(str(value)[:60])} is not a size. Give a share such as 0.2, or a whole count."
    )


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


def unused_name(wanted: str, taken: list[str]) -> str:
    numbered = (f"{wanted}_{number}" for number in range(2, len(taken) + 3))
    return wanted if wanted not in taken else next(name for name in numbered if name not in taken)
