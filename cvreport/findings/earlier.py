"""What changed since an earlier run."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from cvreport.errors import Problem, Refused
from cvreport.findings.digits import Digits
from cvreport.findings.verdict import Verdict
from cvreport.fitting.fingerprints import digest
from cvreport.metrics.metric import Metric
from cvreport.plan.plan import Plan
from cvreport.stats.comparisons import Difference, paired
from cvreport.stats.estimates import Estimate
from cvreport.stats.intervals import Spread
from cvreport.stats.study import Study
from cvreport.words import code


class _Stored(BaseModel):
    model_config = ConfigDict(defer_build=True)


class _Estimate(_Stored):
    estimate: float | None
    low: float | None
    high: float | None


class _Result(_Stored):
    model: str
    strategy: str
    metrics: dict[str, _Estimate]


class _Verdict(_Estimate):
    model: str | None
    strategy: str
    metric: str
    splits_hash: str = ""
    jackknife: list[float] | None = None


class _Dataset(_Stored):
    rows: int
    target: str = ""
    positive: str | None = None
    hash: str = ""


class EarlierRun(_Stored):
    """The parts of a `results.json` that a comparison needs."""

    format_version: Literal[1]
    dataset: _Dataset
    results: list[_Result]
    verdict: _Verdict


@dataclass(frozen=True)
class Change:
    sentences: tuple[str, ...]
    dropped: bool = False  # by more than the noise
    models: tuple[tuple[str, float, float], ...] = ()  # name, then and now
    metric: Metric | None = None


def read_earlier(path: Path) -> EarlierRun:
    try:
        return EarlierRun.model_validate_json(path.read_text("utf-8-sig"))
    except OSError as error:
        message = f"cannot read the earlier results: {error.strerror}."
    except (ValidationError, UnicodeError):
        message = "this is not a `results.json` of format 1. Give one that `cvreport build` wrote."
    raise Refused(Problem(message, where=str(path)))


def data_hash(plan: Plan) -> str:
    return digest(sorted(plan.column_digests.values()))


def splits_hash(plan: Plan) -> str:
    """Equal for two runs whose quoted scores are on the same rows, and so can be paired."""
    table = plan.table
    arrays = (array.astype(np.int64) for array in plan.quoted.splits.arrays())
    return digest(table.y, table.weights, table.kept_together, table.steps, plan.spec.seed, *arrays)


def _differences(earlier: EarlierRun, plan: Plan, same_splits: bool) -> list[str]:
    sentences, rows = [], earlier.dataset.rows
    if earlier.dataset.hash != data_hash(plan):
        how = (
            "in their values"
            if rows == len(plan.table)
            else f"({rows:,} rows then, {len(plan.table):,} now)"
        )
        sentences.append(f"The data differ {how}.")
    if not same_splits:
        sentences.append("The splits differ, so only a larger change can be told from noise.")
    return sentences


def compare(earlier: EarlierRun, study: Study, verdict: Verdict) -> Change:
    plan, table, old = study.plan, study.plan.table, earlier.verdict
    positive = None if table.positive is None else table.classes[table.positive]
    if (earlier.dataset.target, earlier.dataset.positive) != (table.target, positive):
        return Change(
            ("It had another target or positive class, so the scores cannot be compared.",)
        )
    stored = earlier.results[0].metrics if earlier.results else {}
    metric = next((m for m in (study.headline, *plan.metrics) if m.name in stored), study.headline)
    same_splits = old.splits_hash == splits_hash(plan)
    sentences = _differences(earlier, plan, same_splits)
    then = {
        r.model: r.metrics[metric.name]
        for r in earlier.results
        if r.strategy == old.strategy and metric.name in r.metrics
    }
    now = {score.model: score[metric].value for score in study.ranked}
    models = tuple(
        (
            name,
            math.nan if name not in then or (value := then[name].estimate) is None else value,
            now.get(name, math.nan),
        )
        for name in dict.fromkeys([*now, *then])
        if name != plan.recipes[-1].name
    )
    before = then.get(old.model or "") if old.estimate is not None else None
    if study.best is None or not verdict.quotable or before is None or before.estimate is None:
        lacking = "The earlier run" if verdict.quotable else "This run"
        return Change((f"{lacking} has no quotable {metric.label} to compare.", *sentences))
    after = study.best[metric]
    gain = metric.sign * (after.value - before.estimate)
    if same_splits and old.jackknife and old.metric == metric.name:
        change = paired(gain, after.spread, Spread(np.array(old.jackknife)))
    else:
        change = _unpaired(gain, before, after)
    digits = Digits.suiting(after).finer
    if math.isnan(change.reach):
        reading = "Without intervals, a change cannot be told from noise"
    elif change.is_clear:
        reading = (
            f"That is a real {'gain' if gain > 0 else 'drop'}, beyond the noise of "
            f"{digits(change.reach)}"
        )
    else:
        reading = (
            f"That is within the noise of {digits(change.reach)}"
            if change.value
            else "Nothing changed"
        )
    lead = (
        f"The best {metric.label} was {digits(before.estimate)} ({code(old.model)}) in the earlier "
        f"run, and is {digits(after.value)} ({code(study.best.model)}) now. {reading}."
    )
    return Change((lead, *sentences), change.is_clear and gain < 0, models, metric)


def _unpaired(gain: float, before: _Estimate, after: Estimate) -> Difference:
    if before.estimate is None or before.low is None or before.high is None or not after.spread:
        return Difference(gain)
    # Each interval's reach towards the other estimate.
    if after.value < before.estimate:
        reach = math.hypot(before.estimate - before.low, after.high - after.value)
    else:
        reach = math.hypot(before.high - before.estimate, after.value - after.low)
    return Difference(gain, reach, is_clear=abs(gain) > reach)
