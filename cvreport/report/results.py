"""An assessment as `results.json`."""

import math
from typing import Any

import numpy as np

from cvreport.analyses.catalog import ANALYSES
from cvreport.metrics.metric import Metric
from cvreport.report.origin import Origin
from cvreport.stats.estimates import Estimate, ModelScores, mean_of_known
from cvreport.verdict.against import column_hashes, data_hash, splits_hash
from cvreport.verdict.assessment import Assessment
from cvreport.verdict.results import Results


def results(assessment: Assessment, origin: Origin) -> dict[str, Any]:
    scores, table, change = assessment.scores, assessment.scores.table, assessment.change
    whole = {
        "format_version": 1,
        "generator": "cvreport",
        "title": origin.title,
        "dataset": vars(table)
        | {
            "rows": len(table),
            "positive": table.positive_class,
            "notes": table.provenance.notes,
            "hash": data_hash(table),
            "columns": column_hashes(table),
            "class_rows": table.class_counts.tolist() if table.classes else [],
            "median": None if table.classes else np.median(table.y),
            "groups": None if table.groups is None else int(table.groups.max()) + 1,
        },
        "verdict": _verdict(assessment),
        "findings": [vars(each) | {"message": each.message} for each in assessment.findings],
        "checks": [
            {"code": each.code, "passed": each.passed, "not_run": each.not_run or None}
            for each in assessment.checked
        ],
        "gates": assessment.gates,
        "against": change,
        "models": [_model(scores.of(each.name), scores.headline) for each in scores.models],
        "results": list(map(_result, scores.all)),
        "versions": origin.versions,
        "run": vars(origin)
        | {
            "date": origin.started.isoformat(timespec="seconds"),
            "seconds": round(origin.seconds, 2),
        },
    }
    for analysis in ANALYSES:
        whole |= vars(analysis.of(scores))
    stored = Results.model_validate(whole).model_dump(mode="json")
    for result in stored["results"]:
        if not result["tuning"]:
            del result["tuning"]
    return stored


def _verdict(assessment: Assessment) -> dict[str, Any]:
    scores, verdict = assessment.scores, assessment.verdict
    nothing = Estimate(scores.headline, np.zeros(0), np.zeros(0), reason=verdict.reason)
    estimate = verdict.estimate or nothing
    low, high = verdict.on_new_rows
    return {
        **_interval(estimate, estimate.reason),
        "quotable": verdict.quotable,
        "model": verdict.model,
        "strategy": scores.quoted.name,
        "metric": scores.headline.name,
        "tied_with": scores.tied_with_best,
        "selection_optimism": scores.selection_optimism,
        "baseline": scores.guess.value,
        "new_rows": {"rows": verdict.new_rows, "low": low, "high": high},
        "units": scores.best and scores.best.clusters.unmerged,
        "splits_hash": splits_hash(scores),
        "jackknife": estimate.jackknife and estimate.jackknife.replicates.tolist(),
    }


def _model(score: ModelScores, metric: Metric) -> dict[str, Any]:
    jackknife = score[metric].jackknife
    return {
        "name": score.model,
        "features": score.info.features,
        "parameters": dict(score.info.recipe),
        "jackknife": jackknife and jackknife.replicates.tolist(),
    }


def _interval(estimate: Estimate, *reasons: str) -> dict[str, Any]:
    return {
        "estimate": estimate.value,
        "low": estimate.low,
        "high": estimate.high,
        "caveat": estimate.caveat and f"the interval was widened: {estimate.caveat.because}",
        "reason": "; ".join(filter(None, reasons)) or None,
    }


def _result(score: ModelScores) -> dict[str, Any]:
    held_out, settings = score.held_out, score.info.settings
    choices = zip(held_out.chosen, held_out.inner_scores, strict=True)
    return {
        "model": score.model,
        "strategy": score.resampling.name,
        "splits": len(held_out.splits),
        "failed": len(held_out.errors),
        "exact_splits": int(held_out.exact.sum()),
        "metrics": {name: _metric(estimate) for name, estimate in score.estimates.items()},
        "tuning": [
            {"params": settings[chosen].params, "inner_score": inner}
            for chosen, inner in (choices if settings and not held_out.errors else ())
        ],
    }


def _metric(estimate: Estimate) -> dict[str, Any]:
    scored = estimate.folds[~np.isnan(estimate.folds)]
    folds = scored if estimate.exists else scored[:0]
    reasons = [estimate.reason]
    if estimate.exists and len(folds) < 2:
        reasons.append(
            "one split has no spread" if len(folds) else "no split has a score of its own"
        )
    if estimate.exists and math.isnan(estimate.train):
        reasons.append("no training rows have a score")
    return {
        **_interval(estimate, *reasons),
        "pooled": estimate.pooled,
        "train": estimate.train,
        "gap": estimate.gap,
        "fold_mean": mean_of_known(folds),
        "fold_sd": folds.std(ddof=1) if len(folds) > 1 else None,
        "fold_min": folds.min() if len(folds) else None,
        "fold_max": folds.max() if len(folds) else None,
        "folds_scored": len(scored),
    }
