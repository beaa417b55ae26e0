"""A forecast's errors by step and by series, its ranges, and its course beside what happened."""

import math

import numpy as np

from cvreport.analyses import horizon_text
from cvreport.analyses.analysis import Analysis
from cvreport.analyses.horizon_records import Backtested, Course, Forecasts, Horizon, StepRange
from cvreport.arrays import Floats, Ints
from cvreport.data.table import renumbered
from cvreport.stats.estimates import ModelScores, Range, mean_of_known, pooled_estimate
from cvreport.stats.ranges import LEVEL
from cvreport.stats.scores import Scores
from cvreport.stats.step_ranges import Backtest, StepRule

_STEPS_DRAWN, _MOST_POINTS = 60, 300


def _backtest(scores: Scores, model: str) -> Backtest:
    floor = 0 if scores.table.y.min() >= 0 else math.nan
    return Backtest.of(scores.of(model), scores.table.steps, floor)


def step_rule_of(scores: Scores, model: str) -> StepRule | None:
    return _backtest(scores, model).rule()


def _measure(scores: Scores) -> Forecasts:
    table, splits, best = scores.table, scores.quoted.splits, scores.best
    if not (forecast := table.forecast):
        return Forecasts()
    assert splits.ahead is not None and table.series is not None
    scored = [
        each
        for model in scores.all_models
        if (each := scores.of(model.name))[scores.headline].exists
    ]
    series = renumbered(table.series[splits.test.rows])

    def by_series(score: ModelScores) -> Floats:
        return scores.headline.sign * scores.headline.each(score.labelled, series, series.max() + 1)

    baseline, origins = (
        by_series(scores.of(scores.baseline.name)),
        table.steps[splits.test.rows] - splits.ahead,
    )
    backtest = best and _backtest(scores, best.model)
    rule, held = (backtest.rule(), backtest.held()) if backtest else (None, np.zeros(0))
    return Forecasts(
        forecast=Backtested(
            season=forecast.season,
            horizon=forecast.horizon,
            step=forecast.frequency.words(1),
            lags=list(forecast.lags),
            origins=len(np.unique(origins)),
            same_phase=forecast.season > 1 and not np.ptp(origins % forecast.season),
            baseline=scores.baseline.name,
            horizons=[each for score in scored for each in _by_step(scores, score, splits.ahead)],
            series=int((~np.isnan(baseline)).sum()),
            series_beating_baseline={
                each.model: int((by_series(each) > baseline + 1e-9 * np.abs(baseline)).sum())
                for each in scores.ranked
            },
            level=LEVEL,
            coverage=mean_of_known(held),
            ranges=_ranges(backtest, rule, held) if backtest and rule else [],
            course=_course(scores, best, origins, rule) if best else None,
        )
    )


def _by_step(scores: Scores, score: ModelScores, ahead: Ints) -> list[Horizon]:
    order, rows, found = np.argsort(ahead, kind="stable"), score.held_out.splits.test.rows, []
    steps, starts = np.unique(ahead[order], return_index=True)
    for step, own in zip(steps.tolist(), np.split(order, starts[1:]), strict=True):
        clusters = score.clusters.take(own, rows[own])
        estimate = pooled_estimate(scores.headline, score.labelled.take(own), clusters, None, True)
        found.append(
            Horizon(
                model=score.model,
                step=step,
                metric=scores.headline.name,
                **vars(Range.of(estimate)),
            )
        )
    return found


def _ranges(backtest: Backtest, rule: StepRule, held: Floats) -> list[StepRange]:
    steps, is_checked = np.unique(backtest.ahead), ~np.isnan(held)
    latest = np.flatnonzero(backtest.periods == backtest.periods.max())[:2000]
    made, found = backtest.made.take(latest), []
    for step in steps.tolist():
        low, high = rule.around(made, np.full(len(latest), step))
        own = held[is_checked & (backtest.ahead == step)]
        found.append(
            StepRange(
                step=step,
                width=float(np.mean(high - low)),
                coverage=mean_of_known(own),
                checked=len(own),
            )
        )
    return found


def _course(scores: Scores, best: ModelScores, origins: Ints, rule: StepRule | None) -> Course:
    """From the last origin back, passing over those whose horizons would overlap."""
    table, splits = scores.table, scores.quoted.splits
    assert table.forecast and splits.ahead is not None
    horizon, chosen = table.forecast.horizon, [int(origins.max())]
    while (
        len(chosen) * horizon < _STEPS_DRAWN and (earlier := origins <= chosen[-1] - horizon).any()
    ):
        chosen.append(int(origins[earlier].max()))
    kept = np.flatnonzero(np.isin(origins, chosen))
    steps, place = np.unique(table.steps[splits.test.rows[kept]], return_inverse=True)
    shown = slice(None, None, -(-len(steps) // _MOST_POINTS))

    def mean(values: Floats) -> list[float]:
        means: list[float] = (np.bincount(place, values) / np.bincount(place))[shown].tolist()
        return means

    made = best.labelled.predicted.take(kept)
    has_band = rule and len(table.panel.rows) == 1
    low, high = map(mean, rule.around(made, splits.ahead[kept])) if rule and has_band else ([], [])
    return Course(
        times=table.forecast.frequency.labels(steps[shown]),
        actual=mean(best.labelled.truth[kept]),
        forecast=mean(made.value),
        baseline=mean(scores.of(scores.baseline.name).labelled.predicted.value[kept]),
        low=low,
        high=high,
    )


ANALYSIS = Analysis(
    record=Forecasts,
    measure=_measure,
    section="The forecast",
    blocks=horizon_text.blocks,
    summary=horizon_text.summary,
)
