"""What all figures share: one narrow width that still reads on a phone, and the colours."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from cvreport.words import displayed, one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WIDTH = 4.7  # inches
INK, GREY, RULE = "#1f2933", "#66707a", "#dde1e5"
# The Okabe-Ito colours, which colour-blind readers can tell apart, and then Paul Tol's.
PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#332288", "#882255", "#999933", "#44aa99", "#aa4499", "#661100"),
)


class Chart(Protocol):
    def draw(self, figure: Figure) -> None: ...


def axes_on(
    figure: Figure, height: float, left: float, right: float, top: float, bottom: float
) -> Axes:
    """Axes with margins in inches. Automatic layout would double the drawing time."""
    whole = top + height + bottom
    figure.set_size_inches(WIDTH, whole)
    return figure.add_axes(
        (left / WIDTH, bottom / whole, 1 - (left + right) / WIDTH, height / whole)
    )


def shortened(label: str, most: int) -> str:
    """A label that fits, keeping both ends, since long names often differ only at the last."""
    label = one_line(label)
    if text_width(label) <= most:
        return displayed(label)
    keep = max(2, most * len(label) // text_width(label) - 1)
    return displayed(f"{label[: keep - keep // 3]}…{label[-(keep // 3 or 1) :]}")


def text_width(label: str) -> int:
    return sum(2 if ord(letter) > 0x2E7F else 1 for letter in one_line(label))


def tick_label(value: float, _: object = None) -> str:
    for size, suffix in ((1e9, "bn"), (1e6, "M")):
        if size <= abs(value) < 1e13:
            return f"{value / size:.6g}{suffix}".replace("-", "−")
    return f"{value + 0.0:,.7g}".replace("-", "−") if abs(value) > 1e-14 else "0"
