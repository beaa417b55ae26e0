"""Each kind of leak in the benchmark is stopped, and each answer to its question works."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
import reference
import yaml
from helpers import cli, entry, findings, mixed_table, public_table, refusal_of, run, write_spec
from leaks.planting import KINDS, disguised
from scipy.sparse import csr_array
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

import cvreport

FOREST = {"type": "extra_trees", "params": {"n_estimators": 10}}
WAGES = public_table("AER", "CPS1985").rename(columns={"wage": "y"}).eval("y = y ** 0.5")
WAGES = WAGES.sample(frac=1, random_state=0).reset_index(drop=True)
WAGE_NUMBERS = pd.get_dummies(WAGES.drop(columns="y"), drop_first=True).astype(float)
WORK = public_table("AER", "SwissLabor").sample(500, random_state=0).reset_index(drop=True)
WORK = WORK.assign(y=(WORK.pop("participation") == "yes").astype(int))
CODES = {
    "target_mean": "target-mean",
    "exact": "duplicate-rows",
    "near|without_an_id": "near-copies",
    "_id|two_columns": "hidden-group",
    "runs|dates": "hidden-time",
    "places": "hidden-place",
    "oversampled": "oversampled",
    "": "target-leak",
}


def planted(kind):
    generator = np.random.default_rng(1)
    host = WORK if KINDS[kind] == "classification" else WAGES
    return disguised(kind(host, True, generator).table, generator)


def named(name):
    return next(kind for kind in KINDS if kind.__name__ == name)


def answers(message):
    """The spec keys for yes and for no, read from the finding's own words."""
    yes, no = message.split("If so,")[1].split("If not,")
    lines = [yaml.safe_load(line) for line in re.findall("`([^`]+: [^`]+)`", yes)]
    cautious = {"dataset": {key: value for line in lines for key, value in line.items()}}
    if "time_series_split" in yes:
        cautious["strategies"] = "time_series_split"
    return cautious, yaml.safe_load(re.search("`(accept: .+)`", no)[1])


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_a_planted_leak_is_not_the_headline_and_both_answers_work(kind):
    table = planted(kind)
    result = run(table, FOREST)
    code = next(code for pattern, code in CODES.items() if re.search(pattern, kind.__name__))
    first, verdict = findings(result)[0], result.to_dict()["verdict"]
    assert first["code"] == code
    assert not verdict["quotable"] or verdict["strategy"] == "twins_together"
    if not (retest := first["retest"]):
        return
    shown = re.findall(r"\d+\.\d\d+", repr(result))
    assert "?" in repr(result) and any(
        each == f"{retest['cautious']:.{len(each.partition('.')[2])}f}" for each in shown
    )
    yes, no = (run(table, FOREST, **keys) for keys in answers(first["message"]))
    assert yes.ok and not findings(no, code, "critical")
    assert yes.to_dict()["verdict"]["estimate"] == pytest.approx(retest["cautious"], rel=0.03)
    assert entry(no)["metrics"][verdict["metric"]]["estimate"] == retest["as_listed"]


@pytest.mark.parametrize("host", [WAGES, WORK], ids=["numbers", "classes"])
def test_harmless_likes_of_each_kind_raise_nothing(host):
    generator, rows = np.random.default_rng(0), np.arange(len(host))
    table = host.assign(
        sample=[f"{300 + row // 4}_{row % 4}" for row in rows],
        pen=[f"a{row // 60}" for row in rows],
        tag=rows // 4 % 15,
        day=pd.date_range("2020-01-01", periods=len(rows)),
        walk=generator.normal(size=len(rows)).cumsum(),
        lon=generator.uniform(8, 9, len(rows)),
        lat=generator.uniform(47, 48, len(rows)),
        recent=host["y"].shift(1).rolling(4, 1).mean(),
        pages_visited=generator.poisson(9, len(rows)),
        filled=np.where(generator.random(len(rows)) < 0.5, 1.5, np.nan),
    )
    for each in (table, host.sort_values("y"), host.sort_values(["age", "y"])):
        result = run(each, FOREST)
        assert result.ok and not any(f["retest"] for f in findings(result, level="warning"))


def test_the_cautious_number_is_scikit_learns():
    table = public_table("gapminder", "gapminder").rename(columns={"lifeExp": "y"})[::3]
    [found] = findings(run(table.drop(columns="year"), FOREST), "hidden-group", "critical")
    features = table[["continent", "pop", "gdpPercap"]]
    model = reference.pipeline(features, ExtraTreesRegressor(10, random_state=0))
    made = cross_val_predict(model, features, table["y"], groups=table["country"], cv=GroupKFold())
    assert found["retest"]["cautious"] == pytest.approx((made - table["y"]).abs().mean())


def test_the_users_own_model_decides():
    table = planted(named("near_copies"))
    result = run(table, "ridge")
    assert result.ok and findings(result, "near-copies", "info")
    assert not run(table, ["ridge", FOREST]).ok
    assert "your own leading model" in cli("check", write_spec(table, "ridge"), expect=1).stdout


def test_a_class_that_runs_in_file_order_is_questioned():
    generator = np.random.default_rng(0)
    walk, table = generator.normal(size=700).cumsum(), generator.normal(size=(640, 4)).cumsum(0)
    table = pd.DataFrame(table).add_prefix("x").assign(y=walk[60:] > walk[:-60])
    assert findings(run(table, FOREST), "hidden-time", "critical")
    assert run(table.sort_values("y", kind="stable").sample(frac=1, random_state=0), "logistic").ok


def with_own_forest(features):
    model = ExtraTreesRegressor(20, random_state=0)
    return cvreport.evaluate(model, features, WAGES["y"], diagnostics=False, cache=False)


@pytest.fixture(scope="module")
def honest():
    return with_own_forest(WAGE_NUMBERS).to_dict()["verdict"]


@pytest.mark.parametrize("form", ["pandas", "numpy", "polars", "sparse"])
def test_a_callers_own_estimator_is_retested_with_the_column_shuffled(form, honest):
    leak = WAGES["y"] + np.random.default_rng(0).normal(0, 0.3, len(WAGES))
    given = WAGE_NUMBERS.assign(leak=leak)
    if form == "polars":
        given = pytest.importorskip("polars").DataFrame(given.to_dict("list"))
    elif form != "pandas":
        given = given.to_numpy() if form == "numpy" else csr_array(given.to_numpy())
    [found] = findings(with_own_forest(given), "target-leak")
    assert found["level"] == "critical"
    assert honest["low"] < found["retest"]["cautious"] < honest["high"]


def test_a_total_with_an_unlisted_part_in_every_row():
    generator = np.random.default_rng(0)
    fare = generator.gamma(2, 6, 600)
    tip = fare * generator.uniform(0, 0.35, 600)
    table = pd.DataFrame({"fare": fare, "km": fare / 3 + generator.normal(size=600), "y": tip})
    total = fare + tip + generator.uniform(0.5, 2, 600)
    [found] = findings(run(table.assign(total=total), "ridge"), "target-leak", "critical")
    assert found["columns"] == ["total"] and run(table, "ridge").ok


@pytest.mark.parametrize(
    ("feature", "leaks"),
    [
        (lambda y: y.rolling(7).mean().round(2), True),
        (lambda y: y.ewm(span=5).mean(), True),
        (lambda y: y.diff(), True),
        (lambda y: y.rolling(5, center=True).sum(), True),
        (lambda y: y.shift(-1), True),
        (lambda y: y.shift(1).rolling(7).mean(), False),
        (lambda y: y.shift(1).diff(), False),
    ],
)
def test_windows_over_each_series_of_a_panel(feature, leaks):
    generator, rows = np.random.default_rng(0), np.arange(900)
    table = pd.DataFrame({"t": rows // 3, "store": rows % 3, "x": generator.normal(size=900)})
    table["y"] = 50 + 9 * np.sin(rows / 90) + generator.normal(0, 3, 900)
    table["made"] = table.groupby("store")["y"].transform(feature)
    result = run(table, "ridge", "time_series_split", {"time": "t", "group": "store"})
    assert bool(findings(result, "target-leak", "critical")) == leaks


def test_groups_by_two_columns_or_by_a_pattern_are_those_of_one_column():
    subject = np.arange(120) // 4
    table = mixed_table("regression").assign(
        g=[f"{s:02}" for s in subject],
        site=subject // 10,
        number=subject % 10,
        id=[f"{s:02}_{row}" for row, s in enumerate(subject)],
    )
    folds = [
        run(table, "ridge", "group_kfold", {"features": ["a", "b"], **keys}).folds["test"].tolist()
        for keys in (
            {"group": "g"},
            {"group": ["site", "number"]},
            {"group": "id", "group_pattern": "(.+)_"},
        )
    ]
    assert folds[0] == folds[1] == folds[2]
    columns, dataset = table[["a", "site", "number"]], {"group": ["site", "number"]}
    result = cvreport.evaluate(KNeighborsRegressor(), columns, table["y"], dataset=dataset)
    assert len(result.to_dict()["verdict"]["jackknife"]) == 30
    for keys, message in (
        ({"group": "id", "group_pattern": "(.+)-"}, "does not match `id` on line 1"),
        ({"group": "id", "group_pattern": "("}, "no regular expression"),
        ({"group_pattern": "_"}, "needs one column"),
        ({"coordinates": ["a", "shop"]}, "does not hold numbers"),
        ({"coordinates": "a"}, "takes two columns"),
    ):
        assert message in refusal_of(table, "ridge", "kfold", keys)


def test_the_report_asks_about_the_features_that_carry_the_model():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 6)), columns=list("abcdey"))
    result = run(table.eval("y = y + 3 * d - 2 * b"), "ridge")
    assert result.to_dict()["leading_features"] == ["d", "b"]
    assert "follow `d` and `b` most closely" in str(result.report)


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, np.ndarray.tolist])
def test_excluding_a_column_without_a_name_takes_it_from_the_estimator(form):
    x = np.random.default_rng(0).normal(size=(100, 4))
    y, name = x[:, 1], "1" if form is pd.DataFrame else "x1"
    evaluate = partial(cvreport.evaluate, KNeighborsRegressor(), y=y, diagnostics=False)
    left = evaluate(form(x), dataset={"exclude": [name]})
    assert left.folds.equals(evaluate(x[:, [0, 2, 3]]).folds)


def test_groups_that_span_the_map_are_held_out_with_the_area():
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.uniform(0, 1, (200, 3)), columns=["lon", "lat", "y"])
    dataset = {"group": "g", "coordinates": ["lon", "lat"]}
    result = run(table.assign(g=np.arange(200) % 20), "ridge", "kfold", dataset)
    splits = result.assessment.scores.quoted.splits
    assert sorted(splits.test.rows) == list(range(200))
    for at in range(len(splits)):
        assert not set(splits.train(at) % 20) & set(splits.test[at] % 20)
        assert table.iloc[splits.test[at], :2].var().sum() < table.iloc[:, :2].var().sum() / 2


def test_an_odd_id_or_the_whole_id_as_the_group_hides_nothing():
    table = named("group_inside_an_id")(WAGES, True, np.random.default_rng(0)).table
    table.loc[:1, "sample"] = ["control", None]
    for dataset in ({}, {"group": "sample"}):
        [found] = findings(run(table, FOREST, dataset=dataset), "hidden-group", "critical")
        assert run(table, FOREST, **answers(found["message"])[0]).ok


def test_a_lag_is_no_leak_in_a_file_that_starts_with_the_newest_row():
    table = pd.DataFrame({"t": np.arange(300), "y": np.random.default_rng(0).normal(size=300)})
    table = table.assign(recent=table["y"].shift().rolling(3).mean())[::-1]
    for dataset in ({"time": "t"}, {}):
        assert not findings(run(table, "ridge", dataset=dataset), "target-leak")
