"""The first screen: one message, the key figures, what to do next, and what qualifies them."""

import math
from dataclasses import replace

from cvreport.analyses.catalog import ANALYSES
from cvreport.blocks.blocks import Block, Bullets, Callout, Figure, Paragraph
from cvreport.blocks.charts.intervals import IntervalChart
from cvreport.blocks.digits import Digits
from cvreport.blocks.estimates import axis_of, capital, colour_of, digits_of, line_of, model_order
from cvreport.report.sections.key_figures import key_figures, quote
from cvreport.report.sections.measured import how_measured
from cvreport.report.sections.message import (
    about_the_metric,
    in_plain_words,
    objection,
    plain_message,
    progress,
    setbacks,
    tone_of,
)
from cvreport.report.sections.next_step import next_step
from cvreport.stats.scores import Scores
from cvreport.verdict.assessment import Assessment
from cvreport.words import code, names

_SLIGHT = 0.01


def subject(assessment: Assessment) -> str:
    """The verdict in one line."""
    if against := objection(assessment):
        return against.lead
    return " ".join([*(each.lead for each in setbacks(assessment)), quote(assessment).sentence])


def summary(assessment: Assessment) -> list[Block]:
    scores, verdict, against = assessment.scores, assessment.verdict, objection(assessment)
    if not verdict.estimate:
        assert against
        step = Paragraph("settle the first finding below, and run again.", lead="Next:")
        return [against, step] if verdict.blockers else [against]
    added = [b for each in ANALYSES if each.summary for b in each.summary(scores, each.of(scores))]
    news = [each for each in added if isinstance(each, Callout) and not against]
    candidates = [against, *setbacks(assessment), progress(assessment), *news]
    message, *others = list(filter(None, candidates)) or [plain_message(assessment)]
    notes = [" ".join([each.lead, each.text, *each.lines]) for each in others]
    if (change := assessment.change) and not change.gain:
        notes.append(change.message)
    notes += _qualifications(assessment, message)
    notes += [f"{each.lead} {each.text}".strip() for each in added if isinstance(each, Paragraph)]
    return [
        replace(message, tone=tone_of(assessment, message.tone)),
        key_figures(assessment, not against),
        Paragraph(next_step(assessment), lead="Next:"),
        Bullets((*filter(None, notes), how_measured(scores))),
        _figure(assessment),
    ]


def _qualifications(assessment: Assessment, message: Callout) -> list[str]:
    scores, estimate, digits = (
        assessment.scores,
        assessment.verdict.estimate,
        digits_of(assessment.scores),
    )
    assert scores.best and estimate
    plain, notes = in_plain_words(scores, estimate), []
    if plain != message.lead:
        notes.append(f"{plain} {about_the_metric(scores)}".strip() if plain else "")
    if estimate.jackknife is None:
        notes.append(f"How far off it may be is unknown: {estimate.reason}.")
    if estimate.caveat:
        notes.append(f"The likely range was widened, because {estimate.caveat.because}.")
    if (
        scores.skills[scores.best.model].is_win
        and estimate.low <= scores.guess.value <= estimate.high
    ):
        notes.append(
            f"The range takes in the score of {scores.baseline.does}, but compared on the same "
            "rows, the model is clearly better."
        )
    notes.append(_rivals(scores, digits))
    if scores.best.info.outside:
        notes.append(
            "Its predictions were made elsewhere. The score holds only if the model saw none of "
            "the rows that it predicted, which could not be checked."
        )
    doubts = assessment.with_effect("flatters"), assessment.with_effect("untapped")
    return notes + [
        each.observation for each in doubts if each and each.observation != message.text
    ]


def _rivals(scores: Scores, digits: Digits) -> str:
    assert scores.best
    tied = scores.tied_with_best
    ranked = [score.model for score in scores.ranked]
    unscored = [model.name for model in scores.models if model.name not in ranked]
    untested = any(not scores.leads[model].has_interval for model in tied)
    behind = [model for model in scores.leads if model not in tied]
    slight = [m for m in behind if scores.share_of_guess_error(scores.leads[m].estimate) < _SLIGHT]
    kinds = (
        (tied, "not comparable on so little data" if untested else "too close to tell apart"),
        (slight, "slightly behind"),
        ([model for model in behind if model not in slight], "clearly behind"),
        (unscored, "without a score"),
    )
    clauses = [
        f"{names(models, most=4)} {'is' if len(models) == 1 else 'are'} {what}"
        for models, what in kinds
        if models
    ]
    sentence = (
        f"Of the models, {code(scores.best.model)} scores best; {'; '.join(clauses)}."
        if clauses
        else ""
    )
    measured = scores.best[scores.headline].value
    if digits(measured) != digits(measured - scores.headline.sign * scores.selection_optimism):
        sentence += (
            f" The winner's measured {digits(measured)} may be partly luck, so the quote is more "
            "cautious."
        )
    return sentence


def _figure(assessment: Assessment) -> Figure:
    scores, verdict = assessment.scores, assessment.verdict
    digits, metric = digits_of(scores), scores.headline
    lines = [
        line_of(
            model,
            scores.shown(model, scores.quoted)[metric],
            digits,
            colour_of(scores, model),
            model == verdict.model,
        )
        for model in model_order(scores)
    ]
    if verdict.estimate and digits(verdict.estimate.value) != lines[0].text:
        quoted = line_of("the number to quote", verdict.estimate, digits, lines[0].colour, True)
        lines[:1] = [quoted, replace(lines[0], bold=False)]
    lines = [
        replace(line, label="baseline (guessing)") if line.label == "baseline" else line
        for line in lines
    ]
    baselines = "the baselines" if scores.table.forecast else "guessing"
    caption = (
        f"{code(verdict.model)} beside "
        f"{'the other models and ' if scores.leads else ''}{baselines}."
    )
    if any(not math.isnan(line.low) for line in lines):
        caption += " Bars are likely ranges: approximate 95% intervals."
    alt = f"{capital(metric.label)}: " + ", ".join(f"{line.label} {line.text}" for line in lines)
    return Figure(
        "verdict", IntervalChart(tuple(lines), axis_of(metric), scores.guess.value), caption, alt
    )
