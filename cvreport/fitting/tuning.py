"""The search inside one training fold."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from cvreport.arrays import Ints
from cvreport.data.table import Table, renumbered
from cvreport.errors import Refused
from cvreport.fitting.failures import FitError
from cvreport.fitting.learner import FeatureSource
from cvreport.fitting.training import fit
from cvreport.metrics.metric import LabelledPrediction, Metric, with_threshold
from cvreport.splits.checks import valid_splits
from cvreport.splits.clock import Clock
from cvreport.splits.folds import leak_free_folds
from cvreport.splits.forward import leak_free_forward
from cvreport.splits.resampling import Nesting
from cvreport.splits.splits import Splits
from cvreport.splits.strategy import Strategy


def _inner_splits(table: Table, rows: Ints, nesting: Nesting, folds: int, seed: int) -> Splits:
    inner = table.take(rows)
    if inner.kept_together is None and len(np.unique(rows)) < len(rows):
        inner = replace(inner, duplicate_groups=renumbered(rows))
    strategies: list[Strategy] = [leak_free_folds(inner, folds)]
    if table.ordered:
        usual = leak_free_forward(inner, folds)
        same = {"test_size": usual.period(Clock(inner)), **vars(nesting)}
        # A long gap may leave room for only the later periods.
        strategies = [
            usual.model_copy(update=same | {"splits": n}) for n in range(usual.splits, 0, -1)
        ]
    for strategy in strategies:
        with suppress(Refused):
            return valid_splits(strategy, inner, seed)
    raise FitError("a training fold has too few groups or times to tune within")


def choose(
    source: FeatureSource,
    table: Table,
    rows: Ints,
    nesting: Nesting,
    metric: Metric,
    seed: int,
    threads: int = 1,
) -> tuple[int, float]:
    """The position of the best candidate, and its mean score over the inner splits."""
    learner = source.learner
    rows = np.sort(rows) if table.ordered else rows
    splits = _inner_splits(table, rows, nesting, learner.tune_folds, seed)
    scores = np.full((len(learner.chains), len(splits)), np.nan)
    failure: Exception | None = None
    for index in range(len(splits)):
        train, test = rows[splits.train(index)], rows[splits.test[index]]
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
