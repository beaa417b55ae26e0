"""Estimates with their intervals, one to a line."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cvreport.blocks.charts.chart import GREY, INK, RULE, axes_on, shortened, text_width, tick_label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LETTER = 0.072  # inches
_LONGEST_AT_THE_SIDE = 22


@dataclass(frozen=True)
class Line:
    """Without a value, a heading for the lines below it."""

    label: str
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    text: str = ""
    colour: str = INK
    hollow: bool = False
    bold: bool = False


@dataclass(frozen=True)
class IntervalChart:
    lines: tuple[Line, ...]
    axis: str
    reference: float = math.nan

    def draw(self, figure: Figure) -> None:
        widest = max(text_width(line.label) for line in self.lines if line.text)
        at_side = widest <= _LONGEST_AT_THE_SIDE
        left = 0.25 + _LETTER * widest if at_side else 0.2
        right = 0.2 + _LETTER * max(len(line.text) for line in self.lines)
        pitch = 0.23 if at_side else 0.34
        axes = axes_on(figure, pitch * (len(self.lines) + 0.2), left, right, 0.05, 0.48)
        axes.set(
            ylim=(len(self.lines) - 0.4, -0.6 if at_side else -0.8), yticks=[], xlabel=self.axis
        )
        axes.spines["left"].set_visible(False)
        axes.grid(axis="x", color=RULE, linewidth=0.6)
        axes.locator_params(axis="x", nbins=4)
        axes.xaxis.set_major_formatter(tick_label)
        if not math.isnan(self.reference):
            axes.axvline(self.reference, color=GREY, linewidth=0.9, linestyle=(0, (3, 2)))
        for place, line in enumerate(self.lines):
            weight = "bold" if line.bold else "normal"
            across = ("figure fraction", "data")
            height = place if at_side or not line.text else place - 0.42
            label, colour = shortened(line.label, 52), INK if line.text else line.colour
            indent = 0.025 if line.text and not self.lines[0].text else 0.01
            axes.annotate(
                label,
                (indent, height),
                xycoords=across,
                va="center",
                weight=weight,
                color=colour,
                bbox=None if at_side else {"color": "white", "pad": 0},
                annotation_clip=False,
            )
            axes.annotate(
                line.text,
                (0.99, place),
                xycoords=across,
                va="center",
                ha="right",
                weight=weight,
                annotation_clip=False,
            )
            if not math.isnan(line.value):
                axes.plot([line.low, line.high], [place] * 2, color=line.colour, lw=2)
                fill = "white" if line.hollow else line.colour
                axes.plot(line.value, place, "o", color=line.colour, mfc=fill, ms=6, mew=1.4)
