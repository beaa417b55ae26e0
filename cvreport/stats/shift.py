"""A change of score between two samples, split into moved inputs and a changed relation.

The method is that of Cai, Namkoong and Yadlowsky (2023): both samples are reweighted to the inputs
that they share, and what still differs there is the relation.
"""

from dataclasses import dataclass, replace

import numpy as np

from cvreport.arrays import Floats, Ints, Mask
from cvreport.metrics.metric import LabelledPrediction, Metric
from cvreport.stats.clusters import Clusters
from cvreport.stats.comparisons import Difference
from cvreport.stats.intervals import Jackknife, t_quantile

_FOLDS = 3
_STRENGTHS = (0.003, 0.03, 0.3)  # scikit-learn's C


@dataclass(frozen=True)
class Side:
    labelled: LabelledPrediction
    clusters: Clusters
    newness: Floats  # each row's chance of being from the new sample, by its inputs
    inflation: float = 1.0


@dataclass(frozen=True)
class Split:
    """How much worse the score got. Positive is worse."""

    steps: tuple[float, ...]  # old, old reweighted, new reweighted, new
    total: Difference
    inputs: Difference
    relation: Difference
    overlap: float  # the smaller share of a sample that still counts once it is reweighted


def newness(matrix: Floats, is_new: Mask, weights: Floats, units: Ints) -> Floats:
    """From a classifier of old against new rows, for each unit without its own rows."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import log_loss

    tried = [np.full(len(is_new), np.average(is_new, weights=weights))]
    for strength in _STRENGTHS:
        tried.append(tried[0].copy())
        for own in (units % _FOLDS == fold for fold in range(_FOLDS)):
            if own.any() and np.ptp(1 * is_new[~own]):
                model = LogisticRegression(C=strength, solver="newton-cholesky")
                model.fit(matrix[~own], is_new[~own], weights[~own] / weights.mean())
                tried[-1][own] = model.predict_proba(matrix[own])[:, 1]
    return min(tried, key=lambda each: log_loss(is_new, each, sample_weight=weights))


def split_change(metric: Metric, old: Side, new: Side) -> Split:
    sizes = [each.labelled.weights.sum() for each in (old, new)]
    share, scores, replicates, overlap = sizes[1] / sum(sizes), [], [], 1.0
    for side, lean in ((old, old.newness), (new, 1 - new.newness)):
        weights = side.labelled.weights
        shared = lean / ((1 - share) * side.newness + share * (1 - side.newness))
        overlap = min(overlap, (weights @ shared) ** 2 / (weights @ shared**2) / weights.sum())
        for labelled in (side.labelled, replace(side.labelled, weights=weights * shared)):
            scores.append(metric.pooled(labelled))
            clusters = side.clusters
            replicates.append(
                metric.reweighted(labelled, clusters.of_prediction, clusters.leave_one_out)
            )
    quantile = t_quantile(max(1, min(old.clusters.count, new.clusters.count) - 1), 0.975)

    def lost(*signs: int) -> Difference:
        variance = sum(
            side.inflation
            * Jackknife(
                signs[at] * replicates[at] + signs[at + 1] * replicates[at + 1],
                in_time=side.clusters.in_time,
            ).variance
            for side, at in ((old, 0), (new, 2))
        )
        size, half_width = metric.sign * float(np.dot(signs, scores)), quantile * np.sqrt(variance)
        return Difference.around(size, half_width, clear=bool(abs(size) > half_width))

    steps = (scores[0], scores[1], scores[3], scores[2])
    return Split(steps, lost(1, 0, -1, 0), lost(1, -1, -1, 1), lost(0, 1, 0, -1), float(overlap))
