import numpy as np
import pandas as pd
import pytest
import reference
from helpers import FEATURES, entry, mixed_table, public_table, refusal_of, run
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error, roc_auc_score

from cvreport.splits.inner import inner_splits


def draws(count):
    return {"type": "bootstrap", "draws": count}


def test_birth_weights_as_in_rms():
    table = public_table("MASS", "birthwt").drop(columns="bwt").rename(columns={"low": "y"})
    model = {"type": "logistic", "params": {"C": 1e10}}
    result = run(table, model, draws(400), {"categorical": "race"}, metrics="roc_auc")
    [found] = result.to_dict()["bootstrap"]
    assert found["apparent"] == pytest.approx(0.7462, abs=5e-5)
    assert found["optimism_corrected"] == pytest.approx(0.6956, abs=0.006)
    assert "corrected for optimism" in repr(result) and not found["memorises"]


def test_every_figure_equals_a_plain_loop():
    table = mixed_table("regression")
    result = run(table, "ridge", draws(40), metrics="mse")
    splits, x, y = result.assessment.scores.quoted.splits, table[FEATURES], table["y"].to_numpy()

    def fitted_on(rows):
        return reference.pipeline(x, Ridge()).fit(x.take(rows), y[rows]).predict(x)

    final, optimism, missed = fitted_on(np.arange(len(y))), [], []
    for index in range(40):
        errors = (fitted_on(splits.train(index)) - y) ** 2
        optimism.append(errors[splits.train(index)].mean() - errors.mean())
        missed.extend(errors[splits.test[index]])
    apparent, out = mean_squared_error(y, final), np.mean(missed)
    weight = 0.632 / (
        1 - 0.368 * (out - apparent) / (np.mean((y[:, None] - final) ** 2) - apparent)
    )
    [found] = result.to_dict()["bootstrap"]
    exact = [found[key] for key in ("apparent", "out_of_bag", "optimism_corrected")]
    assert exact == pytest.approx([apparent, out, apparent - np.mean(optimism)])
    assert found["plus_632"] == pytest.approx((1 - weight) * apparent + weight * out, rel=1e-3)


@pytest.mark.parametrize("model", ["tree", "knn"])
def test_a_model_that_memorises_noise_is_quoted_at_chance(model):
    generator = np.random.default_rng(0)
    table = (
        pd.DataFrame(generator.normal(size=(300, 5)))
        .add_prefix("x")
        .assign(y=generator.integers(2, size=300))
    )
    result = run(table, model, draws(40), metrics="roc_auc")
    [found] = result.to_dict()["bootstrap"]
    assert found["memorises"] and found["optimism_corrected"] > 0.6 > found["plus_632"]
    assert (
        result.to_dict()["verdict"]["estimate"]
        == found["out_of_bag"]
        == pytest.approx(0.5, abs=0.05)
    )
    assert f"{found['optimism_corrected']:.2f}" not in repr(result)


def test_whole_groups_are_drawn_and_inner_folds_keep_copies_together():
    table = mixed_table().assign(g=np.arange(120) // 4)
    scores = run(table, "logistic", draws(5), {"group": "g"}).assessment.scores
    times = np.bincount(scores.quoted.splits.train(0), minlength=120).reshape(30, 4)
    assert (
        scores.quoted.kind == "bootstrap" and not np.ptp(times, axis=1).any() and times.sum() == 120
    )
    scores = run(mixed_table(), "baseline", draws(2)).assessment.scores
    inner = inner_splits(scores.table, scores.quoted.splits.train(0), scores.quoted.nesting, 3, 0)
    assert not set(inner.train(0)) & set(inner.test[0])


def test_each_draw_tunes_anew_and_folds_are_quoted_before_it():
    result = run(
        mixed_table(), {"type": "knn", "tune": {"n_neighbors": [3, 9, 27]}}, [draws(8), "kfold"]
    )
    assert len({str(each["params"]) for each in entry(result, "knn", "bootstrap")["tuning"]}) > 1
    assert result.to_dict()["verdict"]["strategy"] == "kfold"
    assert 70 < result.to_dict()["strategies"][0]["train_rows"] < 82


def test_time_is_refused():
    assert "mix past and future" in refusal_of(
        mixed_table().assign(t=range(120)), "logistic", "bootstrap", {"time": "t"}
    )


def test_each_of_a_few_sites_gets_a_score_and_an_interval():
    table = mixed_table(rows=400).assign(site=np.repeat(["Alder", "Birch", "Cedar", "Elm"], 100))
    table.loc[300:, "y"] = table["y"][300:].sample(frac=1, random_state=0).array
    hidden, named = (
        run(table, "logistic", "leave_one_group_out", {"group": "site"}, segments=s)
        for s in ([], ["site"])
    )
    sites, labelled = hidden.to_dict()["sites"], hidden.assessment.scores.best.labelled
    expected = [
        roc_auc_score(labelled.truth[at : at + 100], labelled.predicted.proba[at : at + 100, 1])
        for at in range(0, 400, 100)
    ]
    assert [each["estimate"] for each in sites] == pytest.approx(expected)
    assert sites[3]["low"] < 0.5 < sites[3]["high"] < sites[0]["estimate"]
    alts = [
        next(f.alt for f in each.report.figures if f.name == "sites") for each in (hidden, named)
    ]
    assert "Elm" not in alts[0] and "Elm (100 rows)" in alts[1]


@pytest.mark.parametrize(("model", "task"), [("logistic", "binary"), ("linear", "regression")])
def test_the_shortcut_equals_real_refits(model, task):
    table = mixed_table(task).drop(columns="shop")
    solved, refitted = (
        run(table, {"type": model, **more}, draws(32))
        for more in ({}, {"steps": "sklearn.preprocessing.FunctionTransformer"})
    )
    assert entry(solved)["exact_splits"] > 28 and not entry(refitted)["exact_splits"]
    for ours, real in zip(
        *(each.to_dict()["bootstrap"] for each in (solved, refitted)), strict=True
    ):
        for key in ("out_of_bag", "optimism_corrected"):
            assert ours[key] == pytest.approx(real[key], rel=1e-6)
