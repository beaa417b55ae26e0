"""Each strategy's diagram and per-fold table. The quoted one comes first, with all unfolded."""

import math
from dataclasses import replace

import numpy as np

from cvreport import limits
from cvreport.analyses.diagram import diagram, drawn_splits
from cvreport.analyses.fold_records import Periods, ShownSplits, SplitRow, StrategySplits
from cvreport.analyses.strategy_text import outliers
from cvreport.arrays import Floats
from cvreport.blocks.blocks import (
    Block,
    Cell,
    Details,
    Figure,
    Grid,
    Heading,
    Panel,
    Paragraph,
    folded,
    row,
)
from cvreport.blocks.charts.curves import CurveChart, Series
from cvreport.blocks.charts.folds import FoldScores
from cvreport.blocks.estimates import (
    axis_of,
    capital,
    colour_of,
    digits_of,
    focus,
    in_runs,
    label_of,
    quoted_first,
)
from cvreport.splits.resampling import Resampling
from cvreport.splits.structures import STRUCTURES
from cvreport.stats.scores import Scores
from cvreport.words import code, count, listing

_MOST_ROWS = 15
_ENDS = 3
_FEWEST_TEST_ROWS = 3  # for a split's score to be worth drawing


def listed_splits(folds: Floats) -> list[int]:
    """All of a few; of many, the first and last ones, and the best and the worst."""
    if len(folds) <= _MOST_ROWS:
        return list(range(len(folds)))
    extremes = [] if np.isnan(folds).all() else [np.nanargmin(folds), np.nanargmax(folds)]
    return sorted({*range(_ENDS), *map(int, extremes), *range(len(folds) - _ENDS, len(folds))})


def blocks(scores: Scores, measured: ShownSplits) -> list[Block]:
    made: list[Block] = []
    alike: list[Block] = []
    apart = {each.name for each in outliers(scores)} if measured.splits else set()
    found = {each.strategy: (number, each) for number, each in enumerate(measured.splits, 1)}
    for resampling in quoted_first(scores) if found else ():
        number, own = found[resampling.name]
        title, about = _title(scores, resampling), Paragraph(_introduction(scores, resampling, own))
        figure = _diagram(scores, resampling, own, f"folds-{number}")
        rest: list[Block] = [*_tables(scores, resampling, own)]
        rest += [_by_period(scores, own.periods, f"periods-{number}")] if own.periods else []
        if resampling is scores.quoted:
            made += [Heading(title), about, figure, *rest]
        else:
            panel = Panel(title, (about, figure, Details("Each split", tuple(rest))))
            is_alike = not (resampling.name in apart or resampling.leaks) and len(found) > 3
            (alike if is_alike else made).append(panel)
    return made + folded(
        f"The splits of {count(len(alike), 'other strategy', 'other strategies')}", alike
    )


def _title(scores: Scores, resampling: Resampling) -> str:
    splits, digits, name = resampling.splits, digits_of(scores), code(resampling.name)
    estimate, many = focus(scores, resampling)[scores.headline], count(len(splits), "split")
    folds, label = estimate.folds[~np.isnan(estimate.folds)], scores.headline.label
    if not estimate.exists:
        return f"{name} gives no score"
    if len(splits) == 1:
        return f"The one split of {name} gives {label} {digits(estimate.value)}"
    if len(folds) < 2 or splits.test.sizes.mean() < _FEWEST_TEST_ROWS:
        return f"Together, the {many} of {name} give {label} {digits(estimate.value)}"
    low, high = digits(folds.min()), digits(folds.max())
    span = low if low == high else f"from {digits.span(folds.min(), folds.max())}"
    which = "The" if len(folds) == len(splits) else f"{len(folds):,} of the"
    return f"{which} {many} of {name} give {label} {span}"


def _introduction(scores: Scores, resampling: Resampling, own: StrategySplits) -> str:
    sentences = [resampling.sentence, resampling.splits.remark]
    if resampling.leaks:
        how = listing(STRUCTURES[leak].if_ignored for leak in resampling.leaks)
        sentences.append(f"It {how}, so it is not quoted.")
    if resampling.kind == "exhaustive":
        sentences.append("It is exhaustive: every such split was tried.")
    costs = ((own.fits, "fit"), (own.exact_solutions, "exact solution"))
    sentences.append(
        f"With the baseline{'s' if scores.other_baselines else ''}, that took "
        f"{' and '.join(count(n, noun) for n, noun in costs if n)}."
    )
    return " ".join(filter(None, sentences))


def _diagram(scores: Scores, resampling: Resampling, own: StrategySplits, name: str) -> Figure:
    model, digits = focus(scores, resampling).model, digits_of(scores)
    values = [own.shown[at + 1].test.get(model, math.nan) for at in drawn_splits(resampling)]
    if np.isnan(values).all() or resampling.splits.test.sizes.mean() < _FEWEST_TEST_ROWS:
        return diagram(resampling, scores.table, name)
    # One scale for every strategy, so that their diagrams can be compared.
    every = [
        value
        for each in scores.resamplings
        if each.splits.test.sizes.mean() >= _FEWEST_TEST_ROWS
        for value in focus(scores, each)[scores.headline].folds[drawn_splits(each)]
    ]
    quoted = focus(scores, scores.quoted)[scores.headline].value
    beside = FoldScores(
        values=tuple(values),
        texts=tuple(map(digits.bare, values)),
        reference=quoted,
        ends=(np.nanmin([*every, quoted]), np.nanmax([*every, quoted])),
        label=label_of(scores.headline),
        colour=colour_of(scores, model),
    )
    figure = diagram(resampling, scores.table, name, beside)
    key = f" The scores are those of {code(model)}"
    if not resampling.kind.endswith("areas") and not math.isnan(quoted):
        key += f", and the dashed line is its overall {digits(quoted)}"
        key += "" if resampling is scores.quoted else f" under {code(scores.quoted.name)}"
    return replace(figure, caption=f"{figure.caption}{key}.")


def _by_period(scores: Scores, periods: Periods, name: str) -> Figure:
    metric, digits, places = scores.headline, digits_of(scores), range(len(periods.starts))
    series = tuple(
        Series(model, places, values, colour_of(scores, model), "o")
        for model, values in periods.scores.items()
    )
    ticks = tuple(
        (at, periods.starts[at]) for at in dict.fromkeys([0, len(places) // 2, places[-1]])
    )
    own = np.array(series[0].y)
    finding = (
        f"{code(series[0].label)} ranges from {digits.span(np.nanmin(own), np.nanmax(own))} over "
        f"{len(places)} periods, and is worst in the one from "
        f"{periods.starts[np.nanargmin(metric.sign * own)]}."
    )
    chart = CurveChart(series, "start of the period", axis_of(metric), x_ticks=ticks)
    return Figure(name, chart, finding, f"{capital(metric.label)} by period. {finding}")


def _tables(scores: Scores, resampling: Resampling, own: StrategySplits) -> list[Grid]:
    digits, first = digits_of(scores).finer.bare, next(iter(own.shown.values()))
    leading = scores.of(next(iter(first.test)), resampling)[scores.headline].folds
    shown = listed_splits(leading)
    labels = [Cell(f"{at + 1:,}", own.shown[at + 1].tested_from or "") for at in shown]
    labels += [Cell(name, strong=True) for name in own.summary]
    rows = [*(own.shown[at + 1] for at in shown), *own.summary.values()]

    def score(model: str, at: int, each: SplitRow) -> Cell:
        if at < len(shown) and shown[at] in scores.of(model, resampling).held_out.errors:
            return Cell("failed")
        is_told = at <= len(shown) + 1 and at != len(shown) and not math.isnan(each.train[model])
        return Cell(
            digits(each.test[model]), f"train {digits(each.train[model])}" if is_told else ""
        )

    columns = [
        (
            "Test rows",
            [
                Cell(f"{r.test_rows:,.0f}", f"train {r.train_rows:,.0f}" if at < len(shown) else "")
                for at, r in enumerate(rows)
            ],
        )
    ]
    if first.class_shares:
        style = "{:.1%}" if len(first.class_shares) == 1 else "{:.0%}"
        shares = [Cell(" / ".join(map(style.format, each.class_shares.values()))) for each in rows]
        columns.append((f"Share {' / '.join(first.class_shares)}", shares))
    columns += [(model, [score(model, *each) for each in enumerate(rows)]) for model in first.test]
    is_roomy = (
        all(len(word) <= 18 for head, _ in columns for word in head.split(" / "))
        and len(digits(np.fmax.reduce(leading))) <= 8
    )
    caption, grids = (
        f"{capital(label_of(scores.headline))} for each split of {code(resampling.name)}",
        [],
    )
    for start, some in enumerate(in_runs(columns, 5 if is_roomy else 3)):
        heads, run = zip(*some, strict=True)
        lines = tuple(row(*line) for line in zip(labels, *run, strict=True))
        ending = ", continued." if start else f".{_table_notes(scores, resampling, shown)}"
        grids.append(Grid(caption + ending, ("Split", *heads), lines))
    return grids


def _table_notes(scores: Scores, resampling: Resampling, shown: list[int]) -> str:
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
