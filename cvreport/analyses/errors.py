"""Where the best model goes wrong: its confusions, ROC curve or residuals."""

import math

import numpy as np

from cvreport.analyses.analysis import Analysis
from cvreport.blocks.blocks import Block, Cell, Figure, Grid, Heading, folded, row
from cvreport.blocks.charts.curves import DIAGONAL, MOST_CURVES, CurveChart, Series
from cvreport.blocks.digits import Digits
from cvreport.blocks.estimates import class_name, colour_of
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
    precision: list[Real] = []
    """At the same points."""
    found_at_a_tenth: Real = math.nan
    """The true positive rate where the false one is 10%."""
    precision_at_half: Real = math.nan
    """Where half of the positive rows are found."""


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
    confusion_shares: list[list[Real]] = []
    """Of each true class."""
    threshold: Real = math.nan
    """The probability from which it says the positive class."""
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
    threshold = math.nan
    if (positive := labelled.positive) is not None and labelled.predicted.proba is not None:
        cut, proba = best.info.threshold or 0.5, labelled.predicted.proba[:, positive]
        is_off = ((labelled.predicted.value == positive) != (proba > cut)) & (proba != cut)
        threshold = math.nan if is_off.any() else cut  # a model may label by a rule of its own
    return Errors(
        confusion=counts.astype(float).tolist(),
        confusion_shares=(counts / np.maximum(counts.sum(1, keepdims=True), 1e-300)).tolist(),
        threshold=threshold,
        roc_curves=curves,
    )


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
    share = np.average(labelled.truth == labelled.positive, weights=labelled.weights)
    precision = true * share / np.maximum(true * share + false * (1 - share), 1e-300)
    return RocCurve(
        model=score.model,
        false_positive_rate=false[kept].tolist(),
        true_positive_rate=true[kept].tolist(),
        precision=precision[kept].tolist(),
        found_at_a_tenth=np.interp(0.1, false, true),
        precision_at_half=precision[np.argmax(true >= 0.5)],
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
    if scores.best and measured.residuals:
        return _residual_blocks(scores, scores.best.model, measured.residuals)
    if not scores.best or not measured.confusion:
        return []
    classes, model = scores.table.classes, code(scores.best.model)
    found = np.diag(measured.confusion_shares)
    tested = np.flatnonzero(np.sum(measured.confusion, 1))
    hardest = min(tested, key=lambda label: found[label])
    title = (
        f"{model} does worst on {class_name(scores, classes[hardest])}, and finds "
        f"{percent(found[hardest])} of it"
    )
    if (never := np.count_nonzero(found[tested] == 0)) > 1:
        title = f"{model} never finds {never} of the {len(tested)} classes"
    curves = measured.roc_curves
    return [
        Heading(title if found[hardest] < 1 else f"{model} made no mistake"),
        _confusion_grid(scores, scores.best, measured),
        *([_precision_figure(scores, curves)] if curves else []),
        *folded("The ROC curve", [_roc_figure(scores, curves)] if curves else []),
    ]


def _confusion_grid(scores: Scores, best: ModelScores, measured: Errors) -> Grid:
    classes, counts = scores.table.classes, np.array(measured.confusion)
    tested = np.flatnonzero(counts.sum(1)).tolist()
    shares = np.array(measured.confusion_shares)
    hardest = sorted(tested, key=lambda label: shares[label, label])
    finding = f"These are the held-out labels of {code(best.model)}"
    if not math.isnan(measured.threshold):
        positive = code(scores.table.positive_class)
        finding += f", which says {positive} from a probability of {measured.threshold:g} up"
    finding += ", and not the decision's rule." if scores.options.get("decision") else "."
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
    found = percent(curves[0].found_at_a_tenth)
    finding = (
        f"At 10% false alarms, {code(curves[0].model)} finds {found} of the "
        f"{class_name(scores, scores.table.positive_class)} rows."
    )
    chart = CurveChart(
        series, "share of other rows flagged", "share of positive rows found", DIAGONAL
    )
    caption = f"ROC curve. {finding} The dashed line is guessing."
    return Figure("roc", chart, caption, f"ROC curves. {finding}")


def _precision_figure(scores: Scores, curves: list[RocCurve]) -> Figure:
    series = []
    for each in curves:
        start = int(np.argmax(np.array(each.true_positive_rate) > 0))
        points = each.true_positive_rate[start:], each.precision[start:]
        series.append(Series(each.model, *points, colour_of(scores, each.model)))
    finding = (
        f"Finding half of the {class_name(scores, scores.table.positive_class)} rows, "
        f"{code(curves[0].model)} is "
        f"right in {percent(curves[0].precision_at_half)} of its flags."
    )
    chance = ((0, 1), (curves[0].precision[-1], curves[0].precision[-1]))
    chart = CurveChart(
        tuple(series),
        "share of positive rows found (recall)",
        "share of flags right (precision)",
        chance,
    )
    caption = f"Precision against recall. {finding}"
    return Figure("precision-recall", chart, f"{caption} The dashed line is guessing.", caption)


def _residual_blocks(scores: Scores, model: str, found: Residuals) -> list[Block]:
    low, middle, high = found.percentiles
    digits = Digits.for_half_width(float(np.ptp(found.overall)) / 10, unit=scores.table.unit)
    finding = (
        f"In 8 of 10 rows, the truth minus the prediction is from {digits.span(*found.overall)}"
    )
    series = Series(model, found.predicted, middle, colour_of(scores, model), "o", (low, high))
    guide = ((min(found.predicted), max(found.predicted)), (0, 0))
    chart = CurveChart(
        (series,), f"predicted {scores.table.target}", "truth minus prediction", guide
    )
    caption = (
        f"Residuals of {code(model)}. The line is the median, and the band holds 8 of 10 rows."
    )
    alt = f"Residuals by predicted value. {finding}."
    return [Heading(finding), Figure("residuals", chart, caption, alt)]


ANALYSIS = Analysis(record=Errors, measure=_measure, section="Predictions", blocks=_blocks)
