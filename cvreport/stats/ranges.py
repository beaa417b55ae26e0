"""A range for one prediction, whose width follows the prediction."""

import numpy as np

from cvreport.arrays import Floats
from cvreport.data.table import renumbered
from cvreport.metrics.metric import LabelledPrediction
from cvreport.records import Real, Record
from cvreport.stats.bins import bin_means

LEVEL = 0.9
_ROWS_IN_A_BAND, _MOST_BANDS = 50, 8


class RangeRule(Record):
    """From a prediction p, the range is p + `below` * s to p + `above` * s."""

    predicted: list[Real]
    spread: list[Real]
    """The s at each of `predicted`: the mean error there, and a straight line between."""
    below: Real
    above: Real
    floor: Real
    """0 for a target that is never negative."""

    def around(self, predicted: Floats) -> tuple[Floats, Floats]:
        predicted = np.fmax(predicted, self.floor)
        spread = np.interp(predicted, self.predicted, self.spread)
        low, high = (
            np.fmax(predicted + each * spread, self.floor) for each in (self.below, self.above)
        )
        return low, high


def range_rule(held_out: LabelledPrediction, distinct_rows: int, floor: float) -> RangeRule:
    predicted, weights = np.fmax(held_out.predicted.value, floor), held_out.weights
    misses, count = (
        held_out.truth - predicted,
        np.clip(distinct_rows // _ROWS_IN_A_BAND, 1, _MOST_BANDS),
    )
    bands = renumbered(
        np.searchsorted(np.quantile(predicted, np.arange(1, count) / count), predicted)
    )
    knots, spread = (
        bin_means(each, bands, weights + 1e-12) for each in (predicted, np.abs(misses))
    )
    spread = np.maximum(spread, 0.02 * spread.mean() + 1e-300)
    if len(knots) > 1:
        # Errors go on growing past the middle of the last band.
        slope = max(0, (spread[-1] - spread[-2]) / max(knots[-1] - knots[-2], 1e-300))
        slope = min(slope, spread[-1] / max(abs(knots[-1]), np.ptp(knots), 1e-300))
        far = knots[-1] + 10 * np.ptp(knots)
        knots, spread = (
            np.append(knots, far),
            np.append(spread, spread[-1] + slope * (far - knots[-1])),
        )
    # Each tail is a row wider, and each band's spread was fitted to these same rows.
    tail = max(0.0, (1 - LEVEL) / 2 - (1 + 0.1 * count) / distinct_rows)
    relative = misses / np.interp(predicted, knots, spread)
    below, above = np.quantile(relative, [tail, 1 - tail], weights=weights, method="inverted_cdf")
    return RangeRule(
        predicted=knots.tolist(), spread=spread.tolist(), below=below, above=above, floor=floor
    )
