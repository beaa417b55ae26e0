"""Sets of columns that say much the same."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.data.matrix import common_levels, numbers_of, ranks_of
from cvreport.data.table import is_text

if TYPE_CHECKING:
    import pandas as pd

_RELATED = 0.7
_MOST_ROWS, _MOST_LEVELS = 2000, 12


def related_sets(frame: pd.DataFrame, names: Sequence[str], most: int) -> list[tuple[str, ...]]:
    """By average linkage of Spearman's correlation, Cramér's V, or the ratio between the two kinds.

    Past `most` sets, the nearest are joined too.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(names) < 2:
        return [(name,) for name in names]
    rows = np.arange(0, len(frame), len(frame) // _MOST_ROWS + 1)
    bases = [_basis(frame[name], rows) for name in names]
    widths = np.array([each.shape[1] for each in bases])
    matrix, starts = np.column_stack(bases), widths.cumsum() - widths
    shared = np.add.reduceat(np.add.reduceat((matrix.T @ matrix) ** 2, starts), starts, axis=1)
    shared = (shared - np.outer(widths, widths) / len(rows)) / np.minimum.outer(widths, widths)
    tree = linkage(squareform(1 - np.sqrt(shared.clip(0, 1)), checks=False), "average")
    sets = fcluster(tree, 1 - _RELATED, "distance")
    sets = sets if sets.max() <= most else fcluster(tree, most, "maxclust")
    return [
        tuple(n for n, own in zip(names, sets, strict=True) if own == each)
        for each in dict.fromkeys(sets)
    ]


def _basis(column: pd.Series, rows: Ints) -> Floats:
    values = numbers_of(column, rows)
    terms = common_levels(values, _MOST_LEVELS) if is_text(column) else ranks_of(values)[:, None]
    vectors, sizes, _ = np.linalg.svd(terms - terms.mean(0), full_matrices=False)
    basis: Floats = vectors[:, sizes > 1e-6] if sizes[0] > 1e-6 else np.zeros((len(rows), 1))
    return basis
