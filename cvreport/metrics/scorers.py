"""scikit-learn's named scorers, applied to stored predictions."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer

from cvreport.arrays import Floats, Ints
from cvreport.metrics.metric import Outcomes, Outputs
from cvreport.table.options import Task


class _Replay(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Answers a scorer as the fitted model did. Binary scorers see the positive class as 1."""

    def __init__(self, outcomes: Outcomes) -> None:
        said, flip = outcomes.said, outcomes.positive == 0
        self.truth = 1 - outcomes.truth if flip else outcomes.truth
        self.classes_ = np.arange(max(outcomes.classes, 2))
        self._offer("predict", 1 - said.value if flip else said.value)
        if said.proba is not None:
            self._offer("predict_proba", said.proba[:, ::-1] if flip else said.proba)
        if said.decision is not None:
            self._offer("decision_function", -said.decision if flip else said.decision)

    def _offer(self, method: str, answer: Any) -> None:
        def replay(_: object) -> Any:
            return answer

        replay.__name__ = method  # scikit-learn tells the methods apart by name
        setattr(self, method, replay)


@dataclass(frozen=True)
class Scorer:
    name: str

    @property
    def task(self) -> Task:
        """Regression, if it prefers a near miss to a far one."""
        truth = np.array([1.5, 2.5, 4.5])
        near, far = (
            self._score(Outcomes(Outputs(truth + miss), truth, np.ones(3)))
            for miss in ([0.1, 0, 0.1], [2, 1, 4.5])
        )
        return "regression" if near > far else "classification"

    def _score(self, outcomes: Outcomes) -> float:
        if "percentage_error" in self.name and not outcomes.truth.all():
            return np.nan  # scikit-learn would divide by a tiny number instead
        replay = _Replay(outcomes)
        weights = {} if (outcomes.weights == 1).all() else {"sample_weight": outcomes.weights}
        try:
            with warnings.catch_warnings(action="ignore"):
                return float(get_scorer(self.name)(replay, None, replay.truth, **weights))
        except (ValueError, AttributeError, TypeError, ZeroDivisionError):
            return np.nan

    def each(self, outcomes: Outcomes, parts: Ints, count: int) -> Floats:
        order = np.argsort(parts, kind="stable")
        pieces = np.split(order, np.bincount(parts, minlength=count).cumsum()[:-1])
        return np.array([self._score(outcomes.take(rows)) for rows in pieces])

    def reweighted(self, outcomes: Outcomes, parts: Ints, multiples: Floats) -> Floats:
        rows = np.arange(len(outcomes))
        repeated = (rows.repeat(times.astype(int)[parts]) for times in multiples)
        return np.array([self._score(outcomes.take(each)) for each in repeated])
