"""Segments in words and tables."""

import math

import numpy as np

from cvreport.analyses.segment_records import Segment, Segments
from cvreport.blocks.blocks import Block, Cell, Grid, Heading, Panel, Paragraph, folded, row
from cvreport.blocks.digits import Digits
from cvreport.blocks.estimates import capital, digits_of, in_runs, range_cell
from cvreport.metrics.metric import Metric
from cvreport.stats.scores import Scores
from cvreport.words import code, count, listing, names, percent, yaml_flow

_MOST_SHOWN = 12
_FEWEST_MISSED = 10  # positive rows, to say that none is found


def weak_sentence(scores: Scores, segment: Segment) -> str:
    weak = segment.weakness
    assert weak
    listed = next((metric for metric in scores.metrics if metric.name == weak.metric), None)
    unit = scores.table.unit if weak.metric == "mae" else ""
    digits = (
        digits_of(scores, listed)
        if listed
        else Digits.for_half_width(abs(weak.inside - weak.elsewhere) / 5, unit=unit)
    )
    return (
        f"{code(segment.model)} does clearly worse where {code(segment.column)} is "
        f"{code(segment.value)} ({count(segment.rows, 'row')}): {weak.label} "
        f"{digits(weak.inside)}, against a typical {digits(weak.elsewhere)} for its other values."
    )


def _missed(scores: Scores, segments: list[Segment], who: str = "It") -> str:
    """Where the model flags none of many positive rows, however well it ranks them."""
    blind = [s for s in segments if s.found == 0 and (s.positives or 0) >= _FEWEST_MISSED]
    if not blind or not any(each.found > 0 for each in segments):
        return ""
    blind = [each for each in blind if each.column == blind[0].column]
    return (
        f"{who} flags none of the {sum(each.positives or 0 for each in blind):,} positive rows "
        "where "
        f"{code(blind[0].column)} is {names((each.value for each in blind), 'or', 4)}."
    )


def summary(scores: Scores, measured: Segments) -> list[Block]:
    weak = [weak_sentence(scores, each) for each in measured.segments if each.weak]
    text = " ".join(filter(None, [*weak[:1], _missed(scores, measured.segments)]))
    return [Paragraph(text, lead="Not everywhere:")] if text else []


def blocks(scores: Scores, measured: Segments) -> list[Block]:
    if not measured.segments:
        return []
    title = "No listed segment is clearly weaker than the rest"
    if weak := next((each for each in measured.segments if each.weak), None):
        title = f"{code(weak.model)} is weak where {code(weak.column)} is {code(weak.value)}"
    elif missed := _missed(scores, measured.segments, code(measured.segments[0].model)):
        title = missed.removesuffix(".")
    elif {each.column for each in measured.segments} == {scores.table.target}:
        title = f"The score for each part of {code(scores.table.target)}"
    columns = dict.fromkeys(each.column for each in measured.segments)
    return [Heading(title), *(_by_column(scores, measured, column) for column in columns)]


def _by_column(scores: Scores, measured: Segments, column: str) -> Panel:
    segments = [each for each in measured.segments if each.column == column]
    sentences = [_reading(scores, segments)]
    if left := measured.unsegmented_rows.get(column):
        sentences.append(f"Not shown or judged: {count(left, 'row')} in levels too small.")
    if len(segments) > _MOST_SHOWN:
        sentences.append(f"These are the {_MOST_SHOWN} worst of {len(segments)}.")
        segments.sort(
            key=lambda s: (not s.weak, np.nan_to_num(scores.headline.sign * s.estimate, nan=np.inf))
        )
    first, *others = _grids(scores, segments[:_MOST_SHOWN])
    about = [Paragraph(text)] if (text := " ".join(filter(None, sentences))) else []
    return Panel(f"By {code(column)}", (*about, first, *folded("Other metrics", others)))


def _reading(scores: Scores, segments: list[Segment]) -> str:
    assert scores.best
    metric, digits = scores.headline, digits_of(scores)
    if not segments[0].named:
        return (
            f"{weak_sentence(scores, segments[0])} It was found on half of the test rows, and "
            "confirmed on the others. To see every value, add "
            f"{code('segments: ' + yaml_flow([segments[0].column]))}."
        )
    if segments[0].column == scores.table.target:
        return (
            "These rows are picked by their outcome, which no model knows, so none counts as weak."
        )
    weak = [code(each.value) for each in segments if each.weak]
    text = f"It does clearly worse in {listing(weak)}." if weak else ""
    whole, values = (
        scores.best[metric].value,
        [e.estimate for e in segments if not math.isnan(e.estimate)],
    )
    is_relative = metric.name in ("roc_auc", "r2")
    is_under = len(values) > 1 and max(values) < whole and np.mean(values) < scores.best[metric].low
    if is_relative and is_under:
        text += (
            f" Every segment scores under the overall {digits(whole)}, because part of that score "
            "comes from telling the segments apart."
        )
    return f"{text} {_missed(scores, segments)}".strip()


def _digits(scores: Scores, metric: Metric, segments: list[Segment]) -> Digits:
    """The whole's, unless a segment is known more closely, as beside heavy tails."""
    whole = digits_of(scores, metric)
    reach = np.fmin.reduce(
        [s.metrics[metric.name].estimate - s.metrics[metric.name].low for s in segments]
    )
    own = Digits.for_half_width(reach, whole.scale, whole.unit) if reach > 0 else whole
    return own if metric.scale == "loss" and own.places > whole.places else whole


def _grids(scores: Scores, segments: list[Segment]) -> list[Block]:
    headline, digits = scores.headline, _digits(scores, scores.headline, segments)

    def name(each: Segment) -> Cell:
        return Cell(
            each.value + (" (weak)" if each.weak else ""), count(each.rows, "row"), each.weak
        )

    has_flags = segments[0].positives is not None
    rows = tuple(
        row(
            name(each),
            range_cell(each, digits),
            digits(each.baseline),
            digits(each.rest.estimate),
            *(
                [Cell(percent(each.found), f"of {each.positives:,}") if each.found >= 0 else "–"]
                if has_flags
                else []
            ),
        )
        for each in segments
    )
    head = (
        "Segment",
        capital(headline.label),
        capital(scores.baseline_title),
        "Other rows",
        "Positives found",
    )
    caption = (
        f"{code(segments[0].model)} in each segment, with intervals, beside the baseline there and "
        "its own score on all other rows."
    )
    grids: list[Block] = [Grid(caption, head[: len(rows[0])], rows)]
    for metrics in in_runs([each for each in scores.metrics if each is not headline], 4):
        rows = tuple(
            row(
                each.value,
                *(range_cell(each.metrics[m.name], _digits(scores, m, segments)) for m in metrics),
            )
            for each in segments
        )
        own = (
            " They use its own labels, not the decision's rule."
            if scores.options.get("decision")
            else ""
        )
        grids.append(
            Grid(f"Its other scores.{own}", ("Segment", *(capital(m.label) for m in metrics)), rows)
        )
    return grids
