"""The situations in which the interval is known to cover less often than it claims."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cvreport.metrics.metric import Metric, Outcomes
from cvreport.stats.intervals import Spread
from cvreport.stats.units import Units
from cvreport.words import percent

_HEAVY_SHARE = 0.25


@dataclass(frozen=True)
class Doubt:
    cause: Literal["heavy-tails", "drift"]
    because: str


def doubt_about(metric: Metric, outcomes: Outcomes, units: Units, spread: Spread) -> Doubt | None:
    if units.noun == "period":
        by_period = metric.each(outcomes, units.of_outcome, units.count) * metric.sign
        if by_period.std() > 0 and np.corrcoef(by_period, np.arange(units.count))[0, 1] < -0.85:
            return Doubt("drift", "the score gets worse from period to period")
    if metric.row_loss and not outcomes.classes and units.distinct_rows >= 50:
        losses = metric.row_loss(outcomes) * outcomes.weights
        worst = max(1, len(losses) // 100)
        share = np.partition(losses, -worst)[-worst:].sum() / max(losses.sum(), 1e-300)
        if share > _HEAVY_SHARE:
            return Doubt("heavy-tails", f"the worst 1% of rows make {percent(share)} of the error")
    return None
