"""The one thing that a reader must take away."""

import numpy as np

from cvreport.blocks.blocks import Callout, Tone
from cvreport.blocks.estimates import class_name, digits_of
from cvreport.stats.estimates import Estimate
from cvreport.stats.scores import Scores
from cvreport.verdict.assessment import Assessment
from cvreport.words import code, count

_UNLIKE_FOLDS = 0.03


def objection(assessment: Assessment) -> Callout | None:
    """Why the score should not be passed on as it stands."""
    scores, verdict = assessment.scores, assessment.verdict
    if not verdict.quotable or not scores.best:
        reason = verdict.blockers[0].observation if verdict.blockers else verdict.reason
        return Callout("Do not quote a score yet.", reason, "bad")
    skill, lead = scores.skills[scores.best.model], "Do not rely on this model yet."
    if not skill.is_win and skill.has_interval and scores.best.info is not scores.baseline:
        how = "worse" if skill.clear else "not clearly better"
        return Callout(lead, f"{code(verdict.model)} is {how} than {scores.baseline.does}.", "bad")
    if unskilled := assessment.with_effect("unskilled"):
        return Callout(lead, unskilled.observation, "bad")
    if question := assessment.with_effect("flatters"):
        return Callout("This score may be too good.", question.observation, "caution")
    return None


def setbacks(assessment: Assessment) -> list[Callout]:
    """Where a sound score is not good enough."""
    found, change = [], assessment.change
    if change and change.dropped:
        found.append(Callout("It has got worse.", change.message, "bad"))
    if missed := [gate for gate in assessment.gates if not gate.passed]:
        what = "" if assessment.scores.ranked[0].info.outside else " to train on all the data"
        lead = (
            f"Not ready{what}: it misses {len(missed)} of "
            f"{count(len(assessment.gates), 'requirement')}."
        )
        needs = " ".join(f"It needs {gate.rule}, but {gate.measured}." for gate in missed)
        found.append(Callout(lead, needs, "bad"))
    return found


def progress(assessment: Assessment) -> Callout | None:
    """Whoever gives an earlier run asks first whether the change helped."""
    if not (change := assessment.change) or not change.gain or change.dropped:
        return None
    if change.gain.is_win:
        return Callout("It is clearly better than in the earlier run.", change.message, "good")
    return Callout("There is no clear change since the earlier run.", change.message, "plain")


def in_plain_words(scores: Scores, estimate: Estimate) -> str:
    """Empty for a metric that has no reading in the data's own units."""
    table, gloss, digits = scores.table, scores.headline.gloss, digits_of(scores)
    if not gloss or estimate.value <= 0 or (table.positive is None and "{positive}" in gloss):
        return ""
    sentence = gloss.format(
        share=f"{estimate.value:.{max(0, digits.places - 2)}%}",
        value=digits(estimate.value),
        target=code(table.target),
        positive=class_name(scores, table.positive_class),
    )
    return f"{sentence}, weighted by {code(table.weight)}." if table.weight else f"{sentence}."


def about_the_metric(scores: Scores) -> str:
    """What its plain words need beside them."""
    best, digits = scores.ranked[0], digits_of(scores)
    if scores.headline.unit is not None:
        return f"A typical value is {digits(float(np.median(scores.table.y)))}."
    if scores.headline.name != "roc_auc":
        return ""
    text, estimate = "That is its ROC AUC, and not its accuracy.", best[scores.headline]
    folds_differ = best.clusters.noun != "row" or scores.quoted.kind == "predefined"
    if folds_differ and abs(estimate.value - estimate.pooled) > _UNLIKE_FOLDS:
        text += f" The pairs are within a test fold; across folds it is {digits(estimate.pooled)}."
    return text


def plain_message(assessment: Assessment) -> Callout:
    scores, estimate = assessment.scores, assessment.verdict.estimate
    assert scores.best and estimate
    lead = in_plain_words(scores, estimate)
    text = about_the_metric(scores) if lead else ""
    if not lead and scores.skills[scores.best.model].is_win:
        lead = f"The model is clearly better than {scores.baseline.does}."
    return Callout(lead or "It is too early to judge this model.", text, "good")


def tone_of(assessment: Assessment, own: Tone) -> Tone:
    """Good news stays green only where nothing qualifies it."""
    estimate = assessment.verdict.estimate
    has_warning = any(
        finding.level == "warning" and finding.effect != "avoided"
        for finding in assessment.findings
    )
    is_sound = estimate and estimate.jackknife and not has_warning and assessment.ok
    return "caution" if own == "good" and not is_sound else own
