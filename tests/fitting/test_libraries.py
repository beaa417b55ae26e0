"""Each library's estimators get the right labels, columns, seed and solver."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import reference
from catboost import CatBoostClassifier
from helpers import (
    FEATURES,
    FOLDS,
    cli,
    entry,
    findings,
    fold_scores,
    mixed_table,
    refusal_of,
    run,
    write_spec,
)
from sklearn import model_selection as ms
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

CATBOOST = {"type": "catboost.CatBoostClassifier", "params": {"iterations": 10}}
LIGHTGBM = {"type": "lightgbm.LGBMClassifier", "params": {"n_estimators": 9}}
XGBOOST = {"type": "xgboost.XGBClassifier", "params": {"n_estimators": 9}}


def wrapped(kind, inner, **params):
    return {"type": f"sklearn.{kind}", "params": {"estimator": inner, **params}}


def with_params(model, **params):
    return model | {"params": model["params"] | params}


@pytest.mark.parametrize(
    "model",
    [
        lambda _: wrapped(
            "model_selection.TunedThresholdClassifierCV",
            {"type": "logistic"},
            scoring="f1",
            cv=2,
            thresholds=15,
        ),
        lambda _: wrapped(
            "model_selection.FixedThresholdClassifier", {"type": "lda"}, threshold=0.2
        ),
        lambda yes: wrapped(
            "model_selection.FixedThresholdClassifier",
            {"type": "lda"},
            threshold=0.2,
            pos_label=yes,
        ),
        lambda _: with_params(CATBOOST, scale_pos_weight=9),
        lambda yes: with_params(
            CATBOOST, class_weights={yes: 9, {"yes": "no"}.get(yes, "stay"): 1}
        ),
        lambda _: XGBOOST | {"tune": {"scale_pos_weight": [9]}},
        lambda yes: with_params(LIGHTGBM, class_weight={yes: 9}),
        lambda _: {"type": "knn", "params": {"n_neighbors": 2}},
    ],
    ids=["tuner", "threshold", "pos_label", "catboost", "by label", "xgboost", "lightgbm", "ties"],
)
def test_renaming_the_labels_changes_no_score(model):
    renamed = mixed_table().replace({"y": {"yes": "churn", "no": "stay"}})
    ours, usual = (
        run(table, [model(yes)], dataset={"positive": yes}, metrics=["f1", "recall", "roc_auc"])
        for table, yes in ((renamed, "churn"), (mixed_table(), "yes"))
    )
    assert usual.ok
    np.testing.assert_allclose(ours.folds["test"], usual.folds["test"], atol=1e-9)


def test_a_list_by_class_stays_in_the_sorted_order_of_the_labels():
    model = {"type": "naive_bayes", "params": {"priors": [0.9, 0.1]}}
    first, second = (
        fold_scores(run(mixed_table(), [model], dataset={"positive": label}, metrics=["accuracy"]))
        for label in ("no", "yes")
    )
    np.testing.assert_allclose(first, second)


def test_a_fitted_estimator_in_params_is_cloned():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4))).assign(y=[0, 1] * 100)
    forest = RandomForestClassifier(20, warm_start=True, random_state=0)
    forest.fit(noise.drop(columns="y").to_numpy(), noise["y"])
    for steps in ([("m", forest)], (["m", forest],)):
        model = {"type": "sklearn.pipeline.Pipeline", "scale": False, "params": {"steps": steps}}
        assert run(noise, [model]).to_dict()["verdict"]["estimate"] < 0.65


def test_declared_categories_reach_a_dtype_selector():
    Path("mine.py").write_text(
        "from sklearn.compose import make_column_selector, make_column_transformer\n"
        "from sklearn.linear_model import LogisticRegression\n"
        "from sklearn.pipeline import Pipeline\n"
        "from sklearn.preprocessing import OneHotEncoder\n"
        "class Mine(Pipeline):\n"
        "    def __init__(self):\n"
        "        kind = make_column_selector(dtype_include='category')\n"
        "        both = make_column_transformer((OneHotEncoder(), kind), ('passthrough', ['a']))\n"
        "        super().__init__([('e', both), ('m', LogisticRegression())])\n"
    )
    table = mixed_table().fillna({"colour": "grey"}).astype({"colour": "category"})
    kind = make_column_selector(dtype_include="category")
    encode = make_column_transformer((OneHotEncoder(), kind), ("passthrough", ["a"]))
    theirs = ms.cross_val_score(
        make_pipeline(encode, LogisticRegression()), table, table["y"], cv=FOLDS, scoring="roc_auc"
    )
    ours = run(table, [{"type": "mine.Mine", "preprocess": False}])
    np.testing.assert_allclose(fold_scores(ours, "roc_auc"), theirs)


@pytest.mark.parametrize("inner", [LIGHTGBM, XGBOOST, CATBOOST], ids=lambda m: m["type"])
def test_a_wrapped_booster_reads_text_as_the_bare_one_does(inner):
    outer = wrapped("model_selection.FixedThresholdClassifier", inner)
    bare, inside = (
        fold_scores(run(mixed_table(), [model | {"preprocess": False}], metrics=["log_loss"]))
        for model in (inner, outer)
    )
    np.testing.assert_allclose(inside, bare)
    assert np.isfinite(bare).all()


def test_catboost_is_seeded_tidy_and_reads_categories():
    table = mixed_table()
    ours = run(table, [CATBOOST | {"preprocess": False}], seed=3)
    assert not list(Path().iterdir())
    theirs = CatBoostClassifier(
        10, random_seed=3, cat_features=("colour", "shop"), verbose=0, allow_writing_files=False
    )
    features = table.drop(columns="y").fillna({"colour": ""})
    folds = ms.KFold(5, shuffle=True, random_state=3)
    expected = ms.cross_val_score(theirs, features, table["y"], cv=folds, scoring="roc_auc")
    np.testing.assert_allclose(fold_scores(ours, "roc_auc"), expected)
    counts = mixed_table("regression").assign(y=lambda t: t["y"].round().clip(19, 22))
    regressor = CATBOOST | {"type": "catboost.CatBoostRegressor"}
    assert run(counts, [regressor]).to_dict()["dataset"]["task"] == "regression"


@pytest.mark.parametrize("model", [XGBOOST, CATBOOST], ids=lambda m: m["type"])
def test_a_saved_booster_takes_a_new_category_for_missing(model):
    cli("fit", write_spec(mixed_table(), [model | {"preprocess": False}]))
    saved, rows = joblib.load("spec.joblib"), mixed_table(seed=1)
    new = rows.assign(colour=rows["colour"].fillna("mauve"))
    np.testing.assert_array_equal(saved.predict_proba(new), saved.predict_proba(rows))


def test_scores_of_pairs_of_classes_are_not_taken_for_scores_of_classes():
    pairs, plain = (
        fold_scores(
            run(mixed_table("multiclass"), [{"type": "svm", "params": p}], metrics=["roc_auc"])
        )
        for p in ({"decision_function_shape": "ovo"}, {})
    )
    np.testing.assert_array_equal(pairs, plain)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (with_params(LIGHTGBM, num_leafs=5), "no parameter `num_leafs`"),
        (with_params(LIGHTGBM, lamda_l1=5), "Did you mean `lambda_l1`?"),
        (with_params(XGBOOST, max_dept=5), "Did you mean `max_depth`?"),
        (wrapped("model_selection.FixedThresholdClassifier", LIGHTGBM, pos_label="yess"), "`yes`?"),
        ({"type": "logistic", "params": {"C": 2, "alpha": 2}}, "only one"),
        ({"type": "logistic", "tune": {"C": range(10**12)}}, "List fewer"),
        (
            {"type": "tree", "tune": dict.fromkeys("abcdefghijk", range(99)), "tune_samples": 3},
            "fewer",
        ),
    ],
)
def test_a_misspelt_or_absurd_setting_is_named(model, message):
    assert message in refusal_of(mixed_table(), [model])


def test_lightgbm_takes_its_own_aliases():
    assert run(mixed_table(), [with_params(LIGHTGBM, lambda_l1=1, max_bin=31)]).ok


@pytest.mark.parametrize(
    "model",
    [
        wrapped("multiclass.OneVsRestClassifier", {"type": "logistic"}),
        wrapped("multiclass.OneVsOneClassifier", {"type": "logistic"}),
        wrapped("feature_selection.RFECV", {"type": "logistic"}, cv=2, step=5),
        wrapped("model_selection.FixedThresholdClassifier", {"type": "logistic"}),
        wrapped("model_selection.TunedThresholdClassifierCV", {"type": "logistic"}, cv=2),
        wrapped("ensemble.BaggingClassifier", {"type": "tree"}),
        wrapped("calibration.CalibratedClassifierCV", {"type": "logistic"}, cv=2),
    ],
    ids=lambda model: model["type"],
)
def test_a_wrapper_is_weighted_or_said_not_to_be(model):
    table = mixed_table().assign(w=np.random.default_rng(0).uniform(0.1, 5, 120))
    result = run(table, [model], "holdout", {"weight": "w"})
    takes_weights = "Bagging" in model["type"] or "Calibrated" in model["type"]
    assert result.ok and bool(findings(result, "unweighted-fit")) != takes_weights


def test_logistic_suits_its_solver_to_the_matrix_that_steps_make():
    Path("spy.py").write_text(
        "from scipy import sparse\n"
        "class Wide:\n"
        "    def fit(self, X, y): pass\n"
        "    def transform(self, X):\n"
        "        return sparse.hstack([X, sparse.csr_array((len(X), 300_000))]).tocsr()\n"
    )
    table = mixed_table()
    wide = run(table, [{"type": "logistic", "steps": ["spy.Wide"]}], "holdout")
    np.testing.assert_allclose(
        fold_scores(wide), fold_scores(run(table, "logistic", "holdout")), 1e-3
    )


def test_an_experimental_imputer_can_be_named():
    model = {"type": "logistic", "preprocess": False, "features": ["a", "b"]}
    assert run(mixed_table(), [model | {"steps": ["sklearn.impute.IterativeImputer"]}]).ok


@pytest.mark.parametrize("structure", ["gap", "own gap", "new groups", "repeated rows"])
def test_inner_folds_respect_what_the_outer_ones_do(structure):
    Path("spy.py").write_text(
        "import numpy\n"
        "class Spy:\n"
        "    def __init__(self, k=0): self.k = k\n"
        "    def fit(self, X, y): self.rows = X.to_numpy()\n"
        "    def predict(self, X):\n"
        "        if not numpy.array_equal(X, self.rows):\n"
        "            new, old = X['row'].to_numpy(), self.rows[:, 0]\n"
        "            shared = len(set(new % 10) & set(old % 10))\n"
        "            print(new.min() - old.max(), shared, len(set(new) & set(old)),\n"
        "                  file=open('log', 'a'))\n"
        "        return X['row'] * 0\n"
        "class Twice:\n"
        "    def get_n_splits(self): return 1\n"
        "    def split(self, X, y, groups): yield [*range(90)] * 2, range(90, 120)\n"
    )
    table = mixed_table("regression").assign(row=np.arange(120), g=np.arange(120) % 10)
    strategy, dataset = {
        "gap": ({"type": "time_series_split", "splits": 2, "gap": 8}, {}),
        "own gap": (
            {
                "type": "sklearn.model_selection.TimeSeriesSplit",
                "params": {"n_splits": 2, "gap": 8},
            },
            {"time": "t"},
        ),
        "new groups": (
            {"type": "time_series_split", "splits": 2, "new_groups": True},
            {"group": "g"},
        ),
        "repeated rows": ("spy.Twice", {}),
    }[structure]
    model = {"type": "spy.Spy", "preprocess": False, "features": ["row"], "tune": {"k": [0, 1]}}
    assert run(
        table.assign(t=table["row"]), [model], [strategy], dataset, accept=["hidden-time"]
    ).ok
    distance, groups_shared, rows_shared = np.loadtxt("log").T
    assert len(distance) > 4 and not rows_shared.any()
    assert "gap" not in structure or distance.min() == 9
    assert structure != "new groups" or not groups_shared.any()


def test_tuning_with_a_gap_equals_grid_search():
    table, grid = mixed_table(rows=200), [0.01, 0.3, 10]
    strategy = {"type": "time_series_split", "splits": 2, "gap": 5}
    ours = run(table, [{"type": "logistic", "tune": {"C": grid}}], [strategy], metrics=["log_loss"])
    pipeline = reference.pipeline(table[FEATURES], LogisticRegression(**reference.CONVERGED))
    search = ms.GridSearchCV(
        pipeline, {"model__C": grid}, cv=ms.TimeSeriesSplit(3, gap=5), scoring="neg_log_loss"
    )
    theirs = ms.cross_validate(
        search, table[FEATURES], table["y"], cv=ms.TimeSeriesSplit(2, gap=5), return_estimator=True
    )
    inner = [split["inner_score"] for split in entry(ours)["tuning"]]
    np.testing.assert_allclose(inner, [-each.best_score_ for each in theirs["estimator"]])


@pytest.mark.parametrize("labels", [("churn", "stay"), (0, 1)])
@pytest.mark.parametrize("place", ["scorer", "grid"])
def test_labels_inside_a_scorer_or_a_grid_mean_the_users_classes(labels, place):
    table = mixed_table().assign(y=lambda t: np.where(t["y"] == "yes", *labels))
    f1 = make_scorer(f1_score, pos_label=labels[0])
    kind, params = {
        "scorer": (
            ms.TunedThresholdClassifierCV,
            {"scoring": f1, "cv": 2, "thresholds": 15, "random_state": 0},
        ),
        "grid": (ms.GridSearchCV, {"param_grid": {"class_weight": [{labels[0]: 6}]}, "cv": 2}),
    }[place]
    inner = LogisticRegression(**reference.CONVERGED)
    model = wrapped(f"model_selection.{kind.__name__}", inner, **params)
    ours = run(
        table, [model], dataset={"positive": labels[0], "features": FEATURES}, metrics=["f1"]
    )
    pipeline = reference.pipeline(table[FEATURES], kind(inner, **params))
    np.testing.assert_allclose(
        fold_scores(ours), ms.cross_val_score(pipeline, table, table["y"], cv=FOLDS, scoring=f1)
    )


def test_a_stack_with_the_default_final_estimator_gets_text_and_no_weights_it_cannot_take():
    def stack(first):
        return {
            "type": "sklearn.ensemble.StackingClassifier",
            "params": {"estimators": [first], "cv": 2},
        }

    assert run(mixed_table(), [stack(LIGHTGBM) | {"preprocess": False}], "holdout").ok
    weighted = run(mixed_table().assign(w=2), [stack({"type": "knn"})], "holdout", {"weight": "w"})
    assert weighted.ok and findings(weighted, "unweighted-fit")


def test_a_wrapped_booster_can_be_tuned():
    model = wrapped("model_selection.FixedThresholdClassifier", CATBOOST)
    result = run(mixed_table(), [model | {"tune": {"estimator__depth": [2, 3]}}], "holdout")
    assert result.ok and entry(result)["tuning"][0]["params"]["estimator__depth"] in (2, 3)
