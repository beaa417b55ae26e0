"""A small, seeded version of benchmarks/calibration.py."""

import calibration
import in_time
import numpy as np
import pandas as pd
import pytest
import series
from helpers import entry, mixed_table, run, slow
from scipy.stats import binomtest

from cvreport.metrics.catalog import METRICS
from cvreport.metrics.metric import LabelledPrediction, Prediction
from cvreport.stats.clusters import Clusters
from cvreport.stats.estimates import pooled_estimate
from cvreport.stats.intervals import Jackknife, interval

pytestmark = pytest.mark.usefixtures("no_leak_checks")


@pytest.mark.parametrize(
    "cell",
    [
        "binary, 60 rows",
        "40 groups of 10",
        "series, 400 steps",
        *slow("4 classes, 300 rows", "regression, 60 rows"),
    ],
)
def test_intervals_cover_the_truth_without_being_wide(cell):
    records = calibration.coverage([cell], 25, every_strategy=cell.startswith("regression")).query(
        "headline"
    )
    assert records["covered"].mean() >= 0.88 and records["client"].mean() >= 0.84
    folds = records[~records["strategy"].isin(["holdout", "leave_one_out", "5-fold x 3"])]
    # In time it also allows for drift, which theirs does not.
    assert (
        folds["width"].mean() < (1.25 if "series" in cell else 1.1) * folds["nadeau_bengio"].mean()
    )


@pytest.mark.parametrize(
    "cell", ["series, 400 steps", *slow("regression, 100 rows", "10 groups of 30")]
)
def test_equal_models_rarely_have_a_winner(cell):
    assert sum(calibration.names_a_false_winner(cell, replicate) for replicate in range(40)) <= 3


def test_a_plain_share_gets_wilsons_interval():
    hits = np.arange(4000) < 3800
    spread = Jackknife((hits.sum() - hits) / 3999, effective_n=4000)
    wilson = binomtest(3800, 4000).proportion_ci(method="wilson")
    assert interval(METRICS["accuracy"], 0.95, spread) == pytest.approx(wilson, abs=1e-5)


def test_too_few_units_give_a_reason_instead_of_an_interval():
    table = mixed_table().assign(g=np.arange(120) % 4)
    found = entry(run(table, "logistic", "leave_one_group_out", {"group": "g"}))["metrics"][
        "accuracy"
    ]
    assert found["low"] is None and "only 4 groups" in found["reason"]


def test_the_next_period_of_real_series_lies_in_its_range():
    records = in_time.measure(in_time.next_period, list(series.DEVELOPMENT)[2:12:2], 6)
    assert records["held"].mean() >= 0.85 and records["width"].median() < 2.5


@pytest.mark.slow
def test_half_the_error_wins_and_overlapping_origins_name_no_false_winner():
    assert in_time.measure(in_time.half_the_error, ["train riders, daily"], 5)["wins"].all()
    assert (
        in_time.measure(in_time.false_forecast_winner, ["24 overlapping origins"], 8)["wins"].sum()
        <= 1
    )


def test_heavy_tails_widen_the_interval_until_it_holds():
    """The true RMSE of log-normal errors is the root of exp(2 σ²)."""
    held = []
    for seed in range(200):
        labelled = LabelledPrediction(
            Prediction(np.random.default_rng(seed).lognormal(0, 1.2, 300)),
            np.zeros(300),
            np.ones(300),
        )
        found = pooled_estimate(
            METRICS["rmse"], labelled, Clusters(np.arange(300) % 100, 100, 300, "row", 300), 0
        )
        held.append(found.low <= np.exp(1.2**2) <= found.high)
    assert np.mean(held) >= 0.93


def test_a_worsening_score_has_a_range_that_reaches_its_next_period():
    time = np.arange(600)
    table = pd.DataFrame(
        {"t": time, "x": np.sin(time), "y": np.random.default_rng(0).normal(0, np.exp(time / 250))}
    )
    found = run(table[:500], "ridge", "time_series_split", {"time": "t"}, new_rows=100).to_dict()
    verdict, next_period = found["verdict"], table["y"][500:].abs().mean()
    assert "drift" in [each["code"] for each in found["findings"]] and verdict["caveat"]
    assert 2 * verdict["estimate"] < next_period < verdict["high"] < verdict["new_rows"]["high"]
