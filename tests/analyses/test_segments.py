"""Segments, importance and the errors of a number."""

import joblib
import numpy as np
import pandas as pd
import pytest
import reference
from decisions import segmented
from helpers import (
    FEATURES,
    FOLDS,
    assert_equals_scikit_learn,
    cli,
    entry,
    findings,
    mixed_table,
    run,
    scores_of,
    write_spec,
)
from sklearn import metrics
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict, train_test_split

import cvreport
from cvreport.analyses import ranges
from cvreport.metrics.metric import Prediction


def test_each_segment_has_scikit_learns_scores_and_rare_levels_stay_unnamed():
    table = mixed_table(rows=600).assign(w=np.arange(600) % 4 + 1.0)
    table.loc[:39, "shop"] = [f"secret{row % 4}" for row in range(40)]
    table["p"] = 1 / (1 + np.exp(-table["a"]))
    result = run(
        table, {"predictions": "p"}, dataset={"weight": "w"}, segments=["shop", "count", "y"]
    )
    found = {(each["column"], each["value"]): each for each in result.to_dict()["segments"]}
    parts = {
        ("shop", "north"): table["shop"] == "north",
        ("shop", "other values"): table.index < 40,
        ("count", "5 or more"): table["count"] >= 5,
    }
    for key, inside in parts.items():
        own, rest = (
            metrics.roc_auc_score(t["y"], t["p"], sample_weight=t["w"])
            for t in (table[inside], table[~inside])
        )
        assert (found[key]["estimate"], found[key]["rest"]["estimate"]) == pytest.approx(
            (own, rest)
        )
        assert found[key]["low"] < own < found[key]["high"] and found[key]["rows"] == inside.sum()
    positives = table[table["y"] == "yes"]
    recall = np.average(positives["p"] > 0.5, weights=positives["w"])
    assert found["y", "yes"]["estimate"] is None and found["y", "yes"]["found"] == pytest.approx(
        recall
    )
    assert "secret" not in str(result.report) + str(result.to_dict())


@pytest.mark.parametrize("model", ["logistic", "ridge"])
def test_a_fifth_without_signal_is_found_and_bands_of_a_strong_feature_are_not(model):
    def weak(world, **keys):
        result = run(segmented(np.random.default_rng(0), model, world), model, **keys)
        found = [(s["column"], s["value"]) for s in result.to_dict()["segments"] if s["weak"]]
        assert len(findings(result, "weak-segment")) == len(found)
        return found, result

    found, result = weak("a fifth has no signal")
    assert found == [("c0", "a")] and "where `c0` is `a`" in repr(result)
    assert not weak("pure noise")[0] and not weak("the same signal everywhere")[0]
    found, result = weak("the same signal everywhere", segments="x0")
    assert not found and (model == "ridge") != ("telling the segments apart" in str(result.report))
    gate = {"at_least": 0.65} if model == "logistic" else {"at_most": 1.15}
    keys = {"segments": "c0", "gates": {"every_segment": gate}}
    assert weak("the same signal everywhere", **keys)[1].ok
    [failed] = weak("a fifth has no signal", **keys)[1].to_dict()["gates"]
    assert not failed["passed"] and "`c0` is `a`" in failed["measured"]


def test_a_segment_in_which_no_positive_is_flagged_is_on_the_first_screen():
    generator = np.random.default_rng(0)
    plan, x = generator.choice(["monthly", "yearly"], 2000), generator.normal(size=2000)
    y = 0.5 * x - 3 * (plan == "yearly") + generator.logistic(size=2000) > 0
    result = run(pd.DataFrame({"plan": plan, "x": x, "y": y}), segments="plan")
    missed = y[plan == "yearly"].sum()
    assert f"none of the {missed} positive rows where `plan` is `yearly`" in repr(result)


def test_the_importances_of_scikit_learns_guide():
    features, y = load_diabetes(return_X_y=True, as_frame=True)
    split = train_test_split(np.arange(len(y)), random_state=0)
    keys = {"cv": [tuple(split)], "metrics": "r2", "importance": True, "cache": False}
    found = cvreport.evaluate(Ridge(0.01), features, y, **keys).to_dict()["importance"]
    first, second = found[:2]
    assert (first["columns"], second["columns"]) == (["s5"], ["bmi"])
    assert (first["estimate"], second["estimate"]) == pytest.approx((0.2, 0.18), abs=0.03)


def test_correlated_columns_are_shuffled_together_and_noise_costs_nothing():
    table = load_breast_cancer(as_frame=True).frame.rename(columns={"target": "y"})
    table["noise"] = np.random.default_rng(0).choice(list("abc"), len(table))
    found = run(table, importance=True).to_dict()["importance"]
    assert {"mean radius", "worst area"} <= set(found[0]["columns"]) and found[0]["low"] > 0.03
    [noise] = [each for each in found if each["columns"] == ["noise"]]
    assert noise["low"] <= 0 <= noise["high"]


def test_importance_is_twice_the_variance_that_a_column_explains():
    x = np.random.default_rng(0).normal(size=(3000, 4))
    y = 2 * x[:, 0] + x[:, 1] + x[:, 3]
    result = cvreport.evaluate(Ridge(), x[:, :3], y, metrics="mse", importance=True, cache=False)
    found = result.to_dict()["importance"]
    assert [each["columns"] for each in found] == [["x0"], ["x1"], ["x2"]]
    assert all(e["low"] < truth < e["high"] for e, truth in zip(found, (8, 2, 0), strict=True))


def test_a_range_follows_the_prediction_and_holds_in_each_band():
    generator = np.random.default_rng(0)
    predicted = np.exp(generator.normal(12, 0.6, 6000))
    y = predicted * np.exp(generator.normal(0, 0.2, 6000))
    found = ranges.ANALYSIS.of(scores_of(y, {"m": Prediction(predicted)})).prediction_range
    bands = [each for each in found.bands if each.of == "prediction"]
    assert [each.coverage for each in bands] == pytest.approx([0.9] * 5, abs=0.025)
    ends = np.exp(0.2 * np.array([-1.645, 1.645]))
    for size in (1e5, 5e5):
        assert np.ravel(found.rule.around(np.array([size]))) == pytest.approx(size * ends, rel=0.05)


@pytest.mark.parametrize(("floor", "there", "back"), [(1, np.log, np.exp), (0, np.log1p, np.expm1)])
def test_a_log_target_is_scored_on_the_original_scale(floor, there, back):
    table = mixed_table("regression").assign(y=lambda t: np.exp(t["y"] - 18).round().clip(floor))
    result = run(table, {"type": "ridge", "log_target": True}, metrics=["mae", "median_ae"])
    model = TransformedTargetRegressor(Ridge(), func=there, inverse_func=back)
    pipeline = reference.pipeline(table[FEATURES], model)
    assert_equals_scikit_learn(result, "ridge", pipeline, table, FOLDS)


def test_rmsle_counts_a_negative_prediction_as_0():
    table = mixed_table("regression").assign(y=lambda t: (t["y"] - 20).clip(0))
    pipeline = reference.pipeline(table[FEATURES], Ridge())
    made = cross_val_predict(pipeline, table[FEATURES], table["y"], cv=FOLDS)
    expected = metrics.root_mean_squared_log_error(table["y"], made.clip(0))
    scored = entry(run(table, "ridge", metrics="rmsle"))["metrics"]["rmsle"]
    assert made.min() < 0 and scored["estimate"] == pytest.approx(expected)


def test_the_interval_of_the_median_error_has_the_width_of_theory():
    y = np.random.default_rng(0).normal(size=4000)
    table = pd.DataFrame({"y": y, "p": np.zeros(4000) + 1e-9 * np.arange(4000)})
    verdict = run(table, {"predictions": "p"}, metrics="median_ae").to_dict()["verdict"]
    error = 0.5 / np.sqrt(4000) / 0.6356  # over the density of |N(0, 1)| at its median
    assert verdict["high"] - verdict["low"] == pytest.approx(2 * 1.98 * error * 2**0.5, rel=0.2)


def test_units_ids_errors_and_the_saved_range():
    table = mixed_table("regression", 300).assign(y=lambda t: 1000 * t["y"])
    table["order"] = [f"{row:04}" for row in range(299)] + ["=1+1"]
    spec = write_spec(
        table, {"type": "ridge", "log_target": True}, dataset={"id": "order", "unit": "$"}
    )
    assert "Quote MAE $" in cli("build", spec, "--predictions").stdout
    rows = pd.read_csv("reports/spec/predictions.csv", dtype={"order": str}).query(
        "model == 'ridge'"
    )
    assert rows.sort_values("row")["order"].tolist() == [*table["order"][:-1], "'=1+1"]
    np.testing.assert_allclose(rows["error"], (rows["truth"] - rows["prediction"]).abs())
    assert " minutes (likely" in repr(run(table, "ridge", dataset={"unit": "minutes"}))
    cli("fit", spec, "--out", "m.joblib")
    saved, fresh = joblib.load("m.joblib"), mixed_table("regression", 3000, seed=1)
    low, high = saved.predict_range(fresh).T
    assert "order" not in saved.feature_names_in_
    assert (1000 * fresh["y"]).between(low, high).mean() == pytest.approx(0.9, abs=0.04)
