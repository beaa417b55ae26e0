import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, cli, entry, findings, mixed_table, run, spec_of, write_spec

import cvreport

STORED = ROOT / "tests/verdict/results-v1.json"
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


def test_heavy_tails_are_named_and_still_have_a_range():
    table = mixed_table("regression", 400)
    assert not findings(run(table, "ridge", metrics=["rmse"]), "heavy-tails")
    table["y"] += np.random.default_rng(0).lognormal(0, 1.3, 400)
    result = run(table, "ridge", metrics=["rmse"])
    assert findings(result, "heavy-tails", "warning") and result.to_dict()["verdict"]["caveat"]
    assert "was widened" in repr(result) and result.to_dict()["verdict"]["new_rows"]["high"]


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
    assert ok and "is unchanged" in message and "differ" not in message
    ok, message = against_stored(table, models=[{"type": "logistic", "params": {"C": 0.5}}])
    assert ok and "within the noise" in message
    ok, message = against_stored(table, dataset={"exclude": ["a"]})
    assert not ok and "a real drop" in message
    ok, message = against_stored(mixed_table(rows=380, seed=1))
    assert (
        ok and "the data had 400 rows, and have 380" in message and "The splits differ" in message
    )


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


def test_log_loss_with_probabilities_of_zero_carries_a_caveat():
    result = run(mixed_table(), ["knn", "logistic"])
    caveats = [
        entry(result, model)["metrics"]["log_loss"]["caveat"] for model in ("knn", "logistic")
    ]
    assert "probabilities of 0" in caveats[0] and caveats[1] is None


def test_fit_judges_the_model_that_it_is_told_to_train():
    models = ["logistic", {"type": "logistic", "name": "weak", "features": ["count"]}]
    table, gates = mixed_table(rows=300), {"roc_auc": {"at_least": 0.7}, "beats_baseline": True}
    spec = write_spec(table, models, gates=gates)
    own = entry(run(table, models), "weak")["metrics"]["roc_auc"]["estimate"]
    said = cli("fit", spec, "--model", "weak", expect=1).stdout
    assert said.startswith(f"Quote ROC AUC {own:.2f} ") and said.count("Gate failed") == 2
    assert "Gate failed" not in cli("fit", spec).stdout


def test_a_gate_allows_for_the_misses_that_a_probability_of_0_risks():
    table = mixed_table().assign(y=lambda t: t["a"] > 0)
    found = run(table, "tree", gates={"log_loss": {"at_most": 0.5}}, accept="target-leak").to_dict()
    assert entry(found)["metrics"]["log_loss"]["estimate"] < 0.5 and not found["gates"][0]["passed"]


def test_a_file_with_other_periods_is_compared_unpaired():
    table, models = mixed_table("regression", 300), "ridge"
    earlier = run(table, models, "time_series_split").to_dict()
    del earlier["models"]
    earlier["verdict"]["jackknife"] = earlier["verdict"]["jackknife"][:5]
    Path("earlier.json").write_text(json.dumps(earlier))
    now = cvreport.run(spec_of(models, "time_series_split"), table, against="earlier.json")
    assert now.ok and now.to_dict()["against"]["gain"]["half_width"] > 0.1


def test_a_listed_baseline_with_settings_does_not_replace_the_real_one():
    table = mixed_table("regression").assign(y=np.random.default_rng(1).normal(20, 1, 120))
    poor = {"type": "baseline", "params": {"strategy": "constant", "constant": 0}}
    result = run(table, ["ridge", poor], gates={"beats_baseline": True})
    usual = run(table, "ridge").to_dict()["verdict"]["baseline"]
    assert not result.ok and result.to_dict()["verdict"]["baseline"] == usual
    assert entry(result, "baseline_2")["metrics"]["mae"]["estimate"] > 19


def test_a_small_group_with_one_class_is_left_out_of_the_ranking_score():
    table = mixed_table(rows=400).assign(g=np.minimum(np.arange(400) // 130, 3))
    table.loc[table["g"] == 3, "y"] = "no"
    auc = entry(run(table, "logistic", "leave_one_group_out", {"group": "g"}))["metrics"]["roc_auc"]
    assert auc["folds_scored"] == 3 and auc["estimate"] == auc["fold_mean"] != auc["pooled"]
    alone = entry(run(table[:60], "logistic", "leave_one_out"))["metrics"]["roc_auc"]
    assert alone["estimate"] == alone["pooled"]


@pytest.mark.parametrize(
    ("task", "models", "metric", "cause"),
    [
        ("regression", ["ridge", "tree"], "neg_root_mean_squared_log_error", "0 or below"),
        ("binary", ["svm", "tree"], "log_loss", "no probabilities"),
        ("binary", ["svm", "tree"], "neg_brier_score", "no probabilities"),
    ],
)
def test_a_model_without_the_headline_score_is_a_finding(task, models, metric, cause):
    table = mixed_table(task)
    if task == "regression":
        table["y"] = 1000 * np.exp(table["y"] - 20)
    (found,) = findings(run(table, models, metrics=[metric]), "unscored-model")
    assert found["message"].startswith(f"`{models[0]}`") and cause in found["message"]


def test_a_small_error_beside_large_ones_keeps_its_digits():
    generator = np.random.default_rng(0)
    store = np.arange(360) // 60
    level = np.exp(generator.normal(13.8, 0.7, 6))[store] * generator.normal(1, 0.006, 360)
    table = pd.DataFrame({"g": store, "x": 10 * store + generator.normal(size=360), "y": level})
    result = run(table, "tree", ["group_kfold", "kfold"], {"group": "g"})
    small = entry(result, "tree", "kfold")["metrics"]["mae"]["estimate"]
    result.save("out")
    shown = re.search(r"MAE ([\d,]+), against", Path("out/report.md").read_text("utf-8"))[1]
    assert int(shown.replace(",", "")) == pytest.approx(small, rel=0.1)


def test_the_next_step_follows_the_finding_that_spoils_the_score():
    table = mixed_table(rows=150).sort_values("y")
    text = str(run(table, "tree", [{"type": "kfold", "folds": 3, "shuffle": False}]).report)
    assert "settle the `sorted-rows` finding below, and run again" in text
    assert "collect more" not in text and "telling features" not in text


def test_a_models_own_feature_is_listed_as_a_feature():
    models = [{"type": "tree", "features": ["b"]}]
    run(mixed_table(), models, dataset={"features": ["a"]}).save("out")
    assert "| Numbers and dates | b |" in Path("out/report.md").read_text("utf-8")
