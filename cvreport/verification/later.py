"""A later file as a table like the training one, and the rows of it that are not really new."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cvreport.arrays import Floats, Ints, Mask
from cvreport.data.options import DatasetOptions
from cvreport.data.reading.later import LaterRows, read_later
from cvreport.data.reading.rules import CategoryRule, ColumnRule
from cvreport.data.table import Provenance, Table, is_date, is_text, renumbered
from cvreport.errors import refusal
from cvreport.stats.scores import Scores
from cvreport.words import code, count, percent

_FEWEST_SEEN = 0.01  # of the rows, beyond chance
_FEWEST_RENUMBERED = 0.05  # the same where the IDs differ, as different customers can be alike


@dataclass(frozen=True)
class Seen:
    """Later rows that repeat a training row, group or period."""

    rows: Mask
    columns: list[str]
    words: str


def read_rows(
    data: Any,
    table: Table,
    features: Mapping[str, ColumnRule],
    segments: list[str],
    layout: Mapping[str, Any],
) -> LaterRows:
    others = (*table.roles, *table.coordinates, *segments, *filter(None, [table.id]))
    rules = dict(features)
    rules |= {name: table.provenance.rules[name] for name in others if name not in rules}
    for name in (*table.group_columns, table.id or ""):  # a new value is not a respelt old one
        if isinstance(rule := rules.get(name), CategoryRule) and rule.matching == "exact":
            rules[name] = replace(rule, spellings={})
    rows = read_later(data, rules, layout)
    if features and set(features) <= set(rows.absent):
        raise refusal(
            "the later table has none of the model's columns. Check that it is the right one."
        )
    return rows


def outcomes_of(column: pd.Series, old: Table) -> tuple[Floats, Mask]:
    """The target as `old.y` has it, and the rows whose label training never had."""
    if not old.classes:
        return column.to_numpy(dtype=float), np.zeros(len(column), dtype=bool)
    codes, values = pd.factorize(column)
    names = [value if isinstance(value, str) else f"{value:.15g}" for value in values]
    places = np.array(
        [*(old.classes.index(n) if n in old.classes else np.nan for n in names), np.nan]
    )
    return places[codes], (codes >= 0) & np.isnan(places[codes])


def later_table(
    old: Table, rows: LaterRows, y: Floats, kept: Ints, options: DatasetOptions
) -> Table:
    frame = rows.frame.take(kept).reset_index(drop=True)
    names = [name for name in old.group_columns if name not in rows.absent]
    groups = renumbered(_keys(frame[names], options.group_pattern).to_numpy()) if names else None
    return replace(
        old,
        frame=frame,
        y=y[kept].astype(old.y.dtype),
        weights=frame[old.weight].fillna(1).clip(lower=0).to_numpy() if old.weight else None,
        groups=groups,
        duplicate_groups=None,
        coordinates=(),
        in_new_areas=False,
        steps=renumbered(frame[old.time].to_numpy())
        if old.time and old.time not in rows.absent
        else np.arange(len(kept)),
        provenance=Provenance(kept, rows.lines[kept], old.provenance.rules),
    )


def _keys(frame: pd.DataFrame, pattern: str | None = None) -> pd.Series:
    """A number for each row's values, equal in both tables."""

    def comparable(column: pd.Series) -> pd.Series:
        if not is_text(column):
            return column.astype("datetime64[s]" if is_date(column) else "float32")
        if not pattern:
            return column
        return column.astype(object).map(lambda text: _part(text, pattern), na_action="ignore")

    return pd.util.hash_pandas_object(frame.apply(comparable), index=False)


def _part(text: str, pattern: str) -> str:
    """The part of an ID that names its group, or all of it where the pattern does not match."""
    found = re.search(pattern, text)
    part = found and found[bool(found.re.groups)]
    return text if part is None else part


def seen_before(
    scores: Scores, rows: LaterRows, features: list[str], options: DatasetOptions
) -> list[Seen]:
    old, new = scores.table, rows.frame
    found: list[Seen] = []

    def share(marked: Mask) -> str:
        return f"{count(int(marked.sum()), 'row')} ({percent(float(marked.mean()))})"

    def matching(names: list[str], pattern: str | None = None) -> tuple[Mask, float]:
        """The later rows that match a training row, and how often training rows do by chance."""
        before = _keys(old.frame[names], pattern)
        chance = before.duplicated(keep=False).mean()
        return _keys(new[names], pattern).isin(before).to_numpy(), chance

    present = [
        name for name in (*features, old.target, old.time) if name and name not in rows.absent
    ]
    # Where coarse columns match by chance, the ID can still tell.
    has_id = bool(old.id and old.id not in rows.absent)
    for ids in ([], *([[str(old.id)]] if has_id else [])):
        seen, chance = matching(list(dict.fromkeys([*present, *ids])))
        noise = 3 * np.sqrt(chance * (1 - chance) * (1 / len(new) + 2 / len(old)))
        least = _FEWEST_RENUMBERED if has_id and not ids else _FEWEST_SEEN
        if not found and seen.mean() > chance + noise + least:
            by_chance = f", where chance would give {percent(chance)}" if chance else ""
            found.append(Seen(seen, [], f"{share(seen)} repeat a training row{by_chance}"))
    groups = list(old.group_columns)
    if groups and scores.quoted.whole_groups and not set(groups) & set(rows.absent):
        seen = matching(groups, options.group_pattern)[0]
        words = f"have a {code(old.group)} that training had, and the promise was for new ones"
        found.append(Seen(seen, groups, f"{share(seen)} {words}"))
    if old.time and old.time not in rows.absent:
        seen = (new[old.time] < old.frame[old.time].max()).to_numpy()
        words = "are earlier than the end of training, and the promise was for later ones"
        found.append(Seen(seen, [old.time], f"{share(seen)} {words}"))
    return [each for each in found if each.rows.any()]
