"""The models side by side: every metric, and paired differences."""

from cvreport.analyses.analysis import Analysis
from cvreport.blocks.blocks import Block, Cell, Grid, Heading, Paragraph, row
from cvreport.blocks.estimates import (
    capital,
    cell_of,
    digits_of,
    footnotes,
    in_runs,
    label_of,
    lead_cell,
    model_order,
)
from cvreport.metrics.metric import Metric
from cvreport.records import Record
from cvreport.stats.comparisons import Difference
from cvreport.stats.estimates import ModelScores, Range
from cvreport.stats.scores import Scores
from cvreport.words import code, names

_FAR_LESS = 0.75


class Comparison(Record):
    model: str
    over_baseline: Difference
    """Its lead over the baseline."""
    behind_best: Difference | None
    """The best model's lead over it. Null for the best."""


class Comparisons(Record):
    comparisons: list[Comparison]
    """Paired differences under the quoted strategy."""
    baseline_at_chance: dict[str, dict[str, Range]] = {}
    """By strategy and metric, as shown where leaving rows out turns the baseline against them."""


def _measure(scores: Scores) -> Comparisons:
    each = [
        Comparison(model=model, over_baseline=skill, behind_best=scores.leads.get(model))
        for model, skill in scores.skills.items()
    ]
    at_chance = {
        name: {metric: Range.of(estimate) for metric, estimate in shown.estimates.items()}
        for name, shown in scores.at_chance.items()
        if shown.held_out is not scores.held_out[scores.baseline.name, name]
    }
    return Comparisons(comparisons=each, baseline_at_chance=at_chance)


def _blocks(scores: Scores, measured: Comparisons) -> list[Block]:
    grids: list[Block] = []
    shown = [scores.shown(model, scores.quoted) for model in model_order(scores)]
    under = f" under {code(scores.quoted.name)}" if scores.saw_training else ""
    for metrics in in_runs(scores.metrics, 4):
        rows = tuple(row(s.model, *(_cell(scores, s, m) for m in metrics)) for s in shown)
        notes = footnotes([score[metric] for score in shown for metric in metrics])
        head = ("Model", *(f"{capital(label_of(m))} {_arrow(m)}" for m in metrics))
        caption = f"Every model{under}, with intervals. Arrows point the better way.{notes}"
        if scores.selection_optimism and scores.headline in metrics:
            caption += " The quote also allows for the luck of picking the best of a tie."
        grids.append(Grid(caption, head, rows))
    differences = [_differences(scores, measured)] if measured.comparisons else []
    return [Heading(_title(scores)), *grids, *differences]


def _title(scores: Scores) -> str:
    if not (best := scores.best):
        return "No model has a score"
    model, skill = code(best.model), scores.skills[best.model]
    if not scores.models:
        return "Only the baseline was run"
    if not skill.has_interval:
        return (
            f"{model} scores best, on too little data to compare"
            if scores.leads
            else f"There is too little data to compare {model} with {scores.baseline.does}"
        )
    if not skill.is_win:
        return f"No model is clearly better than {scores.baseline.does}"
    if tied := scores.tied_with_best:
        return f"{model} scores best, but cannot be told apart from {names(tied, 'or', 3)}"
    return f"{model} is clearly " + (
        "the best model" if scores.leads else f"better than {scores.baseline.does}"
    )


def _cell(scores: Scores, score: ModelScores, metric: Metric) -> Cell:
    if score.info.guess and metric.ideal is not None:  # a constant has no slope but its folds' luck
        return Cell("–")
    return cell_of(score[metric], digits_of(scores, metric).bare)


def _arrow(metric: Metric) -> str:
    if metric.ideal is not None:
        return f"(best at {metric.ideal:g})"
    return "↑" if metric.sign > 0 else "↓"


def _differences(scores: Scores, measured: Comparisons) -> Grid:
    digits, width, rows = digits_of(scores).finer.of_gaps.bare, 3 if scores.leads else 2, []
    for each in measured.comparisons:
        leads = (each.over_baseline, each.behind_best and each.behind_best.scaled(-1))
        rows.append(row(each.model, *(lead_cell(lead, digits) for lead in leads))[:width])
    caption = (
        f"Paired differences of {label_of(scores.headline)} on the same test rows, with intervals; "
        "plus is better."
    )
    if scores.leads:
        caption += " They are widened for making several comparisons."
    return Grid(
        caption,
        ("Model", f"Against {scores.baseline_title}", "Against the best")[:width],
        tuple(rows),
    )


def safer_rival(scores: Scores) -> tuple[str, Metric] | None:
    """A model that ties in the headline, and has far less of another loss."""
    for model in scores.tied_with_best:
        for metric in (each for each in scores.metrics if each.scale == "loss"):
            own, theirs = scores.ranked[0][metric].value, scores.of(model)[metric].value
            if theirs < _FAR_LESS * own:
                return model, metric
    return None


def _summary(scores: Scores, _: Comparisons) -> list[Block]:
    if not (found := safer_rival(scores)):
        return []
    (model, metric), digits = found, digits_of(scores, found[1])
    own, theirs = (digits(each[metric].value) for each in (scores.ranked[0], scores.of(model)))
    text = (
        f"{code(model)} may be the safer choice. It ties in {scores.headline.label}, and its "
        f"{metric.label} is {theirs}, against {own} for {code(scores.ranked[0].model)}."
    )
    return [Paragraph(text)]


ANALYSIS = Analysis(
    record=Comparisons, measure=_measure, section="Models", blocks=_blocks, summary=_summary
)
