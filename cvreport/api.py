"""The whole pipeline: plan, predictions, assessment, result."""

import os
import shlex
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cvreport.analyses.catalog import extra_splits
from cvreport.checks.audit import Audit
from cvreport.checks.copies import settle_copies
from cvreport.checks.suspicions import settled
from cvreport.fitting.dispatch import Runtime
from cvreport.fitting.display import listener_for_python
from cvreport.fitting.engine import FitCount, fit_all
from cvreport.fitting.fingerprints import versions
from cvreport.fitting.retest import retest
from cvreport.report.origin import Origin
from cvreport.result import Result
from cvreport.spec.arguments import from_arguments
from cvreport.spec.loader import SpecInput, load_spec
from cvreport.spec.plan import Plan, planned
from cvreport.spec.text import spec_text
from cvreport.stats.scores import Scores, score
from cvreport.verdict.against import read_earlier
from cvreport.verdict.assessment import assess


def evaluate(
    models: Any,
    X: Any,
    y: Any = None,
    *,
    cv: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    metrics: Any = None,
    scoring: Any = None,
    jobs: int | None = None,
    cache: bool = True,
    scheduler: str | None = None,
    against: str | os.PathLike[str] | None = None,
    **keys: Any,
) -> Result:
    """Cross-validate estimators, as `cross_validate` does, and say which number to quote.

    Parameters
    ----------
    models : estimator, str or dict, or a list of them, or a dict of them by name
        An estimator is cloned, and gets `X` and the labels of `y` as they are given. A model
        type such as `"logistic"`, or an entry as in a spec, gets the default preprocessing. An
        entry's `type` may be an estimator: `{"type": pipeline, "threshold": 0.3}`.
    X : pandas or polars DataFrame, array, sparse matrix or list
        The features, a row for each sample.
    y : array-like or str
        The target. Rows that lack it are left out and counted. Here and for the next three, a
        string names a column of `X`, which is then taken out of it.
    groups : array-like or str, optional
        The customer, patient or site of each row. The quoted score is for new ones.
    time : array-like or str, optional
        Dates or numbers that order the rows. The quoted score is for later rows.
    sample_weight : array-like or str, optional
        Each row's weight, both in fitting and in scoring.
    cv : int, splitter, iterable of (train, test), str or dict, or a list of them, optional
        A count means unshuffled folds, stratified for classes, as in scikit-learn. A string or a
        dict is a strategy as in a spec. By default, five splits that suit the data. If none
        respects `groups` or `time`, one that does is added and quoted.
    metrics, scoring : str or callable, or a list of them, or a dict of them by name, optional
        Two names for one argument. The first metric is the headline. A callable is a scorer,
        `f(estimator, X, y)`, or a function of the truth and the predictions, `f(y, predicted)`.
    jobs, cache, scheduler, against
        As for `run`.
    **keys
        Any other top-level key of a spec, such as `title`, `seed`, `gates`, `accept`, `new_rows`,
        `diagnostics`, or `dataset={"positive": "churn", "exclude": ["refund"]}`.

    Returns
    -------
    Result
        It shows the report in a notebook. `result.folds` has each split's scores.

    Raises
    ------
    Refused
        If the input cannot be used. A model that fails is a finding in the result instead.

    Examples
    --------
    >>> result = cvreport.evaluate(pipeline, X, y, cv=GroupKFold(5), groups=ids)
    >>> result.save("reports/mine")
    """
    roles = {"target": y, "group": groups, "time": time, "weight": sample_weight}
    metrics = scoring if metrics is None else metrics
    runtime = Runtime(jobs, cache, scheduler, listener_for_python())
    with planned(*from_arguments(models, X, roles, cv, metrics, keys)) as plan:
        return carry_out(plan, runtime, against)


def run(
    spec: SpecInput,
    data: Any = None,
    *,
    jobs: int | None = None,
    cache: bool = True,
    scheduler: str | None = None,
    against: str | os.PathLike[str] | None = None,
) -> Result:
    """Validate the models of a spec, as `cvreport build` does, without writing any file.

    Parameters
    ----------
    spec : path or dict
        A YAML file, or the same content. Paths and modules in a dict are found from the working
        directory.
    data : pandas or polars DataFrame, optional
        The table, in place of `dataset.path`.
    jobs : int, optional
        The cores to use, by default all. It changes no result.
    cache : bool, default True
        Whether to read and write the cache of finished fits.
    scheduler : str, optional
        The address of a Dask scheduler to fit on.
    against : path, optional
        An earlier `results.json`. A drop beyond the noise makes `result.ok` false.

    Returns
    -------
    Result

    Raises
    ------
    Refused
        If the spec or the data cannot be used. It lists every problem with its place.
    """
    with planned(load_spec(spec), data) as plan:
        return carry_out(plan, Runtime(jobs, cache, scheduler, listener_for_python()), against)


def carry_out(
    plan: Plan,
    runtime: Runtime,
    against: str | os.PathLike[str] | None = None,
    model: str | None = None,
) -> Result:
    """Suspicions are settled with the named model, or else with the leading one."""
    started, clock, source = datetime.now(UTC), time.perf_counter(), plan.source
    earlier = read_earlier(Path(against)) if against else None
    for finding in plan.audit.early_findings:
        runtime.listener.notice(finding.observation)
    evaluation, fits = fit_all(plan.design, plan.learners, extra_splits(plan.design), runtime)
    evaluation, audit = settle_copies(evaluation, plan.audit)
    scores = score(evaluation)
    audit, counts = _settle_suspicions(plan, scores, audit, model, runtime)
    libraries = versions(plan.learners)
    assessment = assess(scores, audit, source.spec.gates, source.spec.new_rows, earlier, libraries)
    origin = Origin(
        title=source.spec.title,
        command=f"cvreport build {shlex.quote(source.path.name)}" if source.path else "",
        spec=spec_text(source.spec),
        files=tuple(source.files),
        versions=libraries,
        started=started,
        seconds=time.perf_counter() - clock,
        fits=sum(each.total for each in (fits, *counts)),
        cached_fits=sum(each.cached for each in (fits, *counts)),
        fit_seconds={
            m.name: round(fits.seconds[m.name], 2) for m in scores.models if m.name in fits.seconds
        },
    )
    result = Result(assessment, origin)
    if any("." in metric.name for metric in evaluation.metrics):
        _ = result.report  # now, while an own scorer can still import the modules beside it
    return result


def _settle_suspicions(
    plan: Plan, scores: Scores, audit: Audit, model: str | None, runtime: Runtime
) -> tuple[Audit, list[FitCount]]:
    fitted = [each.model for each in scores.ranked_fitted if not each.info.guess]
    name, counts = model if model in fitted else next(iter(fitted), None), []
    for finding in audit.open_suspicions if name else ():
        harder = finding.suspicion
        assert name and harder
        learner = next(each for each in plan.learners if each.name == name)
        splits = harder.splits or scores.quoted.splits
        held_out, fits = retest(
            plan.design, learner, splits, harder.groups, harder.without, runtime
        )
        audit = audit.with_finding(finding, settled(finding, scores, name, held_out))
        counts.append(fits)
    return audit, counts
