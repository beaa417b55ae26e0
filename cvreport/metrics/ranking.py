"""Metrics of how well scores order the rows: areas under the ROC and precision-recall curves."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from cvreport.arrays import Floats, Ints, Mask
from cvreport.metrics.metric import LabelledPrediction, Prediction

# Reweighting only feeds variances, for which this many thresholds are as good as all.
_MOST_THRESHOLDS = 2000


@dataclass(frozen=True)
class Curve:
    """Weights at each threshold, highest score first."""

    positives: Floats
    negatives: Floats
    positives_so_far: Floats
    negatives_so_far: Floats
    all_positives: Floats
    all_negatives: Floats


def roc_area(curve: Curve) -> Floats:
    beaten = curve.negatives * (curve.positives_so_far - curve.positives / 2)
    return beaten / (curve.all_positives * curve.all_negatives)


def precision_area(curve: Curve) -> Floats:
    precision = curve.positives_so_far / (curve.positives_so_far + curve.negatives_so_far)
    area = np.nan_to_num(precision) * curve.positives / curve.all_positives
    return np.where(curve.all_negatives > 0, area, np.nan)


def class_scores(labelled: LabelledPrediction, label: int, by_decision: bool = False) -> Floats:
    """How strongly the model leans to one class, from the output that scikit-learn would use."""
    proba, decision = labelled.predicted.proba, labelled.predicted.decision
    if decision is not None and labelled.classes == 2:
        return decision if label == 1 else -decision
    scores = decision if proba is None or (by_decision and decision is not None) else proba
    assert scores is not None
    return scores[:, label]


def leaning(predicted: Prediction, label: int) -> Floats:
    """What a threshold is set on: a probability, else a decision score, else the label itself."""
    if predicted.proba is not None:
        return predicted.proba[:, label].astype(float)
    if (decision := predicted.decision) is not None:
        return decision[:, label] if decision.ndim > 1 else decision * (2 * label - 1)
    return np.where(predicted.value == label, 1.0, 0.0)


@dataclass(frozen=True)
class Area:
    """The area for the positive class, or the mean of each class against the rest."""

    strip: Callable[[Curve], Floats]
    symmetric: bool = False

    def _contests(self, labelled: LabelledPrediction) -> Iterator[tuple[Mask, Floats]]:
        positive = labelled.positive
        labels = (
            range(labelled.classes) if positive is None else [1 if self.symmetric else positive]
        )
        for label in labels:
            yield (
                labelled.truth == label,
                class_scores(labelled, label, by_decision=not self.symmetric),
            )

    def each(self, labelled: LabelledPrediction, parts: Ints, count: int) -> Floats:
        areas = []
        for is_positive, scores in self._contests(labelled):
            order = np.argsort(-scores)
            if count > 1:
                order = order[np.argsort(parts[order], kind="stable")]
            is_new = (np.diff(scores[order]) != 0) | (np.diff(parts[order]) != 0)
            starts = np.flatnonzero(np.append(True, is_new))
            part = parts[order[starts]]
            at, so_far, totals = [], [], []
            for side in (is_positive, ~is_positive):
                weights = np.add.reduceat((labelled.weights * side)[order], starts)
                total = np.bincount(part, weights, count).astype(float)
                at.append(weights)
                so_far.append(weights.cumsum() - (total.cumsum() - total)[part])
                totals.append(total[part])
            areas.append(np.bincount(part, self.strip(Curve(*at, *so_far, *totals)), count))
        has_rows = np.bincount(parts, minlength=count) > 0
        return np.where(has_rows, np.mean(areas, axis=0), np.nan)

    def reweighted(self, labelled: LabelledPrediction, parts: Ints, multiples: Floats) -> Floats:
        areas, count = [], multiples.shape[1]
        for is_positive, scores in self._contests(labelled):
            is_marked = ~is_positive if self.symmetric and is_positive.mean() > 0.5 else is_positive
            thresholds = _thresholds(scores, is_marked)
            size = int(thresholds.max()) + 1
            at = [
                multiples
                @ np.bincount(
                    parts * size + thresholds, labelled.weights * side, count * size
                ).reshape(count, size)
                for side in (is_positive, ~is_positive)
            ]
            so_far = [weights.cumsum(1) for weights in at]
            totals = [weights[:, -1:] for weights in so_far]
            areas.append(self.strip(Curve(*at, *so_far, *totals)).sum(1))
        mean: Floats = np.mean(areas, axis=0)
        return mean


def _thresholds(scores: Floats, is_marked: Mask) -> Ints:
    """Each row's place on the curve. Rows between the scores of two marked rows share a place."""
    cuts = np.unique(-scores[is_marked]).astype(float)
    cuts = np.append(cuts[:: len(cuts) // _MOST_THRESHOLDS + 1], np.inf)
    above = np.searchsorted(cuts, -scores)
    places: Ints = 2 * above + (cuts[above] == -scores)
    return places
