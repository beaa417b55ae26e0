"""The four answers in order: did it hold, is the file broken, why did it fall, and what next."""

import math

import numpy as np

from cvreport.blocks.digits import Digits
from cvreport.blocks.estimates import digits_of
from cvreport.data.options import DatasetOptions
from cvreport.data.reading.later import LaterRows
from cvreport.data.table import Table
from cvreport.metrics.catalog import METRICS
from cvreport.shipping.inputs import Sensitivity
from cvreport.shipping.model import Model
from cvreport.stats.estimates import Range
from cvreport.stats.scores import Scores
from cvreport.verdict.assessment import Assessment
from cvreport.verdict.verification import Cause, MovedColumn, Promise, Shift, Step, Verification
from cvreport.verification.causes import minded_columns, moved_columns, recalibrated, split_of
from cvreport.verification.inspection import inspect
from cvreport.verification.promises import Trial, has_held, of_decision, of_segments, promised_for
from cvreport.words import names

_FEWEST_TO_EXPLAIN = 100  # rows
_LEAST_PART = 0.3  # of the drop, to be named as a cause
_LEAST_OVERLAP = 0.1


def judge(
    assessment: Assessment,
    model: Model,
    rows: LaterRows,
    options: DatasetOptions,
    doubts: list[str],
) -> Verification:
    scores, name, metric = assessment.scores, model.recipe["name"], assessment.scores.headline
    file = inspect(scores, model, rows, options)
    trial, size = file.trial, len(rows.frame)
    worth = trial.worth(np.arange(len(trial.table))) if trial else size
    sound = [each for each in model.feature_names_in_ if each not in file.unmended]
    sizes = _independent(scores.table), _independent(trial.table) if trial else size
    found = Verification(
        promised=promised_for(assessment, name, worth),
        causes=file.causes,
        model=name,
        metric=metric.name,
        rows=size,
        reason=file.why_unscored,
        moved=moved_columns(
            scores.table.frame, rows.frame.assign(**file.mends), sound, file.sensitivity, sizes
        ),
        cautions=[*doubts, *file.cautions],
        notes=file.notes,
        next_step="mend the file" if file.causes else "collect more rows",
    )
    if trial is None:
        return found
    if not (observed := trial.observed()).exists:
        return found.model_copy(
            update={"reason": f"There is no {metric.label}, as {observed.reason}"}
        )
    held = has_held(found.promised, observed.value, metric.sign)
    promises = [*of_decision(trial), *of_segments(trial)]
    mended, shift = trial.with_columns(file.mends), None
    if (
        not file.unmended
        and has_held(found.promised, mended.observed().value, metric.sign) is False
    ):
        shift = _shift(mended, file.sensitivity)
    scored = {
        "held": held,
        "observed": Range.of(observed),
        "causes": [*file.causes, *(_reasons(shift, found.moved, trial) if shift else [])],
        "rows": len(trial.table),
        "reason": None,
        "mended": mended.observed().value if file.mends else math.nan,
        "promises": promises,
        "shift": shift,
        "next_step": found.next_step
        if file.causes
        else _next_step(trial, held, found.promised, promises),
    }
    return found.model_copy(update=scored)


def _independent(table: Table) -> int:
    """A cautious count, since rows of one group or one stretch of time are alike."""
    if table.groups is not None:
        return int(table.groups.max()) + 1
    return max(1, len(table) // 5) if table.ordered else len(table)


def _shift(trial: Trial, sensitivity: Sensitivity) -> Shift | None:
    if len(trial.table) < _FEWEST_TO_EXPLAIN or trial.clusters.count < 5:
        return None
    metric = trial.metric
    if metric.name not in METRICS:  # a scorer may not take the weights
        metric = METRICS["accuracy" if trial.table.classes else "mae"]
    split = split_of(trial, sensitivity, metric)
    if not (split.overlap > _LEAST_OVERLAP and split.relation.has_interval):
        return None
    return Shift.model_validate(vars(split) | {"metric": metric.name})


def _reasons(shift: Shift, moved: list[MovedColumn], trial: Trial) -> list[Cause]:
    """The parts of the drop that are both clear and large, the larger first."""
    digits = shift_digits(trial.scores, shift)
    columns = minded_columns(moved)
    which = f", most of all in {names(columns[:3])}," if columns else ""
    parts = [
        ("inputs-shifted", shift.inputs, columns, f"Rows that differ from training's{which} cost"),
        (
            "relation-changed",
            shift.relation,
            [],
            "Like rows now have other outcomes. That changed relation costs",
        ),
    ]
    return [
        Cause(
            kind=kind,  # type: ignore[arg-type]
            columns=named,
            message=f"{words} {digits(part.estimate)} in {METRICS[shift.metric].label} (likely "
            f"{digits.span(part.low, part.high)}), where the whole drop is "
            f"{digits(shift.total.estimate)}.",
        )
        for kind, part, named, words in sorted(parts, key=lambda each: -each[1].estimate)
        if part.is_win and part.estimate > _LEAST_PART * shift.total.estimate
    ]


def shift_digits(scores: Scores, shift: Shift) -> Digits:
    if shift.metric == scores.headline.name:
        return digits_of(scores).of_gaps
    return Digits.for_half_width(shift.total.half_width)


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
