"""A metric, and the predictions that it scores."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np

from cvreport.arrays import Array, Floats, Ints
from cvreport.table.options import Task
from cvreport.table.table import Table


@dataclass(frozen=True)
class Outputs:
    """What a model said about some rows. Columns follow the table's one class list."""

    value: Array  # the predicted number or class
    proba: Floats | None = None
    decision: Floats | None = None  # for two classes, one score that rises with the second

    def take(self, rows: Ints | slice) -> Outputs:
        return Outputs(
            self.value[rows],
            None if self.proba is None else self.proba[rows],
            None if self.decision is None else self.decision[rows],
        )


def likeliest(proba: Floats, positive: int | None) -> Ints:
    """Each row's class. Of two, a tie goes against the positive one, whatever its name."""
    labels: Ints = 1 - proba[:, ::-1].argmax(1) if positive == 0 else proba.argmax(1)
    return labels


@dataclass(frozen=True)
class Outcomes:
    """Outputs beside the truth."""

    said: Outputs
    truth: Array
    weights: Floats
    classes: int = 0
    positive: int | None = None

    @staticmethod
    def of(table: Table, rows: Ints, said: Outputs) -> Outcomes:
        weights = np.ones(len(rows)) if table.weights is None else table.weights[rows]
        return Outcomes(said, table.y[rows], weights, len(table.classes), table.positive)

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Ints | slice) -> Outcomes:
        return replace(
            self, said=self.said.take(rows), truth=self.truth[rows], weights=self.weights[rows]
        )


class Formula(Protocol):
    """NaN stands for a score that is not defined."""

    def each(self, outcomes: Outcomes, parts: Ints, count: int) -> Floats:
        """The score of each of `count` parts, given each outcome's part."""

    def reweighted(self, outcomes: Outcomes, parts: Ints, multiples: Floats) -> Floats:
        """The pooled score for each row of `multiples`, which says how often each part counts."""


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    task: Task
    formula: Formula
    # The range decides the direction and the shape of the interval.
    scale: Literal["share", "correlation", "r2", "loss", "unbounded"]
    needs: Literal["value", "proba", "ranking"] = "value"
    undefined_when: str = "the test rows carry no weight"
    # How many rows really bear on the score; no interval is narrower than they allow.
    evidence: Callable[[Outcomes], float] = len
    row_loss: Callable[[Outcomes], Floats] | None = None  # where a few rows could dominate
    gloss: str = ""  # what a {value}, or that {share}, means for the {target} or {positive} class

    @property
    def sign(self) -> int:
        """1 when higher is better, -1 when lower is."""
        return -1 if self.scale == "loss" else 1

    def obstacle(self, said: Outputs) -> str:
        if self.needs == "proba" and said.proba is None:
            return "the model gives no probabilities"
        if self.needs == "ranking" and said.proba is None and said.decision is None:
            return "the model gives neither probabilities nor decision scores"
        return ""

    def why_undefined(self, outcomes: Outcomes) -> str:
        said = outcomes.said
        if not outcomes.classes and (low := np.count_nonzero(said.value <= 0)):
            raised = replace(outcomes, said=Outputs(np.maximum(said.value, 1e-9)))
            if not np.isnan(self.pooled(raised)):
                return f"it has no value for a prediction below 0, and the model makes {low:,}"
        if outcomes.classes and said.proba is None:
            even = np.full((len(outcomes), outcomes.classes), 1 / outcomes.classes)
            if not np.isnan(self.pooled(replace(outcomes, said=replace(said, proba=even)))):
                return self.obstacle(said) or "the model gives no probabilities"
        return self.obstacle(said) or self.undefined_when

    def each(self, outcomes: Outcomes, parts: Ints, count: int) -> Floats:
        if self.obstacle(outcomes.said):
            return np.full(count, np.nan)
        with np.errstate(all="ignore"):
            return _finite(self.formula.each(outcomes, parts, count))

    def pooled(self, outcomes: Outcomes) -> float:
        return float(self.each(outcomes, np.zeros(len(outcomes), dtype=np.intp), 1)[0])

    def reweighted(self, outcomes: Outcomes, parts: Ints, multiples: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return _finite(self.formula.reweighted(outcomes, parts, multiples))


def _finite(scores: Floats) -> Floats:
    return np.where(np.isfinite(scores), scores, np.nan)
