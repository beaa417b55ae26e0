"""Where the best model goes wrong: its confusions, ROC curve or residuals."""

import numpy as np

from cvreport.analyses.analysis import Analysis
from cvreport.blocks.blocks import Block, Cell, Figure, Grid, Heading, row
from cvreport.blocks.charts.curves import DIAGONAL, MOST_CURVES, CurveChart, Series
from cvreport.blocks.digits import Digits
from cvreport.blocks.estimates import colour_of
from cvreport.metrics.catalog import METRICS
from cvreport.metrics.ranking import class_scores
from cvreport.records import Real, Record
from cvreport.stats.bins import bin_means, bins_of
from cvreport.stats.estimates import ModelScores
from cvreport.stats.scores import Scores
from cvreport.words import code, percent

_MOST_MATRIX_CLASSES = 5
_MOST_CLASS_ROWS = 20
_FEWEST_ROWS = 30
_ROC_POINTS = 150


class RocCurve(Record):
    model: str
    false_positive_rate: list[Real]
    true_positive_rate: list[Real]


class Residuals(Record):
    """Truth minus prediction, in bins of the prediction."""

    predicted: list[Real]
    percentiles: list[list[Real]]
    """The 10th, 50th and 90th, each for every bin."""
    overall: list[Real]
    """The 10th and 90th of all rows."""


class Errors(Record):
    confusion: list[list[Real]] = []
    """Of the best model: true classes by predicted ones."""
    roc_curves: list[RocCurve] = []
    residuals: Residuals | None = None


def _measure(scores: Scores) -> Errors:
    if (best := scores.best) is None:
        return Errors()
    labelled, is_enough = best.labelled, best.clusters.distinct_rows >= _FEWEST_ROWS
    if not (size := labelled.classes):
        return Errors(residuals=_residuals(best) if is_enough else None)
    cells = labelled.truth * size + labelled.predicted.value
    counts = np.bincount(cells, labelled.weights, size * size).reshape(size, size)
    ranking = [s for s in scores.ranked if not METRICS["roc_auc"].obstacle(s.labelled.predicted)]
    has_curves = is_enough and labelled.positive is not None and np.ptp(labelled.truth)
    curves = list(map(_roc_curve, ranking[:MOST_CURVES])) if has_curves else []
    return Errors(confusion=counts.astype(float).tolist(), roc_curves=curves)


def _roc_curve(score: ModelScores) -> RocCurve:
    from sklearn.metrics import roc_curve  # not when a spec is read

    labelled = score.labelled
    assert labelled.positive is not None
    false, true, _ = roc_curve(
        labelled.truth == labelled.positive,
        class_scores(labelled, labelled.positive),
        sample_weight=labelled.weights,
        drop_intermediate=False,
    )
    places = np.searchsorted(false + true, np.linspace(0, 2, _ROC_POINTS))
    kept = np.unique(places.clip(0, len(false) - 1))
    return RocCurve(
        model=score.model,
        false_positive_rate=false[kept].tolist(),
        true_positive_rate=true[kept].tolist(),
    )


def _residuals(best: ModelScores) -> Residuals:
    predicted = best.labelled.predicted.value
    bins, errors = bins_of(predicted, best.clusters.distinct_rows), best.labelled.truth - predicted
    spread = [np.quantile(errors[bins == each], [0.1, 0.5, 0.9]) for each in range(bins.max() + 1)]
    return Residuals(
        predicted=bin_means(predicted, bins, np.ones(len(bins))).tolist(),
        percentiles=np.transpose(spread).tolist(),
        overall=np.quantile(errors, [0.1, 0.9]).tolist(),
    )


def _blocks(scores: Scores, measured: Errors) -> list[Block]:
    blocks: list[Block] = []
    if scores.best and measured.confusion:
        blocks.append(_confusion_grid(scores, scores.best, measured.confusion))
    if measured.roc_curves:
        blocks.append(_roc_figure(scores, measured.roc_curves))
    if scores.best and measured.residuals:
        blocks.append(_residual_figure(scores, scores.best.model, measured.residuals))
    return [Heading("Held-out predictions"), *blocks] if blocks else []


def _confusion_grid(scores: Scores, best: ModelScores, confusion: list[list[float]]) -> Grid:
    classes, counts = scores.table.classes, np.array(confusion)
    tested = np.flatnonzero(counts.sum(1)).tolist()
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1e-300)
    hardest = sorted(tested, key=lambda label: shares[label, label])
    finding = f"{code(best.model)} made no mistake."
    if (found := shares[hardest[0], hardest[0]]) < 1:
        worst = code(classes[hardest[0]])
        finding = f"{code(best.model)} does worst on {worst}, and finds {percent(found)} of it."
    if scores.options.get("decision"):
        finding += " These are its own labels, not the decision's rule."
    if len(classes) <= _MOST_MATRIX_CLASSES:
        is_count = (
            scores.table.weights is None and len(best.labelled) == best.clusters.distinct_rows
        )

        def cell(true: int, predicted: int) -> Cell:
            number = f"{counts[true, predicted]:,.0f}" if is_count else ""
            return Cell(percent(shares[true, predicted]), number, true == predicted)

        rows = [row(classes[t], *(cell(t, p) for p in range(len(classes)))) for t in tested]
        head = ("Truth", *(f"Said {name}" for name in classes))
        return Grid(f"Confusion matrix. {finding}", head, tuple(rows))
    rows = []
    for true in hardest[:_MOST_CLASS_ROWS]:
        mistakes = shares[true] * (np.arange(len(classes)) != true)
        taken_for = Cell(classes[mistakes.argmax()], percent(mistakes.max()))
        rows.append(
            row(classes[true], percent(shares[true, true]), taken_for if mistakes.any() else "–")
        )
    which = (
        "Classes"
        if len(rows) == len(tested)
        else f"The {len(rows)} hardest of {len(tested)} classes"
    )
    head = ("Class", "Found", "Most often taken for")
    return Grid(f"{which}, hardest first. {finding}", head, tuple(rows))


def _roc_figure(scores: Scores, curves: list[RocCurve]) -> Figure:
    series = tuple(
        Series(
            each.model,
            each.false_positive_rate,
            each.true_positive_rate,
            colour_of(scores, each.model),
        )
        for each in curves
    )
    found = percent(float(np.interp(0.1, series[0].x, series[0].y)))
    finding = (
        f"At 10% false alarms, {code(curves[0].model)} finds {found} of the "
        f"{code(scores.table.positive_class)} rows."
    )
    chart = CurveChart(
        series, "share of other rows flagged", "share of positive rows found", DIAGONAL
    )
    caption = f"ROC curve. {finding} The dashed line is guessing."
    return Figure("roc", chart, caption, f"ROC curves. {finding}")


def _residual_figure(scores: Scores, model: str, found: Residuals) -> Figure:
    low, middle, high = found.percentiles
    digits = Digits.for_half_width(float(np.ptp(found.overall)) / 10, unit=scores.table.unit)
    finding = (
        f"In 8 of 10 rows, the truth minus the prediction of {code(model)} is from "
        f"{digits.span(*found.overall)}."
    )
    series = Series(model, found.predicted, middle, colour_of(scores, model), "o", (low, high))
    guide = ((min(found.predicted), max(found.predicted)), (0, 0))
    chart = CurveChart(
        (series,), f"predicted {scores.table.target}", "truth minus prediction", guide
    )
    caption = f"Residuals. {finding} The line is the median, and the band holds 8 of 10 rows."
    return Figure("residuals", chart, caption, f"Residuals by predicted value. {finding}")


ANALYSIS = Analysis(record=Errors, measure=_measure, section="Models", blocks=_blocks)
