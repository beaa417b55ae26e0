"""One model under one strategy: every metric's estimate, interval and fold scores."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from cvreport.arrays import Floats
from cvreport.data.table import Table
from cvreport.evaluation import HeldOut, ModelInfo
from cvreport.metrics.metric import LabelledPrediction, Metric
from cvreport.records import Real, Record
from cvreport.splits.resampling import Resampling
from cvreport.splits.splits import Splits
from cvreport.stats.caveats import IntervalCaveat, widened
from cvreport.stats.clusters import Clusters
from cvreport.stats.intervals import Jackknife, dependence, interval
from cvreport.words import count

_SPLITS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Estimate:
    """NaN marks what is undefined, and `reason` says why."""

    metric: Metric
    folds: Floats
    train_folds: Floats
    value: float = math.nan
    pooled: float = math.nan
    low: float = math.nan
    high: float = math.nan
    jackknife: Jackknife | None = None
    averaged: bool = False  # over folds, instead of pooled
    reason: str = ""
    caveat: IntervalCaveat | None = None  # why the interval was widened
    periods: Floats | None = None  # the score of each stretch of time that has an interval

    @property
    def exists(self) -> bool:
        return not math.isnan(self.value)

    @property
    def train(self) -> float:
        return mean_of_known(self.train_folds) if self.exists else math.nan

    @property
    def gap(self) -> float:
        """How much better the score is on training rows."""
        return self.metric.sign * (self.train - self.value)

    def lies_apart_from(self, quoted: Estimate) -> bool:
        """Outside the quote's interval; or over halfway there, with the quote outside its own."""
        gap = self.value - quoted.value
        reach = quoted.high - quoted.value if gap > 0 else quoted.value - quoted.low
        excludes_it = quoted.value < self.low or quoted.value > self.high
        return abs(gap) > (reach / 2 if excludes_it else reach)

    def lost_skill(self, guess: float) -> float:
        """The share of its training lead over guessing that does not carry to new rows."""
        lead = self.metric.sign * (self.train - guess)
        return self.gap / lead if lead > 0 else 0.0


class Range(Record):
    estimate: Real
    low: Real = math.nan
    """The approximate 95% interval."""
    high: Real = math.nan

    @staticmethod
    def of(found: Estimate) -> Range:
        return Range(estimate=found.value, low=found.low, high=found.high)


@dataclass(frozen=True)
class ModelScores:
    info: ModelInfo
    resampling: Resampling
    held_out: HeldOut
    labelled: LabelledPrediction
    clusters: Clusters
    estimates: dict[str, Estimate]

    @property
    def model(self) -> str:
        return self.info.name

    def __getitem__(self, metric: Metric) -> Estimate:
        return self.estimates[metric.name]


def mean_of_known(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else math.nan


def model_scores(
    info: ModelInfo,
    resampling: Resampling,
    held_out: HeldOut,
    clusters: Clusters,
    table: Table,
    metrics: Sequence[Metric],
    baseline: ModelScores | None = None,
) -> ModelScores:
    splits, labelled = held_out.splits, held_out.labelled(table)
    train = np.full((len(splits), len(metrics)), np.nan)
    for index, each in held_out.train_scores.items():
        train[index] = each
    scored = ModelScores(info, resampling, held_out, labelled, clusters, {})
    for metric, train_folds in zip(metrics, train.T, strict=True):
        found = Estimate(metric, _fold_scores(metric, labelled, splits), train_folds)
        found.folds[list(held_out.errors)] = np.nan
        if held_out.errors:
            reason = f"{len(held_out.errors):,} of {count(len(splits), 'fit')} failed"
            found = replace(found, reason=reason)
        else:
            found = _estimate(found, scored, baseline[metric].value if baseline else math.nan)
        scored.estimates[metric.name] = found
    return scored


def _fold_scores(metric: Metric, labelled: LabelledPrediction, splits: Splits) -> Floats:
    scores, owners, offsets = [], splits.test.owners, splits.test.offsets
    for first in range(0, len(splits), _SPLITS_AT_ONCE):
        last = min(first + _SPLITS_AT_ONCE, len(splits))
        rows = slice(offsets[first], offsets[last])
        scores.append(metric.each(labelled.take(rows), owners[rows] - first, last - first))
    return np.concatenate(scores)


def is_averaged(metric: Metric, folds: Floats, splits: Splits) -> bool:
    """Scores from different fits do not rank on one scale, so ranking is judged within folds."""
    scored = splits.test.sizes[~np.isnan(folds)].sum()
    return metric.needs == "ranking" and bool(2 * scored >= len(splits.test.rows))


def point_estimate(metric: Metric, labelled: LabelledPrediction, splits: Splits) -> float:
    folds = _fold_scores(metric, labelled, splits)
    is_mean = metric.is_total or is_averaged(metric, folds, splits)
    return mean_of_known(folds) if is_mean else metric.pooled(labelled)


def _estimate(blank: Estimate, scored: ModelScores, guess: float) -> Estimate:
    metric, labelled, clusters = blank.metric, scored.labelled, scored.clusters
    splits, is_outside = scored.held_out.splits, scored.info.outside
    pooled = metric.pooled(labelled)
    if math.isnan(pooled):
        return replace(blank, reason=metric.why_undefined(labelled))
    if metric.is_total:
        reason = "the scorer adds up over rows; divide it by their number"
        found = replace(blank, train_folds=blank.train_folds * np.nan, pooled=pooled, reason=reason)
        return replace(found, value=mean_of_known(blank.folds), averaged=True)
    # Our folds mean nothing to predictions that were made elsewhere.
    has_own_folds = not is_outside or scored.resampling.kind == "predefined"
    averaged = has_own_folds and is_averaged(metric, blank.folds, splits)
    value = mean_of_known(blank.folds) if averaged else pooled
    found = replace(blank, value=value, pooled=pooled, averaged=averaged)
    if averaged and np.isnan(blank.folds).any():  # the interval leaves out the same folds
        is_scored = ~np.isnan(blank.folds)[splits.test.owners]
        labelled = replace(labelled, weights=labelled.weights * is_scored)
    return _with_interval(found, labelled, clusters, 1 if is_outside else found.lost_skill(guess))


def pooled_estimate(
    metric: Metric,
    labelled: LabelledPrediction,
    clusters: Clusters,
    lost_skill: float | None,
    is_a_part: bool = False,
) -> Estimate:
    """Of any held-out predictions. Without `lost_skill` they are one model's, on new rows."""
    blank, value = Estimate(metric, np.zeros(0), np.zeros(0)), metric.pooled(labelled)
    if math.isnan(value) or metric.is_total:
        return replace(blank, reason=metric.why_undefined(labelled))
    found = replace(blank, value=value, pooled=value)
    return _with_interval(found, labelled, clusters, lost_skill, is_a_part)


def _with_interval(
    found: Estimate,
    labelled: LabelledPrediction,
    clusters: Clusters,
    lost_skill: float | None,
    is_a_part: bool = False,
) -> Estimate:
    metric = found.metric
    jackknife = jackknife_of(metric, labelled, clusters, is_a_part)
    if isinstance(jackknife, str):
        return replace(found, reason=jackknife)
    periods, inflation = None, 1 if lost_skill is None else dependence(clusters.noun, lost_skill)
    jackknife = replace(jackknife, inflation=inflation)
    if clusters.in_time:
        periods = metric.each(labelled, clusters.of_prediction, clusters.count)
        shift = first_and_last(metric, labelled, clusters)[1] - metric.pooled(labelled)
        # One model's score on given rows is no promise about later ones.
        is_ahead = lost_skill is not None and not math.isnan(shift)
        jackknife = replace(jackknife, shifts=(float(shift),) if is_ahead else ())
    jackknife, caveat = widened(metric, labelled, jackknife)
    low, high = interval(metric, found.value, jackknife)
    return replace(found, low=low, high=high, jackknife=jackknife, periods=periods, caveat=caveat)


def first_and_last(metric: Metric, labelled: LabelledPrediction, clusters: Clusters) -> Floats:
    """The score in the first quarter of the periods, and in the last."""
    return metric.reweighted(labelled, clusters.of_prediction, clusters.first_and_last)


def jackknife_of(
    metric: Metric, labelled: LabelledPrediction, clusters: Clusters, is_a_part: bool = False
) -> Jackknife | str:
    """The jackknife, or the reason that there can be none. A part may well hold one class."""
    if clusters.count < clusters.fewest:
        tested = count(clusters.count, clusters.noun)
        return f"only {tested} tested, and an interval needs {clusters.fewest}"
    repeats = len(labelled) / clusters.distinct_rows
    is_checked = labelled.classes and not is_a_part
    if is_checked and len(labelled) - np.bincount(labelled.truth).max() < 1.5 * repeats:
        return "fewer than 2 test rows lie outside the largest class"
    weights = labelled.weights
    effective_n = metric.effective_n(labelled) / repeats * weights.mean() ** 2 / (weights**2).mean()
    if effective_n == 0:
        return "the model never predicts the positive class"
    replicates = metric.reweighted(labelled, clusters.of_prediction, clusters.leave_one_out)
    if np.isnan(replicates).any():
        return f"the score rests on a single {clusters.noun}"
    is_uneven = clusters.noun in ("period", "area")
    perfect = {"loss": 0, "r2": 1}.get(metric.scale, math.nan) if is_uneven else math.nan
    return Jackknife(replicates, float(effective_n), in_time=clusters.in_time, perfect=perfect)


def on_new_rows(estimate: Estimate, clusters: Clusters, rows: int) -> tuple[float, float]:
    """The range for one test on `rows` new rows, whose own luck adds to the uncertainty."""
    if estimate.jackknife is None:
        return math.nan, math.nan
    luck = clusters.distinct_rows / rows
    low, high = interval(estimate.metric, estimate.value, estimate.jackknife, luck)
    if estimate.metric.scale == "share":
        return max(0.0, low - 0.5 / rows), min(1.0, high + 0.5 / rows)
    return low, high


def in_squared_loss(
    *sides: LabelledPrediction,
) -> tuple[Literal["MSE", "Brier score", "error rate"], Floats, list[Floats]]:
    """The truth and the predictions as points whose squared distance is the named loss."""
    first = sides[0]
    if not first.classes:
        return "MSE", first.truth[:, None], [side.predicted.value[:, None] for side in sides]
    corners = np.eye(first.classes)
    probas = [side.predicted.proba for side in sides if side.predicted.proba is not None]
    if not probas:
        corners /= math.sqrt(2)
        return "error rate", corners[first.truth], [corners[side.predicted.value] for side in sides]
    scale = math.sqrt(2) if first.classes == 2 else 1
    return "Brier score", corners[first.truth] / scale, [proba / scale for proba in probas]
