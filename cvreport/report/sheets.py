"""`folds.csv` and `predictions.csv`, written piece by piece because they can be very long."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from cvreport import limits
from cvreport.arrays import Array
from cvreport.data.reading.rules import Cells, RawColumn, cells_of
from cvreport.metrics import sums
from cvreport.metrics.metric import LabelledPrediction
from cvreport.splits.strategy import unused_name
from cvreport.stats.estimates import Estimate, ModelScores
from cvreport.stats.scores import Scores

FOLD_COLUMNS = (
    "strategy",
    "model",
    "split",
    "train_rows",
    "test_rows",
    "metric",
    "train",
    "test",
    "status",
)
PREDICTION_COLUMNS = ("strategy", "model", "split", "row", "line", "truth", "prediction")


def field(text: str) -> str:
    """A user's word as a cell that no spreadsheet takes for a formula."""
    if re.match(r"\s*[=+\-@]|[\t\r]", text) and not re.fullmatch(r"[-+]?[\d.]+", text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def numbers(values: Array) -> list[str]:
    return [repr(value) if value == value else "" for value in values.tolist()]


def _statuses(score: ModelScores, estimate: Estimate) -> Array:
    statuses: Array = np.array(["ok", "undefined"], dtype=object)[
        np.isnan(estimate.folds).astype(int)
    ]
    statuses[list(score.held_out.errors)] = "failed"
    return statuses


def folds_frame(scores: Scores) -> pd.DataFrame:
    frames = []
    for score in scores.all:
        splits = score.resampling.splits
        start = (
            score.resampling.name,
            score.model,
            np.arange(len(splits)) + 1,
            splits.train_sizes,
            splits.test.sizes,
        )
        for name, estimate in score.estimates.items():
            values = (
                *start,
                name,
                estimate.train_folds,
                estimate.folds,
                _statuses(score, estimate),
            )
            frames.append(pd.DataFrame(dict(zip(FOLD_COLUMNS, values, strict=True))))
    return pd.concat(frames, ignore_index=True)


def folds_csv(scores: Scores, is_whole: bool) -> Iterator[bytes]:
    yield f"{','.join(FOLD_COLUMNS)}\n".encode()
    some = slice(None if is_whole else limits.LISTED_SPLITS)
    for score in scores.all:
        splits, who = (
            score.resampling.splits,
            f"{field(score.resampling.name)},{field(score.model)}",
        )
        sizes = zip(
            splits.train_sizes[some].tolist(), splits.test.sizes[some].tolist(), strict=True
        )
        starts = [f"{who},{number},{train},{test}" for number, (train, test) in enumerate(sizes, 1)]
        for name, estimate in score.estimates.items():
            rest = (
                numbers(estimate.train_folds[some]),
                numbers(estimate.folds[some]),
                _statuses(score, estimate)[some].tolist(),
            )
            yield lines_of(starts, [name] * len(starts), *rest)


def predictions_csv(scores: Scores) -> Iterator[bytes]:
    table = scores.table
    labels = np.array([field(label) for label in table.classes], dtype=object)
    shares = [field(f"probability_{label}") for label in table.classes]
    ids = {}
    if table.id:
        ids[id_heading(table.id, [*PREDICTION_COLUMNS, *shares, "error"])] = fields_of(
            cells_of(table.frame[table.id])
        )
    yield f"{','.join([*PREDICTION_COLUMNS, *shares, 'error', *ids])}\n".encode()
    for score in scores.all:
        tests, who = (
            score.resampling.splits.test,
            f"{field(score.resampling.name)},{field(score.model)}",
        )
        owners = tests.owners
        working = np.flatnonzero(~np.isin(owners, list(score.held_out.errors)))
        for start in range(0, len(working), 200_000):
            some = working[start : start + 200_000]
            rows, labelled = tests.rows[some], score.labelled.take(some)
            places = map(
                numbers,
                (
                    owners[some] + 1,
                    table.provenance.positions[rows] + 1,
                    table.provenance.lines[rows],
                ),
            )
            values = (
                labels[v].tolist() if table.classes else numbers(v)
                for v in (labelled.truth, labelled.predicted.value)
            )
            proba = labelled.predicted.proba
            proba = np.full((len(rows), len(labels)), np.nan) if proba is None else proba
            figures = map(numbers, (*proba.T, _errors(labelled)))
            named = (each[rows].tolist() for each in ids.values())
            yield lines_of([who] * len(rows), *places, *values, *figures, *named)


def _errors(labelled: LabelledPrediction) -> Array:
    """The size of the miss, or the probability that was not given to the true class."""
    predicted = labelled.predicted
    if predicted.proba is not None:
        return 1 - predicted.proba[np.arange(len(labelled)), labelled.truth]
    return 1 - sums.is_correct(labelled) if labelled.classes else sums.absolute_error(labelled)


def id_heading(name: str, others: list[str]) -> str:
    return field(unused_name(name, others))


def fields_of(column: RawColumn) -> Array:
    cells = column if isinstance(column, Cells) else cells_of(pd.Series(column))
    # IDs are many and seldom need quoting, so one search looks at them all.
    joined = "\0" + "\0".join(cells.texts)
    texts = (
        [*map(field, cells.texts)] if re.search(r'\0[\s=+\-@]|[",;\t\r\n]', joined) else cells.texts
    )
    fields: Array = np.array(texts, dtype=object)[cells.codes]
    return fields


def lines_of(*columns: list[str]) -> bytes:
    return ("\n".join(map(",".join, zip(*columns, strict=True))) + "\n").encode()
