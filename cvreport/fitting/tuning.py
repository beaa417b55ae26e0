"""The search inside one training fold."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from cvreport.arrays import Ints
from cvreport.errors import Refused
from cvreport.fitting.failures import FitError
from cvreport.fitting.fit import Inputs, fit
from cvreport.metrics.metric import Metric, Outcomes
from cvreport.splits.checks import valid_splits
from cvreport.splits.clock import Clock
from cvreport.splits.folds import honest_folds
from cvreport.splits.forward import honest_forward
from cvreport.splits.splits import Splits
from cvreport.splits.strategy import Strategy
from cvreport.table.table import Table, renumbered


@dataclass(frozen=True)
class Nesting:
    """What the outer splits of time-ordered rows respect, and so the inner ones must."""

    gap: int | str = 0
    new_groups: bool = False


def _inner_splits(table: Table, rows: Ints, nesting: Nesting, folds: int, seed: int) -> Splits:
    inner = table.take(rows)
    if inner.kept_together is None and len(np.unique(rows)) < len(rows):
        inner = replace(inner, twins=renumbered(rows))
    strategies: list[Strategy] = [honest_folds(inner, folds)]
    if table.ordered:
        usual = honest_forward(inner, folds)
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
    inputs: Inputs,
    table: Table,
    rows: Ints,
    nesting: Nesting,
    metric: Metric,
    seed: int,
    threads: int = 1,
) -> tuple[int, float]:
    """The position of the best candidate, and its mean score over the inner splits."""
    recipe = inputs.recipe
    rows = np.sort(rows) if table.ordered else rows
    splits = _inner_splits(table, rows, nesting, recipe.options.tune_folds, seed)
    scores = np.full((len(recipe.candidates), len(splits)), np.nan)
    failure: Exception | None = None
    for index in range(len(splits)):
        train, test = rows[splits.train(index)], rows[splits.test[index]]
        encoder = inputs.encoder(train)
        known, held_out = inputs.rows(train, encoder), inputs.rows(test, encoder)
        for position, candidate in enumerate(recipe.candidates):
            try:
                fitted = fit(recipe, candidate, encoder, known.copy(), table, train, threads)
                said = fitted.outputs(held_out.copy())
            except Exception as error:  # as in GridSearchCV, a candidate that fails is passed over
                failure = error
                continue
            if obstacle := metric.obstacle(said):
                raise FitError(f"cannot tune for {metric.label}: {obstacle}")
            scores[position, index] = metric.pooled(Outcomes.of(table, test, said))
    scored = scores[:, ~np.isnan(scores).all(0)]
    if not scored.size or np.isnan(scored).any(1).all():
        raise failure or FitError(f"cannot tune for {metric.label}: {metric.undefined_when}")
    means = scored.mean(1)
    # Rounding keeps the first of equal candidates, whatever the order of the sums.
    best = int(np.nanargmax(metric.sign * np.round(means / (np.nanmax(np.abs(means)) or 1), 13)))
    return best, float(means[best])
