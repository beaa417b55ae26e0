import importlib

import numpy as np
import pandas as pd
import pytest
import reference
from helpers import (
    FEATURES,
    assert_equals_scikit_learn,
    entry,
    findings,
    mixed_table,
    refusal_of,
    run,
    spec_of,
)
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold, cross_val_predict

import cvreport
from cvreport.fitting.preprocessing import Columns, Encoder
from cvreport.fitting.presets import FORECAST_RULES, MODEL_TYPES

FOLDS = KFold(3, shuffle=True, random_state=0)
THREE = {"type": "kfold", "folds": 3}
QUICK = {
    "random_forest": {"n_estimators": 10},
    "extra_trees": {"n_estimators": 10},
    "gradient_boosting": {"max_iter": 10},
    "mlp": {"max_iter": 20},
}
CASES = [
    (kind, task, path)
    for kind, each in MODEL_TYPES.items()
    for task, path in (
        ("binary", each.classifier),
        ("multiclass", each.classifier),
        ("regression", each.regressor),
    )
    if path and kind not in FORECAST_RULES
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("kind", "task", "path"), CASES)
def test_every_model_type_equals_its_pipeline(kind, task, path):
    table, params = mixed_table(task), QUICK.get(kind, {})
    module, name = path.split(".")
    model = getattr(importlib.import_module(f"sklearn.{module}"), name)(**params)
    model.set_params(**({"random_state": 0} if "random_state" in model.get_params() else {}))
    model.set_params(**(reference.CONVERGED if kind == "logistic" else {}))
    metrics = {
        "binary": ["roc_auc", "f1"],
        "multiclass": ["accuracy"],
        "regression": ["rmse", "r2"],
    }[task]
    metrics += ["log_loss"] * hasattr(model, "predict_proba")
    result = run(
        table, [{"type": kind, "params": params}], THREE, {"features": FEATURES}, metrics=metrics
    )
    assert_equals_scikit_learn(
        result, kind, reference.pipeline(table[FEATURES], model), table, FOLDS
    )


def test_encoding_equals_scikit_learn_to_the_last_bit():
    generator = np.random.default_rng(0)
    table = mixed_table(rows=900).drop(columns="y")
    table["many"] = [f"v{n}" for n in generator.geometric(0.01, 900)]
    table["constant"], table["unseen"] = 0.1, np.where(np.arange(900) < 600, np.nan, 1)
    typed = table.astype(dict.fromkeys(["colour", "shop", "many"], "category"))
    train, test = generator.permutation(600), np.arange(600, 900)
    columns = Columns.of(typed, list(typed))
    with pytest.warns(UserWarning, match="unseen"):
        theirs = (
            reference.pipeline(table, None)[0].fit(table.iloc[train]).transform(table.iloc[test])
        )
    assert np.array_equal(Encoder.fit(columns, train, True).transform(columns, test), theirs)


@pytest.mark.filterwarnings("ignore:Number of classes")
def test_a_class_missing_from_a_training_fold_keeps_its_column():
    table = mixed_table("multiclass")
    table.loc[0, "y"] = "alone"
    result = run(table, "logistic", THREE, metrics=["log_loss", "roc_auc"])
    pipeline = reference.pipeline(table[FEATURES], LogisticRegression(**reference.CONVERGED))
    proba = cross_val_predict(
        pipeline, table[FEATURES], table["y"], cv=FOLDS, method="predict_proba"
    )
    assert entry(result)["metrics"]["log_loss"]["estimate"] == pytest.approx(
        log_loss(table["y"], proba)
    )
    assert entry(result)["metrics"]["roc_auc"]["folds_scored"] == 1
    assert "`alone` (1 row)" in findings(result, "rare-class")[0]["message"]


def test_the_baseline_is_the_median_under_mae():
    table = mixed_table("regression")
    errors = [
        (table["y"][test] - table["y"][train].median()).abs().mean()
        for train, test in FOLDS.split(table)
    ]
    assert entry(run(table, "ridge", THREE), "baseline")["metrics"]["mae"][
        "fold_mean"
    ] == pytest.approx(np.mean(errors))


@pytest.mark.parametrize(
    ("model", "task"),
    [
        ("linear", "regression"),
        ("ridge", "regression"),
        ("logistic", "classification"),
        ("tree", "classification"),
        ("sklearn.svm.SVR", "regression"),
    ],
)
def test_the_task_follows_the_models_for_a_whole_number_target(model, task):
    table = mixed_table("regression").assign(y=lambda t: t["y"].round().clip(19, 22))
    assert run(table, model).to_dict()["dataset"]["task"] == task


@pytest.mark.parametrize(
    ("labels", "given", "positive"),
    [
        (("Yes", "No"), None, "Yes"),
        ((1, 0), None, "1"),
        ((True, False), None, "True"),
        (("stay", "leave"), None, "leave"),
        (("Yes", "No"), "no", "No"),
        (("yes", "no"), True, "yes"),
    ],
)
def test_the_positive_class(labels, given, positive):
    table = mixed_table().assign(y=[labels[n % 3 == 0] for n in range(120)])
    assert run(table, dataset={"positive": given}).to_dict()["dataset"]["positive"] == positive


def test_results_do_not_depend_on_the_number_of_jobs(monkeypatch):
    spec = spec_of(
        ["logistic", {"type": "random_forest", "params": {"n_estimators": 10, "n_jobs": -1}}],
        diagnostics=True,
    )
    one = cvreport.run(spec, mixed_table(), jobs=1, cache=False)
    for threshold in ("_FORK_SECONDS", "_SPAWN_SECONDS"):  # or so little work gets no workers
        monkeypatch.setattr(f"cvreport.fitting.dispatch.{threshold}", 0)
    two = cvreport.run(spec, mixed_table(), jobs=2, cache=False)
    pd.testing.assert_frame_equal(one.folds, two.folds, check_exact=True)
    assert one.to_dict() | {"run": None} == two.to_dict() | {"run": None}


def test_dates_ids_and_free_text_get_a_stated_treatment():
    dates = pd.date_range("2024-01-01", periods=120)
    table = pd.DataFrame({"when": dates, "y": dates.day_of_week + np.arange(120) % 3 / 2})
    table = table.assign(
        key=[f"K{n}" for n in range(120)], note=[f"a few words on case {n}" for n in range(120)]
    )
    result = run(table, "tree", "time_series_split").to_dict()
    assert result["dataset"]["features"] == ["when"]
    assert result["verdict"]["estimate"] < 0.6 * result["verdict"]["baseline"]
    assert "weekday" in str(result["dataset"]["notes"]) and "`note`" in str(
        result["dataset"]["notes"]
    )


def test_rows_without_a_target_are_left_out_and_counted():
    table = mixed_table()
    table.loc[:6, "y"] = np.nan
    dataset = run(table).to_dict()["dataset"]
    assert dataset["rows"] == 113 and "Left out 7 rows with no target in `y`." in dataset["notes"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"type": "random_forest", "params": {"n_estimator": 5}}, "Did you mean `n_estimators`?"),
        ({"type": "logistic", "params": {"C": -1}}, "'C' parameter"),
        ({"type": "tree", "tune": {"max_dept": [1, 2]}}, "Did you mean `max_depth`?"),
        ({"type": "tree", "features": ["y"]}, "is the target"),
        ({"type": "svm", "threshold": 0.3}, "needs probabilities"),
        ({"type": "tree", "params": {"class_weight": {"yess": 2}}}, "Did you mean `yes`?"),
        ("linear", "regression needs numbers"),
    ],
)
def test_bad_models_are_refused_before_any_fit(model, message):
    assert message in refusal_of(mixed_table(), [model])


def test_limits_on_classes_and_encoded_size(monkeypatch):
    table = mixed_table("regression", 900)
    assert "Use regression models" in refusal_of(table, "logistic")
    monkeypatch.setattr("cvreport.limits.ENCODED_CELLS", 5000)
    assert "too many to hold" in refusal_of(table, "ridge")


def test_placeholder_dates_and_durations_are_numbers():
    table = mixed_table().assign(until=["2024-03-01", "9999-12-31", "2025-01-09"] * 40)
    waits = np.random.default_rng(0).integers(0, 10**5, 120)
    as_numbers = run(table.assign(wait=waits))
    pd.testing.assert_frame_equal(
        run(table.assign(wait=pd.to_timedelta(waits, "s"))).folds, as_numbers.folds
    )
    assert as_numbers.ok


def test_rows_of_weight_zero():
    table = mixed_table("regression", 400).assign(w=(np.arange(400) % 4 == 0) * 1)
    assert not findings(run(table, "ridge", dataset={"weight": "w"}), "heavy-tails")
    table = mixed_table().assign(w=lambda t: (t["y"] == "no") * 1)
    assert "0 in every row of class `yes`" in refusal_of(table, dataset={"weight": "w"})


@pytest.mark.parametrize(
    ("metric", "values", "task"), [("mae", 4, "regression"), ("accuracy", 12, "classification")]
)
def test_the_metrics_settle_the_task(metric, values, task):
    table = mixed_table().assign(y=np.arange(120) % values)
    assert run(table, "tree", metrics=[metric]).to_dict()["dataset"]["task"] == task
    wrong = "logistic" if task == "regression" else "linear"
    assert f"`task: {task}`" in refusal_of(table, wrong, metrics=[metric])


def test_logistic_takes_every_spelling_of_a_penalty():
    spellings = [{"penalty": "l1", "C": 0.1}, {"l1_ratio": 1, "alpha": 10}]
    first, second = (run(mixed_table(), [{"type": "logistic", "params": p}]) for p in spellings)
    pd.testing.assert_frame_equal(first.folds, second.folds)
    assert first.ok and not findings(first, "fit-warning")
    usual = run(mixed_table(), [{"type": "logistic", "params": {"C": 0.1}}])
    assert not np.allclose(first.folds["test"], usual.folds["test"])


def test_a_fold_column_cannot_be_a_feature():
    table, strategy = (
        mixed_table().assign(f=np.arange(120) % 3),
        {"type": "predefined", "column": "f"},
    )
    assert "holds the folds" in refusal_of(table, "tree", [strategy], {"features": ["a", "f"]})
    assert "holds the folds" in refusal_of(table, [{"type": "tree", "features": ["f"]}], [strategy])


def test_the_limits_hold_for_the_whole_plan_before_anything_is_split(monkeypatch):
    monkeypatch.setattr("cvreport.limits.STORED_ROW_NUMBERS", 2000)
    monkeypatch.setattr("sklearn.model_selection.ShuffleSplit", None)
    assert "together these hold 2,400" in refusal_of(mixed_table(), "tree", ["shuffle_split"] * 2)
    monkeypatch.setattr("cvreport.limits.REFITS", 15)
    assert "needs 20 real fits" in refusal_of(mixed_table(), "tree", ["kfold"] * 2)
    assert "new_rows" in refusal_of(mixed_table(), new_rows=10**400)


def test_a_fit_that_memory_cannot_hold_is_refused_before_it_starts(monkeypatch):
    monkeypatch.setattr("cvreport.fitting.memory._shared_room", lambda: 10_000)
    assert "GB of memory" in refusal_of(mixed_table())
