import numpy as np
import pandas as pd
import pytest
from forecast_helpers import NO_EXTRA_FITS, backtest, daily, origins, predicted, spec_for
from helpers import entry, findings
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cvreport

GATE = {"gates": {"beats_baseline": True}}


@settings(max_examples=12)
@given(
    method=st.sampled_from(["recursive", "direct"]),
    difference=st.booleans(),
    sliding=st.booleans(),
    gap=st.integers(0, 2),
    horizon=st.integers(1, 4),
    rounds=st.integers(1, 2),
    seed=st.integers(0, 99),
)
def test_rewriting_the_future_changes_no_forecast(
    method, difference, sliding, gap, horizon, rounds, seed
):
    generator, table = np.random.default_rng(seed), daily(70, 3, seed)
    table = table[
        (generator.random(len(table)) > 0.08)
        & ~((table["shop"] == "c") & (table["t"] < "2021-02-25"))
    ]
    size = {"gap": gap, "test_size": rounds * horizon}
    strategy = (
        {"type": "blocked_time_series", "window": 45, "step": 9, **size}
        if sliding
        else origins(2, **size)
    )
    models = [
        "drift",
        {"type": "ridge", "log_target": True, "tune": {"alpha": [0.1, 30]}, "tune_folds": 2},
    ]
    keys = {"method": method, "difference": difference, "horizon": horizon, "known": "promo"}
    keys |= NO_EXTRA_FITS
    before = backtest(table, models, strategy, **keys).assessment.scores
    made_at = before.table.steps[before.quoted.splits.test.rows] - before.quoted.splits.ahead
    origin = generator.choice(made_at)
    is_future = table["t"] > table["t"].min() + pd.Timedelta(days=int(origin))
    rewritten = table.assign(
        y=table["y"].mask(is_future, generator.integers(0, 3, len(table)) * 40.0),
        visits=table["visits"].mask(is_future, generator.normal(size=len(table))),
        sky=table["sky"].mask(is_future, "hail"),
    )
    after = backtest(rewritten, models, strategy, **keys).assessment.scores
    for model in before.all_models:
        then, now = (each.of(model.name).labelled.predicted for each in (before, after))
        np.testing.assert_array_equal(then.value[made_at <= origin], now.value[made_at <= origin])
        np.testing.assert_array_equal(then.scale[made_at <= origin], now.scale[made_at <= origin])
    assert not np.array_equal(before.of("ridge").labelled.truth, after.of("ridge").labelled.truth)


@pytest.mark.parametrize("method", ["recursive", "direct"])
def test_only_a_known_column_helps_at_its_own_date(method):
    table = daily(200)
    lagged, known = (
        entry(backtest(table, known=k, method=method, **NO_EXTRA_FITS), "ridge")["metrics"]["mae"][
            "estimate"
        ]
        for k in ([], ["promo"])
    )
    assert known < 1 < 2 < lagged


def test_a_leading_column_is_used_as_a_lag():
    table = daily(200)[["t", "visits"]]
    result = backtest(
        table.assign(y=table["visits"].shift(3)).dropna(),
        horizon=3,
        difference=False,
        top={"accept": "target-leak"},
    )
    assert entry(result, "ridge")["metrics"]["mase"]["estimate"] < 0.05


def test_a_column_that_holds_a_later_target_is_a_leak():
    table = daily(series=2)
    table["tomorrow"] = table.groupby("shop")["y"].shift(-1)
    assert findings(backtest(table, horizon=1), "target-leak", "critical")[0]["columns"] == [
        "tomorrow"
    ]
    assert findings(
        backtest(daily().eval("twice = 2 * y"), known="twice"), "target-leak", "critical"
    )
    assert not findings(backtest(daily().eval("twice = 2 * y")), "target-leak")


def test_the_measurements_follow_from_the_predictions():
    table = daily(210, 4)
    result = backtest(table, strategy=origins(12), known="promo", top=GATE)
    found, scores = result.to_dict()["forecast"], result.assessment.scores
    rows = scores.table.frame.take(scores.quoted.splits.test.rows).reset_index(drop=True)
    step = (rows["t"] - rows["t"].min()).dt.days % 7 + 1
    errors = {
        model: (predicted(result, model) - rows["y"]).abs()
        for model in ("ridge", found["baseline"])
    }
    for model, each in errors.items():
        by_step = [h["estimate"] for h in found["horizons"] if h["model"] == model]
        assert by_step == pytest.approx(each.groupby(step).mean().tolist())
    assert all(h["low"] < h["estimate"] < h["high"] for h in found["horizons"])
    assert (found["series_beating_baseline"], found["origins"], found["season"]) == (
        {"ridge": 4},
        12,
        7,
    )
    assert (
        0.85 < found["coverage"] < 0.98
        and found["ranges"][0]["width"] < found["ranges"][-1]["width"]
    )
    assert result.ok and "beats `seasonal_naive` in 4 of 4 series" in repr(result)


def test_rmsse_scales_each_series_and_leaves_out_a_constant_one():
    table = daily(42, 2).assign(y=lambda t: t["y"].where(t["shop"] == "a", 3.0))
    y = table["y"][:42].to_numpy()
    expected = np.sqrt(np.mean((y[35:] - y[34]) ** 2) / np.mean((y[7:35] - y[:28]) ** 2))
    assert entry(backtest(table, "naive", origins(1)), "naive")["metrics"]["rmsse"][
        "estimate"
    ] == pytest.approx(expected)


@pytest.mark.parametrize("walks", [True, False], ids=["a random walk", "noise"])
def test_what_cannot_be_forecast_fails_the_gate(walks):
    noise = np.random.default_rng(1).normal(size=400)
    table = pd.DataFrame({"t": np.arange(400), "y": noise.cumsum() if walks else noise})
    result = backtest(table, strategy=origins(4, test_size=50), horizon=5, top=GATE)
    assert not result.ok and findings(result, "no-skill", "warning")


@pytest.mark.parametrize(
    ("times", "season", "step"),
    [
        (pd.date_range("2015-01-31", periods=60, freq="ME"), 12, "1 month"),
        (pd.date_range("2015-01-01", periods=60, freq="BME"), 12, "1 month"),
        (pd.date_range("2005-01-01", periods=60, freq="QS"), 4, "1 quarter"),
        (pd.date_range("1950-01-01", periods=60, freq="YE"), 1, "1 year"),
        (pd.date_range("2020-01-01", periods=60, freq="B"), 5, "1 open day"),
        (pd.date_range("2020-01-01", periods=120, freq="W"), 52, "1 week"),
        (pd.date_range("2021-03-01", periods=60, tz="Europe/London"), 7, "1 day"),
        (pd.date_range("2021-10-28", periods=150, freq="h", tz="Europe/Paris"), 24, "1 hour"),
        (
            pd.date_range("2021-10-28", periods=150, freq="h", tz="Europe/Paris").tz_localize(None),
            24,
            "1 hour",
        ),
        (pd.date_range("2021-05-03", periods=130, freq="bh"), 8, "1 open hour"),
        (np.round(1990 + np.arange(200) / 12, 3), 12, "1 step"),
        (1900 + 5 * np.arange(60), 1, "1 step"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_regular_dates_are_one_step_apart(times, season, step):
    table = pd.DataFrame({"t": times, "y": np.arange(len(times)) ** 1.1})
    found = backtest(table, "naive", horizon=2).to_dict()
    assert (found["forecast"]["season"], found["forecast"]["step"]) == (season, step)
    assert not any("had no value" in note for note in found["dataset"]["notes"])


def test_a_missing_date_shifts_no_lag():
    table = daily(70).assign(y=np.tile([1.0, 5, 2, 8, 3, 9, 4], 10)).drop([20, 45, 48, 55, 60])
    result = backtest(table.sample(frac=1, random_state=0), "seasonal_naive")
    found = result.to_dict()
    assert entry(found, "seasonal_naive")["metrics"]["mae"]["estimate"] == 0
    assert {each["step"] for each in found["forecast"]["horizons"]} == set(range(1, 8))
    assert any(note.startswith("5 steps of 1 day") for note in found["dataset"]["notes"])


def test_a_series_is_tested_once_it_has_begun():
    table = daily(70, 3).query("shop != 'c' or t >= '2021-03-03'")
    result = backtest(table, dataset={"group": "shop"}, series=None)
    assert result.folds.query("model == 'ridge' and metric == 'mae'")["test_rows"].tolist() == [
        14,
        14,
        21,
    ]
    assert "5 rows of 1 series went untested" in result.assessment.scores.quoted.splits.remark


@pytest.mark.parametrize(
    ("table", "keys", "expected"),
    [
        (
            daily(series=2),
            {"series": None},
            r"2021-01-04 twice, on lines 1 and 141. If `shop` tells",
        ),
        (daily().take([*range(140), 9]), {}, "2021-01-13 twice, on lines 10 and 141. Keep one"),
        (
            daily().assign(t=np.random.default_rng(0).exponential(size=140).cumsum()),
            {},
            "`t` is not regular",
        ),
        (
            daily().replace({pd.Timestamp("2021-01-09"): pd.Timestamp("2031-01-09")}),
            {},
            "pause after line 140",
        ),
        (daily(40), {"lags": [28]}, "only 19 days, and lags up to 28"),
        (daily(), {"strategy": origins(test_size=3)}, "as long as the horizon of 7 days"),
        (daily(), {"strategy": "kfold"}, "tested from origins in time"),
        (daily(), {"known": "promos"}, "Did you mean `promo`"),
        (
            daily(),
            {"known": "promo", "dataset": {"exclude": "promo"}},
            "both `known` and `exclude`",
        ),
        (
            daily().assign(t=201501 + np.arange(140) // 52 * 48 + np.arange(140)),
            {},
            "like `2015-W01`",
        ),
        (
            daily(series=2).rename(columns={"shop": "at"}).replace({"a": "08:00", "b": "20:00"}),
            {},
            "Join `at`",
        ),
        (daily(), {"known": "y"}, "`y` is the target"),
        (daily(), {"series": "shp"}, r"forecast.series.*no column `shp`"),
        (daily(), {"dataset": {"time": None}}, "a forecast needs dates"),
        (daily(), {"top": {"importance": True}}, "shuffled lags"),
        (daily(), {"models": "drift", "top": {"forecast": None}}, "`drift` is for forecasts"),
        (daily(), {"top": {"forecast": None, "metrics": "mase"}}, "`mase` is for forecasts"),
    ],
    ids=lambda each: each[:20] if isinstance(each, str) else "",
)
def test_what_does_not_fit_is_refused_by_name(table, keys, expected):
    with pytest.raises(cvreport.Refused, match=expected):
        backtest(table, **keys)


def test_evaluate_gives_an_own_pipeline_the_lags():
    table, keys = daily()[["t", "y", "promo"]], {"horizon": 7, "known": "promo", "calendar": False}
    own = make_pipeline(StandardScaler(), Ridge())
    result = cvreport.evaluate(
        {"own": own, "ours": "ridge"}, table, "y", time="t", cv=3, forecast=keys, jobs=1
    )
    np.testing.assert_allclose(predicted(result, "own"), predicted(result, "ours"))
    assert len(predicted(result, "own")) == 21


def test_the_cache_tells_settings_apart():
    table = daily()
    runs = [
        cvreport.run(spec_for(table, **keys), table, jobs=1) for keys in ({}, {}, {"lags": [1]})
    ]
    assert [each.to_dict()["run"]["cached_fits"] for each in runs] == [0, runs[0].origin.fits, 0]
    assert runs[0].to_dict()["forecast"] == runs[1].to_dict()["forecast"]
