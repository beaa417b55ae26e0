"""The number to quote, or why there is none."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cvreport.checks.finding import Finding
from cvreport.data.table import Table
from cvreport.metrics.metric import Metric
from cvreport.stats.estimates import Estimate, on_new_rows
from cvreport.stats.intervals import interval
from cvreport.stats.scores import Scores
from cvreport.words import code

_FEWEST_NEW_ROWS, _FEWEST_FORECASTS = 20, 10


@dataclass(frozen=True)
class Verdict:
    model: str | None
    estimate: Estimate | None  # None when nothing can be quoted
    blockers: tuple[Finding, ...]
    reason: str  # why nothing can be quoted
    new_rows: int
    on_new_rows: tuple[float, float] = (math.nan, math.nan)

    @property
    def quotable(self) -> bool:
        return self.estimate is not None


def decide(
    scores: Scores, findings: Sequence[Finding], new_rows: int | None, model: str | None = None
) -> Verdict:
    """For the named model, or else the best."""
    blockers = tuple(finding for finding in findings if finding.level == "critical")
    rows = new_rows or _usual_test_size(scores.table)
    best = scores.of(model) if model else scores.best
    if blockers:
        return Verdict(best.model if best else None, None, blockers, blockers[0].message, rows)
    if best is None or not best[scores.headline].exists:
        first = best or scores.of(scores.all_models[0].name)
        who = f"{code(model)} has no" if model else "No model has a"
        reason = f"{who} score for {scores.headline.label}: {first[scores.headline].reason}."
        remedy = "" if first.held_out.errors else " Choose other `metrics`."
        return Verdict(model, None, (), reason + remedy, rows)
    measured = best[scores.headline]
    luck = scores.selection_optimism if best is scores.best else 0.0
    corrected = _corrected(measured, scores.headline, luck)
    lows, highs = zip(
        *(on_new_rows(e, best.clusters, rows) for e in (measured, corrected)), strict=True
    )
    return Verdict(best.model, corrected, (), "", rows, (min(lows), max(highs)))


def _usual_test_size(table: Table) -> int:
    if table.forecast:  # whole rounds of forecasts
        each = table.forecast.horizon * table.live_series
        return each * -(-_FEWEST_FORECASTS // each)
    return int(float(f"{min(1000, max(_FEWEST_NEW_ROWS, len(table) / 5)):.1g}"))


def _corrected(measured: Estimate, metric: Metric, optimism: float) -> Estimate:
    """Less the luck of being picked from a tie, with an interval that spans both values."""
    value = measured.value - metric.sign * optimism
    if measured.jackknife is None:
        return replace(measured, value=value)
    low, high = interval(metric, value, measured.jackknife)
    return replace(measured, value=value, low=min(low, measured.low), high=max(high, measured.high))
