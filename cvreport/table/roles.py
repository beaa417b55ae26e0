"""From typed columns to a table: usable rows, in time order, with a role for each column."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from cvreport.arrays import Floats, Ints
from cvreport.errors import refusal
from cvreport.table.columns import ROLES, with_real_names
from cvreport.table.identifiers import is_free_text, is_identifier
from cvreport.table.names import find_column
from cvreport.table.options import DatasetOptions
from cvreport.table.reading.reader import Sheet
from cvreport.table.table import Table, is_date, is_text, renumbered
from cvreport.table.target import Target, TaskHint, read_target
from cvreport.words import code, count, names

_FEWEST_ROWS = 4


def assign_roles(
    sheet: Sheet, options: DatasetOptions, hint: TaskHint, fold_columns: Collection[str] = ()
) -> Table:
    options = with_real_names(options, [*sheet.frame, *sheet.empty])
    frame, positions, notes = _usable_rows(sheet, options)
    lines = sheet.lines[positions]
    target = read_target(frame[options.target], options, hint)
    table = Table(
        frame=frame,
        target=options.target,
        task=target.task,
        y=target.y,
        classes=target.classes,
        positive=target.positive,
        positions=positions,
        lines=lines,
        features=(),
        steps=renumbered(frame[options.time].to_numpy()) if options.time else np.arange(len(frame)),
        group=options.group,
        groups=pd.factorize(frame[options.group], sort=True)[0] if options.group else None,
        time=options.time,
        ordered=options.time is not None,
        weight=options.weight,
        weights=_weights(frame[options.weight], lines, target) if options.weight else None,
        fold_columns=tuple(filter(None, (find_column(name, frame) for name in fold_columns))),
        rules=sheet.rules,
        notes=(*sheet.notes, *notes),
    )
    return _with_features(table, options, [*fold_columns, *sheet.index])


def refuse_fold_column(name: str, fold_columns: Collection[str], *key: str | int) -> None:
    if name in fold_columns:
        message = f"{code(name)} holds the folds, so it cannot be a feature. Remove it here."
        raise refusal(message, *key)


def _usable_rows(sheet: Sheet, options: DatasetOptions) -> tuple[pd.DataFrame, Ints, list[str]]:
    frame, notes = sheet.frame, []
    usable = np.ones(len(frame), dtype=bool)
    for role in ROLES:
        if name := getattr(options, role):
            lacking = usable & frame[name].isna().to_numpy()
            usable &= ~lacking
            if lacking.any():
                rows = count(int(lacking.sum()), "row")
                notes.append(f"Left out {rows} with no {role} in {code(name)}.")
    kept = np.flatnonzero(usable)
    if len(kept) < _FEWEST_ROWS:
        raise refusal(
            " ".join([f"the table has {count(len(kept), 'usable row')}.", *notes])
            + f" Cross-validation needs at least {_FEWEST_ROWS}.",
            "dataset",
            "path",
        )
    in_order = options.time is None or frame[options.time][usable].is_monotonic_increasing
    if not in_order:
        kept = kept[np.argsort(frame[options.time].to_numpy()[kept], kind="stable")]
        notes.append(f"Sorted the rows by {code(options.time)}.")
    if len(kept) < len(frame) or not in_order:
        frame = frame.take(kept).reset_index(drop=True)
        for name in frame.select_dtypes("category"):
            frame[name] = frame[name].cat.remove_unused_categories()
    return frame, kept, notes


def _weights(column: pd.Series, lines: Ints, target: Target) -> Floats:
    name = code(column.name)
    if is_text(column) or is_date(column):
        raise refusal(
            f"{name} does not hold numbers, so it cannot weigh rows.", "dataset", "weight"
        )
    weights: Floats = column.to_numpy(dtype=float)
    if weights.min() < 0:
        line = lines[weights.argmin()]
        raise refusal(f"{name} is negative on line {line}. Correct it.", "dataset", "weight")
    if not weights.any():
        raise refusal(f"{name} is 0 in every row. Choose another column.", "dataset", "weight")
    if target.classes and not (totals := np.bincount(target.y, weights)).all():
        label = code(target.classes[totals.argmin()])
        raise refusal(
            f"{name} is 0 in every row of class {label}. Correct it.", "dataset", "weight"
        )
    return weights


def _with_features(table: Table, options: DatasetOptions, reserved: Collection[str]) -> Table:
    frame = table.frame
    if options.features is not None:
        for position, name in enumerate(options.features):
            refuse_fold_column(name, table.fold_columns, "dataset", "features", position)
        table = replace(table, features=tuple(n for n in options.features if n in frame))
    else:
        taken = {getattr(options, role) for role in ROLES} | set(options.exclude)
        taken |= {find_column(name, frame) for name in reserved}
        free = [name for name in frame if name not in taken]
        prose = [name for name in free if is_free_text(frame[name])]
        ids = [name for name in free if name not in prose and is_identifier(name, frame[name])]
        left_out = {*prose, *ids}
        table = replace(
            table,
            features=tuple(name for name in free if name not in left_out),
            identifiers=tuple(ids),
            free_text=tuple(prose),
        )
    notes = list(table.notes)
    if table.free_text:
        notes.append(
            f"Free text is given only to models with `preprocess: false`: {names(table.free_text)}."
        )
    if dates := [name for name in table.features if is_date(frame[name])]:
        notes.append(
            "Each date among the features became numbers (days since 1970, month, weekday and "
            f"hour): {names(dates)}."
        )
    return replace(table, notes=tuple(notes))
