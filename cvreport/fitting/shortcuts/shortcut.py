"""The one interface to the shortcuts: when they apply, and what they predict."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cvreport.arrays import Floats, Mask
from cvreport.data.table import Table
from cvreport.fitting.learner import Learner
from cvreport.fitting.preprocessing import MOST_LEVELS, Columns
from cvreport.fitting.presets import BASELINE
from cvreport.fitting.shortcuts import solvers
from cvreport.fitting.shortcuts.design import Batch, Design, training_medians
from cvreport.fitting.training import from_logits
from cvreport.metrics.metric import Prediction, likeliest
from cvreport.splits.splits import Splits

_FEWEST_SPLITS = 31
_WIDEST = 400
_BATCH_CELLS = 1_000_000
_TOLERANCE = 1e-6
# The parameters that each shortcut reproduces.
_UNDERSTOOD: dict[str, set[str]] = {
    BASELINE: set(),
    "linear": set(),
    "ridge": {"alpha", "random_state"},
    "logistic": {"C", "alpha", "max_iter", "random_state"},
}


def understands(kind: str, params: Mapping[str, Any]) -> bool:
    """Whether a shortcut reproduces a model type, given the default preprocessing and no more."""
    are_numbers = all(isinstance(value, int | float) for value in params.values())
    return kind in _UNDERSTOOD and params.keys() <= _UNDERSTOOD[kind] and are_numbers


def applies(learner: Learner, table: Table, splits: Splits) -> bool:
    if len(splits) < _FEWEST_SPLITS or ((splits.listed or splits.repeats > 1) and not splits.drawn):
        return False
    return (
        learner.has_shortcut
        and (learner.preset != "logistic" or table.positive is not None)
        and table.weights is None
        and learner.width <= _WIDEST
        and max(Columns.of(table.frame.head(0), learner.features).levels, default=0) < MOST_LEVELS
    )


def agrees(solved: Prediction, real: Prediction) -> bool:
    pairs = [(solved.value, real.value), (solved.proba, real.proba)]
    if real.proba is None:
        pairs.append((solved.decision, real.decision))
    return all(
        ours is not None
        and np.allclose(ours, theirs, _TOLERANCE, _TOLERANCE * min(1, np.abs(theirs).max()))
        for ours, theirs in pairs
        if theirs is not None
    )


class Shortcut:
    def __init__(self, learner: Learner, columns: Columns, table: Table) -> None:
        self._guess, self._table, self._kind = learner.guess, table, learner.preset
        model = learner.chains[0][-1]
        self._strength = model.alpha if hasattr(model, "alpha") else 1 / getattr(model, "C", np.inf)
        self._design = Design.of(columns, len(table), independent=self._strength == 0)
        self._origin = 0 if table.classes else np.median(table.y)
        self._targets = np.eye(len(table.classes))[table.y] if table.classes else table.y[:, None]

    def solve(
        self, splits: Splits, predict_training: Mask
    ) -> tuple[Prediction, Mask, dict[int, Prediction]]:
        """Test outputs, the splits in doubt, and training outputs for those that ask."""
        matrix = self._design.matrix
        cells = max(matrix.shape[1] ** 2, len(matrix) * (self._kind == "logistic"), 16)
        size = max(8, _BATCH_CELLS // cells)
        scores, doubts, on_training = [], [], {}
        for start in range(0, len(splits), size):
            some = splits.take(np.arange(start, min(start + size, len(splits))))
            coefficients, doubtful = self._coefficients(Batch(self._design, some))
            owners = some.test.owners
            scores.append(np.einsum("rc,rck->rk", matrix[some.test.rows], coefficients[owners]))
            doubtful[owners[self._too_close_to_call(scores[-1])]] = True
            doubts.append(doubtful)
            for index in np.flatnonzero(
                predict_training[start : start + size] & ~doubtful
            ).tolist():
                known = np.einsum("rc,ck->rk", matrix[some.train(index)], coefficients[index])
                on_training[start + index] = self._outputs(known)
        return self._outputs(np.concatenate(scores)), np.concatenate(doubts), on_training

    def _coefficients(self, batch: Batch) -> tuple[Floats, Mask]:
        table = self._table
        if self._guess == "median":
            medians = training_medians(table.y, batch.splits) - self._origin
            return medians[:, None, None], np.zeros(len(medians), dtype=bool)
        if self._kind == "logistic":
            coefficients, doubtful = solvers.logistic(batch, table.y, self._strength)
        else:
            targets = self._targets - self._origin
            coefficients, doubtful = solvers.least_squares(batch, targets, self._strength)
        if table.classes and self._kind != BASELINE:
            class_counts = batch.products(self._design.matrix[:, :1], self._targets)[0]
            doubtful |= (class_counts == 0).any((1, 2))
        return coefficients, doubtful

    def _outputs(self, scores: Floats) -> Prediction:
        table = self._table
        if not table.classes:
            return Prediction(scores[:, 0] + self._origin)
        if self._kind == "ridge":  # its classifier regresses on -1 and 1
            margins = 2 * scores - 1
            return Prediction(
                scores.argmax(1), None, margins if table.positive is None else margins[:, 1]
            )
        if self._kind == BASELINE:
            return Prediction(likeliest(scores, table.positive), scores)
        return from_logits(scores[:, 0])

    def _too_close_to_call(self, scores: Floats) -> Mask:
        """Rows whose label could turn on rounding, and rows with no usable score."""
        broken: Mask = ~np.isfinite(scores.sum(1))
        if not self._table.classes or self._kind == BASELINE:
            return broken
        if self._kind == "ridge":
            margin = np.diff(np.sort(scores)[:, -2:]).ravel()
        else:
            margin = scores[:, 0] / 4
        close: Mask = np.abs(margin) < _TOLERANCE
        return broken | close
