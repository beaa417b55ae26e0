"""The jobs of the speed table: each as a table, a spec, and the same work in scikit-learn."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

CHURN = Path(__file__).parents[1] / "specs/data/churn.csv"
BINARY = ["roc_auc", "accuracy", "f1", "log_loss", "balanced_accuracy"]
ERRORS = ["mae", "rmse", "mse", "mape", "r2"]


@dataclass(frozen=True)
class Job:
    title: str
    table: str
    models: list
    strategies: list
    metrics: list
    target_ratio: float
    rival: str = "script"
    diagnostics: bool = False
    sampled_splits: int = 0  # the rival's time is extrapolated from this many


ENSEMBLES = ["logistic", "random_forest", "gradient_boosting"]
TEN_SPLITS = ["stratified_kfold", {"type": "shuffle_split", "splits": 5}]
JOBS = {
    "skore": Job(
        ("Churn, 3 models, 10 splits, full report"),
        "churn",
        ENSEMBLES,
        TEN_SPLITS,
        BINARY,
        2,
        "skore",
        True,
    ),
    "ensembles": Job("The same, `diagnostics: false`", "churn", ENSEMBLES, TEN_SPLITS, BINARY, 1.5),
    "light": Job(
        ("Churn, logistic, tree and kNN, 21 splits"),
        "churn",
        ["logistic", "tree", "knn"],
        ["holdout", "kfold", "stratified_kfold", "shuffle_split"],
        BINARY,
        2,
    ),
    "loo": Job(
        ("Leave-one-out logistic, 5,000 rows"),
        "churn",
        ["logistic"],
        ["leave_one_out"],
        BINARY,
        50,
        sampled_splits=300,
    ),
    "pairs": Job(
        ("Leave-2-out ridge, 300 rows"),
        "small",
        ["ridge"],
        ["leave_p_out"],
        ERRORS,
        100,
        sampled_splits=1500,
    ),
    "series": Job(
        ("One-step blocked series, ridge, 10,000 steps"),
        "series",
        ["ridge"],
        [{"type": "blocked_time_series", "window": 250}],
        ERRORS,
        30,
        sampled_splits=1500,
    ),
    "million": Job(
        ("1 million rows by 20, logistic and boosting"),
        "million",
        ["logistic", "gradient_boosting"],
        ["kfold"],
        BINARY,
        1.3,
    ),
}


def make_table(name):
    generator = np.random.default_rng(0)
    if name == "churn":
        table = pd.read_csv(CHURN)
        return table.drop(columns="churn").assign(y=(table["churn"] == "yes").astype(int))
    rows, width = {"small": (300, 8), "series": (10_250, 8), "million": (1_000_000, 20)}[name]
    x = generator.normal(size=(rows, width))
    signal = x[:, 0] + x[:, 1] * x[:, 2] + generator.normal(size=rows)
    table = pd.DataFrame(x.round(5)).add_prefix("x")
    if name == "million":
        return table.assign(y=(signal > 0).astype(int))
    table.loc[generator.random(rows) < 0.05, "x3"] = np.nan
    return table.assign(kind=generator.choice(list("abc"), rows), y=(20 + signal).round(5))
