"""Forecasts against numbers from elsewhere."""

import pytest
import rival_forecasts
from forecast_helpers import NO_EXTRA_FITS, backtest, origins
from helpers import entry, public_table


def score(result, model, metric):
    return entry(result, model)["metrics"][metric]["estimate"]


def test_beer_as_in_fpp2():
    beer = public_table("fpp2", "ausbeer").set_axis(["t", "y"], axis=1).query("t >= 1992")
    result = backtest(beer, "naive", origins(1), horizon=10)
    assert result.to_dict()["forecast"]["season"] == 4
    seasonal = [score(result, "seasonal_naive", metric) for metric in ("rmse", "mae", "mase")]
    assert seasonal == pytest.approx([14.31084, 13.4, 0.9370629])
    assert score(result, "naive", "mae") == pytest.approx(57.4)
    assert result.to_dict()["verdict"]["baseline"] == pytest.approx(13.4)


def test_a_share_price_as_in_fpp2():
    prices = public_table("fpp2", "goog").set_axis(["t", "y"], axis=1)[:240]
    result = backtest(prices, "drift", origins(1), horizon=40)
    assert [score(result, model, "mase") for model in ("naive", "drift")] == pytest.approx(
        [6.574582, 3.119002]
    )


@pytest.fixture(scope="module")
def jobs():
    return rival_forecasts.jobs().set_axis(["shop", "t", "y"], axis=1)


RIDGE = {"type": "ridge", "name": "m", "scale": False}
BOOSTING = {
    "type": "lightgbm.LGBMRegressor",
    "name": "m",
    "scale": False,
    "params": {"n_estimators": 30},
}
SLIDING = {"type": "blocked_time_series", "window": 78}


# From benchmarks/rival_forecasts.py, with mlforecast 1.1.0.
@pytest.mark.parametrize(
    ("model", "strategy", "keys", "expected"),
    [
        (RIDGE, origins(5), {}, (39.53251025621682, 0.9424809003904919)),
        (RIDGE, origins(5), {"difference": True}, (14.860173508534459, 0.5217281643824848)),
        (RIDGE, origins(5), {"method": "direct"}, (54.03025596051291, 1.119994728252683)),
        (RIDGE, SLIDING, {}, (40.02494428630099, 0.9786943458809343)),
        (RIDGE, origins(1, test_size=30), {}, (40.109919479609005,)),
        (BOOSTING, origins(5), {"difference": True}, (22.46675984656888, 0.5679624074831275)),
    ],
    ids=["levels", "changes", "direct", "window", "no refit", "lightgbm"],
)
def test_a_panel_has_the_errors_of_mlforecast(jobs, model, strategy, keys, expected):
    plain = {"horizon": 6, "lags": rival_forecasts.LAGS, "calendar": False, "difference": False}
    result = backtest(jobs, [model], strategy, **plain | keys, **NO_EXTRA_FITS)
    assert result.to_dict()["forecast"]["series"] == 147
    found = [score(result, "m", metric) for metric in ("mae", "mase")]
    assert found[: len(expected)] == pytest.approx(expected, rel=1e-6)
