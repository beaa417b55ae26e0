"""A category as the target's mean at each level. No training row is encoded with its own target."""

import numpy as np
import pandas as pd

from cvreport.arrays import Floats, Ints
from cvreport.fitting.encodings.encoding import Encoding, Fold, Learnt


def _means(codes: Ints, targets: Floats, levels: int) -> Floats:
    """Pulled towards the overall mean, as by scikit-learn's `TargetEncoder(smooth="auto")`."""
    rows, columns = np.bincount(codes, minlength=levels), []
    for target in targets.T:
        means = np.bincount(codes, target, levels) / np.maximum(rows, 1)
        spreads = np.bincount(codes, (target - means[codes]) ** 2, levels) / np.maximum(rows, 1)
        trust = target.var() * rows / np.maximum(target.var() * rows + spreads, 1e-300)
        columns.append(trust * means + (1 - trust) * target.mean())
    return np.column_stack(columns)


def _fit(column: pd.Series, fold: Fold) -> tuple[Learnt, Floats]:
    levels = len(column.cat.categories) + 1  # missing is the last
    codes, usual = column.array.codes.astype(int) % levels, fold.targets[fold.rows].mean(0)
    # Rows that no inner split tests, such as the earliest, keep the overall mean.
    crossed, splits = np.tile(usual, (len(codes), 1)), fold.inner_splits()
    for index in range(len(splits)) if splits else ():
        assert splits
        train, test = splits.train(index), splits.test[index]
        crossed[test] = _means(codes[train], fold.targets[train], levels)[codes[test]]
    seen, spread = np.unique(codes[fold.rows]), fold.targets[fold.rows].std(0)
    crossed, means = crossed[fold.rows], _means(codes[fold.rows], fold.targets[fold.rows], levels)
    scale = np.where(
        crossed.std(0) > 1e-9 * spread, np.maximum(crossed.std(0), spread / 10), np.inf
    )
    named = seen[seen < levels - 1]
    learnt = {
        "levels": column.cat.categories[named].tolist(),
        "values": (means[[*named, levels - 1]] - usual) / scale,
    }
    return learnt, (crossed - usual) / scale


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
