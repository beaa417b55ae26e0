"""Lines and points on two axes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cvreport.blocks.charts.chart import (
    GREY,
    RULE,
    WIDTH,
    axes_on,
    shortened,
    text_width,
    tick_label,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_CURVES = 4
DIAGONAL = ((0, 1), (0, 1))


@dataclass(frozen=True)
class Series:
    label: str
    x: Sequence[float]
    y: Sequence[float]
    colour: str
    marker: str = ""
    band: tuple[Sequence[float], Sequence[float]] | None = None


@dataclass(frozen=True)
class CurveChart:
    series: tuple[Series, ...]
    x_axis: str
    y_axis: str
    guide: tuple[tuple[float, float], tuple[float, float]] | None = None  # its x and its y
    x_ticks: tuple[tuple[float, str], ...] = ()

    def draw(self, figure: Figure) -> None:
        labels = [shortened(each.label, 50) for each in self.series]
        widest = max(min(text_width(each.label), 50) for each in self.series)
        columns = max(1, min(len(labels), 60 // (widest + 7)))
        top = 0.15 + 0.19 * -(-len(labels) // columns)
        axes = axes_on(figure, 2.1, 0.8, 0.35, top, 0.5)
        if self.guide:
            axes.plot(*self.guide, color=GREY, linewidth=0.9, linestyle=(0, (3, 2)))
        handles = []
        for each in self.series:
            if each.band:
                axes.fill_between(each.x, *each.band, color=each.colour, alpha=0.18, linewidth=0)
            handles += axes.plot(
                each.x, each.y, color=each.colour, marker=each.marker, ms=4, lw=1.6
            )
        axes.set(xlabel=shortened(self.x_axis, 50), ylabel=shortened(self.y_axis, 36))
        axes.grid(color=RULE, linewidth=0.6)
        axes.locator_params(nbins=5)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(tick_label)
        if self.x_ticks:
            axes.set_xticks(*zip(*self.x_ticks, strict=True))
        # Set afterwards, because matplotlib hides a label that starts with an underscore.
        legend = figure.legend(
            handles,
            ["-"] * len(labels),
            loc="upper left",
            bbox_to_anchor=(0.1 / WIDTH, 1),
            ncols=columns,
            frameon=False,
            handlelength=1.4,
            columnspacing=1.2,
            labelspacing=0.4,
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)
