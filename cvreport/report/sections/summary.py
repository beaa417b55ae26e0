"""The first screen: which number to quote, how sure it is, and what to do next."""

import math
from dataclasses import replace

import numpy as np

from cvreport.analyses.catalog import ANALYSES
from cvreport.blocks.blocks import Block, Callout, Figure, Paragraph, Tone
from cvreport.blocks.charts.intervals import IntervalChart
from cvreport.blocks.digits import Digits
from cvreport.blocks.estimates import (
    axis_of,
    capital,
    colour_of,
    digits_of,
    direction,
    line_of,
    model_order,
)
from cvreport.checks.finding import Effect, accept_line
from cvreport.report.sections.measured import how_measured
from cvreport.report.sections.next_step import next_step
from cvreport.splits.resampling import by_priority
from cvreport.stats.estimates import Estimate
from cvreport.stats.scores import Scores
from cvreport.verdict.assessment import Assessment
from cvreport.words import code, count, listing, names

_SLIGHT = 0.01
_TOLD_FIRST: tuple[Effect, ...] = ("unskilled", "untapped")
_NO_QUOTE = "Do not quote a score yet."


def summary(assessment: Assessment) -> list[Block]:
    blocks: list[Block] = [*answers(assessment), *_gates(assessment)]
    if change := assessment.change:
        tone: Tone = "bad" if change.dropped else "plain"
        blocks.append(Callout("Since the earlier run:", " ".join(change.sentences), tone))
    if not assessment.verdict.quotable:
        return [*blocks, Paragraph(_tally(assessment))]
    return [
        *blocks,
        Paragraph(next_step(assessment), lead="Next:"),
        _figure(assessment),
        Paragraph(f"{how_measured(assessment.scores)} {_tally(assessment)}"),
    ]


def answers(assessment: Assessment) -> list[Block]:
    """The quote, and what the analyses add to it."""
    scores, blocks = assessment.scores, list[Block]([headline(assessment)])
    for each in ANALYSES if assessment.verdict.quotable else ():
        blocks += each.summary(scores, each.of(scores)) if each.summary else []
    return blocks


def headline(assessment: Assessment) -> Callout:
    scores, verdict = assessment.scores, assessment.verdict
    if (estimate := verdict.estimate) is None:
        if not verdict.blockers:
            return Callout(_NO_QUOTE, verdict.reason, "bad")
        first = verdict.blockers[0]
        return Callout(_NO_QUOTE, first.observation, "bad", (first.remedy,))
    digits = digits_of(scores)
    span = f"between {digits(estimate.low)} and {digits(estimate.high)}"
    text, lines = f"for the model {code(verdict.model)}.", [_meaning(scores, estimate, digits)]
    if estimate.jackknife is None:
        lines.insert(0, f"How far off it may be is unknown: {estimate.reason}.")
    else:
        text = f"(likely {span}) {text}"
        lines.append(
            f"{_later_test(scores, verdict.new_rows)} may show "
            f"{digits.span(*verdict.on_new_rows)}, because one test has its own luck."
        )
    if estimate.caveat:
        lines.append(f"The likely range was widened, because {estimate.caveat.because}.")
    if rivals := _rivals(scores, digits):
        lines.append(rivals)
    lines += _other_answers(scores, digits)
    if scores.best and scores.best.info.outside:
        lines.append(
            "Its predictions were made elsewhere. The score holds only if the model saw none of "
            "the rows that it predicted, which could not be checked."
        )
    lines += [each.observation for each in map(assessment.with_effect, _TOLD_FIRST) if each]
    if question := assessment.with_effect("flatters"):
        lines.append(f"It may be too good. {question.observation}")
    has_warning = any(
        finding.level == "warning" and finding.effect != "avoided"
        for finding in assessment.findings
    )
    tone: Tone = "good" if estimate.jackknife and not has_warning and assessment.ok else "caution"
    return Callout(
        f"Quote {scores.headline.label} {digits(estimate.value)}", text, tone, tuple(lines)
    )


def _later_test(scores: Scores, rows: int) -> str:
    if (forecast := scores.table.forecast) and not rows % scores.table.live_series:
        steps = rows // scores.table.live_series
        if steps <= forecast.horizon:
            return f"The next {forecast.frequency.words(steps)}"
        return f"Such forecasts over the next {forecast.frequency.words(steps)}"
    return f"A client's own test on {count(rows, 'new row')}"


def _meaning(scores: Scores, estimate: Estimate, digits: Digits) -> str:
    table, metric = scores.table, scores.headline
    sentences = []
    can_gloss = table.positive is not None or "{positive}" not in metric.gloss
    if metric.gloss and can_gloss and estimate.value > 0 and table.weight is None:
        gloss = metric.gloss.format(
            share=f"{estimate.value:.{max(0, digits.places - 2)}%}",
            value=digits(estimate.value),
            target=code(table.target),
            typical=digits(float(np.median(table.y))),
            positive=code(table.classes[table.positive]) if table.positive is not None else "",
        )
        sentences.append(f"In plain words: {gloss}.")
    if scores.guess.exists:
        sentences.append(
            f"{capital(scores.baseline.does)} scores {digits(scores.guess.value)}; "
            f"{direction(metric)}."
        )
    assert scores.best
    skill = scores.skills[scores.best.model]
    if not skill.is_win and skill.has_interval and scores.best.info is not scores.baseline:
        sentences.append(
            f"The model is {'worse' if skill.clear else 'not clearly better'} than that."
        )
    elif skill.is_win and estimate.low <= scores.guess.value <= estimate.high:
        sentences.append("Compared on the same rows, the model is clearly better than that.")
    return " ".join(sentences) or capital(direction(metric)) + "."


def _other_answers(scores: Scores, digits: Digits) -> list[str]:
    """The other score, where only the author knows which of the two applies."""
    assert scores.best
    sentences = {
        "twins": "Trained on copies of its test rows, it scores {}. Will new data repeat these "
        f"rows too? If so, add {accept_line('duplicate-rows')}. If not, the quote stands.",
        "place": "That is for a new area. Between places that it has seen, it scores {}. Which "
        f"will it predict? For the second, add {accept_line('hidden-place')}.",
        "areas": "That is between places that it has seen. In a new area, it scores {}.",
    }
    in_order = by_priority(scores.resamplings)[::-1]
    easier = {
        each.leaks[0] if each.leaks else "areas": each
        for each in in_order
        if len(each.leaks) + (each.kind == "other areas") == 1
    }
    return [
        sentences[leak].format(digits(scores.of(scores.best.model, each)[scores.headline].value))
        for leak, each in easier.items()
        if leak in sentences and not scores.best.info.outside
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
    sentence = f"Of the other models, {'; '.join(clauses)}." if clauses else ""
    measured = scores.best[scores.headline].value
    if digits(measured) != digits(measured - scores.headline.sign * scores.selection_optimism):
        sentence += (
            f" The winner's measured {digits(measured)} may be partly luck, so the quote is more "
            "cautious."
        )
    return sentence


def _gates(assessment: Assessment) -> list[Block]:
    if not (gates := assessment.gates) or not assessment.verdict.quotable:
        return []
    failed = [gate for gate in gates if not gate.passed]
    is_outside = assessment.scores.ranked[0].info.outside
    what = "by its gates" if is_outside else "to train on all the data"
    if not failed:
        text = f"It meets the targets set for it: {listing(gate.rule for gate in gates)}."
        return [Callout(f"Ready {what}.", text, "good")]
    lines = tuple(f"Needs {gate.rule}, but {gate.measured}." for gate in failed)
    text = f"It misses {len(failed)} of {count(len(gates), 'requirement')}."
    return [Callout(f"Not ready {what}.", text, "bad", lines)]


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
        quoted = line_of("quoted", verdict.estimate, digits, lines[0].colour, True)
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


def _tally(assessment: Assessment) -> str:
    levels = [finding.level for finding in assessment.findings]
    parts = [f"{count(sum(check.passed for check in assessment.checked), 'check')} passed"]
    parts += [
        count(levels.count(level), noun)
        for level, noun in (("critical", "critical finding"), ("warning", "warning"))
        if level in levels
    ]
    return ", ".join(parts) + "."
