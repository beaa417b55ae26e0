"""`init`, `fit`, `predict` and `verify` for a forecast."""

import pickle
import pickletools
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import yaml
from forecast_helpers import NO_EXTRA_FITS, backtest, daily, origins, predicted, spec_for
from helpers import cli

import cvreport
from cvreport.api import carry_out
from cvreport.fitting.dispatch import Runtime
from cvreport.shipping.final import final_model
from cvreport.spec.loader import load_spec
from cvreport.spec.plan import planned

TABLE = daily(161, 2)
KEYS = {"known": "promo", "lags": [1, 2, 7], **NO_EXTRA_FITS}
PAST, LATER = TABLE.query("t < '2021-05-24'"), TABLE.query("t >= '2021-05-24'")
WEEK = LATER.query("t < '2021-05-31'")


def fitted(table, model="ridge", **keys):
    with planned(load_spec(spec_for(table, model, origins(8), **keys)), table) as plan:
        scores = carry_out(plan, Runtime(1, False)).assessment.scores
        return final_model(plan, scores, model, 1)


@pytest.fixture(scope="module")
def forecaster():
    return pickle.loads(fitted(PAST, **KEYS))


def test_a_date_and_a_value_get_their_next_steps():
    months = pd.date_range("2012-01-31", periods=96, freq="ME")
    y = 100 + np.arange(96) + 10 * np.sin(months.month) + np.random.default_rng(0).normal(size=96)
    pd.DataFrame({"month": months, "sales": y}).to_csv("sales.csv", index=False)
    cli("init", "sales.csv", "--target", "sales")
    assert yaml.safe_load(Path("sales.yaml").read_text())["forecast"] == {"horizon": 8}
    cli("fit", "sales.yaml")
    for history in ([], ["sales.csv"]):
        cli("predict", "sales.joblib", *history, "--out", "next.csv")
        made = pd.read_csv("next.csv")
        assert list(made) == ["month", "step", "prediction", "low", "high"]
        assert made["month"][:2].tolist() == ["2020-01-31", "2020-02-29"]
        truth = 196 + np.arange(8) + 10 * np.sin(np.arange(1, 9))
        assert ((made["low"] < truth) & (truth < made["high"]) & (made["high"] < truth + 12)).all()
    assert isinstance(joblib.load("sales.joblib"), cvreport.Forecaster)


def test_init_offers_a_forecast_for_a_panel():
    TABLE.drop(columns="visits").to_csv("shops.csv", index=False)
    cli("init", "shops.csv", "--target", "y")
    assert "# forecast: {horizon: 13, series: shop}" in Path("shops.yaml").read_text()


@pytest.mark.parametrize(
    ("model", "method"), [("ridge", "recursive"), ("ridge", "direct"), ("seasonal_naive", "direct")]
)
def test_the_saved_model_forecasts_as_the_backtest_does(model, method):
    packed = fitted(PAST, model, method=method, **KEYS)
    asked = WEEK[["t", "shop", "promo"]].sort_values(["t", "shop"])
    expected = predicted(
        backtest(pd.concat([PAST, WEEK]), model, origins(1), method=method, **KEYS), model
    )
    made = pickle.loads(packed).predict(asked[::-1])
    np.testing.assert_allclose(made["prediction"], expected[::-1])
    assert made["shop"].tolist() == asked["shop"][::-1].tolist()
    names = {
        arg
        for _, arg, _ in pickletools.genops(packed)
        if isinstance(arg, str) and "cvreport" in arg
    }
    assert names == {"cvreport"} and b"cvreport." not in packed


def test_newer_values_move_the_origin(forecaster):
    newer = LATER.assign(y=LATER["y"].where(LATER["t"] < "2021-06-07"))
    expected = predicted(backtest(TABLE, strategy=origins(1, test_size=21), **KEYS), "ridge")[-14:]
    made = forecaster.predict(newer.sort_values(["t", "shop"]))
    np.testing.assert_allclose(made["prediction"], expected)
    assert made["step"].tolist() == np.repeat(np.arange(1, 8), 2).tolist()


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (None, "needs `promo` .* from 2021-05-24 to 2021-05-30"),
        (LATER.drop(columns="y"), "line 8 is over 7 days after 2021-05-23"),
        (WEEK.drop(columns=["y", "promo"]), "`promo` is not in the table"),
        (
            WEEK.drop(columns="y").replace({"shop": {"b": "new"}}),
            "line 8 has no value to forecast from",
        ),
        (WEEK.drop(columns="y").assign(promo=np.nan), "`promo` is blank on 14 rows"),
        (WEEK.assign(y=WEEK["y"] * np.where(WEEK["shop"] == "a", 100, 1)), "`y` lies far"),
        (
            LATER.assign(y=LATER["y"].where(LATER["t"] < "2021-06-10")).query(
                "shop == 'a' or t >= '2021-06-10'"
            ),
            "no value in the series on line",
        ),
        (PAST.drop(columns="y"), "line 1 is not after 2021-05-23"),
        (WEEK.assign(y=WEEK["y"] * 100), "`y` lies far outside"),
        (
            LATER.query("t > '2021-06-10'").assign(y=lambda t: t["y"].where(t["t"] < "2021-06-12")),
            "reads the last 8 days",
        ),
        (pd.concat([WEEK, WEEK]).drop(columns="y"), "twice in one series"),
    ],
    ids=lambda each: each[:18] if isinstance(each, str) else "",
)
def test_rows_that_do_not_continue_the_history_are_refused(forecaster, rows, expected):
    with pytest.raises(cvreport.Refused, match=expected):
        forecaster.predict(rows)


def test_verify_scores_later_values_a_horizon_at_a_time(forecaster):
    def verified(later):
        spec = spec_for(PAST, "ridge", origins(8), **KEYS)
        return cvreport.verify(spec, later, train=PAST, saved=forecaster, jobs=1)

    whole = backtest(TABLE, strategy=origins(1, test_size=21), **KEYS).to_dict()["verdict"][
        "estimate"
    ]
    for later in (LATER, TABLE):
        found = verified(later).to_dict()["verify"]
        assert (found["held"], found["rows"], found["observed"]["estimate"]) == (
            True,
            42,
            pytest.approx(whole),
        )
    noisy = verified(LATER.assign(y=LATER["y"] + np.random.default_rng(0).normal(0, 6, 42)))
    assert not noisy.ok and "did not hold" in repr(noisy) and noisy.report.sections
    assert verified(WEEK.drop(columns="y")).to_dict()["verify"]["held"] is None


def test_a_series_that_is_behind_gets_a_wider_range(forecaster):
    newer = LATER.assign(y=LATER["y"].where(LATER["t"] < "2021-06-07"))
    behind = newer.assign(y=newer["y"].mask((newer["shop"] == "b") & (newer["t"] > "2021-06-03")))
    (usual, _), (made, said) = (
        forecaster.forecast(forecaster.read(each)) for each in (newer, behind)
    )
    wider = (made["high"] - made["low"]) / (usual["high"] - usual["low"])
    assert wider[0] == pytest.approx(1) and wider[7] > 1.05
    assert "3 rows with no `y` got no forecast" in said[0] and "In 1 series" in said[1]
