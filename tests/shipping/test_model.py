"""A saved model is a scikit-learn estimator, and its file names one class of ours."""

import pickle
import re
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import reference
from helpers import FEATURES, ROOT, cli, mixed_table, run, write_spec
from sklearn import clone
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score

import cvreport


@pytest.mark.parametrize(
    ("task", "kind", "model", "scoring"),
    [
        ("binary", "logistic", LogisticRegression(**reference.CONVERGED), "roc_auc"),
        ("regression", "ridge", Ridge(), None),
    ],
)
def test_scikit_learns_tools_treat_it_as_the_same_pipeline(task, kind, model, scoring):
    table = mixed_table(task).replace({"y": {"yes": "churn", "no": "stay"}})
    cli("fit", write_spec(table, kind, dataset={"features": FEATURES}))
    saved, x, y = joblib.load("spec.joblib"), table[FEATURES], table["y"]
    theirs = reference.pipeline(x, model).fit(x, y)
    assert type(saved) is cvreport.Model and list(saved.feature_names_in_) == FEATURES
    for tool in (
        lambda m: permutation_importance(m, x, y, scoring=scoring, random_state=0).importances,
        lambda m: partial_dependence(m, x, ["a"], grid_resolution=4).average,
        lambda m: cross_val_score(m, x, y, scoring=scoring),
        lambda m: m.score(x, y),
    ):
        np.testing.assert_allclose(tool(saved), tool(theirs), atol=1e-6)
    for rows in (x.to_numpy(), pl.from_pandas(x)):
        np.testing.assert_array_equal(saved.predict(rows), saved.predict(x))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(saved)).predict(x), saved.predict(x))
    assert hasattr(saved, "predict_proba") == (task == "binary")
    assert re.findall(rb"cvreport[\w.]*", Path("spec.joblib").read_bytes()) == [b"cvreport"]
    cli("fit", "spec.yaml")  # over its own file
    np.testing.assert_allclose(
        *(run(table, m).folds["test"] for m in ("spec.joblib", kind)), atol=1e-6
    )


@pytest.mark.filterwarnings("ignore")  # of versions, and of a constant column
def test_a_file_of_format_1_becomes_a_model_that_refits_and_saves_anew():
    folder = ROOT / "tests/released"
    old, train = joblib.load(folder / "classifier.joblib"), pd.read_csv(folder / "train.csv")
    refitted = clone(old).fit(train, train["outcome"])
    np.testing.assert_allclose(refitted.predict_proba(train), old.predict_proba(train), atol=1e-6)
    joblib.dump(old, "new.joblib")
    assert b"predictor" not in Path("new.joblib").read_bytes()
    np.testing.assert_array_equal(joblib.load("new.joblib").predict(train), old.predict(train))


def test_a_file_from_a_later_release_says_so():
    with pytest.raises(ValueError, match="Upgrade cvreport"):
        cvreport.Model({}).__setstate__({"format": 3})


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_no_rows_are_refused_in_plain_words():
    folder = ROOT / "tests/released"
    model, rows = joblib.load(folder / "regression.joblib"), pd.read_csv(folder / "new.csv")
    with pytest.raises(ValueError, match="the data have no rows"):
        model.predict(rows.iloc[:0])
