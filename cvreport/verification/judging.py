"""The four answers in order: did it hold, is the file broken, why did it fall, and what next."""

import logging
import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cvreport.arrays import Floats, Mask
from cvreport.blocks.digits import Digits
from cvreport.blocks.estimates import digits_of
from cvreport.data.options import DatasetOptions
from cvreport.data.reading.later import LaterRows
from cvreport.data.table import Table
from cvreport.metrics.metric import LabelledPrediction
from cvreport.shipping.changes import change_in
from cvreport.shipping.inputs import MINDED, Fault, Sensitivity, find_faults
from cvreport.shipping.model import Model
from cvreport.shipping.profile import profile_of
from cvreport.stats.estimates import Range, in_squared_loss
from cvreport.stats.shift import Split
from cvreport.verdict.assessment import Assessment
from cvreport.verdict.quote import decide
from cvreport.verdict.verification import Cause, MovedColumn, Promise, Shift, Step, Verification
from cvreport.verification.causes import moved_columns, recalibrated, split_of
from cvreport.verification.later import later_table, outcomes_of, seen_before
from cvreport.verification.promises import Trial, has_held, of_decision, of_segments
from cvreport.words import code, count, displayed, names, percent

_FEWEST_SCORED, _FEWEST_TO_EXPLAIN = 5, 100  # rows
_LEAST_PART = 0.3  # of the drop, to be named as a cause
_LEAST_OVERLAP = 0.1
_CLEAR = 2.5  # standard errors
_NOTHING = Range(estimate=math.nan)


def judge(
    assessment: Assessment, model: Model, rows: LaterRows, options: DatasetOptions
) -> Verification:
    scores, old, features = (
        assessment.scores,
        assessment.scores.table,
        list(model.feature_names_in_),
    )
    y, is_unknown = outcomes_of(rows.frame[old.target], old)
    seen = seen_before(scores, rows, features, options)
    is_new = ~np.any([each.rows for each in seen] or [np.zeros(len(y), bool)], axis=0)

    def trial_on(kept: Mask) -> Trial | None:
        places = np.flatnonzero(kept & ~np.isnan(y))
        if len(places) < _FEWEST_SCORED:
            return None
        return Trial(scores, model, later_table(old, rows, y, places, options))

    trial, sensitivity = trial_on(is_new), Sensitivity(model, rows.frame, model.profiles)
    faults = find_faults(
        model, rows, sensitivity, lambda *change: _helps(trial, *change) if trial else None
    )
    faults += _target_faults(rows, old, is_unknown, trial)
    for fault in faults:
        if fault.detail and fault.is_broken:
            logging.getLogger("cvreport").warning(displayed(f"{code(fault.column)} {fault.detail}"))
    broken = [each for each in faults if each.is_broken]
    mends = {each.column: each.mended for each in broken if each.mended is not None}
    causes = [
        Cause(
            kind="broken-input",
            columns=[f.column],
            message=f"{f.message} {_cost(f, trial, mends)}".strip(),
        )
        for f in broken
    ]
    whole = trial_on(np.ones(len(y), bool)) if seen else None
    causes += [
        Cause(
            kind="overlap",
            columns=s.columns,
            message=f"{s.words}. {_flattery(whole, trial)}".strip(),
        )
        for s in seen
    ]
    unbroken = [
        name for name in features if name in mends or name not in (f.column for f in broken)
    ]
    sizes = _independent(old), _independent(trial.table) if trial else len(rows.frame)
    found: dict[str, Any] = {
        "model": model.recipe["name"],
        "metric": scores.headline.name,
        "moved": moved_columns(old.frame, rows.frame.assign(**mends), unbroken, sensitivity, sizes),
        "notes": [*rows.notes, *(each.message for each in faults if not each.is_broken)],
    }
    if (blank := int(rows.frame[old.target].isna().sum())) and blank < len(y):
        found["notes"].append(
            f"Left out {count(blank, 'row')} with no outcome in {code(old.target)}."
        )
    size = trial.worth(np.arange(len(trial.table))) if trial else len(y)
    quote = decide(scores, assessment.findings, size, model.recipe["name"])
    assert quote.estimate
    promised = Range(
        estimate=quote.estimate.value, low=quote.on_new_rows[0], high=quote.on_new_rows[1]
    )
    if trial is None:
        step: Step = "mend the file" if causes else "collect more rows"
        nothing: dict[str, Any] = {
            "held": None,
            "observed": _NOTHING,
            "mended": math.nan,
            "promises": [],
            "shift": None,
        }
        return Verification(
            promised=promised, causes=causes, rows=len(y), next_step=step, **nothing, **found
        )
    observed, mended = trial.observed(), _with_columns(trial, mends)
    held, promises = (
        has_held(promised, observed.value, scores.headline.sign),
        [*of_decision(trial), *of_segments(trial)],
    )
    is_whole = len(mends) == len(broken)
    split = None
    if is_whole and has_held(promised, mended.observed().value, scores.headline.sign) is False:
        split = _split(mended, sensitivity)
    return Verification(
        held=held,
        promised=promised,
        observed=Range.of(observed),
        causes=[*causes, *(_reasons(split, found["moved"], trial) if split else [])],
        rows=len(trial.table),
        mended=mended.observed().value if mends else math.nan,
        promises=promises,
        shift=Shift.model_validate(vars(split)) if split else None,
        next_step="mend the file" if causes else _next_step(trial, held, promised, promises),
        **found,
    )


def _independent(table: Table) -> int:
    """A cautious count, since rows of one group or one stretch of time are alike."""
    if table.groups is not None:
        return int(table.groups.max()) + 1
    return max(1, len(table) // 5) if table.ordered else len(table)


def _with_columns(trial: Trial, columns: dict[str, pd.Series]) -> Trial:
    if not columns:
        return trial
    table = trial.table
    own = {
        name: each.take(table.provenance.positions).reset_index(drop=True)
        for name, each in columns.items()
    }
    y = own[table.target].to_numpy() if table.target in own else table.y
    return Trial(trial.scores, trial.model, replace(table, frame=table.frame.assign(**own), y=y))


def _losses(labelled: LabelledPrediction) -> Floats:
    _, truth, (predicted,) = in_squared_loss(labelled)
    squared: Floats = ((predicted - truth) ** 2).sum(1)
    return labelled.weights * (squared if labelled.classes else np.sqrt(squared))


def _helps(trial: Trial, name: str, mended: pd.Series) -> bool | None:
    """Whether the outcomes show the mended column to be clearly better, or clearly worse."""
    before, after = (
        _losses(each.labelled) for each in (trial, _with_columns(trial, {name: mended}))
    )
    gains = np.bincount(trial.clusters.of_prediction, before - after)
    error = gains.std(ddof=1) * np.sqrt(len(gains)) if len(gains) > 1 else math.inf
    return bool(gains.sum() > 0) if abs(gains.sum()) > _CLEAR * error else None


def _target_faults(
    rows: LaterRows, old: Table, is_unknown: Mask, trial: Trial | None
) -> list[Fault]:
    name, column = old.target, rows.frame[old.target]
    if is_unknown.any():
        words = (
            f"has a label that training never had, in {count(int(is_unknown.sum()), 'row')}, "
            "which were left out"
        )
        return [Fault(name, words, is_unknown.mean() > 0.01)]
    if unread := rows.unread.get(name):
        words = (
            f"has {count(unread, 'cell')} that cannot be read as in training, which were left out"
        )
        return [Fault(name, words, unread > 0.01 * len(column), detail=rows.faults.get(name, ""))]
    change = None if old.classes or not trial else change_in(column, profile_of(old.frame[name]))
    # Outcomes may really grow by half, but hardly without the features or by such a factor.
    if (
        trial
        and change
        and change.is_sure
        and abs(np.log(abs(column.mean() / change.undone.mean()))) > 1
    ):
        return [Fault(name, change.words, mended=change.undone)]
    return []


def _cost(fault: Fault, trial: Trial | None, mends: dict[str, pd.Series]) -> str:
    if trial and fault.mended is not None:
        digits, label = _digits(trial), trial.metric.label
        others = {name: each for name, each in mends.items() if name != fault.column}
        alone, mended = (_with_columns(trial, each).observed().value for each in (others, mends))
        digits = digits.finer if digits(alone) == digits(mended) else digits
        return f"By itself, that takes {label} from {digits(mended)} to {digits(alone)}."
    if 0 < fault.weight < 1:
        return f"About {percent(fault.weight)} of the spread of the predictions comes from it."
    return ""


def _digits(trial: Trial) -> Digits:
    return digits_of(trial.scores)


def _flattery(whole: Trial | None, trial: Trial | None) -> str:
    if not whole:
        return ""
    score = f"{whole.metric.label} would read {_digits(whole)(whole.observed().value)}"
    return (
        f"They were left out; with them, {score}."
        if trial
        else f"No other rows are left. On these, {score}."
    )


def _split(trial: Trial, sensitivity: Sensitivity) -> Split | None:
    if len(trial.table) < _FEWEST_TO_EXPLAIN or trial.clusters.count < 5:
        return None
    split = split_of(trial, sensitivity)
    return split if split.overlap > _LEAST_OVERLAP and split.relation.has_interval else None


def _reasons(split: Split, moved: list[MovedColumn], trial: Trial) -> list[Cause]:
    """The parts of the drop that are both clear and large, the larger first."""
    digits, columns = (
        _digits(trial).of_gaps,
        [each.column for each in moved if each.weight > MINDED],
    )
    which = f", most of all in {names(columns[:3])}" if columns else ""
    parts = [
        ("inputs-shifted", split.inputs, columns, f"rows that differ from training{which}"),
        (
            "relation-changed",
            split.relation,
            [],
            "a changed relation: like rows now have other outcomes",
        ),
    ]
    return [
        Cause(
            kind=kind,  # type: ignore[arg-type]
            columns=named,
            message=f"Of the drop of {digits(split.total.estimate)} in {trial.metric.label}, "
            f"{digits(part.estimate)} (likely {digits.span(part.low, part.high)}) comes from "
            f"{words}.",
        )
        for kind, part, named, words in sorted(parts, key=lambda each: -each[1].estimate)
        if part.is_win and part.estimate > _LEAST_PART * split.total.estimate
    ]


def _next_step(trial: Trial, held: bool | None, promised: Range, promises: list[Promise]) -> Step:
    if held is None:
        return "collect more rows"
    if held:
        # The rows are still ranked as well, so a rule that falls short needs another threshold.
        is_short = any(each.held is False for each in promises if each.column is None)
        return "recalibrate" if is_short else "nothing"
    if len(trial.table) < _FEWEST_TO_EXPLAIN:
        return "collect more rows"
    would_hold = has_held(promised, trial.observed(recalibrated(trial)).value, trial.metric.sign)
    return "recalibrate" if would_hold else "retrain"
