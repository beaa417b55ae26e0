"""What a kind of column defines."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd

from cvreport.arrays import Floats, Ints
from cvreport.splits.splits import Splits

Learnt: TypeAlias = dict[str, Any]  # plain values and arrays, since saved models hold them


@dataclass(frozen=True, kw_only=True)
class Fold:
    """The training rows of one fit."""

    rows: Ints
    targets: Floats  # of every row of the table: a number, or a column for each class
    inner_splits: Callable[[], Splits | None]
    takes_sparse: bool
    seed: int


@dataclass(frozen=True, kw_only=True)
class Encoding:
    fit: Callable[[pd.Series, Fold], tuple[Learnt, Any]]  # with the training rows' matrix
    transform: Callable[[Learnt, pd.Series, Ints], Any]
    title: str  # of such columns, in a report
    method: str  # what is done to the {columns}
    width: int  # the numbers that it holds for a row, roughly
    splits_inside: bool = False
