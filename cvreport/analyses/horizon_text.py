"""A forecast's measurements in words, tables and charts."""

import math

import numpy as np

from cvreport.analyses.horizon_records import Backtested, Course, Forecasts, Horizon
from cvreport.blocks.blocks import Block, Cell, Figure, Grid, Heading, Paragraph, folded, row
from cvreport.blocks.charts.chart import GREY, INK
from cvreport.blocks.charts.curves import MOST_CURVES, CurveChart, Series
from cvreport.blocks.digits import Digits
from cvreport.blocks.estimates import (
    axis_of,
    capital,
    colour_of,
    digits_of,
    model_order,
)
from cvreport.stats.scores import Scores
from cvreport.words import code, count, percent

_MOST_STEPS_LISTED, _MOST_STEPS_DRAWN = 14, 200
_PALE = "#b9bec6"  # the weaker naive forecast


def _steps_of(found: Backtested, model: str) -> list[Horizon]:
    return [
        each for each in found.horizons if each.model == model and not math.isnan(each.estimate)
    ]


def _step_digits(scores: Scores, steps: list[Horizon]) -> Digits:
    """The first steps may err far less than the whole."""
    digits = digits_of(scores)
    return (
        digits.finer
        if 0 < min(abs(e.estimate) for e in steps) < 10 ** (1 - digits.places)
        else digits
    )


def _spread(size: int, most: int) -> list[int]:
    """Evenly, with both ends."""
    return sorted(set(np.linspace(0, size - 1, min(size, most)).round().astype(int).tolist()))


def summary(scores: Scores, measured: Forecasts) -> list[Block]:
    if not (found := measured.forecast) or not scores.best:
        return []
    return [
        Paragraph(text) for text in (_by_step(scores, found), _by_series(scores, found)) if text
    ]


def _by_step(scores: Scores, found: Backtested) -> str:
    assert scores.best and scores.table.forecast
    if len(own := _steps_of(found, scores.best.model)) < 2:
        return ""
    digits = _step_digits(scores, own)
    words, theirs = (
        scores.table.forecast.frequency.words,
        {e.step: e.estimate for e in _steps_of(found, found.baseline)},
    )
    text = (
        f"The {scores.headline.label} of {code(scores.best.model)} is {digits(own[0].estimate)} at "
        f"{words(own[0].step)} ahead, and {digits(own[-1].estimate)} at {words(own[-1].step)}."
    )
    if found.same_phase:
        text += (
            f" The cycle is {words(found.season)} long, and each step always falls on the same "
            "point of it, which may explain part of that."
        )
    if scores.best.model == found.baseline:
        return text
    wins = sum(
        scores.headline.sign * (each.estimate - theirs.get(each.step, math.nan)) > 0 for each in own
    )
    return (
        f"{text} The model does better than {scores.baseline.does} at {wins:,} of "
        f"{count(len(own), 'step')}."
    )


def _by_series(scores: Scores, found: Backtested) -> str:
    assert scores.best
    if found.series < 2 or scores.best.model == found.baseline:
        return ""
    wins = found.series_beating_baseline[scores.best.model]
    return (
        f"{code(scores.best.model)} beats {code(found.baseline)} in {wins:,} of {found.series:,} "
        "series."
    )


def blocks(scores: Scores, measured: Forecasts) -> list[Block]:
    if not (found := measured.forecast) or not scores.best or not found.course:
        return []
    return [
        Heading(_title(scores, found)),
        Paragraph(_introduction(scores, found)),
        _course_figure(scores, found, found.course),
        *_step_figure(scores, found),
        Paragraph(_about_ranges(scores, found)),
        *folded("Step by step", _step_grid(scores, found)),
    ]


def _title(scores: Scores, found: Backtested) -> str:
    assert scores.best
    digits, model = digits_of(scores), scores.best.model
    title = (
        f"{code(model)} has {scores.headline.label} {digits(scores.best[scores.headline].value)}"
    )
    if model == found.baseline:
        return title
    return f"{title}, against {digits(scores.guess.value)} for {scores.baseline.does}"


def _introduction(scores: Scores, found: Backtested) -> str:
    assert scores.best and scores.table.forecast
    words = scores.table.forecast.frequency.words
    gap = min(each.step for each in found.horizons) - 1
    span = (
        f"{words(found.horizon)} after a gap of {words(gap)}"
        if gap
        else f"the next {words(found.horizon)}"
    )
    season = f"The season is {count(found.season, 'step')} of {found.step}"
    season += "." if found.season > 1 else ", so there is none."
    text = (
        f"From each of {count(found.origins, 'origin')}, {span} were "
        f"forecast with only what was known then. {season} The better of the naive forecasts is "
        f"{code(found.baseline)}, {scores.baseline.does}."
    )
    scaled = [e for e in scores.best.estimates.values() if e.metric.needs == "scale" and e.exists]
    if not scaled:
        return text
    both = " and ".join(f"{e.metric.label} {digits_of(scores, e.metric)(e.value)}" for e in scaled)
    text += (
        f" {code(scores.best.model)} has {both}: at 1, its error would equal the usual change over "
        f"{words(found.season)} in the training rows."
    )
    scale = scores.best.labelled.predicted.scale
    if scale is not None and (lacking := int(np.isnan(scale[:, 0]).sum())):
        text += f" That leaves out {count(lacking, 'forecast')} of series with no such change yet."
    return text


def _course_figure(scores: Scores, found: Backtested, course: Course) -> Figure:
    assert scores.best and scores.table.forecast
    model, places, band = scores.best.model, range(len(course.times)), (course.low, course.high)
    marker = "o" if len(places) < 4 else ""
    series = {
        found.baseline: Series(found.baseline, places, course.baseline, _PALE, marker),
        "": Series("what happened", places, course.actual, INK, marker),
        model: Series(
            model,
            places,
            course.forecast,
            colour_of(scores, model),
            marker,
            band if course.low else None,
        ),
    }
    digits, miss = (
        digits_of(scores).finer.of_gaps,
        float(np.mean(course.forecast) - np.mean(course.actual)),
    )
    is_mean = len(scores.table.panel.rows) > 1
    caption = (
        "The latest forecasts beside what "
        f"happened{', as the mean of the series' if is_mean else ''}. "
        "A new one starts every "
        f"{scores.table.forecast.frequency.words(found.horizon).removeprefix('1 ')}."
    )
    if scores.headline.unit is not None:
        caption += (
            f" Here {code(model)} ran {digits(abs(miss))} too {'high' if miss > 0 else 'low'} on "
            "average."
        )
    caption += f" The band is its {percent(found.level)} range." if course.low else ""
    ticks = tuple((at, course.times[at][:16]) for at in _spread(len(places), 3))
    chart = CurveChart(
        tuple(series.values()), scores.table.time or "", scores.table.target, x_ticks=ticks
    )
    return Figure("forecasts", chart, caption, caption)


def _shown_models(scores: Scores) -> list[str]:
    """The best few, and the naive forecasts."""
    order = model_order(scores)
    naive = [m.name for m in scores.all_models if "naive" in m.guess and m.name in order]
    best = [each.model for each in scores.ranked][: MOST_CURVES - len(naive)]
    return list(dict.fromkeys([*best, *naive[::-1]]))


def _step_figure(scores: Scores, found: Backtested) -> list[Block]:
    if not (finding := _by_step(scores, found)):
        return []
    series = []
    for model in _shown_models(scores):
        own = _steps_of(found, model)
        own = [own[at] for at in _spread(len(own), _MOST_STEPS_DRAWN)]
        colour, marker = colour_of(scores, model), "o" if len(own) <= 30 else ""
        colour = _PALE if colour == GREY and model != found.baseline else colour
        series.append(
            Series(model, [e.step for e in own], [e.estimate for e in own], colour, marker)
        )
    ticks = tuple((series[0].x[at], f"{series[0].x[at]:,}") for at in _spread(len(series[0].x), 5))
    chart = CurveChart(
        tuple(series), f"steps of {found.step} ahead", axis_of(scores.headline), x_ticks=ticks
    )
    return [
        Figure("horizons", chart, finding, f"{capital(scores.headline.label)} by step. {finding}")
    ]


def _about_ranges(scores: Scores, found: Backtested) -> str:
    assert scores.best
    if not found.ranges:
        return "One origin is too few to give a forecast a range."
    text = (
        f"Each forecast of {code(scores.best.model)} has a range that is meant to hold "
        f"{percent(found.level)} of the time."
    )
    if math.isnan(found.coverage):
        return f"{text} The origins are too few to check that."
    checked = count(sum(each.checked for each in found.ranges), "forecast")
    return (
        f"{text} Set from earlier origins alone, it held for {percent(found.coverage)} of "
        f"{checked}."
    )


def _step_grid(scores: Scores, found: Backtested) -> list[Block]:
    assert scores.best
    if not (own := _steps_of(found, scores.best.model)):
        return []
    digits, ranges, rows = _step_digits(scores, own), {each.step: each for each in found.ranges}, []
    theirs = {each.step: each.estimate for each in _steps_of(found, found.baseline)}
    widths = Digits.for_half_width(
        min((e.width for e in found.ranges), default=0) / 20, unit=scores.table.unit
    )
    for each in (own[at] for at in _spread(len(own), _MOST_STEPS_LISTED)):
        span = "" if math.isnan(each.low) else digits.span(each.low, each.high)
        cells = [
            Cell(f"{each.step:,}"),
            Cell(digits(each.estimate), span),
            Cell(digits(theirs.get(each.step, math.nan))),
        ]
        if one := ranges.get(each.step):
            held = (
                Cell(percent(one.coverage), f"of {one.checked:,}") if one.checked else Cell("n/a")
            )
            cells += [Cell(widths(one.width)), held]
        rows.append(row(*cells, *["n/a"] * (2 if ranges and not one else 0)))
    head = ("Step", scores.best.model, found.baseline, "Range width", "Range held")
    caption = f"{capital(scores.headline.label)} at each step, and the range for one forecast."
    if len(rows) < len(own):
        caption += f" These are {len(rows)} of {len(own):,} steps; `results.json` has all."
    return [Grid(caption, head[: len(rows[0])], tuple(rows))]
