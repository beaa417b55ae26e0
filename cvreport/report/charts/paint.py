"""Charts to SVG or PNG. The only module that needs matplotlib loaded."""

import io
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypeAlias

from cvreport.report.charts.chart import GREY, INK, Chart
from cvreport.report.charts.intervals import IntervalChart, Line
from cvreport.workers import Died, Pool

Order: TypeAlias = tuple[Chart, Literal["svg", "png"]]
Painter: TypeAlias = Callable[[Sequence[Order]], Iterable[bytes]]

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
_WIDE_FONTS = (
    "Noto Sans CJK",
    "Noto Sans Devanagari",
    "Noto Sans Thai",
    "Arial Unicode",
    "Microsoft YaHei",
    "Malgun",
)


def paint(order: Order) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.font_manager import fontManager

    chart, kind = order
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    style: Any = defaults | _STYLE
    if kind == "png":
        installed = {font.name for font in fontManager.ttflist if font.name.startswith(_WIDE_FONTS)}
        style["font.family"] = ["DejaVu Sans", *sorted(installed)]
    metadata = {"Creator": "cvreport", "Date": None} if kind == "svg" else {"Software": "cvreport"}
    with matplotlib.rc_context(style), warnings.catch_warnings(action="ignore"):
        figure, image = Figure(), io.BytesIO()
        chart.draw(figure)
        figure.savefig(image, format=kind, dpi=200, metadata=metadata)
    if kind == "png":
        return image.getvalue()
    return image.getvalue().replace(b"'DejaVu Sans', ", b"system-ui, Helvetica, Arial, ")


@contextmanager
def painters(count: int) -> Iterator[Painter]:
    """Processes that load matplotlib and its fonts while this one loads scikit-learn."""
    with Pool(count, paint, _warm_up) as pool:

        def paint_all(orders: Sequence[Order]) -> list[bytes]:
            images = dict(pool.run(orders))
            done = ((images[position], order) for position, order in enumerate(orders))
            return [paint(order) if isinstance(image, Died) else image for image, order in done]

        yield paint_all


def _warm_up() -> None:
    paint((IntervalChart((Line("0", 0, 0, 1, "0", bold=True),), "0"), "svg"))
