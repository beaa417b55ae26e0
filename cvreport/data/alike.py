"""Rows that are nearly the same, as copies with noise and repeated measures are."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cvreport.arrays import Floats, Ints
from cvreport.data.matrix import common_levels, numbers_of, standardised
from cvreport.data.table import is_text

JUMP = 1.3  # in the distance from one neighbour to the next, where a cluster ends
NEIGHBOURS = 16
_MOST_COLUMNS, _MOST_LEVELS = 60, 20
_SAME = 1e-5


def feature_space(frame: pd.DataFrame, features: Sequence[str], rows: Ints) -> Floats:
    names = features[:_MOST_COLUMNS]
    numbers = standardised(frame, [name for name in names if not is_text(frame[name])], rows)
    texts = (numbers_of(frame[name], rows) for name in names if is_text(frame[name]))
    return np.column_stack([numbers, *(common_levels(each, _MOST_LEVELS) for each in texts)])


def neighbours_of_first(space: Floats, tried: int) -> Ints:
    """The nearest rows to each of the first `tried`, in no order and with the row itself."""
    distances = (space**2).sum(1) - 2 * space[:tried] @ space.T
    return np.argpartition(distances, min(NEIGHBOURS, len(space) - 1), axis=1)[:, : NEIGHBOURS + 1]


def jumps_in(distances: Floats) -> Floats:
    """How many times farther off the next neighbour is than each."""
    jumps: Floats = distances[:, 1:] / np.maximum(distances[:, :-1], _SAME)
    jumps[distances[:, :-1] < _SAME] = 0  # coarse columns match by chance
    return jumps


def alike_groups(space: Floats) -> Ints:
    """Links two rows if each is a neighbour of the other before the largest jump in distance."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=min(NEIGHBOURS + 1, len(space))).fit(space)
    distances, neighbours = search.kneighbors(space)
    neighbours, jumps = neighbours[:, :-1], jumps_in(distances)
    inside = np.arange(jumps.shape[1]) <= jumps.argmax(1)[:, None]
    inside &= jumps.max(1, keepdims=True) >= JUMP
    inside |= jumps.cumsum(1) == 0  # the same row again
    ends = (np.nonzero(inside)[0], neighbours[inside])
    links = csr_array((np.ones(inside.sum()), ends), (len(space), len(space)))
    groups: Ints = connected_components(links.multiply(links.T), directed=False)[1]
    return groups
