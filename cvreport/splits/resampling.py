"""A strategy's real splits, judged by what they do, and which of them is fit to be quoted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cvreport.data.table import Table
from cvreport.errors import Refused, refusal
from cvreport.splits.checks import steps_between, valid_splits
from cvreport.splits.clock import Clock
from cvreport.splits.folds import DuplicateKFold, Folds, SpatialKFold, leak_free_folds
from cvreport.splits.given import is_predefined
from cvreport.splits.splits import Splits
from cvreport.splits.strategy import Strategy, unused_name
from cvreport.splits.structures import STRUCTURES, Leak

# Among resamplings that do not leak, the earliest kind here is quoted.
QUOTE_PRIORITY = (
    "predefined",
    "expanding",
    "sliding",
    "areas",
    "repeated folds",
    "folds",
    "exhaustive",
    "shuffles",
    "bootstrap",
    "holdout",
    "other areas",  # than those where the model will be used
    "partial",  # leaves rows unused, or tests one stretch of the file
    "blocks",  # of time that share no row, so that each model learns from little
)


@dataclass(frozen=True)
class Nesting:
    """What the outer splits respect, and so the inner ones must."""

    gap: int | str = 0
    new_groups: bool = False
    buffer: str = ""


@dataclass(frozen=True, kw_only=True)
class Resampling:
    """Splits with their traits."""

    name: str
    type: str
    title: str
    sentence: str
    splits: Splits
    kind: str  # one of QUOTE_PRIORITY
    stratified: bool
    forward: bool  # the table is ordered, and every split trains on the past
    whole_groups: bool  # the table has groups or duplicates, and no split divides them
    leaks: tuple[Leak, ...]
    in_file_order: bool  # folds that sorted rows would make unlike each other
    on_sorted_rows: bool
    nesting: Nesting
    added: bool
    respects: tuple[Leak, ...]


def resampling_of(
    strategy: Strategy, splits: Splits, table: Table, added: bool = False
) -> Resampling:
    present = [leak for leak, each in STRUCTURES.items() if each.is_in(table)]
    respects = [leak for leak in present if STRUCTURES[leak].is_respected(strategy, splits, table)]
    leaks, forward = [leak for leak in present if leak not in respects], "time" in respects
    if "group" in leaks and "twins" in leaks:  # reporting the group leak is enough
        leaks.remove("twins")
    whole_groups = ("twins" if table.groups is None else "group") in respects
    by_group = whole_groups and table.groups is not None
    kind = _kind(strategy, splits, table, forward, by_group)
    in_file_order = kind == "folds" and not by_group and _tests_stretches(splits)
    in_file_order &= not strategy.stratifies(table)
    gap = getattr(strategy, "gap", 0)
    if forward and not strategy.forward:
        gap = steps_between(splits, table.steps)
    elif isinstance(gap, float):
        gap = Clock(table).count(gap)
    return Resampling(
        name=strategy.name,
        type=strategy.type,
        title=strategy.title(),
        sentence=strategy.sentence(table),
        splits=splits,
        kind=kind,
        stratified=strategy.stratifies(table),
        forward=forward,
        whole_groups=whole_groups,
        # Forward in time, meeting known groups again is a use of the model, not a leak.
        leaks=() if forward else tuple(leaks),
        in_file_order=in_file_order,
        on_sorted_rows=in_file_order and _folds_differ(splits, table),
        nesting=Nesting(gap, table.ordered and by_group, getattr(strategy, "buffer", "")),
        respects=tuple(respects),
        added=added,
    )


def _kind(strategy: Strategy, splits: Splits, table: Table, forward: bool, by_group: bool) -> str:
    if is_predefined(strategy):
        return "predefined"
    if forward:
        return _kind_in_time(splits, table)
    if isinstance(strategy, SpatialKFold):
        return "areas" if table.in_new_areas else "other areas"
    if splits.drawn:
        return "bootstrap"
    tested = np.bincount(splits.test.rows, minlength=len(table))
    if isinstance(strategy, Folds):
        return "repeated folds" if splits.repeats > 1 else "folds"
    if (splits.train_sizes + splits.test.sizes < len(table) - 1).any():
        return "partial"
    if len(splits) == 1:
        return "partial" if len(splits.test.rows) > 3 and _tests_stretches(splits) else "holdout"
    if np.ptp(tested):
        return "shuffles"
    clusters = table.groups if by_group and table.groups is not None else np.arange(len(table))
    total, each = int(clusters.max()) + 1, len(np.unique(clusters[splits.test[0]]))
    if math.comb(total, min(each, total - each, 50)) == len(splits):
        return "exhaustive"
    return "repeated folds" if tested[0] > 1 else "folds"


def _kind_in_time(splits: Splits, table: Table) -> str:
    if splits.windows is None:
        first_rows = np.array([train.min() for train, _ in splits.pairs()])
    else:
        first_rows = splits.windows[:, 0]
    trained_from = table.steps[first_rows]
    tested_until = np.maximum.reduceat(table.steps[splits.test.rows], splits.test.offsets[:-1])
    if 2 * np.ptp(trained_from) <= np.ptp(tested_until):
        return "expanding"
    return "sliding" if (trained_from[1:] <= tested_until[:-1]).any() else "blocks"


def _tests_stretches(splits: Splits) -> bool:
    rows, starts = splits.test.rows, splits.test.offsets[:-1]
    spans = np.maximum.reduceat(rows, starts) - np.minimum.reduceat(rows, starts) + 1
    return bool((spans == splits.test.sizes).all())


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


def with_leak_free(listed: list[Resampling], table: Table, seed: int) -> list[Resampling]:
    """The listed resamplings, and one more for each structure in the data that none respects."""
    for leak, structure in STRUCTURES.items():
        if structure.is_in(table) and not any(_answers_for(each, leak) for each in listed):
            try:
                listed = _with_added(listed, structure.remedy(table), table, seed)
            except Refused:
                key = structure.role
                message = f"this column has one value, so no split can respect it. Remove `{key}`."
                raise refusal(message, "dataset", key) from None
    # The model may be used in new areas or between known places, so both are scored.
    is_map = table.coordinates and not table.ordered
    if is_map and all(each.kind.endswith("areas") for each in listed):
        listed = _with_added(
            listed, leak_free_folds(replace(table, in_new_areas=False)), table, seed
        )
    return listed


def _answers_for(resampling: Resampling, leak: Leak) -> bool:
    if leak == "time":
        return resampling.forward and resampling.kind != "blocks"
    return leak in resampling.respects and set(resampling.leaks) <= {"time"}


def _with_added(
    listed: list[Resampling], strategy: Strategy, table: Table, seed: int
) -> list[Resampling]:
    wanted = "twins_together" if isinstance(strategy, DuplicateKFold) else strategy.type
    named = strategy.model_copy(update={"name": unused_name(wanted, [r.name for r in listed])})
    return [*listed, resampling_of(named, valid_splits(named, table, seed), table, added=True)]


def quoted_resampling(resamplings: Sequence[Resampling]) -> Resampling:
    return next(each for each in by_priority(resamplings) if not each.leaks)


def by_priority(resamplings: Sequence[Resampling]) -> list[Resampling]:
    """By the data's structure, never by a score. Ties keep the spec's order."""
    tests_new_groups = any(each.forward and each.whole_groups for each in resamplings)

    def priority(each: Resampling) -> tuple[int, bool, bool]:
        meets_known_groups = each.forward and not each.whole_groups
        kind = "partial" if each.on_sorted_rows else each.kind
        if kind == "predefined" and meets_known_groups and tests_new_groups:
            kind = "expanding"
        is_single = each.forward and len(each.splits) == 1
        is_plain = meets_known_groups if each.forward else not each.stratified
        return QUOTE_PRIORITY.index(kind), is_plain and kind != "partial", is_single

    return sorted(resamplings, key=priority)
