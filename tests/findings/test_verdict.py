import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, cli, entry, findings, mixed_table, run, spec_of, write_spec

import cvreport

STORED = ROOT / "tests/findings/results-v1.json"
FORWARD = {"type": "time_series_split", "name": "forward"}
SLIDING = {"type": "blocked_time_series", "name": "sliding", "window": 30, "test_size": 10}


@pytest.mark.parametrize(
    ("strategies", "dataset", "quoted"),
    [
        (["holdout", "shuffle_split", "leave_one_out"], {}, "leave_one_out"),
        (["kfold", "stratified_kfold"], {}, "stratified_kfold"),
        (["stratified_kfold", {"type": "kfold", "repeats": 2}], {}, "kfold"),
        ([{"type": "shuffle_split", "train_size": 0.3}, "holdout"], {}, "holdout"),
        (["kfold", {"type": "predefined", "column": "fold"}], {}, "predefined"),
        ([{"type": "predefined", "column": "fold"}], {"group": "g"}, "group_kfold"),
        (["kfold"], {"time": "t"}, "time_series_split"),
        ([SLIDING, FORWARD], {"time": "t"}, "forward"),
        ([SLIDING, "kfold"], {"time": "t"}, "sliding"),
        ([SLIDING | {"step": 40}], {"time": "t"}, "time_series_split"),
        (["group_kfold", FORWARD], {"time": "t", "group": "g"}, "forward"),
        (
            [FORWARD, FORWARD | {"name": "new", "new_groups": True}],
            {"time": "t", "group": "g"},
            "new",
        ),
    ],
)
def test_the_quoted_strategy_follows_the_structure(strategies, dataset, quoted):
    rows = np.arange(120)
    table = mixed_table().assign(t=rows, g=rows % 20, fold=rows % 3)
    result = run(table, "logistic", strategies, {"features": ["a", "b"], **dataset})
    assert result.to_dict()["verdict"]["strategy"] == quoted
    assert ("already seen" in str(result.report.summary)) == (
        "group" in dataset and quoted == "forward"
    )


def test_a_clear_winner_is_named_and_a_twin_is_a_tie():
    models = [
        "logistic",
        {"type": "logistic", "name": "twin"},
        {"type": "logistic", "name": "blind", "features": ["shop"]},
    ]
    result = run(mixed_table(rows=400), models, new_rows=50)
    verdict = result.to_dict()["verdict"]
    assert (verdict["model"], verdict["tied_with"]) == ("logistic", ["twin"])
    assert (
        verdict["new_rows"]["low"] < verdict["low"] < verdict["high"] < verdict["new_rows"]["high"]
    )
    assert not [each for each in findings(result) if each["level"] != "info"]


def test_a_forest_that_fits_its_training_rows_is_normal():
    result = run(
        mixed_table(rows=400),
        [{"type": "random_forest", "params": {"n_estimators": 40}}, "tree"],
        diagnostics=True,
    )
    assert [found["message"].split()[0] for found in findings(result, "overfit")] == ["`tree`"]


def test_an_interval_known_not_to_hold_is_not_presented_as_one():
    table = mixed_table("regression", 400)
    assert not findings(run(table, "ridge", metrics=["rmse"]), "heavy-tails")
    table["y"] += np.random.default_rng(0).lognormal(0, 1.3, 400)
    result = run(table, "ridge", metrics=["rmse"])
    assert findings(result, "heavy-tails", "warning") and result.to_dict()["verdict"]["caveat"]
    assert "likely between" not in repr(result) and "rough" in repr(result)


def test_a_worsening_series_is_flagged_and_its_interval_reaches_the_last_period():
    table = mixed_table("regression", 600)
    assert not findings(run(table, "ridge", "time_series_split"), "drift")
    table["y"] += table["a"] * np.arange(600) / 60
    result = run(table, "ridge", "time_series_split")
    assert findings(result, "drift")
    assert entry(result)["metrics"]["mae"]["high"] > result.folds["test"][4]


def test_a_perfect_score_on_many_rows_is_questioned():
    a, b = np.random.default_rng(0).integers(0, 2, (2, 600))
    assert findings(run(pd.DataFrame({"a": a, "b": b, "y": a ^ b}), "tree"), "too-good")


def test_gates_judge_the_cautious_end():
    table = mixed_table(rows=300)
    scores = entry(run(table))["metrics"]
    auc, loss = scores["roc_auc"], scores["log_loss"]

    def passes(**gates):
        return run(table, gates=gates).ok

    assert passes(roc_auc={"at_least": auc["low"] - 1e-6}) and not passes(
        roc_auc={"at_least": auc["low"] + 1e-6}
    )
    assert passes(log_loss={"at_most": loss["high"] + 1e-6}) and not passes(
        log_loss={"at_most": loss["estimate"]}
    )
    assert passes(recall={"at_least": 0.3}, beats_baseline=True, train_test_gap={"at_most": 0.1})
    assert not run(table, "tree", gates={"train_test_gap": {"at_most": 0.1}}).ok
    assert not run(table, dataset={"features": ["shop"]}, gates={"beats_baseline": True}).ok


def test_a_failed_gate_sets_the_exit_code_and_fails_one_junit_case():
    gates = {"roc_auc": {"at_least": 0.99}, "beats_baseline": True}
    assert (
        "Not ready to train"
        in cli("build", write_spec(mixed_table(), gates=gates), "--junit", expect=1).stdout
    )
    suite = ElementTree.parse("reports/spec/junit.xml").find("testsuite")
    cases = {case.get("name"): case.find("failure") is not None for case in suite}
    assert [name for name, failed in cases.items() if failed] == ["roc_auc"]
    assert {"beats_baseline", "target-leak"} < set(cases)
    assert (suite.get("tests"), suite.get("failures")) == (str(len(cases)), "1")


def against_stored(table, **options):
    result = cvreport.run(spec_of(**options), table, against=STORED)
    return result.ok, result.to_dict()["against"]["message"]


def test_only_a_drop_beyond_the_noise_fails_against_a_stored_version_1_file():
    table = mixed_table(rows=400)
    ok, message = against_stored(table)
    assert ok and "Nothing changed" in message and "differ" not in message
    ok, message = against_stored(table, models=[{"type": "logistic", "params": {"C": 0.5}}])
    assert ok and "within the noise" in message
    ok, message = against_stored(table, dataset={"exclude": ["a"]})
    assert not ok and "a real drop" in message
    ok, message = against_stored(mixed_table(rows=380, seed=1))
    assert ok and "The data differ" in message and "The splits differ" in message


@pytest.mark.parametrize("content", ["", "[]", json.dumps({"format_version": 2})])
def test_a_wrong_earlier_file_is_refused(content):
    Path("old.json").write_text(content)
    with pytest.raises(cvreport.Refused, match="format 1"):
        cvreport.run(spec_of(), mixed_table(), against="old.json")


def test_a_changed_set_up_is_compared_fairly_or_not_at_all():
    table = mixed_table(rows=400)
    ok, message = against_stored(table, dataset={"positive": "no"})
    assert ok and "cannot be compared" in message
    ok, message = against_stored(table, dataset={"features": ["shop"]}, metrics=["mcc", "roc_auc"])
    assert not ok and "ROC AUC" in message


def test_a_failure_message_carries_no_cell_values():
    Path("noisy.py").write_text(
        "from sklearn.dummy import DummyClassifier\n"
        "class Noisy(DummyClassifier):\n"
        "    def fit(self, X, y): raise ValueError(f'bad {list(X.iloc[0])} of {X.shop.iloc[0]}')\n"
    )
    (found,) = findings(
        run(mixed_table(), [{"type": "noisy.Noisy", "preprocess": False}]), "failed-fit"
    )
    assert "`ValueError: bad … of …`" in found["message"]


def test_log_loss_with_probabilities_of_zero_carries_a_caveat():
    result = run(mixed_table(), ["knn", "logistic"])
    caveats = [
        entry(result, model)["metrics"]["log_loss"]["caveat"] for model in ("knn", "logistic")
    ]
    assert "probabilities of 0" in caveats[0] and caveats[1] is None
