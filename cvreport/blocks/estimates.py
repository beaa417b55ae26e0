"""Estimates as cells and lines, with the digits and colours that a whole report shares."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from cvreport.blocks.blocks import Cell
from cvreport.blocks.charts.chart import GREY, PALETTE
from cvreport.blocks.charts.intervals import Line
from cvreport.blocks.digits import Digits
from cvreport.metrics.metric import Metric
from cvreport.splits.resampling import Resampling
from cvreport.stats.comparisons import Difference
from cvreport.stats.estimates import Estimate, ModelScores, Range
from cvreport.stats.scores import Scores
from cvreport.words import code

_Item = TypeVar("_Item")


def digits_of(scores: Scores, metric: Metric | None = None) -> Digits:
    score = scores.best or scores.at_chance[scores.quoted.name]
    return Digits.suiting(score[metric or scores.headline])


def colour_of(scores: Scores, model: str) -> str:
    models = [model.name for model in scores.models]
    return PALETTE[models.index(model) % len(PALETTE)] if model in models else GREY


def model_order(scores: Scores) -> list[str]:
    """Best first, then those without a score, and the baselines last."""
    names = [score.model for score in scores.ranked] + [m.name for m in scores.models]
    names += [m.name for m in (scores.baseline, *scores.other_baselines[::-1])]
    if scores.table.forecast and scores.table.forecast.season == 1:  # it is `naive` once more
        names = [name for name in names if scores.of(name).info.guess != "seasonal_naive"]
    return list(dict.fromkeys(names))


def focus(scores: Scores, resampling: Resampling) -> ModelScores:
    """The model that a strategy's commentary is about."""
    fitted = (name for name in model_order(scores) if not scores.of(name).info.outside)
    return scores.shown(next(fitted), resampling)


def quoted_first(scores: Scores) -> list[Resampling]:
    quoted = scores.quoted
    return sorted(scores.resamplings, key=lambda each: each is not quoted)


def class_name(scores: Scores, label: str | None) -> str:
    """A bare `yes` or `1` means nothing without its column."""
    is_bare = label and (label.lower() in ("yes", "no", "true", "false") or len(label) == 1)
    return code(f"{scores.table.target} = {label}" if is_bare else label)


def direction(metric: Metric) -> str:
    return f"{'higher' if metric.sign > 0 else 'lower'} is better"


def label_of(metric: Metric) -> str:
    return metric.label + (f" in {metric.unit}" if metric.unit else "")


def axis_of(metric: Metric) -> str:
    return f"{label_of(metric)} ({direction(metric)})"


def capital(text: str) -> str:
    return (
        text
        if {"_", "."} & set(text.partition(" ")[0].rstrip("."))
        else text[:1].upper() + text[1:]
    )


def line_of(
    label: str,
    estimate: Estimate,
    digits: Digits,
    colour: str,
    bold: bool = False,
    hollow: bool = False,
) -> Line:
    ends = (estimate.value, estimate.low, estimate.high)
    return Line(label, *ends, digits(estimate.value), colour, hollow, bold)


def cell_of(estimate: Estimate, digits: Digits, strong: bool = False) -> Cell:
    if digits(estimate.low) == digits(estimate.high):
        return Cell(digits(estimate.value), strong=strong)
    mark = " †" if estimate.caveat else ""
    return Cell(digits(estimate.value), digits.span(estimate.low, estimate.high) + mark, strong)


def range_cell(found: Range, words: Callable[[float], str]) -> Cell:
    low, high = words(found.low), words(found.high)
    return Cell(words(found.estimate), "" if low == high else f"{low} to {high}")


def lead_cell(lead: Difference | None, digits: Digits) -> Cell:
    if lead is None:
        return Cell("–")
    if not lead.has_interval:
        return Cell(digits.signed(lead.estimate), "no interval")
    if 0.001 < lead.half_width * 10.0**digits.places < 3:  # two models may be far closer than that
        digits = Digits.for_half_width(lead.half_width, unit=digits.unit)
    reading = ("better" if lead.estimate > 0 else "worse") if lead.clear else "cannot tell apart"
    return Cell(reading, f"{digits.signed(lead.estimate)} ± {digits(lead.half_width)}")


def footnotes(estimates: Sequence[Estimate]) -> str:
    """Why some cells of a table hold less than the others."""
    absent = dict.fromkeys(each.reason for each in estimates if not each.exists)
    bare = dict.fromkeys(each.reason for each in estimates if each.exists and not each.jackknife)
    notes = [f" n/a: {'; '.join(absent)}."] if absent else []
    notes += [f" No interval where {'; or '.join(bare)}."] if bare else []
    if any(each.caveat for each in estimates):
        notes.append(" † Widened on its bad side, for drift or for rare, large errors.")
    return "".join(notes)


def in_runs(items: Sequence[_Item], most: int) -> list[Sequence[_Item]]:
    """Even runs of columns, each few enough for a phone."""
    runs = -(-len(items) // most)
    size = -(-len(items) // runs) if runs else 1
    return [items[start : start + size] for start in range(0, len(items), size)]
