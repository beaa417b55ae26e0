"""Checks on the estimates. They fit nothing."""

import math
import re
from collections import Counter

import numpy as np

from cvreport.audit.finding import Answer, Check, CouldNotCheck, Finding
from cvreport.findings.digits import Digits
from cvreport.findings.privacy import scrubbed
from cvreport.plan.schemes import Leak
from cvreport.stats.estimates import Score
from cvreport.stats.study import Study
from cvreport.words import code, count, listing, names, percent

_NO_SCORE = CouldNotCheck("no model has a score")
_SURPRISING_ROWS = 200  # outside the largest class
_OVERFIT_VARIANCE = 0.3
_OVERFIT_LOST_SKILL = 0.25


def _leak(study: Study, leak: Leak, column: str | None, what: str) -> list[Finding]:
    quoted, found = study.plan.quoted, []
    for scheme in (scheme for scheme in study.plan.schemes if leak in scheme.leaks):
        seen = f"{code(scheme.name)} {what}."
        if study.best and not math.isnan(optimism := study.optimism(scheme)):
            honest = study.best[study.headline]
            digits = Digits.suiting(honest)
            theirs = study.scores[study.best.model, scheme.name][study.headline]
            seen += (
                f" It gives {code(study.best.model)} {study.headline.label} {digits(theirs.value)}"
                f", against {digits(honest.value)} under {code(quoted.name)}"
                f"{'.' if optimism > 0 else ', so here it does not flatter the score.'}"
            )
        remedy = "It is shown for comparison, and never quoted."
        found.append(Finding("warning", seen, remedy, (column,) if column else ()))
    return found


def _group_leak(study: Study) -> Answer:
    if (group := study.plan.table.group) is None:
        return None
    return _leak(study, "group", group, f"puts the same {code(group)} in training and test")


def _time_leak(study: Study) -> Answer:
    table = study.plan.table
    what = "trains on rows that are later than its test rows"
    return _leak(study, "time", table.time, what) if table.ordered else None


def _no_skill(study: Study) -> Answer:
    if study.best is None:
        return _NO_SCORE
    best, skill = study.best[study.headline], study.skills[study.best.model]
    if skill.is_win:
        return []
    if math.isnan(skill.reach) and skill.value > 0:
        return CouldNotCheck(best.reason or study.baseline.reason)
    digits = Digits.suiting(best)
    how = "is worse than" if skill.is_clear else "cannot be told apart from"
    seen = (
        f"The best model, {code(study.best.model)}, {how} guessing: {study.headline.label} "
        f"{digits(best.value)} against {digits(study.baseline.value)}."
    )
    more = f"more {study.best.units.noun}s" if skill.value > 0 else "other features"
    return [Finding("warning", seen, f"Do not rely on it until {more} show a clear lead.")]


def _too_good(study: Study) -> Answer:
    if study.best is None or not study.plan.table.classes:
        return None
    outcomes, rows = study.best.outcomes, study.best.units.distinct_rows
    rarer = rows * (1 - np.bincount(outcomes.truth).max() / len(outcomes))
    if rarer < _SURPRISING_ROWS or (outcomes.said.value != outcomes.truth).any():
        return []
    seen = f"{code(study.best.model)} made no mistake in {count(rows, 'held-out row')}."
    return [Finding("warning", seen, "Check that the target is not worked out from the features.")]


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
    safer = "Model the target's logarithm." if heavy[0].metric.name == "mae" else "Quote MAE."
    return [Finding("warning" if is_headline else "info", seen, f"Check those rows. {safer}")]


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
    return [Finding("warning", seen, "Plan on the last period's score, and retrain often.")]


def _failed_fits(study: Study) -> Answer:
    found = []
    for recipe in study.plan.recipes:
        scores = [study.scores[recipe.name, scheme.name] for scheme in study.plan.schemes]
        errors = Counter(error for each in scores for error in each.predictions.errors.values())
        if errors:
            fits = count(sum(len(each.scheme.splits) for each in scores), "split")
            where = names(each.scheme.name for each in scores if each.predictions.errors)
            cause = code(scrubbed(errors.most_common(1)[0][0], study.plan.table))
            seen = f"{code(recipe.name)} failed on {errors.total():,} of {fits}: {cause}."
            remedy = f"It has no score under {where}. Correct or remove it."
            found.append(Finding("warning" if study.best else "critical", seen, remedy))
    return found


def _library_warnings(study: Study) -> Answer:
    raised: Counter[tuple[str, str]] = Counter()
    for score in study.scores.values():
        for message, fits in score.predictions.warnings.items():
            raised[score.model, message.partition(":")[0]] += fits
    if not raised:
        return []
    examples = (m for score in study.scores.values() for m in score.predictions.warnings)
    example = min(examples, key=lambda message: not re.search("converge", message, re.I))
    tally = [f"{code(model)} ({kind} in {count(n, 'fit')})" for (model, kind), n in raised.items()]
    seen = (
        f"Warnings came from {listing(tally)}, such as {code(scrubbed(example, study.plan.table))}."
    )
    if re.search("converge", example, re.I):
        remedy = "A fit that stops early may score too low. Raise `max_iter` in its `params`."
        return [Finding("warning", seen, remedy)]
    return [Finding("info", seen)]


def _unweighted_fits(study: Study) -> Answer:
    if (weight := study.plan.table.weight) is None:
        return None
    return [
        Finding(
            "warning",
            f"{code(recipe.name)} cannot take weights. It was fitted without {code(weight)}, and "
            "scored with it.",
            "Choose a model that takes `sample_weight`, with no sampler in its steps.",
            (weight,),
        )
        for recipe in study.plan.recipes
        if recipe.weight_argument is None
    ]


STUDY_CHECKS = (
    Check("failed-fit", "Every fit finished", _failed_fits),
    Check("no-skill", "The best model beats guessing", _no_skill),
    Check("too-good", "The score is not suspiciously perfect", _too_good),
    Check("group-leak", "No strategy leaks across groups", _group_leak),
    Check("time-leak", "Every strategy trains on the past", _time_leak),
    Check("drift", "The score is not getting worse over time", _drift),
    Check("heavy-tails", "No few rows dominate the quoted error", _heavy_tails),
    Check("overfit", "The best model shows no costly overfitting", _overfit),
    Check("not-converged", "No fit stopped before converging", _library_warnings),
    Check("unweighted-fit", "Every model was fitted with the weights", _unweighted_fits),
)
