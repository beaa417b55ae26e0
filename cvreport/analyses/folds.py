"""Each strategy in detail: how it splits, its diagram, and its per-fold table."""

from collections.abc import Callable, Sequence

import numpy as np

from cvreport import limits
from cvreport.analyses.analysis import Analysis, Nothing
from cvreport.analyses.diagram import diagram, time_label
from cvreport.arrays import Floats
from cvreport.blocks.blocks import Block, Cell, Figure, Grid, Heading, Paragraph, row
from cvreport.blocks.charts.curves import CurveChart, Series
from cvreport.blocks.estimates import (
    axis_of,
    capital,
    colour_of,
    digits_of,
    focus,
    in_runs,
    model_order,
)
from cvreport.checks.leaky_splits import LEAK_CHECKS
from cvreport.data.table import Table
from cvreport.splits.resampling import Resampling
from cvreport.stats.scores import Scores
from cvreport.words import code, count

_MOST_ROWS = 15
_MOST_SHARES = 4
_FEWEST_FOR_SHARES = 3  # test rows; with fewer, a share would show single rows
_ENDS = 3
_SUMMARIES: dict[str, Callable[[Floats], float]] = {"min": np.min, "mean": np.mean, "max": np.max}


def _blocks(scores: Scores, _: Nothing) -> list[Block]:
    blocks: list[Block] = []
    if not scores.saw_training and scores.quoted.kind != "predefined":
        return blocks  # the splits served only the baseline
    for number, resampling in enumerate(scores.resamplings, 1):
        blocks += [
            Heading(resampling.name),
            Paragraph(_introduction(scores, resampling)),
            diagram(resampling, scores.table, f"folds-{number}"),
            *_by_period(scores, resampling, f"periods-{number}"),
            *_tables(scores, resampling),
        ]
    return blocks


def _introduction(scores: Scores, resampling: Resampling) -> str:
    splits, models = resampling.splits, [m for m in scores.all_models if not m.outside]
    exact = [int(scores.of(r.name, resampling).held_out.exact.sum()) for r in models]
    fits = sum((len(splits) - n) * r.fits_each_split for n, r in zip(exact, models, strict=True))
    costs = [count(n, noun) for n, noun in ((fits, "fit"), (sum(exact), "exact solution")) if n]
    kind = "exhaustive" if resampling.kind == "exhaustive" else "not exhaustive"
    sentences = [
        resampling.sentence,
        splits.remark,
        f"It is {kind}: {count(len(splits), 'split')}, which took {' and '.join(costs)} for "
        f"{count(len(models), 'model')}, the baseline{'s' if scores.other_baselines else ''} "
        "included.",
    ]
    return " ".join(filter(None, sentences))


def _by_period(scores: Scores, resampling: Resampling, name: str) -> list[Block]:
    """Over the periods that the intervals use."""
    metric, table, own = scores.headline, scores.table, focus(scores, resampling)
    period, periods = own.clusters.of_prediction, own.clusters.count
    is_alike = periods == focus(scores, scores.quoted).clusters.count
    if not (resampling.forward and is_alike and periods > 1 and own[metric].exists):
        return []
    starts = resampling.splits.test.rows[np.unique(period, return_index=True)[1]]
    models = dict.fromkeys([*(each.model for each in scores.ranked[:3]), scores.baseline.name])
    shown_scores = [s for model in models if (s := scores.shown(model, resampling))[metric].exists]
    values = [metric.each(score.labelled, period, periods) for score in shown_scores]
    if np.isnan(values[0]).all():
        return []
    series = tuple(
        Series(score.model, range(periods), value.tolist(), colour_of(scores, score.model), "o")
        for score, value in zip(shown_scores, values, strict=True)
    )
    ticks = tuple(
        (at, time_label(table, starts[at])) for at in dict.fromkeys([0, periods // 2, periods - 1])
    )
    digits, worst = digits_of(scores), int(np.nanargmin(metric.sign * values[0]))
    finding = (
        f"{code(shown_scores[0].model)} ranges from "
        f"{digits.span(np.nanmin(values[0]), np.nanmax(values[0]))} "
        f"over {periods} periods, and is worst in the one from "
        f"{time_label(table, starts[worst])}."
    )
    chart = CurveChart(series, "start of the period", axis_of(metric), x_ticks=ticks)
    return [Figure(name, chart, finding, f"{capital(metric.label)} by period. {finding}")]


def _class_shares(table: Table, resampling: Resampling) -> dict[str, Floats]:
    """In each split's test rows: the positive class, or a few classes, or the rarest of many."""
    tests, labels = resampling.splits.test, list(range(len(table.classes)))
    if table.positive is not None or len(labels) > _MOST_SHARES:
        labels = [int(table.class_counts.argmin()) if table.positive is None else table.positive]
    return {
        table.classes[label]: np.bincount(tests.owners, table.y[tests.rows] == label) / tests.sizes
        for label in labels
    }


def _tables(scores: Scores, resampling: Resampling) -> list[Block]:
    splits, metric = resampling.splits, scores.headline
    digits = digits_of(scores).finer
    listed = {model.name for model in scores.models} | (
        {scores.baseline.name} if scores.table.forecast else set()
    )
    models = [m for m in model_order(scores) if m in listed] or model_order(scores)
    estimates = {model: scores.of(model, resampling)[metric] for model in models}
    leading = estimates[models[0]].folds
    shown = _shown_splits(leading)
    labels = [f"{index + 1:,}" for index in shown] + list(_SUMMARIES if len(splits) > 1 else ())

    def column(values: Floats, text: Callable[[float], str]) -> list[str]:
        known = values[~np.isnan(values)]
        summaries = [summary(known) if len(known) else np.nan for summary in _SUMMARIES.values()]
        return [text(value) for value in [*values[shown], *summaries][: len(labels)]]

    def cells(test: Floats, train: Floats, text: Callable[[float], str]) -> list[Cell]:
        pairs = zip(column(test, text), column(train, text), strict=True)
        return [Cell(a, "" if b == "n/a" else f"train {b}") for a, b in pairs]

    sizes = (splits.test.sizes.astype(float), splits.train_sizes.astype(float))
    columns = [("Test rows", cells(*sizes, "{:,.0f}".format))]
    if (
        shares := _class_shares(scores.table, resampling)
    ) and splits.test.sizes.mean() >= _FEWEST_FOR_SHARES:
        style = "{:.1%}" if len(shares) == 1 else "{:.0%}"
        texts = zip(*(column(each, style.format) for each in shares.values()), strict=True)
        columns.append((f"Share {' / '.join(shares)}", [Cell(" / ".join(each)) for each in texts]))
    for model, estimate in estimates.items():
        shown_scores = cells(estimate.folds, estimate.train_folds, digits)
        errors = scores.of(model, resampling).held_out.errors
        columns.append(
            (
                model,
                [
                    Cell("failed") if at < len(shown) and shown[at] in errors else cell
                    for at, cell in enumerate(shown_scores)
                ],
            )
        )
    caption = f"{capital(metric.label)} of each split of {code(resampling.name)}"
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
        ending = ", continued." if start else f".{_table_notes(scores, resampling, shown)}"
        grids.append(Grid(caption + ending, ("Split", *heads), rows))
    return grids


def _shown_splits(shown_scores: Floats) -> list[int]:
    if len(shown_scores) <= _MOST_ROWS:
        return list(range(len(shown_scores)))
    extremes = (
        []
        if np.isnan(shown_scores).all()
        else [np.nanargmin(shown_scores), np.nanargmax(shown_scores)]
    )
    return sorted(
        {*range(_ENDS), *map(int, extremes), *range(len(shown_scores) - _ENDS, len(shown_scores))}
    )


def _table_notes(scores: Scores, resampling: Resampling, shown: Sequence[int]) -> str:
    score, total = focus(scores, resampling), len(resampling.splits)
    estimate, notes = score[scores.headline], ""
    scored = np.count_nonzero(~np.isnan(estimate.folds))
    if len(shown) < total:
        extremes = f", and the best and worst for {code(score.model)}" if scored else ""
        notes += (
            f" Shown are the first and last{extremes}; the other {total - len(shown):,} are in "
            f"`folds.csv`{' with `--all-folds`' if total > limits.LISTED_SPLITS else ''}."
        )
    if estimate.exists and scored < total:
        notes += (
            f" {scored:,} of {total:,} splits have a score; in the rest "
            f"{scores.headline.undefined_when}."
        )
    if estimate.exists and not estimate.averaged and total > 1:
        mean = digits_of(scores).finer(float(np.nanmean(estimate.folds))) if scored else ""
        if mean != digits_of(scores).finer(estimate.value):
            notes += (
                f" The estimate, {digits_of(scores).finer(estimate.value)}, pools all held-out "
                "predictions instead of averaging splits."
            )
    return notes


ANALYSIS = Analysis(
    record=Nothing, measure=Nothing.of, section="The splits", blocks=_blocks, checks=LEAK_CHECKS
)
