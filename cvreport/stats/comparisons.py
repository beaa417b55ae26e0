"""Whether one model really beats another, and what picking the best of several costs."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from cvreport.metrics.metric import Metric, Outcomes, Outputs
from cvreport.stats.estimates import Estimate, Score, mean_of_known
from cvreport.stats.intervals import Spread

_PAIR_DEPENDENCE = 2.0
_RESAMPLES = 300


@dataclass(frozen=True)
class Difference:
    """How much better the first is than the second. Positive is better for every metric."""

    value: float
    reach: float = math.nan  # half of its 95% interval
    p_value: float = 1.0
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

    def scaled(self, factor: float) -> "Difference":
        return replace(self, value=self.value * factor, reach=self.reach * abs(factor))


def paired(gain: float, first: Spread | None, second: Spread | None) -> Difference:
    if first is None or second is None:
        return Difference(gain)
    spread = Spread(first.without_each - second.without_each)
    error, freedom = math.sqrt(_PAIR_DEPENDENCE * spread.variance), len(spread.without_each) - 1
    # Two routes to the same fit differ by rounding alone, which is no difference.
    if abs(gain) <= 1e-9 * np.abs(first.without_each).max():
        gain = 0.0
    p_value = 2 * stdtr(freedom, -abs(gain) / error) if error else float(gain == 0)
    return Difference(gain, float(stdtrit(freedom, 0.975) * error), float(p_value), p_value < 0.05)


def difference(first: Estimate, second: Estimate) -> Difference:
    return paired(first.metric.sign * (first.value - second.value), first.spread, second.spread)


def holm(differences: Sequence[Difference]) -> list[Difference]:
    """Keep as clear only those that survive Holm's correction for testing them all."""
    order = sorted(range(len(differences)), key=lambda at: differences[at].p_value)
    passes = [differences[at].p_value < 0.05 / (len(order) - rank) for rank, at in enumerate(order)]
    clear = set(order[: passes.index(False)] if False in passes else order)
    return [replace(each, is_clear=at in clear) for at, each in enumerate(differences)]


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
    # The best cannot have been flattered by more than its lead over the worst.
    lead = metric.sign * (ranked[0][metric].value - ranked[-1][metric].value)
    return float(np.clip(np.nan_to_num(lost), 0, lead))


def one_guess_for_all(outcomes: Outcomes) -> Outcomes:
    """The baseline without the pull of leaving out, which always turns it against the test row."""
    assert outcomes.said.proba is not None
    prior = np.bincount(outcomes.truth, outcomes.weights, outcomes.classes) / outcomes.weights.sum()
    said = Outputs(np.full(len(outcomes), prior.argmax()), np.tile(prior, (len(outcomes), 1)))
    return replace(outcomes, said=said)
