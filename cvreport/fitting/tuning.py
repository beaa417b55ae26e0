"""The search inside one training fold."""

from typing import Any

import numpy as np

from cvreport.data.table import Table
from cvreport.fitting.failures import FitError
from cvreport.fitting.learner import FeatureSource
from cvreport.fitting.training import fit
from cvreport.metrics.metric import LabelledPrediction, Metric, with_threshold
from cvreport.splits.splits import Splits


def choose(
    source: FeatureSource,
    table: Table,
    splits: Splits,
    metric: Metric,
    threads: int = 1,
) -> tuple[int, float]:
    """The position of the best candidate, and its mean score over the inner splits."""
    learner = source.learner
    scores = np.full((len(learner.chains), len(splits)), np.nan)
    failure: Exception | None = None
    for index in range(len(splits)):
        train, test = splits.train(index), splits.test[index]
        encoder = source.encoder(train)
        known, held_out = source.rows(train, encoder), source.rows(test, encoder)
        for position in range(len(learner.chains)):
            try:
                fitted = fit(learner, position, encoder, _copied(known), table, train, threads)
                predicted = with_threshold(
                    fitted.predict(_copied(held_out)), learner.threshold, table.positive
                )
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


def _copied(features: Any) -> Any:
    """An estimator may change its input in place."""
    return features.copy() if hasattr(features, "copy") else features
