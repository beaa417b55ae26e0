"""What `evaluate` and `run` return."""

import html
import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from cvreport.blocks.blocks import Figure, Report
from cvreport.blocks.charts.paint import Order, Renderer, paint
from cvreport.report import pages, sheets
from cvreport.report.compose import compose
from cvreport.report.folder import publish
from cvreport.report.junit import Case, cases_of
from cvreport.report.junit import junit as junit_file
from cvreport.report.origin import Origin
from cvreport.report.results import results
from cvreport.report.sections.findings import callouts
from cvreport.report.sections.summary import summary
from cvreport.report.text import as_text
from cvreport.verdict.assessment import Assessment


def _paint_here(orders: Sequence[Order]) -> Iterable[bytes]:
    return map(paint, orders)


@dataclass(frozen=True, repr=False)
class Result:
    """The verdict and the report of one run.

    It prints as the verdict, shows the whole report in a notebook, and can be pickled. A pickle
    holds the table, and is for this version of cvreport only; `results.json` is for keeping.
    """

    assessment: Assessment
    origin: Origin

    @property
    def ok(self) -> bool:
        """Whether a score can be quoted, every gate passed and no fit failed: exit code 0."""
        return self.assessment.ok

    def to_dict(self) -> dict[str, Any]:
        """The content of `results.json`. The number to quote is under `"verdict"`."""
        return results(self.assessment, self.origin)

    @cached_property
    def folds(self) -> pd.DataFrame:
        """The content of `folds.csv`: a row for each strategy, model, split and metric.

        The columns `train` and `test` hold the scores. cvreport's own metrics give errors as
        positive numbers, and a scorer keeps its sign.
        """
        return sheets.folds_frame(self.assessment.scores)

    @cached_property
    def report(self) -> Report:
        """The report as blocks, before any format."""
        return compose(self.assessment, self.origin)

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        email: bool = False,
        junit: bool = False,
        predictions: bool = False,
        all_folds: bool = False,
        renderer: Renderer = _paint_here,
    ) -> Path:
        """Write the report's files, all or none, over nothing but an earlier report.

        Parameters
        ----------
        folder : path
            Gets `report.html`, `report.md`, `figures/`, `results.json` and `folds.csv`.
        email, junit, predictions : bool, default False
            Also write an unsent `report.eml`, `junit.xml` or `predictions.csv`.
        all_folds : bool, default False
            List every split in `folds.csv`, and not only each strategy's first 50,000.
        renderer : callable, optional
            Draws the charts. The command line passes a pool of processes.

        Returns
        -------
        Path
            Of `report.html`.

        Raises
        ------
        Refused
            If a file of someone else's is in the way, or the folder cannot be written.
        """
        report, scores = self.report, self.assessment.scores
        images = self._images(renderer)
        page = pages.html_page(report, images)
        files: dict[str, Iterable[bytes]] = {
            f"figures/{name}.svg": [image] for name, image in images.items()
        }
        files["folds.csv"] = sheets.folds_csv(scores, all_folds)
        if predictions:
            files["predictions.csv"] = sheets.predictions_csv(scores)
        if junit:
            files["junit.xml"] = [junit_file(self._cases(), report.title)]
        if email:
            from cvreport.report.mail import draft

            files["report.eml"] = [draft(report, page)]
        data = json.dumps(self.to_dict(), indent=1, ensure_ascii=False, allow_nan=False)
        files["results.json"] = [f"{data}\n".encode()]
        files["report.md"] = [pages.render("report.md", report).encode()]
        files["report.html"] = [page.encode()]
        publish(Path(folder), files, self.origin.files)
        return Path(folder) / "report.html"

    def _cases(self) -> list[Case]:
        return cases_of(self.assessment)

    def _images(self, renderer: Renderer) -> dict[str, bytes]:
        figures = self.report.figures
        painted = renderer([(figure.chart, "svg") for figure in figures])
        return {figure.name: image for figure, image in zip(figures, painted, strict=True)}

    def __repr__(self) -> str:
        said = (each for each in summary(self.assessment) if not isinstance(each, Figure))
        urgent = (each for each in callouts(self.assessment) if each.tone != "plain")
        return as_text([*said, *urgent]).strip()

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles out of the notebook's.
        page = html.escape(pages.html_page(self.report, self._images(_paint_here)))
        return (
            f'<iframe title="Report" sandbox srcdoc="{page}" '
            'style="width:100%;height:46rem;border:0"></iframe>'
        )
