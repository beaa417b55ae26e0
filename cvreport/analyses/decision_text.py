"""The decision in rows and money."""

import math
from collections.abc import Callable

import numpy as np

from cvreport.analyses.decision_outcome import INNER_FOLDS, asked_of, outcome_of
from cvreport.analyses.decision_records import DecisionResult, Decisions
from cvreport.analyses.decision_rule import Decision
from cvreport.blocks.blocks import (
    Block,
    Callout,
    Figure,
    Grid,
    Heading,
    Paragraph,
    Tone,
    folded,
    row,
)
from cvreport.blocks.charts.chart import GREY, INK
from cvreport.blocks.charts.curves import DIAGONAL, CurveChart, Series
from cvreport.blocks.digits import Digits
from cvreport.blocks.estimates import capital, class_name, colour_of, lead_cell, range_cell
from cvreport.stats.estimates import Range
from cvreport.stats.scores import Scores
from cvreport.words import code, percent

_PER = 1000  # rows


def _money(scores: Scores, found: DecisionResult) -> Digits:
    """Of `_PER` rows."""
    both = found.profit_per_row, found.profit_acting_on_all
    reaches = [np.fmax((each.high - each.low) / 2, abs(each.estimate) / 500) for each in both]
    half_width = min((float(each) for each in reaches if each > 0), default=0.01)
    return Digits.for_half_width(_PER * half_width, unit=scores.table.unit)


def _per_rows(digits: Digits) -> Callable[[float], str]:
    return lambda value: digits(_PER * value)


def _rows(share: float) -> str:
    return f"{_PER * share:,.0f}" if _PER * share >= 3 else f"{_PER * share:.2g}"


def _share(value: float) -> str:
    if math.isnan(value):
        return "n/a"
    return f"{value:.1%}" if 0.0005 <= min(value, 1 - value) < 0.02 else percent(value)


def _shares(found: Range) -> Callable[[float], str]:
    """With a decimal for all three where one is near 0 or 1."""
    is_fine = any(
        0 < min(each, 1 - each) < 0.02 for each in (found.estimate, found.low, found.high)
    )
    return (lambda value: Digits(1, unit="%")(100 * value)) if is_fine else _share


def _likely(found: Range, words: Callable[[float], str] | None = None) -> str:
    words = words or _shares(found)
    low, high = words(found.low), words(found.high)
    return words(found.estimate) + ("" if low == high else f" (likely {low} to {high})")


def summary(scores: Scores, measured: Decisions) -> list[Block]:
    if not (found := measured.decision) or not (asked := asked_of(scores)):
        return []
    if not (flagged := found.flagged.estimate):
        text = f"For {asked.words}, no threshold of {code(found.model)} is good enough."
        return [Callout("Act on no row.", text, "caution")]
    hits, positive = flagged * found.precision.estimate, class_name(scores, found.positive)
    text = (
        f"Of every {_PER:,} rows that is {_rows(flagged)}, and about {_rows(hits)} of them are "
        f"{positive}: {found.lift.estimate:.1f} times as many as by chance. That finds "
        f"{_likely(found.recall)} of all such rows."
    )
    lines, is_sound = [], found.lift.low > 1
    if weight := scores.table.weight:
        lines.append(f"Every row counts by its {code(weight)}, so these are shares of that.")
    if asked.benefit:
        money, profit = _per_rows(_money(scores, found)), found.profit_per_row
        lines.append(
            f"For every {_PER:,} rows, the profit is "
            f"{_likely(profit, money)}. Acting on all gives "
            f"{money(found.profit_acting_on_all.estimate)}, and on none {money(0)}."
        )
        is_sound &= profit.low > 0 and bool(asked.capacity or found.over_acting_on_all.is_win)
        if asked.aim == "profit" and not found.over_acting_on_all.is_win:
            lines[-1] += " The model is not clearly better than acting on all."
    if asked.aim not in ("capacity", "profit"):
        reached, floor = getattr(found, asked.aim), getattr(asked, asked.aim)
        lines.append(
            f"The rule was set for {asked.words}, and reached {_likely(reached)} on held-out rows."
        )
        is_sound &= reached.estimate >= floor
    lines += filter(None, [_other_winner(found, clear_only=True)])
    top = f"{100 * asked.capacity:g}%" if asked.capacity else _shares(found.flagged)(flagged)
    tone: Tone = "good" if is_sound else "caution"
    lead = "Act on every row." if flagged == 1 else f"Act on the top {top}."
    return [Callout(lead, text, tone, tuple(lines))]


def _other_winner(found: DecisionResult, clear_only: bool = False) -> str:
    others = [each for each in found.models if each.over_quoted and each.over_quoted.estimate > 0]
    if not others:
        return ""
    best, what = max(others, key=lambda each: each.estimate), found.judged_by.partition("_")[0]
    assert best.over_quoted
    if best.over_quoted.clear:
        return f"For this decision the winner changes: {code(best.model)} has clearly more {what}."
    return (
        "" if clear_only else f"{code(best.model)} is slightly ahead in {what}, within the noise."
    )


def blocks(scores: Scores, measured: Decisions) -> list[Block]:
    if not (found := measured.decision) or not (asked := asked_of(scores)):
        return []
    figures = _figures(scores, asked, found) if found.prevalence else []
    rivals = [_rivals(scores, found)] if len(found.models) > 1 else []
    title = "The rule acts on no row"
    if flagged := found.flagged.estimate:
        title = (
            f"Acting on {_shares(found.flagged)(flagged)} of the rows finds "
            f"{_shares(found.recall)(found.recall.estimate)} of those that are "
            f"{class_name(scores, found.positive)}"
        )
    return [
        Heading(title),
        Paragraph(_how(scores, asked, found)),
        _against_all_and_none(scores, asked, found),
        *figures[:1],
        *folded("Other thresholds" + (" and models" if rivals else ""), [*figures[1:], *rivals]),
    ]


def _how(scores: Scores, asked: Decision, found: DecisionResult) -> str:
    outcome = outcome_of(scores, found.model)
    assert outcome
    kind = "probability" if found.on_probability else "decision score"
    folds, is_outside = (
        "each test fold" if outcome.folds.any() else "the test fold",
        scores.of(found.model).info.outside,
    )
    text = f"The rule of {code(found.model)} is set for {asked.words}. "
    if asked.capacity:
        text += f"It takes the top of {'all predictions' if is_outside else folds}."
    elif is_outside:
        text += "Each fifth of its predictions is judged by a threshold chosen on the others."
    else:
        text += (
            f"For {folds}, a threshold was chosen on {INNER_FOLDS} splits of the training "
            "rows alone."
        )
    if len(chosen := {each for each in found.fold_thresholds if math.isfinite(each)}) > 1:
        text += f" They range from {min(chosen):.3g} to {max(chosen):.3g}."
    if math.isfinite(found.threshold):
        text += f" On new rows, act from a {kind} of {found.threshold:.3g} up."
    return text


def _against_all_and_none(scores: Scores, asked: Decision, found: DecisionResult) -> Grid:
    rows = [
        row("Rows flagged", range_cell(found.flagged, _shares(found.flagged)), "100%", "0%"),
        row(
            "Precision",
            range_cell(found.precision, _shares(found.precision)),
            _share(found.prevalence),
            "–",
        ),
        row("Recall", range_cell(found.recall, _shares(found.recall)), "100%", "0%"),
        row("Specificity", range_cell(found.specificity, _shares(found.specificity)), "0%", "100%"),
        row("Lift", range_cell(found.lift, Digits(1)), "1.0", "–"),
    ]
    caption = (
        f"Acting by the rule, on all rows and on none, with intervals. Precision is the share of "
        f"flagged rows that are {class_name(scores, found.positive)}, recall the share of those "
        "that are "
        "flagged, and specificity the share of the others that are left alone."
    )
    if asked.benefit:
        money = _per_rows(_money(scores, found))
        cells = (
            range_cell(each, money) for each in (found.profit_per_row, found.profit_acting_on_all)
        )
        rows.append(row(f"Profit per {_PER:,} rows", *cells, money(0)))
    return Grid(caption, ("Measure", "The rule", "All", "None"), tuple(rows))


def _rivals(scores: Scores, found: DecisionResult) -> Grid:
    what, is_money = capital(found.judged_by), found.judged_by.startswith("profit")
    digits, scale = (_money(scores, found), _PER) if is_money else (Digits(1, unit="%"), 100)
    rows = tuple(
        row(
            each.model,
            range_cell(each, lambda value: digits(scale * value)),
            lead_cell(each.over_quoted and each.over_quoted.scaled(scale), digits),
        )
        for each in found.models
    )
    finding = _other_winner(found) or f"No other model is ahead of {code(found.model)}."
    head = ("Model", f"Profit per {_PER:,} rows" if is_money else what, "Against the quoted model")
    return Grid(f"Each model under its own rule. {finding}", head, rows)


def _figures(scores: Scores, asked: Decision, found: DecisionResult) -> list[Figure]:
    guide: tuple[tuple[float, float], tuple[float, float]]
    curves, colour, model = found.curves, colour_of(scores, found.model), found.model

    def with_rule(x: list[float], y: list[float], at: tuple[float, float]) -> tuple[Series, ...]:
        return Series(model, x, y, colour), Series("the rule", [at[0]], [at[1]], INK, "o")

    flagged, recall = found.flagged.estimate, found.recall.estimate
    chart = CurveChart(
        with_rule(curves.flagged, curves.recall, (flagged, recall)),
        "share of rows flagged",
        "share of positive rows found",
        DIAGONAL,
    )
    at_a_fifth = percent(float(np.interp(0.2, curves.flagged, curves.recall)))
    title, finding = "Gain", f"The top 20% hold {at_a_fifth} of the {code(found.positive)} rows."
    if asked.benefit:
        profits, money = [_PER * each for each in curves.profit_per_row], _money(scores, found)
        at = (flagged, _PER * found.profit_per_row.estimate)
        axis = f"profit per {_PER:,} rows" + (f", {money.unit}" if money.unit else "")
        guide = ((0, 1), (0, profits[-1]))
        chart = CurveChart(with_rule(curves.flagged, profits, at), chart.x_axis, axis, guide)
        most, share = max([*zip(profits, curves.flagged, strict=True), at[::-1]])
        title = "Profit"
        finding = (
            f"In hindsight it peaks at {money(most)}, with {percent(share)} of the rows flagged."
        )
    figures = [
        Figure(
            "gain",
            chart,
            f"{title}. {finding} The dashed line is chance.",
            f"{title} by share flagged. {finding}",
        )
    ]
    at = (recall, found.precision.estimate)
    guide = ((0, 1), (found.prevalence, found.prevalence))
    chart = CurveChart(
        with_rule(curves.recall[1:], curves.precision[1:], at), "recall", "precision", guide
    )
    finding = (
        f"The rule is right in {_shares(found.precision)(at[1])} of its flags."
        if flagged
        else "The rule flags no row."
    )
    caption = f"Precision against recall. {finding}"
    figures.append(Figure("precision", chart, f"{caption} The dashed line is chance.", caption))
    return [*figures, _net_benefit(found, colour)] if curves.probability else figures


def _net_benefit(found: DecisionResult, colour: str) -> Figure:
    chances, own = np.array(found.curves.probability), np.array(found.curves.net_benefit)
    on_all = found.prevalence - (1 - found.prevalence) * chances / (1 - chances)
    shown = on_all > min(own.min(), -found.prevalence / 4)
    series = (
        Series(found.model, chances.tolist(), own.tolist(), colour),
        Series("act on all", chances[shown].tolist(), on_all[shown].tolist(), GREY),
    )
    ahead = own > np.maximum(on_all, 0)
    finding = f"{code(found.model)} is nowhere ahead of acting on all or on none."
    if ahead.any():
        runs = np.split(
            np.flatnonzero(ahead), np.flatnonzero(np.diff(np.flatnonzero(ahead)) > 1) + 1
        )
        low, high = (percent(chances[at]) for at in max(runs, key=len)[[0, -1]])
        finding = (
            f"{code(found.model)} is ahead of acting on all and on none wherever a chance of {low} "
            f"to {high} is worth acting on."
        )
    guide = ((chances[0], chances[-1]), (0, 0))
    chart = CurveChart(series, "chance from which to act", "net benefit per row", guide)
    caption = f"Net benefit: true flags, less false ones at the odds of that chance. {finding}"
    return Figure("net-benefit", chart, f"{caption} The dashed line is acting on none.", caption)
