"""The one thing most worth doing after this run."""

import math

from cvreport.findings.judgement import Judgement
from cvreport.findings.rules import overfits
from cvreport.report.sections.common import digits_of
from cvreport.words import code


def next_step(judgement: Judgement) -> str:
    study, estimate = judgement.study, judgement.verdict.estimate
    assert study.best and estimate
    model, skill = code(study.best.model), study.skills[study.best.model]
    units = f"{study.best.units.noun}s"
    if judgement.has_failed_fits:
        return "correct the model that failed, under Findings, and run again."
    if judgement.change and judgement.change.dropped:
        return "find what changed since the earlier run before using this model."
    if estimate.spread is None or math.isnan(skill.reach):
        return f"test on more {units} before promising this score."
    if not skill.is_win:
        remedy = f"collect more {units}" if skill.value > 0 else "look for more telling features"
        return f"do not rely on this model yet; {remedy}."
    if estimate.doubt and estimate.doubt.cause == "drift":
        return f"find out why {model} is getting worse before relying on it."
    better = _way_to_improve(judgement)
    if not all(gate.passed for gate in judgement.gates):
        return f"do not ship {model} yet. {better}".strip()
    if estimate.doubt:
        return "look into the few very large errors before promising this score."
    return (
        f"train {model} on all the rows (`cvreport fit`), and give the range with the score. "
        f"{better}"
    ).strip()


def _way_to_improve(judgement: Judgement) -> str:
    study = judgement.study
    assert study.best
    diagnosis = study.diagnoses.get(study.best.model)
    if overfits(study, study.best):
        return "It overfits, so a simpler setting may score better."
    if diagnosis and diagnosis.doubling.is_win:
        gain = digits_of(study).finer(diagnosis.doubling.value)
        return (
            f"More rows should help: the last doubling improved {study.headline.label} by {gain}."
        )
    if diagnosis and not math.isnan(diagnosis.doubling.reach) and diagnosis.variance_share < 0.15:
        return "To improve it, try new features before more rows."
    return ""
