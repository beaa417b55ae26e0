"""The search inside one training fold."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from joblib import parallel_config
from sklearn.exceptions import FitFailedWarning

from cvreport.arrays import Floats, Ints, seeded, take_rows
from cvreport.data.table import Table
from cvreport.fitting.failures import FitError
from cvreport.fitting.learner import FeatureSource, Learner
from cvreport.fitting.sharing.shared import shared_predictions
from cvreport.fitting.shortcuts.shortcut import agrees
from cvreport.fitting.training import Fitted, fit, prepared
from cvreport.imports import described
from cvreport.metrics.metric import LabelledPrediction, Metric, Prediction, with_threshold
from cvreport.splits.resampling import Nesting
from cvreport.splits.splits import Splits

_CHECKED_ROWS = 300
# As in GridSearchCV, a candidate that fails is passed over.
Outcome: TypeAlias = tuple[int, Prediction | Exception]


def attempt(position: int, predict: Callable[[int], Prediction], seed: int) -> Outcome:
    """Seeded anew, so that it does not matter which worker tries it, or after what."""
    try:
        with seeded(seed):
            return position, predict(position)
    except Exception as error:
        return position, error


@dataclass
class Search:
    """A learner's candidates on inner splits. What they share is checked on the first split."""

    source: FeatureSource
    table: Table
    splits: Splits
    nesting: Nesting
    seed: int
    threads: int
    inexact: set[Sequence[int]] = field(default_factory=set)  # sets that failed their check

    def outcomes(
        self, index: int, sets: Iterable[Sequence[int]] | None = None
    ) -> Iterator[Outcome]:
        learner, rows = self.source.learner, self.splits.train(index)
        encoder, known = self.source.training(self.table, rows, self.nesting, self.seed)
        test = self.source.rows(self.splits.test[index], encoder)

        def refit(position: int) -> Fitted:
            return fit(learner, position, encoder, _copied(known), self.table, rows, self.threads)

        def shared(positions: Sequence[int]) -> list[Prediction] | None:
            try:
                with parallel_config("threading", n_jobs=self.threads):
                    ready = prepared(
                        learner,
                        positions[0],
                        encoder,
                        _copied(known),
                        self.table,
                        rows,
                        self.threads,
                    )
                    estimators = [learner.chains[position][-1] for position in positions]
                    made, checked = shared_predictions(ready, estimators, _copied(test))
                if index == 0:
                    some = np.arange(min(_CHECKED_ROWS, len(self.splits.test[0])))
                    real = refit(positions[checked]).predict(take_rows(test, some))
                    return made if agrees(made[checked].take(some), real) else None
            except Exception:  # then each candidate fails or works by itself
                return None
            return made

        for positions in sets or learner.sharing_sets:
            with seeded(self.seed):
                made = positions[1:] and positions not in self.inexact and shared(positions)
            if made:
                yield from zip(positions, made, strict=True)
                continue
            if positions[1:] and index == 0:
                self.inexact.add(positions)
            yield from (
                attempt(at, lambda at: refit(at).predict(_copied(test)), self.seed)
                for at in positions
            )


def scores_of(
    learner: Learner, table: Table, test: Ints, metric: Metric, outcomes: Iterable[Outcome]
) -> tuple[Floats, Exception | None]:
    """Of every candidate on one inner split, with NaN where it has none. And an error, if any."""
    scores, failure = np.full(len(learner.chains), np.nan), None
    for position, outcome in outcomes:
        if isinstance(outcome, Exception):
            failure = outcome
            setting = learner.settings[position].text
            warnings.warn(
                f"tuning passed over {setting}: {described(outcome)}", FitFailedWarning, 1
            )
            continue
        predicted = with_threshold(outcome, learner.threshold, table.positive)
        if obstacle := metric.obstacle(predicted):
            raise FitError(f"cannot tune for {metric.label}: {obstacle}")
        scores[position] = metric.pooled(LabelledPrediction.of(table, test, predicted))
    return scores, failure


def best_of(by_split: Sequence[Floats], metric: Metric) -> tuple[int, float] | None:
    """The position of the best candidate, and its mean score over the inner splits."""
    scores = np.column_stack(by_split)
    scored = scores[:, ~np.isnan(scores).all(0)]
    if not scored.size or np.isnan(scored).any(1).all():
        return None
    means = scored.mean(1)
    # Rounding keeps the first of equal candidates, whatever the order of the sums.
    best = int(np.nanargmax(metric.sign * np.round(means / (np.nanmax(np.abs(means)) or 1), 13)))
    return best, float(means[best])


def choose(
    learner: Learner,
    table: Table,
    splits: Splits,
    metric: Metric,
    outcomes: Callable[[int], Iterable[Outcome]],
) -> tuple[int, float]:
    found = [
        scores_of(learner, table, splits.test[at], metric, outcomes(at))
        for at in range(len(splits))
    ]
    if best := best_of([scores for scores, _ in found], metric):
        return best
    failure = next((error for _, error in found[::-1] if error), None)
    raise failure or FitError(f"cannot tune for {metric.label}: {metric.undefined_when}")


def _copied(features: Any) -> Any:
    """An estimator may change its input in place."""
    return features.copy() if hasattr(features, "copy") else features
