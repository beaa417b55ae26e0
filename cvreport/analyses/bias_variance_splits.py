"""The same test rows, with training sets of several sizes, and with two that share no row."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from cvreport.arrays import Ints, Mask
from cvreport.data.table import Table, renumbered
from cvreport.evaluation import Evaluation, ExtraSplits
from cvreport.splits.checks import valid_splits
from cvreport.splits.folds import leak_free_folds
from cvreport.splits.inner import few_large_splits
from cvreport.splits.resampling import quoted_resampling
from cvreport.splits.splits import RowSets, Splits

WHOLE, HALVES = "whole folds", ("first halves", "second halves")
SHARES = {"eighths": 1 / 8, "quarters": 1 / 4, "recent halves": 1 / 2, "three quarters": 3 / 4}
_FEWEST_ROWS, _FEWEST_GROUPS, _FEWEST_STEPS = 20, 6, 4
_ENOUGH_TEST_ROWS = 3000  # larger tables use fewer folds
_ROOM_FOR_EIGHTHS = 12  # rows in one
_STEADY_ROWS = 800  # in a quarter: one fit of that size then serves every fold
_BLOCKS = 10


def obstacle(design: Evaluation) -> str:
    table, together = design.table, design.table.kept_together
    if not design.options.get("diagnostics", True):
        return "`diagnostics` is off"
    if table.ordered:
        rows = _in_time(design).train(0)
        steps = len(np.unique(table.steps[rows])) - (table.forecast.depth if table.forecast else 0)
        is_short = len(rows) < _FEWEST_ROWS or steps < _FEWEST_STEPS
        return "the past is too short to halve" if is_short else ""
    if len(table) < _FEWEST_ROWS or (together is not None and together.max() + 1 < _FEWEST_GROUPS):
        return "the table has too few rows or groups to halve"
    return ""


def extra_splits(design: Evaluation) -> dict[str, ExtraSplits]:
    if not design.fitted_models or obstacle(design):
        return {}
    made = _from_the_past(design) if design.table.ordered else _at_random(design)
    return {key: ExtraSplits(splits) for key, splits in made.items()}


def _training_on(whole: Splits, rows: Iterable[Ints]) -> Splits:
    return replace(whole, listed=RowSets.of(list(rows)), windows=None)


def _as_one(splits: Splits, train: Ints) -> Splits:
    """One fit that predicts all of their test rows."""
    return _training_on(replace(splits, test=RowSets.of([splits.test.rows])), [train])


def _enough(splits: Splits, most: int) -> int:
    return min(most, int(np.searchsorted(splits.test.sizes.cumsum(), _ENOUGH_TEST_ROWS)) + 1)


def _smaller_shares(has_room: bool) -> list[str]:
    return ["eighths", "quarters"] if has_room else ["quarters", "three quarters"]


def _at_random(design: Evaluation) -> dict[str, Splits]:
    table, generator = design.table, np.random.default_rng(design.seed)
    usable = (each for each in design.resamplings if not each.leaks and not each.on_sorted_rows)
    if listed := [each for each in usable if each.kind in ("folds", "repeated folds", "areas")]:
        splits = quoted_resampling(listed).splits
        folds = len(splits) // splits.repeats
        most = folds if folds <= 5 else 4  # more folds have larger training sets
    else:  # these folds cost whole fits too, and three keep within the budget
        splits, most = valid_splits(leak_free_folds(table), table, design.seed), 3
    whole = splits.take(np.arange(_enough(splits, most)))
    trains = [train for train, _ in whole.pairs()]
    dealt = [(rows, _turns(rows, table, generator)) for rows in trains]
    made = {WHOLE: whole} | {
        key: _training_on(whole, (rows[turns % 2 == side] for rows, turns in dealt))
        for side, key in enumerate(HALVES)
    }
    size, units = whole.train_sizes.mean(), min(turns.max() + 1 for _, turns in dealt)
    common = np.flatnonzero(np.bincount(np.concatenate(trains)) == len(whole))
    for key in _smaller_shares(size >= 8 * _ROOM_FOR_EIGHTHS and units >= 16):
        if table.kept_together is None and _STEADY_ROWS <= size / 4 <= len(common):
            turns = _turns(common, table, generator)
            made[key] = _as_one(whole, _some(common, turns, SHARES[key] * size / len(common)))
        else:
            made[key] = _training_on(whole, (_some(*each, SHARES[key]) for each in dealt))
    return made


def _turns(rows: Ints, table: Table, generator: np.random.Generator) -> Ints:
    """Each row's place in a random order of the groups, or of the rows."""
    units = rows if table.kept_together is None else table.kept_together[rows]
    _, leaders, members = np.unique(units, return_index=True, return_inverse=True)
    order = generator.permutation(len(leaders))
    if table.classes:  # dealt class by class, so that a rare one reaches every part
        order = order[np.argsort(table.y[rows[leaders]][order], kind="stable")]
    return np.argsort(order)[members]


def _some(rows: Ints, turns: Ints, share: float) -> Ints:
    some: Ints = rows[np.ceil((turns + 1) * share) > np.ceil(turns * share)]
    return some


def _in_time(design: Evaluation) -> Splits:
    """The latest splits. A forecaster reads new lags at each origin, so one fit serves several."""
    if not design.table.forecast:
        splits = few_large_splits(design.quoted, design.table, design.seed)
        latest_first = splits.take(np.arange(len(splits))[::-1])
        return splits.take(np.arange(len(splits))[-_enough(latest_first, 3) :])
    splits = design.quoted.splits
    later = splits.take(np.arange(len(splits))[-max(3, len(splits) // 2) :])
    return _as_one(later, later.train(0))


def _from_the_past(design: Evaluation) -> dict[str, Splits]:
    """Alternate blocks span the same time, so they differ by chance and not by drift."""
    whole, forecast = _in_time(design), design.table.forecast
    trains = [train for train, _ in whole.pairs()]
    ranks = [renumbered(design.table.steps[rows]) for rows in trains]
    steps, depth = min(each.max() + 1 for each in ranks), forecast.depth if forecast else 0
    # From 0 to 1, over the steps that can be learnt from.
    ages = [(each.max() - each) / max(1, each.max() + 1 - depth) for each in ranks]
    blocks = min(_BLOCKS, max(2, (steps - depth) // 2 * 2))

    def keeping(masks: Iterable[Mask]) -> Splits:
        # A forecaster's history starts at its first training row, and the first lags come free.
        parts = zip(trains, masks, ages, strict=True)
        return _training_on(whole, (rows[mask | (age >= 1)] for rows, mask, age in parts))

    made = {WHOLE: whole} | {
        key: keeping((age * blocks + 1e-9).astype(int) % 2 == side for age in ages)
        for side, key in enumerate(HALVES)
    }
    has_room = whole.train_sizes.min() >= 8 * _ROOM_FOR_EIGHTHS and steps - depth >= 16
    for key in ("recent halves", *_smaller_shares(has_room)):
        made[key] = keeping(age < SHARES[key] for age in ages)
    return made


def learnt_rows(splits: Splits, table: Table) -> float:
    """In an average split, without those that only give a forecaster its first lags."""
    if not table.forecast:
        return float(splits.train_sizes.mean())
    steps = table.steps[splits.train(0)]
    return float(np.count_nonzero(steps >= steps[0] + table.forecast.depth))
