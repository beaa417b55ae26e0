"""A range for one forecast: it widens with the step, and follows each series' usual change."""

from dataclasses import dataclass

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.metrics.metric import Prediction
from cvreport.records import Real, Record
from cvreport.stats.estimates import ModelScores
from cvreport.stats.intervals import t_quantile
from cvreport.stats.ranges import LEVEL

FEWEST_PERIODS = 2
_MOST_FORECASTS = 50_000
_DF_OF_A_PERIOD = 1.0


class StepRule(Record):
    """The range is the forecast ± `size` * step ** `growth` * the series' usual change."""

    size: Real
    growth: Real
    usual_change: Real
    """For a series that has none of its own."""
    floor: Real
    """0 for a target that is never negative."""

    def around(self, made: Prediction, ahead: Ints) -> tuple[Floats, Floats]:
        half_width = self.size * ahead**self.growth * _changes(made, self.usual_change)
        return np.fmax(made.value - half_width, self.floor), np.fmax(
            made.value + half_width, self.floor
        )


@dataclass(frozen=True)
class Backtest:
    """One model's held-out forecasts, or an even sample of them."""

    made: Prediction
    truth: Floats
    ahead: Ints
    steps: Ints
    periods: Ints
    floor: float

    @staticmethod
    def of(score: ModelScores, steps: Ints, floor: float) -> "Backtest":
        labelled, splits = score.labelled, score.held_out.splits
        assert splits.ahead is not None
        some = np.random.default_rng(0).permutation(len(labelled))[:_MOST_FORECASTS]
        return Backtest(
            made=labelled.predicted.take(some),
            truth=labelled.truth[some],
            ahead=splits.ahead[some],
            steps=steps[splits.test.rows[some]],
            periods=score.clusters.of_prediction[some],
            floor=floor,
        )

    def rule(self, until: float = np.inf) -> StepRule | None:
        """From the forecasts whose outcome is known by that step."""
        kept = np.flatnonzero(self.steps <= until)
        periods = np.count_nonzero(np.bincount(self.periods[kept]))
        if periods < FEWEST_PERIODS:
            return None
        made, ahead = self.made.take(kept), self.ahead[kept]
        changes = _changes(made, np.nan)
        usual = 1.0 if np.isnan(changes).all() else float(np.nanmedian(changes))
        misses = np.abs(self.truth[kept] - made.value) / _changes(made, usual)
        growth = _growth(ahead, misses)
        # A few origins show too little of the spread, as a small sample does under Student's t.
        level = (1 + LEVEL) / 2
        caution = t_quantile(_DF_OF_A_PERIOD * periods, level) / t_quantile(np.inf, level)
        size = caution * np.quantile(misses / ahead**growth, LEVEL)
        return StepRule(size=size, growth=growth, usual_change=usual, floor=self.floor)

    def held(self) -> Floats:
        """Whether each forecast's range, set before its origin, held. NaN where it had none."""
        held = np.full(len(self.truth), np.nan)
        for period in np.unique(self.periods):
            own = np.flatnonzero(self.periods == period)
            if rule := self.rule((self.steps - self.ahead)[own].min()):
                low, high = rule.around(self.made.take(own), self.ahead[own])
                held[own] = (low <= self.truth[own]) & (self.truth[own] <= high)
        return held


def _changes(made: Prediction, usual: float) -> Floats:
    assert made.scale is not None
    return np.where(np.isnan(made.scale[:, 0]), usual, made.scale[:, 0])


def _growth(ahead: Ints, misses: Floats) -> float:
    """The power of the step by which the mean miss grows: 0.5 for a random walk."""
    sizes, sums = np.bincount(ahead), np.bincount(ahead, misses)
    if len(steps := np.flatnonzero(sums)) < 2:
        return 0.0
    slope = np.polyfit(np.log(steps), np.log(sums[steps] / sizes[steps]), 1)[0]
    return float(np.clip(slope, 0, 1))
