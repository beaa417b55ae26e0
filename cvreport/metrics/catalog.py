"""Every metric that a spec can name."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.data.table import Table
from cvreport.metrics import ranking, sums
from cvreport.metrics.logits import Recalibration
from cvreport.metrics.median import MedianError
from cvreport.metrics.metric import Formula, LabelledPrediction, Metric
from cvreport.words import closest, code, suggestion


def _class_sizes(labelled: LabelledPrediction) -> Ints:
    sizes = np.bincount(labelled.truth)
    return sizes[sizes > 0]


def _twice_minority(labelled: LabelledPrediction) -> float:
    return 2.0 * _class_sizes(labelled).min() if labelled.classes == 2 else _balanced(labelled)


def _balanced(labelled: LabelledPrediction) -> float:
    """How many rows, in classes of equal size, would give a macro average the same variance."""
    sizes = _class_sizes(labelled)
    return float(len(sizes) ** 2 / (1 / sizes).sum())


def _positives(labelled: LabelledPrediction, true: bool = False, predicted: bool = False) -> float:
    if labelled.positive is None:
        return _balanced(labelled)
    is_true = true & (labelled.truth == labelled.positive)
    return float((is_true | (predicted & (labelled.predicted.value == labelled.positive))).sum())


def _negatives(labelled: LabelledPrediction) -> float:
    return float(np.count_nonzero(labelled.truth != labelled.positive))


def _error(
    name: str,
    label: str,
    loss: Callable[[LabelledPrediction], Floats],
    root: bool = False,
    **details: Any,
) -> Metric:
    formula = sums.Mean(loss, root)
    return Metric(name, label, "regression", formula, "loss", row_loss=loss, **details)


def _scaled(name: str, power: int, gloss: str = "") -> Metric:
    loss = partial(sums.scaled_error, power)
    undefined = "the training values do not change from season to season, or span less than one"
    formula = sums.MeanOfKnown(loss, root=power == 2)
    details: dict[str, Any] = {"row_loss": loss, "undefined_when": undefined, "gloss": gloss}
    return Metric(name, name.upper(), "regression", formula, "loss", "scale", **details)


def _proba_loss(name: str, label: str, loss: Callable[[LabelledPrediction], Floats]) -> Metric:
    return Metric(name, label, "classification", sums.Mean(loss), "loss", "proba", row_loss=loss)


def _share(name: str, label: str, formula: Formula, **details: Any) -> Metric:
    return Metric(name, label, "classification", formula, "share", **details)


_NO_POSITIVES = "the test rows hold no positive case"
_ONE_CLASS = "the test rows lack a class"

METRICS = {
    metric.name: metric
    for metric in (
        _share(
            "accuracy",
            "accuracy",
            sums.Mean(sums.is_correct),
            gloss="The model gets about {share} of rows right",
        ),
        _share(
            "balanced_accuracy",
            "balanced accuracy",
            sums.Counts(sums.balanced_accuracy),
            effective_n=_balanced,
            gloss="The model finds {share} of each class, on average",
        ),
        _share(
            "precision",
            "precision",
            sums.Counts(sums.precision, positive_only=True),
            undefined_when=_NO_POSITIVES,
            effective_n=partial(_positives, predicted=True),
            gloss="When the model says {positive}, it is right about {share} of the time",
        ),
        _share(
            "recall",
            "recall",
            sums.Counts(sums.recall, positive_only=True),
            undefined_when=_NO_POSITIVES,
            effective_n=partial(_positives, true=True),
            gloss="The model finds about {share} of the {positive} rows",
        ),
        _share(
            "specificity",
            "specificity",
            sums.Specificity(sums.specificity),
            undefined_when=_ONE_CLASS,
            effective_n=_negatives,
            gloss="The model leaves alone about {share} of the rows that are not {positive}",
        ),
        _share(
            "f1",
            "F1",
            sums.Counts(sums.f1, positive_only=True),
            undefined_when=_NO_POSITIVES,
            effective_n=partial(_positives, true=True, predicted=True),
        ),
        Metric(
            "mcc",
            "MCC",
            "classification",
            sums.Counts(sums.mcc),
            "correlation",
            undefined_when=_ONE_CLASS,
            effective_n=_balanced,
        ),
        _share(
            "roc_auc",
            "ROC AUC",
            ranking.Area(ranking.roc_area, symmetric=True),
            needs="ranking",
            undefined_when=_ONE_CLASS,
            effective_n=_twice_minority,
            gloss="The model ranks {positive} rows above the others in about {share} of pairs",
        ),
        _share(
            "average_precision",
            "average precision",
            ranking.Area(ranking.precision_area),
            needs="ranking",
            undefined_when=_ONE_CLASS,
            effective_n=partial(_positives, true=True),
        ),
        _proba_loss("log_loss", "log loss", sums.log_loss),
        _proba_loss("brier", "Brier score", sums.brier),
        Metric(
            "calibration_slope",
            "calibration slope",
            "classification",
            Recalibration(),
            "unbounded",
            "proba",
            undefined_when="the probabilities hardly vary, or part the classes perfectly",
            ideal=1,
        ),
        Metric(
            "r2",
            "R²",
            "regression",
            sums.ExplainedShare(),
            "r2",
            undefined_when="the target does not vary over the test rows",
            row_loss=sums.squared_error,
            gloss="The model explains about {share} of the variation in {target}",
        ),
        _error("mse", "MSE", sums.squared_error),
        _error(
            "rmse",
            "RMSE",
            sums.squared_error,
            root=True,
            unit="",
            gloss="The model misses {target} by about {value}, with large misses counting most",
        ),
        _error(
            "mae",
            "MAE",
            sums.absolute_error,
            gloss="The model misses {target} by {value} on average",
            unit="",
        ),
        Metric(
            "median_ae",
            "median error",
            "regression",
            MedianError(),
            "loss",
            gloss="The model misses {target} by under {value} in half of the rows",
            unit="",
        ),
        _error(
            "rmsle",
            "RMSLE",
            sums.squared_log_error,
            root=True,
            undefined_when="the target is below 0 in some test rows",
        ),
        _error(
            "mape",
            "MAPE",
            sums.relative_error,
            undefined_when="the target is 0 in some test rows",
            gloss="The model misses {target} by {share} on average",
        ),
        _scaled(
            "mase",
            1,
            "The model's error is {share} of the usual change in {target} over one season",
        ),
        _scaled("rmsse", 2),
    )
}


def default_metrics(table: Table) -> list[str]:
    if table.forecast:
        return ["mae", "rmse", "mase", "rmsse"]
    if not table.classes:
        return ["mae", "rmse", "r2"]
    if table.positive is None:
        return ["accuracy", "balanced_accuracy", "log_loss"]
    return ["roc_auc", "accuracy", "f1", "log_loss"]


def known_metric(name: str, also: Sequence[str] = ()) -> str:
    """For a spec's validators. An own scorer can only be tried once the table is read."""
    return name if "." in name else find_metric(name, also).name


def find_metric(name: str, also: Sequence[str] = ()) -> Metric:
    """One of ours, or else a scikit-learn scorer, for which higher is always better."""
    if name in METRICS:
        return METRICS[name]
    # No scorer's name is this short and this near to one of ours, so skip importing sklearn.
    if "_" not in name and closest(name, METRICS):
        raise ValueError(f"unknown metric {code(name)}. {suggestion(name, METRICS)}")
    from sklearn.metrics import get_scorer_names

    from cvreport.metrics.scorers import named_scorer

    if name not in get_scorer_names():
        hint = suggestion(name, [*METRICS, *also, *get_scorer_names()])
        raise ValueError(f"unknown metric {code(name)}. {hint}")
    return named_scorer(name)
