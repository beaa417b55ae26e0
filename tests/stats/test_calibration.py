"""A small, seeded version of benchmarks/calibration.py."""

import calibration
import numpy as np
import pytest
from helpers import entry, mixed_table, run
from scipy.stats import binomtest

from cvreport.metrics.catalog import METRICS
from cvreport.stats.intervals import Jackknife, interval


@pytest.mark.parametrize(
    "cell",
    [
        "binary, 60 rows",
        "4 classes, 300 rows",
        "regression, 60 rows",
        "40 groups of 10",
        "series, 400 steps",
    ],
)
def test_intervals_cover_the_truth_without_being_wide(cell):
    records = calibration.coverage([cell], 25).query("headline")
    assert records["covered"].mean() >= 0.88 and records["client"].mean() >= 0.84
    folds = records[~records["strategy"].isin(["holdout", "leave_one_out", "5-fold x 3"])]
    assert folds["width"].mean() < 1.1 * folds["nadeau_bengio"].mean()


@pytest.mark.parametrize("cell", ["regression, 100 rows", "10 groups of 30", "series, 400 steps"])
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
