"""What drives a model: how much worse it scores with a column shuffled among held-out rows."""

import math

import numpy as np

from cvreport.analyses.analysis import Analysis
from cvreport.blocks.blocks import Block, Figure, Grid, Heading, folded, row
from cvreport.blocks.charts.intervals import IntervalChart, Line
from cvreport.blocks.digits import Digits
from cvreport.blocks.estimates import colour_of, digits_of, range_cell
from cvreport.errors import refusal
from cvreport.evaluation import Evaluation, ExtraSplits, Shuffles
from cvreport.metrics.metric import LabelledPrediction, Metric, Prediction
from cvreport.options import Options
from cvreport.records import Record
from cvreport.splits.inner import few_large_splits
from cvreport.splits.splits import RowSets, Splits
from cvreport.stats.clusters import Clusters, clusters_of
from cvreport.stats.comparisons import paired
from cvreport.stats.estimates import Range, jackknife_of, point_estimate
from cvreport.stats.intervals import Jackknife
from cvreport.stats.related import related_sets
from cvreport.stats.scores import Scores
from cvreport.words import code, listing, names

_KEY = "importance"
_PREDICTED_ROWS = 5000  # for each set of columns, over all splits and repeats
_MOST_REPEATS, _MOST_SETS, _MOST_SHOWN = 30, 60, 10


class ImportanceOptions(Options):
    importance: bool = False
    """Measure how much each model leans on each column, with correlated ones together."""


class Importance(Range):
    """How much worse the verdict's metric gets."""

    model: str
    columns: list[str]


class Importances(Record):
    importance: list[Importance] = []
    """Of each fitted model, largest first."""


def _check_request(design: Evaluation) -> None:
    if design.options.get(_KEY) and not any(model.features for model in design.fitted_models):
        raise refusal("this needs a model that is fitted here on named columns. Remove it.", _KEY)


def _extra_splits(design: Evaluation) -> dict[str, ExtraSplits]:
    if not design.options.get(_KEY):
        return {}
    splits = few_large_splits(design.quoted, design.table, design.seed)
    features = list(
        dict.fromkeys(name for model in design.fitted_models for name in model.features)
    )
    shuffles = Shuffles(
        columns=tuple(related_sets(design.table.frame, features, _MOST_SETS)),
        repeats=int(np.clip(_PREDICTED_ROWS // len(splits.test.rows), 1, _MOST_REPEATS)),
        most_rows=2 * _PREDICTED_ROWS // len(splits),
    )
    return {_KEY: ExtraSplits(splits, shuffles)}


def _measure(scores: Scores) -> Importances:
    wanted = scores.requests.get(_KEY)
    if not wanted or not wanted.shuffles or scores.headline.is_total:
        return Importances()
    each = (_of_model(scores, score.model, wanted.shuffles) for score in scores.ranked_fitted)
    return Importances(importance=[found for some in each for found in some])


def _of_model(scores: Scores, model: str, shuffles: Shuffles) -> list[Importance]:
    held_out, table, metric = scores.extra.get((model, _KEY)), scores.table, scores.headline
    if held_out is None or len(held_out.shuffled) < len(held_out.splits):
        return []
    tests, indices = held_out.splits.test, range(len(held_out.splits))
    places = [shuffles.rows_of(tests.positions(np.array([index]))) for index in indices]
    sizes = np.array([len(each) for each in places])
    untouched = held_out.labelled(table).take(np.concatenate(places))
    assert untouched.rows is not None
    # Each repeat is a test fold of its own.
    splits = Splits(
        len(table), RowSets(untouched.rows, (sizes // shuffles.repeats).repeat(shuffles.repeats))
    )
    clusters = clusters_of(
        untouched.rows, table, scores.quoted if table.ordered else None, scores.seed
    )
    whole, found = _scored(metric, untouched, splits, clusters), []
    features = set(scores.of(model).info.features)
    for at, columns in enumerate(filter(features.intersection, shuffles.columns)):
        pieces = [
            held_out.shuffled[i].take(slice(at * sizes[i], (at + 1) * sizes[i])) for i in indices
        ]
        labelled = LabelledPrediction.of(table, untouched.rows, Prediction.joined(pieces))
        value, jackknife = _scored(metric, labelled, splits, clusters)
        lost = paired(metric.sign * (whole[0] - value), whole[1], jackknife)
        own = [name for name in columns if name in features]
        found.append(
            Importance(
                model=model, columns=own, estimate=lost.estimate, low=lost.low, high=lost.high
            )
        )
    return sorted(found, key=lambda each: -np.nan_to_num(each.estimate, nan=-np.inf))


def _scored(
    metric: Metric, labelled: LabelledPrediction, splits: Splits, clusters: Clusters
) -> tuple[float, Jackknife | None]:
    jackknife = jackknife_of(metric, labelled, clusters)
    return point_estimate(metric, labelled, splits), None if isinstance(
        jackknife, str
    ) else jackknife


def _blocks(scores: Scores, measured: Importances) -> list[Block]:
    if not scores.options.get(_KEY) or not scores.ranked_fitted:
        return []
    model, metric, digits = (
        scores.ranked_fitted[0].model,
        scores.headline,
        digits_of(scores).finer.of_gaps,
    )
    own = [
        each
        for each in measured.importance
        if each.model == model and not math.isnan(each.estimate)
    ]
    if not own:
        return [Heading(f"{code(model)} has no {metric.label} on shuffled columns")]
    clear = [each for each in own if each.low > 0]
    title, finding = f"No column clearly matters to {code(model)} by itself", ""
    if top := clear or [each for each in own if math.isnan(each.low) and each.estimate > 0]:
        together = " together" if top[0].columns[1:] else ""
        title = f"{code(model)} leans most on {names(top[0].columns, most=3)}"
        if top[1:] and top[1].estimate > 0.9 * top[0].estimate:
            title += f"; nearly as much on {names(top[1].columns, most=3)}"
        finding = (
            f"Shuffled{together}, {'they make' if together else 'it makes'} {metric.label} worse "
            f"by {digits(top[0].estimate)}."
        )
    verb = "matters" if len(clear) == 1 else "matter"
    tally = (
        f"Of {len(own):,} columns or sets of related ones, {len(clear):,} clearly {verb}."
        if own[1:]
        else ""
    )
    tally = "Too few rows or groups were tested for intervals." if math.isnan(own[0].low) else tally
    caveat = "That is what the model uses, and not what causes the outcome." if top else ""
    text = " ".join(filter(None, [finding, tally, caveat]))
    shown = own[:_MOST_SHOWN]
    lines = tuple(
        Line(
            _label(each),
            each.estimate,
            each.low,
            each.high,
            digits(each.estimate),
            colour_of(scores, model),
            not each.low > 0,
        )
        for each in shown
    )
    chart = IntervalChart(lines, f"how much worse {metric.label} gets", 0)
    caption = (
        "Each column was shuffled among held-out rows. Bars are intervals; a hollow point may be 0."
    )
    if len(shown) < len(own):
        caption += f" These are the first {len(shown)}."
    alt = f"{title}. " + "; ".join(f"{line.label}: {line.text}" for line in lines)
    return [
        Heading(title),
        Figure("importance", chart, f"{text} {caption}", alt),
        *folded("Columns that were shuffled together", _sets(shown, digits)),
    ]


def _label(each: Importance) -> str:
    return each.columns[0] + (f" (+{len(each.columns) - 1})" if each.columns[1:] else "")


def _sets(shown: list[Importance], digits: Digits) -> list[Block]:
    rows = tuple(
        row(listing(each.columns), range_cell(each, digits)) for each in shown if each.columns[1:]
    )
    return (
        [
            Grid(
                "They are closely related, so one could stand in for another.",
                ("Columns", "Worse by"),
                rows,
            )
        ]
        if rows
        else []
    )


ANALYSIS = Analysis(
    record=Importances,
    measure=_measure,
    section="What drives the model",
    blocks=_blocks,
    options=ImportanceOptions,
    extra_splits=_extra_splits,
    check_request=_check_request,
)
