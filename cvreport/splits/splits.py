"""Splits as arrays, so that two million of them cost no more than their row numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cvreport.arrays import Ints


def ranges(starts: Ints, stops: Ints) -> Ints:
    """Every `range(start, stop)`, joined."""
    sizes = stops - starts
    joined: Ints = np.arange(sizes.sum()) + np.repeat(stops - sizes.cumsum(), sizes)
    return joined


@dataclass(frozen=True)
class RowSets:
    """Lists of row numbers, end to end."""

    rows: Ints
    sizes: Ints

    @staticmethod
    def of(sets: Sequence[Ints]) -> RowSets:
        return RowSets(np.concatenate(sets, dtype=np.int32), np.array([len(s) for s in sets]))

    @cached_property
    def offsets(self) -> Ints:
        return np.concatenate([[0], self.sizes.cumsum()])

    @property
    def owners(self) -> Ints:
        """For each entry of `rows`, the list that it belongs to."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def __getitem__(self, index: int) -> Ints:
        return self.rows[self.offsets[index] : self.offsets[index + 1]]

    def positions(self, indices: Ints) -> Ints:
        return ranges(self.offsets[indices], self.offsets[indices + 1])

    def take(self, indices: Ints) -> RowSets:
        return RowSets(self.rows[self.positions(indices)], self.sizes[indices])


@dataclass(frozen=True)
class Splits:
    """A split trains on its listed rows, or on its window, or else on all that it does not test."""

    table_rows: int
    test: RowSets
    listed: RowSets | None = None
    windows: Ints | None = None  # a start and a stop for each split
    repeats: int = 1  # how many equal runs of splits, each from its own shuffle
    remark: str = ""  # a choice that the strategy made on seeing the data
    drawn: bool = False  # with replacement, so that the listed rows repeat
    ahead: Ints | None = None  # in a forecast, how many steps each test row lies after its origin

    @staticmethod
    def of(table_rows: int, pairs: Iterable[tuple[Ints, Ints]], repeats: int = 1) -> Splits:
        narrow = ([np.asarray(side, dtype=np.int32) for side in pair] for pair in pairs)
        trains, tests = zip(*narrow, strict=True)
        return Splits(table_rows, RowSets.of(tests), RowSets.of(trains), repeats=repeats)

    @staticmethod
    def leaving_out(table_rows: int, tests: Iterable[Ints], repeats: int = 1) -> Splits:
        return Splits(table_rows, RowSets.of(list(tests)), repeats=repeats)

    def __len__(self) -> int:
        return len(self.test.sizes)

    @property
    def trains_on_the_rest(self) -> bool:
        return self.listed is None and self.windows is None

    @property
    def train_sizes(self) -> Ints:
        if self.windows is not None:
            return np.diff(self.windows).ravel()
        return self.listed.sizes if self.listed else self.table_rows - self.test.sizes

    @property
    def distinct_train_sizes(self) -> Ints:
        return self.table_rows - self.test.sizes if self.drawn else self.train_sizes

    def train(self, index: int) -> Ints:
        if self.listed:
            return self.listed[index]
        if self.windows is not None:
            return np.arange(self.windows[index, 0], self.windows[index, 1])
        return np.delete(np.arange(self.table_rows), self.test[index])

    def pairs(self) -> Iterator[tuple[Ints, Ints]]:
        """Each split's training rows and test rows."""
        return ((self.train(index), self.test[index]) for index in range(len(self)))

    def take(self, indices: Sequence[int] | Ints) -> Splits:
        chosen = np.asarray(indices)
        return Splits(
            self.table_rows,
            self.test.take(chosen),
            self.listed.take(chosen) if self.listed else None,
            None if self.windows is None else self.windows[chosen],
            drawn=self.drawn,
            ahead=None if self.ahead is None else self.ahead[self.test.positions(chosen)],
        )

    def arrays(self) -> list[Ints]:
        """The arrays that identify these splits."""
        train = [self.listed.rows, self.listed.sizes] if self.listed else []
        return [
            self.test.rows,
            self.test.sizes,
            *train,
            *(each for each in (self.windows, self.ahead) if each is not None),
        ]
