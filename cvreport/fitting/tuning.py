"""The search inside one training fold."""

from collections.abc import Callable

import numpy as np

from cvreport.data.table import Table
from cvreport.fitting.failures import FitError
from cvreport.fitting.learner import Learner
from cvreport.metrics.metric import LabelledPrediction, Metric, Prediction, with_threshold
from cvreport.splits.splits import Splits

# From an inner split to a function from a candidate to its predictions for the test rows.
Trial = Callable[[int], Callable[[int], Prediction]]


def choose(
    learner: Learner, table: Table, splits: Splits, metric: Metric, trial: Trial
) -> tuple[int, float]:
    """The position of the best candidate, and its mean score over the inner splits."""
    scores = np.full((len(learner.chains), len(splits)), np.nan)
    failure: Exception | None = None
    for index in range(len(splits)):
        test, predict = splits.test[index], trial(index)
        for position in range(len(learner.chains)):
            try:
                predicted = with_threshold(predict(position), learner.threshold, table.positive)
            except Exception as error:  # as in GridSearchCV, a candidate that fails is passed over
                failure = error
                continue
            if obstacle := metric.obstacle(predicted):
                raise FitError(f"cannot tune for {metric.label}: {obstacle}")
            scores[position, index] = metric.pooled(LabelledPrediction.of(table, test, predicted))
    scored = scores[:, ~np.isnan(scores).all(0)]
    if not scored.size or np.isnan(scored).any(1).all():
        raise failure or FitError(f"cannot tune for {metric.label}: {metric.undefined_when}")
    means = scored.mean(1)
    # Rounding keeps the first of equal candidates, whatever the order of the sums.
    best = int(np.nanargmax(metric.sign * np.round(means / (np.nanmax(np.abs(means)) or 1), 13)))
    return best, float(means[best])
