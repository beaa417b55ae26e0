"""The editor's schema and the loader give one answer."""

from pathlib import Path

import jsonschema
import pytest
import yaml

from cvreport.errors import Refused
from cvreport.spec.editor import editor_schema
from cvreport.spec.loader import load_spec
from cvreport.verdict.assessment import FINDING_CODES

SCHEMA = editor_schema()
BASE = {"dataset": "{target: y}", "models": "[logistic]", "strategies": "[kfold]"}
GOOD = """
models: logistic
models: [Random Forest, random-forest, KNN, lightgbm.LGBMClassifier]
models: {type: Logistic, name: 1, params: {C: 1e-3}, features: a, threshold: 5e-1}
models: {type: knn, tune: {n_neighbors: 3, p: [1, 2]}, tune_folds: "4"}
models: {type: knn, steps: sklearn.decomposition.PCA}
models: {type: knn, steps: {type: sklearn.decomposition.PCA, params: ~}}
models: {type: knn, name: ~, params: ~, steps: ~, features: ~, tune: ~, scale: ~}
models: {type: Baseline, name: baseline}
strategies: Stratified KFold
strategies: [leave-one-out, mine.Splitter, {type: mine.Splitter, params: {n: 2}}]
strategies: {type: KFold, folds: 1_0, shuffle: "no", repeats: ~}
strategies: {type: predefined, column: fold}
strategies: [{type: holdout, test_size: 20%}, {type: holdout, test_size: 30}]
strategies: {type: shuffle_split, test_size: 0.25, train_size: "0.5"}
strategies: {type: blocked_time_series, window: 7 Days, gap: 0, step: 2w, test_size: 10%}
strategies: {type: time_series_split, gap: 0d}
dataset: {target: 1, task: Regression, positive: no, exclude: id, group: ~}
dataset: {target: y, missing: [-200, null, n/a], features: [a, 2]}
dataset: {target: y, missing: -200, decimal: ",", ragged: skip}
metrics: ROC AUC
metrics: [log-loss, neg_median_absolute_error]
metrics: []
metrics:
gates: {roc_auc: {at_least: 0.8}, beats_baseline: yes, train_test_gap: {at_most: 1e-1}}
gates: {neg_median_absolute_error: {at_least: -3, at_most: ~}, train_test_gap: ~}
gates:
accept: too-good
accept: [Hidden_Group, "hidden-group:state", {target-leak: total}]
accept: {hidden-group: state}
accept:
title: 2024
title:
seed:
new_rows: 1_000
diagnostics: off
"""
BAD = """
models: logistc
models: [logistic, logistc]
models: {type: logistc}
models: {name: a}
models: {type: ~}
models: []
models:
models: [[logistic]]
models: [~]
models: {type: knn, param: {}}
models: {type: knn, name: baseline}
models: {type: knn, features: []}
models: {type: knn, tune: {p: []}}
models: {type: knn, threshold: 1.5}
models: {type: knn, scale: maybe}
strategies: kfld
strategies: {type: kfld}
strategies: {folds: 5}
strategies: []
strategies: predefined
strategies: blocked_time_series
strategies: {type: predefined, column: ~}
strategies: {type: kfold, folds: 1}
strategies: {type: kfold, folds: 2.5}
strategies: {type: kfold, folds: five}
strategies: {type: kfold, params: {}}
strategies: {type: holdout, test_size: 0}
strategies: {type: holdout, test_size: 1.5}
strategies: {type: holdout, test_size: 120%}
strategies: {type: holdout, test_size: 0%}
strategies: {type: holdout, test_size: 7d}
strategies: {type: blocked_time_series, window: 3 moons}
strategies: {type: time_series_split, gap: -1}
dataset: {path: data.csv}
dataset: {target: ~}
dataset: {target: [y]}
dataset: {target: y, task: ranking}
dataset: {target: y, exclude: [[a]]}
dataset:
metrics: auroc
metrics: [roc_auc, neg_nothing]
gates: {auroc: {at_least: 0.8}}
gates: {roc_auc: 0.8}
gates: {roc_auc: ~}
gates: {roc_auc: {}}
gates: {roc_auc: {at_least: ~}}
gates: {roc_auc: {above: 0.8}}
accept: to-good
accept: [{hiden-group: state}]
seed: -1
new_rows: 0
model: logistic
"""


def loads(text):
    Path("spec.yaml").write_text(text, "utf-8")
    try:
        spec = load_spec("spec.yaml").spec
    except Refused:
        return False
    # The plan checks these, once the table is read.
    return all(entry.partition(":")[0] in FINDING_CODES for entry in spec.accept)


@pytest.mark.parametrize(
    ("line", "is_good"),
    [(line, lines is GOOD) for lines in (GOOD, BAD) for line in lines.strip().splitlines()]
    + [pytest.param(f"models: [{'knn, ' * n}]", n == 200, id=f"{n} models") for n in (200, 201)],
)
def test_the_schema_agrees_with_the_loader(line, is_good):
    key, _, value = line.partition(":")
    text = "".join(f"{key}: {value}\n" for key, value in (BASE | {key: value}).items())
    is_valid = jsonschema.Draft202012Validator(SCHEMA).is_valid(yaml.safe_load(text))
    assert (loads(text), is_valid) == (is_good, is_good)


def test_the_schema_is_valid_and_keeps_its_help():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    assert all(key["description"] for key in SCHEMA["properties"].values())
    assert SCHEMA["$defs"]["ModelOptions"]["properties"]["tune_folds"]["default"] == 3
