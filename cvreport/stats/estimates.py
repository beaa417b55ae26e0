"""One model under one strategy: every metric's estimate, interval and fold scores."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cvreport.arrays import Floats
from cvreport.fitting.predictions import Predictions
from cvreport.fitting.recipe import Recipe
from cvreport.metrics.metric import Metric, Outcomes
from cvreport.plan.schemes import Scheme
from cvreport.splits.splits import Splits
from cvreport.stats.doubts import Doubt, doubt_about
from cvreport.stats.intervals import Spread, dependence, interval
from cvreport.stats.units import FEWEST_UNITS, Units
from cvreport.table.table import Table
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
    spread: Spread | None = None
    averaged: bool = False  # over folds, instead of pooled
    reason: str = ""
    doubt: Doubt | None = None  # why the interval cannot be trusted to hold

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

    def lost_skill(self, guess: float) -> float:
        """The share of its training lead over guessing that does not carry to new rows."""
        lead = self.metric.sign * (self.train - guess)
        return self.gap / lead if lead > 0 else 0.0


@dataclass(frozen=True)
class Score:
    recipe: Recipe
    scheme: Scheme
    predictions: Predictions
    outcomes: Outcomes
    units: Units
    estimates: dict[str, Estimate]

    @property
    def model(self) -> str:
        return self.recipe.name

    def __getitem__(self, metric: Metric) -> Estimate:
        return self.estimates[metric.name]


def mean_of_known(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else math.nan


def score(
    recipe: Recipe,
    scheme: Scheme,
    predictions: Predictions,
    units: Units,
    table: Table,
    metrics: Sequence[Metric],
    guessing: Score | None = None,
) -> Score:
    splits = scheme.splits
    outcomes = Outcomes.of(table, splits.test.rows, predictions.said)
    estimates = {}
    for metric, train_folds in zip(metrics, predictions.train_scores.T, strict=True):
        blank = Estimate(metric, _fold_scores(metric, outcomes, splits), train_folds)
        blank.folds[list(predictions.errors)] = np.nan
        if predictions.errors:
            reason = f"{len(predictions.errors):,} of {count(len(splits), 'fit')} failed"
            estimates[metric.name] = replace(blank, reason=reason)
        else:
            estimates[metric.name] = _estimate(
                blank, outcomes, splits, units, guessing[metric].value if guessing else math.nan
            )
    return Score(recipe, scheme, predictions, outcomes, units, estimates)


def _fold_scores(metric: Metric, outcomes: Outcomes, splits: Splits) -> Floats:
    scores, owners, offsets = [], splits.test.owners, splits.test.offsets
    for first in range(0, len(splits), _SPLITS_AT_ONCE):
        last = min(first + _SPLITS_AT_ONCE, len(splits))
        rows = slice(offsets[first], offsets[last])
        scores.append(metric.each(outcomes.take(rows), owners[rows] - first, last - first))
    return np.concatenate(scores)


def is_averaged(metric: Metric, folds: Floats, splits: Splits) -> bool:
    """Scores from different fits do not rank on one scale, so ranking is judged within folds."""
    scored = splits.test.sizes[~np.isnan(folds)].sum()
    return metric.needs == "ranking" and bool(2 * scored >= len(splits.test.rows))


def _estimate(
    blank: Estimate, outcomes: Outcomes, splits: Splits, units: Units, guess: float
) -> Estimate:
    metric = blank.metric
    pooled = metric.pooled(outcomes)
    if math.isnan(pooled):
        return replace(blank, reason=metric.why_undefined(outcomes))
    averaged = is_averaged(metric, blank.folds, splits)
    value = mean_of_known(blank.folds) if averaged else pooled
    found = replace(blank, value=value, pooled=pooled, averaged=averaged)
    if averaged and np.isnan(blank.folds).any():  # the interval leaves out the same folds
        is_scored = ~np.isnan(blank.folds)[splits.test.owners]
        outcomes = replace(outcomes, weights=outcomes.weights * is_scored)
    spread = spread_of(metric, outcomes, units)
    if isinstance(spread, str):
        return replace(found, reason=spread)
    periods = (
        metric.each(outcomes, units.of_outcome, units.count) if units.noun == "period" else None
    )
    spread = replace(
        spread,
        inflation=dependence(units.noun, found.lost_skill(guess)),
        in_time=periods is not None,
        latest=math.nan if periods is None else float(periods[-1]),
    )
    low, high = interval(metric, value, spread)
    return replace(
        found, low=low, high=high, spread=spread, doubt=doubt_about(metric, outcomes, periods)
    )


def spread_of(metric: Metric, outcomes: Outcomes, units: Units) -> Spread | str:
    """The jackknife, or the reason that there can be none."""
    if units.count < FEWEST_UNITS:
        return f"only {count(units.count, units.noun)} tested, and an interval needs {FEWEST_UNITS}"
    repeats = len(outcomes) / units.distinct_rows
    if outcomes.classes and len(outcomes) - np.bincount(outcomes.truth).max() < 1.5 * repeats:
        return "fewer than 2 test rows lie outside the largest class"
    weights = outcomes.weights
    evidence = metric.evidence(outcomes) / repeats * weights.mean() ** 2 / (weights**2).mean()
    if evidence == 0:
        return "the model never predicts the positive class"
    without_each = metric.reweighted(outcomes, units.of_outcome, units.leave_one_out)
    if np.isnan(without_each).any():
        return f"the score rests on a single {units.noun}"
    # Five periods can agree by luck. Shorter ones show the least that they should differ by.
    finer = units.finer and spread_of(metric, outcomes, units.finer)
    return Spread(
        without_each,
        float(evidence),
        least_variance=finer.variance if isinstance(finer, Spread) else 0,
    )


def on_new_rows(estimate: Estimate, units: Units, rows: int) -> tuple[float, float]:
    """The range for one test on `rows` new rows, whose own luck adds to the uncertainty."""
    if estimate.spread is None:
        return math.nan, math.nan
    luck = units.distinct_rows / rows
    low, high = interval(estimate.metric, estimate.value, estimate.spread, luck)
    if estimate.metric.scale == "share":
        return max(0.0, low - 0.5 / rows), min(1.0, high + 0.5 / rows)
    return low, high
