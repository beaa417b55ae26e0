"""What changed since an earlier run."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from cvreport.arrays import digest
from cvreport.blocks.digits import Digits
from cvreport.data.table import Table
from cvreport.errors import Problem, Refused
from cvreport.evaluation import Evaluation, ModelInfo
from cvreport.stats.comparisons import Difference, paired
from cvreport.stats.estimates import Estimate
from cvreport.stats.scores import Scores
from cvreport.verdict.quote import Verdict
from cvreport.verdict.results import Against, Interval, ModelChange, Results
from cvreport.words import code, count, names

_MOST_TOLD = 4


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


def column_hashes(table: Table) -> dict[str, str]:
    return {name: each[:8] for name, each in table.column_digests.items()}


def splits_hash(evaluation: Evaluation) -> str:
    """Equal for two runs whose quoted scores are on the same rows, and so can be paired."""
    table = evaluation.table
    arrays = (array.astype(np.int64) for array in evaluation.quoted.splits.arrays())
    return digest(
        table.y, table.weights, table.kept_together, table.steps, evaluation.seed, *arrays
    )


def _came_and_went(then: Collection[str], now: Collection[str], noun: str) -> list[str]:
    sides = (("added", now, set(then)), ("removed", then, set(now)))
    changed = {verb: [n for n in these if n not in others] for verb, these, others in sides}
    return [
        f"{noun}{'s' if some[1:] else ''} {verb}: {names(some, most=5)}"
        for verb, some in changed.items()
        if some
    ]


def _run_changes(earlier: Results, scores: Scores, versions: Mapping[str, str]) -> list[str]:
    table, then, now = scores.table, earlier.dataset.columns, column_hashes(scores.table)
    found = _came_and_went(then, now, "column") if then else []
    if earlier.dataset.rows != len(table):
        found.insert(
            0, f"the data had {count(earlier.dataset.rows, 'row')}, and have {len(table):,}"
        )
    elif other := [name for name in now if then.get(name, now[name]) != now[name]]:
        found.append(f"the values or their order differ in {names(other, most=5)}")
    elif not then and earlier.dataset.hash != data_hash(table):
        found.append("the data differ in their values")
    if earlier.verdict.strategy != scores.quoted.name:
        was = code(earlier.verdict.strategy)
        found.append(f"the quoted strategy was {was}, and is {code(scores.quoted.name)}")
    return found + [
        f"{name} went from {code(earlier.versions[name])} to {code(version)}"
        for name, version in versions.items()
        if earlier.versions.get(name, version) != version
    ]


def _model_changes(earlier: Results, model: ModelInfo, table: Table) -> list[str]:
    if not (old := next((each for each in earlier.models if each.name == model.name), None)):
        # An older file has only the default features.
        if model.features != table.features:
            return []
        return _came_and_went(earlier.dataset.features, table.features, "feature")
    found, now = _came_and_went(old.features, model.features, "feature"), dict(model.recipe)
    for path in dict.fromkeys([*old.parameters, *now]):
        before, after = old.parameters.get(path), now.get(path)
        if before != after:
            name = code(".".join(path.removeprefix("params.").split(".")[-2:]))
            was, is_now = (code(each) if each else "unset" for each in (before, after))
            found.append(f"{name} was {was}, and is {is_now}")
    return found


def compare(
    earlier: Results, scores: Scores, verdict: Verdict, versions: Mapping[str, str]
) -> Against:
    table, old = scores.table, earlier.verdict
    if (earlier.dataset.target, earlier.dataset.positive) != (table.target, table.positive_class):
        message = (
            "The earlier run had another target or positive class, so the scores cannot be "
            "compared."
        )
        return Against(dropped=False, message=message)
    stored = earlier.results[0].metrics if earlier.results else {}
    metric = next(
        (m for m in (scores.headline, *scores.metrics) if m.name in stored), scores.headline
    )
    same_splits = old.splits_hash == splits_hash(scores)
    then = {
        r.model: r.metrics[metric.name]
        for r in earlier.results
        if r.strategy == old.strategy and metric.name in r.metrics
    }
    replicates = {old.model: old.jackknife} | {each.name: each.jackknife for each in earlier.models}

    def gain_of(name: str, over: str) -> Difference | None:
        before, after = then.get(over), scores.of(name)[metric]
        if not before or math.isnan(gain := metric.sign * (after.value - before.estimate)):
            return None
        units = replicates.get(over) if same_splits and old.metric == metric.name else None
        if not (units and after.jackknife and len(units) == len(after.jackknife.replicates)):
            return _unpaired(gain, before, after)
        return paired(gain, after.jackknife, replace(after.jackknife, replicates=np.array(units)))

    now, fitted = {each.name: each for each in scores.models}, {m.name for m in scores.all_models}
    models = [
        ModelChange(
            model=name,
            earlier=then[name].estimate if name in then else math.nan,
            now=scores.of(name)[metric].value if name in now else math.nan,
            gain=gain_of(name, name) if name in now else None,
            changes=["removed"]
            if name not in now
            else _model_changes(earlier, now[name], table)
            if name in then
            else ["new"],
        )
        for name in dict.fromkeys([*now, *(name for name in then if name not in fitted)])
    ]
    changes, gain = _run_changes(earlier, scores, versions), None
    if scores.best and verdict.quotable and not math.isnan(old.estimate):
        gain = gain_of(scores.best.model, old.model or "")
    if scores.best and gain:
        after = scores.best[metric]
        digits = Digits.suiting(after).finer
        sentences = [
            f"The best {metric.label} was {digits(then[old.model or ''].estimate)} "
            f"({code(old.model)}) in the earlier run, and is {digits(after.value)} "
            f"({code(scores.best.model)}) now. {_reading(gain, digits.of_gaps)}."
        ]
    else:
        lacking = "The earlier run" if verdict.quotable else "This run"
        sentences = [f"{lacking} has no quotable {metric.label} to compare."]
    own = (each for m in models if m.model == verdict.model for each in m.changes if each != "new")
    if told := [*own, *changes]:
        sentences.append(
            "What changed: "
            f"{'; '.join(told[:_MOST_TOLD])}{'; and more' if told[_MOST_TOLD:] else ''}."
        )
    if worse := [
        m.model for m in models if m.gain and m.gain.scaled(-1).is_win and m.model != verdict.model
    ]:
        sentences.append(f"Clearly worse than before: {names(worse)}.")
    if not same_splits:
        sentences.append("The splits differ, so only a larger change can be told from noise.")
    return Against(
        dropped=bool(gain and gain.clear and gain.estimate < 0),
        message=" ".join(sentences),
        metric=metric.name,
        gain=gain,
        changes=changes,
        models=models,
    )


def _reading(gain: Difference, digits: Digits) -> str:
    if not gain.has_interval:
        return "Without intervals, a change cannot be told from noise"
    if gain.clear:
        kind = "gain" if gain.estimate > 0 else "drop"
        return f"That is a real {kind}, beyond the noise of {digits(gain.half_width)}"
    if not gain.estimate:
        return "The score is unchanged"
    return f"That is within the noise of {digits(gain.half_width)}"


def _unpaired(gain: float, before: Interval, after: Estimate) -> Difference:
    if math.isnan(before.low) or not after.jackknife:
        return Difference(estimate=gain)
    # Each interval's reach towards the other estimate.
    if after.value < before.estimate:
        half_width = math.hypot(before.estimate - before.low, after.high - after.value)
    else:
        half_width = math.hypot(before.high - before.estimate, after.value - after.low)
    return Difference.around(gain, half_width, clear=abs(gain) > half_width)
