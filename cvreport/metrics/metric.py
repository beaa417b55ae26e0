"""A metric, and the predictions that it scores."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np

from cvreport.arrays import Array, Floats, Ints
from cvreport.data.options import Task
from cvreport.data.table import Table


@dataclass(frozen=True)
class Prediction:
    """What a model predicted for some rows. Columns follow the table's one class list."""

    value: Array  # the predicted number or class
    proba: Floats | None = None
    decision: Floats | None = None  # for two classes, one score that rises with the second
    # In a forecast, the mean absolute and squared change over one season, up to its origin.
    scale: Floats | None = None

    @staticmethod
    def joined(parts: Sequence[Prediction]) -> Prediction:
        given = (name for name, array in vars(parts[0]).items() if array is not None)
        return Prediction(**{n: np.concatenate([getattr(p, n) for p in parts]) for n in given})

    def take(self, rows: Ints | slice) -> Prediction:
        return Prediction(**{n: each[rows] for n, each in vars(self).items() if each is not None})


def with_threshold(
    predicted: Prediction, threshold: float | None, positive: int | None
) -> Prediction:
    if threshold is None or positive is None or predicted.proba is None:
        return predicted
    is_positive = predicted.proba[:, positive] >= threshold
    return replace(predicted, value=np.where(is_positive, positive, 1 - positive))


def likeliest(proba: Floats, positive: int | None) -> Ints:
    """Each row's class. Of two, a tie goes against the positive one, whatever its name."""
    labels: Ints = 1 - proba[:, ::-1].argmax(1) if positive == 0 else proba.argmax(1)
    return labels


@dataclass(frozen=True)
class LabelledPrediction:
    """Predictions beside the truth."""

    predicted: Prediction
    truth: Array
    weights: Floats
    classes: int = 0
    positive: int | None = None
    rows: Ints | None = None  # in the table

    @staticmethod
    def of(table: Table, rows: Ints, predicted: Prediction) -> LabelledPrediction:
        weights = np.ones(len(rows)) if table.weights is None else table.weights[rows]
        return LabelledPrediction(
            predicted, table.y[rows], weights, len(table.classes), table.positive, rows
        )

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Ints | slice) -> LabelledPrediction:
        return replace(
            self,
            predicted=self.predicted.take(rows),
            truth=self.truth[rows],
            weights=self.weights[rows],
            rows=None if self.rows is None else self.rows[rows],
        )


class Formula(Protocol):
    """NaN stands for a score that is not defined."""

    def each(self, labelled: LabelledPrediction, parts: Ints, count: int) -> Floats:
        """The score of each of `count` parts, given each outcome's part."""

    def reweighted(self, labelled: LabelledPrediction, parts: Ints, multiples: Floats) -> Floats:
        """The pooled score for each row of `multiples`, which says how often each part counts."""


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    task: Task
    formula: Formula
    # The range decides the direction and the shape of the interval.
    scale: Literal["share", "correlation", "r2", "loss", "unbounded"]
    needs: Literal["value", "proba", "ranking", "scale"] = "value"
    undefined_when: str = "the test rows carry no weight"
    # How many rows really bear on the score; no interval is narrower than they allow.
    effective_n: Callable[[LabelledPrediction], float] = len
    # Set where a few rows could dominate the score.
    row_loss: Callable[[LabelledPrediction], Floats] | None = None
    gloss: str = ""  # what a {value}, or that {share}, means for the {target} or {positive} class
    perfect: float | None = None  # the best possible score, where the scale does not say
    lower_is_better: bool = False
    is_total: bool = False  # it grows with the number of rows
    ideal: float | None = None  # where neither higher nor lower is better
    unit: str | None = None  # set where it is in the target's unit, which may have no name

    @property
    def sign(self) -> int:
        """1 when higher is better, -1 when lower is."""
        return -1 if self.scale == "loss" or self.lower_is_better else 1

    def obstacle(self, predicted: Prediction) -> str:
        if self.needs == "proba" and predicted.proba is None:
            return "the model gives no probabilities"
        if self.needs == "scale" and predicted.scale is None:
            return "the predictions are no forecasts"
        if self.needs == "ranking" and predicted.proba is None and predicted.decision is None:
            return "the model gives neither probabilities nor decision scores"
        return ""

    def why_undefined(self, labelled: LabelledPrediction) -> str:
        predicted = labelled.predicted
        if not labelled.classes and (low := np.count_nonzero(predicted.value <= 0)):
            raised = replace(
                labelled, predicted=replace(predicted, value=np.maximum(predicted.value, 1e-9))
            )
            if not np.isnan(self.pooled(raised)):
                return (
                    f"it has no value for a prediction of 0 or below, and the model makes {low:,}"
                )
        if labelled.classes and predicted.proba is None:
            even = np.full((len(labelled), labelled.classes), 1 / labelled.classes)
            if not np.isnan(
                self.pooled(replace(labelled, predicted=replace(predicted, proba=even)))
            ):
                return self.obstacle(predicted) or "the model gives no probabilities"
        return self.obstacle(predicted) or self.undefined_when

    def each(self, labelled: LabelledPrediction, parts: Ints, count: int) -> Floats:
        if self.obstacle(labelled.predicted):
            return np.full(count, np.nan)
        with np.errstate(all="ignore"):
            return _finite(self.formula.each(labelled, parts, count))

    def pooled(self, labelled: LabelledPrediction) -> float:
        return float(self.each(labelled, np.zeros(len(labelled), dtype=np.intp), 1)[0])

    def reweighted(self, labelled: LabelledPrediction, parts: Ints, multiples: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return _finite(self.formula.reweighted(labelled, parts, multiples))


def _finite(scores: Floats) -> Floats:
    return np.where(np.isfinite(scores), scores, np.nan)
