"""Bias and variance in words and figures."""

import math

from cvreport.analyses.bias_variance_records import (
    HIGH_VARIANCE,
    BiasVariance,
    Diagnosis,
    effect_of_more_rows,
    overfits,
)
from cvreport.blocks.blocks import Block, Figure, Grid, Heading, Paragraph, folded, row
from cvreport.blocks.charts.curves import CurveChart, Series
from cvreport.blocks.charts.stacks import Stack, StackChart
from cvreport.blocks.estimates import axis_of, capital, colour_of, digits_of
from cvreport.stats.estimates import ModelScores
from cvreport.stats.scores import Scores
from cvreport.words import code, names, percent


def blocks(scores: Scores, measured: BiasVariance) -> list[Block]:
    if not (ranked := scores.ranked_fitted) or scores.headline.is_total or not scores.models:
        return []
    found = list(filter(None, (measured.of(each.model) for each in ranked)))
    return [
        Heading(_title(scores, measured, ranked[0])),
        Paragraph(_commentary(scores, measured, ranked[0])),
        *([_learning_figure(scores, found), _variance_figure(scores, found)] if found else []),
        *folded("Training against held-out scores", [_gaps(scores)] if ranked[1:] else []),
    ]


def _title(scores: Scores, measured: BiasVariance, best: ModelScores) -> str:
    model, diagnosis, in_time = code(best.model), measured.of(best.model), scores.table.ordered
    if overfits(scores, best, measured):
        return f"{model} overfits"
    if not diagnosis:
        return f"The variance of {model} was not measured"
    if (effect := effect_of_more_rows(scores, diagnosis)) > 0:
        return f"{'A longer history' if in_time else 'More rows'} should help {model}"
    if effect < 0 and in_time:
        return f"{model} does better without the older rows"
    if diagnosis.variance_share >= HIGH_VARIANCE:
        return f"{model} depends much on the rows that it happens to see"
    return f"Most of the error of {model} is bias and noise"


def _commentary(scores: Scores, measured: BiasVariance, best: ModelScores) -> str:
    estimate, digits, diagnosis = best[scores.headline], digits_of(scores), measured.of(best.model)
    sentences = []
    if not math.isnan(estimate.train):
        sentences.append(
            f"{code(best.model)} scores {scores.headline.label} {digits(estimate.train)} on its "
            f"training rows and {digits(estimate.value)} on held-out ones."
        )
    if not diagnosis:
        why = measured.not_measured or "it has no score when trained on half of the rows"
        return " ".join([*sentences, f"There is no learning curve, because {why}."])
    halves = "alternate stretches of the past" if scores.table.ordered else "separate rows"
    sentences.append(
        f"Two copies of it were trained on {halves}, about {diagnosis.train_rows:,.0f} rows each. "
        f"Their disagreement, the variance, makes {percent(diagnosis.variance_share)} of their "
        f"{diagnosis.loss}. The rest is error that they share: bias and noise."
    )
    is_steady = diagnosis.variance_share < HIGH_VARIANCE and not overfits(scores, best, measured)
    if is_steady and estimate.gap > estimate.high - estimate.low:
        sentences.append("So the gap to its training score is no cause for alarm.")
    return " ".join(sentences)


def _gaps(scores: Scores) -> Grid:
    digits = digits_of(scores).finer
    estimates = {each.model: each[scores.headline] for each in scores.ranked_fitted}
    rows = tuple(
        row(m, digits(e.train), digits(e.value), digits.of_gaps(e.gap))
        for m, e in estimates.items()
    )
    caption = f"{capital(scores.headline.label)}. The gap is how much better it is in training."
    return Grid(caption, ("Model", "Training", "Held out", "Gap"), rows)


def _variance_figure(scores: Scores, found: list[Diagnosis]) -> Figure:
    alike = [each for each in found if each.loss == found[0].loss]
    stacks = tuple(
        Stack(
            each.model,
            each.total * (1 - each.variance_share),
            each.total * each.variance_share,
            colour_of(scores, each.model),
            f"{percent(each.variance_share)} variance",
        )
        for each in alike
    )
    most = max(alike, key=lambda each: each.variance_share)
    share = f"Variance is {percent(most.variance_share)} of the error of {code(most.model)}"
    share += ", the largest share." if len(alike) > 1 else "."
    caption = f"{share} Solid is variance; pale is bias and noise."
    if others := [each.model for each in found if each.loss != most.loss]:
        caption += f" Measured in another loss, and so not drawn: {names(others)}."
    chart = StackChart(stacks, f"{most.loss} when trained on {most.train_rows:,.0f} rows")
    return Figure("variance", chart, caption, f"Each model's error in two parts. {share}")


def _learning_figure(scores: Scores, found: list[Diagnosis]) -> Figure:
    best, digits = found[0], digits_of(scores).finer
    (half, whole), gain = best.learning_curve, best.gain_from_doubling
    series = tuple(
        Series(
            each.model,
            [math.log2(point.train_rows) for point in each.curve_points],
            [point.score for point in each.curve_points],
            colour_of(scores, each.model),
            "o",
        )
        for each in found
    )
    text = (
        f"On {best.test_rows:,} test rows, the last doubling of the training rows took "
        f"{code(best.model)} from {digits(half.score)} to {digits(whole.score)}"
    )
    if not gain.has_interval:
        text += ", which is too little data to judge."
    elif gain.clear:
        size = "a clear" if effect_of_more_rows(scores, best) else "a clear but slight"
        text += f": {size} {'gain' if gain.estimate > 0 else 'loss'}."
    else:
        text += f", which is within the noise of ±{digits.of_gaps(gain.half_width)}."
    sizes = sorted({point.train_rows for each in found for point in each.curve_points})
    ticks = tuple((math.log2(rows), f"{rows:,.0f}") for rows in sizes)
    axis = "latest training rows" if scores.table.ordered else "training rows"
    chart = CurveChart(series, axis, axis_of(scores.headline), x_ticks=ticks)
    return Figure(
        "learning", chart, f"Learning curve. {text}", f"Learning curve of each model. {text}"
    )
