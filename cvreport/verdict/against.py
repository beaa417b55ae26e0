"""What changed since an earlier run."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from cvreport.arrays import digest
from cvreport.blocks.digits import Digits
from cvreport.data.table import Table
from cvreport.errors import Problem, Refused
from cvreport.evaluation import Evaluation
from cvreport.metrics.metric import Metric
from cvreport.stats.comparisons import Difference, paired
from cvreport.stats.estimates import Estimate
from cvreport.stats.intervals import Jackknife
from cvreport.stats.scores import Scores
from cvreport.verdict.quote import Verdict
from cvreport.verdict.results import Interval, Results
from cvreport.words import code


@dataclass(frozen=True)
class Change:
    sentences: tuple[str, ...]
    dropped: bool = False  # by more than the noise
    models: tuple[tuple[str, float, float], ...] = ()  # name, then and now
    metric: Metric | None = None


def read_earlier(path: Path) -> Results:
    try:
        return Results.model_validate_json(path.read_text("utf-8-sig"))
    except OSError as error:
        message = f"cannot read the earlier results: {error.strerror}."
    except (ValidationError, UnicodeError):
        message = "this is not a `results.json` of format 1. Give one that `cvreport build` wrote."
    raise Refused(Problem(message, where=str(path)))


def data_hash(table: Table) -> str:
    return digest(sorted(table.column_digests.values()))


def splits_hash(evaluation: Evaluation) -> str:
    """Equal for two runs whose quoted scores are on the same rows, and so can be paired."""
    table = evaluation.table
    arrays = (array.astype(np.int64) for array in evaluation.quoted.splits.arrays())
    return digest(
        table.y, table.weights, table.kept_together, table.steps, evaluation.seed, *arrays
    )


def _differences(earlier: Results, table: Table, same_splits: bool) -> list[str]:
    sentences, rows = [], earlier.dataset.rows
    if earlier.dataset.hash != data_hash(table):
        how = (
            "in their values" if rows == len(table) else f"({rows:,} rows then, {len(table):,} now)"
        )
        sentences.append(f"The data differ {how}.")
    if not same_splits:
        sentences.append("The splits differ, so only a larger change can be told from noise.")
    return sentences


def compare(earlier: Results, scores: Scores, verdict: Verdict) -> Change:
    table, old = scores.table, earlier.verdict
    if (earlier.dataset.target, earlier.dataset.positive) != (table.target, table.positive_class):
        return Change(
            ("It had another target or positive class, so the scores cannot be compared.",)
        )
    stored = earlier.results[0].metrics if earlier.results else {}
    metric = next(
        (m for m in (scores.headline, *scores.metrics) if m.name in stored), scores.headline
    )
    same_splits = old.splits_hash == splits_hash(scores)
    sentences = _differences(earlier, table, same_splits)
    then = {
        r.model: r.metrics[metric.name]
        for r in earlier.results
        if r.strategy == old.strategy and metric.name in r.metrics
    }
    now = {score.model: score[metric].value for score in scores.ranked}
    listed = (name for name in dict.fromkeys([*now, *then]) if name != scores.baseline.name)
    models = tuple(
        (n, then[n].estimate if n in then else math.nan, now.get(n, math.nan)) for n in listed
    )
    before = None if math.isnan(old.estimate) else then.get(old.model or "")
    if scores.best is None or not verdict.quotable or before is None or math.isnan(before.estimate):
        lacking = "The earlier run" if verdict.quotable else "This run"
        return Change((f"{lacking} has no quotable {metric.label} to compare.", *sentences))
    after = scores.best[metric]
    gain = metric.sign * (after.value - before.estimate)
    units = len(after.jackknife.replicates) if after.jackknife else 0
    if same_splits and old.jackknife and (old.metric, len(old.jackknife)) == (metric.name, units):
        change = paired(gain, after.jackknife, Jackknife(np.array(old.jackknife)))
    else:
        change = _unpaired(gain, before, after)
    digits = Digits.suiting(after).finer
    if not change.has_interval:
        reading = "Without intervals, a change cannot be told from noise"
    elif change.clear:
        reading = (
            f"That is a real {'gain' if gain > 0 else 'drop'}, beyond the noise of "
            f"{digits(change.half_width)}"
        )
    else:
        reading = (
            f"That is within the noise of {digits(change.half_width)}"
            if change.estimate
            else "Nothing changed"
        )
    lead = (
        f"The best {metric.label} was {digits(before.estimate)} ({code(old.model)}) in the earlier "
        f"run, and is {digits(after.value)} ({code(scores.best.model)}) now. {reading}."
    )
    return Change((lead, *sentences), change.clear and gain < 0, models, metric)


def _unpaired(gain: float, before: Interval, after: Estimate) -> Difference:
    if math.isnan(before.low) or not after.jackknife:
        return Difference(estimate=gain)
    # Each interval's reach towards the other estimate.
    if after.value < before.estimate:
        half_width = math.hypot(before.estimate - before.low, after.high - after.value)
    else:
        half_width = math.hypot(before.high - before.estimate, after.value - after.low)
    return Difference.around(gain, half_width, clear=abs(gain) > half_width)
