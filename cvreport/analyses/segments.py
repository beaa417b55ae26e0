"""Where the quoted model fails: its scores in named segments, and in a weak one that it has."""

import math
from dataclasses import dataclass

import numpy as np

from cvreport.analyses import segment_text
from cvreport.analyses.analysis import Analysis
from cvreport.analyses.decision_outcome import outcome_of
from cvreport.analyses.segment_records import Segment, Segments, Weak
from cvreport.analyses.weak_segments import (
    FEWEST_SEARCHED,
    MOST_LEVELS,
    among_named,
    by_search,
    searched_columns,
)
from cvreport.arrays import Floats, Ints, Mask
from cvreport.checks.finding import Answer, Check, CouldNotCheck, Finding
from cvreport.data.bands import FEWEST_ROWS, Bands, bands_of
from cvreport.data.columns import existing_column
from cvreport.data.table import is_text
from cvreport.errors import Problems, refusal
from cvreport.evaluation import Evaluation
from cvreport.metrics.metric import Metric
from cvreport.options import Many, Options, Text
from cvreport.stats.clusters import of_rows
from cvreport.stats.estimates import Estimate, ModelScores, Range, pooled_estimate
from cvreport.stats.scores import Scores
from cvreport.words import code

SECTION = "Where it goes wrong"


class SegmentOptions(Options):
    segments: Many[Text] = []
    """Columns to score the quoted model by. Numbers are cut into bands. The target may be one."""


@dataclass(frozen=True)
class Part:
    column: str
    value: str
    inside: Mask  # of the held-out predictions


def named_columns(design: Evaluation) -> list[str]:
    problems, table, found = Problems(), design.table, []
    for position, given in enumerate(design.options.get("segments", [])):
        with problems.gather("segments", position):
            name = existing_column(given, list(table.frame))
            column, rows = table.frame[name], np.arange(0, len(table), len(table) // 100_000 + 1)
            if name == table.id:
                raise refusal(
                    f"{code(name)} is the `id`, which no report shows. Remove one of them."
                )
            if is_text(column) and (levels := len(column.cat.categories)) > MOST_LEVELS:
                raise refusal(
                    f"{code(name)} has {levels:,} levels (the limit is {MOST_LEVELS}). Choose a "
                    "coarser column."
                )
            if set(bands_of(column, rows).labels) <= {"other values"}:
                raise refusal(f"no part of {code(name)} has {FEWEST_ROWS} rows. Remove it.")
            found.append(name)
    problems.raise_any()
    return list(dict.fromkeys(found))


def _check_request(design: Evaluation) -> None:
    named_columns(design)


def _named_bands(scores: Scores) -> dict[str, Bands]:
    rows = scores.quoted.splits.test.rows
    return {name: bands_of(scores.table.frame[name], rows) for name in named_columns(scores)}


def _parts(column: str, bands: Bands) -> list[Part]:
    return [Part(column, label, bands.of_row == at) for at, label in enumerate(bands.labels)]


def named_parts(scores: Scores) -> list[Part]:
    return [part for each in _named_bands(scores).items() for part in _parts(*each)]


def rows_left_out(scores: Scores) -> dict[str, int]:
    """Of each named column, the rows in levels that are too small even together."""
    rows = scores.quoted.splits.test.rows
    left = {name: len(np.unique(rows[b.of_row < 0])) for name, b in _named_bands(scores).items()}
    return {name: size for name, size in left.items() if size}


def estimate_in(scores: Scores, model: str, inside: Mask, metric: Metric) -> Estimate:
    score, kept = scores.of(model), np.flatnonzero(inside)
    if not len(kept):
        return Estimate(metric, np.zeros(0), np.zeros(0))
    clusters = score.clusters.take(kept, score.held_out.splits.test.rows[kept])
    lost_skill: float | None = scores.lost_skill(model)
    if clusters.noun == "group" and clusters.count == 1 and len(kept) == clusters.distinct_rows:
        # One site, by one model: only its rows' own luck counts.
        clusters, lost_skill = of_rows(len(kept), scores.seed), None
    return pooled_estimate(metric, score.labelled.take(kept), clusters, lost_skill, True)


def _obstacle(scores: Scores) -> str:
    if not (best := scores.best):
        return "no model has a score"
    if best.clusters.distinct_rows < FEWEST_SEARCHED:
        return f"fewer than {FEWEST_SEARCHED} rows were tested"
    if not scores.skills[best.model].estimate > 0:
        return "the model is no better than the baseline overall"
    return "" if searched_columns(scores, best) else "no column can be cut into segments"


def _measure(scores: Scores) -> Segments:
    if not (best := scores.best):
        return Segments()
    named = _named_bands(scores)
    weak, shown = among_named(scores, best, named), dict(named)
    others = [] if _obstacle(scores) else searched_columns(scores, best)
    if found := by_search(scores, best, [name for name in others if name not in named]):
        weak, shown[found[0].column] = [*weak, found[0]], found[1]
    by = {(each.column, each.value): each.by for each in weak}
    flags = _flags(scores, best) if shown else None
    return Segments(
        unsegmented_rows=rows_left_out(scores),
        segments=[
            _segment(
                scores, best, part, bands, column in named, by.get((column, part.value)), flags
            )
            for column, bands in shown.items()
            for part in _parts(column, bands)
            if column in named or (column, part.value) in by
        ],
    )


def _flags(scores: Scores, best: ModelScores) -> tuple[Ints, Floats, Floats] | None:
    """The rows of the held-out positives, how far each is flagged, and their weights."""
    labelled = best.labelled
    if outcome := outcome_of(scores, best.model):
        labelled, is_positive, flags = outcome.labelled, outcome.is_positive, outcome.flags
    elif (positive := scores.table.positive) is not None:
        is_positive, flags = (
            labelled.truth == positive,
            1.0 * (labelled.predicted.value == positive),
        )
    else:
        return None
    assert labelled.rows is not None
    return labelled.rows[is_positive], flags[is_positive], labelled.weights[is_positive]


def _segment(
    scores: Scores,
    best: ModelScores,
    part: Part,
    bands: Bands,
    is_named: bool,
    weak_by: Metric | None,
    flags: tuple[Ints, Floats, Floats] | None,
) -> Segment:
    rows, headline = np.unique(best.held_out.splits.test.rows[part.inside]), scores.headline
    own = {
        m.name: Range.of(estimate_in(scores, best.model, part.inside, m)) for m in scores.metrics
    }
    guess = headline.pooled(
        scores.at_chance[scores.quoted.name].labelled.take(np.flatnonzero(part.inside))
    )
    positives, found = None, math.nan
    if flags:
        is_own = np.isin(flags[0], rows)
        positives, weights = len(np.unique(flags[0][is_own])), flags[2] * is_own
        found = float(flags[1] @ weights / weights.sum()) if weights.any() else math.nan
    return Segment(
        model=best.model,
        column=part.column,
        value=part.value,
        rows=len(rows),
        named=is_named,
        weak=weak_by is not None,
        weakness=_weakness(best, bands, part.value, weak_by) if weak_by else None,
        baseline=0.5 if headline.name == "roc_auc" and not math.isnan(guess) else guess,
        rest=Range.of(estimate_in(scores, best.model, ~part.inside, headline)),
        metrics=own,
        positives=positives,
        found=found,
        **vars(own[headline.name]),
    )


def _weakness(best: ModelScores, bands: Bands, value: str, metric: Metric) -> Weak:
    kept, at = np.flatnonzero(bands.of_row >= 0), bands.labels.index(value)
    labelled, parts = best.labelled.take(kept), bands.of_row[kept]
    each = metric.each(labelled, parts, len(bands.labels))
    sizes = np.bincount(parts, labelled.weights) * ~np.isnan(each) * (np.arange(len(each)) != at)
    elsewhere = np.nan_to_num(each) @ sizes / sizes.sum()
    return Weak(metric=metric.name, label=metric.label, inside=each[at], elsewhere=elsewhere)


def _check(scores: Scores) -> Answer:
    weak = [each for each in ANALYSIS.of(scores).segments if each.weak]
    if not weak and scores.table.forecast and not scores.table.forecast.known:
        return None
    if not weak and (obstacle := _obstacle(scores)):
        return CouldNotCheck(obstacle)
    return [
        Finding(
            "warning",
            segment_text.weak_sentence(scores, each),
            "Do not promise the overall score for those rows; look for what tells them apart.",
            (each.column,),
        )
        for each in weak[:5]
    ]


ANALYSIS: Analysis[Segments] = Analysis(
    record=Segments,
    measure=_measure,
    section=SECTION,
    blocks=segment_text.blocks,
    summary=segment_text.summary,
    checks=[
        Check(
            "weak-segment",
            "No segment that was tried is clearly weaker",
            _check,
            cannot_see="Small segments, and those that take two columns to describe",
        )
    ],
    options=SegmentOptions,
    check_request=_check_request,
)
