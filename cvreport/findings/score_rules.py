"""Checks on the quoted strategy's scores."""

import math

import numpy as np

from cvreport.audit.finding import Answer, Check, CouldNotCheck, Finding, accept_line
from cvreport.findings.digits import Digits
from cvreport.metrics.catalog import METRICS
from cvreport.stats.comparisons import difference
from cvreport.stats.estimates import Score
from cvreport.stats.study import Study
from cvreport.words import code, listing, percent

_NO_SCORE = CouldNotCheck("no model has a score")
_NEAR_PERFECT = 0.995
_SMALL_LEAD = 0.1
_SURPRISING_ROWS = 4  # outside the largest class
_OVERFIT_VARIANCE = 0.3
_OVERFIT_LOST_SKILL = 0.25


def _why_unscored(study: Study) -> CouldNotCheck | None:
    if study.plan.has_critical_finding:
        return CouldNotCheck("the scores cannot be trusted yet")
    return _NO_SCORE if study.best is None else None


def _no_skill(study: Study) -> Answer:
    if (unscored := _why_unscored(study)) or study.best is None:
        return unscored
    best, skill = study.best[study.headline], study.skills[study.best.model]
    if skill.is_win:
        return _worse_by_other_metrics(study, study.best)
    if math.isnan(skill.reach) and skill.value > 0:
        return CouldNotCheck(best.reason or study.baseline.reason)
    digits = Digits.suiting(best)
    how = "is worse than" if skill.is_clear else "cannot be told apart from"
    seen = (
        f"The best model, {code(study.best.model)}, {how} guessing: {study.headline.label} "
        f"{digits(best.value)} against {digits(study.baseline.value)}."
    )
    units = study.best.units
    if units.noun == "period":
        ours, guess = (
            study.headline.each(s.outcomes, units.of_outcome, units.count)
            for s in (study.best, study.guessing[study.plan.quoted.name])
        )
        seen += (
            f" It is ahead in {(study.headline.sign * (ours - guess) > 0).sum()} of {units.count} "
            "periods."
        )
    return [Finding("warning", seen, f"Do not rely on it yet; {way_to_skill(study)}.")]


def way_to_skill(study: Study) -> str:
    assert study.best
    for finding in (each for check in study.plan.checked for each in check.findings):
        if finding.effect == "distorts":
            return f"first settle the {code(finding.code)} finding"
    skill, noun = study.skills[study.best.model], study.best.units.noun
    if skill.value <= 0 or study.share_of_guess_error(skill.high) < _SMALL_LEAD:
        return "look for more telling features"
    return "test it over a longer history" if noun == "period" else f"collect more {noun}s"


def _worse_by_other_metrics(study: Study, best: Score) -> list[Finding]:
    guessing = study.guessing[study.plan.quoted.name]
    worse = [m.label for m in study.plan.metrics if difference(guessing[m], best[m]).is_win]
    seen = (
        f"{code(best.model)} beats guessing in {study.headline.label}, but is worse than guessing "
        f"in {listing(worse)}."
    )
    return [Finding("info", seen)] if worse else []


def _too_good(study: Study) -> Answer:
    if (unscored := _why_unscored(study)) or study.best is None:
        return unscored
    outcomes, rows = study.best.outcomes, study.best.units.distinct_rows
    if not outcomes.classes:
        score = METRICS["r2"].pooled(outcomes)
        is_too_good, how = score > _NEAR_PERFECT and not study.plan.table.ordered, f"R² {score:.4f}"
    else:
        rarer = 1 - np.bincount(outcomes.truth).max() / len(outcomes)
        if rarer * rows < _SURPRISING_ROWS:
            return CouldNotCheck("too few rows outside the largest class")
        wrong = np.mean(outcomes.said.value != outcomes.truth)
        measured = study.best.estimates.get("roc_auc")
        auc = measured.value if measured and outcomes.classes == 2 else math.nan
        is_too_good = wrong <= 0.01 * rarer or auc > _NEAR_PERFECT
        how = f"ROC AUC {auc:.4f}" if auc > _NEAR_PERFECT else f"{1 - wrong:.1%} right"
    seen = f"{code(study.best.model)} is all but perfect on held-out rows ({how})."
    remedy = (
        "Check that no feature is worked out from the target, or known only after it. If none "
        f"is, add {accept_line('too-good')}."
    )
    return [Finding("warning", seen, remedy, effect="flatters")] if is_too_good else []


def overfits(study: Study, score: Score) -> bool:
    """A wide train-test gap counts only with evidence that it costs something."""
    estimate = score[study.headline]
    lost = estimate.lost_skill(study.baseline.value)
    if estimate.low <= estimate.train <= estimate.high or not lost > _OVERFIT_LOST_SKILL:
        return False
    has_no_skill = study.skills[score.model].value <= 0
    if diagnosis := study.diagnoses.get(score.model):
        return has_no_skill or diagnosis.variance_share > _OVERFIT_VARIANCE
    is_behind = score.model in study.leads and study.leads[score.model].is_win
    return has_no_skill or (is_behind and lost > 2 * _OVERFIT_LOST_SKILL)


def _overfit(study: Study) -> Answer:
    if study.best is None:
        return _NO_SCORE
    found = []
    for score in (score for score in study.ranked if overfits(study, score)):
        estimate = score[study.headline]
        digits = Digits.suiting(estimate)
        seen = (
            f"{code(score.model)} scores {study.headline.label} {digits(estimate.train)} on its "
            f"training rows and {digits(estimate.value)} on new ones."
        )
        if diagnosis := study.diagnoses.get(score.model):
            seen += f" Variance makes {percent(diagnosis.variance_share)} of its error."
        remedy = "The test score already allows for this. A simpler setting may raise it."
        found.append(Finding("warning" if score is study.best else "info", seen, remedy))
    return found


def _heavy_tails(study: Study) -> Answer:
    if study.plan.table.classes:
        return None
    if study.best is None:
        return _NO_SCORE
    heavy = [e for e in study.best.estimates.values() if e.doubt and e.doubt.cause == "heavy-tails"]
    if not heavy or not heavy[0].doubt:
        return []
    seen = (
        f"In the {heavy[0].metric.label} of {code(study.best.model)}, {heavy[0].doubt.because}. "
        "Rarer, larger errors may not be in this sample at all, so the true "
        f"{listing(each.metric.label for each in heavy)} may be worse than the interval shows."
    )
    is_headline = heavy[0].metric is study.headline
    remedy = "`--predictions` shows those rows."
    if is_headline and heavy[0].metric.name != "mae":
        remedy += " MAE is safer to quote."
    return [Finding("warning" if is_headline else "info", seen, remedy)]


def _drift(study: Study) -> Answer:
    if not study.plan.table.ordered:
        return None
    if study.best is None:
        return _NO_SCORE
    estimate, units = study.best[study.headline], study.best.units
    if estimate.spread is None:
        return CouldNotCheck(estimate.reason)
    if not estimate.doubt or estimate.doubt.cause != "drift":
        return []
    periods = study.headline.each(study.best.outcomes, units.of_outcome, units.count)
    digits = Digits.suiting(estimate)
    seen = (
        f"The {study.headline.label} of {code(study.best.model)} goes from {digits(periods[0])} in "
        f"the first test period to {digits(periods[-1])} in the last. The future may fall outside "
        "the interval."
    )
    return [Finding("warning", seen, "Plan for it to go on getting worse, and retrain often.")]


SCORE_CHECKS = (
    Check("no-skill", "The best model beats guessing", _no_skill),
    Check("too-good", "The score is not suspiciously perfect", _too_good),
    Check("drift", "The score is not getting worse over time", _drift),
    Check("heavy-tails", "No few rows dominate the error", _heavy_tails),
    Check("overfit", "No model shows costly overfitting", _overfit),
)
