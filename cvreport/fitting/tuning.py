"""The search inside one training fold."""

import numpy as np

from cvreport.arrays import Ints
from cvreport.errors import Refused
from cvreport.fitting.fit import Inputs, fit
from cvreport.metrics.metric import Metric, Outcomes
from cvreport.splits.checks import valid_splits
from cvreport.splits.folds import honest_folds
from cvreport.splits.forward import honest_forward
from cvreport.table.table import Table


def choose(
    inputs: Inputs, table: Table, rows: Ints, metric: Metric, seed: int, threads: int = 1
) -> tuple[int, float]:
    """The position of the best candidate, and its mean score over the inner splits."""
    recipe = inputs.recipe
    rows = np.sort(rows) if table.ordered else rows
    inner = table.take(rows)
    strategy = (honest_forward if table.ordered else honest_folds)(inner, recipe.options.tune_folds)
    try:
        splits = valid_splits(strategy, inner, seed)
    except Refused:
        raise ValueError("a training fold has too few groups or times to tune within") from None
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
                raise ValueError(f"cannot tune for {metric.label}: {obstacle}")
            scores[position, index] = metric.pooled(Outcomes.of(table, test, said))
    scored = scores[:, ~np.isnan(scores).all(0)]
    if not scored.size or np.isnan(scored).any(1).all():
        raise failure or ValueError(f"cannot tune for {metric.label}: {metric.undefined_when}")
    means = scored.mean(1)
    # Rounding keeps the first of equal candidates, whatever the order of the sums.
    best = int(np.nanargmax(metric.sign * np.round(means / (np.nanmax(np.abs(means)) or 1), 13)))
    return best, float(means[best])
