"""The median absolute error."""

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.metrics.metric import LabelledPrediction
from cvreport.metrics.sums import absolute_error


class MedianError:
    def each(self, labelled: LabelledPrediction, parts: Ints, count: int) -> Floats:
        errors = absolute_error(labelled)
        order = np.lexsort([errors, parts])
        order = order[labelled.weights[order] > 0]
        if not len(order):
            return np.full(count, np.nan)
        totals = np.bincount(parts, labelled.weights, count)
        middle, so_far = totals.cumsum() - totals / 2, labelled.weights[order].cumsum()
        # Where the weight is halved exactly, the median lies between two rows.
        ends = (np.searchsorted(so_far, middle + side * 1e-9 * totals) for side in (-1, 1))
        both = [errors[order[each.clip(max=len(order) - 1)]] for each in ends]
        return np.where(totals > 0, np.mean(both, axis=0), np.nan)

    def reweighted(self, labelled: LabelledPrediction, parts: Ints, multiples: Floats) -> Floats:
        """To first order, since the jackknife of a median itself does not settle."""
        errors, weights, count = absolute_error(labelled), labelled.weights, multiples.shape[1]
        median = self.each(labelled, np.zeros(len(errors), dtype=int), 1)[0]
        reach = min(0.4, len(errors) ** (-1 / 3))
        ends = np.quantile(
            errors, [0.5 - reach, 0.5 + reach], weights=weights, method="inverted_cdf"
        )
        sides = np.sign(errors - median) / 2
        sides -= np.average(sides, weights=weights)
        moved, total = (
            multiples @ np.bincount(parts, w, count) for w in (weights * sides, weights)
        )
        replicates: Floats = median + moved / total * np.ptp(ends) / (2 * reach)
        return replicates
