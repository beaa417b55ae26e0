"""The kinds of structure that splits must respect, or leak. Each is one entry here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from cvreport.data.table import Table
from cvreport.splits.checks import keeps_together, runs_forward
from cvreport.splits.folds import SpatialKFold, leak_free_folds
from cvreport.splits.forward import backtest_for, leak_free_forward
from cvreport.splits.given import is_predefined
from cvreport.splits.splits import Splits
from cvreport.splits.strategy import Strategy

Leak = Literal["time", "group", "twins", "place"]


@dataclass(frozen=True, kw_only=True)
class Structure:
    role: str  # the key of `dataset` that declares it
    is_in: Callable[[Table], bool]
    is_respected: Callable[[Strategy, Splits, Table], bool]
    remedy: Callable[[Table], Strategy] = leak_free_folds  # added where no listed strategy does
    if_ignored: str  # what such splits do


STRUCTURES: dict[Leak, Structure] = {
    "time": Structure(
        role="time",
        is_in=lambda table: table.ordered,
        is_respected=lambda _, splits, table: runs_forward(splits, table.steps),
        remedy=lambda table: backtest_for(table) if table.forecast else leak_free_forward(table),
        if_ignored="trains on the future",
    ),
    "place": Structure(
        role="coordinates",
        is_in=lambda table: table.in_new_areas,
        is_respected=lambda strategy, *_: (
            isinstance(strategy, SpatialKFold) or is_predefined(strategy)
        ),
        if_ignored="tests on places next to its training rows",
    ),
    "group": Structure(
        role="group",
        is_in=lambda table: table.groups is not None,
        is_respected=lambda _, splits, table: keeps_together(splits, table.groups),
        if_ignored="tests on groups that it trained on",
    ),
    "twins": Structure(
        role="group",
        is_in=lambda table: table.duplicate_groups is not None,
        is_respected=lambda _, splits, table: keeps_together(splits, table.duplicate_groups),
        if_ignored="tests on copies of its training rows",
    ),
}
