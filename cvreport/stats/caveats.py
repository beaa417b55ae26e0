"""What makes the usual interval too short, and how far to widen it for that."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from cvreport.metrics.metric import LabelledPrediction, Metric
from cvreport.stats.intervals import Jackknife, persistence, t_quantile
from cvreport.words import percent

# Of the losses' deviation over their mean, which is 1.4 for squared normal errors.
_WIDENED_FROM, _HEAVY_SPREAD = 1.6, 2.2
_MOST_STRETCH, _MOST_STRETCH_IN_TIME = 2.5, 1.2
_UNSEEN_DRIFT = 1.6  # a stretch for any promise in time, as twenty periods seldom show a drift
_UNSEEN_MISSES = 3  # the most that a sample with none leaves likely
_FEWEST_FOR_A_TREND = 5  # periods
_ONWARD = (
    1.65  # from the middle of the tested time to the next fifth, over that to the last quarter
)


@dataclass(frozen=True)
class IntervalCaveat:
    """Why an interval reaches further on its bad side."""

    cause: Literal["heavy-tails", "drift"]
    because: str


def widened(
    metric: Metric, labelled: LabelledPrediction, jackknife: Jackknife
) -> tuple[Jackknife, IntervalCaveat | None]:
    jackknife, caveat = _for_tails(metric, labelled, jackknife)
    if jackknife.shifts:
        jackknife = replace(jackknife, stretch=jackknife.stretch * _UNSEEN_DRIFT)
    shifts = tuple(each * _ONWARD for each in jackknife.shifts if metric.sign * each < 0)
    if shifts and _gets_worse(metric, jackknife):
        caveat = IntervalCaveat("drift", "the score tends to get worse from period to period")
        return replace(jackknife, shifts=(*jackknife.shifts, *shifts)), caveat
    return jackknife, caveat


def _gets_worse(metric: Metric, jackknife: Jackknife) -> bool:
    """By the slope over the periods. Leaving out a bad one makes the score better."""
    badness = metric.sign * jackknife.replicates
    if len(badness) < _FEWEST_FOR_A_TREND or badness.std() <= 1e-9 * np.abs(badness).max():
        return False
    time, df = np.arange(len(badness)) - (len(badness) - 1) / 2, len(badness) - 2
    slope = time @ badness / (time @ time)
    rest = badness - badness.mean() - slope * time
    error = np.sqrt(persistence(rest) * (rest @ rest) / df / (time @ time))
    return bool(slope > t_quantile(df, 0.975) * error)


def _for_tails(
    metric: Metric, labelled: LabelledPrediction, jackknife: Jackknife
) -> tuple[Jackknife, IntervalCaveat | None]:
    """A sample that lacks the rare, large losses has too low a mean and too little spread."""
    proba = labelled.predicted.proba
    if metric.name == "log_loss" and proba is not None and not proba.all():
        unseen = -np.log(np.finfo(proba.dtype).eps) * _UNSEEN_MISSES / jackknife.effective_n
        because = "it gives probabilities of 0, and one such miss swamps the rest"
        return replace(jackknife, unseen=float(unseen)), IntervalCaveat("heavy-tails", because)
    if not metric.row_loss or labelled.classes:
        return jackknife, None
    losses = (metric.row_loss(labelled) * labelled.weights)[labelled.weights > 0]
    losses = losses[~np.isnan(losses)]
    spread = losses.std() / max(losses.mean(), 1e-300)
    most = _MOST_STRETCH_IN_TIME if jackknife.in_time else _MOST_STRETCH
    stretch = float(np.clip(1 + 2 * (spread - _WIDENED_FROM), 1, most))
    jackknife = replace(jackknife, stretch=stretch)
    if spread <= _HEAVY_SPREAD:
        return jackknife, None
    worst = -(-len(losses) // 20)
    share = percent(np.partition(losses, -worst)[-worst:].sum() / losses.sum())
    because = f"the worst {percent(worst / len(losses))} of rows make {share} of the error"
    return jackknife, IntervalCaveat("heavy-tails", because)
