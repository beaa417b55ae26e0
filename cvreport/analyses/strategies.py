"""Why the strategies disagree: each one's bias and variance, as measured in this run."""

import math

import numpy as np

from cvreport.analyses import bias_variance
from cvreport.analyses.analysis import Analysis
from cvreport.blocks.blocks import Block, Bullets, Cell, Figure, Grid, Paragraph, row
from cvreport.blocks.charts.intervals import IntervalChart, Line
from cvreport.blocks.estimates import (
    axis_of,
    capital,
    cell_of,
    colour_of,
    digits_of,
    focus,
    footnotes,
    in_runs,
    line_of,
    model_order,
)
from cvreport.metrics.metric import Metric
from cvreport.records import Real, Record
from cvreport.splits.resampling import Resampling
from cvreport.splits.structures import STRUCTURES, Leak
from cvreport.stats.comparisons import Difference
from cvreport.stats.estimates import ModelScores, mean_of_known
from cvreport.stats.scores import Scores
from cvreport.words import code, count, listing, percent

_MOST_LINES = 30
_FEWEST_SPLITS, _FEWEST_TEST_ROWS = 3, 5  # to show how far a single split can land


class StrategyResult(Record):
    name: str
    type: str
    added: bool
    """Not listed in the spec."""
    leaks: list[Leak]
    """What its splits ignore."""
    train_rows: Real
    """The mean over splits."""
    pessimism: Difference | None
    """Null without diagnostics."""
    optimism: Real
    """Null unless it leaks."""
    seed_movement: Real
    """A standard deviation. Null without repeats."""


class Strategies(Record):
    strategies: list[StrategyResult]
    """Bias and variance of each strategy, for the best fitted model and the verdict's metric."""


def _measure(scores: Scores) -> Strategies:
    best = next(iter(scores.ranked_fitted), None)
    diagnosis, results = best and bias_variance.ANALYSIS.of(scores).of(best.model), []
    for each in scores.resamplings:
        trained = float(each.splits.distinct_train_sizes.mean())
        result = StrategyResult(
            name=each.name,
            type=each.type,
            added=each.added,
            leaks=list(each.leaks),
            train_rows=trained,
            pessimism=diagnosis.pessimism(len(scores.table), trained) if diagnosis else None,
            optimism=scores.optimism(best.model, each) if best and each.leaks else math.nan,
            seed_movement=_seed_movement(focus(scores, each), scores.headline)
            if best
            else math.nan,
        )
        results.append(result)
    return Strategies(strategies=results)


def _seed_movement(score: ModelScores, metric: Metric) -> float:
    """The standard deviation of the estimate over seeds, from its own repeats. Else NaN."""
    splits, estimate = score.resampling.splits, score[metric]
    if splits.repeats < 2 or not estimate.exists:
        return math.nan
    if estimate.averaged:
        repeats = np.array(
            [mean_of_known(each) for each in np.split(estimate.folds, splits.repeats)]
        )
    else:
        owners = splits.test.owners // (len(splits) // splits.repeats)
        repeats = metric.each(score.labelled, owners, splits.repeats)
    known = repeats[~np.isnan(repeats)]
    return float(known.std(ddof=1) / math.sqrt(len(known))) if len(known) > 1 else math.nan


def _title(scores: Scores) -> str:
    is_one = len(scores.resamplings) == 1
    return "The strategy's bias and variance" if is_one else "Why the strategies disagree"


def _blocks(scores: Scores, measured: Strategies) -> list[Block]:
    if not scores.ranked_fitted:
        return _side_by_side(scores) if scores.saw_training else []
    comments = tuple(_comment(scores, each) for each in scores.resamplings)
    return [
        *([_forest(scores), Bullets(comments)] if len(comments) > 1 else [Paragraph(comments[0])]),
        *_single_split(scores),
        _bias_and_variance(scores, measured),
        *_side_by_side(scores),
    ]


def _forest(scores: Scores) -> Figure:
    resamplings, metric, digits = scores.resamplings, scores.headline, digits_of(scores)
    shown = scores.ranked_fitted[: max(1, _MOST_LINES // (len(resamplings) + 1))]
    lines = []
    for model in (score.model for score in shown):
        colour = colour_of(scores, model)
        lines.append(Line(model, colour=colour, bold=True))
        for resampling in resamplings:
            estimate = scores.of(model, resampling)[metric]
            lines.append(
                line_of(
                    resampling.name,
                    estimate,
                    digits,
                    colour,
                    resampling is scores.quoted,
                    bool(resampling.leaks),
                )
            )
    values = [focus(scores, resampling)[metric].value for resampling in resamplings]
    low, high = digits(np.nanmin(values)), digits(np.nanmax(values))
    spread = (
        f"{low} under every strategy"
        if low == high
        else f"from {low} to {high}, depending on the strategy"
    )
    finding = f"{code(shown[0].model)} scores {spread}."
    caption = f"{finding} The strategy in bold suits the data best."
    if any(each.leaks for each in resamplings):
        caption += " Hollow points leak."
    if others := len(scores.ranked_fitted) - len(shown):
        caption += f" The table below adds the other {count(others, 'model')}."
    alt = f"{capital(metric.label)} of each model under each strategy. {finding}"
    return Figure("strategies", IntervalChart(tuple(lines), axis_of(metric)), caption, alt)


def _shown_gap(scores: Scores, resampling: Resampling) -> float:
    """The optimism, as the difference of the two scores once they are rounded."""
    places, metric = digits_of(scores).finer.places, scores.headline
    own, quoted = (
        round(focus(scores, s)[metric].value, places) for s in (resampling, scores.quoted)
    )
    return metric.sign * (own - quoted)


def _comment(scores: Scores, resampling: Resampling) -> str:
    metric, digits, table = scores.headline, digits_of(scores), scores.table
    best = scores.ranked_fitted[0]
    own, quoted = focus(scores, resampling)[metric], best[metric]
    if not own.exists:
        return f"{code(resampling.name)} gives no score: {own.reason}."
    start = f"{code(resampling.name)} gives {digits.finer(own.value)}"
    tested = focus(scores, resampling).clusters.distinct_rows
    trained = percent(resampling.splits.distinct_train_sizes.mean() / len(table))
    if resampling is scores.quoted:
        covered = (
            "every row" if tested == len(table) else f"{percent(tested / len(table))} of the rows"
        )
        return (
            f"{start}, and is the reference. It tests {covered}, and an average fit trains on "
            f"{trained} of the table."
        )
    gap = _shown_gap(scores, resampling)
    size = digits.finer.of_gaps(abs(gap))
    against = (
        "the same as the reference"
        if size == digits.finer(0)
        else f"{size} {'better' if gap > 0 else 'worse'} than the reference"
    )
    if resampling.leaks:
        effect = (
            "so do not count on that gain" if gap > 0 else "though here that does not flatter it"
        )
        how = listing(STRUCTURES[leak].if_ignored for leak in resampling.leaks)
        return f"{start}, {against}. It {how}, {effect}."
    causes = []
    if resampling.on_sorted_rows:
        causes.append(f"cuts sorted rows in {table.order}")
    if tested < 0.6 * best.clusters.distinct_rows:
        causes.append(f"tests only {percent(tested / len(table))} of the rows")
    if (
        resampling.splits.distinct_train_sizes.mean()
        < 0.8 * scores.quoted.splits.distinct_train_sizes.mean()
    ):
        causes.append(f"trains on only {trained} of the rows")
    if resampling.kind == "other areas":
        causes.append("tests only new areas")
    if resampling.whole_groups and not scores.quoted.whole_groups:
        causes.append("tests only new groups")
    if own.averaged != quoted.averaged:
        causes.append(
            "ranks within folds"
            if own.averaged
            else "must rank scores from different fits together"
        )
    if resampling.splits.drawn:
        causes = [f"trains on only {trained} of the rows, some of them several times"]
    sentence = f"{start}, {against}."
    if quoted.jackknife and size != digits.finer(0):
        is_inside = quoted.low <= own.value <= quoted.high or digits(own.value) in (
            digits(quoted.low),
            digits(quoted.high),
        )
        side = "inside" if is_inside else "outside"
        sentence = f"{start}, {against} and {side} the reference's interval."
    return f"{sentence} It {listing(causes)}." if causes else sentence


def _single_split(scores: Scores) -> list[Block]:
    """From the leak-free splits that most resemble one train/test split."""

    def unlikeness(each: ModelScores) -> tuple[float, int]:
        splits = each.resampling.splits
        shares = np.array([splits.test.sizes.mean(), splits.train_sizes.mean()]) / splits.table_rows
        return round(float(np.abs(shares - [0.2, 0.8]).sum()), 1), -len(splits)

    usable = [
        score
        for each in scores.resamplings
        if not (
            each.leaks
            or each.on_sorted_rows
            or each.splits.drawn
            or each.kind == "other areas"
            or each.splits.test.sizes.mean() < _FEWEST_TEST_ROWS
        )
        and np.isfinite((score := focus(scores, each))[scores.headline].folds).sum()
        >= _FEWEST_SPLITS
    ]
    if not usable:
        return []
    score = min(usable, key=unlikeness)
    digits, folds = digits_of(scores), score[scores.headline].folds
    scored = folds[~np.isnan(folds)]
    why = "by the period it fell in" if score.resampling.forward else "by the luck of the draw"
    text = (
        f"could have given {code(score.model)} anything from {digits(scored.min())} to "
        f"{digits(scored.max())}, {why}. That is the range over {count(len(scored), 'split')} of "
        f"{code(score.resampling.name)}, with about "
        f"{score.resampling.splits.test.sizes.mean():,.0f} test rows each."
    )
    return [Paragraph(text, lead="A single train/test split")]


def _bias_and_variance(scores: Scores, measured: Strategies) -> Grid:
    metric, digits, rows = scores.headline, digits_of(scores).finer.of_gaps, []
    for resampling, found in zip(scores.resamplings, measured.strategies, strict=True):
        estimate, pessimism = focus(scores, resampling)[metric], Cell("–")
        if (cost := found.pessimism) and cost.has_interval:
            span = digits.span(cost.low, cost.high) if digits(cost.low) != digits(cost.high) else ""
            pessimism = Cell(digits(cost.estimate) if cost.clear else "not detectable", span)
        optimism = digits.signed(_shown_gap(scores, resampling)) if found.leaks else "–"
        moves = "" if math.isnan(found.seed_movement) else f"seed ±{digits(found.seed_movement)}"
        name = Cell(found.name, f"trains on {percent(found.train_rows / len(scores.table))}")
        rows.append(
            row(name, pessimism, optimism, Cell(digits(estimate.high - estimate.low), moves))
        )
    caption = (
        f"Bias and variance of each strategy, in the {metric.label} of "
        f"{code(scores.ranked_fitted[0].model)}. "
        "Pessimism comes from training on part of the rows, and optimism from a leak (– where "
        "there is none). Seed is the standard deviation over reshuffles, where repeats show it."
    )
    if reason := bias_variance.ANALYSIS.of(scores).not_measured:
        caption += f" Pessimism was not measured: {reason}."
    return Grid(caption, ("Strategy", "Pessimism", "Optimism", "Interval width"), tuple(rows))


def _side_by_side(scores: Scores) -> list[Block]:
    metric, digits, grids = scores.headline, digits_of(scores), []
    for resamplings in in_runs(scores.resamplings, 4) if len(scores.resamplings) > 1 else ():
        estimates = {
            m: [scores.shown(m, s)[metric] for s in resamplings]
            for m in model_order(scores)
            if not scores.of(m).info.outside
        }
        rows = tuple(
            row(
                model,
                *(
                    cell_of(e, digits, s is scores.quoted)
                    for e, s in zip(found, resamplings, strict=True)
                ),
            )
            for model, found in estimates.items()
        )
        notes = footnotes([each for found in estimates.values() for each in found])
        head = ("Model", *(f"{r.name} (leaks)" if r.leaks else r.name for r in resamplings))
        grids.append(
            Grid(
                f"{capital(axis_of(metric))} of every model, with its interval.{notes}", head, rows
            )
        )
    return [*grids]


ANALYSIS = Analysis(record=Strategies, measure=_measure, section=_title, blocks=_blocks)
