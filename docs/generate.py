"""Rewrites what is made from the code: `python docs/generate.py [--screenshot]`."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic.json_schema import GenerateJsonSchema

import cvreport
from cvreport import limits
from cvreport.analyses.decision_rule import Decision
from cvreport.data.forecast import ForecastOptions
from cvreport.data.options import DatasetOptions
from cvreport.fitting.presets import FORECAST_RULES, MODEL_TYPES
from cvreport.metrics.catalog import METRICS
from cvreport.spec.models import ModelOptions, StepOptions
from cvreport.spec.schema import Spec
from cvreport.splits.catalog import STRATEGIES
from cvreport.splits.given import OwnSplitter
from cvreport.verdict.gates import Bound, Gates
from cvreport.verdict.results import Results

DOCS = Path(__file__).parent
INTRODUCTION = """\
# Spec reference

<!-- Written by docs/generate.py from the schema. -->

A spec is YAML. `logistic` is short for `{type: logistic}`, and one entry may stand without its
list. Unquoted values are read by their key: `shuffle: no` is false, `positive: no` is a label,
and `1e-3`, `None` and `inf` work in `params`. Unknown and repeated keys are errors. For
completion in an editor, save the output of `cvreport schema`.
"""
PREPROCESSING = """\
Each is scikit-learn's class with its defaults, with two exceptions. `logistic` is solved to
convergence: `newton-cholesky` with `tol=1e-8`, `lbfgs` past 1,000 coefficients, and `saga` for an
L1 penalty. It takes `C` or `alpha`, and `penalty` or `l1_ratio`, on any scikit-learn. `baseline`
predicts the class shares, the median under `mae`, `median_ae` or `rmsle`, and otherwise the mean;
listed with `params`, it runs beside the real one. A forecast also has the types `naive`,
`seasonal_naive` and `drift`.

The default preprocessing is fitted on each training fold alone. Numeric columns come first, as
`SimpleImputer(strategy="median")` and `StandardScaler()`. Categories follow, as
`OneHotEncoder(handle_unknown="ignore", max_categories=100)` with missing as the last level. A
date becomes days since 1970, month, weekday and hour. IDs and free text are left out unless
listed. [Text and target-encoded columns](features.md) come last.
"""
AVERAGES = """\
The defaults are `roc_auc, accuracy, f1, log_loss` for two classes, `accuracy, balanced_accuracy,
log_loss` for more, `mae, rmse, r2` for regression, and `mae, rmse, mase, rmsse` for a forecast,
which alone has the last two. Averages over classes are macro, one
against the rest; `brier` is summed over classes, as in scikit-learn. Errors are positive. A
scikit-learn scorer keeps its own sign, so `neg_median_absolute_error` is negative. `rmsle` counts a
prediction below 0 as 0. `calibration_slope` ranks no models, so it never leads.
"""
DIAGRAMS = [
    "holdout",
    "stratified_kfold",
    {"type": "shuffle_split", "splits": 5, "train_size": 0.5},
    "group_kfold",
    {"type": "bootstrap", "draws": 8},
    {"type": "time_series_split", "gap": 4},
    {"type": "blocked_time_series", "window": 40, "test_size": 16},
]


class WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema):
        return False


def table(head, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *rows])


def keys(options, skip=()):
    def default(field):
        if field.is_required():
            return "required"
        is_shown = isinstance(field.default, int | float | str) and field.default != ""
        return f"`{str(field.default).lower()}`" if is_shown else ""

    rows = [
        [f"`{name}`", default(field), " ".join(field.description.split())]
        for name, field in options.model_fields.items()
        if name not in skip
    ]
    return table(["Key", "Default", "Meaning"], rows) if rows else ""


def spec_reference():
    def class_of(path):
        return f"`{path.partition('.')[2]}`" if path else ""

    models = [
        [f"`{name}`", class_of(m.classifier), class_of(m.regressor)]
        for name, m in MODEL_TYPES.items()
        if name not in FORECAST_RULES
    ]
    metrics = [
        [f"`{name}`", m.task, "near 1" if m.ideal else "higher" if m.sign > 0 else "lower"]
        for name, m in METRICS.items()
    ]
    strategies = {f"`{name}`": each for name, each in STRATEGIES.items()} | {
        "Your own": OwnSplitter
    }
    sizes = {
        "Spec file, bytes": limits.SPEC_BYTES,
        "Values in a spec, with aliases expanded": limits.SPEC_VALUES,
        "Table, bytes unpacked": limits.TABLE_BYTES,
        "Table, cells": limits.TABLE_CELLS,
        "Table after encoding, cells": limits.ENCODED_CELLS,
        "Steps in a horizon, a season or a lag": limits.FORECAST_STEPS,
        "Classes": limits.CLASSES,
        "Rows under `group_alike`": limits.ALIKE_ROWS,
        "Combinations in a grid": limits.COMBINATIONS,
        "Splits of one strategy": limits.SPLITS,
        "Splits scored by a scikit-learn scorer": limits.SCORER_SPLITS,
        "Real fits, tuning included": limits.REFITS,
        "Row numbers held by all splits": limits.STORED_ROW_NUMBERS,
        "Predicted numbers": limits.STORED_PREDICTIONS,
    }
    parts = [
        INTRODUCTION,
        "## Top level\n",
        keys(Spec),
        "## `dataset`\n",
        keys(DatasetOptions),
        "## `forecast`\n",
        "See [Forecasts](forecasts.md).\n",
        keys(ForecastOptions),
        "## `models`\n",
        keys(ModelOptions),
        "Each of `steps`:\n",
        keys(StepOptions),
        table(["Type", "Classification", "Regression"], models),
        PREPROCESSING,
        "## `strategies`\n",
        "Each takes a `type`, and a `name` that defaults to it.\n",
        *(
            f"### {name}\n\n{each.__doc__}\n\n{keys(each, ('type', 'name'))}".rstrip() + "\n"
            for name, each in strategies.items()
        ),
        "## `metrics`\n",
        table(["Name", "Task", "Better"], metrics),
        AVERAGES,
        "## `decision`\n",
        "See [Decisions](decisions.md).\n",
        keys(Decision),
        "## `gates`\n",
        f"{Gates.__doc__}\n",
        keys(Gates),
        keys(Bound),
        "## Limits\n",
        "Past one of these, the build is refused before any fit. So is a fit whose "
        "encoded training\nrows, twice over, do not fit in memory.\n",
        table(["What", "At most"], [[what, f"{most:,}"] for what, most in sizes.items()]),
    ]
    return "\n".join(parts)


def results_schema():
    schema = Results.model_json_schema(mode="serialization", schema_generator=WithoutTitles)
    about = {"$schema": WithoutTitles.schema_dialect, "title": "cvreport's results.json, format 1"}
    return json.dumps(schema | about, indent=1) + "\n"


def draw_diagrams():
    rows = np.arange(120)
    data = pd.DataFrame({"y": rows % 3 == 0, "g": rows // 6})
    for strategy in DIAGRAMS:
        kind = strategy if isinstance(strategy, str) else strategy["type"]
        dataset = {"target": "y", "group": "g" if "group" in kind else None}
        spec = {"dataset": dataset, "models": "baseline", "strategies": [strategy]}
        with tempfile.TemporaryDirectory() as folder:
            cvreport.run(spec, data, cache=False).save(folder)
            shutil.copy(Path(folder, "figures/folds-1.svg"), DOCS / f"images/{kind}.svg")


def take_screenshot():
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = cvreport.run(DOCS.parent / "specs/gapminder.yaml").save(folder)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto(report.as_uri())
        page.add_style_tag(content="section:not(#strategies), details, footer { display: none }")
        page.screenshot(path=DOCS / "images/report.png", full_page=True)


if __name__ == "__main__":
    (DOCS / "spec.md").write_text(spec_reference(), "utf-8")
    (DOCS / "results.schema.json").write_text(results_schema(), "utf-8")
    draw_diagrams()
    if "--screenshot" in sys.argv:
        take_screenshot()
