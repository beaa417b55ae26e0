"""The first screen: which number to quote, how sure it is, and what to do next."""

import math
from dataclasses import replace

import numpy as np

from cvreport.findings.digits import Digits
from cvreport.findings.judgement import Judgement
from cvreport.report.blocks import Block, Callout, Figure, Paragraph, Tone
from cvreport.report.charts.intervals import IntervalChart
from cvreport.report.sections.common import (
    axis_of,
    capital,
    colour_of,
    digits_of,
    direction,
    line_of,
    model_order,
)
from cvreport.report.sections.findings import BLOCKERS_TOLD
from cvreport.report.sections.measured import how_measured
from cvreport.report.sections.next_step import next_step, open_question
from cvreport.stats.estimates import Estimate
from cvreport.stats.study import Study
from cvreport.words import code, count, listing, names

_SLIGHT = 0.01


def summary(judgement: Judgement) -> list[Block]:
    blocks: list[Block] = [headline(judgement), *_gates(judgement)]
    if change := judgement.change:
        tone: Tone = "bad" if change.dropped else "plain"
        blocks.append(Callout("Since the earlier run:", " ".join(change.sentences), tone))
    if not judgement.verdict.quotable:
        return [*blocks, Paragraph(_tally(judgement))]
    return [
        *blocks,
        Paragraph(next_step(judgement), lead="Next:"),
        _figure(judgement),
        Paragraph(f"{how_measured(judgement.study)} {_tally(judgement)}"),
    ]


def headline(judgement: Judgement) -> Callout:
    study, verdict = judgement.study, judgement.verdict
    if (estimate := verdict.estimate) is None:
        first, *rest = [
            text for each in verdict.blockers[:BLOCKERS_TOLD] for text in (each.seen, each.remedy)
        ] or [verdict.reason]
        return Callout("Do not quote a score yet.", first, "bad", tuple(rest))
    digits = digits_of(study)
    span = f"between {digits(estimate.low)} and {digits(estimate.high)}"
    text, lines = f"for the model {code(verdict.model)}.", [_meaning(study, estimate, digits)]
    if estimate.spread is None:
        lines.insert(0, f"How far off it may be is unknown: {estimate.reason}.")
    elif estimate.doubt:
        lines.insert(
            0,
            f"Treat it as rough, because {estimate.doubt.because}. The usual method puts it "
            f"{span}, but the truth may well be worse.",
        )
    else:
        text = f"(likely {span}) {text}"
        lines.append(
            f"A client's own test on {count(verdict.new_rows, 'new row')} may show "
            f"{digits.span(*verdict.on_new_rows)}, because one test has its own luck."
        )
    if rivals := _rivals(study, digits):
        lines.append(rivals)
    if question := open_question(judgement):
        lines.append(f"It may be too good. {question.seen}")
    has_warning = any(
        finding.level == "warning" and finding.code not in ("group-leak", "time-leak")
        for finding in judgement.findings
    )
    tone: Tone = "good" if estimate.spread and not has_warning and judgement.all_well else "caution"
    return Callout(
        f"Quote {study.headline.label} {digits(estimate.value)}", text, tone, tuple(lines)
    )


def _meaning(study: Study, estimate: Estimate, digits: Digits) -> str:
    table, metric = study.plan.table, study.headline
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
    if study.baseline.exists:
        sentences.append(f"Guessing scores {digits(study.baseline.value)}; {direction(metric)}.")
    assert study.best
    skill = study.skills[study.best.model]
    if not skill.is_win and not math.isnan(skill.reach):
        sentences.append(
            f"The model is {'worse' if skill.is_clear else 'not clearly better'} than that."
        )
    elif skill.is_win and estimate.low <= study.baseline.value <= estimate.high:
        sentences.append("Compared on the same rows, the model is clearly better than that.")
    return " ".join(sentences) or capital(direction(metric)) + "."


def _rivals(study: Study, digits: Digits) -> str:
    assert study.best
    tied = study.tied_with_best
    ranked = [score.model for score in study.ranked]
    unscored = [r.name for r in study.plan.recipes if not r.is_baseline and r.name not in ranked]
    untested = any(math.isnan(study.leads[model].reach) for model in tied)
    behind = [model for model in study.leads if model not in tied]
    slight = [m for m in behind if study.share_of_guess_error(study.leads[m].value) < _SLIGHT]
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
    measured = study.best[study.headline].value
    if digits(measured) != digits(measured - study.headline.sign * study.selection_optimism):
        sentence += (
            f" The winner's measured {digits(measured)} may be partly luck, so the quote is more "
            "cautious."
        )
    return sentence


def _gates(judgement: Judgement) -> list[Block]:
    if not (gates := judgement.gates) or not judgement.verdict.quotable:
        return []
    failed = [gate for gate in gates if not gate.passed]
    if not failed:
        text = f"It meets the targets set for it: {listing(gate.rule for gate in gates)}."
        return [Callout("Ready to train on all the data.", text, "good")]
    lines = tuple(f"Needs {gate.rule}, but {gate.measured}." for gate in failed)
    text = f"It misses {len(failed)} of {count(len(gates), 'requirement')}."
    return [Callout("Not ready to train on all the data.", text, "bad", lines)]


def _figure(judgement: Judgement) -> Figure:
    study, verdict = judgement.study, judgement.verdict
    digits, metric = digits_of(study), study.headline
    lines = [
        line_of(
            model,
            study.shown(model, study.plan.quoted)[metric],
            digits,
            colour_of(study, model),
            model == verdict.model,
        )
        for model in model_order(study)
    ]
    if verdict.estimate and digits(verdict.estimate.value) != lines[0].text:
        quoted = line_of("quoted", verdict.estimate, digits, lines[0].colour, True)
        lines[:1] = [quoted, replace(lines[0], bold=False)]
    if lines[-1].label == "baseline":
        lines[-1] = replace(lines[-1], label="baseline (guessing)")
    caption = f"{code(verdict.model)} beside {'the other models and ' * bool(study.leads)}guessing."
    if any(not math.isnan(line.low) and not line.dotted for line in lines):
        caption += " Solid bars are likely ranges: approximate 95% intervals."
    if any(line.dotted for line in lines):
        caption += " Dotted bars may be too short."
    alt = f"{capital(metric.label)}: " + ", ".join(f"{line.label} {line.text}" for line in lines)
    return Figure(
        "verdict", IntervalChart(tuple(lines), axis_of(metric), study.baseline.value), caption, alt
    )


def _tally(judgement: Judgement) -> str:
    levels = [finding.level for finding in judgement.findings]
    parts = [f"{count(sum(check.passed for check in judgement.checked), 'check')} passed"]
    parts += [
        count(levels.count(level), noun)
        for level, noun in (("critical", "critical finding"), ("warning", "warning"))
        if level in levels
    ]
    return ", ".join(parts) + "."
