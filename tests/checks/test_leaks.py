"""Leaks planted in real tables are caught, and ordinary tables raise no alarm."""

import numpy as np
import pandas as pd
import pytest
from helpers import cli, entry, findings, mixed_table, public_table, run, spec_of, write_spec

from cvreport.spec.loader import load_spec
from cvreport.spec.plan import planned

ORDINARY = """ISLR Auto mpg; ISLR Carseats Sales; ISLR College Grad.Rate; ISLR Default default;
ISLR Hitters Salary; ISLR OJ Purchase; ISLR Credit Balance; MASS Boston medv; MASS Pima.te type;
MASS birthwt smoke; MASS fgl type; MASS crabs sp; datasets iris Species; datasets mtcars mpg;
datasets quakes mag; datasets airquality Ozone; datasets trees Volume; datasets faithful eruptions;
palmerpenguins penguins species; palmerpenguins penguins body_mass_g; ggplot2 diamonds price;
modeldata attrition Attrition; modeldata credit_data Status; modeldata Sacramento price;
AER CPS1985 wage; AER HMDA deny; AER CASchools read; carData TitanicSurvival survived;
carData Salaries salary; carData Mroz lfp"""
FOREST = {"type": "extra_trees", "params": {"n_estimators": 30}}
NOISE = np.random.default_rng(0)


def audited(table, target, **dataset):
    with planned(
        load_spec(spec_of("tree", "holdout", {"target": target, **dataset})), table
    ) as plan:
        return [
            (f.level, f.code, *f.columns) for check in plan.audit.checked for f in check.findings
        ]


def critical(table, target, **dataset):
    return [found[1:] for found in audited(table, target, **dataset) if found[0] == "critical"]


@pytest.mark.parametrize("case", ORDINARY.split(";"), ids=str.strip)
def test_ordinary_tables_raise_nothing_critical(case):
    package, name, target = case.split()
    table = public_table(package, name)
    assert critical(table[:: len(table) // 10_000 + 1], target) == []


@pytest.mark.parametrize(
    "leak",
    [
        lambda y: y.map({"good": "kept", "bad": "sold"}),
        lambda y: (y == "bad") * 5 + NOISE.random(len(y)),
        lambda y: pd.Series(NOISE.random(len(y))).where(y == "bad"),
        lambda y: (y == "bad") ^ (NOISE.random(len(y)) < 0.02),
    ],
    ids=["renamed", "amount", "only filled in after", "2% wrong"],
)
def test_a_copy_of_the_class_is_caught(leak):
    table = public_table("modeldata", "credit_data")
    assert critical(table.assign(later=leak(table["Status"])), "Status") == [
        ("target-leak", "later")
    ]


def test_a_function_or_the_parts_of_a_number_are_caught():
    table = public_table("MASS", "Boston")
    assert critical(table.assign(log=np.log(table["medv"])), "medv") == [("target-leak", "log")]
    noisy = table["medv"] + NOISE.normal(0, 0.4, len(table))
    assert critical(table.assign(near=noisy), "medv") == [("target-leak", "near")]
    land = NOISE.uniform(0, 20, len(table))
    parts = table.assign(land=land, house=table["medv"] - land)
    parts.loc[:3, "house"] *= 10
    assert critical(parts, "medv") == [("target-leak", "land", "house")]


def test_a_lag_in_a_declared_series_is_no_leak():
    walk = pd.Series(NOISE.normal(size=3000).cumsum() + np.arange(3000))
    table = pd.DataFrame({"y": walk, "lag": walk.shift(), "t": walk.index})[1:]
    assert critical(table, "y", time="t") == []


def test_a_leak_blocks_the_verdict_until_it_is_accepted():
    table = mixed_table().assign(copy=lambda t: t["y"])
    verdict = run(table).to_dict()["verdict"]
    assert (verdict["quotable"], verdict["estimate"]) == (
        False,
        None,
    ) and "exclude: [copy]" in verdict["reason"]
    accepted = run(table, accept=["target-leak:copy"])
    assert accepted.ok and findings(accepted, "target-leak", "warning")
    assert not run(table, accept=["target-leak:a"]).ok
    assert "target-leak" in cli("check", write_spec(table), expect=1).stdout


@pytest.mark.parametrize(
    "case",
    [
        "gapminder gapminder lifeExp country",
        "nlme Orthodont distance Subject",
        "datasets ChickWeight weight Chick",
        "lme4 sleepstudy Reaction Subject",
    ],
)
def test_repeated_subjects_are_caught_until_declared(case):
    package, name, target, group = case.split()
    table = public_table(package, name)
    assert critical(table, target) == [("hidden-group", group)]
    assert critical(table, target, group=group) == []


def test_an_excluded_column_can_reveal_repeated_customers():
    customers = public_table("MASS", "Pima.te")
    visits = customers.loc[customers.index.repeat(4)].reset_index(names="k")
    visits["glu"] += NOISE.normal(size=len(visits))
    assert critical(visits, "type", exclude=["k"]) == [("hidden-group", "k")]


def test_a_trend_over_undeclared_dates_is_caught():
    table = public_table("ggplot2", "economics")[["date", "psavert", "pop", "unemploy"]]
    assert critical(table, "unemploy", exclude=["date"]) == [("hidden-time", "date")]
    assert critical(table, "unemploy", time="date") == []
    assert critical(table.assign(date=NOISE.permutation(table["date"])), "unemploy") == []


def test_copied_rows_are_quoted_with_twins_kept_together():
    table = public_table("MASS", "Pima.te").rename(columns={"type": "y"})
    honest = run(table, FOREST).to_dict()["verdict"]["estimate"]
    result = run(pd.concat([table, table]), FOREST)
    verdict = result.to_dict()["verdict"]
    assert entry(result, strategy="kfold")["metrics"]["roc_auc"]["estimate"] > 0.97
    assert verdict["strategy"] == "twins_together" and verdict["estimate"] == pytest.approx(
        honest, abs=0.04
    )
    assert result.ok and findings(result, "duplicate-rows", "warning")


def test_a_few_discrete_columns_repeat_naturally():
    assert audited(public_table("carData", "TitanicSurvival").drop(columns="age"), "survived") == []


def test_ids_are_left_out_unless_listed():
    table = mixed_table().assign(number=np.arange(120), code=[f"C{n * 7}" for n in range(120)])
    assert audited(table, "y") == [("info", "id-column", "number", "code")]
    assert ("warning", "id-column", "number") in audited(table, "y", features=["a", "number"])


def test_a_code_for_missing_is_not_scored_as_a_number():
    table = mixed_table("regression")
    table.loc[:9, "y"] = -999
    assert critical(table, "y") == [("missing-code", "y")]
    assert audited(table, "y", missing=[-999]) == []


def test_a_strategy_that_ignores_groups_is_never_quoted():
    table = public_table("gapminder", "gapminder").rename(columns={"lifeExp": "y"})
    result = run(table, "tree", "kfold", {"group": "country"})
    listed, added = result.to_dict()["strategies"]
    assert result.ok and result.to_dict()["verdict"]["strategy"] == added["name"] == "group_kfold"
    assert listed["optimism"] > 1 and findings(result, "group-leak", "warning")
    assert not findings(run(table, "tree", "group_kfold", {"group": "country"}), "group-leak")


def test_listing_a_time_strategy_makes_file_order_time():
    result = run(mixed_table(), strategies=["kfold", "time_series_split"])
    assert result.to_dict()["verdict"]["strategy"] == "time_series_split" and findings(
        result, "time-leak"
    )
    assert "File order is taken as time" in str(result.report)


def test_unshuffled_folds_on_sorted_rows_are_explained():
    iris = public_table("datasets", "iris").rename(columns={"Species": "y"})
    unshuffled = {"type": "kfold", "folds": 3, "shuffle": False}
    result = run(iris, strategies=[unshuffled, "holdout"])
    assert entry(result)["metrics"]["accuracy"]["estimate"] == 0 and findings(result, "sorted-rows")
    assert result.to_dict()["verdict"]["strategy"] == "holdout"
    assert not findings(
        run(iris.sample(frac=1, random_state=0), strategies=[unshuffled]), "sorted-rows"
    )


def test_a_ticket_that_only_one_class_has_is_caught():
    table = mixed_table(rows=300)
    table["ticket"] = [f"T{row}" if y == "yes" else None for row, y in enumerate(table["y"])]
    assert critical(table, "y") == [("target-leak", "ticket")]


def test_a_ratio_is_caught_and_only_its_terms_are_named_beside_another_leak():
    table = pd.DataFrame(NOISE.uniform(1, 9, (200, 12))).add_prefix("x")
    table = table.assign(y=table["x3"] / table["x7"], copy=lambda t: 1.1 * t["y"])
    assert critical(table, "y") == [("target-leak", "copy"), ("target-leak", "x3", "x7")]


def test_a_group_in_the_index_is_seen_and_is_no_feature():
    table = public_table("gapminder", "gapminder").set_index("country")
    assert critical(table, "lifeExp") == [("hidden-group", "country")]
    assert (
        "country"
        not in run(table, "ridge", dataset={"target": "lifeExp"}).to_dict()["dataset"]["features"]
    )


def test_a_class_that_only_appears_later_is_named():
    table = mixed_table("multiclass").replace({"y": {"high": "mid"}})
    table.loc[100:, "y"] = "new"
    (found,) = findings(run(table, strategies="time_series_split"), "unseen-class")
    assert "Split 1 of `time_series_split` has no training row of `new`" in found["message"]
    assert not findings(run(table), "unseen-class")


def test_rows_that_match_by_chance_across_groups_change_nothing():
    generator = np.random.default_rng(0)
    school = np.arange(3000) // 20
    size, kind = (generator.integers(0, n, 150)[school] for n in (5, 3))
    year = generator.integers(0, 4, 3000)
    grade = np.round(size + 2 * kind + year + generator.normal(0, 1.5, 3000))
    table = pd.DataFrame({"g": school, "size": size, "kind": kind, "year": year, "y": grade})
    table = table.assign(age=year + 11, large=size * 100, label=kind + 7)
    for dataset in ({"group": "g"}, {"exclude": ["g"]}):
        result = run(table, ["ridge", "tree"], "kfold", dataset)
        assert not findings(result, "duplicate-rows")
        assert result.to_dict()["verdict"]["strategy"] != "twins_together"


def test_copies_change_the_quote_only_for_a_model_that_they_flatter():
    table = mixed_table(rows=500)
    table = pd.concat([table, table[:35]])
    accepted = run(table, accept=["duplicate-rows"]).to_dict()["verdict"]
    result = run(table)
    assert result.to_dict()["verdict"] == accepted and findings(result, "duplicate-rows", "info")
    assert run(table, FOREST).to_dict()["verdict"]["strategy"] == "twins_together"


def test_many_copies_that_flatter_no_model_still_count_once_in_the_interval():
    table = mixed_table("regression", 1500)
    once, thrice = (run(t, "ridge").to_dict()["verdict"] for t in (table, pd.concat([table] * 3)))
    assert thrice["strategy"] == "kfold"
    assert thrice["high"] - thrice["low"] > 0.85 * (once["high"] - once["low"])


def test_copies_across_groups_leave_training_without_chaining_the_groups():
    table = mixed_table("regression", 600)
    table = pd.concat([table, table.sample(300, random_state=0)]).assign(g=np.arange(900) // 15)
    result = run(table, "tree", "group_kfold", {"group": "g"})
    honest = run(table[:600], "tree", "group_kfold", {"group": "g"}).to_dict()["verdict"]
    verdict = result.to_dict()["verdict"]
    assert verdict["strategy"] == "twins_together" and len(verdict["jackknife"]) == 60
    assert honest["low"] < verdict["estimate"] < honest["high"]


def test_accepting_one_column_accepts_no_other():
    table = mixed_table("regression")
    table.loc[:9, ["y", "a"]] = -999
    assert not run(table, "ridge", accept=["missing-code:a", "target-leak"]).ok
    assert run(table, "ridge", accept=["missing-code:y", "target-leak"]).ok
    parts = pd.DataFrame(NOISE.uniform(1, 9, (200, 4)), columns=list("abcd")).eval("y = a + b")
    result = run(parts, "ridge", accept=["target-leak:a"])
    assert not result.ok and '["target-leak:a", "target-leak:b"]' in repr(result)
    assert run(parts, "ridge", accept=["target-leak:a", "target-leak:b"]).ok


def test_accepting_one_hidden_group_reveals_the_next():
    generator = np.random.default_rng(0)
    first, second = generator.integers(0, 40, (2, 1500))
    y = generator.normal(size=40)[first] + generator.normal(size=40)[second]
    table = (
        pd.DataFrame({"p": first, "q": second})
        .map("k{}".format)
        .assign(y=y, x=generator.normal(size=1500))
    )
    shown = []
    for _ in range(3):
        result = run(table, "ridge", accept=[f"hidden-group:{name}" for name in shown])
        shown += [f["columns"][0] for f in findings(result, "hidden-group", "critical")]
    assert sorted(shown) == ["p", "q"] and result.ok
