"""Do the intervals of decisions and segments hold, and are weak segments told from noise?

Run `python benchmarks/decisions.py [test] [intervals] [weak]`. With `test` it uses other
populations and seeds, which must play no part in choosing a constant. The truth is the score on
fresh rows of scikit-learn's pipeline, fitted on the whole sample, under the reported threshold.
"""

import sys
import zlib

import numpy as np
import pandas as pd
import reference
from joblib import Parallel, delayed
from populations import grouped, independent, real, series
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import mean_absolute_error, roc_auc_score

import cvreport
from cvreport.stats.ranges import RangeRule

SAMPLES = 150
COST, BENEFIT, CAPACITY = 1, 3, 0.2
AIMS = {"most profit": {}, "capacity": {"capacity": CAPACITY}}
MODELS = {
    "logistic": LogisticRegression(**reference.CONVERGED),
    "ridge": Ridge(),
    "extra_trees": ExtraTreesClassifier(10, min_samples_leaf=5, random_state=0),
}
LEAKS = ["hidden-group", "hidden-time", "near-copies", "target-leak", "duplicate-rows"]
DEVELOPMENT = {
    "binary, 300 rows": ("logistic", independent(300, "binary", offset=-1)),
    "rare, 1,500 rows": ("logistic", independent(1500, "binary", offset=-2.5)),
    "trees, 500 rows": ("extra_trees", independent(500, "binary", offset=-1)),
    "40 groups of 15": ("logistic", grouped(40, 15, "binary")),
    "HI": ("logistic", real("Ecdat", "HI", "whi", "whrswk hhi experience husby", 500, "yes")),
    "regression, 400 rows": ("ridge", independent(400, "normal")),
}
TEST = {
    "binary, 200 rows": ("logistic", independent(200, "binary", offset=-0.7)),
    "binary, 2,000 rows": ("logistic", independent(2000, "binary", offset=-1.5)),
    "strong, trees, 600 rows": ("extra_trees", independent(600, "binary", 2, -2)),
    "60 unequal groups": ("logistic", grouped(60, 12, "binary", unequal=True)),
    "series, 800 steps": ("logistic", series(800, "binary")),
    "Fertility2: more children": (
        "logistic",
        real("AER", "Fertility2", "morekids", "age afam hispanic work", 1000, "yes"),
    ),
    "Benefits: applied": (
        "logistic",
        real("Ecdat", "Benefits", "ui", "age tenure stateur joblost rr", 500, "no"),
    ),
    "diamonds: ideal cut": (
        "extra_trees",
        real("ggplot2", "diamonds", "cut", "carat depth table price", 500, "Ideal"),
    ),
    "diamonds: price": ("ridge", real("ggplot2", "diamonds", "price", "carat cut clarity", 500)),
    "CPS1988: wage": ("ridge", real("AER", "CPS1988", "wage", "experience education region", 500)),
}


def study(sample, kind, seed, **keys):
    features = [name for name in sample if name not in ("y", "g", "t", "side")]
    dataset = {"target": "y", "features": features}
    dataset |= {role: name for role, name in (("group", "g"), ("time", "t")) if name in sample}
    strategy = "time_series_split" if "t" in sample else "group_kfold" if "g" in sample else "kfold"
    params = {"n_estimators": 10, "min_samples_leaf": 5} if kind == "extra_trees" else {}
    spec = {"dataset": dataset, "models": {"type": kind, "params": params}, "strategies": strategy}
    spec |= {"seed": seed, "diagnostics": False, "accept": LEAKS, **keys}
    spec["metrics"] = "mae" if kind == "ridge" else "roc_auc"
    return cvreport.run(spec, sample, jobs=1, cache=False).to_dict(), features


def covers(found, truth):
    return np.nan if found["low"] is None else float(found["low"] <= truth <= found["high"])


def one_sample(kind, population, seed):
    sample, fresh = population(np.random.default_rng(seed))
    middle = fresh.iloc[:, 0].median()
    sample, fresh = (
        each.assign(side=np.where(each.iloc[:, 0] > middle, "high", "low"))
        for each in (sample, fresh)
    )
    results, features = study(sample, kind, seed, segments="side")
    model = reference.pipeline(sample[features], MODELS[kind]).fit(sample[features], sample["y"])
    y, held = fresh["y"].to_numpy(), {}
    if kind == "ridge":
        score, metric = model.predict(fresh[features]), mean_absolute_error
        rule = results["prediction_range"]["rule"]
        low, high = RangeRule(**rule).around(score)
        inside = (low <= y) & (y <= high)
        held = {
            "90% range": inside.mean(),
            "top fifth": inside[score > np.quantile(score, 0.8)].mean(),
        }
    else:
        score, metric = model.predict_proba(fresh[features])[:, 1], roc_auc_score
    sides = [
        (each, fresh["side"] == each["value"]) for each in results["segments"] if each["named"]
    ]
    held["segment"] = np.nanmean([covers(each, metric(y[at], score[at])) for each, at in sides])
    for aim, keys in {} if kind == "ridge" else AIMS.items():
        asked = {"cost": COST, "benefit": BENEFIT, **keys}
        found = study(sample, kind, seed, decision=asked)[0]["decision"]
        flags = score >= (np.inf if found["threshold"] is None else found["threshold"])
        if keys:
            flags = np.argsort(np.argsort(-score)) < CAPACITY * len(y)
        held[f"profit, {aim}"] = covers(
            found["profit_per_row"], np.mean(flags * (BENEFIT * y - COST))
        )
        if flags.any():
            held[f"lift, {aim}"] = covers(found["lift"], y[flags].mean() / y.mean())
    return held


def intervals(cells, salt):
    rows = {}
    for name, (kind, population) in cells.items():
        seeds = zlib.crc32(f"{salt}{name}".encode()) // 2 + np.arange(SAMPLES)
        done = Parallel(-1)(delayed(one_sample)(kind, population, int(seed)) for seed in seeds)
        rows[name] = 100 * pd.DataFrame(done).mean()
    table = pd.DataFrame(rows).T
    table.loc["Mean"] = table.mean()
    print(table.round(1).to_string(na_rep=""))


def segmented(generator, task, world, rows=1500):
    """Six numbers, and four categories of which one may mark a fifth with no signal."""
    x = generator.normal(size=(rows, 6))
    labels = generator.choice(list("abcde"), (rows, 4))
    signal = (x[:, 0] + x[:, 1]) * (world != "pure noise")
    if world == "a fifth has no signal":
        signal = np.where(labels[:, 0] == "a", generator.permutation(signal), signal)
    y = signal + generator.normal(size=rows)
    if task == "logistic":
        y = (signal + generator.logistic(size=rows) > 0).astype(int)
    return pd.DataFrame(x).add_prefix("x").join(pd.DataFrame(labels).add_prefix("c")).assign(y=y)


def fires(task, world, seed, named):
    sample = segmented(np.random.default_rng(seed), task, world)
    results, _ = study(sample, task, seed, segments=["c0", "c1", "x0"] if named else [])
    weak = [(each["column"], each["value"]) for each in results["segments"] if each["weak"]]
    return ("c0", "a") in weak if world.startswith("a fifth") else bool(weak)


def weak_segments(salt):
    print("| World | Model | By the search, % | With three columns named, % |\n|---|---|--:|--:|")
    for world in ("pure noise", "the same signal everywhere", "a fifth has no signal"):
        for task in ("logistic", "ridge"):
            seeds = zlib.crc32(f"{salt}{world}".encode()) // 2 + np.arange(SAMPLES)
            shares = [
                np.mean(Parallel(-1)(delayed(fires)(task, world, int(s), named) for s in seeds))
                for named in (False, True)
            ]
            print(f"| {world} | {task} | {100 * shares[0]:.1f} | {100 * shares[1]:.1f} |")


if __name__ == "__main__":
    asked = set(sys.argv[1:])
    is_test = "test" in asked
    if "weak" not in asked:
        intervals(TEST if is_test else DEVELOPMENT, is_test)
    if "intervals" not in asked:
        weak_segments(is_test)
