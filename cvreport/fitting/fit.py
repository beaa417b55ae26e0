"""One model fitted on some rows, and what it says about others."""

from __future__ import annotations

import copy
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config
from scipy.special import expit, softmax

from cvreport.arrays import Array, Floats, Ints
from cvreport.fitting.candidates import Candidate
from cvreport.fitting.encoding import Columns, Encoder, days_of
from cvreport.fitting.estimators import keyed_by_class, with_nested
from cvreport.fitting.models import MODEL_TYPES
from cvreport.fitting.recipe import Recipe
from cvreport.metrics.metric import Outputs
from cvreport.table.table import Table, is_date, is_text
from cvreport.table.target import find_class

_LOWEST_SCORE = -1e300  # for a class that the training rows lack
_READS_CATEGORIES = ("lightgbm", "xgboost", "sklearn.ensemble._hist_gradient_boosting")


@dataclass(frozen=True)
class Inputs:
    """A recipe's features, from which any rows can be handed to its model."""

    recipe: Recipe
    source: Any  # Columns, or a DataFrame under `preprocess: false`

    @staticmethod
    def of(recipe: Recipe, frame: pd.DataFrame) -> Inputs:
        if recipe.options.preprocess:
            return Inputs(recipe, Columns.of(frame, recipe.features))
        frame = frame[list(recipe.features)]
        if type(recipe.candidates[0].chain[0]).__module__.startswith(_READS_CATEGORIES):
            # These libraries reject dates, and some punctuation in names.
            frame = frame.assign(**{n: days_of(frame[n]) for n in frame if is_date(frame[n])})
            names = [re.sub(r'[\[\]{}<>:",]', f"_{i}_", name) for i, name in enumerate(frame)]
            return Inputs(recipe, frame.set_axis(names, axis=1))
        texts = {name: frame[name].cat.categories.dtype for name in frame if is_text(frame[name])}
        return Inputs(recipe, frame.astype(texts))

    def encoder(self, rows: Ints) -> Encoder | None:
        options = self.recipe.options
        return Encoder.fit(self.source, rows, options.scale) if options.preprocess else None

    def rows(self, rows: Ints, encoder: Encoder | None) -> Any:
        return encoder.transform(self.source, rows) if encoder else self.source.take(rows)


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
        if self.classes:
            said = self._aligned(self._classify(encoded))
            said = with_threshold(said, self.recipe.options.threshold, self.positive)
        else:
            said = Outputs(np.ravel(self.estimator.predict(encoded)).astype(float))
        if len(said.value) != rows:
            raise ValueError("the model did not give one prediction for each row")
        if not all(
            np.isfinite(part).all() for part in (said.value, said.proba) if part is not None
        ):
            raise ValueError("the model predicted NaN or infinity")
        return said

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
            raise ValueError("the model predicted a label that it was not trained on")
        return Outputs(value.astype(int), proba, decision)

    def _aligned(self, said: Outputs) -> Outputs:
        if np.array_equal(self.seen, np.arange(self.classes)):
            return said
        decision = said.decision
        if len(self.seen) == self.classes:  # two classes, the other way round
            return Outputs(
                self.seen[said.value],
                self._widened(said.proba, 0),
                None if decision is None else -decision,
            )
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
    if table.positive == 0 and any(
        getattr(p, "scale_pos_weight", None) for p in with_nested(estimator)
    ):
        seen = seen[::-1]  # that parameter always means class 1
    if not np.array_equal(seen, np.arange(len(table.classes))):
        y = (y[:, None] == seen).argmax(1)
    for part in chain:
        _adapt(part, tuple(table.classes[label] for label in seen), threads)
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
        estimator.fit(encoded, y, **weights)
    transformers = tuple(step for step in steps if not hasattr(step, "fit_resample"))
    return Fitted(
        recipe, encoder, transformers, estimator, len(table.classes), seen, table.positive
    )


def _adapt(estimator: Any, labels: tuple[str, ...], threads: int) -> None:
    """Keep to one level of parallelism, and number the classes that parameters name."""
    for part in with_nested(estimator):
        # To scikit-learn None means "as the caller says"; to the boosting libraries, every core.
        if hasattr(part, "n_jobs") and (
            part.n_jobs or not type(part).__module__.startswith(("sklearn", "imblearn"))
        ):
            part.n_jobs = threads
        for name in ("pos_label", "constant") if labels else ():
            if (label := getattr(part, name, None)) is not None:
                setattr(part, name, find_class(label, labels))
        for name, by_label in keyed_by_class(part).items():
            numbered = {find_class(label, labels): each for label, each in by_label.items()}
            setattr(part, name, {n: each for n, each in numbered.items() if n is not None})
