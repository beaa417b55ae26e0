"""Whether the strategies agree, and why not, in words."""

import numpy as np

from cvreport.analyses.strategy_records import Strategies
from cvreport.blocks.blocks import (
    Block,
    Bullets,
    Cell,
    Figure,
    Grid,
    Heading,
    Paragraph,
    folded,
    row,
)
from cvreport.blocks.charts.intervals import IntervalChart, Line
from cvreport.blocks.estimates import (
    axis_of,
    capital,
    cell_of,
    colour_of,
    digits_of,
    focus,
    footnotes,
    in_runs,
    line_of,
    model_order,
    quoted_first,
)
from cvreport.splits.resampling import Resampling, by_priority
from cvreport.splits.structures import STRUCTURES
from cvreport.stats.estimates import ModelScores
from cvreport.stats.scores import Scores
from cvreport.words import code, count, listing, percent

_MOST_LINES = 30
_FEWEST_SPLITS, _FEWEST_TEST_ROWS = 3, 5  # to show how far a single split can land


def outliers(scores: Scores) -> list[Resampling]:
    """Those under which the leading model scores clearly otherwise, furthest first."""
    quoted, digits = focus(scores, scores.quoted)[scores.headline], digits_of(scores)
    own = {each.name: focus(scores, each)[scores.headline] for each in scores.resamplings}
    apart = (
        each
        for each in scores.resamplings
        if own[each.name].lies_apart_from(quoted)
        and digits(own[each.name].value) != digits(quoted.value)
    )
    return sorted(apart, key=lambda each: -abs(own[each.name].value - quoted.value))


def _title(scores: Scores) -> str:
    metric, digits = scores.headline, digits_of(scores)
    quoted = focus(scores, scores.quoted)[metric]
    values = [e.value for each in scores.resamplings if (e := focus(scores, each)[metric]).exists]
    if len(values) < 2:
        verb = "gives a score" if scores.resamplings[1:] else "was run"
        return f"Only {code(scores.quoted.name)} {verb}"
    if apart := outliers(scores):
        name, value = code(apart[0].name), focus(scores, apart[0])[metric].value
        is_flattering = apart[0].leaks and metric.sign * (value - quoted.value) > 0
        verb = "flatters the model" if is_flattering else "disagrees"
        return f"{name} {verb}: {metric.label} {digits(value)}, against {digits(quoted.value)}"
    whose = f" for {code(scores.ranked_fitted[0].model)}" if scores.ranked_fitted[1:] else ""
    if digits(min(values)) == digits(max(values)):
        return f"The strategies agree on {metric.label} {digits(quoted.value)}{whose}"
    verb = "agree within the noise:" if quoted.jackknife else "give"
    return f"The strategies {verb} {metric.label} {digits.span(min(values), max(values))}{whose}"


def blocks(scores: Scores, measured: Strategies) -> list[Block]:
    if not scores.ranked_fitted:
        grids = _side_by_side(scores) if scores.saw_training else []
        return (
            [Heading(f"No model has a score under {code(scores.quoted.name)}"), *grids]
            if grids
            else []
        )
    title, luck = Heading(_title(scores)), _single_split(scores)
    cost, grid = _cost_of_holding_out(scores, measured), _bias_and_variance(scores, measured)
    comments = tuple(_comment(scores, each) for each in quoted_first(scores))
    if len(comments) == 1:
        return [title, Paragraph(" ".join([comments[0], *cost, *luck]))]
    tables, detail = [grid, *_side_by_side(scores)], "Each strategy's bias and variance"
    if outliers(scores):
        return [title, _forest(scores), Bullets((*comments, *cost, *luck)), *folded(detail, tables)]
    return [
        title,
        Paragraph(" ".join([comments[0], *cost, *luck])),
        *folded(detail, [_forest(scores), Bullets(comments[1:]), *tables]),
    ]


def summary(scores: Scores, _: Strategies) -> list[Block]:
    """The other number that a reader may have heard, or that may be the one which applies."""
    if not scores.best or scores.best.info.outside:
        return []
    sentences = {
        "twins": "Trained on copies of its test rows, it scores {}. That applies only if new data "
        "will repeat these rows too.",
        "place": "The quote is for a new area. Between places that it has seen, it scores {}. "
        "Which of the two will it predict?",
        "areas": (
            "The quote is for places between those that it has seen. In a new area, it scores {}."
        ),
    }
    asked = {
        each.leaks[0] if each.leaks else "areas": each
        for each in by_priority(scores.resamplings)[::-1]
        if len(each.leaks) + (each.kind == "other areas") == 1
        and (each.leaks != ("twins",) or _shown_gap(scores, each) > 0)
    }

    def value(resampling: Resampling) -> str:
        return digits_of(scores)(focus(scores, resampling)[scores.headline].value)

    said = [
        sentences[kind].format(value(each)) for kind, each in asked.items() if kind in sentences
    ]
    for each in outliers(scores)[:1]:
        if {"group", "time"} & set(each.leaks) and _shown_gap(scores, each) > 0:
            how = listing(STRUCTURES[leak].if_ignored for leak in each.leaks)
            said.append(
                f"{code(each.name)} gives a better {value(each)}, but it {how}. Do not count on "
                "that."
            )
    return list(map(Paragraph, said))


def _cost_of_holding_out(scores: Scores, measured: Strategies) -> list[str]:
    cost = next(each for each in measured.strategies if each.name == scores.quoted.name).pessimism
    digits, label = digits_of(scores).finer.of_gaps, scores.headline.label
    if not cost or not cost.is_win or digits(cost.estimate) == digits(0):
        return []
    return [
        f"Trained on all rows, the model may do better by {digits(cost.estimate)} in {label}, "
        "going "
        "by its learning curve. The quote does not count on that."
    ]


def _forest(scores: Scores) -> Figure:
    resamplings, metric, digits = scores.resamplings, scores.headline, digits_of(scores)
    shown = scores.ranked_fitted[: max(1, _MOST_LINES // (len(resamplings) + 1))]
    lines = []
    for model in (score.model for score in shown):
        colour = colour_of(scores, model)
        lines.append(Line(model, colour=colour, bold=True))
        for resampling in resamplings:
            estimate = scores.of(model, resampling)[metric]
            lines.append(
                line_of(
                    resampling.name,
                    estimate,
                    digits,
                    colour,
                    resampling is scores.quoted,
                    bool(resampling.leaks),
                )
            )
    values = [focus(scores, resampling)[metric].value for resampling in resamplings]
    low, high = digits(np.nanmin(values)), digits(np.nanmax(values))
    spread = (
        f"{low} under every strategy"
        if low == high
        else f"from {digits.span(np.nanmin(values), np.nanmax(values))}, depending on the strategy"
    )
    finding = f"{code(shown[0].model)} scores {spread}."
    caption = f"{finding} The strategy in bold is the one to quote."
    if any(each.leaks for each in resamplings):
        caption += " Hollow points leak."
    if others := len(scores.ranked_fitted) - len(shown):
        caption += f" A table below adds the other {count(others, 'model')}."
    alt = f"{capital(metric.label)} of each model under each strategy. {finding}"
    return Figure("strategies", IntervalChart(tuple(lines), axis_of(metric)), caption, alt)


def _shown_gap(scores: Scores, resampling: Resampling) -> float:
    """The optimism, as the difference of the two scores once they are rounded."""
    places, metric = digits_of(scores).places, scores.headline
    own, quoted = (
        round(focus(scores, s)[metric].value, places) for s in (resampling, scores.quoted)
    )
    return metric.sign * (own - quoted)


def _comment(scores: Scores, resampling: Resampling) -> str:
    metric, digits, table = scores.headline, digits_of(scores), scores.table
    best = scores.ranked_fitted[0]
    own, quoted = focus(scores, resampling)[metric], best[metric]
    if not own.exists:
        return f"{code(resampling.name)} gives no score: {own.reason}."
    start = f"{code(resampling.name)} gives {digits(own.value)}"
    tested = focus(scores, resampling).clusters.distinct_rows
    trained = percent(resampling.splits.distinct_train_sizes.mean() / len(table))
    if resampling is scores.quoted:
        covered = (
            "every row" if tested == len(table) else f"{percent(tested / len(table))} of the rows"
        )
        best_of = ", and suits the data best" if scores.resamplings[1:] else ""
        return (
            f"{start}{best_of}. It tests {covered}, and an average fit trains on "
            f"{trained} of the table."
        )
    gap = _shown_gap(scores, resampling)
    against = (
        f"which is {digits.of_gaps(abs(gap))} {'better' if gap > 0 else 'worse'}"
        if gap
        else "the same"
    )
    if resampling.leaks:
        effect = (
            "so do not count on that gain" if gap > 0 else "though here that does not flatter it"
        )
        how = listing(STRUCTURES[leak].if_ignored for leak in resampling.leaks)
        return f"{start}, {against}. It {how}, {effect}."
    causes = []
    if resampling.on_sorted_rows:
        causes.append(f"cuts sorted rows in {table.order}")
    if tested < 0.6 * best.clusters.distinct_rows:
        causes.append(f"tests only {percent(tested / len(table))} of the rows")
    if (
        resampling.splits.distinct_train_sizes.mean()
        < 0.8 * scores.quoted.splits.distinct_train_sizes.mean()
    ):
        causes.append(f"trains on only {trained} of the rows")
    if resampling.kind == "other areas":
        causes.append("tests only new areas")
    if resampling.whole_groups and not scores.quoted.whole_groups:
        causes.append("tests only new groups")
    if own.averaged != quoted.averaged:
        causes.append(
            "ranks within folds"
            if own.averaged
            else "must rank scores from different fits together"
        )
    if resampling.splits.drawn:
        causes = [f"trains on only {trained} of the rows, some of them several times"]
    noise = ""
    if quoted.jackknife and gap:
        noise = (
            ", beyond the noise"
            if any(resampling is each for each in outliers(scores))
            else ", within the noise"
        )
    sentence = f"{start}, {against}{noise}."
    return f"{sentence} It {listing(causes)}." if causes else sentence


def _single_split(scores: Scores) -> list[str]:
    """From the leak-free splits that most resemble one train/test split."""

    def unlikeness(each: ModelScores) -> tuple[float, int]:
        splits = each.resampling.splits
        shares = np.array([splits.test.sizes.mean(), splits.train_sizes.mean()]) / splits.table_rows
        return round(float(np.abs(shares - [0.2, 0.8]).sum()), 1), -len(splits)

    usable = [
        score
        for each in scores.resamplings
        if not (
            each.leaks
            or each.on_sorted_rows
            or each.splits.drawn
            or each.kind == "other areas"
            or each.splits.test.sizes.mean() < _FEWEST_TEST_ROWS
        )
        and np.isfinite((score := focus(scores, each))[scores.headline].folds).sum()
        >= _FEWEST_SPLITS
    ]
    if not usable:
        return []
    score = min(usable, key=unlikeness)
    digits, folds = digits_of(scores), score[scores.headline].folds
    scored = folds[~np.isnan(folds)]
    why = (
        "depending on its fold"
        if score.resampling.kind == "predefined"
        else "by the luck of the draw"
    )
    if score.resampling.forward or score.clusters.noun != "row":
        noun = score.clusters.noun
        why = f"depending on the {noun}{'' if score.resampling.forward else 's'} that it tested"
    text = (
        f"A single train/test split could have given {code(score.model)} anything from "
        f""
        f"{digits.span(scored.min(), scored.max())}, {why}. That is the range over "
        f"{count(len(scored), 'split')} of "
        f"{code(score.resampling.name)}, with about "
        f"{score.resampling.splits.test.sizes.mean():,.0f} test rows each."
    )
    return [text]


def _bias_and_variance(scores: Scores, measured: Strategies) -> Grid:
    """Without the columns that would say nothing."""
    metric, digits, found = scores.headline, digits_of(scores).finer.of_gaps, measured.strategies
    columns = {
        "Strategy": [
            Cell(e.name, f"trains on {percent(e.train_rows / len(scores.table))}") for e in found
        ]
    }
    caption = f"The figures are in the {metric.label} of {code(scores.ranked_fitted[0].model)}."
    costs = [each.pessimism for each in found if each.pessimism and each.pessimism.has_interval]
    if any(each.clear for each in costs):
        if any(each.estimate < 0 for each in costs):
            caption += " A cost below 0 means that fewer training rows did better."
        columns["Cost of less training"] = [
            Cell(digits(cost.estimate), digits.span(cost.low, cost.high))
            if (cost := each.pessimism)
            else Cell("–")
            for each in found
        ]
    elif costs:
        most = digits(max(each.high for each in costs))
        caption += f" Training on part of the rows has no clear cost: it is likely {most} at most."
    if any(each.leaks for each in found):
        columns["Gain from a leak"] = [
            Cell(digits.signed(each.optimism) if each.leaks else "no leak") for each in found
        ]
    columns["Width of its interval"] = [Cell(digits(each.interval_width)) for each in found]
    if any(each.seed_movement >= 0 for each in found):
        columns["Moves with the seed"] = [
            Cell(f"±{digits(each.seed_movement)}" if each.seed_movement >= 0 else "not repeated")
            for each in found
        ]
    return Grid(caption, tuple(columns), tuple(zip(*columns.values(), strict=True)))


def _side_by_side(scores: Scores) -> list[Block]:
    metric, digits, grids = scores.headline, digits_of(scores), []
    for resamplings in in_runs(scores.resamplings, 4) if len(scores.resamplings) > 1 else ():
        estimates = {
            m: [scores.shown(m, s)[metric] for s in resamplings]
            for m in model_order(scores)
            if not scores.of(m).info.outside
        }
        rows = tuple(
            row(
                model,
                *(
                    cell_of(e, digits, s is scores.quoted)
                    for e, s in zip(found, resamplings, strict=True)
                ),
            )
            for model, found in estimates.items()
        )
        notes = footnotes([each for found in estimates.values() for each in found])
        head = ("Model", *(f"{r.name} (leaks)" if r.leaks else r.name for r in resamplings))
        grids.append(
            Grid(
                f"{capital(axis_of(metric))} of every model, with its interval.{notes}", head, rows
            )
        )
    return [*grids]
