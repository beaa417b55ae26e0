"""A model's bias and variance, from some training folds that are each cut into two halves."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from cvreport.analyses.analysis import Analysis
from cvreport.arrays import Floats, Ints
from cvreport.blocks.blocks import Block, Figure, Grid, Heading, Paragraph, row
from cvreport.blocks.charts.curves import CurveChart, Series
from cvreport.blocks.charts.stacks import Stack, StackChart
from cvreport.blocks.digits import Digits
from cvreport.blocks.estimates import axis_of, capital, colour_of, digits_of
from cvreport.checks.finding import Answer, Check, CouldNotCheck, Finding
from cvreport.data.table import Table
from cvreport.evaluation import Evaluation, ExtraSplits
from cvreport.options import Options
from cvreport.records import Real, Record
from cvreport.splits.checks import valid_splits
from cvreport.splits.folds import leak_free_folds
from cvreport.splits.resampling import quoted_resampling
from cvreport.splits.splits import Splits
from cvreport.stats.clusters import clusters_of
from cvreport.stats.comparisons import Difference, paired
from cvreport.stats.estimates import (
    ModelScores,
    in_squared_loss,
    jackknife_of,
    point_estimate,
)
from cvreport.stats.intervals import Jackknife
from cvreport.stats.scores import Scores
from cvreport.words import code, names, percent

_PARTS = ("whole folds", "first halves", "second halves")
_FEWEST_ROWS, _FEWEST_GROUPS = 20, 6
_ENOUGH_TEST_ROWS = 3000  # larger tables halve fewer folds
_OVERFIT_VARIANCE, _OVERFIT_LOST_SKILL = 0.3, 0.25
_WORTH_HAVING = 0.01  # of the error of guessing


class DiagnosticOptions(Options):
    diagnostics: bool = True
    """With `false`, skip the extra fits behind bias and variance. Leak checks always run."""


class CurvePoint(Record):
    train_rows: Real
    score: Real


class Diagnosis(Record):
    model: str
    loss: Literal["MSE", "Brier score", "error rate"]
    """The loss that is split in two."""
    train_rows: Real
    variance: Real
    bias_and_noise: Real
    learning_curve: tuple[CurvePoint, CurvePoint]
    """In the verdict's metric."""
    gain_from_doubling: Difference
    """What twice the training rows gave."""

    @property
    def total(self) -> float:
        return self.variance + self.bias_and_noise

    @property
    def variance_share(self) -> float:
        return min(1.0, self.variance / self.total) if self.total > 0 else 0.0

    def pessimism(self, table_rows: int, train_rows: float) -> Difference:
        """How much better a model trained on all rows should be than one on `train_rows`."""
        return self.gain_from_doubling.scaled(math.log2(table_rows / train_rows))


class BiasVariance(Record):
    diagnostics: list[Diagnosis]
    """Bias and variance of each model. Empty without diagnostics, and for time-ordered data."""
    not_measured: str = Field(default="", exclude=True)

    def of(self, model: str) -> Diagnosis | None:
        return next((each for each in self.diagnostics if each.model == model), None)


def _obstacle(design: Evaluation) -> str:
    table, together = design.table, design.table.kept_together
    if not design.options.get("diagnostics", True):
        return "`diagnostics` is off"
    if table.ordered:
        return "halves drawn at random would mix past and future"
    if len(table) < _FEWEST_ROWS or (together is not None and together.max() + 1 < _FEWEST_GROUPS):
        return "the table has too few rows or groups to halve"
    return ""


def _extra_splits(design: Evaluation) -> dict[str, ExtraSplits]:
    """The same test rows, trained on whole training folds and on each of their halves."""
    table = design.table
    if _obstacle(design):
        return {}
    usable = (each for each in design.resamplings if not each.leaks and not each.on_sorted_rows)
    if listed := [each for each in usable if each.kind in ("folds", "repeated folds", "areas")]:
        splits = quoted_resampling(listed).splits
        most = min(5, len(splits) // splits.repeats)
    else:  # these folds cost whole fits too, and three keep within the budget
        splits, most = valid_splits(leak_free_folds(table), table, design.seed), 3
    enough = int(np.searchsorted(splits.test.sizes.cumsum(), _ENOUGH_TEST_ROWS)) + 1
    whole, generator = splits.take(np.arange(min(most, enough))), np.random.default_rng(design.seed)
    halves = [_halve(whole.train(index), table, generator) for index in range(len(whole))]
    sides = (
        Splits.of(len(table), [(pair[side], whole.test[i]) for i, pair in enumerate(halves)])
        for side in (0, 1)
    )
    return dict(zip(_PARTS, map(ExtraSplits, (whole, *sides)), strict=True))


def _halve(rows: Ints, table: Table, generator: np.random.Generator) -> tuple[Ints, Ints]:
    units = rows if table.kept_together is None else table.kept_together[rows]
    _, leaders, members = np.unique(units, return_index=True, return_inverse=True)
    order = generator.permutation(len(leaders))
    if table.classes:  # dealt class by class, so that a rare one reaches both halves
        order = order[np.argsort(table.y[rows[leaders]][order], kind="stable")]
    in_first = (np.argsort(order) % 2 == 0)[members]
    return rows[in_first], rows[~in_first]


def _measure(scores: Scores) -> BiasVariance:
    fitted = (m.name for m in scores.fitted_models if (m.name, _PARTS[0]) in scores.extra)
    found = list(filter(None, (_diagnose(scores, model) for model in fitted)))
    return BiasVariance(diagnostics=found, not_measured=_obstacle(scores))


def _diagnose(scores: Scores, model: str) -> Diagnosis | None:
    parts, metric = [scores.extra[model, part] for part in _PARTS], scores.headline
    splits, labelled = parts[0].splits, [each.labelled(scores.table) for each in parts]
    if any(each.errors for each in parts) or metric.is_total:
        return None
    whole, *halves = (point_estimate(metric, each, splits) for each in labelled)
    if math.isnan(gain := metric.sign * (whole - sum(halves) / 2)):
        return None
    clusters = clusters_of(splits.test.rows, scores.table, None, scores.seed)
    doubling = Difference(estimate=gain)
    match [jackknife_of(metric, each, clusters) for each in labelled]:
        case [Jackknife() as full, Jackknife() as first, Jackknife() as second]:
            doubling = paired(gain, full, Jackknife((first.replicates + second.replicates) / 2))
    loss, truth, (a, b) = in_squared_loss(*labelled[1:])

    def distance(left: Floats, right: Floats) -> float:
        return float(np.average(((left - right) ** 2).sum(1), weights=labelled[0].weights))

    rows, variance = float(splits.train_sizes.mean()), distance(a, b) / 2
    return Diagnosis(
        model=model,
        loss=loss,
        train_rows=rows / 2,
        variance=variance,
        bias_and_noise=(distance(a, truth) + distance(b, truth)) / 2 - variance,
        learning_curve=(
            CurvePoint(train_rows=rows / 2, score=sum(halves) / 2),
            CurvePoint(train_rows=rows, score=whole),
        ),
        gain_from_doubling=doubling,
    )


def _overfits(scores: Scores, score: ModelScores) -> bool:
    """A wide train-test gap counts only with evidence that it costs something."""
    estimate = score[scores.headline]
    lost = estimate.lost_skill(scores.guess.value)
    if estimate.low <= estimate.train <= estimate.high or not lost > _OVERFIT_LOST_SKILL:
        return False
    has_no_skill = scores.skills[score.model].estimate <= 0
    if diagnosis := ANALYSIS.of(scores).of(score.model):
        return has_no_skill or diagnosis.variance_share > _OVERFIT_VARIANCE
    is_behind = score.model in scores.leads and scores.leads[score.model].is_win
    return has_no_skill or (is_behind and lost > 2 * _OVERFIT_LOST_SKILL)


def _more_rows_help(scores: Scores, diagnosis: Diagnosis) -> bool:
    gain = diagnosis.gain_from_doubling
    return gain.is_win and scores.share_of_guess_error(gain.estimate) > _WORTH_HAVING


def _check_overfit(scores: Scores) -> Answer:
    if not scores.ranked_fitted:
        return CouldNotCheck("no model has a score") if scores.fitted_models else None
    found = []
    for score in (score for score in scores.ranked_fitted if _overfits(scores, score)):
        estimate = score[scores.headline]
        digits = Digits.suiting(estimate)
        seen = (
            f"{code(score.model)} scores {scores.headline.label} {digits(estimate.train)} on its "
            f"training rows and {digits(estimate.value)} on new ones."
        )
        if diagnosis := ANALYSIS.of(scores).of(score.model):
            seen += f" Variance makes {percent(diagnosis.variance_share)} of its error."
        remedy = "The test score already allows for this. A simpler setting may raise it."
        found.append(Finding("warning" if score is scores.best else "info", seen, remedy))
    return found


def _advice(scores: Scores, measured: BiasVariance) -> str:
    assert scores.best
    if _overfits(scores, scores.best):
        return "It overfits, so a simpler setting may score better."
    if not (diagnosis := measured.of(scores.best.model)):
        return ""
    if _more_rows_help(scores, diagnosis):
        gain = digits_of(scores).finer(diagnosis.gain_from_doubling.estimate)
        return (
            f"More rows should help: the last doubling improved {scores.headline.label} by {gain}."
        )
    has_room = scores.share_of_guess_error(scores.skills[scores.best.model].estimate) < 0.9
    is_steady = diagnosis.variance_share < 0.15 and diagnosis.gain_from_doubling.has_interval
    return "To improve it, try new features before more rows." if has_room and is_steady else ""


def _blocks(scores: Scores, measured: BiasVariance) -> list[Block]:
    if not (ranked := scores.ranked_fitted) or scores.headline.is_total:
        return []
    digits, estimates = digits_of(scores).finer, {s.model: s[scores.headline] for s in ranked}
    rows = tuple(
        row(m, digits(e.train), digits(e.value), digits.of_gaps(e.gap))
        for m, e in estimates.items()
    )
    caption = (
        f"{capital(scores.headline.label)} on training and on held-out rows. The gap is how much "
        "better the first is."
    )
    found = list(filter(None, map(measured.of, estimates)))
    return [
        Heading("Bias and variance"),
        Paragraph(_commentary(scores, measured, ranked[0])),
        Grid(caption, ("Model", "Train", "Test", "Gap"), rows),
        *([_variance_figure(scores, found), _learning_figure(scores, found)] if found else []),
    ]


def _commentary(scores: Scores, measured: BiasVariance, best: ModelScores) -> str:
    estimate, digits = best[scores.headline], digits_of(scores)
    text = (
        f"{code(best.model)} scores {digits(estimate.train)} on its training rows and "
        f"{digits(estimate.value)} on held-out ones."
    )
    folds = estimate.folds[~np.isnan(estimate.folds)]
    if len(folds) > 1 and best.resampling.splits.test.sizes.mean() >= 5:
        text += f" Its splits range from {digits.span(folds.min(), folds.max())}."
    if diagnosis := measured.of(best.model):
        text += (
            f" Trained on {diagnosis.train_rows:,.0f} rows, {percent(diagnosis.variance_share)} of "
            f"its {diagnosis.loss} is variance, which depends on the rows it happened to "
            "see. The rest is bias and noise."
        )
    elif measured.not_measured:
        text += f" Its variance was not measured: {measured.not_measured}."
    if _overfits(scores, best):
        return f"{text} It overfits."
    is_steady = diagnosis and diagnosis.variance_share < _OVERFIT_VARIANCE
    if is_steady and estimate.gap > estimate.high - estimate.low:
        text += " So the train-test gap is no cause for alarm."
    return text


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
    sizes = (half.train_rows, whole.train_rows)
    series = [
        Series(d.model, sizes, [p.score for p in d.learning_curve], colour_of(scores, d.model), "o")
        for d in found
    ]
    tested = len(scores.extra[best.model, _PARTS[0]].splits.test.rows)
    text = (
        f"On {tested:,} test rows, doubling the training rows took {code(best.model)} from "
        f"{digits(half.score)} to {digits(whole.score)}"
    )
    if not gain.has_interval:
        text += ", on too few test rows to judge."
    elif _more_rows_help(scores, best):
        text += ", a clear gain, so more rows should help."
    elif gain.clear:
        text += ", a gain too small to matter." if gain.estimate > 0 else ", a clear loss."
    else:
        text += (
            f". No gain is detectable: the wedge spans {digits.of_gaps.span(gain.low, gain.high)}."
        )
    if gain.has_interval:
        low, high = ((half.score, whole.score + side * gain.half_width) for side in (-1, 1))
        series[0] = replace(series[0], band=(low, high))
    guide = None
    if not scores.skills[best.model].is_win:
        guide = (sizes, (scores.guess.value, scores.guess.value))
        text += " The dashed line is guessing."
    ticks = tuple((rows, f"{rows:,.0f}") for rows in sizes)
    chart = CurveChart(tuple(series), "training rows", axis_of(scores.headline), guide, ticks)
    return Figure("learning", chart, text, f"Learning curve of each model. {text}")


ANALYSIS: Analysis[BiasVariance] = Analysis(
    record=BiasVariance,
    measure=_measure,
    section="Models",
    blocks=_blocks,
    checks=[Check("overfit", "No fitted model shows costly overfitting", _check_overfit)],
    options=DiagnosticOptions,
    extra_splits=_extra_splits,
    advice=_advice,
)
