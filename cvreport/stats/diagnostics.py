"""Bias and variance, of a model and of a strategy."""

import math
from dataclasses import dataclass

import numpy as np

from cvreport.arrays import Floats
from cvreport.fitting.predictions import Predictions
from cvreport.metrics.metric import Metric, Outcomes
from cvreport.plan.halves import Halves
from cvreport.stats.comparisons import Difference, paired
from cvreport.stats.estimates import Score, is_averaged, mean_of_known, spread_of
from cvreport.stats.intervals import Spread
from cvreport.stats.units import units_of
from cvreport.table.table import Table


@dataclass(frozen=True)
class Diagnosis:
    """One model, fitted on whole training folds and on their halves."""

    loss_name: str
    half_loss: float
    variance: float  # the part of `half_loss` that comes from which rows it was trained on
    half_rows: float
    whole_rows: float
    half_score: float
    whole_score: float
    doubling: Difference  # what twice the rows did to the headline metric

    @property
    def variance_share(self) -> float:
        return min(1.0, self.variance / self.half_loss) if self.half_loss > 0 else 0.0

    def pessimism(self, table_rows: int, train_rows: float) -> Difference:
        """How much better a model trained on all rows should be than one on `train_rows`."""
        return self.doubling.scaled(math.log2(table_rows / train_rows))


def diagnose(
    predictions: list[Predictions], halves: Halves, table: Table, metric: Metric, seed: int
) -> Diagnosis | None:
    if any(each.errors for each in predictions):
        return None
    rows = halves.whole.test.rows
    whole, first, second = outcomes = [Outcomes.of(table, rows, each.said) for each in predictions]
    scores = [_score(metric, each, halves) for each in outcomes]
    if np.isnan(scores).any():
        return None
    units = units_of(rows, table, forward=False, whole_groups=True, seed=seed)
    spreads = [s for each in outcomes if isinstance(s := spread_of(metric, each, units), Spread)]
    gain = metric.sign * (scores[0] - (scores[1] + scores[2]) / 2)
    doubling = Difference(gain)
    if len(spreads) == len(outcomes):
        halved = Spread((spreads[1].without_each + spreads[2].without_each) / 2)
        doubling = paired(gain, spreads[0], halved)
    name, truth, (a, b) = in_squared_loss(first, second)

    def distance(left: Floats, right: Floats) -> float:
        return float(np.average(((left - right) ** 2).sum(1), weights=whole.weights))

    whole_rows = float(halves.whole.train_sizes.mean())
    return Diagnosis(
        name,
        (distance(a, truth) + distance(b, truth)) / 2,
        distance(a, b) / 2,
        whole_rows / 2,
        whole_rows,
        (scores[1] + scores[2]) / 2,
        scores[0],
        doubling,
    )


def _score(metric: Metric, outcomes: Outcomes, halves: Halves) -> float:
    folds = metric.each(outcomes, halves.whole.test.owners, len(halves.whole))
    is_mean = is_averaged(metric, folds, halves.whole)
    return mean_of_known(folds) if is_mean else metric.pooled(outcomes)


def in_squared_loss(*sides: Outcomes) -> tuple[str, Floats, list[Floats]]:
    """The truth and the predictions as points whose squared distance is the named loss."""
    first = sides[0]
    if not first.classes:
        return "MSE", first.truth[:, None], [side.said.value[:, None] for side in sides]
    corners = np.eye(first.classes)
    probas = [side.said.proba for side in sides if side.said.proba is not None]
    if not probas:
        corners /= math.sqrt(2)
        return "error rate", corners[first.truth], [corners[side.said.value] for side in sides]
    scale = math.sqrt(2) if first.classes == 2 else 1
    return "Brier score", corners[first.truth] / scale, [proba / scale for proba in probas]


def seed_movement(score: Score, metric: Metric) -> float:
    """The standard deviation of the estimate over seeds, from its own repeats. Else NaN."""
    splits, estimate = score.scheme.splits, score[metric]
    if splits.repeats < 2 or not estimate.exists:
        return math.nan
    if estimate.averaged:
        repeats = np.array(
            [mean_of_known(each) for each in np.split(estimate.folds, splits.repeats)]
        )
    else:
        owners = splits.test.owners // (len(splits) // splits.repeats)
        repeats = metric.each(score.outcomes, owners, splits.repeats)
    known = repeats[~np.isnan(repeats)]
    return float(known.std(ddof=1) / math.sqrt(len(known))) if len(known) > 1 else math.nan
