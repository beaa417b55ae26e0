"""Maps from a model's scores to probabilities, as plain numbers that a saved model can hold."""

from typing import Literal, TypeAlias

import numpy as np

from cvreport.arrays import Floats, Mask
from cvreport.fitting.failures import FitError
from cvreport.metrics.logits import Line, expit
from cvreport.metrics.metric import LabelledPrediction, Prediction, likeliest

Method = Literal["sigmoid", "isotonic"]
# For each class, or for the second of two: an intercept and a slope, or the corners of a curve.
Calibrator: TypeAlias = list[Floats]


def _scores(predicted: Prediction) -> Floats:
    """A row for each map. As in scikit-learn, decision scores come before probabilities."""
    if predicted.decision is not None:
        return np.atleast_2d(predicted.decision.T).clip(-1e6, 1e6).astype(float)
    if predicted.proba is None:
        raise FitError("it gives neither probabilities nor decision scores to calibrate")
    return predicted.proba.T[int(predicted.proba.shape[1] == 2) :].astype(float)


def fit_calibrator(method: Method, held_out: LabelledPrediction) -> Calibrator:
    scores, weights = _scores(held_out.predicted), held_out.weights
    learn = _platt if method == "sigmoid" else _isotonic
    first = int(len(scores) == 1)
    return [learn(x, held_out.truth == label, weights) for label, x in enumerate(scores, first)]


def _platt(x: Floats, is_true: Mask, weights: Floats) -> Floats:
    true, false = weights[is_true].sum(), weights[~is_true].sum()
    softened = np.where(is_true, (true + 1) / (true + 2), 1 / (false + 2))
    [line] = Line(x, softened, weights, np.zeros(len(x), dtype=int), 1).solve()
    return np.array([np.log((true + 1) / (false + 1)), 0]) if np.isnan(line).any() else line


def _isotonic(x: Floats, is_true: Mask, weights: Floats) -> Floats:
    from sklearn.isotonic import IsotonicRegression

    curve = IsotonicRegression().fit(x, is_true, weights)
    return np.array([curve.X_thresholds_, curve.y_thresholds_])


def calibrated(predicted: Prediction, calibrator: Calibrator) -> Prediction:
    proba = np.column_stack(
        [
            expit(each[0] + each[1] * x) if each.ndim == 1 else np.interp(x, *each)
            for each, x in zip(calibrator, _scores(predicted), strict=True)
        ]
    )
    if len(calibrator) == 1:
        proba = np.column_stack([1 - proba, proba])
    proba[~proba.any(1)] = 1
    proba /= proba.sum(1, keepdims=True)
    return Prediction(likeliest(proba, None), proba)
