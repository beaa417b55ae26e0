"""Training rows drawn with replacement, and the rows that each draw misses."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from cvreport.arrays import Ints
from cvreport.data.table import Table
from cvreport.errors import refusal
from cvreport.splits.splits import Splits
from cvreport.splits.strategy import Strategy, checked_size
from cvreport.words import code, count

_MOST_TRIES = 50  # for one draw


class Bootstrap(Strategy):
    """Rows, or whole groups, drawn with replacement. Each draw is tested on the others."""

    type: Literal["bootstrap"] = "bootstrap"
    draws: int = Field(default=200, ge=2)
    """How many samples to draw. Every step, and any tuning, is repeated in each."""

    def stored_rows(self, table: Table) -> float:
        return checked_size(self.draws, 1.4 * len(table), "Lower `draws`, or use `kfold`.")

    def split(self, table: Table, seed: int) -> Splits:
        if table.time:
            raise refusal(
                "a draw would mix past and future. Use `time_series_split`, or remove `time`."
            )
        units = np.arange(len(table)) if table.groups is None else table.groups
        generator = np.random.default_rng(seed)
        pairs = (_draw(table, units, generator) for _ in range(self.draws))
        return replace(Splits.of(len(table), pairs, self.draws), drawn=True)

    def title(self) -> str:
        return f"the rows left out of {count(self.draws, 'bootstrap draw')}"

    def sentence(self, table: Table) -> str:
        what = f"groups of {code(table.group)}" if table.group else "rows"
        return (
            f"Each split trains on as many {what} as the table has, drawn with replacement, and "
            "tests those that were not drawn."
        )


def _draw(table: Table, units: Ints, generator: np.random.Generator) -> tuple[Ints, Ints]:
    """A draw that leaves rows to test, and has every class to learn."""
    rows, size = np.arange(len(table)), int(units.max()) + 1
    for _ in range(_MOST_TRIES):
        times = np.bincount(generator.integers(size, size=size), minlength=size)[units]
        if not times.all() and (not table.classes or np.bincount(table.y, times).all()):
            return rows.repeat(times), rows[times == 0]
    raise refusal(
        "no draw has every class and leaves rows to test. Merge rare classes, or use `kfold`."
    )
