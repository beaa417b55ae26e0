"""The models side by side: scores, paired differences, overfitting, bias and variance."""

import math
from dataclasses import replace

import numpy as np

from cvreport.findings.digits import Digits
from cvreport.findings.judgement import Judgement
from cvreport.findings.score_rules import overfits
from cvreport.report.blocks import Block, Cell, Figure, Grid, Heading, Paragraph, row
from cvreport.report.charts.curves import CurveChart, Series
from cvreport.report.charts.stacks import Stack, StackChart
from cvreport.report.sections.common import (
    axis_of,
    capital,
    cell_of,
    colour_of,
    digits_of,
    footnotes,
    in_runs,
    model_order,
)
from cvreport.report.sections.predictions import held_out_predictions
from cvreport.report.sections.tuning import tuning
from cvreport.stats.comparisons import Difference
from cvreport.stats.estimates import Score
from cvreport.stats.study import Study
from cvreport.words import code, names, percent


def models(judgement: Judgement) -> list[Block]:
    study = judgement.study
    if study.best is None:
        return _all_metrics(study)
    return [
        *_all_metrics(study),
        _differences(study),
        Heading("Bias and variance"),
        Paragraph(_commentary(study, study.best)),
        _train_against_test(study),
        *_decomposition(study),
        *(block for score in study.ranked for block in tuning(study, score)),
        *held_out_predictions(study),
    ]


def _all_metrics(study: Study) -> list[Block]:
    quoted, grids = study.plan.quoted, []
    for metrics in in_runs(study.plan.metrics, 4):
        scores = [study.shown(model, quoted) for model in model_order(study)]
        rows = tuple(
            row(s.model, *(cell_of(s[m], digits_of(study, m)) for m in metrics)) for s in scores
        )
        notes = footnotes([score[metric] for score in scores for metric in metrics])
        head = ("Model", *(f"{capital(m.label)} {'↑' if m.sign > 0 else '↓'}" for m in metrics))
        caption = (
            f"Every model under {code(quoted.name)}, with intervals. Arrows point the better "
            f"way.{notes}"
        )
        grids.append(Grid(caption, head, rows))
    return [*grids]


def _lead(lead: Difference | None, digits: Digits, wins: str, loses: str) -> Cell:
    if lead is None:
        return Cell("–")
    if math.isnan(lead.reach):
        return Cell(digits.signed(lead.value), "no interval")
    reading = (wins if lead.value > 0 else loses) if lead.is_clear else "cannot tell apart"
    return Cell(reading, f"{digits.signed(lead.value)} ± {digits(lead.reach)}")


def _differences(study: Study) -> Grid:
    digits = digits_of(study).finer.of_gaps
    rows = []
    for model, skill in study.skills.items():
        behind = study.leads[model].scaled(-1) if model in study.leads else None
        cells = [_lead(each, digits, "better", "worse") for each in (skill, behind)]
        rows.append(row(model, *cells[: 1 + bool(study.leads)]))
    caption = (
        f"Paired differences in {study.headline.label} on the same test rows, with intervals; "
        "plus is better."
    )
    caption += " They are widened for making several comparisons." * bool(study.leads)
    head = ("Model", "Against guessing", "Against the best")
    return Grid(caption, head[: 2 + bool(study.leads)], tuple(rows))


def _commentary(study: Study, best: Score) -> str:
    estimate, digits, model = best[study.headline], digits_of(study), code(best.model)
    text = (
        f"{model} scores {digits(estimate.train)} on its training rows and "
        f"{digits(estimate.value)} on held-out ones."
    )
    folds = estimate.folds[~np.isnan(estimate.folds)]
    if len(folds) > 1 and best.scheme.splits.test.sizes.mean() >= 5:
        text += f" Its splits range from {digits.span(folds.min(), folds.max())}."
    if diagnosis := study.diagnoses.get(best.model):
        text += (
            f" Trained on {diagnosis.half_rows:,.0f} rows, {percent(diagnosis.variance_share)} of "
            f"its {diagnosis.loss_name} is variance, which depends on the rows it happened to "
            "see. The rest is bias and noise."
        )
    elif isinstance(study.plan.halves, str):
        text += f" Its variance was not measured: {study.plan.halves}."
    if overfits(study, best):
        text += " It overfits."
    elif (
        diagnosis and diagnosis.variance_share < 0.3 and estimate.gap > estimate.high - estimate.low
    ):
        text += " So the train-test gap is no cause for alarm."
    return text


def _train_against_test(study: Study) -> Grid:
    digits = digits_of(study).finer
    estimates = {score.model: score[study.headline] for score in study.ranked}
    rows = tuple(
        row(m, digits(e.train), digits(e.value), digits.of_gaps(e.gap))
        for m, e in estimates.items()
    )
    caption = (
        f"{capital(study.headline.label)} on training and on held-out rows. The gap is how much "
        "better the first is."
    )
    return Grid(caption, ("Model", "Train", "Test", "Gap"), rows)


def _decomposition(study: Study) -> list[Block]:
    found = {s.model: study.diagnoses[s.model] for s in study.ranked if s.model in study.diagnoses}
    if not found or isinstance(study.plan.halves, str):
        return []
    best, first = next(iter(found.items()))
    alike = {model: each for model, each in found.items() if each.loss_name == first.loss_name}
    stacks = tuple(
        Stack(
            m,
            d.half_loss * (1 - d.variance_share),
            d.half_loss * d.variance_share,
            colour_of(study, m),
            f"{percent(d.variance_share)} variance",
        )
        for m, d in alike.items()
    )
    most = max(alike, key=lambda model: alike[model].variance_share)
    share = f"Variance is {percent(alike[most].variance_share)} of the error of {code(most)}"
    share += ", the largest share." if len(alike) > 1 else "."
    caption = f"{share} Solid is variance; pale is bias and noise."
    if others := [model for model in found if model not in alike]:
        caption += f" Measured in another loss, and so not drawn: {names(others)}."
    axis = f"{first.loss_name} when trained on {first.half_rows:,.0f} rows"
    series = tuple(
        Series(
            m, (d.half_rows, d.whole_rows), (d.half_score, d.whole_score), colour_of(study, m), "o"
        )
        for m, d in found.items()
    )
    digits, gain = digits_of(study).finer, first.doubling
    if not math.isnan(gain.reach):
        band = tuple((first.half_score, first.whole_score + side * gain.reach) for side in (-1, 1))
        series = (replace(series[0], band=(band[0], band[1])), *series[1:])
    learning = (
        f"On {study.plan.halves.whole.test.rows.size:,} test rows, doubling the training rows "
        f"took {code(best)} from {digits(first.half_score)} to "
        f"{digits(first.whole_score)}"
    )
    if math.isnan(gain.reach):
        learning += ", on too few test rows to judge."
    elif study.more_rows_help(best):
        learning += ", a clear gain, so more rows should help."
    elif gain.is_clear:
        learning += ", a gain too small to matter." if gain.value > 0 else ", a clear loss."
    else:
        learning += (
            f". No gain is detectable: the wedge spans {digits.of_gaps.span(gain.low, gain.high)}."
        )
    ticks = tuple((rows, f"{rows:,.0f}") for rows in (first.half_rows, first.whole_rows))
    guide = None
    if not study.skills[best].is_win:
        guide = ((first.half_rows, first.whole_rows), (study.baseline.value, study.baseline.value))
        learning += " The dashed line is guessing."
    curve = CurveChart(series, "training rows", axis_of(study.headline), guide, ticks)
    return [
        Figure(
            "variance",
            StackChart(stacks, axis),
            caption,
            f"Each model's error in two parts. {share}",
        ),
        Figure("learning", curve, learning, f"Learning curve of each model. {learning}"),
    ]
