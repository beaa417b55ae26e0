"""What `cvreport.run` returns."""

import html
import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from cvreport.findings.judgement import Judgement
from cvreport.fitting.engine import FitCount
from cvreport.report import pages, sheets
from cvreport.report.blocks import Report
from cvreport.report.charts.paint import Order, Painter, paint
from cvreport.report.compose import compose
from cvreport.report.folder import publish
from cvreport.report.junit import junit as junit_file
from cvreport.report.results import results
from cvreport.report.sections.summary import headline
from cvreport.report.text import as_text


def _paint_here(orders: Sequence[Order]) -> Iterable[bytes]:
    return map(paint, orders)


@dataclass(frozen=True, repr=False)
class Result:
    judgement: Judgement
    started: datetime
    seconds: float
    fits: FitCount

    @property
    def ok(self) -> bool:
        """Whether `cvreport build` would exit 0."""
        return self.judgement.all_well

    def to_dict(self) -> dict[str, Any]:
        """The content of `results.json`."""
        run = {
            "date": self.started.isoformat(timespec="seconds"),
            "seconds": round(self.seconds, 2),
            "fits": self.fits.total,
            "cached_fits": self.fits.cached,
        }
        return results(self.judgement, run)

    @cached_property
    def folds(self) -> pd.DataFrame:
        """The content of `folds.csv`."""
        return sheets.folds_frame(self.judgement.study)

    @cached_property
    def report(self) -> Report:
        stamp = (
            f"Run on {self.started:%Y-%m-%d at %H:%M} UTC, in {self.seconds:,.1f} s, with "
            f"{self.fits.cached:,} of {self.fits.total:,} fits from the cache."
        )
        return compose(self.judgement, stamp)

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        email: bool = False,
        junit: bool = False,
        predictions: bool = False,
        painter: Painter = _paint_here,
    ) -> Path:
        """Write the report's files, and return the path of `report.html`."""
        report, study = self.report, self.judgement.study
        images = self._images(painter)
        page = pages.html_page(report, images)
        files: dict[str, Iterable[bytes]] = {
            f"figures/{name}.svg": [image] for name, image in images.items()
        }
        files["folds.csv"] = sheets.folds_csv(study)
        if predictions:
            files["predictions.csv"] = sheets.predictions_csv(study)
        if junit:
            files["junit.xml"] = [junit_file(self.judgement, report.title)]
        if email:
            from cvreport.report.mail import draft

            files["report.eml"] = [draft(report, page)]
        data = json.dumps(self.to_dict(), indent=1, ensure_ascii=False, allow_nan=False)
        files["results.json"] = [f"{data}\n".encode()]
        files["report.md"] = [pages.render("report.md", report).encode()]
        files["report.html"] = [page.encode()]
        publish(Path(folder), files, study.plan.source.files)
        return Path(folder) / "report.html"

    def _images(self, painter: Painter) -> dict[str, bytes]:
        figures = self.report.figures
        painted = painter([(figure.chart, "svg") for figure in figures])
        return {figure.name: image for figure, image in zip(figures, painted, strict=True)}

    def __repr__(self) -> str:
        return as_text([headline(self.judgement)]).strip()

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles out of the notebook's.
        page = html.escape(pages.html_page(self.report, self._images(_paint_here)))
        return (
            f'<iframe title="Report" sandbox srcdoc="{page}" '
            'style="width:100%;height:46rem;border:0"></iframe>'
        )
