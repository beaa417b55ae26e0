"""Whether the probabilities of the positive class can be read as chances."""

from dataclasses import replace

import numpy as np

from cvreport.analyses.analysis import Analysis
from cvreport.blocks.blocks import Block, Figure, Grid, folded, row
from cvreport.blocks.charts.curves import DIAGONAL, MOST_CURVES, CurveChart, Series
from cvreport.blocks.digits import Digits
from cvreport.blocks.estimates import colour_of, range_cell
from cvreport.checks.finding import Answer, Check, CouldNotCheck, Finding, Level
from cvreport.metrics.catalog import METRICS
from cvreport.metrics.logits import Recalibration
from cvreport.records import Real, Record
from cvreport.stats.bins import bin_means, bins_of
from cvreport.stats.estimates import ModelScores, Range, pooled_estimate
from cvreport.stats.scores import Scores
from cvreport.words import code, listing

_FEWEST_ROWS = 150
_MOST_ROWS = 100_000
_SLOPE_OFF, _INTERCEPT_OFF, _LEAST_DISTANCE = 0.2, 0.3, 0.01
_TERMS = {
    "slope": Recalibration(),
    "intercept": Recalibration(is_slope=False, fixed_slope=True),
    "joint_intercept": Recalibration(is_slope=False),
}


class CalibrationCurve(Record):
    model: str
    predicted: list[Real]
    """The mean probability in each bin."""
    observed: list[Real]
    mean_distance: Real
    slope: Range | None = None
    """Of the truth on the logit of the probability. 1 is right; less means too sure."""
    intercept: Range | None = None
    """With the slope fixed at 1. 0 is right; more means too low."""
    joint_intercept: Range | None = None
    """Fitted together with the slope."""


class Calibration(Record):
    calibration: list[CalibrationCurve] = []
    """Of the best models, for two classes."""


def _measure(scores: Scores) -> Calibration:
    curves: list[CalibrationCurve] = []
    for score in scores.ranked if scores.table.positive is not None else ():
        if len(curves) == MOST_CURVES:
            break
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
                **_line(scores, score),
            )
        )
    return Calibration(calibration=curves)


def _line(scores: Scores, score: ModelScores) -> dict[str, Range]:
    some = np.arange(0, len(score.labelled), len(score.labelled) // _MOST_ROWS + 1)
    labelled, lost = score.labelled.take(some), scores.lost_skill(score.model)
    assert labelled.rows is not None
    clusters, slope = score.clusters.take(some, labelled.rows), METRICS["calibration_slope"]
    return {
        name: Range.of(pooled_estimate(replace(slope, formula=formula), labelled, clusters, lost))
        for name, formula in _TERMS.items()
    }


def _faults(curve: CalibrationCurve) -> list[str]:
    """Those that are both clear and large."""
    slope, intercept, faults = curve.slope, curve.intercept, []
    assert slope and intercept
    if curve.mean_distance < _LEAST_DISTANCE:  # near 0 and 1, a logit can be far off to no effect
        return []
    if (slope.high < 1 or slope.low > 1) and abs(slope.estimate - 1) > _SLOPE_OFF:
        how = "too sure" if slope.estimate < 1 else "too timid"
        faults.append(f"{how} (a slope of {Digits(2)(slope.estimate)}, where 1 is right)")
    if (intercept.high < 0 or intercept.low > 0) and abs(intercept.estimate) > _INTERCEPT_OFF:
        how = "too high" if intercept.estimate < 0 else "too low"
        faults.append(f"{how} (an intercept of {Digits(2)(intercept.estimate)}, where 0 is right)")
    return faults


def _check(scores: Scores) -> Answer:
    asked, best = scores.options.get("decision"), scores.best
    curve = next(
        (c for c in ANALYSIS.of(scores).calibration if best and c.model == best.model), None
    )
    if not best or not curve:
        lacking = CouldNotCheck(f"it needs probabilities of two classes, and {_FEWEST_ROWS} rows")
        return lacking if asked and best else None
    if not _has_intervals(curve):
        return CouldNotCheck("the calibration slope has no interval")
    seen = f"The probabilities of {code(best.model)} are {listing(_faults(curve))}."
    if asked:
        seen += " The decision's figures allow for that, but its threshold is no true chance."
    how = "Calibrate them" if best.info.outside else "Add `calibrate: sigmoid` to the model"
    how = "Try another `calibrate`" if best.info.calibrate else how
    remedy = f"{how} before anyone reads them as chances."
    # A ranking and a capacity rest on their order alone.
    level: Level = "warning" if asked and not asked.capacity else "info"
    return [Finding(level, seen, remedy)] if _faults(curve) else []


def _has_intervals(curve: CalibrationCurve) -> bool:
    return all(each and each.low <= each.high for each in (curve.slope, curve.intercept))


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
    if _faults(curves[0]):
        finding += " Calibrate it before reading them as chances."
    chart = CurveChart(tuple(series), "predicted probability", "observed share", DIAGONAL)
    caption = f"Calibration. {finding} The dashed line is perfect."
    rows = tuple(
        row(c.model, *(range_cell(each, Digits(2)) for each in (c.slope, c.intercept) if each))
        for c in curves
    )
    about = (
        "Calibration, with intervals. A slope under 1 means probabilities that are too sure. The "
        "intercept is with the slope fixed at 1, and below 0 means that they are too high."
    )
    figure = Figure("calibration", chart, caption, f"Calibration curves. {finding}")
    title = (
        f"Calibration: the probabilities are {'clearly' if _faults(curves[0]) else 'not clearly'} "
        "off"
    )
    if not _has_intervals(curves[0]):
        title = "Calibration, which has no interval to be judged by"
    return folded(title, [figure, Grid(about, ("Model", "Slope", "Intercept"), rows)])


ANALYSIS: Analysis[Calibration] = Analysis(
    record=Calibration,
    measure=_measure,
    section="Predictions",
    blocks=_blocks,
    checks=[
        Check(
            "miscalibrated",
            "The best model's probabilities are not clearly off",
            _check,
            cannot_see="Errors within one segment, or after the share of positives changes",
        )
    ],
)
