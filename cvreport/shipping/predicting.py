"""`cvreport predict`: a saved model's predictions for a file."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cvreport.arrays import Array
from cvreport.data.reading.later import read_later
from cvreport.errors import Problem, Refused, refusal
from cvreport.metrics.metric import Prediction
from cvreport.report.folder import refusing_on_failure
from cvreport.report.sheets import field, fields_of, id_heading, lines_of, numbers
from cvreport.shipping.files import load_model, write_whole
from cvreport.shipping.forecaster import Forecaster
from cvreport.shipping.inputs import Sensitivity, find_faults, predicted_by
from cvreport.shipping.model import Model
from cvreport.stats.ranges import RangeRule
from cvreport.words import code, count

_ROWS_AT_ONCE = 100_000
_OUR_HEADER = re.compile(
    rb'([^,\n]*,|"[^\n]*",|[^\n]*,step,)?prediction(,("?probability.*|decision|low,high))?\n'
)


def predict_file(
    saved: Path, data: Path | None, out: Path, settings: Mapping[str, Any], force: bool
) -> list[str]:
    """Write the predictions, and return the sentences to print about them."""
    _check_out(out, data)
    model = load_model(saved)
    if isinstance(model, Forecaster):
        return _forecast_file(model, data, out, settings, force)
    if data is None:
        raise refusal("give the table to predict: `cvreport predict MODEL DATA`.")
    rules, row_id = model.column_rules, model.recipe.get("id")
    layout = {"target": "", **model.recipe.get("layout", {}), **settings}
    rows = read_later(data, rules, layout, row_id)
    with threadpool_limits(1):  # many small predictions, which threads only slow
        faults = find_faults(model, rows, Sensitivity(model, rows.frame, model.profiles))
    stops = [f for f in faults if f.column in rows.absent or (f.is_broken and f.stops_predicting)]
    if stops and not force:
        remedy = "Give --force to predict all the same."
        texts = (f"{code(f.column)} {f.detail}" if f.detail else f.message for f in stops)
        raise Refused(*(Problem(f"{text} {remedy}", where=str(data)) for text in texts))
    made = predicted_by(model, rows.frame)
    columns = _columns(model, made)
    if row_id and rows.ids is not None:
        columns = {id_heading(row_id, list(columns)): fields_of(rows.ids), **columns}
    elif rows.lines[-1] - rows.lines[0] >= len(rows.lines):  # rows cannot be matched by their order
        columns = {"line": rows.lines, **columns}
    write_whole(out, _csv(columns))
    said = [*rows.notes, *(each.message for each in faults)]
    if row_id and rows.ids is None:
        said.append(f"The file has no {code(row_id)}, so the predictions have no ID.")
    flagged = f", and flagged {columns['decision'].sum():,}" if "decision" in columns else ""
    return [*said, f"Predicted {count(len(rows.frame), 'row')}{flagged}. Wrote {out}"]


def _forecast_file(
    model: Forecaster, data: Path | None, out: Path, settings: Mapping[str, Any], force: bool
) -> list[str]:
    try:
        made, said = model.forecast(model.read(data, settings) if data else None, force)
    except Refused as refused:
        where = str(data or "")
        raise Refused(
            *(Problem(each.message, where=each.where or where) for each in refused.problems)
        ) from None
    naming = len(model.history.group_columns) + 1
    columns: dict[str, Array] = {}
    for place, (name, column) in enumerate(made.items()):
        if place < naming:
            columns[id_heading(name, [*made.columns[naming:]])] = np.array(
                [*map(field, _texts(column))], dtype=object
            )
        else:
            columns[name] = column.to_numpy()
    write_whole(out, _csv(columns))
    return [*said[:-1], f"{said[-1]} Wrote {out}"]


def _texts(column: pd.Series) -> list[str]:
    return (
        [f"{each:.15g}" for each in column]
        if column.dtype.kind == "f"
        else list(column.astype(str))
    )


def _check_out(out: Path, data: Path | None) -> None:
    if out.suffix.lower() in (".parquet", ".xlsx", ".xls", ".gz", ".json"):
        raise Refused(Problem("the predictions are CSV. End the name in .csv.", where=str(out)))
    with refusing_on_failure(out):
        if out.exists():
            with out.open("rb") as file:
                is_ours = _OUR_HEADER.fullmatch(file.readline(100_000))
            if not is_ours or (data and data.exists() and out.samefile(data)):
                message = (
                    "`predict` did not write this file, and would replace it. Choose another --out."
                )
                raise Refused(Problem(message, where=str(out)))


def _columns(model: Model, made: Prediction) -> dict[str, Array]:
    recipe = model.recipe
    if not (classes := recipe["classes"]):
        ends = RangeRule(**recipe["range"]).around(made.value) if recipe.get("range") else ()
        return {"prediction": made.value, **dict(zip(("low", "high"), ends, strict=False))}
    flags = recipe.get("decision") and model.flags(made)
    positive = recipe["positive"]
    value = made.value
    if flags is not None and positive is not None:
        value = np.where(flags, positive, 1 - positive)
    columns: dict[str, Array] = {
        "prediction": np.array([*map(field, classes)], dtype=object)[value]
    }
    if made.proba is not None and positive is not None:
        columns["probability"] = made.proba[:, positive]
    elif made.proba is not None:
        columns["probability"] = made.proba[np.arange(len(value)), value]
        columns |= {
            field(f"probability_{name}"): each
            for name, each in zip(classes, made.proba.T, strict=True)
        }
    return columns if flags is None else columns | {"decision": flags.astype(int)}


def _csv(columns: dict[str, Array]) -> Iterator[bytes]:
    yield f"{','.join(columns)}\n".encode()
    for start in range(0, len(columns["prediction"]), _ROWS_AT_ONCE):
        pieces = (each[start : start + _ROWS_AT_ONCE] for each in columns.values())
        yield lines_of(
            *(each.tolist() if each.dtype == object else numbers(each) for each in pieces)
        )
