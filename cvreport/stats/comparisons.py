"""Whether one model really beats another, and what picking the best of several costs."""

import itertools
import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from pydantic import Field

from cvreport.arrays import Floats
from cvreport.metrics.metric import LabelledPrediction, Metric, Prediction, likeliest
from cvreport.records import Real, Record
from cvreport.stats.estimates import Estimate, ModelScores, mean_of_known
from cvreport.stats.intervals import Jackknife, persistence, t_quantile

_PAIR_DEPENDENCE = 2.0
# In time: the fewer the periods, the less they show of how alike neighbours are.
_UNSEEN_LIKENESS, _MOST_PAIR_CORRELATION = 13, 0.3
_UNSTABLE_PAIR = 1.4  # times the two models' own dependence
_LEVEL = 0.05
_RESAMPLES = 300


class Difference(Record):
    """How much better the first is than the second. Positive is better for every metric."""

    estimate: Real
    low: Real = math.nan
    """The ends are null where there is no interval."""
    high: Real = math.nan
    half_width: Real = math.nan
    clear: bool = False
    p_value: float = Field(default=1.0, exclude=True)
    df: int = Field(default=1, exclude=True)

    @staticmethod
    def around(estimate: float, half_width: float, **rest: Any) -> "Difference":
        low, high = estimate - half_width, estimate + half_width
        return Difference(estimate=estimate, low=low, high=high, half_width=half_width, **rest)

    @property
    def has_interval(self) -> bool:
        return not math.isnan(self.low)

    @property
    def is_win(self) -> bool:
        return self.clear and self.estimate > 0

    def at_level(self, level: float) -> "Difference":
        widening = t_quantile(self.df, 1 - level / 2) / t_quantile(self.df, 1 - _LEVEL / 2)
        return self.around(self.estimate, self.half_width * widening, clear=self.p_value < level)

    def scaled(self, factor: float) -> "Difference":
        return self.around(self.estimate * factor, self.half_width * abs(factor), clear=self.clear)


def paired(gain: float, first: Jackknife | None, second: Jackknife | None) -> Difference:
    from scipy.special import stdtr

    if first is None or second is None:
        return Difference(estimate=gain)
    jackknife = Jackknife(gaps := _gaps(first, second))
    unstable = _UNSTABLE_PAIR * (first.inflation + second.inflation) / 2
    inflation = max(_PAIR_DEPENDENCE, unstable)
    if first.in_time:
        inflation = (1 + _UNSEEN_LIKENESS / len(gaps)) * persistence(gaps, _MOST_PAIR_CORRELATION)
    error, df = math.sqrt(inflation * jackknife.variance), len(jackknife.replicates) - 1
    # Two routes to the same fit differ by rounding alone, which is no difference.
    if abs(gain) <= 1e-9 * np.abs(first.replicates).max():
        gain = 0.0
    p_value = 2 * stdtr(df, -abs(gain) / error) if error else float(gain == 0)
    half_width = t_quantile(df, 1 - _LEVEL / 2) * error
    return Difference.around(gain, half_width, clear=bool(p_value < _LEVEL), p_value=p_value, df=df)


def _gaps(first: Jackknife, second: Jackknife) -> Floats:
    """Over time or place, two losses move together, so their ratio is steadier than their gap."""
    losses = np.abs(np.array([first.replicates, second.replicates]) - first.perfect)
    if not losses.min() > 0:
        return first.replicates - second.replicates
    (a, b), logs = losses.mean(1), np.log(losses[0] / losses[1])
    gaps: Floats = logs * (a if math.isclose(a, b) else (a - b) / math.log(a / b))
    return gaps


def difference(first: Estimate, second: Estimate) -> Difference:
    return paired(
        first.metric.sign * (first.value - second.value), first.jackknife, second.jackknife
    )


def holm(differences: Sequence[Difference], one_sided: bool = False) -> list[Difference]:
    """Holm's correction for testing them all, with each interval widened to agree with it."""
    corrected, left = list(differences), len(differences)
    for at in sorted(range(left), key=lambda at: differences[at].p_value):
        corrected[at] = differences[at].at_level(min(_LEVEL, _LEVEL * (1 + one_sided) / left))
        left -= corrected[at].clear
    return corrected


def against_the_best(ranked: Sequence[ModelScores], metric: Metric) -> dict[str, Difference]:
    pairs = list(itertools.combinations(ranked, 2))
    differences = holm([difference(first[metric], second[metric]) for first, second in pairs])
    return {b.model: d for (a, b), d in zip(pairs, differences, strict=True) if a is ranked[0]}


def selection_optimism(ranked: Sequence[ModelScores], metric: Metric, seed: int) -> float:
    """Bootstrap bias correction: pick on resampled units, and score the pick on the others."""
    if len(ranked) < 2 or metric.is_total:
        return 0.0
    clusters = ranked[0].clusters
    even = np.full(clusters.count, 1 / clusters.count)
    drawn = np.random.default_rng(seed).multinomial(clusters.count, even, _RESAMPLES).astype(float)
    multiples = np.vstack([drawn, drawn == 0])
    scores = np.array(
        [
            metric.reweighted(each.labelled, clusters.of_prediction, multiples)
            + (each[metric].value - each[metric].pooled)
            for each in ranked
        ]
    )
    in_bag, out_of_bag = np.split(metric.sign * scores, 2, axis=1)
    picked = np.nan_to_num(in_bag, nan=-np.inf).argmax(0)
    lost = mean_of_known(out_of_bag[0] - out_of_bag[picked, np.arange(_RESAMPLES)])
    # Luck explains no more than its lead over the worst, or than the expected best of equals.
    best = ranked[0][metric]
    lead = metric.sign * (best.value - ranked[-1][metric].value)
    error = (
        math.sqrt(best.jackknife.inflation * best.jackknife.variance)
        if best.jackknife
        else math.inf
    )
    luckiest = error * NormalDist().inv_cdf((len(ranked) - 0.375) / (len(ranked) + 0.25))
    return float(np.clip(np.nan_to_num(lost), 0, max(0, min(lead, luckiest))))


def one_guess_for_all(labelled: LabelledPrediction) -> Prediction:
    """The baseline without the pull of leaving out, which always turns it against the test row."""
    assert labelled.predicted.proba is not None
    prior = np.bincount(labelled.truth, labelled.weights, labelled.classes) / labelled.weights.sum()
    proba = np.tile(prior, (len(labelled), 1))
    return Prediction(likeliest(proba, labelled.positive), proba)
