"""Metrics that follow from sums over rows, so that any pooling of parts is a matrix product."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.metrics.metric import LabelledPrediction


def _by_part(terms: Iterable[Floats], parts: Ints, count: int) -> Floats:
    sums = [term.sum() if count == 1 else np.bincount(parts, term, count) for term in terms]
    return np.column_stack(sums)


@dataclass(frozen=True)
class Mean:
    """The weighted mean of a loss, optionally under a square root."""

    loss: Callable[[LabelledPrediction], Floats]
    root: bool = False

    def _sums(self, labelled: LabelledPrediction, parts: Ints, count: int) -> Floats:
        terms = (labelled.weights * self.loss(labelled), labelled.weights)
        return _by_part(terms, parts, count)

    def _finish(self, sums: Floats) -> Floats:
        return (sums[:, 0] / sums[:, 1]) ** (0.5 if self.root else 1)

    def each(self, labelled: LabelledPrediction, parts: Ints, count: int) -> Floats:
        return self._finish(self._sums(labelled, parts, count))

    def reweighted(self, labelled: LabelledPrediction, parts: Ints, multiples: Floats) -> Floats:
        return self._finish(multiples @ self._sums(labelled, parts, multiples.shape[1]))


class MeanOfKnown(Mean):
    """Over the rows whose loss is defined."""

    def _sums(self, labelled: LabelledPrediction, parts: Ints, count: int) -> Floats:
        loss = self.loss(labelled)
        weights = labelled.weights * ~np.isnan(loss)
        return _by_part((weights * np.nan_to_num(loss), weights), parts, count)


class ExplainedShare:
    """R²."""

    def _sums(
        self, labelled: LabelledPrediction, parts: Ints, count: int, origin: Floats
    ) -> Floats:
        truth = labelled.truth - origin
        terms = (1, truth, truth**2, squared_error(labelled))
        return _by_part((labelled.weights * term for term in terms), parts, count)

    def _finish(self, sums: Floats) -> Floats:
        weight, total, squares, errors = sums.T
        share: Floats = 1 - errors / (squares - total**2 / weight)
        return share

    def each(self, labelled: LabelledPrediction, parts: Ints, count: int) -> Floats:
        # Measured from one of its own values, a constant part has a variance of exactly 0.
        origins = np.zeros(count)
        origins[parts] = labelled.truth
        return self._finish(self._sums(labelled, parts, count, origins[parts]))

    def reweighted(self, labelled: LabelledPrediction, parts: Ints, multiples: Floats) -> Floats:
        origin = np.median(labelled.truth, keepdims=True)
        return self._finish(multiples @ self._sums(labelled, parts, multiples.shape[1], origin))


@dataclass(frozen=True)
class Counts:
    """A score from each class's hits, true rows and predicted rows (parts by classes)."""

    score: Callable[[Floats, Floats, Floats], Floats]
    positive_only: bool = False

    def _tallies(self, labelled: LabelledPrediction, parts: Ints, count: int) -> list[Floats]:
        truth, predicted, classes = labelled.truth, labelled.predicted.value, labelled.classes
        tallies = [
            np.bincount(parts * classes + label, weight, count * classes).reshape(count, classes)
            for label, weight in (
                (truth, labelled.weights * (truth == predicted)),
                (truth, labelled.weights),
                (predicted, labelled.weights),
            )
        ]
        positive = labelled.positive if self.positive_only else None
        kept = slice(None) if positive is None else slice(positive, positive + 1)
        return [tally[:, kept].astype(float) for tally in tallies]

    def each(self, labelled: LabelledPrediction, parts: Ints, count: int) -> Floats:
        return self.score(*self._tallies(labelled, parts, count))

    def reweighted(self, labelled: LabelledPrediction, parts: Ints, multiples: Floats) -> Floats:
        tallies = self._tallies(labelled, parts, multiples.shape[1])
        return self.score(*(multiples @ tally for tally in tallies))


class Specificity(Counts):
    """Of the positive class, or the mean over classes. Each needs the rows of all the others."""

    def each(self, labelled: LabelledPrediction, parts: Ints, count: int) -> Floats:
        return self._of_positive(super().each(labelled, parts, count), labelled)

    def reweighted(self, labelled: LabelledPrediction, parts: Ints, multiples: Floats) -> Floats:
        return self._of_positive(super().reweighted(labelled, parts, multiples), labelled)

    def _of_positive(self, by_class: Floats, labelled: LabelledPrediction) -> Floats:
        return by_class.mean(1) if labelled.positive is None else by_class[:, labelled.positive]


def _macro(ratios: Floats, counted: Floats) -> Floats:
    """The mean over the classes that occur, where 0/0 is 0, as in scikit-learn."""
    mean: Floats = np.where(counted > 0, np.nan_to_num(ratios), 0).sum(1) / (counted > 0).sum(1)
    return mean


def balanced_accuracy(hits: Floats, true: Floats, predicted: Floats) -> Floats:
    return _macro(hits / true, true)


def precision(hits: Floats, true: Floats, predicted: Floats) -> Floats:
    return _macro(hits / predicted, true + predicted)


def recall(hits: Floats, true: Floats, predicted: Floats) -> Floats:
    return np.where(true.any(1), _macro(hits / true, true + predicted), np.nan)


def specificity(hits: Floats, true: Floats, predicted: Floats) -> Floats:
    others = true.sum(1, keepdims=True) - true
    return np.where(others > 0, 1 - (predicted - hits) / others, np.nan)


def f1(hits: Floats, true: Floats, predicted: Floats) -> Floats:
    return _macro(2 * hits / (true + predicted), true + predicted)


def mcc(hits: Floats, true: Floats, predicted: Floats) -> Floats:
    total = true.sum(1)
    agreement = hits.sum(1) * total - (true * predicted).sum(1)
    spread = (total**2 - (true**2).sum(1)) * (total**2 - (predicted**2).sum(1))
    score = np.where((predicted > 0).sum(1) > 1, agreement / np.sqrt(spread), 0)
    return np.where((true > 0).sum(1) > 1, score, np.nan)


def is_correct(labelled: LabelledPrediction) -> Floats:
    correct: Floats = (labelled.predicted.value == labelled.truth).astype(float)
    return correct


def absolute_error(labelled: LabelledPrediction) -> Floats:
    error: Floats = np.abs(labelled.predicted.value - labelled.truth)
    return error


def squared_error(labelled: LabelledPrediction) -> Floats:
    return absolute_error(labelled) ** 2


def squared_log_error(labelled: LabelledPrediction) -> Floats:
    """A prediction below 0 counts as 0, since it has no logarithm."""
    truth = np.where(labelled.truth < 0, np.nan, labelled.truth)
    error: Floats = (np.log1p(np.maximum(labelled.predicted.value, 0)) - np.log1p(truth)) ** 2
    return error


def scaled_error(power: int, labelled: LabelledPrediction) -> Floats:
    assert labelled.predicted.scale is not None
    error: Floats = absolute_error(labelled) ** power / labelled.predicted.scale[:, power - 1]
    return error


def relative_error(labelled: LabelledPrediction) -> Floats:
    error: Floats = absolute_error(labelled) / np.abs(labelled.truth)
    return error


def _proba_of_truth(labelled: LabelledPrediction) -> Floats:
    proba = labelled.predicted.proba
    assert proba is not None
    if labelled.classes == 2:  # scikit-learn's scorers read only this column
        return np.where(labelled.truth == 1, proba[:, 1], 1 - proba[:, 1])
    return proba[np.arange(len(labelled)), labelled.truth]


def log_loss(labelled: LabelledPrediction) -> Floats:
    proba = _proba_of_truth(labelled)
    tiny = np.finfo(proba.dtype).eps
    return -np.log(np.clip(proba, tiny, 1 - tiny), dtype=float)


def brier(labelled: LabelledPrediction) -> Floats:
    assert labelled.predicted.proba is not None
    loss: Floats = (labelled.predicted.proba**2).sum(1) - 2 * _proba_of_truth(labelled) + 1
    return np.maximum(loss, 0) / (2 if labelled.classes == 2 else 1)
