"""Is the later file broken, what does each fault cost, and which of its rows can be scored?"""

import logging
import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cvreport.arrays import Floats, Mask
from cvreport.blocks.estimates import digits_of
from cvreport.data.options import DatasetOptions
from cvreport.data.reading.later import LaterRows
from cvreport.data.table import Table
from cvreport.errors import Refused
from cvreport.metrics.catalog import METRICS
from cvreport.metrics.metric import LabelledPrediction
from cvreport.shipping.changes import changes_in, far_outside
from cvreport.shipping.inputs import Fault, Sensitivity, find_faults, predicted_by
from cvreport.shipping.model import Model
from cvreport.shipping.profile import profile_of
from cvreport.stats.estimates import in_squared_loss, pooled_estimate
from cvreport.stats.scores import Scores
from cvreport.verdict.verification import Cause
from cvreport.verification.later import later_table, outcomes_of, seen_before
from cvreport.verification.promises import Trial
from cvreport.words import code, count, displayed, percent

_FEWEST_SCORED = 5  # rows
_CLEAR = 2.5  # standard errors


@dataclass(frozen=True, kw_only=True)
class Inspection:
    causes: list[Cause]
    cautions: list[str]  # may be faults, or kept a check from running
    notes: list[str]
    mends: dict[str, pd.Series]
    unmended: list[str]  # broken columns
    sensitivity: Sensitivity
    trial: Trial | None
    why_unscored: str


def inspect(scores: Scores, model: Model, rows: LaterRows, options: DatasetOptions) -> Inspection:
    old, sensitivity = scores.table, Sensitivity(model, rows.frame, model.profiles)
    y, faults = _outcomes(rows, old)
    seen = seen_before(scores, rows, list(model.feature_names_in_), options)
    is_new = ~np.any([np.zeros(len(y), bool), *(each.rows for each in seen)], axis=0)

    def trial_on(kept: Mask) -> Trial | None:
        if len(places := np.flatnonzero(kept & ~np.isnan(y))) < _FEWEST_SCORED:
            return None
        return Trial(scores, model, later_table(old, rows, y, places, options))

    trial, whole = trial_on(is_new), trial_on(np.ones(len(y), bool)) if seen else None
    why = f"The file has under {_FEWEST_SCORED} new rows with an outcome in {code(old.target)}"
    why = f"The file has no column {code(old.target)}" if old.target in rows.absent else why
    try:
        _ = trial.labelled if trial else predicted_by(model, rows.frame[:10_000])
        faults += find_faults(model, rows, sensitivity, lambda mends: _helps(trial, mends))
    except Refused:
        found = [each for each in find_faults(model, rows, sensitivity) if each.is_minded]
        if not found:
            raise
        faults += [replace(each, is_broken=True) for each in found]
        trial, whole, why = None, None, "The model fails on these rows as they are"
    broken = [each for each in faults if each.is_broken]
    for fault in (each for each in broken if each.detail):
        logging.getLogger("cvreport").warning(displayed(f"{code(fault.column)} {fault.detail}"))
    mends = {each.column: each.mended for each in broken if each.mended is not None}
    costs = (f"{each.message} {_cost(each, trial, mends)}".strip() for each in broken)
    causes = [
        Cause(kind="broken-input", columns=[f.column], message=text)
        for f, text in zip(broken, costs, strict=True)
    ]
    for each in seen:
        text = f"{each.words}. {_flattery(whole, trial)}".strip()
        causes.append(Cause(kind="overlap", columns=each.columns, message=text))
    cautions = [each.message for each in faults if each.is_minded and not each.is_broken]
    notes = [*rows.notes, *(each.message for each in faults if not each.is_minded)]
    if 0 < (blank := int(rows.frame[old.target].isna().sum())) < len(y):
        notes.append(f"Left out {count(blank, 'row')} with no outcome in {code(old.target)}.")
    return Inspection(
        causes=causes,
        cautions=[*cautions, *_lost_roles(rows, old), *_turned_labels(trial)],
        notes=notes,
        mends=mends,
        unmended=[each.column for each in broken if each.mended is None],
        sensitivity=sensitivity,
        trial=trial,
        why_unscored=why,
    )


def _outcomes(rows: LaterRows, old: Table) -> tuple[Floats, list[Fault]]:
    """NaN where there is none that can be scored."""
    name, column = old.target, rows.frame[old.target]
    (y, is_odd), what = outcomes_of(column, old), "a label that training never had"
    if not old.classes and "bulk" in (trained := profile_of(old.frame[name])):
        change = next(changes_in(column, trained, profile_of(column)), None)
        # Outcomes may really grow by half, but hardly by such a factor.
        if change and change.is_sure and not (change.undone == column).mean() > 0.5:
            factor = abs(column.mean() / change.undone.mean())
            if 1 / 3 < factor < 3:
                return y, []
            return y, [Fault(name, change.words, mended=change.undone)]
        is_far = far_outside(column, trained).to_numpy()
        what = "one value far outside all of training's"
        is_odd = is_far & (column == column[is_far].mode().max()).to_numpy()
        is_odd &= is_odd.sum() >= 3
    is_broken = is_odd.mean() > (0.01 if old.classes else 0)
    if is_odd.any():
        words = f"has {what}, in {count(int(is_odd.sum()), 'row')}, which were left out"
        return np.where(is_odd, np.nan, y), [Fault(name, words, bool(is_broken))]
    if unread := rows.unread.get(name):
        words = (
            f"has {count(unread, 'cell')} that cannot be read as in training, which were left out"
        )
        return y, [Fault(name, words, unread > 0.01 * len(y), detail=rows.faults.get(name, ""))]
    return y, []


def _lost_roles(rows: LaterRows, old: Table) -> list[str]:
    effects = {
        "group": "groups that training had could not be looked for",
        "time": "rows earlier than the end of training could not be looked for",
        "weight": "every row counts the same, unlike in the promise",
    }
    return [
        f"{code(name)} is absent or unreadable in {percent(share)} of the rows, so "
        f"{effects[role]} there."
        for name, role in old.roles.items()
        if role in effects and (share := float(rows.frame[name].isna().mean()))
    ]


def _turned_labels(trial: Trial | None) -> list[str]:
    if not trial or trial.table.positive is None:
        return []
    auc = pooled_estimate(METRICS["roc_auc"], trial.labelled, trial.clusters, None)
    words = (
        "The model ranks these rows the wrong way round: are the labels of "
        f"{code(trial.table.target)} swapped?"
    )
    return [words] if auc.high < 0.5 else []


def _losses(labelled: LabelledPrediction) -> Floats:
    _, truth, (predicted,) = in_squared_loss(labelled)
    squared: Floats = ((predicted - truth) ** 2).sum(1)
    return labelled.weights * (squared if labelled.classes else np.sqrt(squared))


def _helps(trial: Trial | None, mends: dict[str, pd.Series]) -> bool | None:
    """True where outcomes show mended columns to be clearly better, and False where worse."""
    if trial is None:
        return None
    by_row = _losses(trial.labelled) - _losses(trial.with_columns(mends).labelled)
    gains = np.bincount(trial.clusters.of_prediction, by_row)
    error = gains.std(ddof=1) * np.sqrt(len(gains)) if len(gains) > 1 else math.inf
    return True if gains.sum() > _CLEAR * error else False if gains.sum() < -error else None


def _cost(fault: Fault, trial: Trial | None, mends: dict[str, pd.Series]) -> str:
    if trial and fault.mended is not None:
        digits, label = digits_of(trial.scores), trial.metric.label
        others = {name: each for name, each in mends.items() if name != fault.column}
        alone, mended = (trial.with_columns(each).observed().value for each in (others, mends))
        digits = digits.finer if digits(alone) == digits(mended) else digits
        return f"By itself, that takes {label} from {digits(mended)} to {digits(alone)}."
    if 0 < fault.weight < 1:
        return f"About {percent(fault.weight)} of the spread of the predictions comes from it."
    return ""


def _flattery(whole: Trial | None, trial: Trial | None) -> str:
    if not whole:
        return ""
    score = f"{whole.metric.label} would read {digits_of(whole.scores)(whole.observed().value)}"
    return (
        f"They were left out; with them, {score}."
        if trial
        else f"No other rows are left. On these, {score}."
    )
