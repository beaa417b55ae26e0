"""Compact areas of a map."""

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.data.table import Table, renumbered

_MOST_FITTED = 5000
_COMPACT = 0.05  # of the map's variance that lies inside groups


def areas_of(table: Table, most: int, seed: int) -> Ints:
    """By k-means. A group that keeps to one spot lies whole at its centre."""
    from scipy.cluster.vq import kmeans2, vq

    points, together = _points(table), table.kept_together
    if together is not None:
        sums = np.column_stack([np.bincount(together, axis) for axis in points.T])
        centred = (sums / np.bincount(together)[:, None])[together]
        is_compact = (points - centred).var(0).sum() <= _COMPACT * points.var(0).sum()
        points = centred if is_compact else points
    generator = np.random.default_rng(seed)
    some = points[generator.permutation(len(points))[:_MOST_FITTED]]
    wanted = min(most, len(np.unique(some, axis=0)))
    centres, _ = kmeans2(some, wanted, iter=20, minit="++", seed=generator)
    return renumbered(vq(points, centres)[0])


def _points(table: Table) -> Floats:
    """On a globe where they can be degrees. A row with no place lies in the middle."""
    places = table.frame[list(table.coordinates)]
    east, north = places.fillna(places.median()).fillna(0).to_numpy().T
    if np.abs(east).max() > 360 or np.abs(north).max() > 90:
        return np.column_stack([east, north])
    east, north = np.radians([east, north])
    return np.column_stack(
        [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    )
