"""The situations in which the interval is known to cover less often than it claims."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cvreport.arrays import Floats
from cvreport.metrics.metric import LabelledPrediction, Metric
from cvreport.words import percent

_WORSENING = -0.85  # a correlation of score with time
_HEAVY_SPREAD = 2.2  # the losses' deviation over their mean; 1.4 for squared normal errors


@dataclass(frozen=True)
class IntervalCaveat:
    cause: Literal["heavy-tails", "drift"]
    because: str


def caveat_about(
    metric: Metric, labelled: LabelledPrediction, periods: Floats | None
) -> IntervalCaveat | None:
    if periods is not None and periods.std() > 1e-9 * np.abs(periods).max():
        trend = np.corrcoef(metric.sign * periods, np.arange(len(periods)))[0, 1]
        if trend < _WORSENING:
            return IntervalCaveat("drift", "the score tends to get worse from period to period")
    proba = labelled.predicted.proba
    if metric.name == "log_loss" and proba is not None and not proba.all():
        return IntervalCaveat(
            "heavy-tails", "it gives probabilities of 0, and one such miss swamps the rest"
        )
    if metric.row_loss and not labelled.classes:
        losses = (metric.row_loss(labelled) * labelled.weights)[labelled.weights > 0]
        if losses.std() > _HEAVY_SPREAD * losses.mean():
            worst = -(-len(losses) // 20)
            share = percent(np.partition(losses, -worst)[-worst:].sum() / losses.sum())
            return IntervalCaveat(
                "heavy-tails",
                f"the worst {percent(worst / len(losses))} of rows make {share} of the error",
            )
    return None
