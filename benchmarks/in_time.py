"""Do ranges and comparisons hold in time? `python benchmarks/in_time.py [development] [samples]`.

Each sample is a random stretch of a public series. What follows it is the test of the promise.
"""

import sys
import zlib

import numpy as np
import pandas as pd
import reference
import series
from joblib import Parallel, delayed
from scipy.signal import lfilter
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

import cvreport
from cvreport.analyses.horizons import step_rule_of

# A tree cannot follow a trend, so its errors come in bursts.
MODELS = [
    ("ridge", Ridge()),
    (
        {"type": "tree", "params": {"min_samples_leaf": 5}},
        DecisionTreeRegressor(min_samples_leaf=5, random_state=0),
    ),
]
ACCEPT = ["hidden-group", "near-copies", "target-leak", "duplicate-rows", "missing-code"]
ORIGINS = (20, 5)


def seeded(name, sample):
    return np.random.default_rng([zlib.crc32(name.encode()), sample])


def study(table, models, strategy="time_series_split", **keys):
    dataset = {"target": "y", "time": "t", "task": "regression"}
    spec = {"dataset": dataset, "models": models, "strategies": [strategy], "accept": ACCEPT}
    return cvreport.run(spec | keys, table, jobs=1, cache=False).assessment


def promise(assessment, seen):
    (low, high), value = assessment.verdict.on_new_rows, assessment.verdict.estimate.value
    return {"held": low <= seen <= high, "worse": seen > high, "width": (high - low) / value}


def next_period(name, sample):
    """Earlier values are the features, and the next period is a fifth as long as the sample."""
    (table, later), (entry, model) = (
        series.with_lags(name, seeded(name, sample)),
        MODELS[sample % 2],
    )
    features = list(table)[2:]
    final = reference.pipeline(table[features], model).fit(table[features], table["y"])
    seen = (final.predict(later[features]) - later["y"]).abs().mean()
    return promise(study(table, [entry], new_rows=len(later)), seen)


def next_forecast(name, sample):
    """The next horizon's error, and how many of its values lay in their own range."""
    season, rows = series.ALL[name].season, series.ALL[name].rows
    horizon, origins = 14 if season == 7 else 12 if rows > 300 else 6, ORIGINS[sample // 2 % 2]
    table, entry = series.stretch(name, seeded(name, sample), rows + horizon), MODELS[sample % 2][0]
    keys = {"forecast": {"horizon": horizon, "season": season}, "metrics": "mae"}
    split = {"type": "time_series_split", "splits": min(origins, rows // 2 // horizon)}
    before = study(table[:rows], [entry], split, new_rows=horizon, **keys)
    keys["forecast"]["lags"] = list(before.scores.table.forecast.lags)
    after = study(table, [entry], split | {"splits": 1}, **keys).scores.best.labelled
    low, high = step_rule_of(before.scores, before.verdict.model).around(
        after.predicted, np.arange(horizon) + 1
    )
    inside = np.mean((low <= after.truth) & (after.truth <= high))
    return promise(before, np.abs(after.predicted.value - after.truth).mean()) | {"inside": inside}


def wandering(generator, rows, memory=0.8):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], generator.normal(size=rows))


def has_winner(assessment):
    return not assessment.scores.tied_with_best


def false_winner(name, sample):
    """Each model sees the last value through its own slowly wandering noise."""
    table = series.with_lags(name, generator := seeded(name, sample))[0]
    noise = 2 * table["y"].diff().abs().mean()
    table = table.assign(
        **{n: table["lag_1"] + noise * wandering(generator, len(table)) for n in "ab"}
    )
    return {
        "wins": has_winner(
            study(table, [{"type": "ridge", "name": n, "features": n} for n in "ab"])
        )
    }


def false_forecast_winner(name, sample):
    """Each model knows one of two equal drivers. In every other sample, the horizons overlap."""
    generator, rows = seeded(name, sample), 150
    a, b, rest = (wandering(generator, rows) for _ in range(3))
    table = pd.DataFrame({"t": np.arange(rows), "a": a, "b": b, "y": a + b + rest})
    step = 1 if name == "24 overlapping origins" else 6
    window = rows - 6 - step * (int(name.split()[0]) - 1)
    models = [{"type": "ridge", "name": n, "features": n} for n in "ab"]
    strategy = {"type": "blocked_time_series", "window": window, "step": step}
    return {
        "wins": has_winner(
            study(table, models, strategy, forecast={"horizon": 6, "known": ["a", "b"]})
        )
    }


def half_the_error(name, sample):
    """Over 730 steps, a good model against one that errs as a stale mean does, by twice as much."""
    table = series.stretch(name, seeded(name, sample), 730 + 365)
    good, stale = (
        each[365:] - table["y"][365:]
        for each in (table["y"].shift(), table["y"].expanding().mean().shift())
    )
    table, tested = table[365:], slice(-5 * (730 // 6), None)
    stale *= 2 * good[tested].abs().mean() / stale[tested].abs().mean()
    table = table.assign(good=table["y"] + good, stale=table["y"] + stale)
    return {"wins": has_winner(study(table, [{"predictions": "good"}, {"predictions": "stale"}]))}


def measure(trial, names, samples, jobs=1):
    cases = [(name, sample) for name in names for sample in range(samples)]
    found = Parallel(jobs)(delayed(trial)(*case) for case in cases)
    return pd.DataFrame(found, pd.MultiIndex.from_tuples(cases, names=["series", "sample"])).astype(
        float
    )


def show(title, records):
    table = records.groupby("series", sort=False).mean()
    table.loc["all"] = records.mean()
    if "width" in records:  # a few are huge
        table["width"] = [
            *records["width"].groupby("series", sort=False).median(),
            records["width"].median(),
        ]
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    part = series.DEVELOPMENT if "development" in sys.argv else series.SET_ASIDE
    samples = next((int(each) for each in sys.argv[1:] if each.isdigit()), 200)
    days = [name for name in part if "daily" in name and len(series.values_of(name)) > 1500]
    origins = ["5 origins", "15 origins", "24 overlapping origins"]
    show("The next period", measure(next_period, part, samples, -1))
    show("The next forecast", measure(next_forecast, part, samples // 2, -1))
    show("Equal models", measure(false_winner, part, samples // 2, -1))
    show("Equal forecasts", measure(false_forecast_winner, origins, samples, -1))
    show("Half the error", measure(half_the_error, days, samples // 2, -1))
