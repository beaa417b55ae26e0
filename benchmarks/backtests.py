"""A backtest of 1,000 series against mlforecast, in process: `python benchmarks/backtests.py`.

RIVAL_PYTHON names an interpreter that has mlforecast and lightgbm, as that needs an older pandas.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pandas as pd

SERIES, MONTHS, HORIZON, ORIGINS, LAGS = 1000, 120, 12, 5, list(range(1, 13))
MODELS = {"Ridge": ("ridge", 2), "LightGBM": ("lightgbm.LGBMRegressor", 1.2)}


def panel():
    generator, months = (
        np.random.default_rng(0),
        pd.date_range("2010-01-01", periods=MONTHS, freq="MS"),
    )
    season = generator.normal(0, 5, (SERIES, 12))[:, months.month - 1]
    y = 100 + generator.normal(size=(SERIES, MONTHS)).cumsum(1) + season
    names = np.repeat([f"s{each:04}" for each in range(SERIES)], MONTHS)
    return pd.DataFrame({"unique_id": names, "ds": np.tile(months, SERIES), "y": y.ravel()})


def ours(table, name, diagnostics=False):
    import cvreport

    spec = {
        "dataset": {"target": "y", "time": "ds"},
        "forecast": {"horizon": HORIZON, "series": "unique_id", "lags": LAGS, "calendar": False},
        "models": [{"type": MODELS[name][0], "scale": False}],
        "strategies": [{"type": "time_series_split", "splits": ORIGINS}],
        "diagnostics": diagnostics,
    }
    return cvreport.run(spec, table, cache=False).to_dict()["verdict"]["estimate"]


def theirs(table, name):
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.target_transforms import Differences
    from sklearn.linear_model import Ridge

    model = Ridge() if name == "Ridge" else LGBMRegressor(verbose=-1, random_state=0, n_jobs=2)
    made = MLForecast({"m": model}, "MS", LAGS, target_transforms=[Differences([1])], num_threads=2)
    rows = made.cross_validation(table, ORIGINS, HORIZON)
    return float((rows["m"] - rows["y"]).abs().mean())


def timed(side, name):
    """The median of five runs, after one that loads the libraries."""
    table, seconds = panel(), []
    for _ in range(6):
        start, error = time.perf_counter(), side(table, name)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:]), error


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(timed(theirs, sys.argv[1])))
        sys.exit()
    for name, (_, target) in MODELS.items():
        command = [os.environ.get("RIVAL_PYTHON", sys.executable), __file__, name]
        (own, mae), (rival, other) = timed(ours, name), json.loads(subprocess.check_output(command))
        whole = timed(partial(ours, diagnostics=True), name)[0]
        cells = [
            f"{name} backtest of 1,000 series, in process",
            "mlforecast",
            f"{own:.2f}",
            f"{rival:.2f}",
        ]
        print(
            f"| {' | '.join(cells)} | **{rival / own:.1f}x** | {target:g}x |  |  | "
            f"{abs(mae - other) / other:.0e} |"
        )
        print(f"With bias and variance: {whole:.2f} s, {rival / whole:.1f}x")
