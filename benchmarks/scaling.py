"""Every other feature at usual size and at ten times each dimension: `scaling.py [PART]`."""

import contextlib
import gc
import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import yaml
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB

import cvreport
from cvreport.analyses.catalog import extra_splits
from cvreport.api import carry_out
from cvreport.blocks.charts.paint import paint
from cvreport.data.options import DatasetOptions
from cvreport.data.reading.reader import read_sheet
from cvreport.fitting.dispatch import Runtime
from cvreport.fitting.engine import fit_all
from cvreport.spec.loader import load_spec
from cvreport.spec.plan import planned
from cvreport.stats.scores import score
from cvreport.verdict.assessment import assess

USUAL = {"rows": 5000, "columns": 20, "classes": 3, "splits": 5}


def make_table(rows, columns, classes):
    generator = np.random.default_rng(0)
    x = generator.normal(size=(rows, columns - 3)).round(4)
    y = np.argsort(np.argsort(x[:, 0] + x[:, 1] + generator.normal(size=rows))) * classes // rows
    return (
        pd.DataFrame(x)
        .add_prefix("x")
        .assign(
            day=pd.Timestamp("2020-01-01") + pd.to_timedelta(generator.integers(0, 900, rows), "D"),
            shop=[f"shop {n}" for n in generator.integers(0, 30, rows)],
            y=[f"class {label}" for label in y],
        )
    )


def time_features(rows, columns, classes, splits):
    seconds, runtime = {}, Runtime(cache=False)

    def timed(name, work, *arguments, **options):
        gc.collect()  # or a sweep of earlier garbage lands on whichever step comes next
        start = time.perf_counter()
        answer = work(*arguments, **options)
        seconds[name] = time.perf_counter() - start
        return answer

    def fit(plan):
        return fit_all(plan.design, plan.learners, extra_splits(plan.design), runtime)

    def command(*arguments):
        subprocess.run(
            [sys.executable, "-m", "cvreport", *arguments], check=True, capture_output=True
        )

    table = make_table(rows, columns, classes)
    writers = {
        "csv": table.to_csv,
        "csv.gz": table.to_csv,
        "xlsx": table.to_excel,
        "parquet": table.to_parquet,
    }
    for ending, write in writers.items():
        write(f"data.{ending}", index=False)
        options = DatasetOptions(path=f"data.{ending}", target="y")
        timed(f"API: read {ending}", read_sheet, options, Path())
    spec = {"dataset": {"path": "data.csv", "target": "y"}, "models": ["naive_bayes", "ridge"]}
    spec["strategies"] = [{"type": "stratified_kfold", "repeats": splits // 5}]
    Path("spec.yaml").write_text(yaml.safe_dump(spec))
    with contextlib.ExitStack() as stack:
        plan = timed("API: read, split, leak checks", stack.enter_context, planned(load_spec(spec)))
        evaluation, _ = timed("API: fit", fit, plan)
        timed(
            "API: intervals, findings",
            lambda: assess(score(evaluation), plan.audit, plan.source.spec.gates),
        )
        report = carry_out(plan, runtime).report
        timed("API: figures", lambda: [paint((figure.chart, "svg")) for figure in report.figures])
    numbers = table.select_dtypes("number")
    timed(
        "API: `evaluate`, naive Bayes",
        cvreport.evaluate,
        GaussianNB(),
        numbers,
        table["y"],
        cv=RepeatedStratifiedKFold(n_repeats=splits // 5),
    )
    timed(
        "`cross_validate`, the same",
        cross_validate,
        GaussianNB(),
        numbers,
        table["y"],
        cv=RepeatedStratifiedKFold(n_repeats=splits // 5),
        scoring=["accuracy", "balanced_accuracy", "neg_log_loss"],
        return_train_score=True,
    )
    timed("CLI: `init`", command, "init", "data.csv", "--target", "y")
    timed("CLI: `check`", command, "check", "spec.yaml")
    timed(
        "CLI: `build`, all outputs",
        command,
        "build",
        "spec.yaml",
        "--email",
        "--junit",
        "--predictions",
    )
    timed("CLI: `fit`, after a build", command, "fit", "spec.yaml")
    timed("API: a saved model's `predict`", joblib.load("spec.joblib").predict, table)
    return seconds


def feature_cases(rows=5000, columns=20, size=1):
    """Each as a table and a spec. `size` multiplies what is the feature's own: its series, say."""
    generator, table = np.random.default_rng(1), make_table(rows, columns, 2).drop(columns="day")
    base = {"dataset": {"target": "y"}, "models": ["logistic"], "strategies": ["kfold"]}
    words = np.array([f"w{each}" for each in range(3000)])
    texts = [" ".join(each) for each in words[generator.zipf(1.3, (rows, 15 * size)) % 3000]]
    length = rows // 50
    panel = pd.concat([table] * size, ignore_index=True).drop(columns="shop")
    panel = panel.assign(t=panel.index % length, series=panel.index // length, y=panel.pop("x0"))

    def having(**keys):
        return base | {"dataset": {"target": "y", **keys}}

    return {
        "Tuning (candidates)": (
            table,
            base
            | {
                "models": [
                    {"type": "logistic", "tune": {"C": np.logspace(-3, 1, 5 * size).tolist()}}
                ]
            },
        ),
        "Decision": (table, base | {"decision": {"cost": 1, "benefit": 3}}),
        "Segments (segments)": (table, base | {"segments": [f"x{each}" for each in range(size)]}),
        "Importance": (table, base | {"importance": True}),
        "Text (words a row)": (table.assign(note=texts), having(text="note")),
        "Target encoding (levels)": (
            table.assign(code=generator.integers(100 * size, size=rows)),
            having(encode={"code": "target"}),
        ),
        "Areas with a buffer (folds)": (
            table.assign(lon=generator.random(rows), lat=generator.random(rows)),
            having(coordinates=["lon", "lat"])
            | {"strategies": [{"type": "spatial_kfold", "buffer": "2km", "folds": 5 * size}]},
        ),
        "Bootstrap (draws)": (
            table,
            base | {"strategies": [{"type": "bootstrap", "draws": 40 * size}]},
        ),
        "Forecast (series)": (
            panel,
            {
                "dataset": {"target": "y", "time": "t"},
                "forecast": {"horizon": 6, "series": "series"},
                "models": ["ridge"],
                "strategies": ["time_series_split"],
            },
        ),
    }


def time_whole_runs(**shape):
    """Of `run`, to its results, and at the usual size of `evaluate` and `build` too."""
    seconds = {}
    for name, (table, spec) in feature_cases(**shape).items():
        start = time.perf_counter()
        cvreport.run(spec, table, cache=False).to_dict()
        seconds[name] = [time.perf_counter() - start]
        if not shape:
            keys = {key: value for key, value in spec.items() if key != "models"}
            table.to_csv("data.csv", index=False)
            Path("spec.yaml").write_text(
                yaml.safe_dump(spec | {"dataset": spec["dataset"] | {"path": "data.csv"}})
            )
            start = time.perf_counter()
            cvreport.evaluate(spec["models"], table, cache=False, **keys).to_dict()
            middle = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "cvreport", "build", "spec.yaml"], capture_output=True
            )
            seconds[name] += [middle - start, time.perf_counter() - middle]
    return seconds


def time_extremes():
    from sklearn.datasets import load_iris
    from sklearn.linear_model import LogisticRegression

    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 5001)).round(3)).add_prefix("x")
    wide.to_csv("wide.csv", index=False)
    spec = {"dataset": {"path": "wide.csv", "target": "x0", "features": list(wide)[1:]}}
    Path("wide.yaml").write_text(
        yaml.safe_dump(spec | {"models": "ridge", "strategies": "holdout", "diagnostics": False})
    )
    command = [sys.executable, "-m", "cvreport"]
    subprocess.run([*command, "fit", "wide.yaml"], check=True, capture_output=True)
    model = joblib.load("wide.joblib")
    works = {
        "`evaluate` on iris": lambda: repr(
            cvreport.evaluate(
                LogisticRegression(max_iter=200), *load_iris(return_X_y=True), cache=False
            )
        ),
        "`check` with 5,000 listed features": lambda: subprocess.run(
            [*command, "check", "wide.yaml"], capture_output=True
        ),
        "its saved model on one row": lambda: model.predict(wide[:1]),
    }
    return {name: timeit.timeit(work, number=1) for name, work in works.items()}


def in_new_folder(work, **shape):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["CVREPORT_CACHE"] = str(Path(folder, "cache"))
        return work(**shape)


def stages():
    in_new_folder(time_features, **USUAL | {"rows": 300})  # loads every library
    usual = in_new_folder(time_features, **USUAL)
    larger = {
        name: in_new_folder(time_features, **USUAL | {name: 10 * USUAL[name]}) for name in USUAL
    }
    print(f"| Stage | Usual, s | {' | '.join(f'10x {name}' for name in larger)} |")
    print("|---|--:|" + "--:|" * len(larger))
    for feature, base in usual.items():
        ratios = " | ".join(f"{each[feature] / base:.1f}x" for each in larger.values())
        print(f"| {feature} | {base:.3f} | {ratios} |")


def features():
    in_new_folder(time_whole_runs, rows=3000)
    usual = in_new_folder(time_whole_runs)
    larger = [
        in_new_folder(time_whole_runs, **shape)
        for shape in ({"rows": 50_000}, {"columns": 200}, {"size": 10})
    ]
    print(
        "| Feature (its own size) | `run`, s | `evaluate`, s | `build`, s | 10x rows | 10x "
        "columns | 10x its own |"
    )
    print("|---" + "|--:" * 6 + "|")
    for name, base in usual.items():
        ratios = [f"{each[name][0] / base[0]:.1f}x" for each in larger]
        print(
            f"| {name} | "
            f"{' | '.join([*(f'{s:.2f}' for s in base), *ratios[: 2 + ('(' in name)]])} "
            f"|{' |' * ('(' not in name)}"
        )
    print("; ".join(f"{name}: {s:.2f} s" for name, s in in_new_folder(time_extremes).items()))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["stages", "features"]:
        {"stages": stages, "features": features}[part]()
