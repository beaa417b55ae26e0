"""A strategy's real splits: one line for each, over the rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cvreport.arrays import Ints
from cvreport.blocks.charts.chart import GREY, WIDTH, axes_on, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

UNUSED, GAP, TRAIN, TEST, AGAIN = range(5)
ROLES = {
    TRAIN: ("train", "#bcd3e6", "-"),
    AGAIN: ("train again", "#6f9cc4", "="),
    TEST: ("test", "#b3470b", "#"),
    GAP: ("gap", "#f0d264", "~"),
    UNUSED: ("unused", "#f1f2f4", " "),
}
_STRIP_SHADES = ("#3d4852", "#aab2ba", "#737e88", "#d5dade")


@dataclass(frozen=True, kw_only=True)
class FoldScores:
    """Beside each line, the score of its split."""

    values: tuple[float, ...]
    texts: tuple[str, ...]
    reference: float
    ends: tuple[float, float]  # of the scale
    label: str
    colour: str

    @property
    def inches(self) -> float:
        return 1.0 + 0.066 * max(map(len, self.texts))

    def draw(self, axes: Axes, width: float) -> None:
        """To the right of axes that are so many inches wide."""
        low, span = self.ends[0], self.ends[1] - self.ends[0] or 1

        def across(value: float) -> float:
            return 1 + (0.2 + 0.6 * (value - low) / span) / width

        style: dict[str, Any] = {"clip_on": False, "scalex": False, "scaley": False}
        lines, edge = np.arange(len(self.values)) + 0.5, 1 + (self.inches - 0.06) / width
        axes.plot(
            [across(self.reference)] * 2, [0, len(lines)], c=GREY, lw=0.9, ls=(0, (3, 2)), **style
        )
        axes.plot([*map(across, self.values)], lines, "o", c=self.colour, ms=4.5, **style)
        for line, text in zip(lines, self.texts, strict=True):
            axes.text(edge, line + 0.05, text, ha="right", va="center", size=8)
        axes.text(edge, -0.3, shortened(self.label, 18), ha="right", size=8)


@dataclass(frozen=True)
class FoldChart:
    roles: Ints  # splits by evenly spaced rows
    numbers: tuple[int, ...]
    strips: tuple[tuple[str, Ints], ...]  # the shade changes where the value does
    axis: str
    ends: tuple[str, str]
    scores: FoldScores | None = None

    def draw(self, figure: Figure) -> None:
        from matplotlib.colors import to_rgb
        from matplotlib.patches import Patch

        lines, labels = len(self.roles) + len(self.strips), [f"{n:,}" for n in self.numbers]
        labels += [name for name, _ in self.strips]
        left = 0.25 + 0.072 * max(map(len, labels))
        right = self.scores.inches if self.scores else 0.12
        axes = axes_on(figure, lines * (0.24 if lines < 9 else 0.16), left, right, 0.32, 0.42)
        colours = np.array([to_rgb(ROLES[role][1]) for role in sorted(ROLES)])
        shades = np.array([to_rgb(shade) for shade in _STRIP_SHADES])
        strips = [shades[values % len(shades)] for _, values in self.strips]
        # Browsers smooth an image as they enlarge it, so it is drawn large.
        image = np.array([*colours[self.roles], *strips]).repeat(16, axis=0).repeat(3, axis=1)
        image[np.isin(np.arange(len(image)) % 16, (0, 15))] = 1
        axes.imshow(
            (image * 255).astype(np.uint8),
            aspect="auto",
            interpolation="none",
            extent=(0, 1, lines, 0),
        )
        axes.set_axis_off()
        if self.scores:
            self.scores.draw(axes, WIDTH - left - right)
        for place, label in enumerate(labels):
            axes.text(-0.015, place + 0.55, label, ha="right", va="center", size=8)
        for x, side, text in ((0, "left", self.ends[0]), (1, "right", self.ends[1])):
            axes.annotate(text, (x, 0), (0, -11), "axes fraction", "offset points", ha=side, size=8)
        axes.annotate(
            shortened(self.axis, 56),
            (0.5, 0),
            (0, -23),
            "axes fraction",
            "offset points",
            ha="center",
        )
        keys = [
            Patch(color=c, label=name) for role, (name, c, _) in ROLES.items() if role in self.roles
        ]
        figure.legend(
            handles=keys,
            loc="upper left",
            bbox_to_anchor=((left - 0.1) / WIDTH, 1),
            ncols=4,
            frameon=False,
            handlelength=1,
            columnspacing=1,
        )

    def as_text(self, width: int = 60) -> str:
        columns = self.roles.shape[1]
        picked = np.linspace(0, columns - 1, min(width, columns)).round().astype(int)
        lines = []
        for number, roles in zip(self.numbers, self.roles, strict=True):
            shown = roles[picked]
            if TEST not in shown:
                shown[np.abs(picked - np.argmax(roles == TEST)).argmin()] = TEST
            lines.append(
                f"{number:>{len(str(self.numbers[-1]))}} |{''.join(ROLES[r][2] for r in shown)}|"
            )
        keys = [f"'{mark}' {name}" for role, (name, _, mark) in ROLES.items() if role in self.roles]
        return "\n".join([*lines, ", ".join(keys)])
