"""From a score to a decision: on whom to act, what that finds, and what it earns."""

import itertools
import math

import numpy as np

from cvreport.analyses import decision_text
from cvreport.analyses.analysis import Analysis
from cvreport.analyses.decision_outcome import (
    Outcome,
    asked_of,
    class_acted_on,
    extra_splits,
    outcome_of,
)
from cvreport.analyses.decision_records import Curves, DecisionResult, Decisions, Rival
from cvreport.analyses.decision_rule import Decision, gains
from cvreport.checks.finding import Answer, Check, CouldNotCheck, Finding
from cvreport.evaluation import Evaluation
from cvreport.options import Options
from cvreport.stats.comparisons import Difference, difference, holm
from cvreport.stats.estimates import Estimate, Range
from cvreport.stats.scores import Scores
from cvreport.words import code, percent

_POINTS = 50


class DecisionOptions(Options):
    decision: Decision | None = None
    """On which rows to act: by cost and benefit, a capacity, or a floor on one rate."""


def _check_request(design: Evaluation) -> None:
    if asked := asked_of(design):
        class_acted_on(asked, design.table)
        extra_splits(design)


def _judged_by(asked: Decision) -> str:
    if asked.benefit:
        return "profit_per_row"
    return "precision" if asked.aim in ("capacity", "recall") else "recall"


def _measure(scores: Scores) -> Decisions:
    if not (asked := asked_of(scores)) or not (best := scores.best):
        return Decisions()
    outcomes = {s.model: found for s in scores.ranked if (found := outcome_of(scores, s.model))}
    if best.model not in outcomes:
        return Decisions()
    estimates = {m: o.estimates(asked, scores.lost_skill(m)) for m, o in outcomes.items()}
    own, outcome, judged_by = estimates[best.model], outcomes[best.model], _judged_by(asked)
    # Predictions made elsewhere may be for other rows, and then cannot be paired.
    alike = [m for m, o in outcomes.items() if np.array_equal(o.rows, outcome.rows)]
    leads = _leads({model: estimates[model][judged_by] for model in alike}, best.model)
    has_proba, threshold = outcome.labelled.predicted.proba is not None, outcome.threshold(asked)
    result = DecisionResult(
        model=best.model,
        positive=scores.table.classes[class_acted_on(asked, scores.table)],
        threshold=max(threshold, 0) if has_proba else threshold,
        fold_thresholds=outcome.thresholds.clip(0 if has_proba else -np.inf).tolist(),
        on_probability=has_proba,
        prevalence=np.average(outcome.is_positive, weights=outcome.labelled.weights),
        over_acting_on_all=difference(own["profit_per_row"], own["profit_acting_on_all"]),
        judged_by=judged_by,
        models=[
            Rival(model=model, over_quoted=leads.get(model), **vars(Range.of(each[judged_by])))
            for model, each in estimates.items()
        ],
        curves=_curves(asked, outcome),
        **{name: Range.of(each) for name, each in own.items()},
    )
    return Decisions(decision=result)


def _leads(estimates: dict[str, Estimate], quoted: str) -> dict[str, Difference]:
    """Of each other model over the quoted one."""
    pairs = list(itertools.combinations([m for m, e in estimates.items() if e.exists], 2))
    found = holm([difference(estimates[second], estimates[first]) for first, second in pairs])
    return {b: lead for (a, b), lead in zip(pairs, found, strict=True) if a == quoted}


def _curves(asked: Decision, outcome: Outcome) -> Curves:
    weights, is_positive = outcome.labelled.weights, outcome.is_positive
    shares = np.unique([*np.linspace(0, 1, _POINTS + 1), 0.01, asked.capacity or 0])
    found = np.zeros(len(shares))
    for own in (outcome.folds == fold for fold in np.unique(outcome.folds)):
        _, flagged, hits = gains(outcome.score[own], is_positive[own], weights[own])
        found += np.interp(shares * flagged[-1], [0, *flagged], [0, *hits]) / weights.sum()
    prevalence, chances, benefits = found[-1], [], []
    if outcome.labelled.predicted.proba is not None:
        reach = max(0.5, 1.25 * (asked.cost or 0) / (asked.benefit or 1), 1.5 * prevalence)
        chances = np.linspace(0.01, min(reach, 0.95), _POINTS).tolist()
        for chance in chances:
            worth = np.where(is_positive, 1, -chance / (1 - chance))
            benefits.append(np.average(worth * (outcome.score >= chance), weights=weights))
    profit = found * (asked.benefit or math.nan) - shares * (asked.cost or 0)
    with np.errstate(all="ignore"):
        return Curves(
            flagged=shares.tolist(),
            recall=(found / prevalence).tolist(),
            precision=(found / shares).tolist(),
            profit_per_row=profit.tolist() if asked.benefit else [],
            probability=chances,
            net_benefit=benefits,
        )


def _check(scores: Scores) -> Answer:
    if not (asked := asked_of(scores)):
        return None
    if not (found := ANALYSIS.of(scores).decision):
        if scores.best and not scores.best.info.guess:
            seen = f"The decision of {code(scores.best.model)} could not be judged."
            remedy = (
                "It could not be fitted on parts of the training rows. Use more rows or groups."
            )
            return [Finding("warning", seen, remedy, effect="fails")]
        return CouldNotCheck("no model has a score")
    seen = ""
    if not found.flagged.estimate:
        seen = f"For {asked.words}, the rule acts on no row."
    elif asked.aim in ("recall", "precision", "specificity"):
        reached, floor = getattr(found, asked.aim), getattr(asked, asked.aim)
        if reached.estimate < floor and not reached.high >= floor:
            seen = f"Set for {asked.words}, the rule reached {percent(reached.estimate)}."
    elif asked.benefit and found.profit_per_row.estimate < 0:
        seen = f"Set for {asked.words}, the rule loses money on held-out rows."
    return [Finding("warning", seen, "Ease the aim, or improve the model.")] if seen else []


ANALYSIS: Analysis[Decisions] = Analysis(
    record=Decisions,
    measure=_measure,
    section="The decision",
    blocks=decision_text.blocks,
    summary=decision_text.summary,
    checks=[
        Check(
            "missed-aim",
            "The decision does not clearly miss its aim",
            _check,
            cannot_see="Whether the aim, the cost and the benefit are right",
        )
    ],
    options=DecisionOptions,
    extra_splits=extra_splits,
    check_request=_check_request,
)
