"""Why the strategies disagree: each one's bias and variance, as measured in this run."""

import math

import numpy as np

from cvreport.findings.judgement import Judgement
from cvreport.plan.schemes import Scheme
from cvreport.report.blocks import Block, Bullets, Callout, Cell, Figure, Grid, Paragraph, row
from cvreport.report.charts.intervals import IntervalChart, Line
from cvreport.report.sections.common import (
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
from cvreport.stats.diagnostics import seed_movement
from cvreport.stats.study import Study
from cvreport.words import code, count, listing, percent

_MOST_LINES = 30
_LEAKS = {
    "time": "trains on the future",
    "group": "tests on groups that it trained on",
    "twins": "tests on copies of its training rows",
}


def strategies(judgement: Judgement) -> list[Block]:
    study = judgement.study
    blocks: list[Block] = []
    if judgement.verdict.blockers and study.best:
        text = "They are shown to help find the cause of the critical finding."
        blocks.append(Callout("None of the scores below should be quoted.", text, "bad"))
    if study.best and len(study.plan.schemes) > 1:
        blocks += [_forest(study), Bullets(tuple(_comment(study, s) for s in study.plan.schemes))]
    elif study.best:
        blocks.append(Paragraph(_comment(study, study.plan.quoted)))
    if study.best:
        blocks += [*_single_split(study), _bias_and_variance(study)]
    return blocks + _side_by_side(study)


def _forest(study: Study) -> Figure:
    schemes, metric, digits = study.plan.schemes, study.headline, digits_of(study)
    shown = study.ranked[: max(1, _MOST_LINES // (len(schemes) + 1))]
    lines = []
    for model in (score.model for score in shown):
        colour = colour_of(study, model)
        lines.append(Line(model, colour=colour, bold=True))
        for scheme in schemes:
            estimate = study.scores[model, scheme.name][metric]
            lines.append(
                line_of(
                    scheme.name,
                    estimate,
                    digits,
                    colour,
                    scheme is study.plan.quoted,
                    bool(scheme.leaks),
                )
            )
    values = [focus(study, scheme)[metric].value for scheme in schemes]
    low, high = digits(np.nanmin(values)), digits(np.nanmax(values))
    spread = (
        f"{low} under every strategy"
        if low == high
        else f"from {low} to {high}, depending on the strategy"
    )
    finding = f"{code(shown[0].model)} scores {spread}."
    caption = f"{finding} The strategy in bold suits the data best."
    caption += " Hollow points leak." * any(scheme.leaks for scheme in schemes)
    if len(shown) < len(study.ranked):
        caption += (
            f" The table below adds the other {count(len(study.ranked) - len(shown), 'model')}."
        )
    alt = f"{capital(metric.label)} of each model under each strategy. {finding}"
    return Figure("strategies", IntervalChart(tuple(lines), axis_of(metric)), caption, alt)


def _shown_gap(study: Study, scheme: Scheme) -> float:
    """The optimism, as the difference of the two scores once they are rounded."""
    places, metric = digits_of(study).finer.places, study.headline
    own, quoted = (
        round(focus(study, s)[metric].value, places) for s in (scheme, study.plan.quoted)
    )
    return metric.sign * (own - quoted)


def _comment(study: Study, scheme: Scheme) -> str:
    assert study.best
    metric, digits, table = study.headline, digits_of(study), study.plan.table
    own, quoted = focus(study, scheme)[metric], study.best[metric]
    if not own.exists:
        return f"{code(scheme.name)} gives no score: {own.reason}."
    start = f"{code(scheme.name)} gives {digits.finer(own.value)}"
    tested = focus(study, scheme).units.distinct_rows
    trained = percent(scheme.splits.train_sizes.mean() / len(table))
    if scheme is study.plan.quoted:
        covered = (
            "every row" if tested == len(table) else f"{percent(tested / len(table))} of the rows"
        )
        return (
            f"{start}, and is the reference. It tests {covered}, and an average fit trains on "
            f"{trained} of the table."
        )
    gap = _shown_gap(study, scheme)
    size = digits.finer.of_gaps(abs(gap))
    against = (
        "the same as the reference"
        if size == digits.finer(0)
        else f"{size} {'better' if gap > 0 else 'worse'} than the reference"
    )
    if scheme.leaks:
        effect = (
            "so do not count on that gain" if gap > 0 else "though here that does not flatter it"
        )
        return f"{start}, {against}. It {listing(_LEAKS[leak] for leak in scheme.leaks)}, {effect}."
    causes = []
    if scheme.on_sorted_rows:
        causes.append("cuts sorted rows in file order")
    if tested < 0.6 * study.best.units.distinct_rows:
        causes.append(f"tests only {percent(tested / len(table))} of the rows")
    if scheme.splits.train_sizes.mean() < 0.8 * study.plan.quoted.splits.train_sizes.mean():
        causes.append(f"trains on only {trained} of the rows")
    if scheme.whole_groups and not study.plan.quoted.whole_groups:
        causes.append("tests only new groups")
    if own.averaged != quoted.averaged:
        causes.append(
            "ranks within folds"
            if own.averaged
            else "must rank scores from different fits together"
        )
    sentence = f"{start}, {against}."
    if quoted.spread and size != digits.finer(0):
        is_inside = quoted.low <= own.value <= quoted.high or digits(own.value) in (
            digits(quoted.low),
            digits(quoted.high),
        )
        side = "inside" if is_inside else "outside"
        sentence = f"{start}, {against} and {side} the reference's interval."
    return f"{sentence} It {listing(causes)}." if causes else sentence


def _single_split(study: Study) -> list[Block]:
    score = study.single_splits()
    if score is None:
        return []
    digits, folds = digits_of(study), score[study.headline].folds
    scored = folds[~np.isnan(folds)]
    why = "by the period it fell in" if score.scheme.forward else "by the luck of the draw"
    text = (
        f"could have given {code(score.model)} anything from {digits(scored.min())} to "
        f"{digits(scored.max())}, {why}. That is the range over {count(len(scored), 'split')} of "
        f"{code(score.scheme.name)}, with about {score.scheme.splits.test.sizes.mean():,.0f} test "
        "rows each."
    )
    return [Paragraph(text, lead="A single train/test split")]


def _bias_and_variance(study: Study) -> Grid:
    assert study.best
    metric, digits, table = study.headline, digits_of(study).finer.of_gaps, study.plan.table
    diagnosis = study.diagnoses.get(study.best.model)
    rows = []
    for scheme in study.plan.schemes:
        score, trained = focus(study, scheme), float(scheme.splits.train_sizes.mean())
        pessimism = Cell("–")
        if diagnosis and not math.isnan(diagnosis.doubling.reach):
            cost = diagnosis.pessimism(len(table), trained)
            text = digits(cost.value) if cost.is_clear else "not detectable"
            pessimism = Cell(
                text, digits.span(cost.low, cost.high) * (digits(cost.low) != digits(cost.high))
            )
        optimism = digits.signed(_shown_gap(study, scheme)) if scheme.leaks else "–"
        moves, width = seed_movement(score, metric), score[metric].high - score[metric].low
        variance = Cell(digits(width), "" if math.isnan(moves) else f"seed ±{digits(moves)}")
        rows.append(
            row(
                Cell(scheme.name, f"trains on {percent(trained / len(table))}"),
                pessimism,
                optimism,
                variance,
            )
        )
    caption = (
        f"Bias and variance of each strategy, in the {metric.label} of {code(study.best.model)}. "
        "Pessimism comes from training on part of the rows, and optimism from a leak (– where "
        "there is none). Seed is the standard deviation over reshuffles, where repeats show it."
    )
    if isinstance(study.plan.halves, str):
        caption += f" Pessimism was not measured: {study.plan.halves}."
    return Grid(caption, ("Strategy", "Pessimism", "Optimism", "Interval width"), tuple(rows))


def _side_by_side(study: Study) -> list[Block]:
    metric, digits, grids = study.headline, digits_of(study), []
    for schemes in in_runs(study.plan.schemes, 4) if len(study.plan.schemes) > 1 else ():
        estimates = {m: [study.shown(m, s)[metric] for s in schemes] for m in model_order(study)}
        rows = tuple(
            row(
                model,
                *(
                    cell_of(e, digits, s is study.plan.quoted)
                    for e, s in zip(found, schemes, strict=True)
                ),
            )
            for model, found in estimates.items()
        )
        notes = footnotes([each for found in estimates.values() for each in found])
        head = ("Model", *(scheme.name + " (leaks)" * bool(scheme.leaks) for scheme in schemes))
        grids.append(
            Grid(
                f"{capital(axis_of(metric))} of every model, with its interval.{notes}", head, rows
            )
        )
    return [*grids]
