"""Identical rows, which let a model be tested on what it has memorised."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cvreport.arrays import Array, Ints
from cvreport.audit.finding import Answer, Check, Finding, accept_line
from cvreport.audit.probe import FEWEST_ROWS, Probe
from cvreport.table.table import Table, is_text
from cvreport.words import count, percent

_LEAST_SHARE = 0.01
_OVER_CHANCE = 5
_FEWEST_COPIES = 10
_MOVES = 0.02  # of the probe's loss
_MANY = 0.08  # of the rows; another model may gain from so many where the probe does not


@dataclass(frozen=True)
class Duplicates:
    table: Table
    copies: int = 0
    chance: int = 0
    twins: Ints | None = None  # set where keeping them together moves the score
    effect: str = ""


def find_duplicates(probe: Probe) -> Duplicates:
    table = probe.table
    # Rows at different times are different observations, however alike.
    names = [*probe.features, table.target, *filter(None, [table.time])]
    columns = [table.frame[name] for name in names]
    arrays = [(column.cat.codes if is_text(column) else column).to_numpy() for column in columns]
    identity = _identity(arrays)
    copies = len(table) - int(identity.max()) - 1
    if copies < max(3, _LEAST_SHARE * len(table)):
        return Duplicates(table)
    generator = probe.generator()
    chance = len(table) - int(_identity([generator.permutation(a) for a in arrays]).max()) - 1
    if copies < _OVER_CHANCE * (chance + 0.5):
        return Duplicates(table)
    twins = identity if table.groups is None else _joined(identity, table.groups)
    is_new = table.groups is None or twins.max() < table.groups.max()
    if table.ordered or not is_new or twins.max() < 4 or len(table) < FEWEST_ROWS:
        return Duplicates(table, copies, chance)
    rows = probe.sample(twins)
    apart, together = (probe.trial(rows, probe.folds(rows, u)) for u in (table.groups, twins))
    effect = (
        f"A quick probe model scores {apart.words()} when copies are split up, and "
        f"{together.words()} when they are kept together."
    )
    has_copy = np.bincount(identity)[identity[rows]] > 1
    gain = (together.losses - apart.losses)[has_copy].sum() / max(together.losses.sum(), 1e-300)
    moves = copies > _MANY * len(table) or (copies >= _FEWEST_COPIES and gain > _MOVES)
    return Duplicates(table, copies, chance, twins if moves else None, effect)


def _identity(columns: list[Array]) -> Ints:
    """The same number for rows that are the same in every column."""
    identity = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        codes, values = pd.factorize(column, use_na_sentinel=False)
        identity = pd.factorize(identity * len(values) + codes)[0]
        if identity.max() == len(identity) - 1:
            break
    return identity


def _joined(identity: Ints, groups: Ints) -> Ints:
    size = int(groups.max()) + int(identity.max()) + 2
    links = coo_array((np.ones(len(groups)), (groups, identity + groups.max() + 1)), (size, size))
    joined: Ints = pd.factorize(connected_components(links, directed=False)[1][groups])[0]
    return joined


def _look(found: Duplicates) -> Answer:
    if not found.copies:
        return []
    seen = (
        f"{count(found.copies, 'row')} ({percent(found.copies / len(found.table))}) repeat an "
        f"earlier row exactly, where chance would give {found.chance:,}. {found.effect}"
    ).strip()
    if found.twins is None:
        return [Finding("info", seen, "Check that they are not copies made by mistake.")]
    remedy = (
        "The quoted score keeps copies together. Remove them if they are a mistake; if new data "
        f"will repeat these rows too, add {accept_line('duplicate-rows')}."
    )
    return [Finding("warning", seen, remedy)]


DUPLICATE_ROWS = Check("duplicate-rows", "No identical rows flatter the score", _look)
