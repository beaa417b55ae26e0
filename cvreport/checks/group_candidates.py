"""Columns, parts of IDs and pairs of columns that may name a group."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cvreport.arrays import Floats, Ints
from cvreport.checks.clocks import is_study_subject, named_like_entity, named_like_time
from cvreport.checks.probe import Probe
from cvreport.data.groups import MOST_UNMATCHED, crossed, parts_of
from cvreport.data.identifiers import is_free_text, named_like_id
from cvreport.data.table import is_text, renumbered
from cvreport.words import code, names

MANY_VALUES = 30
_LEAST_SHARE = 0.05  # of the target's variance; a column with less cannot cost much
_LEAST_SHARE_OF_A_PAIR = 0.2  # beyond what its columns have alone
_MOST_PAIRED, _PAIRED_ROWS = 14, 5000
_MOST_TEXTS = 300


@dataclass(frozen=True)
class Candidate:
    columns: tuple[str, ...]
    units: Ints
    share: float
    is_named: bool  # like a customer or an ID
    pattern: str | None = None

    @property
    def values(self) -> int:
        return int(self.units.max()) + 1

    @property
    def fix(self) -> dict[str, Any]:
        group = {"group": list(self.columns) if self.columns[1:] else self.columns[0]}
        return group | ({"group_pattern": self.pattern} if self.pattern else {})

    @property
    def words(self) -> str:
        if self.pattern:
            return f"a part of {code(self.columns[0])}"
        return names(self.columns) + (" together" if self.columns[1:] else "")


def is_even(units: Ints) -> bool:
    """Whether nearly all have as many rows, as subjects do and categories do not."""
    return bool(np.bincount(np.bincount(units)).max() > 0.8 * (units.max() + 1))


def candidates(probe: Probe) -> list[Candidate]:
    table, rows, coded = probe.table, probe.sample(), {}
    for name, column in table.frame.items():
        if (
            name in table.roles
            or (name in table.provenance.reserved and name != table.id)
            or named_like_time(name)
        ):
            continue
        if is_text(column) or (
            column.dtype.kind == "f" and not (probe.values(name, rows) % 1 > 0).any()
        ):
            coded[name] = len(np.unique(probe.values(name, rows)))
    found = [_of_column(probe, name) for name, values in coded.items() if values >= 3]
    found += (each for name in (*coded, *table.group_columns) for each in _of_parts(probe, name))
    found += _of_pairs(
        probe, [name for name, values in coded.items() if 2 <= values <= len(rows) / 3]
    )
    return list(filter(None, found))


def _or_alone(units: Ints) -> Ints:
    """Give each row without a value a unit of its own."""
    units[units < 0] = units.max() + 1 + np.arange((units < 0).sum())
    return units


def _units(column: pd.Series) -> Ints:
    return _or_alone(pd.factorize(column, sort=True)[0])


def _repeats(units: Ints, fewest: int, largest: float) -> bool:
    sizes = np.bincount(units)
    is_mostly_alone = (sizes == 1).sum() > 0.7 * len(units)
    return (
        fewest <= len(sizes) <= len(units) / 1.2
        and not is_mostly_alone
        and sizes.max() <= largest * len(units)
    )


def _of_column(probe: Probe, name: str) -> Candidate | None:
    column = probe.table.frame[name]
    is_entity = named_like_entity(name, column)
    if probe.table.ordered and not (is_entity or is_text(column)):
        return None
    # Three countries are a category, and three patients are not.
    fewest = 3 if named_like_id(name) or is_study_subject(name) else 5
    if not _repeats(units := _units(column), *((fewest, 0.5) if is_entity else (10, 0.2))):
        return None
    comes_in_runs = np.count_nonzero(np.diff(units)) <= units.max()
    is_name = is_text(column) or named_like_id(name)
    is_name |= is_entity and bool(units.max() >= MANY_VALUES or comes_in_runs)
    known = np.flatnonzero(column.notna())
    if not is_name and _is_a_quantity(probe, units[known], known):
        return None
    share = _target_share(probe, units)
    return (
        Candidate((name,), units, share, is_entity and is_name) if share >= _LEAST_SHARE else None
    )


def _is_a_quantity(probe: Probe, units: Ints, rows: Ints) -> bool:
    """Whether neighbouring values have like targets, or are about as common, unlike IDs."""

    def is_smooth(by_value: Floats) -> bool:
        return bool((np.diff(by_value, axis=0) ** 2).mean(0).sum() < 1.2 * by_value.var(0).sum())

    some = probe.generator().permutation(len(rows))[:20_000] if len(rows) > 20_000 else slice(None)
    return is_smooth(_means(probe.truth(rows[some]), renumbered(units[some]))) or (
        not is_even(units) and is_smooth(np.log(np.bincount(units)))
    )


def _of_parts(probe: Probe, name: str) -> Iterator[Candidate]:
    """As the 309 of `309_2`, in a column that names a row or nearly so."""
    column = probe.table.frame[name]
    if not is_text(column) or len(column.cat.categories) < len(column) / 2 or is_free_text(column):
        return
    texts = column.cat.categories[:_MOST_TEXTS].tolist()  # sorted, so like beginnings are together
    marks = [
        f"[{mark}]" if mark == "." else mark for mark in "_-./:" if mark in texts[len(texts) // 2]
    ]
    patterns = [each for m in marks for each in (f"(.+){m}", f"(.+?){m}", f".+{m}(.+)")]
    seen = []
    for pattern in [*patterns, r"(\D*\d+)\D"]:
        parts = [found and found[1] for found in map(re.compile(pattern).search, texts)]
        if (
            parts.count(None) > MOST_UNMATCHED * len(parts)
            or parts in seen
            or not 5 <= len(set(parts)) <= len(parts) / 1.2
        ):
            continue
        seen.append(parts)
        units = parts_of(column, pattern)
        repeats = (units < 0).mean() <= MOST_UNMATCHED and _repeats(
            units := _or_alone(units), 10, 0.2
        )
        if repeats and (share := _target_share(probe, units)) >= _LEAST_SHARE:
            yield Candidate((name,), units, share, True, pattern)


def _of_pairs(probe: Probe, columns: list[str]) -> list[Candidate]:
    """The best pair, as where patients are numbered anew at each site."""
    frame, rows = probe.table.frame, probe.stretches(_PAIRED_ROWS)
    is_named = {name: named_like_entity(name, frame[name]) for name in columns}
    coded = {name: renumbered(probe.values(name, rows)) for name in columns}
    # Numbering spreads rows evenly over the values.
    likeliest = sorted(columns, key=lambda n: (not is_named[n], np.bincount(coded[n]).max()))
    signal, shares = probe.residuals(rows), {}
    for pair in itertools.combinations([n for n in columns if n in likeliest[:_MOST_PAIRED]], 2):
        first, second = (coded[name] for name in pair)
        units = crossed([first, second])
        fewest = max(MANY_VALUES, 2 * int(max(first.max(), second.max())))
        if _repeats(units, fewest, 0.2) and (any(map(is_named.get, pair)) or is_even(units)):
            alone = max(_between_share(signal, each) for each in (first, second))
            shares[pair] = _between_share(signal, units) - max(alone, 0)
    best = max(shares, key=shares.__getitem__, default=None)
    if best is None or shares[best] < _LEAST_SHARE_OF_A_PAIR:
        return []
    units = crossed([_units(frame[name]) for name in best])
    return [Candidate(best, units, _target_share(probe, units), all(map(is_named.get, best)))]


def _target_share(probe: Probe, units: Ints) -> float:
    rows = probe.sample(units)
    signals = probe.truth(rows)[:, :10], probe.residuals(rows)
    return max(_between_share(signal, renumbered(units[rows])) for signal in signals)


def _means(signal: Floats, units: Ints) -> Floats:
    return np.column_stack([np.bincount(units, s) for s in signal.T]) / np.bincount(units)[:, None]


def _between_share(signal: Floats, units: Ints) -> float:
    """The share of variance between units, less what chance would put there."""
    within = ((signal - _means(signal, units)[units]) ** 2).sum()
    free = len(units) - int(units.max()) - 1
    share = 1 - within / max(free, 1) / max(signal.var(0, ddof=1).sum(), 1e-300)
    chance = np.sqrt(2 * (len(units) - free) / len(units) / max(free, 1))
    return float(share - 2 * chance)
