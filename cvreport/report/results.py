"""`results.json`: strict JSON, in which what is undefined is null with a reason beside it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from cvreport.findings.earlier import data_hash, splits_hash
from cvreport.findings.judgement import Judgement
from cvreport.plan.schemes import Scheme
from cvreport.report.sections.method import versions
from cvreport.report.settings import plain
from cvreport.stats.comparisons import Difference
from cvreport.stats.diagnostics import Diagnosis, seed_movement
from cvreport.stats.estimates import Estimate, Score, mean_of_known
from cvreport.stats.study import Study

FORMAT_VERSION = 1


def results(judgement: Judgement, run: Mapping[str, Any]) -> dict[str, Any]:
    study, plan = judgement.study, judgement.study.plan
    table, change = plan.table, judgement.change
    whole = {
        "format_version": FORMAT_VERSION,
        "generator": "cvreport",
        "title": plan.spec.title,
        "dataset": {
            "rows": len(table),
            "task": table.task,
            "target": table.target,
            "positive": None if table.positive is None else table.classes[table.positive],
            "classes": table.classes,
            "features": table.features,
            "notes": table.notes,
            "hash": data_hash(plan),
        },
        "verdict": _verdict(judgement),
        "findings": [
            {
                "code": f.code,
                "level": f.level,
                "columns": f.columns,
                "message": f.message,
                "accepted": f.accepted,
            }
            for f in judgement.findings
        ],
        "checks": [
            {"code": c.code, "passed": c.passed, "not_run": c.not_run or None}
            for c in judgement.checked
        ],
        "gates": [vars(gate) for gate in judgement.gates],
        "against": change and {"dropped": change.dropped, "message": " ".join(change.sentences)},
        "results": [_result(score) for score in study.scores.values()],
        "strategies": [_strategy(study, scheme) for scheme in plan.schemes],
        "comparisons": [
            {
                "model": model,
                "over_baseline": _difference(skill),
                "behind_best": _difference(study.leads.get(model)),
            }
            for model, skill in study.skills.items()
        ],
        "diagnostics": [_diagnosis(model, found) for model, found in study.diagnoses.items()],
        "versions": versions(plan),
        "run": run,
    }
    return dict(_strict(whole))


def _strict(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_strict(item) for item in value]
    if isinstance(value, float):  # the last digits depend on the order of sums
        return float(f"{value:.13g}") if math.isfinite(value) else None
    return value.item() if isinstance(value, np.generic) else value


def _verdict(judgement: Judgement) -> dict[str, Any]:
    study, verdict = judgement.study, judgement.verdict
    estimate = verdict.estimate or Estimate(
        study.headline, np.zeros(0), np.zeros(0), reason=verdict.reason
    )
    on_new_rows = (None, None) if estimate.doubt else verdict.on_new_rows
    return {
        "quotable": verdict.quotable,
        "model": verdict.model,
        "strategy": study.plan.quoted.name,
        "metric": study.headline.name,
        **_interval(estimate),
        "reason": estimate.reason or None,
        "tied_with": study.tied_with_best,
        "selection_optimism": study.selection_optimism,
        "baseline": study.baseline.value,
        "new_rows": {"rows": verdict.new_rows, "low": on_new_rows[0], "high": on_new_rows[1]},
        "splits_hash": splits_hash(study.plan),
        "jackknife": estimate.spread.without_each if estimate.spread else None,
    }


def _interval(estimate: Estimate) -> dict[str, Any]:
    caveat = estimate.doubt and f"the interval may not hold: {estimate.doubt.because}"
    return {
        "estimate": estimate.value,
        "low": estimate.low,
        "high": estimate.high,
        "caveat": caveat,
    }


def _result(score: Score) -> dict[str, Any]:
    predictions, recipe = score.predictions, score.recipe
    result = {
        "model": score.model,
        "strategy": score.scheme.name,
        "splits": len(score.scheme.splits),
        "failed": len(predictions.errors),
        "exact_splits": predictions.exact.sum(),
        "metrics": {name: _metric(estimate) for name, estimate in score.estimates.items()},
    }
    if recipe.options.tune and not predictions.errors:
        result["tuning"] = [
            {"params": plain(recipe.candidates[chosen].settings), "inner_score": inner}
            for chosen, inner in zip(predictions.chosen, predictions.inner_scores, strict=True)
        ]
    return result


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
        **_interval(estimate),
        "pooled": estimate.pooled,
        "train": estimate.train,
        "fold_mean": mean_of_known(folds),
        "fold_sd": folds.std(ddof=1) if len(folds) > 1 else None,
        "fold_min": folds.min() if len(folds) else None,
        "fold_max": folds.max() if len(folds) else None,
        "folds_scored": len(scored),
        "reason": "; ".join(filter(None, reasons)) or None,
    }


def _difference(difference: Difference | None) -> dict[str, Any] | None:
    if difference is None:
        return None
    return {
        "estimate": difference.value,
        "low": difference.low,
        "high": difference.high,
        "clear": difference.is_clear,
    }


def _strategy(study: Study, scheme: Scheme) -> dict[str, Any]:
    best, trained = study.best, float(scheme.splits.train_sizes.mean())
    diagnosis = study.diagnoses.get(best.model) if best else None
    return {
        "name": scheme.name,
        "type": scheme.strategy.type,
        "added": scheme.added,
        "leaks": scheme.leaks,
        "train_rows": trained,
        "pessimism": _difference(
            diagnosis.pessimism(len(study.plan.table), trained) if diagnosis else None
        ),
        "optimism": study.optimism(scheme) if scheme.leaks else None,
        "seed_movement": best
        and seed_movement(study.scores[best.model, scheme.name], study.headline),
    }


def _diagnosis(model: str, found: Diagnosis) -> dict[str, Any]:
    return {
        "model": model,
        "loss": found.loss_name,
        "train_rows": found.half_rows,
        "variance": found.variance,
        "bias_and_noise": found.half_loss - found.variance,
        "learning_curve": [
            {"train_rows": found.half_rows, "score": found.half_score},
            {"train_rows": found.whole_rows, "score": found.whole_score},
        ],
        "gain_from_doubling": _difference(found.doubling),
    }
