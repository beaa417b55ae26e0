"""A numeric target's errors by band, and a range for a single prediction."""

import math

import numpy as np

from cvreport.analyses.analysis import Analysis
from cvreport.analyses.segments import SECTION
from cvreport.arrays import Floats, Ints
from cvreport.blocks.blocks import Block, Cell, Grid, Heading, Paragraph, folded, row
from cvreport.blocks.digits import Digits
from cvreport.data.bands import bands_of
from cvreport.metrics.metric import LabelledPrediction
from cvreport.records import Real, Record
from cvreport.stats.estimates import ModelScores
from cvreport.stats.ranges import LEVEL, RangeRule, range_rule
from cvreport.stats.scores import Scores
from cvreport.words import code, count, percent

_FEWEST_ROWS, _MOST_ROWS = 60, 100_000
_PARTS = 5


class ErrorBand(Record):
    of: str
    """`prediction` or `target`."""
    value: str
    rows: int
    mae: Real
    bias: Real
    """The mean of the prediction minus the truth."""
    width: Real
    """Of the range, on average."""
    coverage: Real


class PredictionRange(Record):
    model: str
    level: Real
    coverage: Real
    """On rows that played no part in setting their range."""
    rule: RangeRule
    """From all held-out predictions, for the final model."""
    bands: list[ErrorBand]
    examples: list[Real] = []
    """A low and a high prediction."""
    example_ranges: list[list[Real]] = []


class Ranges(Record):
    prediction_range: PredictionRange | None = None


def _some(score: ModelScores) -> Ints:
    return np.arange(0, len(score.labelled), len(score.labelled) // _MOST_ROWS + 1)


def _rule(scores: Scores, labelled: LabelledPrediction) -> RangeRule:
    assert labelled.rows is not None
    return range_rule(
        labelled, len(np.unique(labelled.rows)), 0 if scores.table.y.min() >= 0 else math.nan
    )


def rule_of(scores: Scores, model: str) -> RangeRule | None:
    score = scores.of(model)
    if scores.table.classes or scores.table.forecast or score.clusters.distinct_rows < _FEWEST_ROWS:
        return None
    return _rule(scores, score.labelled.take(_some(score)))


def _measure(scores: Scores) -> Ranges:
    import pandas as pd

    if not (best := scores.best) or not (rule := rule_of(scores, best.model)):
        return Ranges()
    labelled, units = best.labelled.take(_some(best)), best.clusters.of_prediction[_some(best)]
    parts = units * _PARTS // best.clusters.count if best.clusters.in_time else units % _PARTS
    predicted, truth, weights = labelled.predicted.value, labelled.truth, labelled.weights
    low, high = np.full((2, len(truth)), np.nan)
    for part in np.unique(parts):
        others = np.flatnonzero(parts < part if best.resampling.forward else parts != part)
        if weights[others].any():
            own = parts == part
            low[own], high[own] = _rule(scores, labelled.take(others)).around(predicted[own])
    is_held = np.where(np.isnan(low), np.nan, (low <= truth) & (truth <= high))

    def mean(values: Floats, inside: Floats) -> float:
        counted = weights * inside * ~np.isnan(values)
        return float(np.nan_to_num(values) @ counted / counted.sum()) if counted.any() else math.nan

    assert labelled.rows is not None
    rows, bands = labelled.rows, []
    # A row that is tested several times stays in one band.
    by_row = np.bincount(rows, predicted) / np.maximum(np.bincount(rows), 1)
    for of, values in (("prediction", by_row), ("target", scores.table.y)):
        cut = bands_of(pd.Series(values), rows)
        for at, label in enumerate(cut.labels):
            inside = cut.of_row == at
            measures = np.abs(predicted - truth), predicted - truth, high - low, is_held
            mae, bias, width, coverage = (mean(each, inside) for each in measures)
            size = len(np.unique(rows[inside]))
            bands.append(
                ErrorBand(
                    of=of,
                    value=label,
                    rows=size,
                    mae=mae,
                    bias=bias,
                    width=width,
                    coverage=coverage,
                )
            )
    examples = np.quantile(predicted, [0.1, 0.9]).round(_digits(scores, bands).places)
    found = PredictionRange(
        model=best.model,
        level=LEVEL,
        coverage=mean(is_held, np.ones(len(rows))),
        rule=rule,
        bands=bands,
        examples=examples.tolist(),
        example_ranges=np.transpose(rule.around(examples)).tolist(),
    )
    return Ranges(prediction_range=found)


def _digits(scores: Scores, bands: list[ErrorBand]) -> Digits:
    least = min((each.mae for each in bands), default=0)
    return Digits.for_half_width(least / 10, unit=scores.table.unit)


def _share(value: float) -> str:
    return "n/a" if math.isnan(value) else percent(value)


def _blocks(scores: Scores, measured: Ranges) -> list[Block]:
    if not (found := measured.prediction_range) or not scores.best or not found.bands:
        return []
    digits = _digits(scores, found.bands)
    when = [
        f"predicts {digits(each)}, expect {digits.span(*ends)}"
        for each, ends in zip(found.examples, found.example_ranges, strict=True)
    ]
    text = (
        f"When it {when[0]}; when it {when[1]}. Such a range is meant to hold "
        f"{percent(found.level)} of the time"
    )
    others = "earlier" if scores.quoted.forward else "other"
    text += (
        "."
        if math.isnan(found.coverage)
        else (
            f". Ranges made in the same way from {others} rows alone held "
            f"{percent(found.coverage)}."
        )
    )
    captions = {
        "prediction": "By band of the prediction. Bias is the prediction minus the truth, on "
        f"average. The ranges here were set from {others} rows alone.",
        "target": f"By band of the true {code(scores.table.target)}. These rows are picked by "
        "their outcome, so even a sound model looks biased at both ends.",
    }
    by_prediction = [each for each in found.bands if each.of == "prediction"]
    worst = max(by_prediction or found.bands, key=lambda each: each.mae)
    title = (
        f"{code(found.model)} errs most where it predicts {worst.value}: by {digits(worst.mae)} on "
        "average"
    )
    if all(abs(each.bias) > each.mae / 2 and each.bias * worst.bias > 0 for each in found.bands):
        title = (
            f"{code(found.model)} predicts too {'high' if worst.bias > 0 else 'low'} in every band"
        )
    elif len(by_prediction) < 2:
        title = f"{code(found.model)} errs by {digits(worst.mae)} on average"
    blocks: list[Block] = []
    for of, caption in captions.items():
        rows = tuple(
            row(
                Cell(b.value, count(b.rows, "row")),
                digits(b.mae),
                digits.signed(b.bias),
                digits(b.width),
                _share(b.coverage),
            )
            for b in found.bands
            if b.of == of
        )
        head = (
            "Predicted" if of == "prediction" else "True",
            "MAE",
            "Bias",
            "Range width",
            "Range held",
        )
        blocks += [Grid(caption, head, rows)] if rows else []
    return [Heading(title), Paragraph(text), *folded("Errors by band", blocks)]


ANALYSIS = Analysis(record=Ranges, measure=_measure, section=SECTION, blocks=_blocks)
