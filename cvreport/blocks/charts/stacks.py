"""Each model's error as a bar in two parts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cvreport.blocks.charts.chart import axes_on, shortened, tick_label

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Stack:
    label: str
    pale: float
    solid: float
    colour: str
    text: str


@dataclass(frozen=True)
class StackChart:
    stacks: tuple[Stack, ...]
    axis: str

    def draw(self, figure: Figure) -> None:
        axes = axes_on(figure, 0.42 * len(self.stacks) + 0.05, 0.15, 0.25, 0.05, 0.48)
        places, colours = range(len(self.stacks)), [each.colour for each in self.stacks]
        pale = [each.pale for each in self.stacks]
        axes.barh(places, pale, 0.36, color=colours, alpha=0.3)
        axes.barh(places, [each.solid for each in self.stacks], 0.36, pale, color=colours)
        axes.set(ylim=(len(self.stacks) - 0.6, -0.75), yticks=[], xlabel=self.axis, xlim=(0, None))
        axes.spines["left"].set_visible(False)
        axes.locator_params(axis="x", nbins=5)
        axes.xaxis.set_major_formatter(tick_label)
        for place, each in enumerate(self.stacks):
            axes.text(0, place - 0.27, f"{shortened(each.label, 38)}: {each.text}")
