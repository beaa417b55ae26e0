"""The first screen: which number to quote, how sure it is, and what to do next."""

import math
from dataclasses import replace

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
from cvreport.report.sections.next_step import next_step
from cvreport.splits.strategy import Rank
from cvreport.stats.estimates import Estimate
from cvreport.stats.study import Study
from cvreport.words import code, count, listing, names, percent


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
        Paragraph(f"{_how_measured(judgement.study)} {_tally(judgement)}"),
    ]


def headline(judgement: Judgement) -> Callout:
    study, verdict = judgement.study, judgement.verdict
    if (estimate := verdict.estimate) is None:
        first, *rest = [
            text for each in verdict.blockers[:2] for text in (each.seen, each.remedy)
        ] or [verdict.reason]
        return Callout("Do not quote a score yet.", first, "bad", tuple(rest))
    digits = digits_of(study)
    span = f"between {digits(estimate.low)} and {digits(estimate.high)}"
    text, lines = f"for {code(verdict.model)}.", [_meaning(study, estimate, digits)]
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
            f"In one test on {count(verdict.new_rows, 'new row')}, expect "
            f"{digits.span(*verdict.on_new_rows)}."
        )
    if rivals := _rivals(study, digits):
        lines.append(rivals)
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
    return " ".join(sentences) or capital(direction(metric)) + "."


def _rivals(study: Study, digits: Digits) -> str:
    assert study.best
    tied = study.tied_with_best
    ranked = [score.model for score in study.ranked]
    unscored = [r.name for r in study.plan.recipes if not r.is_baseline and r.name not in ranked]
    untested = any(math.isnan(study.leads[model].reach) for model in tied)
    clauses = [
        f"{names(models, most=4)} {one if len(models) == 1 else many} {what}"
        for models, one, many, what in (
            (
                tied,
                "cannot",
                "cannot",
                "be compared with it" if untested else "be told apart from it",
            ),
            ([m for m in study.leads if m not in tied], "is", "are", "clearly behind"),
            (unscored, "has", "have", "no score"),
        )
        if models
    ]
    sentence = "; ".join(clauses) + "." if clauses else ""
    measured = study.best[study.headline].value
    if digits(measured) != digits(measured - study.headline.sign * study.selection_optimism):
        sentence += (
            f" It measured {digits(measured)}; the quote allows for the luck of being picked from "
            "a tie."
        )
    return sentence


def _gates(judgement: Judgement) -> list[Block]:
    if not (gates := judgement.gates) or not judgement.verdict.quotable:
        return []
    failed = [gate for gate in gates if not gate.passed]
    if not failed:
        text = f"It meets every requirement: {listing(gate.rule for gate in gates)}."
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
        quoted = line_of("to quote, after the tie", verdict.estimate, digits, lines[0].colour, True)
        lines[:1] = [quoted, replace(lines[0], bold=False)]
    if lines[-1].label == "baseline":
        lines[-1] = replace(lines[-1], label="baseline (guessing)")
    caption = f"{code(verdict.model)} beside {'the other models and ' * bool(study.leads)}guessing."
    if any(not math.isnan(line.low) and not line.dotted for line in lines):
        caption += " Solid bars are approximate 95% intervals."
    if any(line.dotted for line in lines):
        caption += " Dotted bars may be too short."
    alt = f"{capital(metric.label)}: " + ", ".join(f"{line.label} {line.text}" for line in lines)
    return Figure(
        "verdict", IntervalChart(tuple(lines), axis_of(metric), study.baseline.value), caption, alt
    )


def _how_measured(study: Study) -> str:
    plan, table, quoted = study.plan, study.plan.table, study.plan.quoted
    if quoted.forward:
        why = "the model must predict later rows from earlier ones"
    elif table.twins is not None:
        why = "many rows are exact copies of others"
    elif table.group:
        why = f"rows repeat by {code(table.group)} and the model must work for new ones"
    elif len(plan.schemes) == 1:
        why = "that is the only strategy listed"
    elif quoted.rank == Rank.PREDEFINED:
        why = "the data come with their own folds"
    else:
        why = "no groups or time order are declared and it is the steadiest strategy listed"
    sentence = (
        f"Measured on {count(len(table), 'row')} by {quoted.strategy.title()}, because {why}."
    )
    if quoted.added:
        sentence += " The spec lists no such strategy, so it was added."
    if table.positive is not None:
        share = percent(table.class_counts[table.positive] / len(table))
        sentence += (
            f" The positive class is {code(table.classes[table.positive])} ({share} of rows)."
        )
    if study.headline is not plan.metrics[0]:
        sentence += (
            f" No model has a score for {plan.metrics[0].label}, so {study.headline.label} leads."
        )
    return sentence + _for_whom(study)


def _for_whom(study: Study) -> str:
    plan, quoted = study.plan, study.plan.quoted
    sentence = ""
    if Rank.FORWARD < quoted.rank <= Rank.SLIDING:
        sentence = " It is the score of a model that is retrained on each window."
    if quoted.forward and plan.table.group and not quoted.whole_groups and study.best:
        other = min((s for s in plan.schemes if s.whole_groups), key=lambda scheme: scheme.rank)
        value = digits_of(study)(study.scores[study.best.model, other.name][study.headline].value)
        sentence += (
            f" It is for groups of {code(plan.table.group)} already seen; on new groups, "
            f"{code(other.name)} gives {value}."
        )
    return sentence


def _tally(judgement: Judgement) -> str:
    levels = [finding.level for finding in judgement.findings]
    parts = [f"{count(sum(check.passed for check in judgement.checked), 'check')} passed"]
    parts += [
        count(levels.count(level), noun)
        for level, noun in (("critical", "critical finding"), ("warning", "warning"))
        if level in levels
    ]
    return ", ".join(parts) + "."
