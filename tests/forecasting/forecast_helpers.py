"""Series, and ways of backtesting them."""

import numpy as np
import pandas as pd

import cvreport

NO_EXTRA_FITS = {"top": {"diagnostics": False}}


def daily(days=140, series=1, seed=0):
    """A weekly shape on a wandering level, which `promo` lifts and `visits` only follows."""
    generator, parts = np.random.default_rng(seed), []
    dates = pd.date_range("2021-01-04", periods=days)
    for name in "abcdefgh"[:series]:
        promo = (generator.random(days) < 0.2).astype(float)
        level = 50 + generator.normal(0, 0.3, days).cumsum() + generator.normal(0, 0.3, days)
        y = level + 5 * (dates.day_of_week >= 5) + 8 * promo
        columns = {
            "promo": promo,
            "visits": y + generator.normal(size=days),
            "sky": generator.choice(["sun", "rain"], days),
        }
        parts.append(pd.DataFrame({"shop": name, "t": dates, "y": y, **columns}))
    table = pd.concat(parts, ignore_index=True)
    return table if series > 1 else table.drop(columns="shop")


def origins(splits=3, **keys):
    return {"type": "time_series_split", "splits": splits, **keys}


def spec_for(table, models="ridge", strategy=None, dataset=None, top=None, **forecast):
    series = {"series": "shop"} if "shop" in table else {}
    return {
        "dataset": {"target": "y", "time": "t", **(dataset or {})},
        "forecast": {"horizon": 7, **series, **forecast},
        "models": models,
        "strategies": [strategy or origins()],
        **(top or {}),
    }


def backtest(table, *parts, **keys):
    return cvreport.run(spec_for(table, *parts, **keys), table, jobs=1, cache=False)


def predicted(result, model):
    return result.assessment.scores.of(model).labelled.predicted.value
