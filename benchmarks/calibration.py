"""Do the intervals hold? Run as `python benchmarks/calibration.py [replicates] [cells]`.

The truth is the score on fresh rows of scikit-learn's own pipeline, fitted on the whole sample.
`in_time.py` holds the part of the study that is on real series.
"""

import re
import sys
import warnings
import zlib

import numpy as np
import pandas as pd
import reference
from joblib import Parallel, delayed
from populations import grouped, independent, places, real, real_series, series
from scipy.stats import t
from sklearn.base import is_regressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import cvreport

NEW_ROWS = 200
MODELS = {
    "logistic": LogisticRegression(**reference.CONVERGED),
    "ridge": Ridge(),
    "tree": DecisionTreeClassifier(random_state=0),
    "knn": KNeighborsClassifier(),
    "regression tree": DecisionTreeRegressor(random_state=0),
}
CELLS = {
    "binary, 60 rows": ("logistic", independent(60, "binary")),
    "binary, 1,000 rows": ("logistic", independent(1000, "binary")),
    "binary, tree, 200 rows": ("tree", independent(200, "binary")),
    "binary, tree, 60 rows": ("tree", independent(60, "binary")),
    "binary, neighbours, 100 rows": ("knn", independent(100, "binary")),
    "no signal, 100 rows": ("logistic", independent(100, "binary", strength=0)),
    "regression, tree, 100 rows": ("regression tree", independent(100, "normal")),
    "imbalanced 5%, 400 rows": ("logistic", independent(400, "binary", offset=-3.8)),
    "near-perfect, 200 rows": ("logistic", independent(200, "binary", strength=12)),
    "4 classes, 300 rows": ("logistic", independent(300, "multiclass")),
    "regression, 60 rows": ("ridge", independent(60, "normal")),
    "regression, 500 rows": ("ridge", independent(500, "normal")),
    "heavy tails, 300 rows": ("ridge", independent(300, "heavy")),
    "10 groups of 30": ("ridge", grouped(10, 30, "normal")),
    "40 groups of 10": ("ridge", grouped(40, 10, "normal")),
    "30 unequal groups": ("ridge", grouped(30, 15, "normal", unequal=True)),
    "binary, 30 groups of 15": ("logistic", grouped(30, 15, "binary")),
    "series, 400 steps": ("ridge", series(400, "normal")),
    "binary series, 600 steps": ("logistic", series(600, "binary")),
    "drifting series, 600 steps": ("ridge", series(600, "normal", drift=2)),
    "diamonds: price": (
        "ridge",
        real("ggplot2", "diamonds", "price", ("carat cut color clarity depth"), 500),
    ),
    ("diamonds: cut, 5 classes"): (
        "logistic",
        real("ggplot2", "diamonds", "cut", "carat depth table price", 500),
    ),
    "CPS1988: wage": (
        "ridge",
        real("AER", "CPS1988", "wage", ("education experience region parttime"), 500),
    ),
    "HI: insured": (
        "logistic",
        real("Ecdat", "HI", "whi", ("whrswk hhi education experience husby"), 300, "yes"),
    ),
    ("Fertility2: more children"): (
        "tree",
        real("AER", "Fertility2", "morekids", "age afam hispanic work", 500, "yes"),
    ),
    "nassCDS: dead, 5%": (
        "logistic",
        real("DAAG", "nassCDS", "dead", ("dvcat seatbelt frontal ageOFocc"), 600, "dead"),
    ),
    ("Chem97: score, 40 schools"): (
        "ridge",
        real("mlmRev", "Chem97", "score", "gender age gcsescore", 40, group="school"),
    ),
    "nlswork: wage, 60 women": (
        "ridge",
        real(
            "sampleSelection",
            "nlswork",
            "ln_wage",
            ("grade ttl_exp tenure south"),
            60,
            group="idcode",
        ),
    ),
    # These two played no part in choosing how far heavy tails widen an interval.
    "flights: delay": (
        "ridge",
        real("nycflights13", "flights", "arr_delay", "hour distance origin", 500),
    ),
    "movies: votes": ("ridge", real("ggplot2movies", "movies", "votes", "year length rating", 500)),
    "Chicago: riders, 730 days": (
        "ridge",
        real_series("modeldata", "Chicago", "ridership", ("Clark_Lake Austin Belmont temp"), 730),
    ),
}
CELLS |= {
    "areas, alike within 5%": ("ridge", places(500, "normal", 0.05)),
    "areas, alike within 15%": ("ridge", places(500, "normal", 0.15)),
    "areas, tree": ("regression tree", places(500, "normal", 0.1)),
    "areas, binary": ("logistic", places(500, "binary", 0.1)),
}
CELLS |= {
    f"bootstrap: {name}": CELLS[name]
    for name in (
        "binary, 60 rows",
        "binary, tree, 200 rows",
        "no signal, 100 rows",
        "regression, 60 rows",
        "binary, 30 groups of 15",
        "HI: insured",
    )
}
# Two models that see x0 or x1 alone are equally good in these.
TIES = {
    "binary, 200 rows": ("logistic", independent(200, "binary")),
    "binary, tree, 200 rows": ("tree", independent(200, "binary")),
    "regression, 100 rows": ("ridge", independent(100, "normal")),
    "10 groups of 30": ("ridge", grouped(10, 30, "normal")),
    "30 unequal groups": ("ridge", grouped(30, 15, "normal", unequal=True)),
    "binary, 30 groups of 15": ("logistic", grouped(30, 15, "binary")),
    "series, 400 steps": ("ridge", series(400, "normal")),
    "binary series, 600 steps": ("logistic", series(600, "binary")),
    "areas, alike within 5%": ("ridge", places(500, "normal", 0.05)),
    "areas, alike within 15%": ("ridge", places(500, "normal", 0.15)),
}


def study(sample, models, seed, every_strategy=True, bootstrap=False):
    kind = models[0]["type"]
    task = "regression" if is_regressor(MODELS[kind]) else "classification"
    dataset = {"target": "y", "features": [name for name in sample if name not in "ygten"]}
    if "g" in sample:
        dataset["group"], strategies = "g", ["group_kfold"]
    elif "t" in sample:
        dataset["time"], strategies = "t", ["time_series_split"]
    elif "e" in sample:
        dataset["coordinates"], strategies = ["e", "n"], [{"type": "spatial_kfold", "buffer": 50}]
    else:
        folds = "kfold" if task == "regression" else "stratified_kfold"
        strategies = [{"type": folds, "name": "5-fold"}]
        if every_strategy:
            strategies += ["holdout", {"type": folds, "name": "5-fold x 3", "repeats": 3}]
            has_shortcut = kind == "ridge" or (kind == "logistic" and sample["y"].nunique() == 2)
            strategies += ["leave_one_out"] * (has_shortcut or len(sample) <= 100)
    if bootstrap:
        strategies = [{"type": "bootstrap", "draws": 50}]
    models = [{"name": kind, **model, "type": kind.split()[-1]} for model in models]
    spec = {"dataset": {**dataset, "task": task}, "models": models, "strategies": strategies}
    # The intervals are under test here, so the leak checks must not withhold them.
    accept = ["hidden-group", "hidden-time", "near-copies", "target-leak", "duplicate-rows"]
    spec |= {"seed": seed, "diagnostics": False, "new_rows": NEW_ROWS, "accept": accept}
    return cvreport.run(spec, sample, jobs=1, cache=False)


def client_rows(fresh, generator):
    """One client's test: whole groups, or a stretch of time, or random rows."""
    if "g" in fresh:
        turn = pd.Series(generator.random(fresh["g"].nunique()), fresh["g"].unique())
        return fresh.iloc[np.argsort(fresh["g"].map(turn), kind="stable")[:NEW_ROWS]]
    return fresh[:NEW_ROWS]


def coverage_records(cell, replicate, every_strategy=True):
    kind, draw = CELLS[cell]
    generator = np.random.default_rng([zlib.crc32(cell.encode()), replicate])
    sample, fresh = draw(generator)
    result = study(
        sample, [{"type": kind}], replicate, every_strategy, cell.startswith("bootstrap")
    )
    found = result.to_dict()
    features, verdict = found["dataset"]["features"], found["verdict"]
    model = reference.pipeline(sample[features], MODELS[kind]).fit(sample[features], sample["y"])

    def true_score(metric, rows):
        scorer = get_scorer(reference.scorer(metric, len(found["dataset"]["classes"])))
        return reference.sign(metric) * scorer(model, rows[features], rows["y"])

    leaky = [each["name"] for each in found["strategies"] if each["leaks"]]
    results = [e for e in found["results"] if e["model"] == kind and e["strategy"] not in leaky]
    corrected = {e["metric"]: e for e in found["bootstrap"] if e["low"] is not None}
    with warnings.catch_warnings(action="ignore"):
        truth = {metric: true_score(metric, fresh) for metric in results[0]["metrics"]}
        seen = true_score(verdict["metric"], client_rows(fresh, generator))
    folds = result.folds.groupby("strategy")[["train_rows", "test_rows"]].mean()
    expected = verdict["new_rows"]
    for each in results:
        train, test = folds.loc[each["strategy"]]
        for metric, estimate in each["metrics"].items():
            splits, spread = estimate["folds_scored"], estimate["fold_sd"]
            is_quoted = (each["strategy"], metric) == (verdict["strategy"], verdict["metric"])
            has_range = is_quoted and expected["low"] is not None and not np.isnan(seen)
            if estimate["low"] is not None:
                yield {
                    "cell": cell,
                    "replicate": replicate,
                    "strategy": each["strategy"],
                    "metric": metric,
                    "headline": metric == verdict["metric"],
                    "truth": truth[metric],
                    "covered": estimate["low"] <= truth[metric] <= estimate["high"],
                    "corrected": float(own["low"] <= truth[metric] <= own["high"])
                    if (own := corrected.get(metric))
                    else np.nan,
                    "caveat": estimate["caveat"] is not None,
                    "width": estimate["high"] - estimate["low"],
                    "nadeau_bengio": np.nan
                    if spread is None or test < 5
                    else 2 * t.ppf(0.975, splits - 1) * spread * np.sqrt(1 / splits + test / train),
                    "client": float(expected["low"] <= seen <= expected["high"])
                    if has_range
                    else np.nan,
                }


def names_a_false_winner(cell, replicate):
    kind, draw = TIES[cell]
    sample, _ = draw(np.random.default_rng([zlib.crc32(cell.encode()), replicate, 1]))
    models = [{"type": kind, "name": name, "features": [name]} for name in ("x0", "x1")]
    return not study(sample, models, replicate, every_strategy=False).to_dict()["verdict"][
        "tied_with"
    ]


def coverage(cells, replicates, jobs=1, every_strategy=True):
    def records(cell, replicate):
        return list(coverage_records(cell, replicate, every_strategy))

    runs = Parallel(jobs)(delayed(records)(c, r) for c in cells for r in range(replicates))
    return pd.DataFrame([record for run in runs for record in run])


def summarise(records):
    keys = ["cell", "strategy", "metric", "headline"]
    cells = records.groupby(keys, sort=False).mean(numeric_only=True)
    cells["presented"] = records[~records["caveat"]].groupby(keys)["covered"].mean()
    cells["ratio"] = cells["width"] / cells["nadeau_bengio"]
    return cells.reset_index()


def report(records):
    cells = summarise(records)
    headline = cells[cells["headline"]]
    table = headline.groupby("cell", sort=False).agg(
        metric=("metric", "first"),
        mean=("covered", "mean"),
        worst=("covered", "min"),
        caveat=("caveat", "mean"),
        presented=("presented", "min"),
        client=("client", "mean"),
        corrected=("corrected", "mean"),
        ratio=("ratio", "mean"),
    )
    print(table.round(3).to_string(), end="\n\n")
    summary = {"covered": ["mean", "min"], "caveat": "mean", "presented": "mean", "ratio": "mean"}
    print(headline.groupby("strategy").agg(summary).round(3).to_string(), end="\n\n")
    print(cells.groupby("metric").agg(summary).round(3).to_string(), end="\n\n")
    print(
        cells[~cells["headline"] & ((cells["covered"] < 0.88) | (cells["caveat"] > 0.5))]
        .groupby(["cell", "metric"])[["covered", "caveat", "presented"]]
        .mean()
        .round(3)
        .to_string(),
        end="\n\n",
    )
    for name, part in (("headline metrics", headline), ("all default metrics", cells)):
        print(
            f"{name}: coverage {part['covered'].mean():.1%}, worst cell "
            f"{part['covered'].min():.1%}, "
            f"width over Nadeau-Bengio's {part['ratio'].mean():.2f}"
        )
    print(f"range on {NEW_ROWS} new rows: coverage {headline['client'].mean():.1%}")


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    wanted = sys.argv[2] if len(sys.argv) > 2 else ""
    report(coverage([name for name in CELLS if re.search(wanted, name)], count, jobs=-1))
    for name in (name for name in TIES if re.search(wanted, name)):
        wins = Parallel(-1)(delayed(names_a_false_winner)(name, r) for r in range(2 * count))
        print(f"false winners, {name}: {np.mean(wins):.1%}")
