"""Whether identical rows flatter the user's own models, and so must decide the quote."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cvreport.arrays import Floats
from cvreport.audit.duplicates import DUPLICATE_ROWS, MANY, MATERIAL_GAIN
from cvreport.audit.finding import run_checks
from cvreport.fitting.predictions import Predictions
from cvreport.metrics.metric import Outcomes
from cvreport.plan.plan import Plan
from cvreport.plan.schemes import Scheme, quoted_scheme
from cvreport.stats.diagnostics import in_squared_loss
from cvreport.words import code, percent


def settled(plan: Plan, predictions: Mapping[tuple[str, str | int], Predictions]) -> Plan:
    """The plan, less its provision for copies where no model gains from them."""
    table, twins = plan.table, plan.table.twins
    if twins is None:
        return plan
    listed = [
        replace(scheme, leaks=tuple(leak for leak in scheme.leaks if leak != "twins"))
        for scheme in plan.schemes
        if not scheme.added
    ]
    gains = {}
    if any(not scheme.leaks for scheme in listed):
        usual, has_copy = quoted_scheme(listed), np.bincount(twins)[twins] > 1
        for name in (recipe.name for recipe in plan.recipes if not recipe.is_baseline):
            apart, together = (
                _row_losses(plan, s, predictions[name, s.name]) for s in (usual, plan.quoted)
            )
            if (both := ~np.isnan(apart + together)).any():
                saved = (together - apart)[both & has_copy].sum()
                gains[name] = saved / max(together[both].sum(), 1e-300)
    found = replace(plan.duplicates, flatters=True)
    if gains:
        most = max(gains, key=gains.__getitem__)
        flatters = bool(gains[most] > MATERIAL_GAIN)
        measured = (
            f"Training on copies of its test rows hides {percent(gains[most])} of the squared "
            f"error of {code(most)}."
            if flatters
            else f"Keeping them together adds under {percent(MATERIAL_GAIN)} to the squared error "
            "of every model."
        )
        found = replace(found, measured=measured, flatters=flatters)
    checked = [each for each in plan.checked if each.code != DUPLICATE_ROWS.code]
    checked += run_checks([DUPLICATE_ROWS], found, plan.spec.accept)
    plan = replace(plan, checked=tuple(checked))
    if found.flatters:
        return plan
    if found.copies <= MANY * len(table):
        table = replace(table, twins=None)
    return replace(plan, table=table, schemes=tuple(listed), quoted=quoted_scheme(listed))


def _row_losses(plan: Plan, scheme: Scheme, predictions: Predictions) -> Floats:
    """NaN for rows without a prediction."""
    rows, size = scheme.splits.test.rows, len(plan.table)
    if predictions.errors:
        return np.full(size, np.nan)
    outcomes = Outcomes.of(plan.table, rows, predictions.said)
    _, truth, (said,) = in_squared_loss(outcomes)
    losses = np.bincount(rows, ((said - truth) ** 2).sum(1) * outcomes.weights, size)
    tested = np.bincount(rows, minlength=size)
    return np.where(tested > 0, losses / np.maximum(tested, 1), np.nan)
