"""One model fitted on some rows, and what it says about others."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config
from scipy.special import expit, softmax

from cvreport.arrays import Array, Floats, Ints
from cvreport.fitting import libraries
from cvreport.fitting.candidates import Candidate
from cvreport.fitting.encoding import Columns, Encoder, days_of
from cvreport.fitting.estimators import change, keyed_by_class, settings_of
from cvreport.fitting.failures import FitError
from cvreport.fitting.models import MODEL_TYPES
from cvreport.fitting.recipe import Recipe
from cvreport.metrics.metric import Outputs
from cvreport.table.reading.rules import ColumnRule
from cvreport.table.table import Table, is_date, is_text
from cvreport.table.target import find_class

_LOWEST_SCORE = -1e300  # for a class that the training rows lack
_MOST_NEWTON_COEFFICIENTS = 1000
_ROUNDING = 1e-3  # of a probability


@dataclass(frozen=True)
class Inputs:
    """A recipe's features, from which any rows can be handed to its model."""

    recipe: Recipe
    source: Any  # Columns, or a DataFrame under `preprocess: false`

    @staticmethod
    def of(recipe: Recipe, frame: pd.DataFrame, rules: Mapping[str, ColumnRule]) -> Inputs:
        if recipe.options.preprocess:
            return Inputs(recipe, Columns.of(frame, recipe.features))
        frame = frame[list(recipe.features)]
        if boosters := boosters_of(recipe.candidates[0].chain):
            return Inputs(recipe, _for_boosters(frame, boosters))
        return Inputs(recipe, frame.apply(lambda column: rules[column.name].as_declared(column)))

    def encoder(self, rows: Ints) -> Encoder | None:
        options = self.recipe.options
        return Encoder.fit(self.source, rows, options.scale) if options.preprocess else None

    def rows(self, rows: Ints, encoder: Encoder | None) -> Any:
        return encoder.transform(self.source, rows) if encoder else self.source.take(rows)


def boosters_of(chain: Sequence[Any]) -> list[Any]:
    """The estimators that would get the raw columns, and read categories themselves."""
    first = next(link for link in chain if not hasattr(link, "fit_resample"))
    return list(filter(libraries.reads_categories, libraries.first_readers(first)))


def _for_boosters(frame: pd.DataFrame, boosters: list[Any]) -> pd.DataFrame:
    """They reject dates and some punctuation in names, and CatBoost a missing category."""
    frame = frame.assign(**{n: days_of(frame[n]) for n in frame if is_date(frame[n])})
    if any(libraries.library_of(type(each)) == "catboost" for each in boosters):
        texts = [name for name in frame if is_text(frame[name])]
        frame = frame.assign(**{n: frame[n].cat.add_categories("").fillna("") for n in texts})
    names = [re.sub(r'[\[\]{}<>:",]', f"_{i}_", name) for i, name in enumerate(frame)]
    return frame.set_axis(names, axis=1)


@dataclass(frozen=True)
class Fitted:
    recipe: Recipe
    encoder: Encoder | None
    transformers: tuple[Any, ...]
    estimator: Any
    classes: int
    seen: Ints  # the classes among the training rows; the estimator numbers only these
    positive: int | None

    def outputs(self, encoded: Any) -> Outputs:
        rows = len(encoded)
        for transformer in self.transformers:
            encoded = transformer.transform(encoded)
        if not self.classes:
            return _checked(Outputs(np.ravel(self.estimator.predict(encoded)).astype(float)), rows)
        said = self._aligned(_checked(self._classify(encoded), rows, len(self.seen)))
        return with_threshold(said, self.recipe.options.threshold, self.positive)

    def _classify(self, encoded: Any) -> Outputs:
        model, kind = self.estimator, MODEL_TYPES.get(self.recipe.options.type)
        one_call = kind.one_call if kind and len(self.seen) > 1 else None
        if one_call == "predict_proba":
            proba = model.predict_proba(encoded)
            return Outputs(proba.argmax(1), proba)
        if one_call == "decision_function":
            return from_logits(model.decision_function(encoded))
        proba, decision = (
            np.asarray(getattr(model, method)(encoded)) if hasattr(model, method) else None
            for method in ("predict_proba", "decision_function")
        )
        value = np.ravel(model.predict(encoded))
        if not np.isin(value, np.arange(len(self.seen))).all():
            raise FitError("it predicted a label that it was not trained on")
        return Outputs(value.astype(int), proba, decision)

    def _aligned(self, said: Outputs) -> Outputs:
        if np.array_equal(self.seen, np.arange(self.classes)):
            return said
        decision = said.decision
        if len(self.seen) == self.classes:  # two classes, the other way round
            proba = None if said.proba is None else said.proba[:, ::-1]
            return Outputs(self.seen[said.value], proba, None if decision is None else -decision)
        if len(self.seen) == 1:
            certain = np.eye(self.classes)[self.seen[said.value]]
            if decision is not None:
                decision = (certain[:, 1] if self.classes == 2 else certain) * 100 - 50
            return Outputs(self.seen[said.value], None if said.proba is None else certain, decision)
        if decision is not None and decision.ndim == 1:
            decision = np.column_stack([-decision, decision])
        return Outputs(
            self.seen[said.value],
            self._widened(said.proba, 0),
            self._widened(decision, _LOWEST_SCORE),
        )

    def _widened(self, scores: Floats | None, absent: float) -> Floats | None:
        if scores is None:
            return None
        wide = np.full((len(scores), self.classes), float(absent))
        wide[:, self.seen] = scores
        return wide


def _checked(said: Outputs, rows: int, classes: int = 0) -> Outputs:
    """Refuses what no metric could score rightly, and gives decision scores their one shape."""
    proba, decision = said.proba, said.decision
    if any(len(part) != rows for part in (said.value, proba, decision) if part is not None):
        raise FitError("it did not give one prediction for each row")
    if not all(np.isfinite(part).all() for part in (said.value, proba) if part is not None):
        raise FitError("it predicted NaN or infinity")
    if proba is not None and classes > 1:
        if proba.shape != (rows, classes):
            raise FitError("`predict_proba` did not give one column for each class")
        if proba.min() < -_ROUNDING or np.abs(np.einsum("rc->r", proba) - 1).max() > _ROUNDING:
            raise FitError("its probabilities are not from 0 to 1, with a sum of 1 in each row")
    if decision is None:
        return said
    if np.isnan(decision).any():
        raise FitError("its decision scores hold NaN")
    decision = np.nan_to_num(decision, posinf=-_LOWEST_SCORE, neginf=_LOWEST_SCORE)
    if classes == 2 and decision.shape[1:] in ((1,), (2,)):
        decision = np.diff(decision)[:, 0] if decision.shape[1] == 2 else decision[:, 0]
    if classes > 1 and decision.shape[1:] != (() if classes == 2 else (classes,)):
        raise FitError("`decision_function` did not give one score for each class")
    return replace(said, decision=decision)


def from_logits(logits: Floats) -> Outputs:
    if logits.ndim > 1:
        return Outputs(logits.argmax(1), softmax(logits, axis=1), logits)
    second = expit(logits)
    return Outputs((logits > 0).astype(int), np.column_stack([1 - second, second]), logits)


def with_threshold(said: Outputs, threshold: float | None, positive: int | None) -> Outputs:
    if threshold is None or positive is None or said.proba is None:
        return said
    is_positive = said.proba[:, positive] >= threshold
    return replace(said, value=np.where(is_positive, positive, 1 - positive))


def fit(
    recipe: Recipe,
    candidate: Candidate,
    encoder: Encoder | None,
    encoded: Any,
    table: Table,
    rows: Ints,
    threads: int = 1,
) -> Fitted:
    """Fit on `encoded`, which holds the table's `rows`."""
    y: Array = table.y[rows]
    seen = np.flatnonzero(np.bincount(y)) if table.classes else np.arange(0)
    *steps, estimator = chain = copy.deepcopy(candidate.chain)
    if table.positive == 0:
        seen = seen[::-1]  # scorers, thresholds and `scale_pos_weight` take 1 for positive
    if not np.array_equal(seen, np.arange(len(table.classes))):
        y = (y[:, None] == seen).argmax(1)
    for part in chain:
        _adapt(part, table.classes, seen, threads)
    for booster in () if recipe.options.preprocess else boosters_of(chain):
        libraries.announce_categories(booster, tuple(encoded.select_dtypes("category")))
    weights = {}
    if recipe.weight_argument and table.weights is not None:
        weights[recipe.weight_argument] = table.weights[rows]
    with parallel_config("threading", n_jobs=threads):
        for step in steps:
            if hasattr(step, "fit_resample"):
                encoded, y = step.fit_resample(encoded, y)
            elif hasattr(step, "fit_transform"):
                encoded = step.fit_transform(encoded, y)
            else:
                step.fit(encoded, y)
                encoded = step.transform(encoded)
        if recipe.options.type == "logistic":
            _suit_solver(
                estimator, encoded, len(seen), {**recipe.options.params, **candidate.settings}
            )
        estimator.fit(encoded, y, **weights)
    transformers = tuple(step for step in steps if not hasattr(step, "fit_resample"))
    return Fitted(
        recipe, encoder, transformers, estimator, len(table.classes), seen, table.positive
    )


def _suit_solver(logistic: Any, matrix: Any, classes: int, given: Mapping[str, Any]) -> None:
    """Newton's method holds the square of the coefficients, and steps may have made many."""
    coefficients = np.shape(matrix)[1] * (classes if classes > 2 else 1)
    is_ours = "solver" not in given and logistic.solver == "newton-cholesky"
    if is_ours and coefficients > _MOST_NEWTON_COEFFICIENTS:
        logistic.set_params(solver="lbfgs", max_iter=given.get("max_iter", 5000))


def _adapt(estimator: Any, classes: tuple[str, ...], seen: Ints, threads: int) -> None:
    """Keep to one level of parallelism, and number the classes that parameters name."""
    numbers = {label: number for number, label in enumerate(seen.tolist())}
    for part in libraries.with_nested(estimator):
        libraries.limit_threads(part, threads)
        if not classes:
            continue
        for name, label in settings_of(part, "pos_label", "constant").items():
            change(part, name, numbers.get(find_class(label, classes)))
        for name, by_label in keyed_by_class(part).items():
            numbered = {numbers.get(find_class(c, classes)): each for c, each in by_label.items()}
            change(part, name, {n: each for n, each in numbered.items() if n is not None})
        for name, listed in settings_of(part, "priors", "class_prior", "class_weights").items():
            if np.shape(listed) == (len(classes),):  # in the sorted order of the labels
                change(part, name, [listed[label] for label in numbers])
        # Scores of pairs of classes cannot rank rows. A stack only learns from them.
        if hasattr(part, "decision_function_shape") and not hasattr(estimator, "stack_method"):
            part.decision_function_shape = "ovr"
