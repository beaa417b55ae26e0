"""Numbers from textbooks, through the command line."""

import pandas as pd
import pytest
from helpers import cli, entry, public_table, saved_results, write_spec
from sklearn.datasets import load_iris


def test_islp_chapter_5_on_auto():
    def polynomial(degree):
        step = {"type": "sklearn.preprocessing.PolynomialFeatures", "params": {"degree": degree}}
        return {"type": "linear", "name": f"degree {degree}", "steps": [step]}

    strategies = [
        "leave_one_out",
        {"type": "kfold", "folds": 10},
        {"type": "holdout", "test_size": 196},
        {"type": "shuffle_split", "test_size": 196},
    ]
    dataset = {"target": "mpg", "features": ["horsepower"]}
    cli(
        "build",
        write_spec(
            public_table("ISLR", "Auto"),
            ["linear", polynomial(2), polynomial(3)],
            strategies,
            dataset=dataset,
            metrics=["mse"],
        ),
    )
    published = {
        ("linear", "leave_one_out"): 24.23151352,
        ("degree 2", "leave_one_out"): 19.24821312,
        ("degree 3", "leave_one_out"): 19.33498406,
        ("linear", "kfold"): 24.20766449,
        ("linear", "holdout"): 23.61661707,
        ("linear", "shuffle_split"): 23.80223266,
    }
    ours = {key: entry(saved_results(), *key)["metrics"]["mse"]["fold_mean"] for key in published}
    assert ours == pytest.approx(published, abs=1e-8)


def test_islr_weekly_has_490_errors():
    model = {"type": "logistic", "params": {"C": float("inf")}}
    dataset = {"target": "Direction", "features": ["Lag1", "Lag2"]}
    cli(
        "build",
        write_spec(
            public_table("ISLR", "Weekly"),
            [model],
            "leave_one_out",
            dataset=dataset,
            metrics=["accuracy"],
        ),
    )
    assert saved_results()["verdict"]["estimate"] == pytest.approx(1 - 490 / 1089)


def test_one_nearest_neighbour_on_iris():
    model = {"type": "knn", "params": {"n_neighbors": 1}, "scale": False}
    cli(
        "build",
        write_spec(
            load_iris(as_frame=True).frame, [model], "leave_one_out", dataset={"target": "target"}
        ),
    )
    verdict = saved_results()["verdict"]
    assert (verdict["estimate"], verdict["baseline"]) == pytest.approx((0.96, 1 / 3))


def test_fpp2_drift_forecast_of_goog200():
    changes = pd.DataFrame({"y": public_table("fpp2", "goog200")["value"].diff().dropna()})
    cli(
        "build",
        write_spec(
            changes,
            "baseline",
            [{"type": "time_series_split", "splits": 198, "test_size": 1}],
            metrics=["rmse"],
        ),
    )
    assert saved_results()["verdict"]["estimate"] == pytest.approx(6.233245, abs=1e-6)
