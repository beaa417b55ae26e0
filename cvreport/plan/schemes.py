"""Each strategy with its real splits, what they leak, and which one is fit to be quoted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cvreport.errors import Refused, refusal
from cvreport.fitting.tuning import Nesting
from cvreport.spec.schema import unused_name
from cvreport.splits.checks import keeps_together, runs_forward, steps_between, valid_splits
from cvreport.splits.clock import Clock
from cvreport.splits.folds import honest_folds
from cvreport.splits.forward import honest_forward
from cvreport.splits.splits import Splits
from cvreport.splits.strategy import Rank, Strategy
from cvreport.table.table import Table

Leak = Literal["time", "group", "twins"]


@dataclass(frozen=True)
class Scheme:
    strategy: Strategy
    splits: Splits
    forward: bool  # the table is ordered, and every split trains on the past
    whole_groups: bool  # the table has groups or twins, and no split divides them
    leaks: tuple[Leak, ...]
    on_sorted_rows: bool
    rank: int
    nesting: Nesting
    added: bool = False

    @property
    def name(self) -> str:
        return self.strategy.name


def make_scheme(strategy: Strategy, splits: Splits, table: Table, added: bool = False) -> Scheme:
    forward = table.ordered and runs_forward(splits, table.steps)
    leaks: list[Leak] = ["time"] if table.ordered and not forward else []
    if table.groups is not None and not keeps_together(splits, table.groups):
        leaks.append("group")
    elif table.twins is not None and not keeps_together(splits, table.twins):
        leaks.append("twins")
    divides = "twins" if table.groups is None else "group"
    whole_groups = table.kept_together is not None and divides not in leaks
    is_sorted = strategy.follows_file_order() and _folds_differ(splits, table)
    rank = Rank.LAST if is_sorted else strategy.rank(table)
    gap = getattr(strategy, "gap", 0)
    if forward and not strategy.forward:
        gap = steps_between(splits, table.steps)
    elif isinstance(gap, float):
        gap = Clock(table).count(gap)
    # Forward in time, meeting known groups again is a use of the model, not a leak.
    return Scheme(
        strategy,
        splits,
        forward,
        whole_groups,
        () if forward else tuple(leaks),
        is_sorted,
        rank,
        Nesting(gap, table.ordered and table.groups is not None and "group" not in leaks),
        added,
    )


def _folds_differ(splits: Splits, table: Table) -> bool:
    """Whether the target differs between the folds far more than shuffling would make it."""
    from scipy.special import chdtrc

    y, owners = table.y[splits.test.rows], splits.test.owners
    signals = [y == label for label in range(len(table.classes))] or [y]
    between = [
        (np.bincount(owners, signal - signal.mean()) ** 2 / splits.test.sizes).sum() / signal.var()
        for signal in signals
    ]
    return bool(
        chdtrc(len(splits) - 1, max(between)) < 0.001 / len(signals)
        and max(between) > 0.02 * len(y)
    )


def with_honest_schemes(schemes: list[Scheme], table: Table, seed: int) -> list[Scheme]:
    """The listed schemes, and one more for each structure in the data that none respects."""
    needed: list[Strategy] = []
    if table.ordered and not any(s.forward and s.rank < Rank.NEVER for s in schemes):
        needed.append(honest_forward(table))
    if table.kept_together is not None and not any(
        s.whole_groups and "twins" not in s.leaks for s in schemes
    ):
        needed.append(honest_folds(table))
    for strategy in needed:
        wanted = strategy.type if table.twins is None else "twins_together"
        named = strategy.model_copy(update={"name": unused_name(wanted, [s.name for s in schemes])})
        try:
            splits = valid_splits(named, table, seed)
        except Refused:
            role = "time" if strategy.forward else "group"
            message = f"this column has one value, so no split can respect it. Remove `{role}`."
            raise refusal(message, "dataset", role) from None
        schemes = [*schemes, make_scheme(named, splits, table, added=True)]
    return schemes


def quoted_scheme(schemes: Sequence[Scheme]) -> Scheme:
    """Chosen by the data's structure, never by a score. Ties go to the spec's order."""

    def fitness(scheme: Scheme) -> int:
        mixes_groups = scheme.forward and not scheme.whole_groups
        others_do_not = any(s.forward and s.whole_groups for s in schemes)
        is_outdone = scheme.rank == Rank.PREDEFINED and mixes_groups and others_do_not
        return Rank.FORWARD if is_outdone else scheme.rank

    return min((scheme for scheme in schemes if not scheme.leaks), key=fitness)
