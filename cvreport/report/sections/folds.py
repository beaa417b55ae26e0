"""Each strategy in detail: how it splits, its diagram, and its per-fold table."""

from collections.abc import Callable, Sequence

import numpy as np

from cvreport.arrays import Floats
from cvreport.findings.judgement import Judgement
from cvreport.plan.schemes import Scheme
from cvreport.report.blocks import Block, Cell, Figure, Grid, Heading, Paragraph, row
from cvreport.report.charts.curves import CurveChart, Series
from cvreport.report.sections.common import (
    axis_of,
    capital,
    colour_of,
    digits_of,
    focus,
    in_runs,
    model_order,
)
from cvreport.report.sections.diagram import diagram, time_label
from cvreport.stats.study import Study
from cvreport.table.table import Table
from cvreport.words import code, count

_MOST_ROWS = 15
_MOST_SHARES = 4
_FEWEST_FOR_SHARES = 3  # test rows; with fewer, a share would show single rows
_ENDS = 3
_MOST_PERIODS = 20
_SUMMARIES: dict[str, Callable[[Floats], float]] = {"min": np.min, "mean": np.mean, "max": np.max}


def folds(judgement: Judgement) -> list[Block]:
    study = judgement.study
    blocks: list[Block] = []
    for number, scheme in enumerate(study.plan.schemes, 1):
        blocks += [
            Heading(scheme.name),
            Paragraph(_introduction(study, scheme)),
            diagram(scheme, study.plan.table, f"folds-{number}"),
            *_by_period(study, scheme, f"periods-{number}"),
            *_tables(study, scheme),
        ]
    return blocks


def _introduction(study: Study, scheme: Scheme) -> str:
    splits, recipes = scheme.splits, study.plan.recipes
    exact = [int(study.scores[r.name, scheme.name].predictions.exact.sum()) for r in recipes]
    fits = sum((len(splits) - n) * r.fits_each_split for n, r in zip(exact, recipes, strict=True))
    costs = [count(fits, "fit")] * bool(fits) + [count(sum(exact), "exact solution")] * any(exact)
    kind = "exhaustive" if scheme.strategy.exhaustive else "not exhaustive"
    sentences = [
        scheme.strategy.sentence(study.plan.table),
        splits.remark,
        f"It is {kind}: {count(len(splits), 'split')}, which took {' and '.join(costs)} for "
        f"{count(len(recipes), 'model')}, the baseline included.",
    ]
    return " ".join(filter(None, sentences))


def _by_period(study: Study, scheme: Scheme, name: str) -> list[Block]:
    splits, metric, table = scheme.splits, study.headline, study.plan.table
    if not scheme.forward or len(splits) < 2 or not focus(study, scheme)[metric].exists:
        return []
    periods = min(len(splits), _MOST_PERIODS, max(2, len(splits.test.rows) // 10))
    period = splits.test.owners * periods // len(splits)
    starts = splits.test.rows[np.searchsorted(period, np.arange(periods))]
    models = dict.fromkeys([*model_order(study)[:3], study.plan.recipes[-1].name])
    scores = [s for model in models if (s := study.shown(model, scheme))[metric].exists]
    values = [metric.each(score.outcomes, period, periods) for score in scores]
    if np.isnan(values[0]).all():
        return []
    series = tuple(
        Series(score.model, range(periods), value.tolist(), colour_of(study, score.model), "o")
        for score, value in zip(scores, values, strict=True)
    )
    ticks = tuple(
        (at, time_label(table, starts[at])) for at in dict.fromkeys([0, periods // 2, periods - 1])
    )
    digits, worst = digits_of(study), int(np.nanargmin(metric.sign * values[0]))
    finding = (
        f"{code(scores[0].model)} ranges from "
        f"{digits.span(np.nanmin(values[0]), np.nanmax(values[0]))} "
        f"over {periods} test periods, and is worst in the one from "
        f"{time_label(table, starts[worst])}."
    )
    chart = CurveChart(series, "start of the test period", axis_of(metric), x_ticks=ticks)
    return [Figure(name, chart, finding, f"{capital(metric.label)} by test period. {finding}")]


def _class_shares(table: Table, scheme: Scheme) -> dict[str, Floats]:
    """In each split's test rows: the positive class, or a few classes, or the rarest of many."""
    tests, labels = scheme.splits.test, list(range(len(table.classes)))
    if table.positive is not None or len(labels) > _MOST_SHARES:
        labels = [int(table.class_counts.argmin()) if table.positive is None else table.positive]
    return {
        table.classes[label]: np.bincount(tests.owners, table.y[tests.rows] == label) / tests.sizes
        for label in labels
    }


def _tables(study: Study, scheme: Scheme) -> list[Block]:
    splits, metric = scheme.splits, study.headline
    digits = digits_of(study).finer
    models = [m for m in model_order(study) if m != study.plan.recipes[-1].name] or model_order(
        study
    )
    estimates = {model: study.scores[model, scheme.name][metric] for model in models}
    leading = estimates[models[0]].folds
    shown = _shown_splits(leading)
    labels = [f"{index + 1:,}" for index in shown] + list(_SUMMARIES) * (len(splits) > 1)

    def column(values: Floats, text: Callable[[float], str]) -> list[str]:
        known = values[~np.isnan(values)]
        summaries = [summary(known) if len(known) else np.nan for summary in _SUMMARIES.values()]
        return [text(value) for value in [*values[shown], *summaries][: len(labels)]]

    def cells(test: Floats, train: Floats, text: Callable[[float], str]) -> list[Cell]:
        pairs = zip(column(test, text), column(train, text), strict=True)
        return [Cell(a, f"train {b}" * (b != "n/a")) for a, b in pairs]

    sizes = (splits.test.sizes.astype(float), splits.train_sizes.astype(float))
    columns = [("Test rows", cells(*sizes, "{:,.0f}".format))]
    if (
        shares := _class_shares(study.plan.table, scheme)
    ) and splits.test.sizes.mean() >= _FEWEST_FOR_SHARES:
        style = "{:.1%}" if len(shares) == 1 else "{:.0%}"
        texts = zip(*(column(each, style.format) for each in shares.values()), strict=True)
        columns.append((f"Share {' / '.join(shares)}", [Cell(" / ".join(each)) for each in texts]))
    for model, estimate in estimates.items():
        scores = cells(estimate.folds, estimate.train_folds, digits)
        errors = study.scores[model, scheme.name].predictions.errors
        columns.append(
            (
                model,
                [
                    Cell("failed") if at < len(shown) and shown[at] in errors else cell
                    for at, cell in enumerate(scores)
                ],
            )
        )
    caption = f"{capital(metric.label)} of each split of {code(scheme.name)}"
    grids: list[Block] = []
    is_roomy = (
        all(len(word) <= 18 for head, _ in columns for word in head.split(" / "))
        and len(digits(np.fmax.reduce(leading))) <= 6
    )
    for start, some in enumerate(in_runs(columns, 5 if is_roomy else 3)):
        heads, run = zip(*some, strict=True)
        rows = tuple(
            row(Cell(label, strong=label in _SUMMARIES), *line)
            for label, *line in zip(labels, *run, strict=True)
        )
        ending = ", continued." if start else f".{_table_notes(study, scheme, shown)}"
        grids.append(Grid(caption + ending, ("Split", *heads), rows))
    return grids


def _shown_splits(scores: Floats) -> list[int]:
    if len(scores) <= _MOST_ROWS:
        return list(range(len(scores)))
    extremes = [] if np.isnan(scores).all() else [np.nanargmin(scores), np.nanargmax(scores)]
    return sorted({*range(_ENDS), *map(int, extremes), *range(len(scores) - _ENDS, len(scores))})


def _table_notes(study: Study, scheme: Scheme, shown: Sequence[int]) -> str:
    score, total = focus(study, scheme), len(scheme.splits)
    estimate, notes = score[study.headline], ""
    scored = np.count_nonzero(~np.isnan(estimate.folds))
    if len(shown) < total:
        extremes = f", and the best and worst for {code(score.model)}" * bool(scored)
        notes += (
            f" Shown are the first and last{extremes}; the other {total - len(shown):,} are in "
            "`folds.csv`."
        )
    if estimate.exists and scored < total:
        notes += (
            f" {scored:,} of {total:,} splits have a score; in the rest "
            f"{study.headline.undefined_when}."
        )
    if estimate.exists and not estimate.averaged and total > 1:
        mean = digits_of(study).finer(float(np.nanmean(estimate.folds))) if scored else ""
        if mean != digits_of(study).finer(estimate.value):
            notes += (
                f" The estimate, {digits_of(study).finer(estimate.value)}, pools all held-out "
                "predictions instead of averaging splits."
            )
    return notes
