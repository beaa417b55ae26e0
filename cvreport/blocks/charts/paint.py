"""Charts to SVG or PNG. The only module that needs matplotlib loaded."""

import io
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypeAlias

from cvreport.blocks.charts.chart import GREY, INK, Chart
from cvreport.blocks.charts.intervals import IntervalChart, Line
from cvreport.words import RIGHT_TO_LEFT
from cvreport.workers import Died, Pool

Order: TypeAlias = tuple[Chart, Literal["svg", "png"]]
Renderer: TypeAlias = Callable[[Sequence[Order]], Iterable[bytes]]

_STYLE: dict[str, Any] = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "svg.fonttype": "none",  # text stays text, so the reader's fonts show any script
    "svg.hashsalt": "cvreport",
    "font.sans-serif": ["DejaVu Sans"],
}


def can_draw(label: str) -> bool:
    """Whether a PNG shows it rightly on any machine, with only the font that matplotlib ships."""
    from matplotlib import get_data_path
    from matplotlib.font_manager import get_font

    fonts = (get_font(f"{get_data_path()}/fonts/ttf/DejaVuSans{w}.ttf") for w in ("", "-Bold"))
    has_glyphs = all(font.get_char_index(ord(letter)) for font in fonts for letter in label)
    # Before 3.11, matplotlib lays every script out from left to right.
    return has_glyphs and not RIGHT_TO_LEFT.search(label)


def paint(order: Order) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure

    chart, kind = order
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    style: Any = defaults | _STYLE
    metadata = {"Creator": "cvreport", "Date": None} if kind == "svg" else {"Software": "cvreport"}
    with matplotlib.rc_context(style), warnings.catch_warnings(action="ignore"):
        figure, image = Figure(), io.BytesIO()
        chart.draw(figure)
        figure.savefig(image, format=kind, dpi=200, metadata=metadata)
    if kind == "png":
        return image.getvalue()
    return image.getvalue().replace(b"'DejaVu Sans', ", b"system-ui, Helvetica, Arial, ")


@contextmanager
def render_pool(count: int) -> Iterator[Renderer]:
    """Processes that load matplotlib and its fonts while this one loads scikit-learn."""
    with Pool(count, paint, _warm_up) as pool:

        def paint_all(orders: Sequence[Order]) -> list[bytes]:
            images = dict(pool.run(orders))
            done = ((images[position], order) for position, order in enumerate(orders))
            return [paint(order) if isinstance(image, Died) else image for image, order in done]

        yield paint_all


def _warm_up() -> None:
    if hasattr(os, "nice"):
        os.nice(5)  # the run needs the cores sooner than the figures do
    paint((IntervalChart((Line("0", 0, 0, 1, "0", bold=True),), "0"), "svg"))
