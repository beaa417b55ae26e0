"""Undeclared coordinates, where a test row has its neighbours among the training rows."""

import itertools
from dataclasses import replace

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.checks.finding import Answer, Check, CouldNotCheck, Suspicion, dataset_lines, question
from cvreport.checks.probe import Probe, less_fit
from cvreport.checks.suspicions import suspected
from cvreport.data.names import EAST, NORTH
from cvreport.splits.folds import leak_free_folds
from cvreport.words import names

_ALIKE, _ALIKE_WHEN_NAMED = 0.3, 0.15  # the correlation of a row's target with its neighbours'
_NEIGHBOURS = 8
_FEWEST_ROWS, _FEWEST_PLACES = 100, 30
_MOST_PAIRS = 10


def _run(probe: Probe) -> Answer:
    table, rows = probe.table, probe.sample()
    if table.coordinates or table.ordered:
        return None
    if probe.obstacle:
        return CouldNotCheck(probe.obstacle)
    pairs = _pairs(probe, rows) if len(rows) >= _FEWEST_ROWS else {}
    alike = {pair: _likeness(probe, pair, rows) for pair in list(pairs)[:_MOST_PAIRS]}
    if not (found := [pair for pair in alike if alike[pair] > pairs[pair]]):
        return []
    placed = replace(table, coordinates=found[0], in_new_areas=True)
    suspicion = Suspicion(
        evidence=f"{names(found[0])} look like a place, and nearby rows have like targets.",
        as_listed="between places that it has seen",
        cautious="in a new area",
        splits=leak_free_folds(placed).split(placed, probe.seed),
    )
    fix = {"coordinates": list(found[0])}
    asked = "Will the model be used in a new area?"
    remedy = question(asked, f"add {dataset_lines(fix)}", "hidden-place", *found[0])
    return [suspected(suspicion, remedy, found[0], fix)]


def _pairs(probe: Probe, rows: Ints) -> dict[tuple[str, ...], float]:
    """Each as east and north, with the likeness that it must show. The named ones come first."""
    frame = probe.table.frame
    numbers = [n for n in frame if frame[n].dtype.kind == "f" and n not in probe.table.roles]
    east, north = (filter(each.search, numbers) for each in (EAST, NORTH))
    pairs: dict[tuple[str, ...], float] = {
        pair: _ALIKE_WHEN_NAMED for pair in itertools.product(east, north) if pair[0] != pair[1]
    }
    degrees = {n: v for n in probe.numeric_features if _may_be_degrees(v := probe.values(n, rows))}
    # The wider values cannot be a latitude.
    for pair in itertools.combinations(
        sorted(degrees, key=lambda n: np.nanmax(np.abs(degrees[n])) <= 90)[:12], 2
    ):
        spreads = [np.nanstd(degrees[name]) for name in pair]
        is_off_centre = any(abs(np.nanmean(degrees[n])) > 20 * np.nanstd(degrees[n]) for n in pair)
        if is_off_centre and max(spreads) < 3 * min(spreads):
            pairs.setdefault(pair, _ALIKE)
    return pairs


def _may_be_degrees(values: Floats) -> bool:
    """Places are given to three decimals or more."""
    is_fine = np.abs(100 * values - np.round(100 * values)) > 1e-4
    return bool(is_fine.mean() > 0.7 and np.nanmax(np.abs(values)) <= 180 and np.nanstd(values) > 0)


def _likeness(probe: Probe, pair: tuple[str, ...], rows: Ints) -> float:
    """Beyond a smooth slope or hill, which any two measurements may show."""
    from scipy.spatial import KDTree

    points, together = probe.matrix(pair, rows), probe.table.kept_together
    if len(np.unique(points, axis=0)) < _FEWEST_PLACES or abs(points.prod(1).mean()) > 0.9:
        return 0
    if together is not None:  # a declared group already keeps its own neighbours apart
        first = np.unique(together[rows], return_index=True)[1]
        points, rows = points[first], rows[first]
    if len(rows) < _FEWEST_PLACES:
        return 0
    terms = np.column_stack([points, points**2, points.prod(1)])
    left = less_fit(probe.truth(rows), terms)
    near = KDTree(points).query(points, _NEIGHBOURS + 1)[1]
    is_other = near != np.arange(len(rows))[:, None]
    around = (left[near] * is_other[..., None]).sum(1)
    likeness = (left * around).sum() / np.sqrt(max((left**2).sum() * (around**2).sum(), 1e-300))
    return float(likeness) if likeness > 4 / np.sqrt(len(rows)) else 0


HIDDEN_PLACE = Check(
    "hidden-place",
    "No two columns act like coordinates",
    _run,
    cannot_see="Unnamed coordinates that span a continent",
)
