"""Leaks that were made in preparing the table: oversampling, and the target's means."""

import numpy as np
import pandas as pd
import pytest
from helpers import findings, run
from imblearn.over_sampling import ADASYN, SMOTE, BorderlineSMOTE

from cvreport.checks.clocks import named_like_entity


def noise(rows=500, share=0.15):
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.normal(size=(rows, 6))).add_prefix("x")
    return table.assign(y=(generator.random(rows) < share).astype(int))


def with_means(table, size, decimals=4):
    zones = np.random.default_rng(1).integers(len(table) // size, size=len(table))
    return table.assign(rate=table["y"].groupby(zones).transform("mean").round(decimals))


@pytest.mark.parametrize("sampler", [SMOTE, ADASYN, BorderlineSMOTE])
def test_oversampled_noise_is_not_quoted(sampler):
    table = noise()
    features, y = sampler(random_state=0).fit_resample(table.drop(columns="y"), table["y"])
    result = run(features.round(3).assign(y=y), "tree")
    assert findings(result, "oversampled", "critical") and not result.ok


def test_columns_that_follow_from_one_are_not_oversampling():
    table = noise()
    table = table.assign(x1=2 * table["x0"], x2=table["x0"] + 1)[["x0", "x1", "x2", "y"]]
    assert not findings(run(table, "tree"), "oversampled")


@pytest.mark.parametrize("decimals", [2, 4, 15])
@pytest.mark.parametrize(
    "table", [noise(share=0.5), noise().assign(y=lambda t: 50 + 9 * t.pop("x0"))]
)
def test_the_targets_mean_in_small_categories_is_not_quoted(table, decimals):
    table = with_means(table.drop(columns="x0", errors="ignore"), 4, decimals)
    assert findings(run(table, "tree"), "target-mean", "critical")
    assert not findings(run(table, "tree", accept=["target-mean:rate"]), "target-mean", "critical")


def test_means_of_large_categories_and_true_probabilities_are_let_through():
    table = noise(3000, 0.5)
    assert not findings(run(with_means(table, 300), "tree"), "target-mean")
    risk = np.random.default_rng(2).random(3000).round(1)
    table = table.assign(risk=risk, y=(np.random.default_rng(3).random(3000) < risk).astype(int))
    assert not findings(run(table, "tree"), "target-mean")


@pytest.mark.parametrize(
    ("name", "is_entity"),
    [
        *((name, True) for name in ("subject#", "PatientNo", "patientid", "home_store", "site")),
        *((name, False) for name in ("pages_visited", "confirmed_orders", "YearsAtCompany")),
        *((name, False) for name in ("household_income", "customers", "visits_per_user")),
    ],
)
def test_numbers_are_named_like_a_group_only_by_their_last_whole_word(name, is_entity):
    assert named_like_entity(name, pd.Series([1.0, 2.0])) == is_entity


def test_a_total_with_an_unlisted_part_and_a_ratio_with_zeros_are_not_quoted():
    table = noise().assign(
        y=lambda t: (t.pop("x0") + 1).clip(lower=0), base=lambda t: np.exp(t["x1"])
    )
    assert not findings(run(table, "ridge"), "target-leak")
    total = table["y"] + table["base"] + (np.arange(500) % 5 == 0) * np.exp(table["x3"])
    for leak in (total, table["y"] / table["base"]):
        [found] = findings(run(table.assign(leak=leak), "ridge"), "target-leak", "critical")
        assert {"leak", "base"} <= set(found["columns"])
