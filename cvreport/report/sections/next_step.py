"""The one thing most worth doing after this run."""

import math

from cvreport.audit.finding import Finding
from cvreport.findings.judgement import Judgement
from cvreport.findings.score_rules import overfits, way_to_skill
from cvreport.report.sections.common import digits_of
from cvreport.words import code


def open_question(judgement: Judgement) -> Finding | None:
    """A warning of a possible leak that the quoted score does not avoid."""
    return next((each for each in judgement.findings if each.effect == "flatters"), None)


def next_step(judgement: Judgement) -> str:
    study, estimate = judgement.study, judgement.verdict.estimate
    assert study.best and estimate
    model, skill = code(study.best.model), study.skills[study.best.model]
    units = f"{study.best.units.noun}s"
    if judgement.has_failed_fits:
        return "correct the model that failed, under Findings, and run again."
    if judgement.change and judgement.change.dropped:
        return "find what changed since the earlier run before using this model."
    if fault := next((each for each in judgement.findings if each.effect == "distorts"), None):
        return f"settle the {code(fault.code)} finding, and run again. {fault.remedy}"
    if estimate.spread is None or math.isnan(skill.reach):
        return f"test on more {units} before promising this score."
    if not skill.is_win:
        return f"do not rely on this model yet; {way_to_skill(study)}."
    if question := open_question(judgement):
        return f"settle that before promising this score. {question.remedy}"
    if estimate.doubt and estimate.doubt.cause == "drift":
        return f"find out why {model} is getting worse before relying on it."
    better = _way_to_improve(judgement)
    if not all(gate.passed for gate in judgement.gates):
        return f"do not ship {model} yet. {better}".strip()
    if estimate.doubt:
        return "look into the few very large errors before promising this score."
    return (
        f"quote the score with both ranges, and train {model} on all the rows (`cvreport fit`). "
        f"{better}"
    ).strip()


def _way_to_improve(judgement: Judgement) -> str:
    study = judgement.study
    assert study.best
    diagnosis = study.diagnoses.get(study.best.model)
    if overfits(study, study.best):
        return "It overfits, so a simpler setting may score better."
    if diagnosis and study.more_rows_help(study.best.model):
        gain = digits_of(study).finer(diagnosis.doubling.value)
        return (
            f"More rows should help: the last doubling improved {study.headline.label} by {gain}."
        )
    has_room = study.share_of_guess_error(study.skills[study.best.model].value) < 0.9
    if (
        has_room
        and diagnosis
        and diagnosis.variance_share < 0.15
        and not math.isnan(diagnosis.doubling.reach)
    ):
        return "To improve it, try new features before more rows."
    return ""
