"""Whether the probabilities of the positive class can be read as chances."""

import numpy as np

from cvreport.analyses.analysis import Analysis
from cvreport.blocks.blocks import Block, Figure
from cvreport.blocks.charts.curves import DIAGONAL, MOST_CURVES, CurveChart, Series
from cvreport.blocks.estimates import colour_of
from cvreport.records import Real, Record
from cvreport.stats.bins import bin_means, bins_of
from cvreport.stats.scores import Scores
from cvreport.words import code

_FEWEST_ROWS = 150
_FAR_OFF = 0.03  # beyond what the bins' own noise gives


class CalibrationCurve(Record):
    model: str
    predicted: list[Real]
    """The mean probability in each bin."""
    observed: list[Real]
    mean_distance: Real


class Calibration(Record):
    calibration: list[CalibrationCurve] = []
    """Of the best models, for two classes."""


def _measure(scores: Scores) -> Calibration:
    curves = []
    for score in scores.ranked if scores.table.positive is not None else ():
        labelled, rows = score.labelled, score.clusters.distinct_rows
        if labelled.predicted.proba is None or rows < _FEWEST_ROWS or not np.ptp(labelled.truth):
            continue
        proba, weights = labelled.predicted.proba[:, labelled.positive], labelled.weights
        bins = bins_of(proba, rows)
        predicted, observed = (
            bin_means(v, bins, weights) for v in (proba, labelled.truth == labelled.positive)
        )
        distance = np.average(np.abs(predicted - observed), weights=np.bincount(bins, weights))
        curves.append(
            CalibrationCurve(
                model=score.model,
                predicted=predicted.tolist(),
                observed=observed.tolist(),
                mean_distance=float(distance),
            )
        )
    return Calibration(calibration=curves[:MOST_CURVES])


def _blocks(scores: Scores, measured: Calibration) -> list[Block]:
    if not (curves := measured.calibration):
        return []
    series = [
        Series(c.model, c.predicted, c.observed, colour_of(scores, c.model), "o") for c in curves
    ]
    finding = (
        f"The probabilities of {code(curves[0].model)} are {curves[0].mean_distance * 100:.1f} "
        "points from the observed shares, on average."
    )
    rows = scores.of(curves[0].model).clusters.distinct_rows
    if curves[0].mean_distance > _FAR_OFF + 2 / np.sqrt(rows):
        finding += " Calibrate it before reading them as chances."
    chart = CurveChart(tuple(series), "predicted probability", "observed share", DIAGONAL)
    caption = f"Calibration. {finding} The dashed line is perfect."
    return [Figure("calibration", chart, caption, f"Calibration curves. {finding}")]


ANALYSIS = Analysis(record=Calibration, measure=_measure, section="Models", blocks=_blocks)
