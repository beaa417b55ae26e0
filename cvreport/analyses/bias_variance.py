"""A model's bias and variance, from two halves of its training rows, and its learning curve."""

import math
from dataclasses import replace

import numpy as np

from cvreport.analyses import bias_variance_text
from cvreport.analyses.analysis import Analysis
from cvreport.analyses.bias_variance_records import (
    BiasVariance,
    CurvePoint,
    Diagnosis,
    effect_of_more_rows,
    overfits,
)
from cvreport.analyses.bias_variance_splits import (
    HALVES,
    SHARES,
    WHOLE,
    extra_splits,
    learnt_rows,
    obstacle,
)
from cvreport.arrays import Floats
from cvreport.blocks.estimates import digits_of
from cvreport.checks.finding import Answer, Check, CouldNotCheck, Finding
from cvreport.options import Options
from cvreport.stats.clusters import clusters_of
from cvreport.stats.comparisons import Difference, paired
from cvreport.stats.estimates import in_squared_loss, jackknife_of, point_estimate
from cvreport.stats.intervals import Jackknife
from cvreport.stats.scores import Scores
from cvreport.words import code, percent


class DiagnosticOptions(Options):
    diagnostics: bool = True
    """With `false`, skip the extra fits behind bias and variance. Leak checks always run."""


def _measure(scores: Scores) -> BiasVariance:
    fitted = (m.name for m in scores.fitted_models if (m.name, WHOLE) in scores.extra)
    found = list(filter(None, (_diagnose(scores, model) for model in fitted)))
    return BiasVariance(diagnostics=found, not_measured=obstacle(scores))


def _diagnose(scores: Scores, model: str) -> Diagnosis | None:
    table, metric = scores.table, scores.headline
    parts = {
        key: each
        for key in (WHOLE, *HALVES, *SHARES)
        if (each := scores.extra.get((model, key))) and not each.errors
    }
    # In time, half as many rows are the latest ones.
    halved = ["recent halves"] if table.ordered else list(HALVES)
    if metric.is_total or not parts.keys() >= {WHOLE, *HALVES, *halved}:
        return None
    splits, labelled = parts[WHOLE].splits, {k: each.labelled(table) for k, each in parts.items()}
    points = {
        key: (learnt_rows(parts[key].splits, table), point_estimate(metric, each, splits))
        for key, each in labelled.items()
    }
    full, half = (
        CurvePoint(train_rows=rows, score=score)
        for rows, score in (points[WHOLE], np.mean([points[key] for key in halved], axis=0))
    )
    if math.isnan(gain := metric.sign * (full.score - half.score)):
        return None
    like = replace(scores.quoted, splits=splits) if table.ordered else None
    clusters, doubling = clusters_of(splits.test.rows, table, like, scores.seed), None
    whole, *smaller = (jackknife_of(metric, labelled[key], clusters) for key in (WHOLE, *halved))
    replicates = [each.replicates for each in smaller if isinstance(each, Jackknife)]
    if isinstance(whole, Jackknife) and len(replicates) == len(smaller):
        doubling = paired(gain, whole, Jackknife(np.mean(replicates, axis=0)))
    loss, truth, (a, b) = in_squared_loss(*(labelled[key] for key in HALVES))

    def distance(left: Floats, right: Floats) -> float:
        return float(np.average(((left - right) ** 2).sum(1), weights=labelled[WHOLE].weights))

    variance, total = distance(a, b) / 2, (distance(a, truth) + distance(b, truth)) / 2
    others = (
        CurvePoint(train_rows=rows, score=score)
        for key, (rows, score) in points.items()
        if key in SHARES and not math.isnan(score)
    )
    by_size = {round(each.train_rows): each for each in (*others, half, full)}
    return Diagnosis(
        model=model,
        loss=loss,
        train_rows=sum(points[key][0] for key in HALVES) / 2,
        test_rows=clusters.distinct_rows,
        variance=variance,
        bias_and_noise=total - variance,
        variance_share=min(1.0, variance / total) if total > 0 else 0.0,
        learning_curve=(half, full),
        curve_points=[by_size[rows] for rows in sorted(by_size)],
        gain_from_doubling=doubling or Difference(estimate=gain),
    )


def _check_overfit(scores: Scores) -> Answer:
    if not scores.ranked_fitted:
        return CouldNotCheck("no model has a score") if scores.fitted_models else None
    found, measured = [], ANALYSIS.of(scores)
    for score in (score for score in scores.ranked_fitted if overfits(scores, score, measured)):
        estimate = score[scores.headline]
        digits = digits_of(scores)
        seen = (
            f"{code(score.model)} scores {scores.headline.label} {digits(estimate.train)} on its "
            f"training rows and {digits(estimate.value)} on new ones."
        )
        if diagnosis := measured.of(score.model):
            seen += f" Variance makes {percent(diagnosis.variance_share)} of its error."
        remedy = "The test score already allows for this. A simpler setting may improve it."
        found.append(Finding("warning" if score is scores.best else "info", seen, remedy))
    return found


def _advice(scores: Scores, measured: BiasVariance) -> str:
    assert scores.best
    if overfits(scores, scores.best, measured):
        return "It overfits, so a simpler setting may score better."
    if not (diagnosis := measured.of(scores.best.model)):
        return ""
    effect, label = effect_of_more_rows(scores, diagnosis), scores.headline.label
    gain = digits_of(scores).finer.of_gaps(abs(diagnosis.gain_from_doubling.estimate))
    if effect > 0:
        more = "A longer history" if scores.table.ordered else "More rows"
        return f"{more} should help: the last doubling improved {label} by {gain}."
    if effect < 0:
        shorter = f"Try a shorter window: without the older half, {label} was better by {gain}."
        return shorter if scores.table.ordered else ""
    has_room = scores.share_of_guess_error(scores.skills[scores.best.model].estimate) < 0.9
    most_gain = scores.share_of_guess_error(diagnosis.gain_from_doubling.high)
    is_steady = diagnosis.variance_share < 0.15 and most_gain < 0.03
    return "To improve it, try new features before more rows." if has_room and is_steady else ""


ANALYSIS: Analysis[BiasVariance] = Analysis(
    record=BiasVariance,
    measure=_measure,
    section="Bias and variance",
    blocks=bias_variance_text.blocks,
    checks=[
        Check(
            "overfit",
            "No fitted model shows costly overfitting",
            _check_overfit,
            cannot_see="Overfitting to this table by earlier trials of features and settings",
        )
    ],
    options=DiagnosticOptions,
    extra_splits=extra_splits,
    advice=_advice,
)
