"""A spec and its data, turned into the objects that fitting takes. All refusals come from here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cvreport.analyses.catalog import check_requests
from cvreport.arrays import Array, seeded
from cvreport.checks.audit import Audit, audit
from cvreport.data.reading.reader import read_sheet
from cvreport.data.roles import assign_roles
from cvreport.data.table import Table, is_date, is_text
from cvreport.data.timeline import with_default_lags, with_timeline
from cvreport.errors import Problems, Refused, refusal
from cvreport.evaluation import Evaluation
from cvreport.fitting.learner import GivenData, Learner
from cvreport.fitting.presets import BASELINE, NAIVE_RULES
from cvreport.imports import load_scorer, modules_beside
from cvreport.metrics.catalog import METRICS, default_metrics, find_metric
from cvreport.metrics.metric import Metric
from cvreport.metrics.scorers import own_scorer
from cvreport.spec.estimators import own_estimator
from cvreport.spec.forecasting import check_backtest, dataset_of, shortest_history
from cvreport.spec.learners import make_learner, outside_learner, scores_as_usual, task_hint
from cvreport.spec.loader import Source
from cvreport.spec.models import ModelOptions
from cvreport.spec.outside import lacking
from cvreport.spec.sizes import limited_splits
from cvreport.splits.checks import runs_forward
from cvreport.splits.given import OwnSplitter
from cvreport.splits.resampling import resampling_of, with_leak_free
from cvreport.splits.splits import Splits
from cvreport.splits.strategy import Strategy, unused_name
from cvreport.splits.suited import Suited
from cvreport.verdict.assessment import FINDING_CODES
from cvreport.words import code, names, suggestion


@dataclass(frozen=True)
class Arrays:
    """`X` and `y` as a caller passed them."""

    features: Any
    target: Array
    titles: list[str]  # what the table calls the columns of `features`


@dataclass(frozen=True)
class Plan:
    source: Source
    design: Evaluation  # with no predictions yet
    learners: tuple[Learner, ...]  # of `design.all_models`
    audit: Audit


@contextmanager
def planned(source: Source, data: Any = None, arrays: Arrays | None = None) -> Iterator[Plan]:
    """Inside, the user's own modules stay importable, and the global generators are seeded."""
    with modules_beside(source.folder), seeded(source.spec.seed), source.placing_problems():
        yield _plan(source, data, arrays)


def _plan(source: Source, data: Any, arrays: Arrays | None) -> Plan:
    spec, problems = source.spec, Problems()
    models, objects = _with_baselines(spec.models, bool(spec.forecast)), []
    for position, model in enumerate(models):
        with problems.gather("models", position):
            objects.append(None if model.predictions else own_estimator(model, source.folder))
    for position, entry in enumerate(spec.accept):
        if (name := entry.partition(":")[0]) not in FINDING_CODES:
            hint = suggestion(name, FINDING_CODES)
            problems.add(f"unknown finding {code(name)}. {hint}", "accept", position)
    if len(objects) < len(models):
        problems.raise_any()
    arrays = None if spec.forecast else arrays  # its models get lags, and not the caller's `X`
    table = _table(source, data, arrays, models, objects)
    given = (
        GivenData(arrays.features, table.provenance.lines - 1, arrays.titles) if arrays else None
    )
    usual = all(map(scores_as_usual, models, objects))
    metrics = _metrics(source, table, given, usual, problems)
    learners = _learners(models, objects, given, table, spec.seed, metrics, problems)
    strategies = [_resolved(each, table, spec.strategies) for each in spec.strategies]
    splits = limited_splits(strategies, spec.seed, table, learners, metrics, problems)
    problems.raise_any()

    table = _with_lags(table, splits, any(not each.guess for each in learners))
    pairs = list(zip(strategies, splits, strict=True))
    takes_order = (
        strategy.forward
        or (isinstance(strategy, OwnSplitter) and len(each) > 1 and runs_forward(each, table.steps))
        for strategy, each in pairs
    )
    table = _with_date_note(replace(table, ordered=table.ordered or any(takes_order)), learners)
    features = list(dict.fromkeys(name for learner in learners for name in learner.features))
    table, checked = audit(table, features, spec.seed, spec.accept)
    listed = [resampling_of(*pair, table) for pair in pairs]
    *infos, baseline = (learner.info for learner in learners)
    others = len(NAIVE_RULES) if table.forecast else 0
    design = Evaluation(
        table=table,
        metrics=metrics,
        models=tuple(infos[: len(infos) - others]),
        baseline=baseline,
        other_baselines=tuple(infos[len(infos) - others :]),
        resamplings=tuple(with_leak_free(listed, table, spec.seed)),
        seed=spec.seed,
        options=spec.analysis_options,
    )
    check_requests(design)
    _check_outside(design, learners, [model.name for model in models])
    return Plan(source, design, learners, checked.with_splits(design))


def _with_baselines(listed: Sequence[ModelOptions], is_forecast: bool) -> list[ModelOptions]:
    spare = unused_name(BASELINE, [model.name for model in listed])
    models = [
        m.model_copy(update={"name": spare}) if m.name == BASELINE and not m.is_baseline else m
        for m in listed
    ]
    for kind in (BASELINE, *(NAIVE_RULES if is_forecast else ())):
        if not any(model.is_baseline and model.type == kind for model in models):
            models.append(ModelOptions(type=kind, name=unused_name(kind, [m.name for m in models])))
    return models


def _with_lags(table: Table, splits: Sequence[Splits], learns: bool) -> Table:
    if not table.forecast:
        return table
    table = with_default_lags(table, min(shortest_history(table, each) for each in splits))
    problems = Problems()
    for position, each in enumerate(splits if learns else ()):
        with problems.gather("strategies", position):
            check_backtest(table, each)
    problems.raise_any()
    return table


def _table(
    source: Source, data: Any, arrays: Arrays | None, models: list[ModelOptions], objects: list[Any]
) -> Table:
    spec = source.spec
    reading = dataset = dataset_of(spec)
    if arrays and all(m.estimator is not None or m.is_baseline or m.predictions for m in models):
        reading = reading.model_copy(update={"features": []})  # they read the caller's own `X`
    used = [*spec.reserved_columns, *(name for model in models for name in model.features or ())]
    used += spec.analysis_options["segments"]
    used += spec.forecast.known if spec.forecast else []
    known = [
        n for n in (*spec.metrics, *spec.gates.metrics) if "." not in n and n not in source.scorers
    ]
    with _groups_as_series(bool(spec.forecast and spec.forecast.series)):
        sheet = read_sheet(reading, source.folder, data, used)
        table = assign_roles(
            sheet, dataset, task_hint(models, objects, known), spec.reserved_columns
        )
    if spec.forecast:
        return with_timeline(table, spec.forecast)
    if not (arrays and table.classes):
        return table
    target = arrays.target[table.provenance.lines - 1]
    labels = target[np.unique(table.y, return_index=True)[1]]
    if len(merged := np.flatnonzero(target != labels[table.y])):
        pair = (repr(str(each)) for each in (labels[table.y[merged[0]]], target[merged[0]]))
        raise refusal(f"`y` has {names(pair)}, which read the same. Merge them, or rename one.")
    return replace(table, labels=labels)


@contextmanager
def _groups_as_series(are_series: bool) -> Iterator[None]:
    try:
        yield
    except Refused as refused:
        moved = (
            replace(each, key=("forecast", "series"))
            if are_series and each.key[:2] == ("dataset", "group")
            else each
            for each in refused.problems
        )
        raise Refused(*moved) from None


def _metrics(
    source: Source, table: Table, given: GivenData | None, usual_score: bool, problems: Problems
) -> tuple[Metric, ...]:
    spec, metrics = source.spec, []
    keys: dict[str, tuple[str | int, ...]] = {
        name: ("metrics", at) for at, name in enumerate(spec.metrics or default_metrics(table))
    }
    keys |= {name: ("gates", name) for name in spec.gates.metrics if name not in keys}
    for name, key in keys.items():
        if "." in name or name in source.scorers:
            with problems.gather(*key):
                scorer = source.scorers.get(name) or load_scorer(name)
                seen = given or _as_read(table)
                metrics.append(own_scorer(name, scorer, table, seen.data, seen.places, usual_score))
            continue
        metric = find_metric(name)
        metrics.append(metric if metric.unit is None else replace(metric, unit=table.unit))
        if metric.task != table.task:
            suited = [name for name, each in METRICS.items() if each.task == table.task]
            message = f"{code(name)} does not score {table.task}. {suggestion('', suited)}"
            if not is_text(table.frame[table.target]):
                message += f" Or set `task: {metric.task}` under `dataset`, with models that do it."
            problems.add(message, *key)
    if metrics and metrics[0].ideal is not None:  # it cannot rank models, so is no headline
        ranking = (each for each in metrics if each.ideal is None)
        first = next(ranking, METRICS[default_metrics(table)[0]])
        metrics = [first, *(each for each in metrics if each is not first)]
    return tuple(metrics)


def _as_read(table: Table) -> GivenData:
    """The features, numbered in the order in which they were read."""
    features = table.as_declared(table.features).set_axis(table.provenance.positions)
    return GivenData(features, np.arange(len(table)), table.features)


def _learners(
    models: list[ModelOptions],
    objects: list[Any],
    given: GivenData | None,
    table: Table,
    seed: int,
    metrics: Sequence[Metric],
    problems: Problems,
) -> tuple[Learner, ...]:
    """With the baselines last."""
    learners, headline = [], metrics[0].name if metrics else ""
    for position, (model, own) in enumerate(zip(models, objects, strict=True)):
        with problems.gather("models", position):
            if model.predictions:
                learners.append(outside_learner(model, table))
            else:
                learners.append(make_learner(model, own, given, table, seed, headline))
    lacks = (not (each.features or each.guess or each.outside or each.given) for each in learners)
    if any(lacks) and not table.forecast:
        problems.add(
            "no column is left to learn from. The target, group and weight are never "
            "features, and IDs only when listed under `features`.",
            "dataset",
        )
    kinds = {model.type: model.name for model in models[::-1] if model.is_baseline}
    last = [kinds[kind] for kind in (BASELINE, *NAIVE_RULES[::-1]) if kind in kinds]
    return tuple(
        sorted(learners, key=lambda each: last.index(each.name) if each.name in last else -1)
    )


def _resolved(strategy: Strategy, table: Table, listed: Sequence[Strategy]) -> Strategy:
    if not isinstance(strategy, Suited):
        return strategy
    chosen = strategy.chosen(table)
    suffix = strategy.name.removeprefix(strategy.type)
    return chosen.model_copy(
        update={"name": unused_name(chosen.type + suffix, [s.name for s in listed])}
    )


def _with_date_note(table: Table, learners: Sequence[Learner]) -> Table:
    encoded = dict.fromkeys(name for each in learners if each.preprocess for name in each.features)
    if not (dates := [name for name in encoded if is_date(table.frame[name])]):
        return table
    note = (
        "Each date among the features became numbers (days since 1970, month, weekday and hour): "
        f"{names(dates)}."
    )
    return table.with_notes(note)


def _check_outside(design: Evaluation, learners: Sequence[Learner], order: list[str]) -> None:
    problems = Problems()
    for learner in learners:
        for each in design.resamplings if learner.made_elsewhere else ():
            assert learner.made_elsewhere
            tested = each.splits.test.rows
            if len(rows := tested[lacking(learner.made_elsewhere)[tested]]):
                problems.add(
                    f"line {design.table.provenance.lines[rows].min()} has no prediction, and "
                    f"{code(each.name)} tests it. Fill it in, or test only the rows that have "
                    "one, with a `predefined` strategy.",
                    "models",
                    order.index(learner.name),
                    "predictions",
                )
                break
    problems.raise_any()
