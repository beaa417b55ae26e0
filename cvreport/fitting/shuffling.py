"""Shuffling some columns of a table, in whatever form the caller keeps it."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from scipy import sparse

from cvreport.arrays import Ints
from cvreport.data.reading.layout import column_names
from cvreport.data.reading.rules import spell


def titles_of(data: Any) -> list[str]:
    """What the table calls the columns of a caller's `X`."""
    shape: Any = (
        np.shape(data[:1]) if isinstance(data, list | tuple) else getattr(data, "shape", ())
    )
    width = shape[1] if len(shape) == 2 else int(len(shape) == 1)
    return column_names([*map(spell, getattr(data, "columns", [f"x{i}" for i in range(width)]))])


def shuffled_columns(data: Any, titles: Iterable[str], names: Collection[str], order: Ints) -> Any:
    """A copy in which each row has these columns from the row that `order` names."""
    is_moved = np.array([title in names for title in titles])
    if hasattr(data, "iloc"):
        data = data.copy(deep=False)
        for place in np.flatnonzero(is_moved):
            data.isetitem(place, data.iloc[order, place].array)
        return data
    if hasattr(data, "with_columns"):  # polars
        return data.with_columns(data[order][np.array(data.columns)[is_moved].tolist()])
    if sparse.issparse(data):
        moved, still = (sparse.diags_array(1.0 * each) for each in (is_moved, ~is_moved))
        return (data @ still + data[order] @ moved).tocsr()
    values = np.array(data, dtype=getattr(data, "dtype", object))
    values = np.where(is_moved, values[order], values)
    return values.tolist() if isinstance(data, list | tuple) else values
