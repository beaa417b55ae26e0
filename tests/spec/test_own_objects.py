"""Saved pipelines, estimators and scorers beside the spec, and predictions made elsewhere."""

from pathlib import Path

import joblib
import numpy as np
import pytest
from helpers import (
    FOLDS,
    cli,
    entry,
    findings,
    fold_scores,
    mixed_table,
    public_table,
    refusal_of,
    run,
    write_spec,
)
from sklearn import model_selection as ms
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import fbeta_score, log_loss, make_scorer, mean_absolute_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import cvreport

MINE = """
from os import system
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

def make_model():
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["shop"]), ("passthrough", ["a"])
    )
    return make_pipeline(columns, LogisticRegression(C=0.5))

def make_bare():
    return LogisticRegression(solver="newton-cholesky", tol=1e-8)

def broken():
    raise RuntimeError("no")

model = make_model()
f2 = make_scorer(fbeta_score, beta=2)

def found(truth, predicted):
    import late
    return late.share(predicted[truth == "yes"] == "yes")
"""


@pytest.fixture(autouse=True)
def own_modules(own_folder_and_cache):
    Path("mine.py").write_text(MINE)
    Path("late.py").write_text("def share(hits): return hits.mean()")


def pipeline():
    encode = (OneHotEncoder(handle_unknown="ignore"), ["shop"])
    columns = make_column_transformer(encode, ("passthrough", ["a"]))
    return make_pipeline(columns, LogisticRegression(C=0.5))


@pytest.mark.parametrize(
    "model", ["p.joblib", {"file": "p.joblib"}, "mine.make_model", "mine.model"]
)
def test_a_pipeline_is_refitted_on_the_raw_columns_and_its_parameters_are_shown(model):
    table = mixed_table()
    joblib.dump(pipeline().fit(table, table["y"]), "p.joblib")
    result = run(table, [model])
    theirs = ms.cross_val_score(pipeline(), table, table["y"], cv=FOLDS, scoring="roc_auc")
    np.testing.assert_allclose(fold_scores(result, "roc_auc"), theirs)
    result.save("out")
    assert "LogisticRegression: {C: 0.5}" in Path("out/report.md").read_text("utf-8")


def test_a_bare_estimator_gets_the_default_preprocessing():
    np.testing.assert_allclose(
        *(fold_scores(run(mixed_table(), m), "roc_auc") for m in ("mine.make_bare", "logistic"))
    )


def test_a_changed_file_is_not_served_from_the_cache_and_can_be_shipped():
    table, estimates = mixed_table(), []
    for strength in (0.5, 0.001):
        joblib.dump(pipeline().set_params(logisticregression__C=strength), "p.joblib")
        estimates.append(cli("fit", write_spec(table, "p.joblib", metrics="log_loss")).stdout[:20])
    theirs = pipeline().set_params(logisticregression__C=0.001).fit(table, table["y"])
    np.testing.assert_allclose(
        joblib.load("spec.joblib").predict_proba(table), theirs.predict_proba(table)
    )
    assert estimates[0] != estimates[1]


def test_own_scorers_are_metrics_and_gates():
    table, gates = mixed_table(), {"mine.found": {"at_least": 0.3}}
    result = run(table, "mine.model", metrics=["mine.f2", "recall"], gates=gates)
    f2 = make_scorer(fbeta_score, beta=2, pos_label="yes")
    theirs = ms.cross_val_score(pipeline(), table, table["y"], cv=FOLDS, scoring=f2)
    np.testing.assert_allclose(fold_scores(result, "mine.f2"), theirs)
    np.testing.assert_allclose(fold_scores(result, "mine.found"), fold_scores(result, "recall"))
    assert result.ok and result.save("out").exists()


@pytest.mark.parametrize(
    ("model", "metric", "message"),
    [
        ("absent.joblib", "f1", "No such file"),
        ({"file": "mine.py"}, "f1", "cannot make a model"),
        ("mine.broken", "f1", "RuntimeError: no"),
        ("mine.system", "f1", "can only name"),
        ("mine.make_modl", "f1", "Did you mean `make_model`?"),
        ({"type": "tree", "file": "p.joblib"}, "f1", "only one of"),
        ({"name": "x"}, "f1", "`type` is missing"),
        ("tree", "mine.system", "can only name"),
        ("tree", "os.getcwd", "can only name"),
        ("tree", "mine.make_model", "fails on stored predictions"),
    ],
)
def test_what_cannot_be_used_is_refused(model, metric, message):
    assert message in refusal_of(mixed_table(), [model], metrics=[metric])


def test_predictions_reproduce_the_published_scores_of_two_class_example():
    """The figures stand in the tests of the R package yardstick."""
    table = public_table("modeldata", "two_class_example")
    spec = {
        "dataset": {"target": "truth", "positive": "Class1"},
        "models": [
            {"predictions": "Class1"},
            {"predictions": {"Class1": "Class1", "Class2": "Class2"}},
        ],
        "metrics": ["roc_auc", "brier"],
    }
    result = cvreport.run(spec, table)
    for model in ("Class1", "predictions"):
        auc, brier = entry(result, model)["metrics"].values()
        assert (auc["estimate"], brier["estimate"]) == pytest.approx(
            (0.9393139, 0.1056186), abs=1e-7
        )
        assert auc["low"] < auc["estimate"] < auc["high"] and auc["train"] is None
    text = result.save("out").with_suffix(".md").read_text("utf-8")
    assert "made elsewhere" in text and "fitted-elsewhere | The training of" in text
    for claim in (
        "trains on",
        "its training rows",
        "Every fit finished",
        "5-fold",
        "cvreport fit",
        "all but equals the target",
    ):
        assert claim not in text


def test_predictions_are_compared_with_fitted_models_and_are_never_a_feature():
    table = mixed_table(rows=300)
    proba = ms.cross_val_predict(pipeline(), table, table["y"], cv=FOLDS, method="predict_proba")
    outside = [{"name": "torch", "predictions": "p"}, {"name": "poor", "predictions": "q"}]
    table = table.assign(p=proba[:, 1], q=np.linspace(0.1, 0.9, 300))
    result = run(table, ["mine.model", "tree", *outside], metrics=["log_loss"], diagnostics=True)
    results = result.to_dict()
    assert entry(result, "torch")["metrics"]["log_loss"]["estimate"] == pytest.approx(
        log_loss(table["y"], proba)
    )
    behind = {each["model"]: each["behind_best"] for each in results["comparisons"]}
    assert behind["poor"]["clear"] and "poor" not in results["verdict"]["tied_with"]
    assert {results["verdict"]["model"], *results["verdict"]["tied_with"]} == {
        "mine.model",
        "torch",
    }
    assert not {"p", "q"} & set(results["dataset"]["features"]) and not findings(
        result, "target-leak"
    )
    assert [each["model"] for each in results["diagnostics"]] == ["mine.model", "tree"]
    spec = write_spec(table, ["tree", outside[0]])
    assert "Choose another with --model" in cli("fit", spec, expect=2).stderr


def test_predicted_numbers_and_labels():
    table = mixed_table("regression").eval("p = 20 + a")
    found = run(table, [{"predictions": "p"}]).to_dict()["verdict"]["estimate"]
    assert found == pytest.approx(mean_absolute_error(table["y"], table["p"]))
    table = mixed_table("multiclass").assign(p=lambda t: t["y"].where(t.index % 4 > 0, "mid"))
    found = run(table, [{"predictions": "p"}]).to_dict()["verdict"]["estimate"]
    assert found == pytest.approx((table["y"] == table["p"]).mean())


def test_predictions_for_a_test_set_alone():
    table = mixed_table().assign(part=["train", "test"] * 60, p=[np.nan, 0.2, np.nan, 0.7] * 30)
    assert "line 1 has no prediction" in refusal_of(table, [{"predictions": "p"}])
    assert run(table, [{"predictions": "p"}, "tree"], [{"type": "predefined", "column": "part"}]).ok


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"predictions": "a"}, "a probability is from 0 to 1"),
        ({"predictions": "shop"}, "which is no class"),
        ({"predictions": "y"}, "the target itself"),
        ({"predictions": "pp"}, "Did you mean `p`?"),
        ({"predictions": {"yes": "p", "no": "p"}}, "not 1"),
        ({"predictions": {"yess": "p"}}, "Did you mean `yes`?"),
        ({"predictions": "p", "tune": {"C": [1]}}, "Remove `tune`"),
    ],
)
def test_bad_predictions_are_refused(model, message):
    assert message in refusal_of(mixed_table().assign(p=np.linspace(0, 1, 120)), [model])


def test_the_probability_of_the_other_class_is_refused_with_the_line_that_works():
    table = mixed_table()
    table["p"] = np.where(table["y"] == "no", 0.6, 0.3) + np.linspace(0, 0.4, 120)
    assert "predictions: {" in refusal_of(table, [{"predictions": "p"}])
    verdict = run(table, [{"predictions": {"no": "p"}}]).to_dict()["verdict"]
    assert verdict["estimate"] > 0.9
