"""A forecaster's history, carried on by a later file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cvreport.arrays import Ints, Mask
from cvreport.data.groups import crossed
from cvreport.data.reading.later import LaterRows
from cvreport.data.table import Provenance, Table, is_text, joined
from cvreport.data.timeline import on_steps
from cvreport.errors import refusal
from cvreport.words import code, count, names

_OTHER_UNIT = 5  # times beyond all that training had


@dataclass(frozen=True)
class Continuation:
    """The history and the later rows. Only those have a line; the others have 0."""

    table: Table
    notes: tuple[str, ...] = ()

    @property
    def is_later(self) -> Mask:
        return self.table.provenance.lines > 0

    def with_rows(self, series: Ints, steps: Ints) -> "Continuation":
        """More at the end, which repeat their series' latest row."""
        table = self.table
        assert table.forecast and table.time and table.series is not None
        more = table.frame.take(table.panel.latest[series, -1])
        more = more.assign(
            **{table.time: table.forecast.frequency.times_of(steps), table.target: np.nan}
        )
        lines = np.append(table.provenance.lines, 0 * steps)
        frame = pd.concat([table.frame, more], ignore_index=True)
        steps = np.append(table.steps, steps)
        return replace(
            self, table=_table(table, frame, lines, steps, np.append(table.series, series))
        )


def _table(like: Table, frame: pd.DataFrame, lines: Ints, steps: Ints, series: Ints) -> Table:
    provenance = Provenance(np.arange(len(frame)), lines, like.provenance.rules)
    y = frame[like.target].to_numpy(dtype=float)
    return replace(like, frame=frame, y=y, steps=steps, series=series, provenance=provenance)


def continued(history: Table, rows: LaterRows) -> Continuation:
    """Where both have a value, the file's counts. The history ends where the file's values do."""
    assert history.forecast and history.time
    naming, size = [*history.group_columns, history.time], len(history)
    if lacking := [name for name in naming if name in rows.absent]:
        raise refusal(f"the table has no {names(lacking)}, so its rows have no place in a series.")
    if (is_unnamed := rows.frame[naming].isna().any(axis=1).to_numpy()).any():
        raise refusal(
            f"line {rows.lines[is_unnamed][0]:,} has no readable {names(naming, 'or')}. Fill it "
            "in, or remove it."
        )
    keys = (
        pd.concat([history.frame[n].astype(object), rows.frame[n].astype(object)])
        for n in history.group_columns
    )
    series = crossed(
        [np.zeros(size + len(rows.frame), dtype=int), *(pd.factorize(each)[0] for each in keys)]
    )
    order = np.argsort(rows.frame[history.time].to_numpy(), kind="stable")
    frame = rows.frame.take(order).reset_index(drop=True)
    later = on_steps(
        _table(history, frame, rows.lines[order], order, series[size:][order]),
        history.forecast.frequency,
    )
    assert later.series is not None
    has_value = ~np.isnan(later.y)
    end = int(later.steps[has_value].max() if has_value.any() else history.steps[-1])
    if end < 0 or not (has_value.any() or later.steps[0] > end):
        last = history.forecast.frequency.label(int(history.steps[-1]))
        raise refusal(
            f"line {later.provenance.lines[0]:,} is not after {last}, where the model's history "
            f"ends. Give later dates, or the {code(history.target)} up to the origin."
        )
    new = np.flatnonzero((has_value | (later.steps > end)) & (later.steps >= 0))
    passed = int((~has_value & (later.steps <= end)).sum())
    steps = np.append(history.steps, later.steps[new])
    series = np.append(series[:size], later.series[new])
    is_kept = ~pd.Series(series * (steps.max() + 1) + steps).duplicated(keep="last").to_numpy()
    is_kept[:size] &= history.steps <= end
    kept = np.flatnonzero(is_kept)[np.argsort(steps[is_kept], kind="stable")]
    frame = (
        pd.DataFrame({n: joined(c, later.frame[n].take(new)) for n, c in history.frame.items()})
        .take(kept)
        .reset_index(drop=True)
    )
    unused = (
        f"{count(passed, 'row')} with no {code(history.target)} got no forecast, since the table "
        f"has later values, up to {history.forecast.frequency.label(end)}."
    )
    lines = np.append(0 * history.steps, later.provenance.lines[new])[kept]
    return Continuation(
        _table(history, frame, lines, steps[kept], series[kept]),
        (*rows.notes, *later.provenance.notes, *([unused] if passed else [])),
    )


def faults_in(rows: LaterRows, history: Table) -> Mapping[str, str]:
    """By column: what makes it unlike training's."""
    found = dict.fromkeys(rows.faults, "is in another form than in training.")
    series = [rows.frame[name].astype(object) for name in history.group_columns] or 0 * rows.lines
    for name, column in rows.frame.items():
        old = history.frame[name]
        if name in found or name == history.time or not (filled := int(column.count())):
            continue
        if rows.unread.get(name, 0) > filled / 10:
            found[name] = f"has {count(rows.unread[name], 'cell')} that could not be read."
        elif (
            is_text(old)
            and not column.isin(old.cat.categories).any()
            and name not in history.group_columns
        ):
            found[name] = "has none of the values that it had in training."
        elif old.dtype.kind == "f" and name not in history.group_columns:
            usual, sizes = column.abs().groupby(series).median().dropna(), old.abs()
            least = sizes.min() / _OTHER_UNIT
            if usual.median() < least or usual.max() > sizes.max() * _OTHER_UNIT:
                found[name] = "lies far outside its training values, as if in another unit."
    return found
