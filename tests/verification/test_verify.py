"""A later file: the promise, broken inputs, and why a score fell."""

import json
from pathlib import Path
from xml.etree import ElementTree

import joblib
import jsonschema
import numpy as np
import pandas as pd
import pytest
import reference
from helpers import ROOT, cli, draft_of, public_table, saved_results, spec_of, write_spec
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import cvreport
from cvreport.metrics.catalog import METRICS
from cvreport.metrics.metric import LabelledPrediction, Prediction
from cvreport.shipping.predicting import predict_file
from cvreport.stats.clusters import Clusters
from cvreport.stats.shift import Side, split_change


def customers(rows, seed, strength=1.0, offset=0.0, spread=1.0):
    generator = np.random.default_rng(seed)
    months, plan = generator.integers(1, 72, rows), generator.choice(["monthly", "yearly"], rows)
    usage = generator.normal(0, spread, rows)
    signal = (36 - months) / 24 + 1.5 * usage + (plan == "monthly") - 1
    left = strength * signal + offset + generator.logistic(size=rows) > 0
    columns = {"months": months, "plan": plan, "usage": usage, "noise": generator.random(rows)}
    return pd.DataFrame(columns).assign(y=np.where(left, "left", "stayed"))


TRAIN, LATER = customers(1500, 0), customers(2000, 1)
FEATURES = ["months", "plan", "usage", "noise"]


def verify(later, *parts, train=TRAIN, **keys):
    result = cvreport.verify(spec_of(*parts, **keys), later, train=train)
    found = result.to_dict()["verify"]
    return result, found, [(each["kind"], *each["columns"]) for each in found["causes"]]


def test_an_unchanged_population_holds_with_scikit_learns_score():
    keys = {"decision": {"cost": 1, "benefit": 3}, "segments": "plan", "new_rows": 2000}
    result, found, causes = verify(LATER, **keys)
    model = reference.pipeline(TRAIN[FEATURES], LogisticRegression(**reference.CONVERGED))
    proba = model.fit(TRAIN[FEATURES], TRAIN["y"]).predict_proba(LATER[FEATURES])[:, 0]
    has_left, results = LATER["y"] == "left", result.to_dict()
    assert found["observed"]["estimate"] == pytest.approx(roc_auc_score(has_left, proba))
    assert result.ok and found["held"] and not causes and found["next_step"] == "nothing"
    assert found["promised"]["low"] == results["verdict"]["new_rows"]["low"]
    assert "within the luck of a test of 2,000 rows" in repr(result)
    profit, *_, yearly = found["promises"]
    flags, inside = proba >= results["decision"]["threshold"], LATER["plan"] == "yearly"
    assert profit["observed"]["estimate"] == pytest.approx(np.mean(flags * (3 * has_left - 1)))
    assert yearly["observed"]["estimate"] == pytest.approx(
        roc_auc_score(has_left[inside], proba[inside])
    )
    assert all(each["held"] for each in found["promises"])


BREAKS = {
    "days": ("months", lambda t: t.assign(months=t["months"] * 30)),
    "years": ("months", lambda t: t.assign(months=t["months"] / 12)),
    "renamed": ("plan", lambda t: t.replace({"plan": {"monthly": "month to month"}})),
    "coded": ("usage", lambda t: t.assign(usage=t["usage"].mask(t.index % 30 == 0, -999))),
    "gone": ("usage", lambda t: t.drop(columns="usage")),
    "blank": ("usage", lambda t: t.assign(usage=t["usage"].where(t.index % 2 == 0))),
    "words": (
        "months",
        lambda t: t.assign(months=t["months"].astype(str).replace(r"^1.$", "secret", regex=True)),
    ),
}


@pytest.mark.parametrize("case", BREAKS)
def test_a_broken_column_is_named_with_or_without_outcomes(case):
    name, change = BREAKS[case]
    for later in (change(LATER), change(LATER).drop(columns="y")):
        result, found, causes = verify(later)
        assert causes == [("broken-input", name)] and found["next_step"] == "mend the file"
        assert not result.ok and (found["held"] is None) == ("y" not in later)
        assert "secret" not in str(result.report) + json.dumps(result.to_dict())


def test_mending_gives_back_the_score_of_the_sound_file():
    _, found, causes = verify(BREAKS["days"][1](BREAKS["renamed"][1](LATER)))
    assert sorted(causes) == [("broken-input", "months"), ("broken-input", "plan")]
    assert found["held"] is False
    assert found["mended"] == pytest.approx(verify(LATER)[1]["observed"]["estimate"], abs=0.002)


def test_swapped_columns_and_levels_are_mended():
    sound = verify(LATER)[1]["observed"]["estimate"]
    swapped = LATER.rename(columns={"months": "usage", "usage": "months"})
    _, found, causes = verify(swapped)
    assert {each[1] for each in causes} == {"months", "usage"} and found["mended"] == sound
    train, later = (t[(t["plan"] == "monthly") | (t.index % 2 == 0)] for t in (TRAIN, LATER))
    turned = later.replace({"plan": {"monthly": "yearly", "yearly": "monthly"}})
    assert verify(turned, train=train)[2] == [("broken-input", "plan")]


def test_a_season_that_moves_many_columns_is_no_change_of_unit():
    def weather(rows, seed, factors):
        generator = np.random.default_rng(seed)
        table = pd.DataFrame(generator.uniform(5, 10, (rows, 4)) * factors, columns=[*"abcd"])
        return table.assign(y=table.sum(axis=1) + generator.normal(size=rows))

    def causes_with(*factors):
        later = weather(500, 1, factors).drop(columns="y")
        return sorted(verify(later, "linear", "kfold", train=weather(500, 0, 1))[2])

    assert not causes_with(1.6, 2.2, 0.7, 2.5)
    assert causes_with(1, 2.2, 1, 2.54) == [("broken-input", "b"), ("broken-input", "d")]
    assert len(causes_with(2.54, 2.54, 2.54, 2.54)) == 4


def test_what_may_be_true_of_the_rows_is_a_caution():
    train = TRAIN.assign(month=np.resize(["may", "jun", "jul"], 1500), day=TRAIN.index // 10)
    later = LATER.assign(month="aug", day=450 + LATER.index // 10, months=1)
    for each in (later, later.drop(columns="y")):
        result, _, causes = verify(each, train=train)
        assert not [cause for cause in causes if cause[0] == "broken-input"]
        assert "`months` has one value in every row" in repr(result)
    turned = LATER.replace({"y": {"left": "stayed", "stayed": "left"}})
    assert "Next: check the file as said above" in repr(verify(turned)[0])
    grouped = verify(
        LATER, "logistic", "group_kfold", {"group": "day"}, train=TRAIN.assign(day=train["day"])
    )
    assert "groups that training had could not be looked for" in repr(grouped[0])


def test_a_pipeline_that_fails_on_a_renamed_level_still_names_it():
    columns = make_column_transformer((OneHotEncoder(), ["plan"]), remainder="passthrough")
    _, found, causes = verify(
        BREAKS["renamed"][1](LATER), [make_pipeline(columns, LogisticRegression())]
    )
    assert causes == [("broken-input", "plan")] and found["held"] is None


def test_a_column_that_the_model_ignores_is_no_alarm():
    shallow = {"type": "tree", "params": {"max_depth": 3}}
    for later in (LATER.assign(noise=LATER["noise"] * 100), LATER.assign(noise=LATER["noise"] + 2)):
        result, _, causes = verify(later, shallow)
        assert result.ok and not causes
    assert verify(LATER.query("plan == 'monthly' and months > 30").drop(columns="y"))[0].ok


@pytest.mark.parametrize(
    ("change", "metric", "cause", "step"),
    [
        ({"spread": 0.2}, "roc_auc", ("inputs-shifted", "usage"), "retrain"),
        ({"strength": 0.3}, "roc_auc", ("relation-changed",), "retrain"),
        ({"offset": -2.5}, "brier", ("relation-changed",), "recalibrate"),
    ],
)
def test_the_cause_of_a_drop_is_the_one_planted(change, metric, cause, step):
    result, found, causes = verify(customers(2000, 2, **change), metrics=metric)
    assert not result.ok and causes == [cause] and found["next_step"] == step


def test_a_small_file_cannot_tell_why():
    result, found, causes = verify(customers(60, 2, strength=-1))
    assert found["held"] is False and not causes and "Cannot tell why" in repr(result)


def test_rows_groups_and_times_that_training_had_are_left_out():
    _, found, causes = verify(pd.concat([LATER[:300], TRAIN[:200]]), "tree")
    assert causes == [("overlap",)] and found["rows"] == 300
    assert found["observed"] == verify(LATER[:300], "tree")[1]["observed"]
    renumbered = verify(
        TRAIN.assign(no=-TRAIN.index), dataset={"id": "no"}, train=TRAIN.assign(no=TRAIN.index)
    )
    assert renumbered[1]["held"] is None and renumbered[2] == [("overlap",)]
    train, later = TRAIN.assign(k=TRAIN.index // 10), LATER.assign(k=LATER.index // 10 + 100)
    for role, strategy, rows in (
        ("group", "group_kfold", 1500),
        ("time", "time_series_split", 1510),
    ):
        _, found, causes = verify(later, "logistic", strategy, {role: "k"}, train=train)
        assert causes == [("overlap", "k")] and found["rows"] == rows


def test_the_four_steps_of_berkeleys_admissions():
    table = public_table("datasets", "UCBAdmissions")
    women = table.query("Gender == 'Female'").groupby("Dept")["Freq"].sum()
    newness = table["Dept"].map(women / table.groupby("Dept")["Freq"].sum()).to_numpy()

    def side(gender):
        own = (table["Gender"] == gender).to_numpy()
        admitted, weights = (
            (1 * (table["Admit"] == "Admitted")).to_numpy(),
            table["Freq"].to_numpy(),
        )
        labelled = LabelledPrediction(
            Prediction(np.ones(12, int)), admitted[own], 1.0 * weights[own], 2
        )
        return Side(labelled, Clusters(np.arange(12) // 2, 6, 6, "group", 12), newness[own])

    found = split_change(METRICS["accuracy"], side("Male"), side("Female"))
    assert found.steps == pytest.approx([0.445188, 0.323004, 0.346331, 0.303542], abs=1e-6)


def test_the_shipped_example_from_the_command_line():
    cli("init", "--example", "riders")
    done = cli("verify", "riders.yaml", "data/riders-later.csv", "--email", "--junit", expect=1)
    folder = Path("reports/riders-verify")
    jsonschema.validate(
        saved_results(folder), json.loads((ROOT / "docs/results.schema.json").read_text())
    )
    assert "did not hold" in done.stdout and "changed relation" in done.stdout
    assert "did not hold" in draft_of(folder)["Subject"]
    failed = ElementTree.parse(folder / "junit.xml").findall(".//testcase[failure]")
    assert [each.get("name") for each in failed] == ["held"]
    cvreport.verify("riders.yaml", "data/riders-later.csv").save(folder)  # over its own files


def test_a_saved_model_predicts_a_file_and_is_verified_without_retraining():
    spec = write_spec(
        TRAIN.assign(no=TRAIN.index), dataset={"id": "no"}, decision={"capacity": 0.1}
    )
    cli("fit", spec, "--out", "m.joblib")
    later = LATER.assign(no=[f"{row:05}" for row in LATER.index])
    later.drop(columns="y").to_csv("later.csv", index=False, sep=";", decimal=",")
    assert "flagged 200" in cli("predict", "m.joblib", "later.csv", "--out", "p.csv").stdout
    made = pd.read_csv("p.csv", dtype={"no": str})
    model = reference.pipeline(TRAIN[FEATURES], LogisticRegression(**reference.CONVERGED))
    proba = model.fit(TRAIN[FEATURES], TRAIN["y"]).predict_proba(LATER[FEATURES])[:, 0]
    assert list(made) == ["no", "prediction", "probability", "decision"] and made["no"].equals(
        later["no"]
    )
    np.testing.assert_allclose(made["probability"], proba, atol=1e-6)
    assert cvreport.verify(spec, LATER, saved="m.joblib").ok

    def refused(table, out="p.csv", model="m.joblib"):
        table.to_csv("broken.csv", index=False)
        with pytest.raises(cvreport.Refused) as refusal:
            predict_file(Path(model), Path("broken.csv"), Path(out), {}, False)
        return str(refusal.value)

    for case in ("days", "years", "renamed", "gone", "words"):
        name, change = BREAKS[case]
        assert f"`{name}`" in refused(change(later))
    assert "would replace it" in refused(later, out="data.csv")
    assert "cannot load this model" in refused(later, model="data.csv")
    assert made.equals(pd.read_csv("p.csv", dtype={"no": str}))
    with pytest.raises(cvreport.Refused, match="made no promise"):
        cvreport.verify(spec_of("tree"), LATER, train=TRAIN, saved="m.joblib")


def test_a_saved_model_keeps_no_text_of_its_training_rows():
    notes = [f"private note number {row} says {y}" for row, y in enumerate(TRAIN["y"])]
    Path("mine.py").write_text(
        "from sklearn.compose import make_column_transformer as columns\n"
        "from sklearn.feature_extraction.text import HashingVectorizer\n"
        "from sklearn.linear_model import LinearRegression\n"
        "from sklearn.pipeline import make_pipeline\n"
        "model = make_pipeline(columns((HashingVectorizer(n_features=8), 'note')), "
        "LinearRegression())\n"
    )
    table = TRAIN.assign(note=notes, y=TRAIN["usage"] + TRAIN["noise"])[["note", "y"]][:200]
    cli("fit", write_spec(table, "mine.model"), "--out", "m.joblib")
    assert b"private" not in Path("m.joblib").read_bytes()
    predict_file(Path("m.joblib"), Path("data.csv"), Path("p.csv"), {}, False)
    made = pd.read_csv("p.csv")
    assert list(made) == ["prediction", "low", "high"] and (made["low"] < made["high"]).all()


@pytest.mark.filterwarnings("ignore")  # of versions
def test_a_model_of_format_1_predicts_a_file():
    folder = ROOT / "tests/released"
    predict_file(folder / "regression.joblib", folder / "train.csv", Path("p.csv"), {}, False)
    expected = joblib.load(folder / "regression.joblib").predict(pd.read_csv(folder / "train.csv"))
    np.testing.assert_allclose(pd.read_csv("p.csv")["prediction"], expected)
