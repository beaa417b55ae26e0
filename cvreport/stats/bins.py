"""Rows in bins of like values, each large enough to show no row of the data."""

import numpy as np

from cvreport.arrays import Array, Floats, Ints
from cvreport.data.table import renumbered

_FEWEST_IN_A_BIN = 15


def bins_of(values: Floats, distinct_rows: int) -> Ints:
    count = int(np.clip(distinct_rows // _FEWEST_IN_A_BIN, 1, 10))
    edges = np.quantile(values, np.arange(1, count) / count)
    return renumbered(np.searchsorted(edges, values))


def bin_means(values: Array, bins: Ints, weights: Floats) -> Floats:
    return np.bincount(bins, values * weights) / np.maximum(np.bincount(bins, weights), 1e-300)
