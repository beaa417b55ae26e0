"""Which coordinate is which, and whether they are degrees."""

import numpy as np
import pandas as pd

from cvreport.arrays import Ints
from cvreport.data.names import EAST, NORTH
from cvreport.data.options import DatasetOptions
from cvreport.errors import refusal
from cvreport.words import code, count, names

_MOST_STRAYS = 0.05  # of the rows


def read_coordinates(
    frame: pd.DataFrame, options: DatasetOptions, lines: Ints
) -> tuple[tuple[str, ...], str, list[str]]:
    """The columns, east first however they are listed; a flat map's unit; and notes."""
    if not (columns := options.coordinates):
        return (), "", []
    if len(columns) < 2:  # two spellings of one name
        message = f"{code(columns[0])} is named twice. Give two columns, as in `[lon, lat]`."
        raise refusal(message, "dataset", "coordinates")
    for position, name in enumerate(columns):
        if name not in frame or frame[name].dtype.kind != "f":
            message = f"{code(name)} does not hold numbers. Choose another column."
            raise refusal(message, "dataset", "coordinates", position)
    first, second = (frame[name].abs().quantile(1 - _MOST_STRAYS) for name in columns)
    is_swapped = NORTH.search(columns[0]) and EAST.search(columns[1])
    if is_swapped or (first <= 90 < second <= 180 and not options.map_unit):
        columns = columns[::-1]
    unit = options.map_unit or ("" if _are_degrees(frame[columns], lines) else "m")
    how = f"a flat map in {unit}" if unit else "degrees of longitude and latitude"
    notes = [f"{names(columns)} were taken as {how}."]
    if lacking := int(frame[columns].isna().any(axis=1).sum()):
        notes.append(f"To make areas, {count(lacking, 'row')} without a coordinate got its median.")
    return tuple(columns), unit, notes


def _are_degrees(places: pd.DataFrame, lines: Ints) -> bool:
    """A few values far out of range are refused as typos. Others out of range mean a flat map."""
    is_off = (places.abs() > [360, 90]).to_numpy()
    if not is_off.any() or is_off.any(axis=1).mean() > _MOST_STRAYS:
        return not is_off.any()
    rest = places[~is_off.any(axis=1)]
    is_far = ((places - rest.mean()).abs() > 2 * (rest.max() - rest.min())).to_numpy()
    east, north = places
    if is_far[is_off].all() or (EAST.search(east) and NORTH.search(north)):
        row, column = np.argwhere(is_off)[0]
        raise refusal(
            f"{code(places.columns[column])} is {places.iat[row, column]:g} on line "
            f"{lines[row]}, which is off the globe. Correct it or list it under `missing`; or for "
            "a flat map, give `map_unit`.",
            "dataset",
            "coordinates",
        )
    return False
