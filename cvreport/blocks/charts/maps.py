"""Splits by area, as small maps of coarse cells. They have no coordinates and no background."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cvreport.arrays import Ints
from cvreport.blocks.charts.chart import WIDTH
from cvreport.blocks.charts.folds import GAP, ROLES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EMPTY = -1
_ACROSS = 3


@dataclass(frozen=True)
class MapChart:
    cells: Ints  # splits by lines from north to south by columns, each a role or `EMPTY`
    numbers: tuple[int, ...]
    scores: tuple[str, ...] = ()

    @property
    def _keys(self) -> list[tuple[str, str, str]]:
        shown = ((role, *rest) for role, rest in ROLES.items() if role in self.cells)
        return [
            ("buffer" if role == GAP else name, colour, mark) for role, name, colour, mark in shown
        ]

    def draw(self, figure: Figure) -> None:
        from matplotlib.colors import to_rgb
        from matplotlib.patches import Patch

        side, down = WIDTH / _ACROSS, -(-len(self.cells) // _ACROSS)
        tall = max(0.3, self.cells.shape[1] / max(self.cells.shape[1:])) * (side - 0.15) + 0.28
        figure.set_size_inches(WIDTH, height := 0.32 + down * tall)
        colours = np.array([*(to_rgb(ROLES[role][1]) for role in sorted(ROLES)), (1, 1, 1)])
        for at, (number, cells) in enumerate(zip(self.numbers, self.cells, strict=True)):
            left, bottom = at % _ACROSS * side + 0.08, (down - 1 - at // _ACROSS) * tall + 0.06
            axes = figure.add_axes(
                (left / WIDTH, bottom / height, (side - 0.15) / WIDTH, (tall - 0.28) / height)
            )
            # Browsers smooth an image as they enlarge it, so it is drawn large.
            image = colours[cells].repeat(12, axis=0).repeat(12, axis=1)
            axes.imshow((image * 255).astype(np.uint8), interpolation="none")
            score = f": {self.scores[at]}" if self.scores else ""
            axes.set_title(f"split {number:,}{score}", size=8, pad=2)
            axes.set_axis_off()
        keys = [Patch(color=colour, label=name) for name, colour, _ in self._keys]
        figure.legend(handles=keys, loc="upper left", ncols=4, frameon=False, handlelength=1)

    def as_text(self) -> str:
        marks, lines = np.array([*(ROLES[role][2] for role in sorted(ROLES)), " "]), []
        for first in range(0, len(self.cells), _ACROSS):
            some = self.cells[first : first + _ACROSS]
            lines.append(
                "".join(f"{n:<{some.shape[2] + 3}}" for n in self.numbers[first : first + _ACROSS])
            )
            lines += [
                " ".join(f"|{''.join(marks[part])}|" for part in line)
                for line in some.swapaxes(0, 1)
            ]
        return "\n".join(
            [*map(str.rstrip, lines), ", ".join(f"'{mark}' {name}" for name, _, mark in self._keys)]
        )
