"""From typed columns to a table: usable rows, in time order, with a role for each column."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from cvreport.arrays import Floats, Ints
from cvreport.data.columns import FEATURE_KEYS, with_real_names
from cvreport.data.coordinates import read_coordinates
from cvreport.data.groups import read_groups
from cvreport.data.identifiers import is_free_text, is_identifier
from cvreport.data.names import find_column
from cvreport.data.options import DatasetOptions
from cvreport.data.reading.reader import Sheet
from cvreport.data.table import Provenance, Table, is_date, is_text, renumbered
from cvreport.data.target import Target, TaskHint, read_target
from cvreport.errors import refusal
from cvreport.words import code, count, names

_FEWEST_ROWS = 4


def assign_roles(
    sheet: Sheet, options: DatasetOptions, hint: TaskHint, reserved: Mapping[str, str] = {}
) -> Table:
    """`reserved` says what the columns hold that can never be features, such as "folds"."""
    options = with_real_names(options, [*sheet.frame, *sheet.empty])
    frame, positions, notes = _usable_rows(sheet, options)
    lines, target = sheet.lines[positions], read_target(frame[options.target], options, hint)
    held = {found: what for name, what in reserved.items() if (found := find_column(name, frame))}
    if row_id := options.id and find_column(options.id, frame):
        held[row_id] = "IDs"
    features, ids, prose = _features(frame, options, held, sheet.index)
    kinds = {n: "text" for n in frame if n not in options.categorical and is_free_text(frame[n])}
    if not features and options.features is None:  # only text is left to learn from
        features = prose or tuple(name for name in ids if is_free_text(frame[name], words=2))
        kinds |= dict.fromkeys(features, "text")
        ids, prose = tuple(name for name in ids if name not in features), ()
    if not features and options.kinds:
        raise refusal(
            f"there are no values in {names(options.kinds)}. Choose another column.", "dataset"
        )
    kinds |= {name: kind for name, kind in options.kinds.items() if name in frame}
    if prose:
        notes.append(
            "Free text that is not listed under `text` is given only to models with "
            f"`preprocess: false`: {names(prose)}."
        )
    group, groups = read_groups(frame, options, features, lines)
    coordinates, map_unit, on_the_map = read_coordinates(frame, options, lines)
    return Table(
        frame=frame,
        target=options.target,
        features=features,
        kinds=kinds,
        steps=renumbered(frame[options.time].to_numpy()) if options.time else np.arange(len(frame)),
        group=group,
        groups=groups,
        group_columns=tuple(options.group),
        coordinates=coordinates,
        map_unit=map_unit,
        in_new_areas=bool(options.coordinates),
        id=row_id or None,
        unit=options.unit,
        time=options.time,
        ordered=options.time is not None,
        weight=options.weight,
        weights=_weights(frame[options.weight], lines, target) if options.weight else None,
        provenance=Provenance(
            positions=positions,
            lines=lines,
            rules=sheet.rules,
            notes=(*sheet.notes, *notes, *on_the_map),
            identifiers=ids,
            free_text=prose,
            reserved=held,
            excluded=tuple(options.exclude),
        ),
        **vars(target),
    )


def refuse_reserved(name: str, reserved: Mapping[str, str], *key: str | int) -> None:
    if name in reserved:
        message = f"{code(name)} holds the {reserved[name]}, so it cannot be a feature. Remove it."
        raise refusal(message, *key)


def _usable_rows(sheet: Sheet, options: DatasetOptions) -> tuple[pd.DataFrame, Ints, list[str]]:
    frame, notes = sheet.frame, []
    usable = np.ones(len(frame), dtype=bool)
    for name, role in options.roles:
        lacking = usable & frame[name].isna().to_numpy()
        usable &= ~lacking
        if lacking.any():
            notes.append(
                f"Left out {count(int(lacking.sum()), 'row')} with no {role} in {code(name)}."
            )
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


def _features(
    frame: pd.DataFrame,
    options: DatasetOptions,
    reserved: Mapping[str, str],
    index: Collection[str],
) -> tuple[tuple[str, ...], ...]:
    """The features, and the columns left out for being IDs and free text."""
    for key in FEATURE_KEYS:
        for name in getattr(options, key) or ():
            refuse_reserved(name, reserved, "dataset", key)
    if options.features is not None:
        listed = dict.fromkeys([*options.features, *options.kinds])
        return tuple(name for name in listed if name in frame), (), ()
    taken = {*dict(options.roles), *options.exclude, *reserved, *index} - options.kinds.keys()
    free = [name for name in frame if name not in taken]
    plain = [name for name in free if name not in options.kinds]
    prose = tuple(name for name in plain if is_free_text(frame[name]))
    ids = tuple(name for name in plain if name not in prose and is_identifier(name, frame[name]))
    left_out = {*prose, *ids}
    return tuple(name for name in free if name not in left_out), ids, prose
