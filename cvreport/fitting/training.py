"""One model fitted on some rows, and what it predicts for others."""

from __future__ import annotations

import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import parallel_config
from scipy.special import expit, softmax

from cvreport.arrays import Array, Floats, Ints
from cvreport.data.table import Table
from cvreport.fitting import libraries
from cvreport.fitting.calibrating import Calibrator, calibrated
from cvreport.fitting.failures import FitError
from cvreport.fitting.learner import Learner
from cvreport.fitting.parameters import number_labels
from cvreport.fitting.preprocessing import Encoder
from cvreport.fitting.presets import MODEL_TYPES
from cvreport.metrics.metric import Prediction

_LOWEST_SCORE = -1e300  # for a class that the training rows lack
_MOST_NEWTON_COEFFICIENTS = 1000
_ROUNDING = 1e-3  # of a probability


@dataclass(frozen=True, kw_only=True)
class Fitted:
    encoder: Encoder | None
    transformers: tuple[Any, ...]
    estimator: Any
    classes: int
    seen: Ints  # the classes among the training rows, in the estimator's order
    labels: Array  # and what it calls them
    one_call: str | None  # the method that gives all of its outputs, where one does
    calibrator: Calibrator | None = None
    log_shift: float | None = None  # it learnt the logarithm of the target plus this

    def predict(self, encoded: Any) -> Prediction:
        rows = encoded.shape[0] if hasattr(encoded, "shape") else len(encoded)
        for transformer in self.transformers:
            encoded = transformer.transform(encoded)
        return self.finished(self.outputs(encoded), rows)

    def outputs(self, transformed: Any) -> Prediction:
        """The estimator's own, with classes in its order."""
        if self.classes:
            return self._classify(transformed)
        return Prediction(np.ravel(self.estimator.predict(transformed)).astype(float))

    def finished(self, outputs: Prediction, rows: int) -> Prediction:
        if self.classes:
            predicted = self._aligned(_checked(outputs, rows, len(self.seen)))
            return calibrated(predicted, self.calibrator) if self.calibrator else predicted
        shift = self.log_shift
        return _checked(
            outputs if shift is None else Prediction(np.exp(outputs.value) - shift), rows
        )

    def _classify(self, encoded: Any) -> Prediction:
        model, one_call = self.estimator, self.one_call if len(self.seen) > 1 else None
        if one_call == "predict_proba":
            proba = model.predict_proba(encoded)
            return Prediction(proba.argmax(1), proba)
        if one_call == "decision_function":
            return from_logits(model.decision_function(encoded))
        proba, decision = (
            np.asarray(getattr(model, method)(encoded)) if hasattr(model, method) else None
            for method in ("predict_proba", "decision_function")
        )
        is_label = np.ravel(model.predict(encoded))[:, None] == self.labels
        if not is_label.any(1).all():
            raise FitError("it predicted a label that it was not trained on")
        return Prediction(is_label.argmax(1), proba, decision)

    def _aligned(self, predicted: Prediction) -> Prediction:
        if np.array_equal(self.seen, np.arange(self.classes)):
            return predicted
        decision = predicted.decision
        if len(self.seen) == self.classes == 2:  # the other way round
            proba = None if predicted.proba is None else predicted.proba[:, ::-1]
            return Prediction(
                self.seen[predicted.value], proba, None if decision is None else -decision
            )
        if len(self.seen) == 1:
            certain = np.eye(self.classes)[self.seen[predicted.value]]
            if decision is not None:
                decision = (certain[:, 1] if self.classes == 2 else certain) * 100 - 50
            return Prediction(
                self.seen[predicted.value], None if predicted.proba is None else certain, decision
            )
        if decision is not None and decision.ndim == 1:
            decision = np.column_stack([-decision, decision])
        return Prediction(
            self.seen[predicted.value],
            self._widened(predicted.proba, 0),
            self._widened(decision, _LOWEST_SCORE),
        )

    def _widened(self, scores: Floats | None, absent: float) -> Floats | None:
        if scores is None:
            return None
        wide = np.full((len(scores), self.classes), float(absent))
        wide[:, self.seen] = scores
        return wide


def _checked(predicted: Prediction, rows: int, classes: int = 0) -> Prediction:
    """Refuses what no metric could score rightly, and gives decision scores their one shape."""
    proba, decision = predicted.proba, predicted.decision
    if any(len(part) != rows for part in (predicted.value, proba, decision) if part is not None):
        raise FitError("it did not give one prediction for each row")
    if not all(np.isfinite(part).all() for part in (predicted.value, proba) if part is not None):
        raise FitError("it predicted NaN or infinity")
    if proba is not None and classes > 1:
        if proba.shape != (rows, classes):
            raise FitError("`predict_proba` did not give one column for each class")
        if proba.min() < -_ROUNDING or np.abs(np.einsum("rc->r", proba) - 1).max() > _ROUNDING:
            raise FitError("its probabilities are not from 0 to 1, with a sum of 1 in each row")
    if decision is None:
        return predicted
    if np.isnan(decision).any():
        raise FitError("its decision scores hold NaN")
    decision = np.nan_to_num(decision, posinf=-_LOWEST_SCORE, neginf=_LOWEST_SCORE)
    if classes == 2 and decision.shape[1:] in ((1,), (2,)):
        decision = np.diff(decision)[:, 0] if decision.shape[1] == 2 else decision[:, 0]
    if classes > 1 and decision.shape[1:] != (() if classes == 2 else (classes,)):
        raise FitError("`decision_function` did not give one score for each class")
    return replace(predicted, decision=decision)


def from_logits(logits: Floats) -> Prediction:
    if logits.ndim > 1:
        return Prediction(logits.argmax(1), softmax(logits, axis=1), logits)
    second = expit(logits)
    return Prediction((logits > 0).astype(int), np.column_stack([1 - second, second]), logits)


class Prepared(NamedTuple):
    """All of a fit but the estimator's own."""

    unfitted: Fitted
    features: Any
    target: Any
    weights: dict[str, Floats]  # by the name of the argument


def fit(
    learner: Learner,
    setting: int,
    encoder: Encoder | None,
    encoded: Any,
    table: Table,
    rows: Ints,
    threads: int = 1,
) -> Fitted:
    """Fit on `encoded`, which holds the table's `rows`."""
    with parallel_config("threading", n_jobs=threads):
        made, features, target, weights = prepared(
            learner, setting, encoder, encoded, table, rows, threads
        )
        made.estimator.fit(features, target, **weights)
    return made


def prepared(
    learner: Learner,
    setting: int,
    encoder: Encoder | None,
    encoded: Any,
    table: Table,
    rows: Ints,
    threads: int,
) -> Prepared:
    *steps, estimator = chain = copy.deepcopy(learner.chains[setting])
    y, seen, labels = _targets(learner, chain, table, rows)
    if learner.given and hasattr(encoded, "iloc"):
        y = pd.Series(y, encoded.index, name=table.target)
    for part in (part for link in chain for part in libraries.with_nested(link)):
        libraries.limit_threads(part, threads)
        # One-vs-one scores cannot rank rows. A stack may keep them, as they are only its inputs.
        if hasattr(part, "decision_function_shape") and not hasattr(estimator, "stack_method"):
            part.decision_function_shape = "ovr"
    for booster in learner.boosters(chain):
        libraries.announce_categories(booster, tuple(encoded.select_dtypes("category")))
    weights = {}
    if learner.weight_argument and table.weights is not None:
        weights[learner.weight_argument] = table.weights[rows]
    for step in steps:
        if hasattr(step, "fit_resample"):
            encoded, y = step.fit_resample(encoded, y)
        elif hasattr(step, "fit_transform"):
            encoded = step.fit_transform(encoded, y)
        else:
            step.fit(encoded, y)
            encoded = step.transform(encoded)
    if learner.chooses_solver:
        coefficients = np.shape(encoded)[1] * (len(seen) if len(seen) > 2 else 1)
        _suit_solver(estimator, coefficients, "text" in learner.kinds.values())
    unfitted = Fitted(
        encoder=encoder,
        transformers=tuple(step for step in steps if not hasattr(step, "fit_resample")),
        estimator=estimator,
        classes=len(table.classes),
        seen=seen,
        labels=labels,
        log_shift=learner.log_shift,
        one_call=MODEL_TYPES[learner.preset].one_call
        if learner.preset
        else libraries.one_call(estimator),
    )
    return Prepared(unfitted, encoded, y, weights)


def _targets(
    learner: Learner, chain: tuple[Any, ...], table: Table, rows: Ints
) -> tuple[Array, Ints, Array]:
    """The target as the estimator gets it, with the classes in it and their names there."""
    y = table.y[rows]
    if not table.classes:
        y = y if learner.log_shift is None else np.log(y + learner.log_shift)
        return y, np.arange(0), np.arange(0)
    seen = np.flatnonzero(np.bincount(y))
    if learner.given:
        seen = seen[np.argsort(table.labels[seen])]
        return table.labels[y], seen, table.labels[seen]
    if table.positive == 0:
        seen = seen[::-1]  # scorers, thresholds and `scale_pos_weight` take 1 for positive
    for link in chain:
        number_labels(link, table, seen)
    numbers = np.zeros(len(table.classes), dtype=int)
    numbers[seen] = np.arange(len(seen))
    return numbers[y], seen, numbers[seen]


def _suit_solver(logistic: Any, coefficients: int, has_words: bool) -> None:
    """Newton's method holds the square of the coefficients, and steps may have made many."""
    if logistic.solver == "newton-cholesky" and coefficients > _MOST_NEWTON_COEFFICIENTS:
        logistic.solver = "newton-cg" if has_words else "lbfgs"
        if logistic.max_iter == type(logistic)().max_iter:
            logistic.max_iter = 5000
