"""Decisions against published numbers, and against scikit-learn's own loop."""

import joblib
import numpy as np
import pandas as pd
import pytest
import reference
from helpers import FEATURES, FOLDS, cli, findings, mixed_table, public_table, run, write_spec
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

import cvreport
from cvreport.analyses.decision_rule import Decision, threshold_for, top_share

TABLE = mixed_table(rows=400)
Y = (TABLE["y"] == "yes").to_numpy()
INNER = StratifiedKFold(3, shuffle=True, random_state=0)
PIPELINE = reference.pipeline(TABLE[FEATURES], LogisticRegression(**reference.CONVERGED))
MONEY = {"cost": 20, "benefit": 60}


def decision(table=TABLE, *parts, **keys):
    return run(table, *parts, **keys).to_dict()["decision"]


@given(seed=st.integers(0, 10**6), floor=st.floats(0.3, 0.99))
def test_a_threshold_is_the_best_point_of_scikit_learns_curves(seed, floor):
    generator = np.random.default_rng(seed)
    y, weights = np.arange(40) % 3 == 0, generator.uniform(0.5, 2, 40)
    score = (y + generator.normal(size=40)).round(1)
    false, true, _ = metrics.roc_curve(y, score, sample_weight=weights, drop_intermediate=False)
    hits, wrong = true * weights[y].sum(), false * weights[~y].sum()
    flagged = hits + wrong
    expected = [
        ({"recall": floor}, flagged[true >= floor].min()),
        ({"specificity": floor}, flagged[1 - false >= floor].max()),
        ({"precision": floor}, flagged[hits >= floor * flagged].max()),
        (MONEY, flagged[np.argmax(60 * hits - 20 * flagged)]),
    ]
    for keys, size in expected:
        threshold = threshold_for(Decision(**keys), score, y, weights)
        assert weights[score >= threshold].sum() == pytest.approx(size)
    assert top_share(score, weights, floor) @ weights == pytest.approx(floor * weights.sum())


def test_the_threshold_is_chosen_inside_each_training_fold():
    flags, features = np.zeros(len(Y), dtype=bool), TABLE[FEATURES]
    for train, test in FOLDS.split(Y):
        known = features.iloc[train]
        inner = cross_val_predict(PIPELINE, known, Y[train], cv=INNER, method="predict_proba")[:, 1]
        _, true, cuts = metrics.roc_curve(Y[train], inner, drop_intermediate=False)
        at = np.argmax(true >= 0.9)
        proba = PIPELINE.fit(known, Y[train]).predict_proba(features.iloc[test])[:, 1]
        flags[test] = proba >= cuts[at : at + 2].mean()
    found = decision(decision={"recall": "90%", **MONEY})
    expected = {
        "flagged": flags.mean(),
        "precision": metrics.precision_score(Y, flags),
        "recall": metrics.recall_score(Y, flags),
        "specificity": metrics.recall_score(~Y, ~flags),
        "lift": Y[flags].mean() / Y.mean(),
        "profit_per_row": np.mean(flags * (60 * Y - 20)),
        "profit_acting_on_all": 60 * Y.mean() - 20,
    }
    assert {name: found[name]["estimate"] for name in expected} == pytest.approx(expected)
    assert all(found[name]["low"] < value < found[name]["high"] for name, value in expected.items())


def test_a_capacity_takes_the_top_of_each_fold_and_shares_ties():
    proba = cross_val_predict(PIPELINE, TABLE[FEATURES], Y, cv=FOLDS, method="predict_proba")[:, 1]
    top = np.concatenate([test[np.argsort(-proba[test])[:8]] for _, test in FOLDS.split(Y)])
    result = run(TABLE, dataset={"unit": "€"}, decision={"capacity": 0.1, **MONEY})
    assert result.to_dict()["decision"]["precision"]["estimate"] == pytest.approx(Y[top].mean())
    assert "Act on the top 10%" in repr(result) and "the profit is €" in repr(result)
    blind = {"type": "tree", "params": {"min_samples_leaf": 300}}
    assert decision(TABLE, blind, decision={"capacity": 0.1})["lift"]["estimate"] == pytest.approx(
        1
    )


def test_a_weight_counts_as_so_many_rows():
    table = TABLE.assign(p=np.random.default_rng(0).beta(2 + 2 * Y, 3), w=np.arange(400) % 3)
    keys = {"models": {"predictions": "p"}, "decision": {"capacity": 0.2, **MONEY}}
    weighted = decision(table, dataset={"weight": "w"}, **keys)
    repeated = decision(table.loc[table.index.repeat(table["w"])], **keys)
    for name in ("precision", "recall", "profit_per_row"):
        assert weighted[name]["estimate"] == pytest.approx(repeated[name]["estimate"])


@pytest.mark.parametrize(
    ("strategy", "dataset"), [("group_kfold", {"group": "g"}), ("time_series_split", {"time": "g"})]
)
def test_inner_splits_respect_groups_and_time(strategy, dataset):
    table = TABLE.assign(g=np.arange(400) // 8)
    scores = run(table, "logistic", strategy, dataset, decision=MONEY).assessment.scores
    outer = scores.requests["decision"].splits
    for index in range(len(outer)):
        inner = scores.requests[f"decision {index}"].splits
        for at in range(len(inner)):
            train, test = inner.train(at), inner.test[at]
            assert {*train, *test} <= set(outer.train(index)) and not set(train // 8) & set(
                test // 8
            )
            assert "group" in dataset or train.max() < test.min()


def test_the_report_says_when_the_decision_changes_the_winner():
    generator = np.random.default_rng(0)
    y = generator.random(4000) < 0.3
    steady = 1 / (1 + np.exp(-1.1 * y - generator.normal(size=4000)))
    sharp = np.where(y & (generator.random(4000) < 0.35), 0.99, 0.9 * generator.random(4000))
    table = pd.DataFrame({"y": y, "steady": steady, "sharp": sharp})
    models = [{"predictions": "steady"}, {"predictions": "sharp"}]
    result = run(table, models, decision={"capacity": 0.1})
    assert result.to_dict()["verdict"]["model"] == "steady"
    assert "the winner changes: `sharp`" in repr(result)
    assert "winner changes" not in repr(run(table, models, decision={"capacity": 0.6}))


def test_an_aim_that_cannot_be_reached_is_a_finding():
    noise = TABLE.assign(y=np.random.default_rng(1).random(400) < 0.1)
    assert findings(run(noise, decision={"precision": 0.9}), "missed-aim")
    assert not findings(run(TABLE, decision={"precision": 0.7}), "missed-aim")


def test_a_change_of_aim_refits_nothing():
    def fits(**keys):
        spec = {"dataset": {"target": "y"}, "models": "logistic", "strategies": "kfold", **keys}
        counts = cvreport.run(spec, TABLE).to_dict()["run"]
        return counts["fits"] - counts["cached_fits"]

    assert fits(importance=True) > 0 and fits(decision=MONEY) == 15
    assert fits(decision={"recall": 0.8}, segments="colour", importance=True) == 0


@pytest.mark.parametrize(
    ("task", "model", "asked"),
    [
        ("binary", "svm", {}),
        ("multiclass", {"type": "svm", "calibrate": "sigmoid"}, {"positive": "mid"}),
    ],
)
def test_the_saved_model_holds_the_rule(task, model, asked):
    table = mixed_table(task, 400)
    cli("fit", write_spec(table, model, decision={"capacity": 0.2, **asked}), "--out", "m.joblib")
    saved, fresh = joblib.load("m.joblib"), mixed_table(task, 3000, seed=1)
    flags = saved.decide(fresh)
    assert flags.sum() == 600
    assert hasattr(saved, "predict_proba") == bool(asked)
    assert asked or ((saved.predict(fresh) == "yes") == flags).mean() > 0.93


@pytest.mark.parametrize(
    ("task", "keys", "message"),
    [
        ("binary", {"decision": {"capacity": 1.5}}, "`capacity` should be less than or equal to 1"),
        ("binary", {"decision": {"capacity": 0.1, "recall": 0.9}}, "Keep one"),
        ("binary", {"decision": {"cost": 5}}, "both `cost` and `benefit`"),
        ("binary", {"decision": {"cost": 5, "benefit": 4}}, "no row can pay"),
        ("regression", {"decision": MONEY}, "needs classes"),
        ("multiclass", {"decision": MONEY}, "which class to act on"),
        ("binary", {"segments": "colur"}, "Did you mean `colour`"),
        ("binary", {"segments": "name"}, "has 120 levels"),
        ("binary", {"gates": {"every_segment": {"at_least": 0.7}}}, "needs segments"),
        ("regression", {"models": {"type": "tree", "calibrate": "sigmoid"}}, "for classification"),
        ("binary", {"models": {"type": "tree", "log_target": True}}, "numeric target"),
    ],
)
def test_what_cannot_work_is_refused_with_its_line(task, keys, message):
    table = mixed_table(task).assign(name=[f"n{row}" for row in range(120)])
    with pytest.raises(cvreport.Refused, match=rf"spec.yaml:\d+:\d+: .*{message}"):
        cvreport.run(write_spec(table, **{"models": "tree", **keys}))


def test_islp_caravan_at_a_threshold_of_a_quarter(no_leak_checks):
    table = public_table("ISLR", "Caravan")
    y = table.pop("Purchase")
    _, test = train_test_split(table.index, test_size=1000, random_state=0)
    table = ((table - table.mean()) / table.std(ddof=0)).assign(
        y=y, fold=table.index.isin(test) - 1
    )
    params = {"C": 1e10, "solver": "liblinear"}
    model = {"type": "logistic", "params": params, "scale": False, "threshold": 0.25}
    strategy = {"type": "predefined", "column": "fold"}
    keys = {"metrics": ["specificity", "recall"], "accept": ["duplicate-rows"]}
    results = run(table, model, strategy, **keys).to_dict()
    assert results["confusion"] == [[913, 20], [58, 9]]
    assert results["verdict"]["estimate"] == pytest.approx(913 / 933)


def test_yardsticks_example_has_the_slope_and_intercepts_of_rms():
    table = public_table("modeldata", "two_class_example").rename(columns={"truth": "y"})
    dataset, names = {"positive": "Class1"}, ["calibration_slope", "roc_auc", "brier"]
    result = run(table, {"predictions": "Class1"}, dataset=dataset, metrics=names, decision=MONEY)
    [curve], scored = result.to_dict()["calibration"], result.to_dict()["results"][0]["metrics"]
    terms = [curve[name]["estimate"] for name in ("slope", "joint_intercept", "intercept")]
    assert terms == pytest.approx([0.762414, -0.270202, -0.371541], abs=1e-6)
    assert [scored[name]["estimate"] for name in names] == pytest.approx(
        [0.762414, 0.9393139, 0.1056186], abs=1e-6
    )
    assert result.to_dict()["verdict"]["metric"] == "roc_auc"
    assert 0.55 < curve["slope"]["low"] < curve["slope"]["high"] < 1
    assert findings(result, "miscalibrated", "warning")


@pytest.mark.parametrize(
    ("task", "kind", "estimator", "method"),
    [
        ("binary", "svm", SVC(), "sigmoid"),
        ("binary", "naive_bayes", GaussianNB(), "isotonic"),
        ("multiclass", "naive_bayes", GaussianNB(), "sigmoid"),
        ("multiclass", "svm", SVC(), "isotonic"),
    ],
)
def test_calibrating_equals_scikit_learns(task, kind, estimator, method):
    table = mixed_table(task, 200)
    pipeline = reference.pipeline(table[FEATURES], estimator)
    wrapped = CalibratedClassifierCV(pipeline, method=method, cv=INNER, ensemble=False)
    theirs = cross_val_predict(
        wrapped, table[FEATURES], table["y"], cv=FOLDS, method="predict_proba"
    )
    labelled = run(table, {"type": kind, "calibrate": method}).assessment.scores.best.labelled
    np.testing.assert_allclose(labelled.predicted.proba, theirs[labelled.rows], atol=1e-4)


def test_calibrating_settles_the_finding():
    skewed = {"type": "logistic", "params": {"class_weight": {"yes": 8}}}
    assert findings(run(TABLE, skewed, decision=MONEY), "miscalibrated", "warning")
    assert findings(run(TABLE, skewed), "miscalibrated", "info")
    mended = run(TABLE, skewed | {"calibrate": "sigmoid"}, decision=MONEY)
    assert not findings(mended, "miscalibrated")


@pytest.mark.parametrize("seed", range(3))
def test_the_final_threshold_for_profit_flags_the_share_that_was_judged(seed):
    table = mixed_table(rows=200, seed=seed)
    found = decision(table, decision=MONEY)
    proba = cross_val_predict(
        PIPELINE, table[FEATURES], table["y"], cv=FOLDS, method="predict_proba"
    )
    assert np.mean(proba[:, 1] >= found["threshold"]) == pytest.approx(found["flagged"]["estimate"])
