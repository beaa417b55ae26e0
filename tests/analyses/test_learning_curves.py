"""Learning curves, and bias and variance in time."""

import numpy as np
import pandas as pd
import pytest
from helpers import mixed_table, run
from sklearn.linear_model import LinearRegression

from cvreport.analyses.bias_variance_splits import HALVES

IN_TIME = {"dataset": {"time": "t"}, "diagnostics": True, "metrics": ["mse"]}


def linear_series(rows=1200, columns=20, seed=0):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(rows, columns))
    y = x.sum(1) + generator.normal(size=rows)
    return pd.DataFrame(x).add_prefix("x").assign(t=range(rows), y=y)


@pytest.mark.parametrize("rows", [40, 300, 5000])
def test_a_curve_has_four_sizes_and_none_trains_on_its_test_rows(rows):
    result = run(mixed_table("regression", rows), "ridge", diagnostics=True)
    sizes = [each["train_rows"] for each in result.to_dict()["diagnostics"][0]["curve_points"]]
    shares = [1 / 4, 1 / 2, 3 / 4, 1] if rows == 40 else [1 / 8, 1 / 4, 1 / 2, 1]
    assert sizes == pytest.approx(0.8 * rows * np.array(shares), abs=1)
    for splits in (each.splits for each in result.assessment.scores.requests.values()):
        assert not any(set(splits.train(at)) & set(splits.test[at]) for at in range(len(splits)))


def test_in_time_the_windows_equal_scikit_learn_and_the_variance_is_that_of_least_squares():
    """With p columns, n rows and unit noise, that variance is about (p + 1) / (n - p - 1)."""
    table = linear_series()
    [found] = run(table, "linear", "time_series_split", **IN_TIME).to_dict()["diagnostics"]
    x, y = table.drop(columns=["t", "y"]).to_numpy(), table["y"].to_numpy()
    for point, parts in zip(found["curve_points"], [8, 4, 2, 1], strict=True):
        errors = [
            LinearRegression()
            .fit(x[end - end // parts : end], y[end - end // parts : end])
            .predict(x[end : end + 200])
            - y[end : end + 200]
            for end in (600, 800, 1000)
        ]
        assert point["score"] == pytest.approx(np.mean(np.square(errors)))
    assert found["variance"] == pytest.approx(21 / (400 - 21), rel=0.5)


def test_drift_is_no_variance_and_calls_for_a_shorter_window():
    table = linear_series(columns=2)
    table["y"] += table["x0"] * table["t"] / 100
    result = run(table, "linear", "time_series_split", **IN_TIME)
    assert result.to_dict()["diagnostics"][0]["variance_share"] < 0.05
    assert "`linear` does better without the older rows" in str(result.report)


def test_a_forecaster_learns_from_alternate_blocks_with_every_lag():
    table = pd.DataFrame({"t": pd.date_range("2020-01-01", periods=500)})
    table["y"] = np.random.default_rng(0).normal(size=500).cumsum()
    keys = {"horizon": 1, "lags": [1, 2], "calendar": False, "difference": False}
    scores = run(table, "linear", "time_series_split", forecast=keys, **IN_TIME).assessment.scores
    y, halves = table["y"].to_numpy(), [scores.extra["linear", key] for key in HALVES]
    taught = [each.splits.train(0)[2:] for each in halves]
    assert not set(taught[0]) & set(taught[1])
    for half, rows in zip(halves, taught, strict=True):
        model, test = (
            LinearRegression().fit(y[rows[:, None] - [1, 2]], y[rows]),
            half.splits.test.rows,
        )
        assert rows.max() < test.min()
        np.testing.assert_allclose(half.predicted.value, model.predict(y[test[:, None] - [1, 2]]))
