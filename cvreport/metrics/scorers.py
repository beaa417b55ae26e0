"""scikit-learn's scorers and the user's own, applied to stored predictions."""

import inspect
import warnings
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score, get_scorer, make_scorer, r2_score

from cvreport.arrays import Array, Floats, Ints, take_rows
from cvreport.data.table import Table
from cvreport.errors import refusal
from cvreport.imports import described
from cvreport.metrics.metric import LabelledPrediction, Metric, Prediction
from cvreport.words import code

_UNDEFINED = "the scorer is not defined for these targets, predictions or weights"
_TRIAL_ROWS = 500


class _Replay(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Answers a scorer as the fitted model did. Without labels, the positive class is 1."""

    def __init__(
        self, labelled: LabelledPrediction, labels: Array | None, features: Any, usual_score: bool
    ) -> None:
        predicted, self._features = labelled.predicted, features
        self.classes_ = np.arange(max(labelled.classes, 2)) if labels is None else labels
        truth, value, order = labelled.truth, predicted.value, np.argsort(self.classes_)
        if labelled.classes:
            order = order[::-1] if labels is None and labelled.positive == 0 else order
            self.classes_, place = np.sort(self.classes_), np.argsort(order)
            truth, value = self.classes_[place[truth]], self.classes_[place[value]]
        self.truth = pd.Series(truth, features.index) if hasattr(features, "iloc") else truth
        self._score = usual_score and (accuracy_score if labelled.classes else r2_score)
        self._offer("predict", value)
        if predicted.proba is not None:
            self._offer("predict_proba", predicted.proba[:, order])
        if (scores := predicted.decision) is not None:
            scores = scores[:, order] if scores.ndim > 1 else scores * (2 * order[1] - 1)
            self._offer("decision_function", scores)

    def _offer(self, method: str, answer: Array) -> None:
        def replay(features: object) -> Array:
            if features is not self._features:
                raise AttributeError("it asks for predictions on other rows than it was given")
            return answer

        replay.__name__ = method  # scikit-learn tells the methods apart by name
        setattr(self, method, replay)

    def score(self, features: Any, truth: Any, **weights: Any) -> Any:
        if not self._score:
            raise AttributeError("a model has a `score` of its own, so name the metric it means")
        return self._score(truth, self.predict(features), **weights)


@dataclass(frozen=True)
class Scorer:
    scorer: Any  # called with an estimator, X and y
    labels: Array | None = None
    features: Any = None  # X, for a scorer that may read it
    places: Ints | None = None  # of the table's rows in it
    usual_score: bool = False  # every model's `score` method gives accuracy or R²

    def __reduce__(self) -> tuple[Any, ...]:
        scorer, *rest = vars(self).values()
        return _restored, (cloudpickle.dumps(scorer), *rest)

    def call(self, labelled: LabelledPrediction) -> float:
        features = None
        if self.places is not None and labelled.rows is not None:
            features = take_rows(self.features, self.places[labelled.rows])
        replay = _Replay(labelled, self.labels, features, self.usual_score)
        weights = {} if (labelled.weights == 1).all() else {"sample_weight": labelled.weights}
        with warnings.catch_warnings(action="ignore"):
            score = self.scorer(replay, features, replay.truth, **weights)
        if isinstance(score, dict):
            raise TypeError("it returns several scores, so give a scorer for each")
        return float(score)

    def _score(self, labelled: LabelledPrediction) -> float:
        if "percentage_error" in repr(self.scorer) and not labelled.truth.all():
            return np.nan  # scikit-learn would divide by a tiny number instead
        try:
            return self.call(labelled)
        except Exception:  # a scorer may say in any way that it is undefined
            return np.nan

    def each(self, labelled: LabelledPrediction, parts: Ints, count: int) -> Floats:
        order = np.argsort(parts, kind="stable")
        pieces = np.split(order, np.bincount(parts, minlength=count).cumsum()[:-1])
        return np.array([self._score(labelled.take(rows)) for rows in pieces])

    def reweighted(self, labelled: LabelledPrediction, parts: Ints, multiples: Floats) -> Floats:
        rows = np.arange(len(labelled))
        repeated = (rows.repeat(times.astype(int)[parts]) for times in multiples)
        return np.array([self._score(labelled.take(each)) for each in repeated])


def _restored(pickled: bytes, *fields: Any) -> Scorer:
    return Scorer(cloudpickle.loads(pickled), *fields)


def named_scorer(name: str) -> Metric:
    scorer, truth = Scorer(get_scorer(name)), np.array([1.5, 2.5, 4.5])
    near, far = (
        scorer._score(LabelledPrediction(Prediction(truth + miss), truth, np.ones(3)))
        for miss in ([0.1, 0, 0.1], [2, 1, 4.5])
    )
    task: Any = "regression" if near > far else "classification"
    perfect = 0 if name.startswith("neg_") else 1
    return Metric(name, name, task, scorer, "unbounded", undefined_when=_UNDEFINED, perfect=perfect)


def own_scorer(
    name: str, given: Any, table: Table, features: Any, places: Ints, usual_score: bool
) -> Metric:
    """A scorer, or a function of truth and predictions. A trial shows how to read it."""
    if inspect.isfunction(given) and given.__module__.startswith("sklearn.metrics"):
        raise refusal(f"{code(name)} is no scorer. Name the metric, or wrap it in `make_scorer`.")
    is_ready = type(given).__module__.startswith("sklearn.")
    required = [p for p in inspect.signature(given).parameters.values() if p.default is p.empty]
    is_function = not is_ready and sum(p.kind is not p.VAR_KEYWORD for p in required) == 2
    scorer = Scorer(make_scorer(given) if is_function else given, usual_score=usual_score)
    forms = [scorer]
    if not is_ready and not is_function:
        forms = [replace(scorer, features=features, places=places)]
    elif hasattr(features, "iloc"):  # slower, so only for a function that needs the index of `y`
        forms.append(replace(scorer, features=features.iloc[:, :0], places=places))
    right, wrong = _trials(table)
    tried, failure = [], None
    # A scorer that knows only 0 and 1 fails on the user's labels, or cannot tell right from wrong.
    labelled = [replace(each, labels=table.labels) for each in forms if table.classes]
    for each in labelled + forms:
        try:
            tried.append((each, each.call(right), each.call(wrong)))
        except Exception as error:
            failure = failure or error
    if not tried:
        raise refusal(
            f"{code(name)} fails on stored predictions ({described(failure or TypeError())}). A "
            "scorer may call `predict`, `predict_proba` or `decision_function` on its `X`, and "
            "must take `sample_weight` if there are weights."
        )
    scorer, best, worst = max(tried, key=lambda trial: abs(trial[1] - trial[2]) > 0)
    trial, once = max((right, best), (wrong, worst), key=lambda each: abs(each[1]))
    twice = scorer.call(trial.take(np.arange(len(trial)).repeat(2)))
    return Metric(
        name,
        name,
        table.task,
        scorer,
        "unbounded",
        undefined_when=_UNDEFINED,
        perfect=best,
        lower_is_better=best < worst,
        is_total=abs(twice) > 1.3 * abs(once),
    )


def _trials(table: Table) -> list[LabelledPrediction]:
    """Right and wrong predictions for some rows of every class."""
    rows = np.arange(0, len(table), len(table) // _TRIAL_ROWS + 1)
    if not (classes := len(table.classes)):
        y = table.y[rows]
        made = [Prediction(y), Prediction(y + 2 * table.y.std() * np.linspace(0.5, 2, len(y)))]
    else:
        rows, made = np.union1d(rows, np.unique(table.y, return_index=True)[1]), []
        for value in (table.y[rows], (table.y[rows] + 1) % classes):
            proba = 0.999 * np.eye(classes)[value] + 0.001 / classes
            made.append(Prediction(value, proba, 2 * proba[:, 1] - 1 if classes == 2 else proba))
    return [LabelledPrediction.of(table, rows, predicted) for predicted in made]
