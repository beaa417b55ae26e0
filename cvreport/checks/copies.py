"""Whether identical rows flatter the user's own models, and so must decide the quote."""

from dataclasses import replace

import numpy as np

from cvreport.arrays import Floats
from cvreport.checks.audit import Audit
from cvreport.checks.duplicates import DUPLICATE_ROWS, MANY, MATERIAL_GAIN
from cvreport.checks.finding import run_checks
from cvreport.data.table import Table
from cvreport.evaluation import Evaluation, HeldOut
from cvreport.splits.resampling import quoted_resampling
from cvreport.stats.estimates import in_squared_loss
from cvreport.words import code, percent


def settle_copies(evaluation: Evaluation, audit: Audit) -> tuple[Evaluation, Audit]:
    """If no model gains from copies, drop the splits that were added to keep them together."""
    table = evaluation.table
    if (copies := table.duplicate_groups) is None:
        return evaluation, audit
    listed = tuple(
        replace(each, leaks=tuple(leak for leak in each.leaks if leak != "twins"))
        for each in evaluation.resamplings
        if not each.added
    )
    gains = {}
    if any(not each.leaks for each in listed):
        has_copy = np.bincount(copies)[copies] > 1
        both = (quoted_resampling(listed), evaluation.quoted)
        for name in (model.name for model in evaluation.fitted_models):
            apart, together = (_row_losses(table, evaluation.held_out[name, r.name]) for r in both)
            if (tested := ~np.isnan(apart + together)).any():
                saved = (together - apart)[tested & has_copy].sum()
                gains[name] = float(saved / max(together[tested].sum(), 1e-300))
    found = replace(audit.duplicates, flatters=True)
    if gains:
        most = max(gains, key=gains.__getitem__)
        flatters = gains[most] > MATERIAL_GAIN
        measured = (
            f"Training on copies of its test rows hides {percent(gains[most])} of the squared "
            f"error of {code(most)}."
            if flatters
            else f"Keeping them together adds under {percent(MATERIAL_GAIN)} to the squared error "
            "of every model."
        )
        found = replace(found, measured=measured, flatters=flatters)
    (settled,) = run_checks([DUPLICATE_ROWS], found, audit.accept)
    checked = (settled if each.code == settled.code else each for each in audit.checked)
    if not found.flatters:
        table = table if found.copies > MANY * len(table) else replace(table, duplicate_groups=None)
        evaluation = replace(evaluation, table=table, resamplings=listed)
    return evaluation, replace(audit, checked=tuple(checked))


def _row_losses(table: Table, held_out: HeldOut) -> Floats:
    """NaN for rows without a prediction."""
    rows, labelled = held_out.splits.test.rows, held_out.labelled(table)
    if held_out.errors:
        return np.full(len(table), np.nan)
    _, truth, (predicted,) = in_squared_loss(labelled)
    losses = np.bincount(rows, ((predicted - truth) ** 2).sum(1) * labelled.weights, len(table))
    tested = np.bincount(rows, minlength=len(table))
    return np.where(tested > 0, losses / np.maximum(tested, 1), np.nan)
