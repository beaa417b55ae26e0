"""Candidates that share a fit, and searches that are cut into parts."""

import numpy as np
import pytest
import reference
from helpers import FEATURES, entry, findings, mixed_table, run, spec_of
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, neighbors
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from xgboost import XGBClassifier, XGBRegressor

import cvreport
from cvreport.fitting import dispatch, tuning

SIZES, COUNTS = [3, 9, 6], [1, 4, 9]
TREES = {"n_estimators": SIZES}
CASES = [
    (linear_model.Ridge(), "regression", {"alpha": [30, 0.1, 3]}),
    (linear_model.RidgeClassifier(), "binary", {"alpha": [0.1, 30, 300]}),
    (linear_model.RidgeClassifier(), "multiclass", {"alpha": [0.1, 30, 300]}),
    (linear_model.LogisticRegression(**reference.CONVERGED), "multiclass", {"C": [0.01, 0.1, 3]}),
    (
        neighbors.KNeighborsClassifier(),
        "binary",
        {"n_neighbors": COUNTS, "weights": ["uniform", "distance"]},
    ),
    (neighbors.KNeighborsRegressor(), "regression", {"n_neighbors": COUNTS}),
    (ensemble.RandomForestClassifier(random_state=0), "multiclass", TREES),
    (ensemble.ExtraTreesRegressor(random_state=0), "regression", TREES),
    (ensemble.HistGradientBoostingClassifier(), "binary", {"max_iter": SIZES}),
    (ensemble.GradientBoostingRegressor(random_state=0), "regression", TREES),
    (LGBMClassifier(verbose=-1), "binary", TREES | {"num_leaves": [2, 4]}),
    (LGBMRegressor(verbose=-1), "regression", TREES),
    (XGBClassifier(), "multiclass", TREES),
    (XGBRegressor(), "regression", TREES),
]


@pytest.fixture
def refits(monkeypatch):
    """The real fits of every search, which runs in this process."""
    made, real = [], tuning.fit
    monkeypatch.setattr(tuning, "fit", lambda *given: made.append(given[1]) or real(*given))
    monkeypatch.setattr(dispatch.multiprocessing.current_process(), "daemon", True)
    return made


def assert_equals_grid_search(model, task, grid, table=None, features=FEATURES):
    table = mixed_table(task, 150) if table is None else table
    x, y, is_number = table[features], table["y"], task == "regression"
    pipeline, grid = (
        reference.pipeline(x, model),
        {f"model__{key}": each for key, each in grid.items()},
    )
    if not is_number:
        y = y.factorize(sort=True)[0]
    metric, rows = (
        "mse" if is_number else "roc_auc" if task == "binary" else "accuracy",
        np.arange(len(y)),
    )
    inner = (KFold if is_number else StratifiedKFold)(3, shuffle=True, random_state=0)
    search = GridSearchCV(pipeline, grid, scoring=reference.scorer(metric), cv=inner).fit(
        x[:120], y[:120]
    )
    result = cvreport.evaluate(
        {"type": pipeline, "tune": grid},
        x,
        y,
        cv=[(rows[:120], rows[120:])],
        metrics=metric,
        diagnostics=False,
        jobs=1,
        cache=False,
    )
    [choice] = entry(result)["tuning"]
    assert choice["params"] == search.best_params_
    assert choice["inner_score"] == pytest.approx(
        reference.sign(metric) * search.best_score_, rel=1e-6
    )


@pytest.mark.parametrize(
    ("model", "task", "grid"), CASES, ids=lambda each: type(each).__name__[:12]
)
def test_a_shared_search_equals_grid_search_with_one_real_fit_a_set(model, task, grid, refits):
    if "C" in grid and hasattr(model, "alpha"):
        grid = {"alpha": grid["C"]}
    assert_equals_grid_search(model, task, grid)
    assert len(refits) == len(grid)


def test_ties_in_distance_fall_as_in_a_real_fit(refits):
    model = neighbors.KNeighborsClassifier()
    assert_equals_grid_search(model, "binary", {"n_neighbors": COUNTS}, features=["count", "shop"])


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (LGBMRegressor(objective="poisson", verbose=-1), TREES),
        (linear_model.Ridge(positive=True), {"alpha": [0.1, 3, 30]}),
    ],
    ids=["a link", "a constraint"],
)
def test_what_is_not_exact_is_refitted(model, grid, refits):
    assert_equals_grid_search(model, "regression", grid)
    assert len(refits) == 1 + 9


def test_a_search_in_parts_equals_the_whole(monkeypatch):
    monkeypatch.setattr("cvreport.fitting.searches._WORTH_CUTTING", 0)
    models = [
        {"type": "tree", "tune": {"max_depth": [1, 3, 5, 7]}, "calibrate": "sigmoid"},
        {"type": "knn", "tune": {"n_neighbors": [3, 9, 500], "p": [1, 2]}},
        {"type": "ridge", "params": {"class_weight": {"yes": 9}}, "tune": {"alpha": [1, 99]}},
    ]
    started, real = [], dispatch.Tracker
    monkeypatch.setattr(
        dispatch, "Tracker", lambda *given: started.append(len(given[2])) or real(*given)
    )
    whole, parts = (
        cvreport.run(spec_of(models, "holdout"), mixed_table(), jobs=n, cache=False) for n in (1, 4)
    )
    assert parts.to_dict()["results"] == whole.to_dict()["results"]
    assert started[0] == 4 and started[1] > 4 * 4


@pytest.mark.parametrize(("alphas", "is_told"), [([1e3, 1e4, 1e5], True), ([0, 1e4, 1e5], False)])
def test_a_choice_at_the_edge_of_its_grid_is_told(alphas, is_told):
    result = run(mixed_table("regression"), {"type": "ridge", "tune": {"alpha": alphas}})
    assert bool(findings(result, "grid-edge")) == is_told


def test_a_setting_that_always_fails_is_told():
    result = run(mixed_table(), {"type": "knn", "tune": {"n_neighbors": [3, 5, 500]}})
    [found] = findings(result, "fit-warning", "warning")
    assert result.ok and "settings of `knn` failed" in found["message"]
