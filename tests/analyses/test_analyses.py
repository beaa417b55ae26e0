"""Each analysis on predictions whose truth is known, with no fit."""

import numpy as np
import pytest
from helpers import scores_of
from scipy.stats import norm
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix

from cvreport.analyses import bias_variance, calibration, comparison, errors
from cvreport.metrics.metric import Prediction

NOISE = np.random.default_rng(0).normal(size=(4, 20_000))


def from_probability(second):
    return Prediction((second > 0.5).astype(int), np.column_stack([1 - second, second]))


def test_variance_is_what_the_halves_do_not_share():
    y, signal = NOISE[0] + NOISE[1], NOISE[0]
    sides = {
        "whole folds": signal,
        "first halves": signal + NOISE[2] / 2,
        "second halves": signal + NOISE[3] / 2,
    }
    extra = {("m", part): Prediction(value) for part, value in sides.items()}
    (found,) = bias_variance.ANALYSIS.of(
        scores_of(y, {"m": Prediction(signal)}, extra=extra)
    ).diagnostics
    assert (found.variance, found.bias_and_noise) == pytest.approx((0.25, 1), rel=0.04)
    assert found.gain_from_doubling.low < 0.25 < found.gain_from_doubling.high


def test_a_lead_is_clear_only_where_it_is_real():
    y = NOISE[0]
    models = {"a": y + NOISE[1] / 2, "b": y + NOISE[2] / 2, "poor": y + NOISE[3] * 0.7}
    measured = comparison.ANALYSIS.of(scores_of(y, {m: Prediction(v) for m, v in models.items()}))
    best, second, poor = measured.comparisons
    assert best.behind_best is None and not second.behind_best.clear and poor.behind_best.clear
    assert poor.behind_best.low < 0.49 - 0.25 < poor.behind_best.high


def test_confusions_the_roc_curve_and_calibration():
    y = (NOISE[0] > 0).astype(int)
    proba = 1 / (1 + np.exp(-(y - 0.5 + NOISE[1])))  # the true posterior of two unit normals
    scores = scores_of(
        y, {"m": from_probability(proba), "sure": from_probability(proba**3)}, ("no", "yes")
    )
    found = errors.ANALYSIS.of(scores)
    np.testing.assert_array_equal(found.confusion, confusion_matrix(y, proba > 0.5))
    false, true = found.roc_curves[0].false_positive_rate, found.roc_curves[0].true_positive_rate
    np.testing.assert_allclose(true, norm.cdf(1 + norm.ppf(false)), atol=0.02)
    measured = calibration.ANALYSIS.of(scores)
    honest, skewed = measured.calibration
    observed, predicted = calibration_curve(y, proba, n_bins=10, strategy="quantile")
    np.testing.assert_allclose([honest.observed, honest.predicted], [observed, predicted])
    assert honest.mean_distance < 0.015 < 0.2 < skewed.mean_distance
    assert "Calibrate it" not in str(calibration.ANALYSIS.blocks(scores, measured))


def test_residuals_have_the_quantiles_of_the_noise():
    found = errors.ANALYSIS.of(
        scores_of(NOISE[0] + NOISE[1], {"m": Prediction(NOISE[0])})
    ).residuals
    assert found.overall == pytest.approx(norm.ppf([0.1, 0.9]), abs=0.04)
