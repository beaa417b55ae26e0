"""Every other feature at usual size and at ten times each dimension: `scaling.py [SHAPE...]`."""

import contextlib
import gc
import os
import subprocess
import sys
import tempfile
import time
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
    tuned = spec | {"models": [{"type": "ridge", "tune": {"alpha": [0.1, 1, 10]}}]}
    with contextlib.ExitStack() as stack:
        plan = timed("API: read, split, leak checks", stack.enter_context, planned(load_spec(spec)))
        evaluation, _ = timed("API: fit", fit, plan)
        timed("API: intervals, findings", assess, evaluation, plan.audit, plan.source.spec.gates)
        report = carry_out(plan, runtime).report
        timed("API: figures", lambda: [paint((figure.chart, "svg")) for figure in report.figures])
    with planned(load_spec(tuned)) as plan:
        timed("API: tune 3 settings", fit, plan)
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


def in_new_folder(shape):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["CVREPORT_CACHE"] = str(Path(folder, "cache"))
        return time_features(**shape)


if __name__ == "__main__":
    in_new_folder(USUAL | {"rows": 300})  # loads every library
    usual = in_new_folder(USUAL)
    larger = {
        name: in_new_folder(USUAL | {name: 10 * USUAL[name]}) for name in sys.argv[1:] or USUAL
    }
    print(f"| Feature | Usual, s | {' | '.join(f'10x {name}' for name in larger)} |")
    print("|---|--:|" + "--:|" * len(larger))
    for feature, base in usual.items():
        ratios = " | ".join(f"{each[feature] / base:.1f}x" for each in larger.values())
        print(f"| {feature} | {base:.3f} | {ratios} |")
