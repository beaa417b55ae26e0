"""A column of text, with what is known about it while its kind is decided."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cvreport.errors import Refused, refusal
from cvreport.table.reading import numbers
from cvreport.table.reading.cells import Cells, Grid, is_marker
from cvreport.table.reading.rules import Missing
from cvreport.table.reading.uses import Role
from cvreport.words import code

_SAMPLE = 200  # distinct texts that decide whether the rest are worth parsing


@dataclass
class TextColumn:
    name: str
    cells: Cells
    role: Role
    is_categorical: bool
    missing: Missing
    grid: Grid
    notes: list[str] = field(default_factory=list)  # each reads on from "In `name`, "

    @cached_property
    def counts(self) -> dict[str, int]:
        return {text: n for text, n in self.cells.counts().items() if text not in self.missing}

    @cached_property
    def values(self) -> list[str]:
        return [text for text in self.counts if not is_marker(text)]

    @cached_property
    def sample(self) -> list[str]:
        return self.values[:: len(self.values) // _SAMPLE + 1]

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that the column's own numbers prove."""
        if 2 * sum(map(bool, map(numbers.split, self.sample))) <= len(self.sample):
            return None
        typed = (text for text in self.values if text not in self.cells.stored)
        votes = Counter(filter(None, map(numbers.proven_decimal, typed)))
        return votes.most_common(1)[0][0] if votes else None

    def rows(self, texts: list[str]) -> int:
        return sum(self.counts[text] for text in texts)

    def refusal(self, text: str, complaint: str, key: str) -> Refused:
        line = self.grid.lines[np.argmax(self.cells.codes == self.cells.texts.index(text))]
        place = f"{code(self.name)} has {code(text[:60])} on {self.grid.unit} {line}"
        return refusal(f"{place}, {complaint}", "dataset", key)
