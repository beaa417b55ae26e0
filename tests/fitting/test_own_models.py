import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reference
import sklearn
from helpers import (
    FEATURES,
    FOLDS,
    assert_equals_scikit_learn,
    cli,
    entry,
    findings,
    mixed_table,
    refusal_of,
    run,
    slow,
    write_spec,
)
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline as SamplingPipeline
from lightgbm import LGBMClassifier
from sklearn import model_selection as ms
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import StackingClassifier
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

LOGISTIC = LogisticRegression(**reference.CONVERGED)
TREE = {"type": "sklearn.tree.DecisionTreeClassifier", "params": {"max_depth": 2}}
STUMP = DecisionTreeClassifier(max_depth=2, random_state=0)
OWN_MODULE = """
from sklearn.naive_bayes import GaussianNB

class Smoothed(GaussianNB):
    def __init__(self, amount=0.5):
        super().__init__(var_smoothing=amount)
        self.amount = amount
"""


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize(
    ("task", "options", "model", "steps"),
    [
        (
            "binary",
            {"type": ("lightgbm.LGBMClassifier"), "params": {"n_estimators": 9}},
            LGBMClassifier(n_estimators=9, random_state=0, verbose=-1, n_jobs=1),
            [],
        ),
        (
            "binary",
            {"type": ("xgboost.XGBClassifier"), "params": {"n_estimators": 9}},
            XGBClassifier(n_estimators=9, random_state=0, n_jobs=1),
            [],
        ),
        (
            "binary",
            {"type": ("mine.Smoothed"), "params": {"amount": 2}},
            GaussianNB(var_smoothing=2),
            [],
        ),
        (
            "binary",
            {
                "type": ("sklearn.calibration.CalibratedClassifierCV"),
                "params": {"estimator": {"type": "svm"}},
            },
            CalibratedClassifierCV(SVC()),
            [],
        ),
        (
            "binary",
            {
                "type": ("sklearn.ensemble.StackingClassifier"),
                "params": {"estimators": [["a", TREE], {"type": "naive_bayes"}]},
            },
            StackingClassifier([("a", STUMP), ("b", GaussianNB())]),
            [],
        ),
        (
            "binary",
            {"type": "logistic", "threshold": 0.3},
            ms.FixedThresholdClassifier(LOGISTIC, threshold=0.3, response_method=("predict_proba")),
            [],
        ),
        (
            "binary",
            {"type": "logistic", "params": {("class_weight"): {"yes": 4}}},
            LogisticRegression(class_weight={1: 4}, **reference.CONVERGED),
            [],
        ),
        (
            "binary",
            {"type": "logistic", "steps": [("imblearn.over_sampling.SMOTE")]},
            LOGISTIC,
            [SMOTE(random_state=0)],
        ),
        (
            "regression",
            {
                "type": "ridge",
                "steps": [
                    {
                        "type": ("sklearn.feature_selection.SelectKBest"),
                        "params": {"k": 3, "score_func": "f_regression"},
                    }
                ],
            },
            Ridge(),
            [SelectKBest(f_regression, k=3)],
        ),
        (
            "regression",
            {
                "type": ("sklearn.compose.TransformedTargetRegressor"),
                "params": {
                    "regressor": {"type": "ridge"},
                    "func": "numpy.log",
                    "inverse_func": "numpy.exp",
                },
            },
            TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp),
            [],
        ),
    ],
    ids=[
        "lightgbm",
        "xgboost",
        "own",
        "calibrated",
        "stacked",
        "threshold",
        ("class weight"),
        "sampler",
        "selection",
        "log target",
    ],
)
def test_real_models_equal_their_pipelines(task, options, model, steps):
    Path("mine.py").write_text(OWN_MODULE)
    table, metrics = mixed_table(task), ["roc_auc", "f1"] if task == "binary" else ["mae"]
    result = run(table, [{**options, "name": "m"}], dataset={"features": FEATURES}, metrics=metrics)
    pipeline = reference.pipeline(table[FEATURES], model, *steps, chain=SamplingPipeline)
    assert_equals_scikit_learn(result, "m", pipeline, table, FOLDS)


def test_an_own_pipeline_gets_the_data_frame():
    table = mixed_table()
    encode = {"type": "sklearn.preprocessing.OneHotEncoder", "params": {"handle_unknown": "ignore"}}
    columns = [["text", encode, ["colour"]], ["number", "passthrough", ["a"]]]
    prepare = {"type": "sklearn.compose.ColumnTransformer", "params": {"transformers": columns}}
    model = {
        "type": "sklearn.pipeline.Pipeline",
        "name": "m",
        "preprocess": False,
        "params": {"steps": [prepare, TREE]},
    }
    theirs = ColumnTransformer(
        [
            ("text", OneHotEncoder(handle_unknown="ignore"), ["colour"]),
            ("number", "passthrough", ["a"]),
        ]
    )
    assert_equals_scikit_learn(
        run(table, [model]), "m", Pipeline([("p", theirs), ("m", STUMP)]), table, FOLDS
    )


def test_lightgbm_takes_raw_categories_and_punctuated_names():
    table = mixed_table().rename(columns={"a": "a:1 #x", "b": 'b"[,]'})
    result = run(table, [{"type": "lightgbm.LGBMClassifier", "preprocess": False}])
    assert result.ok and result.to_dict()["verdict"]["estimate"] > 0.7


def test_each_model_can_have_its_own_features():
    table = mixed_table()
    result = run(
        table, ["logistic", {"type": "logistic", "name": "few", "features": ["b", "shop"]}]
    )
    pipeline = reference.pipeline(table[["b", "shop"]], LOGISTIC)
    assert_equals_scikit_learn(result, "few", pipeline, table, FOLDS, ["b", "shop"])


@pytest.mark.parametrize(
    "step",
    [
        {"type": "sklearn.feature_selection.SelectKBest", "params": {"k": 20}},
        "imblearn.over_sampling.RandomOverSampler",
    ],
)
@pytest.mark.slow
def test_steps_score_at_chance_on_pure_noise(step, no_leak_checks):
    scores = []
    for seed in range(5):
        noise = pd.DataFrame(np.random.default_rng(seed).normal(size=(200, 300)))
        result = run(noise.assign(y=np.arange(200) % 4 == 0), [{"type": "knn", "steps": [step]}])
        scores.append(result.to_dict()["verdict"]["estimate"])
    assert np.mean(scores) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("structure", ["groups", "time", *slow("rows", "sample")])
def test_tuning_equals_grid_search_inside_cross_validate(structure):
    table = mixed_table().assign(g=np.arange(120) % 17)
    grid = {"C": [0.03, 10], "selectkbest__k": [2, 6]}
    model = {"type": "logistic", "steps": ["sklearn.feature_selection.SelectKBest"], "tune": grid}
    strategy, outer, inner = {
        "groups": ("group_kfold", ms.GroupKFold(5), ms.GroupKFold(3)),
        "time": (
            {"type": "time_series_split", "splits": 2},
            ms.TimeSeriesSplit(2),
            ms.TimeSeriesSplit(3),
        ),
    }.get(structure, ("kfold", FOLDS, ms.StratifiedKFold(3, shuffle=True, random_state=0)))
    pipeline = reference.pipeline(table[FEATURES], LOGISTIC, SelectKBest())
    theirs = {"model__C": grid["C"], "step0__k": grid["selectkbest__k"]}
    search = ms.GridSearchCV(pipeline, theirs, cv=inner, scoring="neg_log_loss")
    dataset, routed = {"features": FEATURES}, {}
    if structure == "sample":
        model["tune_samples"] = 3
        search = ms.RandomizedSearchCV(
            pipeline, theirs, n_iter=3, cv=inner, scoring="neg_log_loss", random_state=0
        )
    if structure == "groups":
        dataset["group"], routed = "g", {"groups": table["g"], "params": {"groups": table["g"]}}
    result = run(table, [model], [strategy], dataset, metrics=["log_loss", "accuracy"])
    assert_equals_scikit_learn(result, "logistic", search, table, outer, **routed)
    searches = ms.cross_validate(
        search, table[FEATURES], table["y"], cv=outer, return_estimator=True, **routed
    )["estimator"]
    for ours, fitted in zip(entry(result)["tuning"], searches, strict=True):
        assert ours["params"]["C"] == fitted.best_params_["model__C"]
        assert ours["inner_score"] == pytest.approx(-fitted.best_score_)


def test_weights_reach_the_fit_and_the_score():
    table = mixed_table().assign(w=np.random.default_rng(0).uniform(0.1, 5, 120))
    result = run(
        table, ["logistic", "knn"], dataset={"weight": "w"}, metrics=["roc_auc", "accuracy"]
    )
    x, y, w = table[FEATURES], table["y"], table["w"]
    for name in ("roc_auc", "accuracy"):
        theirs = []
        for train, test in FOLDS.split(x):
            fitted = sklearn.clone(reference.pipeline(x, LOGISTIC)).fit(
                x.iloc[train], y[train], model__sample_weight=w[train]
            )
            theirs.append(get_scorer(name)(fitted, x.iloc[test], y[test], sample_weight=w[test]))
        np.testing.assert_allclose(
            result.folds.query("model == 'logistic' and metric == @name")["test"], theirs, 1e-9
        )
    (said,) = findings(result, "unweighted-fit")
    assert "`knn` cannot take weights" in said["message"]


@pytest.mark.parametrize(
    "path",
    [
        "os.system",
        "subprocess.Popen",
        "numpy.save",
        "pandas.ExcelWriter",
        "sklearn.datasets.fetch_openml",
        "joblib.memory.os.system",
    ],
)
@pytest.mark.parametrize("place", ["model", "step", "nested", "strategy"])
def test_only_the_right_classes_are_constructed(path, place):
    named = {
        "type": path,
        "params": {"args": "touch called", "command": "touch called", "shell": True},
    }
    model = {
        "model": named,
        "step": {"type": "tree", "steps": [named]},
        "nested": {"type": "sklearn.ensemble.BaggingClassifier", "params": {"estimator": named}},
    }.get(place, "tree")
    message = refusal_of(mixed_table(), [model], [named if place == "strategy" else "kfold"])
    assert "A spec can only name" in message or "there is no module" in message
    assert not Path("called").exists()


def test_only_a_known_package_gets_an_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "skrub", None)
    assert "pip install skrub" in refusal_of(mixed_table(), "skrub.SkrubLearner")
    Path("needy.py").write_text("import absent_helper")
    for kind in ("pipe.Model", "needy.Model"):
        assert "pip install" not in refusal_of(mixed_table(), kind)


def test_an_own_splitter_is_judged_by_its_real_splits():
    Path("cuts.py").write_text(
        "class Halves:\n"
        "    def __init__(self, overlap=0): self.overlap = overlap\n"
        "    def get_n_splits(self, *_): return 1\n"
        "    def split(self, X, y, groups): yield list(range(60 + self.overlap)), range(60, 120)\n"
    )
    table = mixed_table().assign(t=np.arange(120))
    result = run(table, "logistic", "cuts.Halves", {"time": "t"})
    assert result.to_dict()["verdict"]["strategy"] == "cuts.Halves"
    assert_equals_scikit_learn(
        result,
        "logistic",
        reference.pipeline(table[FEATURES], LOGISTIC),
        table,
        [(range(60), range(60, 120))],
    )
    assert "also trains on" in refusal_of(
        table, "logistic", [{"type": "cuts.Halves", "params": {"overlap": 1}}]
    )


def test_held_out_predictions_name_their_source_rows():
    table = mixed_table()
    table.loc[5, "y"] = np.nan
    run(table).save("out", predictions=True)
    ours = pd.read_csv("out/predictions.csv").query("model == 'logistic'").sort_values("row")
    kept = table.dropna(subset="y")
    theirs = ms.cross_val_predict(
        reference.pipeline(kept[FEATURES], LOGISTIC),
        kept[FEATURES],
        kept["y"],
        cv=FOLDS,
        method="predict_proba",
    )
    assert list(ours["row"]) == list(kept.index + 1) and list(ours["truth"]) == list(kept["y"])
    np.testing.assert_allclose(ours[["probability_no", "probability_yes"]], theirs, 1e-9)


def test_the_final_model_predicts_from_raw_rows_elsewhere(tmp_path_factory):
    Path("mine.py").write_text(OWN_MODULE)
    table, elsewhere = mixed_table(), tmp_path_factory.mktemp("elsewhere")
    cli(
        "fit",
        write_spec(table, ["logistic", "mine.Smoothed"]),
        "--model",
        "mine.Smoothed",
        "--out",
        elsewhere / "m.joblib",
    )
    new = mixed_table(seed=1).drop(columns="y")
    new.loc[:9, ["shop", "a"]] = ["airport", np.nan]
    new.iloc[:, ::-1].to_csv(elsewhere / "new.csv", index=False, na_rep=" ")
    script = (
        "import joblib, pandas; model, rows = joblib.load('m.joblib'), pandas.read_csv('new.csv');"
        "print(model.predict(rows[:1])[0], *model.predict_proba(rows)[:, 1])"
    )
    label, *proba = subprocess.check_output(
        [sys.executable, "-c", script], cwd=elsewhere, text=True
    ).split()
    theirs = reference.pipeline(table[FEATURES], GaussianNB(var_smoothing=0.5)).fit(
        table[FEATURES], table["y"]
    )
    assert label == theirs.predict(new[:1])[0]
    np.testing.assert_allclose(np.array(proba, float), theirs.predict_proba(new)[:, 1], 1e-9)


def test_fit_refuses_a_leaked_model_and_other_peoples_files():
    spec = write_spec(mixed_table().assign(copy=lambda t: t["y"]))
    assert "no score can be quoted" in cli("fit", spec, expect=2).stderr
    assert not Path("spec.joblib").exists()
    assert (
        "not a model that cvreport saved" in cli("fit", spec, "--out", "data.csv", expect=2).stderr
    )


@pytest.mark.parametrize("kind", ["xgboost.XGBClassifier", "gradient_boosting"])
def test_boosters_take_raw_text_and_dates(kind):
    table = mixed_table().assign(
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(120) % 5, "D")
    )
    assert run(table, [{"type": kind, "preprocess": False}]).ok


def test_a_class_with_only_fit_and_predict_can_be_tuned():
    Path("bare.py").write_text(
        "class Level:\n"
        "    def __init__(self, at=0): self.at = at\n"
        "    def fit(self, X, y): pass\n"
        "    def predict(self, X): return [self.at] * len(X)\n"
    )
    result = run(
        mixed_table("regression"), [{"type": "bare.Level", "tune": {"at": range(0, 50, 10)}}]
    )
    assert {choice["params"]["at"] for choice in entry(result)["tuning"]} == {20}
