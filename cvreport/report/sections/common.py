"""Words, digits and colours that several sections use."""

from collections.abc import Sequence
from typing import TypeVar

from cvreport.findings.digits import Digits
from cvreport.metrics.metric import Metric
from cvreport.plan.schemes import Scheme
from cvreport.report.blocks import Cell
from cvreport.report.charts.chart import GREY, PALETTE
from cvreport.report.charts.intervals import Line
from cvreport.stats.estimates import Estimate, Score
from cvreport.stats.study import Study

_Item = TypeVar("_Item")


def digits_of(study: Study, metric: Metric | None = None) -> Digits:
    score = study.best or study.guessing[study.plan.quoted.name]
    return Digits.suiting(score[metric or study.headline])


def colour_of(study: Study, model: str) -> str:
    models = [recipe.name for recipe in study.plan.recipes if not recipe.is_baseline]
    return PALETTE[models.index(model) % len(PALETTE)] if model in models else GREY


def model_order(study: Study) -> list[str]:
    """Best first, then those without a score, and the baseline last."""
    names = [score.model for score in study.ranked] + [r.name for r in study.plan.recipes]
    return list(dict.fromkeys(names))


def focus(study: Study, scheme: Scheme) -> Score:
    """The model that a strategy's commentary is about."""
    return study.shown(model_order(study)[0], scheme)


def direction(metric: Metric) -> str:
    return f"{'higher' if metric.sign > 0 else 'lower'} is better"


def axis_of(metric: Metric) -> str:
    return f"{metric.label} ({direction(metric)})"


def capital(text: str) -> str:
    return text if "_" in text.partition(" ")[0] else text[:1].upper() + text[1:]


def line_of(
    label: str,
    estimate: Estimate,
    digits: Digits,
    colour: str,
    bold: bool = False,
    hollow: bool = False,
) -> Line:
    ends = (estimate.value, estimate.low, estimate.high)
    return Line(label, *ends, digits(estimate.value), colour, hollow, bold, bool(estimate.doubt))


def cell_of(estimate: Estimate, digits: Digits, strong: bool = False) -> Cell:
    if digits(estimate.low) == digits(estimate.high):
        return Cell(digits(estimate.value), strong=strong)
    mark = " †" if estimate.doubt else ""
    return Cell(digits(estimate.value), digits.span(estimate.low, estimate.high) + mark, strong)


def footnotes(estimates: Sequence[Estimate]) -> str:
    """Why some cells of a table hold less than the others."""
    absent = dict.fromkeys(each.reason for each in estimates if not each.exists)
    bare = dict.fromkeys(each.reason for each in estimates if each.exists and not each.spread)
    notes = [f" n/a: {'; '.join(absent)}."] if absent else []
    notes += [f" No interval where {'; or '.join(bare)}."] if bare else []
    if any(each.doubt for each in estimates):
        notes.append(" † Not a 95% interval: the truth may well be worse.")
    return "".join(notes)


def in_runs(items: Sequence[_Item], most: int) -> list[Sequence[_Item]]:
    """Even runs of columns, each few enough for a phone."""
    runs = -(-len(items) // most)
    size = -(-len(items) // runs) if runs else 1
    return [items[start : start + size] for start in range(0, len(items), size)]
