"""The number to quote, or why there is none."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cvreport.audit.finding import Finding
from cvreport.metrics.metric import Metric
from cvreport.stats.estimates import Estimate, on_new_rows
from cvreport.stats.intervals import interval
from cvreport.stats.study import Study
from cvreport.words import code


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


def decide(study: Study, findings: Sequence[Finding], model: str | None = None) -> Verdict:
    """For the named model, or else the best."""
    blockers = tuple(finding for finding in findings if finding.level == "critical")
    rows = study.plan.spec.new_rows or _usual_test_size(len(study.plan.table))
    best = study.scores[model, study.plan.quoted.name] if model else study.best
    if blockers:
        return Verdict(best.model if best else None, None, blockers, blockers[0].message, rows)
    if best is None or not best[study.headline].exists:
        first = best or study.scores[study.plan.recipes[0].name, study.plan.quoted.name]
        who = f"{code(model)} has no" if model else "No model has a"
        reason = f"{who} score for {study.headline.label}: {first[study.headline].reason}."
        remedy = "" if first.predictions.errors else " Choose other `metrics`."
        return Verdict(model, None, (), reason + remedy, rows)
    measured = best[study.headline]
    luck = study.selection_optimism if best is study.best else 0.0
    corrected = _corrected(measured, study.headline, luck)
    lows, highs = zip(
        *(on_new_rows(e, best.units, rows) for e in (measured, corrected)), strict=True
    )
    return Verdict(best.model, corrected, (), "", rows, (min(lows), max(highs)))


def _usual_test_size(table_rows: int) -> int:
    return int(float(f"{min(1000, max(20, table_rows / 5)):.1g}"))


def _corrected(measured: Estimate, metric: Metric, optimism: float) -> Estimate:
    """Less the luck of being picked from a tie, with an interval that spans both values."""
    value = measured.value - metric.sign * optimism
    if measured.spread is None:
        return replace(measured, value=value)
    low, high = interval(metric, value, measured.spread)
    return replace(measured, value=value, low=min(low, measured.low), high=max(high, measured.high))
