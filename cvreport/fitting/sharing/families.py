"""The models whose candidates can share a fit, along one parameter, and how each does it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import Any

import numpy as np

from cvreport.arrays import Floats, take_rows
from cvreport.fitting.libraries import exact_name
from cvreport.fitting.training import from_logits
from cvreport.metrics.metric import Prediction

_WIDEST = 3000  # columns, whose square is decomposed
_TIED = 1e-7  # of a distance


@dataclass(frozen=True)
class Task:
    """An unfitted estimator with its rows. Predictions have its classes in their sorted order."""

    estimator: Any
    features: Any
    target: Any
    weights: Floats | None
    test: Any
    is_classifier: bool
    outputs: Callable[[Any], Prediction]  # of the estimator as it stands, for some rows

    def fit(self, **params: Any) -> Any:
        weights = {} if self.weights is None else {"sample_weight": self.weights}
        return self.estimator.set_params(**params).fit(self.features, self.target, **weights)

    @property
    def targets(self) -> Floats:
        """A column of numbers, or of 0 and 1 for each class."""
        target = np.asarray(self.target)[:, None]
        return 1.0 * (target == np.unique(target)) if self.is_classifier else target

    def from_means(self, means: Floats) -> Prediction:
        return (
            Prediction(means.argmax(1), means) if self.is_classifier else Prediction(means.ravel())
        )


@dataclass(frozen=True)
class Family:
    names: tuple[str, ...]  # of the parameter; the first that the estimator has counts
    # A prediction for each of the values, which rise. It may raise where it cannot be exact.
    answers: Callable[[Task, str, Sequence[Any]], Iterator[Prediction]]
    applies: Callable[[Any], bool] = lambda estimator: True
    checked: Callable[[Sequence[Any]], Any] = min  # the value to refit, as a check

    def parameter(self, estimator: Any) -> str:
        return next(name for name in self.names if hasattr(estimator, name))


def _ridge(task: Task, _: str, alphas: Sequence[float]) -> Iterator[Prediction]:
    """One eigendecomposition solves every penalty."""
    features, test = (np.asarray(each, dtype=float) for each in (task.features, task.test))
    if features.shape[1] > _WIDEST or min(alphas) <= 0:
        raise ValueError
    targets = 2 * task.targets - 1 if task.is_classifier else task.targets
    weights = np.ones(len(targets)) if task.weights is None else task.weights
    centre, level = (np.average(each, 0, weights) for each in (features, targets))
    weighted = (features - centre).T * weights
    sizes, directions = np.linalg.eigh(weighted @ (features - centre))
    moments, turned = directions.T @ weighted @ (targets - level), (test - centre) @ directions
    for alpha in alphas:
        scores = turned @ (moments / (sizes + alpha)[:, None]) + level
        last = scores[:, -1] if scores.shape[1] <= 2 else scores
        yield Prediction(scores.argmax(1), None, last) if task.is_classifier else Prediction(last)


def _logistic(task: Task, name: str, values: Sequence[float]) -> Iterator[Prediction]:
    """Each penalty starts from the solution of the one before."""
    for value in values:
        task.fit(**{name: value}, warm_start=True)
        yield task.outputs(task.test)


def _neighbours(task: Task, name: str, counts: Sequence[int]) -> Iterator[Prediction]:
    """One search finds them all. Where a tie in distance could matter, the estimator decides."""
    model, targets = task.fit(**{name: counts[-1]}), task.targets
    distances, rows = model.kneighbors(task.test, counts[-1] + 1)
    weights = (
        1 / np.maximum(distances, 1e-150) if model.weights == "distance" else 1 + 0 * distances
    )
    sums, totals = (weights[:, :, None] * targets[rows]).cumsum(1), weights.cumsum(1)
    for count in counts:
        means = sums[:, count - 1] / totals[:, count - 1, None]
        is_tied = distances[:, count] - distances[:, count - 1] <= _TIED * (1 + distances[:, count])
        is_tied |= (distances[:, 0] < 1e-5) & (model.weights == "distance")
        if len(tied := np.flatnonzero(is_tied)):
            task.fit(**{name: count})
            real = task.outputs(take_rows(task.test, tied))
            means[tied] = real.value[:, None] if real.proba is None else real.proba
        yield task.from_means(means)


def _forest(task: Task, name: str, sizes: Sequence[int]) -> Iterator[Prediction]:
    """A smaller forest is the first trees of a larger one."""
    test = task.test if hasattr(task.test, "tocsr") else np.asarray(task.test, dtype=np.float32)
    total: Any = 0
    for size, tree in enumerate(task.fit(**{name: sizes[-1]}).estimators_, 1):
        total = total + (tree.predict_proba(test) if task.is_classifier else tree.predict(test))
        if size in sizes:
            yield task.from_means(total / size)


def _stages(task: Task, name: str, sizes: Sequence[int]) -> Iterator[Prediction]:
    model = task.fit(**{name: sizes[-1]})
    staged = model.staged_decision_function if task.is_classifier else model.staged_predict
    stages = staged(task.test)
    done, scores = 0, None
    for size in sizes:
        for _ in range(size - done):
            scores = next(stages, scores)  # it may have stopped early
        done = size
        yield _from_scores(task, np.array(scores))


def _lightgbm(task: Task, name: str, sizes: Sequence[int]) -> Iterator[Prediction]:
    model, total = task.fit(**{name: sizes[-1]}), 0
    for start, stop in zip([0, *sizes], sizes, strict=False):
        if start < model.n_estimators_:
            total += model.predict(
                task.test, raw_score=True, start_iteration=start, num_iteration=stop - start
            )
        yield _from_scores(task, np.array(total))


def _xgboost(task: Task, name: str, sizes: Sequence[int]) -> Iterator[Prediction]:
    model = task.fit(**{name: sizes[-1]})
    for size in sizes:
        predict = model.predict_proba if task.is_classifier else model.predict
        made = predict(task.test, iteration_range=(0, size))
        yield task.from_means(made if task.is_classifier else made.astype(float))


def _from_scores(task: Task, scores: Floats) -> Prediction:
    scores = scores.ravel() if scores.shape[1:] == (1,) else scores
    return from_logits(scores) if task.is_classifier else Prediction(scores)


def _converges(logistic: Any) -> bool:
    return bool(logistic.solver == "newton-cholesky" and logistic.tol <= 1e-8)


_TREES = ("n_estimators",)
_FAMILIES = {
    "sklearn.Ridge sklearn.RidgeClassifier": Family(
        ("alpha",), _ridge, lambda model: model.solver == "auto"
    ),
    "sklearn.LogisticRegression": Family(("alpha", "C"), _logistic, _converges, median_low),
    "sklearn.KNeighborsClassifier sklearn.KNeighborsRegressor": Family(
        ("n_neighbors",), _neighbours, lambda model: model.weights in ("uniform", "distance")
    ),
    "sklearn.RandomForestClassifier sklearn.RandomForestRegressor "
    "sklearn.ExtraTreesClassifier sklearn.ExtraTreesRegressor": Family(_TREES, _forest),
    "sklearn.HistGradientBoostingClassifier sklearn.HistGradientBoostingRegressor": Family(
        ("max_iter",), _stages
    ),
    "sklearn.GradientBoostingClassifier sklearn.GradientBoostingRegressor": Family(_TREES, _stages),
    "lightgbm.LGBMClassifier lightgbm.LGBMRegressor": Family(
        _TREES, _lightgbm, lambda model: model.boosting_type == "gbdt"
    ),
    "xgboost.XGBClassifier xgboost.XGBRegressor": Family(
        _TREES, _xgboost, lambda model: model.booster in (None, "gbtree")
    ),
}


def family_of(estimator: Any) -> Family | None:
    found = (
        family for names, family in _FAMILIES.items() if exact_name(estimator) in names.split()
    )
    return next((family for family in found if family.applies(estimator)), None)
