"""Checks on the quoted strategy's scores."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from cvreport.blocks.digits import Digits
from cvreport.checks.audit import Audit
from cvreport.checks.finding import Answer, Check, CouldNotCheck, Finding, accept_line
from cvreport.checks.rivals import against_rival, rival_of
from cvreport.metrics.catalog import METRICS
from cvreport.stats.clusters import MOST_PERIODS
from cvreport.stats.comparisons import difference
from cvreport.stats.estimates import ModelScores, first_and_last
from cvreport.stats.scores import Scores
from cvreport.words import code, listing

_NO_SCORE = CouldNotCheck("no model has a score")
_NEAR_PERFECT = 0.995
_SMALL_LEAD = 0.1
_SURPRISING_ROWS = 4  # outside the largest class


def _no_skill(audit: Audit, scores: Scores) -> Answer:
    if scores.best is None:
        return _NO_SCORE
    if scores.table.forecast and not scores.models:
        return None
    best, skill = scores.best[scores.headline], scores.skills[scores.best.model]
    rival = rival_of(scores, scores.best.model) if scores.table.forecast else None
    if skill.is_win and rival and rival.is_unbeaten:
        remedy = "Use `baseline` instead, or look for columns that are known in advance."
        return [
            Finding(
                "warning",
                against_rival(scores, scores.best.model, rival),
                remedy,
                effect="unskilled",
            )
        ]
    if skill.is_win:
        return _worse_by_other_metrics(scores, scores.best)
    if not skill.has_interval and skill.estimate > 0:
        return CouldNotCheck(best.reason or scores.guess.reason)
    digits = Digits.suiting(best)
    how = "is worse than" if skill.clear else "cannot be told apart from"
    seen = (
        f"The best model, {code(scores.best.model)}, {how} {scores.baseline.does}: "
        f"{scores.headline.label} {digits(best.value)} against {digits(scores.guess.value)}."
    )
    if best.periods is not None and scores.guess.periods is not None:
        ahead = np.count_nonzero(scores.headline.sign * (best.periods - scores.guess.periods) > 0)
        seen += f" It is ahead in {ahead} of {len(best.periods)} periods."
    return [Finding("warning", seen, f"Do not rely on it yet; {way_to_skill(scores, audit)}.")]


def more_origins(scores: Scores) -> str:
    tested, steps = scores.table.steps[scores.quoted.splits.test.rows], scores.table.steps[-1] + 1
    assert scores.table.forecast
    if np.ptp(tested) + scores.table.forecast.horizon < 0.6 * steps:
        return "test it from more origins, by making more splits"
    return "test it over a longer history, or a shorter horizon"


def way_to_skill(scores: Scores, audit: Audit) -> str:
    assert scores.best
    if fault := next((each for each in audit.findings if each.effect == "distorts"), None):
        return f"first settle the {code(fault.code)} finding"
    skill, noun = scores.skills[scores.best.model], scores.best.clusters.noun
    if scores.table.forecast and skill.estimate <= 0:
        rules = (scores.baseline, *scores.other_baselines)
        best = max(
            rules,
            key=lambda each: scores.headline.sign * scores.of(each.name)[scores.headline].value,
        )
        return f"use {code(best.name)} until a model beats it"
    if scores.table.forecast and scores.best.clusters.count < MOST_PERIODS:
        return more_origins(scores)
    if skill.estimate <= 0 or scores.share_of_guess_error(skill.high) < _SMALL_LEAD:
        return "look for more telling features"
    return "test it over a longer history" if noun == "period" else f"collect more {noun}s"


def _worse_by_other_metrics(scores: Scores, best: ModelScores) -> list[Finding]:
    guessing = scores.at_chance[scores.quoted.name]
    worse = [
        m.label
        for m in scores.metrics
        if m.ideal is None and difference(guessing[m], best[m]).is_win
    ]
    seen = (
        f"{code(best.model)} beats {scores.baseline.does} in {scores.headline.label}, but is worse "
        f"in {listing(worse)}."
    )
    return [Finding("info", seen)] if worse else []


def _too_good(scores: Scores) -> Answer:
    if scores.best is None:
        return _NO_SCORE
    labelled, rows = scores.best.labelled, scores.best.clusters.distinct_rows
    if not labelled.classes:
        score = METRICS["r2"].pooled(labelled)
        is_too_good, how = score > _NEAR_PERFECT and not scores.table.ordered, f"R² {score:.4f}"
    else:
        rarer = 1 - np.bincount(labelled.truth).max() / len(labelled)
        if rarer * rows < _SURPRISING_ROWS:
            return CouldNotCheck("too few rows outside the largest class")
        wrong = np.mean(labelled.predicted.value != labelled.truth)
        measured = scores.best.estimates.get("roc_auc")
        auc = measured.value if measured and labelled.classes == 2 else math.nan
        is_too_good = wrong <= 0.01 * rarer or auc > _NEAR_PERFECT
        how = f"ROC AUC {auc:.4f}" if auc > _NEAR_PERFECT else f"{1 - wrong:.1%} right"
    seen = f"{code(scores.best.model)} is all but perfect on held-out rows ({how})."
    remedy = (
        "Check that no feature is worked out from the target, or known only after it. If none "
        f"is, add {accept_line('too-good')}."
    )
    return [Finding("warning", seen, remedy, effect="flatters")] if is_too_good else []


def _heavy_tails(scores: Scores) -> Answer:
    if scores.table.classes:
        return None
    if scores.best is None:
        return _NO_SCORE
    heavy = [
        e for e in scores.best.estimates.values() if e.caveat and e.caveat.cause == "heavy-tails"
    ]
    if not heavy or not heavy[0].caveat:
        return []
    seen = (
        f"In the {heavy[0].metric.label} of {code(scores.best.model)}, {heavy[0].caveat.because}. "
        "Rarer, larger errors may not be in this sample at all, so this widened the "
        f"interval{'s' if heavy[1:] else ''} of {listing(each.metric.label for each in heavy)}."
    )
    is_headline = heavy[0].metric is scores.headline
    remedy = "`--predictions` shows those rows."
    if is_headline and heavy[0].metric.name != "mae":
        remedy += " MAE is safer to quote."
    return [Finding("warning" if is_headline else "info", seen, remedy)]


def _drift(scores: Scores) -> Answer:
    if not scores.table.ordered:
        return None
    if scores.best is None:
        return _NO_SCORE
    estimate = scores.best[scores.headline]
    if estimate.jackknife is None:
        return CouldNotCheck(estimate.reason)
    if not estimate.caveat or estimate.caveat.cause != "drift":
        return []
    first, last = first_and_last(scores.headline, scores.best.labelled, scores.best.clusters)
    digits = Digits.suiting(estimate)
    seen = (
        f"The {scores.headline.label} of {code(scores.best.model)} goes from {digits(first)} in "
        f"the first 25% of the tested time to {digits(last)} in the last 25%. Its ranges allow for "
        "that to go on."
    )
    return [Finding("warning", seen, "Plan for it to go on getting worse, and retrain often.")]


def score_checks(audit: Audit) -> tuple[Check[Scores], ...]:
    def once_trusted(run: Callable[[Scores], Answer]) -> Callable[[Scores], Answer]:
        if audit.is_critical:
            return lambda _: CouldNotCheck("the scores cannot be trusted yet")
        return run

    return (
        Check(
            "no-skill",
            "The best model beats the baseline",
            once_trusted(partial(_no_skill, audit)),
            cannot_see="Whether it beats what is in use today",
        ),
        Check(
            "too-good",
            "The score is not suspiciously perfect",
            once_trusted(_too_good),
            cannot_see="A leak that helps only a little",
        ),
        Check(
            "drift",
            "The score is not getting worse over time",
            _drift,
            cannot_see="A slow decline, or a change after the last date",
        ),
        Check(
            "heavy-tails",
            "No few rows dominate the error",
            _heavy_tails,
            cannot_see="Errors so rare that the table has none",
        ),
    )
