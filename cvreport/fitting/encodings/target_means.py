"""A category as the target's mean at each level. No training row is encoded with its own target."""

import numpy as np
import pandas as pd

from cvreport.arrays import Floats, Ints
from cvreport.fitting.encodings.encoding import Encoding, Fold, Learnt


def _effects(codes: Ints, targets: Floats, levels: int) -> Floats:
    """Each level's distance from the overall mean, shrunk as a random intercept is.

    The variances are pooled over all levels. A level's own would be 0 for a single row, which
    would then be trusted fully.
    """
    rows, total = np.bincount(codes, minlength=levels), len(codes)
    seen, columns = np.count_nonzero(rows), []
    if not 1 < seen < total:
        return np.zeros((levels, targets.shape[1]))
    usual_rows = (total - rows @ rows / total) / (seen - 1)
    for target in (targets - targets.mean(0)).T:
        means = np.bincount(codes, target, levels) / np.maximum(rows, 1)
        within = ((target - means[codes]) ** 2).sum() / (total - seen)
        between = max(0, rows @ means**2 / (seen - 1) - within) / usual_rows
        columns.append(means * between * rows / np.maximum(between * rows + within, 1e-300))
    return np.column_stack(columns)


def _fit(column: pd.Series, fold: Fold) -> tuple[Learnt, Floats]:
    levels = len(column.cat.categories) + 1  # missing is the last
    codes = column.array.codes.astype(int) % levels

    def effects(rows: Ints) -> Floats:
        once = np.unique(rows)  # a row that a draw repeats is no more evidence
        return _effects(codes[once], fold.targets[once], levels)

    # Rows that no inner split tests, such as the earliest, keep the overall mean.
    crossed, splits = np.zeros(fold.targets.shape), fold.inner_splits()
    if splits:
        for index in range(len(splits)):
            crossed[splits.test[index]] = effects(splits.train(index))[codes[splits.test[index]]]
    crossed, spread = crossed[fold.rows], fold.targets[fold.rows].std(0)
    scale = np.where(
        crossed.std(0) > 1e-9 * spread, np.maximum(crossed.std(0), spread / 10), np.inf
    )
    named = np.setdiff1d(codes[fold.rows], [levels - 1])
    learnt = {
        "levels": column.cat.categories[named].tolist(),
        "values": effects(fold.rows)[[*named, levels - 1]] / scale,
    }
    return learnt, crossed / scale


def _transform(learnt: Learnt, column: pd.Series, rows: Ints) -> Floats:
    """A level that training never had gets the overall mean."""
    values = np.vstack([learnt["values"], 0 * learnt["values"][:1]])
    places = pd.Index(learnt["levels"], dtype=str).get_indexer(column.cat.categories)
    encoded: Floats = values[np.append(places, len(values) - 2)[column.array.codes[rows]]]
    return encoded


TARGET_MEANS = Encoding(
    fit=_fit,
    transform=_transform,
    title="Target-encoded",
    method="Each level of {columns} became the target's mean in each split's training rows. A "
    "training row's own value came from inner splits that leave it out.",
    width=1,
    splits_inside=True,
)
