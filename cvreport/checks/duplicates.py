"""Identical rows, which let a model be tested on what it has memorised."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cvreport.arrays import Ints
from cvreport.checks.finding import Answer, Check, CouldNotCheck, Finding, accept_line
from cvreport.checks.probe import FEWEST_ROWS, NO_COLUMNS, Probe
from cvreport.data.table import is_text
from cvreport.words import count, percent

_LEAST_SHARE = 0.01
_OVER_CHANCE = 5
_LARGE_EXCESS = 0.15  # of the rows
_FEWEST_COPIES = 10
_MOST_COLUMNS_VARIED = 30
MATERIAL_GAIN = 0.02  # of a model's loss
MANY = 0.08  # of the rows; counting so many copies as independent would narrow the interval


@dataclass(frozen=True)
class Duplicates:
    rows: int  # that could be compared
    copies: int = 0
    chance: int = 0
    duplicate_groups: Ints | None = None  # set where they may flatter a model
    measured: str = ""
    flatters: bool | None = None  # known once the user's models are fitted


def find_duplicates(probe: Probe) -> Duplicates:
    table, rows = probe.table, len(probe.table)
    if not probe.features:
        return Duplicates(0)
    # Rows at different times are different observations, however alike.
    names = [*probe.features, table.target, *filter(None, [table.time])]
    columns = (table.frame[name] for name in names)
    arrays = [(column.cat.codes if is_text(column) else column).to_numpy() for column in columns]
    duplicate_groups = _identity(sorted(arrays, key=lambda each: -len(pd.unique(each[:500]))))
    if duplicate_groups.max() == rows - 1:
        return Duplicates(rows)
    # Copies within a declared group stay together anyway.
    counted = np.arange(rows)
    if table.groups is not None:
        counted = np.unique(_identity([duplicate_groups, table.groups]), return_index=True)[1]
    copies = len(counted) - int(duplicate_groups.max()) - 1
    if copies < max(3, _LEAST_SHARE * rows):
        return Duplicates(rows)
    codes = [pd.factorize(array[counted], use_na_sentinel=False)[0] for array in arrays]
    chance = _by_chance(codes, probe.generator())
    is_large_excess = copies > 2 * chance and copies - chance > _LARGE_EXCESS * rows
    if copies < _OVER_CHANCE * (chance + 0.5) and not is_large_excess:
        return Duplicates(rows)
    if table.ordered or duplicate_groups.max() < 4 or rows < FEWEST_ROWS:
        return Duplicates(rows, copies, chance)
    gain, measured = _probe_gain(probe, duplicate_groups)
    may_flatter = copies > MANY * rows or (copies >= _FEWEST_COPIES and gain > MATERIAL_GAIN)
    return Duplicates(rows, copies, chance, duplicate_groups if may_flatter else None, measured)


def _identity(columns: list[Ints]) -> Ints:
    """The same number for rows that are the same in every column."""
    identity = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        codes, values = pd.factorize(column, use_na_sentinel=False)
        identity = pd.factorize(identity * len(values) + codes)[0]
        if identity.max() == len(identity) - 1:
            break
    return identity


def _by_chance(codes: list[Ints], generator: np.random.Generator) -> int:
    """The copies of independent columns, or more where many rows match in all columns but one."""
    shuffled = len(codes[0]) - int(_identity([generator.permutation(c) for c in codes]).max()) - 1
    hashes = [generator.integers(2**63, size=column.max() + 1)[column] for column in codes]
    whole = np.sum(hashes, axis=0)
    matches, expected = _matches(whole), float(shuffled)
    for column, own in list(zip(codes, hashes, strict=True))[-_MOST_COLUMNS_VARIED:]:
        alike = min(0.5, ((np.bincount(column) / len(column)) ** 2).sum())
        rates = (_matches(whole - own) - matches) * alike / (1 - alike)
        rates = rates[rates > 0]
        # A row with a Poisson number of matches is a repeat unless it comes first among them.
        expected = max(expected, (1 + np.expm1(-rates) / rates).sum())
    return round(expected)


def _matches(keys: Ints) -> Ints:
    numbers = pd.factorize(keys)[0]
    sizes: Ints = np.bincount(numbers)[numbers]
    return sizes


def _probe_gain(probe: Probe, duplicate_groups: Ints) -> tuple[float, str]:
    """The share of the probe's loss that it saves by training on copies of its test rows."""
    rows = probe.sample(duplicate_groups)
    folds, own = probe.folds(rows, probe.table.groups), duplicate_groups[rows]
    purged = [(train[~np.isin(own[train], own[test])], test) for train, test in folds]
    if not folds or not all(len(train) for train, _ in purged):
        return 0.0, ""
    apart, together = probe.trial(rows, folds), probe.trial(rows, purged)
    has_copy = np.bincount(duplicate_groups)[own] > 1
    saved = (together.losses - apart.losses)[has_copy].sum() / max(together.losses.sum(), 1e-300)
    return saved, (
        f"A quick probe model scores {apart.words()} when it trains on copies of its test rows, "
        f"and {together.words()} when it does not."
    )


def _run(found: Duplicates) -> Answer:
    if not found.rows:
        return CouldNotCheck(NO_COLUMNS)
    if not found.copies:
        return []
    seen = (
        f"{count(found.copies, 'row')} ({percent(found.copies / found.rows)}) repeat an "
        f"earlier row exactly, where chance would give {found.chance:,}. {found.measured}"
    ).strip()
    if found.duplicate_groups is None or found.flatters is False:
        return [Finding("info", seen, "Check that they are not copies made by mistake.")]
    remedy = (
        f"{'The' if found.flatters else 'If they flatter a model, the'} quoted score keeps copies "
        "together. Remove them if they are a mistake; if new data will repeat these rows too, add "
        f"{accept_line('duplicate-rows')}."
    )
    return [Finding("warning", seen, remedy)]


DUPLICATE_ROWS = Check(
    "duplicate-rows",
    "No identical rows flatter the score",
    _run,
    cannot_see="Copies that differ in any feature",
)
