"""A logistic regression on one column: the calibration slope and intercept, and Platt's scaling."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cvreport.arrays import Array, Floats, Ints
from cvreport.metrics.metric import LabelledPrediction

_MOST_STEPS = 50
_LEAST_SPREAD = 0.05  # of the logits, below which they count as constant


def expit(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def logits_of(proba: Floats) -> Floats:
    """A probability of 0 or 1 is taken as half as far from that as the nearest other."""
    proba = proba.astype(float)
    inner = proba[(proba > 0) & (proba < 1)]
    edge = max(np.minimum(inner, 1 - inner).min(initial=0.02) / 2, 1e-15)
    proba = proba.clip(edge, 1 - edge)
    return np.log(proba) - np.log1p(-proba)


@dataclass(frozen=True)
class Line:
    """For each part, the intercept and slope that turn `x` into the log odds of `y`."""

    x: Floats
    y: Array
    weights: Floats
    parts: Ints
    count: int
    fixed_slope: bool = False

    def sums(self, line: Floats) -> Floats:
        """The gradient and the curvature of the log likelihood."""
        proba = expit(line[self.parts, 0] + line[self.parts, 1] * self.x)
        miss, spread = self.weights * (self.y - proba), self.weights * proba * (1 - proba)
        terms = miss, miss * self.x, spread, spread * self.x, spread * self.x**2
        return np.column_stack([np.bincount(self.parts, term, self.count) for term in terms])

    def step(self, sums: Floats) -> Floats:
        first, second, a, b, c = sums.T
        if self.fixed_slope:
            return np.column_stack([first / a, 0 * a])
        steps: Floats = np.array([c * first - b * second, a * second - b * first]) / (a * c - b**2)
        return steps.T

    def solve(self) -> Floats:
        """NaN where `x` separates the classes, or does not vary."""
        line = np.tile([0.0, float(self.fixed_slope)], (self.count, 1))
        with np.errstate(all="ignore"):
            for _ in range(_MOST_STEPS):
                step = self.step(self.sums(line))
                line += step.clip(-1, 1) if self.fixed_slope else step
                if not (np.abs(step) > 1e-7).any():
                    break
        return np.where((np.abs(step) <= 1e-7).all(1, keepdims=True), line, np.nan)


@dataclass(frozen=True)
class Recalibration:
    """One term of the line from the model's logits to the truth; over many classes, the mean."""

    is_slope: bool = True
    fixed_slope: bool = False

    def _lines(self, labelled: LabelledPrediction, parts: Ints, count: int) -> Iterator[Line]:
        proba, positive = labelled.predicted.proba, labelled.positive
        assert proba is not None
        for label in range(labelled.classes) if positive is None else [positive]:
            x, y = logits_of(proba[:, label]), labelled.truth == label
            x = x if self.fixed_slope or x.std() > _LEAST_SPREAD else x * np.nan
            yield Line(x, y, labelled.weights, parts, count, self.fixed_slope)

    def each(self, labelled: LabelledPrediction, parts: Ints, count: int) -> Floats:
        lines = np.mean([each.solve() for each in self._lines(labelled, parts, count)], axis=0)
        terms: Floats = lines[:, int(self.is_slope)]
        return terms

    def reweighted(self, labelled: LabelledPrediction, parts: Ints, multiples: Floats) -> Floats:
        """By one Newton step from the fit to all rows."""
        count, moved = multiples.shape[1], []
        wholes = self._lines(labelled, 0 * parts, 1)
        for whole, by_part in zip(wholes, self._lines(labelled, parts, count), strict=True):
            line = whole.solve()
            moved.append(line + whole.step(multiples @ by_part.sums(line.repeat(count, axis=0))))
        terms: Floats = np.mean(moved, axis=0)[:, int(self.is_slope)]
        return terms
