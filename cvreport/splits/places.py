"""Compact areas of a map, and distances on it."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from cvreport.arrays import Floats, Ints, Mask
from cvreport.data.table import Table, renumbered
from cvreport.errors import refusal
from cvreport.words import code

_MOST_FITTED = 5000
_COMPACT = 0.05  # of the map's variance that lies inside groups
_LEAST_OF_A_FAIR_SHARE, _LEAST_LEFT = 0.1, 0.6  # of an area's rows, and of those outside it
_EARTH = 6_371_010  # metres
_METRES = {"m": 1, "km": 1000, "ft": 0.3048, "mi": 1609.344, "": 1}
_DISTANCE = re.compile(
    r"(\d{1,9}(?:\.\d+)?|\.\d+) ?(?:(m)(?:etres?|eters?)?|(km)|(ft)|(mi)(?:les?)?)?", re.I | re.A
)


def _parse_distance(value: Any) -> str:
    if not (match := _DISTANCE.fullmatch(str(value).strip())):
        shown = code(str(value)[:60])
        raise ValueError(f"{shown} is not a distance. Give one in m, km, ft or mi, such as `500m`.")
    return "".join(filter(None, match.groups())).lower() if float(match[1]) else ""


Distance = Annotated[str, PlainValidator(_parse_distance, json_schema_input_type=float | str)]


@dataclass(frozen=True)
class Map:
    points: Floats  # in metres: in space for degrees, and else on a plane
    unit: float = 0  # of a flat map, in metres

    @property
    def is_globe(self) -> bool:
        return not self.unit

    @staticmethod
    def of(table: Table) -> "Map":
        """A row with no place lies in the middle."""
        places = table.frame[list(table.coordinates)]
        east, north = places.fillna(places.median()).fillna(0).to_numpy().T
        if table.map_unit or np.abs(east).max() > 360 or np.abs(north).max() > 90:
            metres = _METRES[table.map_unit]
            return Map(metres * np.column_stack([east, north]), metres)
        east, north = np.radians([east, north])
        directions = [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
        return Map(_EARTH * np.column_stack(directions))

    @property
    def flat(self) -> Floats:
        """East and north of the middle, keeping each point's distance from it."""
        if not self.is_globe:
            return self.points
        up = np.median(self.points, axis=0) + 1e-9
        up /= np.linalg.norm(up)
        east = np.cross([1e-12, 0, 1], up)
        east /= np.linalg.norm(east)
        angle = np.arccos(np.clip(self.points @ up / _EARTH, -1, 1))
        flat: Floats = self.points @ np.array([east, np.cross(up, east)]).T
        return flat / np.maximum(np.sinc(angle / np.pi), 1e-3)[:, None]

    def near(self, rows: Ints, distance: str) -> Mask:
        """The rows within that distance of any of these, over the ground."""
        from scipy.spatial import KDTree

        unit = distance.lstrip("0123456789.")
        if self.is_globe and not unit:
            raise refusal(
                f"the coordinates are degrees, so give a unit, such as `{distance}m`.", "buffer"
            )
        reach = float(distance.removesuffix(unit)) * (_METRES[unit] if unit else self.unit)
        if self.is_globe:  # the tree measures chords, not arcs
            reach = 2 * _EARTH * np.sin(min(reach / _EARTH, np.pi) / 2)
        tree = KDTree(np.unique(self.points[rows], axis=0))
        is_near: Mask = tree.query(self.points, distance_upper_bound=reach * (1 + 1e-9))[0] < np.inf
        return is_near


def areas_of(table: Table, most: int, seed: int) -> Ints:
    """Each row's area, by k-means. Compact groups move to their centres, so none is divided."""
    from scipy.cluster.vq import kmeans2, vq

    points, together = Map.of(table).points, table.kept_together
    if together is not None:
        sums = np.column_stack([np.bincount(together, axis) for axis in points.T])
        centred = (sums / np.bincount(together)[:, None])[together]
        is_compact = (points - centred).var(0).sum() <= _COMPACT * points.var(0).sum()
        points = centred if is_compact else points
    generator = np.random.default_rng(seed)
    some = points[generator.permutation(len(points))[:_MOST_FITTED]]
    wanted = min(most, len(np.unique(some, axis=0)))
    centres, _ = kmeans2(some, wanted, iter=20, minit="++", seed=generator)
    areas = renumbered(vq(points, centres)[0])
    shares = np.bincount(areas) / len(areas)
    # A few far points each take an area, and leave one with nearly all the rows.
    has_tiny = shares.min() * wanted < _LEAST_OF_A_FAIR_SHARE
    if has_tiny or 1 - shares.max() < _LEAST_LEFT * (1 - 1 / wanted):
        places, place, rows = np.unique(points, axis=0, return_inverse=True, return_counts=True)
        return _even_areas(places, rows, wanted)[place.ravel()]
    return areas


def _even_areas(places: Floats, rows: Ints, count: int) -> Ints:
    """With about as many rows each, by cutting across the longer side again and again."""
    areas, first = np.zeros(len(places), dtype=int), count // 2
    if count > 1:
        widths = np.diff(np.quantile(places, [0.1, 0.9], axis=0), axis=0)
        order = np.argsort(places[:, widths.argmax()], kind="stable")
        cut = np.abs(rows[order].cumsum() - rows.sum() * first / count).argmin() + 1
        near, far = np.split(order, [np.clip(cut, first, len(places) - count + first)])
        areas[near] = _even_areas(places[near], rows[near], first)
        areas[far] = first + _even_areas(places[far], rows[far], count - first)
    return areas
