"""Why a score fell: inputs that moved, or a relation that changed."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cvreport.arrays import Floats, Ints
from cvreport.data.matrix import common_levels, numbers_of, ranks_of
from cvreport.data.table import is_text, joined, renumbered
from cvreport.fitting.calibrating import calibrated, fit_calibrator
from cvreport.metrics.logits import logits_of
from cvreport.metrics.metric import LabelledPrediction, Metric, Prediction, with_threshold
from cvreport.metrics.ranking import leaning
from cvreport.shipping.inputs import MINDED, Sensitivity
from cvreport.stats.shift import Side, Split, newness, split_change
from cvreport.verdict.verification import MovedColumn
from cvreport.verification.promises import Trial

_MOST_ROWS, _MOST_COLUMNS, _MOST_LEVELS = 10_000, 30, 12
_LEAST_DISTANCE, _CHANCE = 0.1, 0.01


def _some(rows: int) -> Ints:
    return np.arange(0, rows, rows // _MOST_ROWS + 1)


def _both(
    old: pd.DataFrame, new: pd.DataFrame, name: str, rows: Ints, later: Ints
) -> tuple[Floats, bool]:
    column = joined(old[name].take(rows), new[name].take(later))
    return numbers_of(column, np.arange(len(column))), is_text(column)


def moved_columns(
    old: pd.DataFrame,
    new: pd.DataFrame,
    names: list[str],
    sensitivity: Sensitivity,
    sizes: tuple[int, int],
) -> list[MovedColumn]:
    """Those that differ by a tenth, and by more than chance. `sizes` counts independent rows."""
    from scipy.special import chdtrc

    rows, later, found = _some(len(old)), _some(len(new)), []
    for name in names:
        values, is_levels = _both(old, new, name, rows, later)
        if is_levels:
            levels = common_levels(values, _MOST_LEVELS)
            bands = np.where(levels.any(1), levels.argmax(1), _MOST_LEVELS)
        else:
            bands = np.where(np.isnan(values), -1, np.floor(10 * ranks_of(values)))
        bands = renumbered(bands)
        before, now = (
            np.bincount(each, minlength=bands.max() + 1) / len(each)
            for each in np.split(bands, [len(rows)])
        )
        effective = 1 / (1 / min(sizes[0], len(rows)) + 1 / min(sizes[1], len(later)))
        statistic = effective * ((before - now) ** 2 / (np.bincount(bands) / len(bands))).sum()
        distance = np.abs(before - now).sum() / 2
        chance = chdtrc(max(bands.max(), 1), statistic)
        if distance > _LEAST_DISTANCE and chance < _CHANCE / len(names):
            found.append(
                MovedColumn(column=name, distance=distance, weight=sensitivity.at_most(name))
            )
    return sorted(found, key=lambda each: -each.distance * np.sqrt(each.weight))


def minded_columns(moved: list[MovedColumn]) -> list[str]:
    """The names of those that the model relies on."""
    return [each.column for each in moved if each.weight > MINDED]


def _curved(ranks: Floats) -> Floats:
    """A line that may bend at every quarter."""
    terms = np.maximum(ranks[:, None] - np.arange(4) / 4, 0)
    standard: Floats = (terms - terms.mean(0)) / np.maximum(terms.std(0), 1e-9)
    return standard


def split_of(trial: Trial, sensitivity: Sensitivity, metric: Metric) -> Split:
    scores, own = trial.scores, trial.scores.of(trial.name)
    tested = own.held_out.splits.test.rows
    some = np.unique(tested, return_index=True)[1]  # each row once, however often it was tested
    some, later = some[_some(len(some))], _some(len(trial.table))
    old, new = own.labelled.take(some), trial.labelled.take(later)
    labels = [1] if old.classes == 2 else range(min(old.classes, 5))
    made = Prediction.joined([old.predicted, new.predicted])
    terms = [_curved(ranks_of(each)) for each in [leaning(made, c) for c in labels] or [made.value]]
    minded = sorted(
        (n for n in trial.model.feature_names_in_ if sensitivity.at_most(n) > MINDED),
        key=sensitivity.of,
    )
    for name in minded[-_MOST_COLUMNS:]:
        values, is_levels = _both(scores.table.frame, trial.table.frame, name, tested[some], later)
        terms.append(
            2 * common_levels(values, _MOST_LEVELS) if is_levels else _curved(ranks_of(values))
        )
    clusters = own.clusters.take(some, tested[some]), trial.clusters.take(later, later)
    chances = newness(
        np.column_stack(terms),
        np.arange(len(old) + len(new)) >= len(old),
        np.concatenate([old.weights, new.weights]),
        np.concatenate([each.of_prediction for each in clusters]),
    )
    jackknife = own[scores.headline].jackknife
    before = Side(old, clusters[0], chances[: len(old)], jackknife.inflation if jackknife else 2)
    return split_change(metric, before, Side(new, clusters[1], chances[len(old) :]))


def recalibrated(trial: Trial) -> LabelledPrediction:
    """With a straight line through the later outcomes laid over the model's own output."""
    labelled, made = trial.labelled, trial.labelled.predicted
    if not labelled.classes:
        matrix = np.column_stack([np.ones(len(labelled)), made.value])
        roots = np.sqrt(labelled.weights)
        line = np.linalg.lstsq(matrix * roots[:, None], labelled.truth * roots)[0]
        return trial.labelling(Prediction(matrix @ line)) if line[1] > 0 else labelled
    if made.proba is None:
        return labelled
    logits = np.column_stack([logits_of(each) for each in made.proba.T])
    made = Prediction(made.value, decision=logits[:, 1] if labelled.classes == 2 else logits)
    calibrator = fit_calibrator("sigmoid", replace(labelled, predicted=made))
    if any(line[1] <= 0 for line in calibrator):
        return labelled
    threshold = trial.model.recipe["threshold"]
    return trial.labelling(
        with_threshold(calibrated(made, calibrator), threshold, labelled.positive)
    )
