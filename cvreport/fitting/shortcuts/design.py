"""Every split's preprocessed training rows, as small corrections to one shared matrix.

Scaling a column only changes its penalty, and imputing it adds the split's median times a flag
for its gaps. So each split's Gram matrix follows from sums over rows that all splits share.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import qr

from cvreport.arrays import Array, Floats, Ints, Mask
from cvreport.fitting.preprocessing import Columns
from cvreport.splits.splits import RowSets, Splits

_LEAST_VARIANCE = 1e-7  # as a share of the sums it is taken from; below this, rounding shows


@dataclass(frozen=True)
class Design:
    matrix: Floats  # the intercept, numbers, one-hot levels, and then the flags for gaps
    width: int  # without the flags
    is_number: Mask
    gappy: Ints  # the column that each flag belongs to

    @staticmethod
    def of(columns: Columns, rows: int, independent: bool) -> Design:
        numbers = [c for c in columns.numbers if np.fmin.reduce(c) < np.fmax.reduce(c)]
        numbers = [(column - np.nanmedian(column)) / np.nanstd(column) for column in numbers]
        levels = [codes == level for codes in columns.codes for level in np.unique(codes)]
        matrix = np.column_stack([np.ones(rows), *numbers, *levels])
        is_number = np.isin(np.arange(matrix.shape[1]), np.arange(1, len(numbers) + 1))
        if independent:
            kept = _independent(matrix)
            matrix, is_number = matrix[:, kept], is_number[kept]
        gaps = np.isnan(matrix)
        gappy = np.flatnonzero(gaps.any(0))
        whole = np.hstack([np.nan_to_num(matrix), gaps[:, gappy]])
        return Design(whole, matrix.shape[1], is_number, gappy)


def _independent(matrix: Floats) -> Mask:
    """All columns but exact mixes of others, which cannot change an unpenalised fit."""
    kept = np.ones(matrix.shape[1], dtype=bool)
    complete = np.flatnonzero(~np.isnan(matrix).any(0))[1:]
    if 0 < len(complete) < len(matrix):
        centred = matrix[:, complete] - matrix[:, complete].mean(0)
        triangle, order = qr(centred, mode="r", pivoting=True)
        kept[complete[order]] = np.abs(np.diag(triangle)) > 1e-12 * np.sqrt(len(matrix))
    return kept


class Batch:
    """Some splits over a design. Arrays have one entry for each split on their first axis."""

    def __init__(self, design: Design, splits: Splits) -> None:
        self.design, self.splits = design, splits
        self._flags = design.width + np.arange(len(design.gappy))
        fills = np.zeros((len(splits), len(design.gappy)))
        for fill, column, flag in zip(fills.T, design.gappy, self._flags, strict=True):
            values = np.where(design.matrix[:, flag], np.nan, design.matrix[:, column])
            fill[:] = training_medians(values, splits)
        self.lacks_a_column = np.isnan(fills).any(1)
        self._fills = np.nan_to_num(fills)

    @cached_property
    def times(self) -> Array:
        """How often each split trains on each row."""
        splits, rows = self.splits, np.arange(self.splits.table_rows)
        if splits.drawn:
            return np.array(
                [np.bincount(splits.train(at), minlength=len(rows)) for at in range(len(splits))],
                dtype=float,
            )
        if splits.windows is not None:
            inside: Mask = (splits.windows[:, :1] <= rows) & (rows < splits.windows[:, 1:])
            return inside
        trains = np.ones((len(splits), len(rows)), dtype=bool)
        trains[splits.test.owners, splits.test.rows] = False
        return trains

    def products(self, left: Floats, right: Floats) -> tuple[Floats, Floats]:
        """Each split's `left.T @ right` over its training rows, and the sum it was cut from."""
        if self.splits.drawn:
            pairs = ((np.flatnonzero(times), times[times > 0, None]) for times in self.times)
            sums = np.array([(left[rows] * times).T @ right[rows] for rows, times in pairs])
            return sums, sums
        if (windows := self.splits.windows) is None:
            total = left.T @ right
            return total - _products(left, right, self.splits.test), total[None]
        edges, where = np.unique(windows.ravel(), return_inverse=True)
        stretches = RowSets(np.arange(edges[0], edges[-1]), np.diff(edges, prepend=edges[0]))
        running = _products(left, right, stretches).cumsum(0)
        return running[where[1::2]] - running[where[::2]], running[where[1::2]]

    def imputed(self, sums: Floats, chosen: Ints | slice = slice(None)) -> Floats:
        """Sums over the shared columns (axis 1), as sums over each split's imputed ones."""
        own = sums[:, : self.design.width]
        if len(self._flags):
            own = own.copy()
            own[:, self.design.gappy] += sums[:, self._flags] * self._fills[chosen, :, None]
        return own

    def gram(self, sums: Floats, chosen: Ints | slice = slice(None)) -> Floats:
        return self.imputed(self.imputed(sums, chosen).swapaxes(1, 2), chosen)

    def shared(self, coefficients: Floats, chosen: Ints | slice = slice(None)) -> Floats:
        """Each split's coefficients, as coefficients of the shared columns."""
        for_gaps = coefficients[:, self.design.gappy] * self._fills[chosen, :, None]
        return np.concatenate([coefficients, for_gaps], axis=1)

    @cached_property
    def plain_gram(self) -> tuple[Floats, Floats]:
        """The Gram matrices, and for each column the size of the sums behind them."""
        sums, source = self.products(self.design.matrix, self.design.matrix)
        gram = self.gram(sums)
        sizes = np.einsum("sii->si", source)[:, : self.design.width] + np.einsum("sii->si", gram)
        return gram, np.maximum(sizes, 1e-300)

    def penalties(self, strength: float) -> tuple[Floats, Mask]:
        """The penalty that equals scaling on the training rows, and the splits it is unsafe for."""
        gram, sizes = self.plain_gram
        rows = gram[:, :1, 0]
        scatter = np.einsum("sii->si", gram) - gram[:, 0] ** 2 / rows
        varies = self.design.is_number & ~self._constant()
        unsafe = (varies & (scatter < _LEAST_VARIANCE * sizes)).any(1) | self.lacks_a_column
        if strength < 1e-3 and self.design.width > 1:
            centred = gram - gram[:, :, :1] * gram[:, :1] / rows[:, None]
            relative = centred / np.sqrt(sizes)[:, :, None] / np.sqrt(sizes)[:, None]
            unsafe |= np.linalg.eigvalsh(relative[:, 1:, 1:])[:, 0] < _LEAST_VARIANCE / 10
        penalties = strength * np.where(varies, scatter / rows, 1)
        penalties[unsafe] = 1  # any solvable system; its answer is not used
        penalties[:, 0] = 0
        return penalties[:, :, None] * np.eye(self.design.width), unsafe

    def _constant(self) -> Mask:
        """Columns that are known not to vary over a split's training rows."""
        constant = np.zeros((len(self.splits), self.design.width), dtype=bool)
        if (windows := self.splits.windows) is not None:
            values = self.design.matrix[: windows.max(), : self.design.width]
            changes = (np.diff(values, axis=0, prepend=values[:1]) != 0).cumsum(0)
            constant = changes[windows[:, 1] - 1] == changes[windows[:, 0]]
            constant[:, self.design.gappy] = False
        return constant


def _products(left: Floats, right: Floats, sets: RowSets) -> Floats:
    products = np.zeros((len(sets.sizes), left.shape[1], right.shape[1]))
    for size in np.unique(sets.sizes[sets.sizes > 0]):
        alike = np.flatnonzero(sets.sizes == size)
        rows = sets.rows[sets.positions(alike)].reshape(-1, size)
        products[alike] = left[rows].swapaxes(1, 2) @ right[rows]
    return products


def training_medians(values: Floats, splits: Splits) -> Floats:
    """Each split's median over its training rows, or NaN where they hold no value."""
    is_known = ~np.isnan(values)
    if splits.drawn:
        drawn = (values[rows[is_known[rows]]] for rows in map(splits.train, range(len(splits))))
        return np.array([np.median(each) if len(each) else np.nan for each in drawn])
    if splits.windows is not None:
        known, before = values[is_known], np.append(0, is_known.cumsum())
        medians = np.full(len(splits), np.nan)
        for index, (start, stop) in enumerate(before[splits.windows].tolist()):
            if start < stop:
                middle = [(stop - start - 1) // 2, (stop - start) // 2]
                low, high = np.partition(known[start:stop], middle)[middle]
                medians[index] = (low + high) / 2
        return medians
    order = np.argsort(values)
    leaves = is_known[splits.test.rows]
    owners, ranks = splits.test.owners[leaves], np.argsort(order)[splits.test.rows[leaves]]
    ranks = ranks[np.lexsort((ranks, owners))]
    left_out = np.bincount(owners, minlength=len(splits))
    # How many training values lie below each value that is left out.
    below = ranks - (np.arange(len(ranks)) - (left_out.cumsum() - left_out)[owners])
    remaining = is_known.sum() - left_out
    halves = []
    for place in ((remaining - 1) // 2, remaining // 2):
        skipped = np.bincount(owners[below <= place[owners]], minlength=len(splits))
        halves.append(values[order[np.clip(place + skipped, 0, len(values) - 1)]])
    return np.where(remaining > 0, (halves[0] + halves[1]) / 2, np.nan)
