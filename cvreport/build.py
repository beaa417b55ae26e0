"""The whole pipeline: spec, table, splits, predictions, statistics, findings."""

import logging
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from cvreport.findings.earlier import read_earlier
from cvreport.findings.judgement import FINDING_CODES, judge, worst_first
from cvreport.fitting.dispatch import Runtime
from cvreport.fitting.engine import predict
from cvreport.fitting.predictions import Predictions
from cvreport.fitting.progress import Listener
from cvreport.fitting.recipe import task_hint
from cvreport.imports import modules_beside
from cvreport.plan.plan import Plan, make_plan
from cvreport.result import Result
from cvreport.spec.loader import Source, SpecInput, load_spec
from cvreport.stats.study import measure
from cvreport.table.reading.reader import read_sheet
from cvreport.table.roles import assign_roles
from cvreport.table.table import Table
from cvreport.words import code, displayed


def run(
    spec: SpecInput,
    data: pd.DataFrame | None = None,
    *,
    jobs: int | None = None,
    cache: bool = True,
    scheduler: str | None = None,
    against: str | os.PathLike[str] | None = None,
) -> Result:
    """Validate the models of a spec, given as a path or a dict. Raises `Refused` on bad input."""
    with planned(load_spec(spec), data) as plan:
        return carry_out(plan, Runtime(jobs, cache, scheduler), against)


@contextmanager
def planned(source: Source, data: pd.DataFrame | None = None) -> Iterator[Plan]:
    """All that can be refused is refused here. The user's own modules stay importable inside."""
    with modules_beside(source.folder), source.placing_problems():
        yield make_plan(source, _read_table(source, data), FINDING_CODES)


def carry_out(
    plan: Plan, runtime: Runtime, against: str | os.PathLike[str] | None = None
) -> Result:
    started, clock = datetime.now(UTC), time.perf_counter()
    earlier = read_earlier(Path(against)) if against else None
    _warn_before_fitting(plan, runtime.listener)
    predictions, fits = predict(plan.workshop(), plan.requests(), plan.column_digests, runtime)
    _log_failures(predictions)
    study = measure(plan, predictions)
    judgement = judge(study, earlier)
    return Result(judgement, started, time.perf_counter() - clock, fits)


def _read_table(source: Source, data: pd.DataFrame | None) -> Table:
    spec = source.spec
    sheet = read_sheet(spec.dataset, source.folder, data, [*spec.fold_columns, *spec.model_columns])
    hint = task_hint(spec.models, [*spec.metrics, *spec.gates.metrics])
    return assign_roles(sheet, spec.dataset, hint, spec.fold_columns)


def _warn_before_fitting(plan: Plan, listener: Listener) -> None:
    for finding in worst_first(plan.checked):
        if finding.code in ("rare-class", "unseen-class"):
            listener.notice(finding.seen)


def _log_failures(predictions: Mapping[tuple[str, str | int], Predictions]) -> None:
    """One example of each, with the text that the report leaves out."""
    examples = {
        (model, verb, failure): failure.text
        for (model, _), each in predictions.items()
        for verb, failures in (("failed", each.errors.values()), ("warned", each.warnings))
        for failure in failures
        if failure.text
    }
    for (model, verb, _), text in examples.items():
        logging.getLogger("cvreport").warning(displayed(f"{code(model)} {verb}: {text}"))
