"""Where the best model goes wrong, from its held-out predictions."""

import numpy as np

from cvreport.findings.digits import Digits
from cvreport.metrics.catalog import METRICS
from cvreport.report.blocks import Block, Cell, Figure, Grid, Heading, row
from cvreport.report.charts.curves import CurveChart, Series
from cvreport.report.sections.common import colour_of
from cvreport.stats import curves
from cvreport.stats.estimates import Score
from cvreport.stats.study import Study
from cvreport.words import code, percent

_MOST_CURVES = 4
_MOST_MATRIX_CLASSES = 5
_MOST_CLASS_ROWS = 20
_FEWEST_ROWS = 30
_FEWEST_TO_CALIBRATE = 150
_FAR_OFF = 0.03  # beyond what the bins' own noise gives
_DIAGONAL = ((0, 1), (0, 1))


def held_out_predictions(study: Study) -> list[Block]:
    best, table = study.best, study.plan.table
    assert best
    blocks: list[Block] = [_confusion(study, best)] if table.classes else []
    if best.units.distinct_rows >= _FEWEST_ROWS:
        if not table.classes:
            blocks.append(_residuals(study, best))
        elif table.positive is not None and np.ptp(best.outcomes.truth):
            blocks += [*_roc(study), *_calibration(study)]
    return [Heading("Held-out predictions"), *blocks] if blocks else []


def _confusion(study: Study, best: Score) -> Grid:
    classes, counts = study.plan.table.classes, curves.confusion(best.outcomes)
    tested = np.flatnonzero(counts.sum(1))
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1e-300)
    hardest = sorted(tested, key=lambda label: shares[label, label])
    found = shares[hardest[0], hardest[0]]
    finding = (
        f"{code(best.model)} does worst on {code(classes[hardest[0]])}, and finds "
        f"{percent(found)} of it."
    )
    if found == 1:
        finding = f"{code(best.model)} made no mistake."
    if len(classes) <= _MOST_MATRIX_CLASSES:
        is_count = (
            study.plan.table.weights is None and len(best.outcomes) == best.units.distinct_rows
        )
        rows = tuple(
            row(
                classes[true],
                *(
                    Cell(
                        percent(shares[true, said]),
                        f"{counts[true, said]:,.0f}" * is_count,
                        true == said,
                    )
                    for said in range(len(classes))
                ),
            )
            for true in tested.tolist()
        )
        return Grid(
            f"Confusion matrix. {finding}", ("Truth", *(f"Said {name}" for name in classes)), rows
        )
    mistakes = shares * (1 - np.eye(len(classes)))
    rows = tuple(
        row(
            classes[true],
            percent(shares[true, true]),
            Cell(classes[mistakes[true].argmax()], percent(mistakes[true].max()))
            if mistakes[true].any()
            else "–",
        )
        for true in hardest[:_MOST_CLASS_ROWS]
    )
    which = (
        "Classes"
        if len(rows) == len(tested)
        else f"The {len(rows)} hardest of {len(tested)} classes"
    )
    return Grid(
        f"{which}, hardest first. {finding}", ("Class", "Found", "Most often taken for"), rows
    )


def _roc(study: Study) -> list[Block]:
    scores = [s for s in study.ranked if not METRICS["roc_auc"].obstacle(s.outcomes.said)]
    if not scores:
        return []
    found_by = {score.model: curves.roc_curve(score.outcomes) for score in scores[:_MOST_CURVES]}
    series = tuple(
        Series(m, x.tolist(), y.tolist(), colour_of(study, m)) for m, (x, y) in found_by.items()
    )
    table = study.plan.table
    found = percent(float(np.interp(0.1, series[0].x, series[0].y)))
    finding = (
        f"At 10% false alarms, {code(scores[0].model)} finds {found} of the "
        f"{code(table.classes[table.positive or 0])} rows."
    )
    chart = CurveChart(
        series, "share of other rows flagged", "share of positive rows found", _DIAGONAL
    )
    return [
        Figure(
            "roc",
            chart,
            f"ROC curve. {finding} The dashed line is guessing.",
            f"ROC curves. {finding}",
        )
    ]


def _calibration(study: Study) -> list[Block]:
    scores = [score for score in study.ranked if score.outcomes.said.proba is not None][
        :_MOST_CURVES
    ]
    if not scores or scores[0].units.distinct_rows < _FEWEST_TO_CALIBRATE:
        return []
    found = [curves.calibration(score.outcomes, score.units.distinct_rows) for score in scores]
    series = tuple(
        Series(score.model, said.tolist(), seen.tolist(), colour_of(study, score.model), "o")
        for score, (said, seen, _) in zip(scores, found, strict=True)
    )
    finding = (
        f"The probabilities of {code(scores[0].model)} are {found[0][2] * 100:.1f} points from "
        "the observed shares, on average."
    )
    if found[0][2] > _FAR_OFF + 2 / np.sqrt(scores[0].units.distinct_rows):
        finding += " Calibrate it before reading them as chances."
    chart = CurveChart(series, "predicted probability", "observed share", _DIAGONAL)
    return [
        Figure(
            "calibration",
            chart,
            f"Calibration. {finding} The dashed line is perfect.",
            f"Calibration curves. {finding}",
        )
    ]


def _residuals(study: Study, best: Score) -> Figure:
    said, (low, middle, high) = curves.residuals(best.outcomes, best.units.distinct_rows)
    ends = np.quantile(best.outcomes.truth - best.outcomes.said.value, [0.1, 0.9])
    digits = Digits.for_reach(float(np.ptp(ends)) / 10)
    finding = (
        f"In 8 of 10 rows, the truth minus the prediction of {code(best.model)} is from "
        f"{digits.span(*ends)}."
    )
    series = Series(
        best.model,
        said.tolist(),
        middle.tolist(),
        colour_of(study, best.model),
        "o",
        (low.tolist(), high.tolist()),
    )
    guide = ((said.min(), said.max()), (0, 0))
    chart = CurveChart(
        (series,), f"predicted {study.plan.table.target}", "truth minus prediction", guide
    )
    caption = f"Residuals. {finding} The line is the median, and the band holds 8 of 10 rows."
    return Figure("residuals", chart, caption, f"Residuals by predicted value. {finding}")
