"""`evaluate` gives `cross_validate`'s scores, on whatever that takes."""

import functools
import inspect
import os
import pickle
import random
import re
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import entry, findings, mixed_table, run
from nbclient import NotebookClient
from scipy import sparse
from sklearn import model_selection as ms
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, fbeta_score, make_scorer, mean_absolute_error
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import cvreport

TABLE = mixed_table(rows=150).replace({"y": {"yes": "churn", "no": "stay"}})
X, Y = TABLE.drop(columns="y"), TABLE["y"]
NUMBERS = X[["a", "count"]]
AMOUNTS = mixed_table("regression", 150)["y"]
GROUPS = np.arange(150) % 15


def pipeline(model=None):
    columns = make_column_transformer(
        (StandardScaler(), ["a", "count"]), (OneHotEncoder(handle_unknown="ignore"), ["shop"])
    )
    return make_pipeline(columns, model or LogisticRegression(class_weight={"churn": 2, "stay": 1}))


def evaluate(*arguments, **options):
    return cvreport.evaluate(*arguments, **{"diagnostics": False, "cache": False} | options)


def assert_same(model, X, y, scoring, **options):
    result = evaluate(model, X, y, scoring=scoring, **options)
    theirs = ms.cross_validate(
        model, X, y, scoring=scoring, return_train_score=True, error_score="raise", **options
    )
    ours = result.folds[: len(theirs["test_score"])]
    for side in ("test", "train"):
        np.testing.assert_allclose(ours[side], theirs[f"{side}_score"], 1e-9)
    return result


@pytest.mark.parametrize(
    "features",
    [
        X,
        X.set_index(np.arange(150)[::-1] * 3),
        X.assign(messy=["see note", *range(149)], empty=None),
        pl.from_pandas(X),
    ],
    ids=["pandas", "own index", "unreadable column", "polars"],
)
def test_a_pipeline_gets_the_frame_and_the_labels_as_they_are(features):
    result = assert_same(pipeline(), features, Y.to_numpy(), "roc_auc", cv=5)
    assert result.ok and result.to_dict()["verdict"]["model"] == "LogisticRegression"


@pytest.mark.parametrize(
    ("features", "steps"),
    [
        (NUMBERS.to_numpy(), []),
        (NUMBERS.to_numpy().tolist(), []),
        (sparse.coo_matrix(NUMBERS), []),
        (NUMBERS.to_numpy()[:, :, None], [FunctionTransformer(lambda x: x[:, :, 0])]),
        (
            [f"a {a > 0} {shop}" for a, shop in zip(X["a"], X["shop"], strict=True)],
            [TfidfVectorizer()],
        ),
    ],
    ids=["array", "lists", "sparse", "three axes", "texts"],
)
def test_other_kinds_of_features(features, steps):
    assert_same(make_pipeline(*steps, LogisticRegression()), features, Y, "neg_log_loss", cv=3)


@pytest.mark.parametrize(
    "y",
    [
        Y == "churn",
        Y.map({"churn": 10, "stay": 9}).astype(str),
        pd.cut(AMOUNTS, 3, labels=[7, 3, 5]),
        Y.tolist(),
    ],
    ids=["booleans", "digits as text", "categories out of order", "list"],
)
def test_other_kinds_of_labels(y):
    assert_same(GaussianNB(), NUMBERS, y, "neg_log_loss", cv=3)


@pytest.mark.parametrize(
    ("cv", "ours", "roles"),
    [
        (ms.TimeSeriesSplit(4, gap=2), {"type": "time_series_split", "splits": 4, "gap": 2}, {}),
        (ms.GroupKFold(5), "group_kfold", {"groups": GROUPS}),
        (ms.LeaveOneGroupOut(), "leave_one_group_out", {"groups": GROUPS}),
        (ms.KFold(5, shuffle=True, random_state=0), "kfold", {}),
        (ms.RepeatedKFold(n_repeats=2, random_state=0), {"type": "kfold", "repeats": 2}, {}),
        (
            ms.ShuffleSplit(4, test_size=0.2, random_state=0),
            {"type": "shuffle_split", "splits": 4},
            {},
        ),
        (ms.LeaveOneOut(), "leave_one_out", {}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_splitter_is_judged_as_the_strategy_that_does_the_same(cv, ours, roles):
    assert_same(Ridge(), NUMBERS, AMOUNTS, "neg_mean_absolute_error", cv=cv, **roles)
    theirs, mine = (
        evaluate(Ridge(), NUMBERS, AMOUNTS, cv=["holdout", each], **roles).to_dict()
        for each in (cv, ours)
    )
    assert theirs["verdict"]["strategy"] == type(cv).__name__
    for key in ("estimate", "low", "high"):
        assert theirs["verdict"][key] == pytest.approx(mine["verdict"][key])
    assert theirs["strategies"][1]["seed_movement"] == pytest.approx(
        mine["strategies"][1]["seed_movement"]
    )


def test_a_splitter_that_ignores_the_groups_or_the_time_is_shown_and_not_quoted():
    result = evaluate(pipeline(), X, Y, cv=5, groups=GROUPS)
    assert result.to_dict()["verdict"]["strategy"] == "group_kfold" and findings(
        result, "group-leak"
    )
    days = pd.date_range("2024-01-01", periods=150)[::-1]
    result = evaluate(Ridge(), NUMBERS, AMOUNTS, cv=ms.TimeSeriesSplit(), time=days, metrics="r2")
    assert result.to_dict()["verdict"]["strategy"] == "time_series_split"
    theirs = ms.cross_val_score(Ridge(), NUMBERS, AMOUNTS, cv=ms.TimeSeriesSplit())
    np.testing.assert_allclose(result.folds["test"][:5], theirs)


def test_pairs_of_rows_and_the_default_splits():
    assert_same(pipeline(), X, Y, "accuracy", cv=list(ms.KFold(3).split(X)))
    for roles, name in (
        ({}, "stratified_kfold"),
        ({"groups": GROUPS}, "group_kfold"),
        ({"time": np.arange(150)}, "time_series_split"),
    ):
        assert [s["name"] for s in evaluate(pipeline(), X, Y, **roles).to_dict()["strategies"]] == [
            name
        ]


def profit(estimator, features, truth):
    called = estimator.predict_proba(features)[:, 0] > 0.4
    return (called * ((truth == "churn") * features["count"] - 1)).mean()


@pytest.mark.parametrize(
    "scorer",
    [make_scorer(fbeta_score, beta=2, pos_label="churn"), profit, lambda m, X, y: m.score(X, y)],
)
def test_own_scorers_equal_cross_validate_and_get_an_interval(scorer):
    verdict = assert_same(pipeline(), X, Y, scorer, cv=4).to_dict()["verdict"]
    assert verdict["low"] < verdict["estimate"] < verdict["high"]


def miss(truth, predicted):
    return np.abs(truth - predicted).mean()


@pytest.mark.parametrize(
    "own", [miss, make_scorer(miss), lambda model, X, y: miss(y, model.predict(X))]
)
def test_an_error_is_read_as_lower_is_better_however_it_is_wrapped(own):
    models = {"poor": Ridge(1e6), "good": Ridge()}
    own, usual = (
        evaluate(models, NUMBERS, AMOUNTS, metrics=m).to_dict()["verdict"]
        for m in ({"miss": own}, "mae")
    )
    assert (own["model"], own["metric"]) == ("good", "miss")
    assert own["estimate"] == pytest.approx(usual["estimate"])


def test_a_scorer_can_look_rows_up_by_the_index_of_y():
    features, y = (each.set_axis(np.arange(150)[::-1] * 3) for each in (X, Y))
    gain = make_scorer(
        lambda truth, said: ((truth == said) * features["count"][truth.index]).mean()
    )
    assert_same(pipeline(), features, y, gain, cv=3)


def test_a_gate_can_use_the_key_of_a_named_metric():
    options = {"scoring": {"auc": "roc_auc"}, "gates": {"auc": {"at_least": 0.999}}}
    assert not evaluate(pipeline(), X, Y, **options).ok


@pytest.mark.parametrize("labels", [["1", "01", "2"], ["a", "A", "NA"], ["yes", "y", "no"]])
def test_labels_that_a_file_would_merge_stay_apart(labels):
    y = np.array(labels, dtype=object)[pd.qcut(AMOUNTS, 3, labels=False)]
    assert_same(GaussianNB(), NUMBERS, y, "accuracy", cv=3)


@pytest.mark.parametrize(("model", "y"), [(Ridge(), AMOUNTS), (GaussianNB(), Y)])
def test_a_count_of_folds_cuts_the_rows_as_given_even_with_a_time(model, y):
    scoring = "r2" if y is AMOUNTS else "accuracy"
    time = np.random.default_rng(0).permutation(150)
    ours = evaluate(model, NUMBERS, y, cv=3, time=time, scoring=scoring).folds["test"][:3]
    np.testing.assert_allclose(ours, ms.cross_val_score(model, NUMBERS, y, cv=3, scoring=scoring))


def test_a_scorer_that_knows_only_0_and_1_takes_1_for_the_positive_class():
    folds = evaluate(pipeline(), X, Y, metrics={"own": make_scorer(f1_score), "f1": "f1"}).folds
    np.testing.assert_allclose(*(folds[folds["metric"] == name]["test"] for name in ("own", "f1")))


def test_a_total_is_the_mean_of_the_folds_and_claims_no_interval():
    result = evaluate(pipeline(), X, Y, metrics=lambda y, p: ((y == p) & (y == "churn")).sum())
    verdict = result.to_dict()["verdict"]
    assert verdict["estimate"] == pytest.approx(result.folds["test"][:5].mean())
    assert verdict["low"] is None and "adds up over rows" in repr(result)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y": Y[:-1]}, "one value for each of the 150 rows"),
        ({"y": None}, "`y` is missing"),
        ({"y": "absent"}, "no column `absent`"),
        ({"X": {"a": [1]}}, "Pass a DataFrame or an array"),
        ({"models": LogisticRegression}, "is a class"),
        ({"models": StandardScaler()}, "lacks `fit` or `predict`"),
        ({"models": {"m": 5}}, "models"),
        ({"models": Ridge()}, "regression needs numbers"),
        ({"cv": 1}, "at least 2"),
        ({"cv": ms.GroupKFold()}, "groups"),
        ({"cv": [([0, 1, 2], [2, 3])]}, "also trains on"),
        ({"cv": [([0, 1, 2], [999])]}, "could not split"),
        ({"metrics": mean_absolute_error}, "`make_scorer`"),
        ({"metrics": lambda model, X, y: model.coef_.sum()}, "stored predictions"),
        ({"metrics": lambda model, X, y: model.score(X[:5], y[:5])}, "stored predictions"),
        ({"metrics": lambda model, X, y: {"a": 1}}, "a scorer for each"),
        (
            {
                "models": ms.GridSearchCV(pipeline(), {}, scoring="roc_auc"),
                "metrics": lambda model, X, y: model.score(X, y),
            },
            "a `score` of its own",
        ),
        ({"y": Y.where(Y.index > 9, "stay ")}, "`'stay '` and `'stay'`, which read the same"),
        ({"titel": "x"}, "Did you mean `title`?"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(changes, message):
    with pytest.raises(cvreport.Refused, match=message):
        evaluate(**{"models": pipeline(), "X": X, "y": Y} | changes)


def test_objects_and_model_types_compete_with_any_key_of_a_spec():
    tuned = {"type": pipeline(), "tune": {"logisticregression__C": [0.01, 1]}, "threshold": 0.3}
    models = {"mine": pipeline(), "tuned": tuned, "simple": "logistic"}
    result = evaluate(models, X, Y, cv="kfold", title="Mine", gates={"roc_auc": {"at_least": 0.99}})
    assert (
        not result.ok
        and result.report.title == "Mine"
        and len(entry(result, "tuned")["tuning"]) == 5
    )
    assert entry(result, "simple")["metrics"] == entry(run(TABLE))["metrics"]
    method = str(result.report.sections[-1])
    assert "class_weight: {churn: 2, stay: 1}" in method and "0x" not in method


def test_weights_and_missing_labels():
    weights, y = np.linspace(0.5, 2, 150), AMOUNTS.where(AMOUNTS.index != 7)
    result = evaluate(Ridge(), NUMBERS, y, sample_weight=weights, cv=ms.KFold(2), metrics="mae")
    test, train = np.delete(np.arange(75), 7), np.arange(75, 150)
    predicted = (
        Ridge().fit(NUMBERS.iloc[train], y[train], weights[train]).predict(NUMBERS.iloc[test])
    )
    expected = mean_absolute_error(y[test], predicted, sample_weight=weights[test])
    assert result.folds["test"][0] == pytest.approx(expected)


def test_weights_reach_a_pipeline_inside_a_search():
    search = ms.GridSearchCV(make_pipeline(Ridge()), {"ridge__alpha": [30]})
    options = {"sample_weight": np.arange(1, 151) ** 2, "cv": 3, "metrics": "mae"}
    wrapped, bare = (evaluate(m, NUMBERS, AMOUNTS, **options) for m in (search, Ridge(30)))
    np.testing.assert_allclose(wrapped.folds["test"], bare.folds["test"])


@pytest.mark.parametrize(
    ("step", "columns", "remainder", "is_read"),
    [
        ("drop", ["refund"], "passthrough", False),
        ("drop", ["a"], "passthrough", True),
        ("passthrough", [0, 1], "drop", False),
        ("passthrough", [0, -1], "drop", True),
        ("passthrough", slice("a", "count"), "drop", False),
        ("passthrough", [True, True, False], "drop", False),
        ("passthrough", lambda X: ["refund"], "drop", True),
    ],
)
def test_a_column_transformer_can_drop_a_leak_in_any_way(step, columns, remainder, is_read):
    model = make_pipeline(
        make_column_transformer((step, columns), remainder=remainder), GaussianNB()
    )
    result = evaluate(model, NUMBERS.assign(refund=(Y == "churn") * 1.0), Y)
    assert bool(findings(result, "target-leak")) == is_read


def test_only_a_leak_that_the_model_reads_blocks_the_score():
    leaky = X.assign(refund=(Y == "churn") * 1.0)
    assert evaluate(pipeline(), leaky, Y).ok
    numbers = leaky[["a", "count", "refund"]]
    assert findings(evaluate(GaussianNB(), numbers, Y), "target-leak", "critical")
    mended = evaluate(GaussianNB(), numbers, Y, dataset={"exclude": ["refund"]})
    pd.testing.assert_frame_equal(mended.folds, evaluate(GaussianNB(), NUMBERS, Y).folds)


def test_a_fitted_model_is_cloned_and_a_frozen_one_is_not_quoted():
    noise = np.random.default_rng(0).normal(size=(150, 3))
    forest = RandomForestClassifier(10, warm_start=True, random_state=0).fit(noise, Y)
    assert evaluate(forest, noise, Y).to_dict()["verdict"]["estimate"] < 0.65
    assert findings(evaluate(FrozenEstimator(forest), noise, Y), "fitted-elsewhere", "critical")


def test_a_stack_with_the_default_final_estimator():
    assert_same(StackingClassifier([("b", GaussianNB())], cv=2), NUMBERS, Y, "roc_auc", cv=3)


def test_the_cache_follows_the_estimator_and_the_data():
    def cached(model, features=NUMBERS, **options):
        return evaluate(model, features, AMOUNTS, cache=True, **options).to_dict()["run"][
            "cached_fits"
        ]

    assert [cached(Ridge()), cached(Ridge()), cached(Ridge(2))] == [0, 10, 5]
    assert cached(Ridge(), metrics=["mae", lambda y, p: np.median(abs(y - p))]) == 10
    assert cached(Ridge(), NUMBERS.astype("float32")) == 5
    for function in (lambda x: x, functools.cache(lambda x: x)):
        own = make_pipeline(FunctionTransformer(inverse_func=function), Ridge())
        assert [cached(own), cached(own)] == [5, 5]


def test_the_caller_finds_its_process_and_its_data_as_it_left_them():
    def state():
        return list(sys.path), np.random.get_state()[1].tolist(), random.getstate(), list(features)

    features, cv = NUMBERS.copy(), ms.KFold(3, shuffle=True)
    Path("mine.py").write_text("from sklearn.naive_bayes import GaussianNB\nclass M(GaussianNB): 0")
    before = state()
    evaluate([RandomForestClassifier(3), "mine.M"], features, Y, cv=cv)
    assert state() == before and "mine" not in sys.modules and cv.random_state is None


def test_a_result_survives_a_pickle_with_local_code_in_it():
    result = evaluate(
        pipeline(), X, Y, metrics=["f1", lambda y, p: np.mean(y == p)], diagnostics=True
    )
    copy = pickle.loads(pickle.dumps(result))
    assert copy.to_dict() == result.to_dict() and copy.save("out").exists()


def test_every_public_name_has_a_full_docstring():
    for call in (cvreport.evaluate, cvreport.run, cvreport.Result.save, cvreport.Model):
        parameters = set(inspect.signature(call).parameters) - {"self"}
        documented = re.findall(r"\w+", call.__doc__.partition("Parameters")[2])
        assert parameters <= set(documented)


@pytest.mark.slow
def test_in_a_jupyter_kernel_with_a_class_of_the_notebooks_own():
    cell = """
import time, cvreport
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

class Slow(GaussianNB):
    def fit(self, X, y):
        time.sleep(0.2)
        return super().fit(X, y)

cvreport.evaluate(Slow(), *load_iris(return_X_y=True), diagnostics=False)
"""
    notebook, updates = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)]), []

    class Client(NotebookClient):
        def process_message(self, message, *rest):
            updates.append(message["content"].get("data", {}).get("text/html", ""))
            return super().process_message(message, *rest)

    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    Client(notebook, timeout=120).execute(env=os.environ | {"PATH": path})
    assert any("<progress" in each and "of 10 done" in each for each in updates)
    assert "Quote accuracy 0.9" in notebook.cells[0].outputs[-1]["data"]["text/html"]
