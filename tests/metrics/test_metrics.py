import numpy as np
import pytest
import reference
from helpers import FEATURES, FOLDS, assert_equals_scikit_learn, entry, mixed_table, refusal_of, run
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from cvreport.metrics.catalog import METRICS
from cvreport.metrics.metric import LabelledPrediction, Prediction

LOGISTIC = LogisticRegression(**reference.CONVERGED)


SCALED = ("mase", "rmsse")  # tested with the forecasts


def names_for(task):
    return [
        name
        for name, metric in METRICS.items()
        if name not in SCALED
        if (metric.task == "regression") == (task == "regression")
        and name not in ("specificity", "calibration_slope")  # scikit-learn has no such scorer
    ]


def expected(name, labelled):
    truth, predicted, weights = (
        labelled.truth,
        labelled.predicted,
        {"sample_weight": labelled.weights},
    )
    positive = labelled.positive
    labels = range(labelled.classes) if positive is None else [positive]
    if name in ("roc_auc", "average_precision"):
        return np.mean(
            [
                getattr(sk, f"{name}_score")(truth == c, predicted.proba[:, c], **weights)
                for c in labels
            ]
        )
    if name == "specificity":
        each = (sk.recall_score(truth != c, predicted.value != c, **weights) for c in labels)
        return np.mean(list(each))
    if name in ("precision", "recall", "f1"):
        how = {"average": "macro"} if positive is None else {"pos_label": positive}
        return getattr(sk, f"{name}_score")(
            truth, predicted.value, zero_division=0, **how, **weights
        )
    function = sk.get_scorer(reference.scorer(name))._score_func
    return function(
        truth, predicted.proba if name in ("log_loss", "brier") else predicted.value, **weights
    )


# The other two are reweighted to first order, and tested by their published values and widths.
@pytest.mark.parametrize(
    "name", sorted(METRICS.keys() - {"median_ae", "calibration_slope", *SCALED})
)
@settings(max_examples=30)
@given(seed=st.integers(0, 10**6), classes=st.integers(2, 4))
def test_parts_and_reweighting_equal_scikit_learn(name, seed, classes):
    generator, rows = np.random.default_rng(seed), 36
    weights, parts = generator.uniform(0.2, 3, rows), np.arange(rows) // 12
    if METRICS[name].task == "regression":
        truth = 1e4 + generator.normal(size=rows)
        labelled = LabelledPrediction(
            Prediction(truth + generator.normal(size=rows)), truth, weights
        )
    else:
        proba = generator.multinomial(8, np.full(classes, 1 / classes), rows) / 8  # with ties
        positive = seed % 2 if classes == 2 else None
        labelled = LabelledPrediction(
            Prediction(proba.argmax(1), proba),
            np.arange(rows) % classes,
            weights,
            classes,
            positive,
        )
    each = [expected(name, labelled.take(parts == part)) for part in range(3)]
    np.testing.assert_allclose(METRICS[name].each(labelled, parts, 3), each, 1e-9, 1e-12)
    resampled = labelled.take(np.arange(rows).repeat(np.array([2, 0, 1])[parts]))
    ours = METRICS[name].reweighted(labelled, parts, np.array([[2.0, 0, 1]]))
    np.testing.assert_allclose(ours, [expected(name, resampled)], 1e-9, 1e-12)


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_every_metric_and_a_named_scorer_equal_cross_validate(task):
    table = mixed_table(task)
    kind, model = ("ridge", Ridge()) if task == "regression" else ("logistic", LOGISTIC)
    own = ["neg_median_absolute_error"] if task == "regression" else ["f1_weighted", "roc_auc_ovo"]
    result = run(table, kind, metrics=names_for(task) + own)
    assert_equals_scikit_learn(
        result, kind, reference.pipeline(table[FEATURES], model), table, FOLDS
    )
    scored = entry(result)["metrics"][own[0]]
    assert scored["low"] < scored["estimate"] < scored["high"]


def test_leave_one_out_pools_what_one_row_cannot_score():
    table = mixed_table("regression", 40)
    predicted = cross_val_predict(
        reference.pipeline(table[FEATURES], Ridge()), table[FEATURES], table["y"], cv=LeaveOneOut()
    )
    scores = entry(run(table, "ridge", "leave_one_out"))["metrics"]
    assert scores["rmse"]["estimate"] == pytest.approx(
        sk.root_mean_squared_error(table["y"], predicted)
    )
    assert scores["r2"]["estimate"] == pytest.approx(sk.r2_score(table["y"], predicted))
    assert scores["r2"]["fold_mean"] is None and scores["r2"]["reason"]

    table = mixed_table(rows=40)
    pipeline, y = reference.pipeline(table[FEATURES], LOGISTIC), table["y"] == "yes"
    proba = cross_val_predict(
        pipeline, table[FEATURES], y, cv=LeaveOneOut(), method="predict_proba"
    )[:, 1]
    result = run(table, "logistic", "leave_one_out", metrics=["roc_auc", "recall"])
    assert entry(result)["metrics"]["roc_auc"]["estimate"] == pytest.approx(
        sk.roc_auc_score(y, proba)
    )
    assert entry(result)["metrics"]["recall"]["estimate"] == pytest.approx(
        sk.recall_score(y, proba > 0.5)
    )
    assert result.to_dict()["verdict"]["baseline"] == 0.5


def test_what_is_undefined_is_null_with_a_reason():
    scores = entry(run(mixed_table(), "svm"))["metrics"]
    assert scores["roc_auc"]["estimate"] > 0.7
    assert (scores["log_loss"]["estimate"], scores["log_loss"]["reason"]) == (
        None,
        "the model gives no probabilities",
    )
    table = mixed_table("regression")
    table.loc[0, "y"] = 0
    result = run(table, "ridge", metrics=["mape", "mae"])
    assert "target is 0" in entry(result)["metrics"]["mape"]["reason"]
    assert result.to_dict()["verdict"]["metric"] == "mae"


def test_named_scorers_get_the_same_guards():
    assert "does not score classification" in refusal_of(
        mixed_table(), metrics=["neg_mean_absolute_error"]
    )
    table = mixed_table("regression")
    assert "does not score regression" in refusal_of(table, "ridge", metrics=["f1_macro"])
    table.loc[0, "y"] = 0
    name = "neg_mean_absolute_percentage_error"
    assert entry(run(table, "ridge", metrics=[name]))["metrics"][name]["estimate"] is None
