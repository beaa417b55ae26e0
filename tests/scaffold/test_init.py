from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import cli, mixed_table, public_table
from leaks import planting

import cvreport
from cvreport.scaffold.starter import write_spec


def proposed(table, target, *settings):
    table.to_csv("table.csv", index=False)
    path, _ = write_spec(Path("table.csv"), target, Path("specs/made.yaml"), settings)
    spec = yaml.safe_load(path.read_text("utf-8"))
    # One test builds a spec as it stands. For the others, a few trees show that it runs.
    few = {"random_forest": {"n_estimators": 5}, "gradient_boosting": {"max_iter": 5}}
    models = [
        {"type": each, "params": few[each]} if each in few else each for each in spec["models"]
    ]
    (quick := path.with_name("quick.yaml")).write_text(yaml.safe_dump(spec | {"models": models}))
    assert cvreport.run(quick).ok
    return spec["dataset"]


def test_the_spec_builds_as_it_stands_and_is_never_overwritten():
    table = mixed_table().assign(customer_id=np.arange(120) * 7).rename(columns={"y": "left: #1"})
    table.to_csv("my table.csv", index=False)
    cli("init", "my table.csv", "--target", "left: #1")
    written = Path("my table.yaml").read_text("utf-8")
    assert "exclude: [customer_id]" in written and len(written.splitlines()) < 20
    cli("build", "my table.yaml")
    assert "never overwrites" in cli("init", "my table.csv", "--target", "a", expect=2).stderr
    assert Path("my table.yaml").read_text("utf-8") == written
    assert (
        "Did you mean `colour`"
        in cli("init", "my table.csv", "--target", "color", "--out", "b.yaml", expect=2).stderr
    )


def test_a_group_is_proposed():
    assert proposed(public_table("lme4", "sleepstudy"), "Reaction")["group"] == "Subject"


def test_a_leak_is_excluded_and_the_time_behind_it_found():
    table = public_table("ggplot2", "economics")[::2]
    dataset = proposed(table.assign(thousands=table["unemploy"] / 1000), "unemploy")
    assert (dataset["exclude"], dataset["time"]) == (["thousands"], "date")


def test_a_code_for_missing_is_declared():
    table = mixed_table("regression")
    table.loc[:9, "y"] = -200
    assert proposed(table, "y")["missing"] == ["-200"]


@pytest.mark.parametrize("values", [[0.5, 1.5, 2.5], [0, 0, 0, 1, 1, 2] * 19 + [7] * 2])
def test_a_few_amounts_are_regression(values):
    assert proposed(mixed_table().assign(y=np.resize(values, 120)), "y")["task"] == "regression"


def test_one_ragged_line_is_refused_unless_the_spec_skips_it():
    lines = mixed_table().to_csv(index=False).splitlines()
    lines[50] = lines[50].partition(",")[2]
    Path("table.csv").write_text("\n".join(lines))
    path, _ = write_spec(Path("table.csv"), "y", None, [])
    dataset = cvreport.run(path).to_dict()["dataset"]
    assert dataset["rows"] == 119 and "(line 51)" in dataset["notes"][0]
    path.write_text(path.read_text().replace("ragged: skip", ""))
    with pytest.raises(cvreport.Refused, match="line 51 has 5 fields"):
        cvreport.run(path)


def test_an_example_is_copied_with_its_data():
    cli("init", "--example", "penguins30")
    assert "to be quoted" in cli("check", "penguins30.yaml").stdout
    assert "never overwrites" in cli("init", "--example", "penguins30", expect=2).stderr


def test_init_takes_missing_by_column_as_the_refusal_advises():
    table = mixed_table().astype({"count": object})
    table.loc[7, "count"] = "red"
    table.to_csv("data.csv", index=False)
    assert "{count: [red]}" in cli("init", "data.csv", "--target", "y", expect=2).stderr
    cli("init", "data.csv", "--target", "y", "--set", "missing={count: [red]}")
    assert "1 in `count`" in cli("check", "data.yaml").stdout


def test_it_prints_each_decision_and_each_column_that_it_leaves_out():
    table = mixed_table().assign(row_id=np.arange(120), years_at_company=np.arange(120) % 25)
    notes = [f"called back on day {n}" for n in range(120)]
    table.assign(refund=table["y"] == "yes", note=notes).to_csv("data.csv", index=False)
    printed = cli("init", "data.csv", "--target", "y").stdout
    assert all(
        text in printed for text in ("exclude: refund", "exclude: row_id", "`note`", "`yes`")
    )
    assert "years_at_company" not in printed + Path("data.yaml").read_text("utf-8")


def test_a_full_panel_is_about_the_future_of_its_stores():
    generator, rows = np.random.default_rng(0), np.arange(12 * 20)
    table = pd.DataFrame({"store": rows // 20, "week": rows % 20, "offer": generator.random(240)})
    table["y"] = 50 * generator.normal(size=12)[rows // 20] + generator.normal(size=240)
    dataset = proposed(table.assign(store="s" + table["store"].astype(str)), "y")
    assert dataset["time"] == "week" and "group" not in dataset


def test_a_duration_is_no_clock():
    generator = np.random.default_rng(0)
    risk, ends = generator.normal(size=200), generator.uniform(70, 290, 200)
    dies = generator.exponential(np.exp(5.4 - risk))
    table = pd.DataFrame({"risk": risk, "time": np.minimum(dies, ends).round(), "y": dies < ends})
    assert "time" not in proposed(table.sort_values("time"), "y")
    assert "# exclude: [time]" in Path("specs/made.yaml").read_text("utf-8")


def test_a_date_and_a_value_are_a_series():
    days = pd.date_range("2020-01-01", periods=200)
    noise = np.random.default_rng(0).normal(size=200)
    assert (
        proposed(pd.DataFrame({"day": days, "y": days.day_of_week + noise}), "y")["time"] == "day"
    )


@pytest.mark.parametrize(
    ("kind", "key"),
    [(planting.group_inside_an_id, "group_pattern"), (planting.near_copies, "group_alike")],
)
def test_a_suspicion_gets_its_cautious_answer(kind, key):
    host = public_table("AER", "CPS1985").rename(columns={"wage": "y"})[::4]
    assert key in proposed(kind(host, True, np.random.default_rng(0)).table, "y")
