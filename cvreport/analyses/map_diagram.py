"""Splits by area as maps that are too coarse to give an address away."""

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.blocks.blocks import Figure
from cvreport.blocks.charts.folds import GAP, TEST, TRAIN
from cvreport.blocks.charts.maps import EMPTY, MapChart
from cvreport.data.table import Table
from cvreport.splits.places import Map
from cvreport.splits.resampling import Resampling
from cvreport.words import count, percent

_FEWEST_ROWS = 5  # in a cell that is drawn
_SIDES, _LEAST_DRAWN = (20, 16, 12, 9, 6, 4, 2), 0.85
_FINEST = 200  # metres


def _grid(points: Floats, finest: float) -> tuple[Ints, tuple[int, int], float]:
    """Each row's cell, or `EMPTY`; the grid's shape; and a cell's side. Far points are left off."""
    low, high = np.quantile(points, [0.02, 0.98], axis=0)
    margin = 0.15 * (high - low).max()
    low, high = np.maximum(low - margin, points.min(0)), np.minimum(high + margin, points.max(0))
    is_inside = ((low <= points) & (points <= high)).all(1)
    for across in _SIDES:
        side = max((high - low).max() / across * 1.001, finest)
        east, south = np.abs((np.clip(points, low, high) - [low[0], high[1]]) / side).astype(int).T
        shape = (int(south.max()) + 1, int(east.max()) + 1)
        cells = south * shape[1] + east
        is_drawn = is_inside & (np.bincount(cells, is_inside)[cells] >= _FEWEST_ROWS)
        if is_drawn.mean() >= _LEAST_DRAWN:
            break
    return np.where(is_drawn, cells, EMPTY), shape, side


def map_diagram(
    resampling: Resampling, table: Table, name: str, shown: Ints, scores: tuple[str, ...] = ()
) -> Figure:
    splits, places = resampling.splits, Map.of(table)
    cells, shape, side = _grid(places.flat, _FINEST if places.is_globe else 1e-300)
    maps = []
    for index in shown:
        sides = {TRAIN: splits.train(index), TEST: splits.test[index]}
        if resampling.nesting.buffer:
            near = np.flatnonzero(places.near(splits.test[index], resampling.nesting.buffer))
            sides[GAP] = np.setdiff1d(near, splits.test[index])
        rows = np.array(
            [
                np.bincount(cells[own] + 1, minlength=np.prod(shape) + 1)[1:]
                for own in sides.values()
            ]
        )
        maps.append(
            np.where(rows.any(0), np.array(list(sides))[rows.argmax(0)], EMPTY).reshape(shape)
        )
    chart = MapChart(np.array(maps), tuple((shown + 1).tolist()), scores)
    train, test = (
        percent(sizes.mean() / len(table)) for sizes in (splits.train_sizes, splits.test.sizes)
    )
    finding = f"An average split trains on {train} of the rows and tests on {test}."
    wide = (
        f"{float(f'{side / 1000:.2g}'):,g} km"
        if places.is_globe
        else f"{float(f'{side / places.unit:.2g}'):,g} units"
    )
    caption = (
        f"{finding} A cell is {wide} wide, and shows what most of its rows are. One with under "
        f"{_FEWEST_ROWS} rows is left blank."
    )
    caption += (
        f" {len(shown)} of {len(splits):,} splits are drawn." if len(shown) < len(splits) else ""
    )
    return Figure(
        name, chart, caption, f"Maps of {count(len(shown), 'split')}. {finding}", chart.as_text()
    )
