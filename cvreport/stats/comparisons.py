"""Whether one model really beats another, and what picking the best of several costs."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from cvreport.metrics.metric import Metric, Outcomes, Outputs, likeliest
from cvreport.stats.estimates import Estimate, Score, mean_of_known
from cvreport.stats.intervals import Spread

# Forward splits never train on each other's future, so they depend less on each other.
_PAIR_DEPENDENCE, _FORWARD_PAIR_DEPENDENCE = 2.0, 1.3
_UNSTABLE_PAIR = 1.4  # times the two models' own dependence
_LEVEL = 0.05
_RESAMPLES = 300


@dataclass(frozen=True)
class Difference:
    """How much better the first is than the second. Positive is better for every metric."""

    value: float
    reach: float = math.nan  # half of its 95% interval
    p_value: float = 1.0
    freedom: int = 1
    is_clear: bool = False

    @property
    def low(self) -> float:
        return self.value - self.reach

    @property
    def high(self) -> float:
        return self.value + self.reach

    @property
    def is_win(self) -> bool:
        return self.is_clear and self.value > 0

    def at_level(self, level: float) -> "Difference":
        widening = stdtrit(self.freedom, 1 - level / 2) / stdtrit(self.freedom, 1 - _LEVEL / 2)
        return replace(self, reach=self.reach * float(widening), is_clear=self.p_value < level)

    def scaled(self, factor: float) -> "Difference":
        return replace(self, value=self.value * factor, reach=self.reach * abs(factor))


def paired(gain: float, first: Spread | None, second: Spread | None) -> Difference:
    if first is None or second is None:
        return Difference(gain)
    spread = Spread(first.without_each - second.without_each)
    unstable = _UNSTABLE_PAIR * (first.inflation + second.inflation) / 2
    inflation = _FORWARD_PAIR_DEPENDENCE if first.in_time else max(_PAIR_DEPENDENCE, unstable)
    error, freedom = math.sqrt(inflation * spread.variance), len(spread.without_each) - 1
    # Two routes to the same fit differ by rounding alone, which is no difference.
    if abs(gain) <= 1e-9 * np.abs(first.without_each).max():
        gain = 0.0
    p_value = 2 * stdtr(freedom, -abs(gain) / error) if error else float(gain == 0)
    reach = float(stdtrit(freedom, 1 - _LEVEL / 2) * error)
    return Difference(gain, reach, float(p_value), freedom, bool(p_value < _LEVEL))


def difference(first: Estimate, second: Estimate) -> Difference:
    return paired(first.metric.sign * (first.value - second.value), first.spread, second.spread)


def holm(differences: Sequence[Difference], one_sided: bool = False) -> list[Difference]:
    """Holm's correction for testing them all, with each interval widened to agree with it."""
    corrected, left = list(differences), len(differences)
    for at in sorted(range(left), key=lambda at: differences[at].p_value):
        corrected[at] = differences[at].at_level(min(_LEVEL, _LEVEL * (1 + one_sided) / left))
        left -= corrected[at].is_clear
    return corrected


def against_the_best(ranked: Sequence[Score], metric: Metric) -> dict[str, Difference]:
    pairs = list(itertools.combinations(ranked, 2))
    differences = holm([difference(first[metric], second[metric]) for first, second in pairs])
    return {b.model: d for (a, b), d in zip(pairs, differences, strict=True) if a is ranked[0]}


def selection_optimism(ranked: Sequence[Score], metric: Metric, seed: int) -> float:
    """Bootstrap bias correction: pick on resampled units, and score the pick on the others."""
    units = ranked[0].units
    even = np.full(units.count, 1 / units.count)
    drawn = np.random.default_rng(seed).multinomial(units.count, even, _RESAMPLES).astype(float)
    multiples = np.vstack([drawn, drawn == 0])
    scores = np.array(
        [
            metric.reweighted(each.outcomes, units.of_outcome, multiples)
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
    error = math.sqrt(best.spread.inflation * best.spread.variance) if best.spread else math.inf
    luckiest = error * ndtri((len(ranked) - 0.375) / (len(ranked) + 0.25))
    return float(np.clip(np.nan_to_num(lost), 0, max(0, min(lead, luckiest))))


def one_guess_for_all(outcomes: Outcomes) -> Outputs:
    """The baseline without the pull of leaving out, which always turns it against the test row."""
    assert outcomes.said.proba is not None
    prior = np.bincount(outcomes.truth, outcomes.weights, outcomes.classes) / outcomes.weights.sum()
    proba = np.tile(prior, (len(outcomes), 1))
    return Outputs(likeliest(proba, outcomes.positive), proba)
