"""Free text, and categories encoded by the target."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import (
    assert_equals_scikit_learn,
    cli,
    entry,
    findings,
    public_table,
    refusal_of,
    run,
    spec_of,
    write_spec,
)
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline

import cvreport
from cvreport.fitting.learner import FeatureSource
from cvreport.spec.loader import load_spec
from cvreport.spec.plan import planned
from cvreport.splits.resampling import Nesting


@pytest.fixture(scope="module")
def reviews():
    table = public_table("modeldata", "testing_data").rename(columns={"score": "y"})
    table = table[table["review"].map(str.isascii)].drop(columns="product").reset_index(drop=True)
    return table.assign(noise=np.random.default_rng(0).normal(size=len(table)))


def auc(result, model=None):
    return entry(result, model)["metrics"]["roc_auc"]["estimate"]


def test_words_equal_scikit_learns_pipeline(reviews):
    words = make_column_transformer((TfidfVectorizer(sublinear_tf=True, min_df=2), "review"))
    pipeline = make_pipeline(words, LogisticRegression(solver="newton-cg", tol=1e-8))
    result = run(reviews, dataset={"features": ["review"]}, metrics=["roc_auc", "log_loss"])
    assert_equals_scikit_learn(
        result,
        "logistic",
        pipeline,
        reviews,
        KFold(5, shuffle=True, random_state=0),
        ["review"],
        1e-5,
    )


def test_a_model_that_needs_dense_input_gets_it(reviews):
    assert auc(run(reviews, "lda", dataset={"text": "review"})) > 0.72


def test_text_that_would_help_is_named_on_the_first_screen_and_by_init(reviews):
    result = run(reviews)
    assert "No model gets the text in `review`" in repr(result) and auc(result) < 0.6
    assert not findings(
        run(reviews.assign(y=reviews["y"].sample(frac=1, random_state=0).array)), "unused-text"
    )
    assert not findings(run(reviews, dataset={"exclude": "review"}), "unused-text")
    reviews.to_csv("reviews.csv", index=False)
    cli("init", "reviews.csv", "--target", "y")
    assert yaml.safe_load(Path("reviews.yaml").read_text())["dataset"]["text"] == ["review"]


@pytest.mark.parametrize(
    ("good", "bad", "rest", "space"),
    [
        ("отлично прекрасно", "ужасно плохо", "товар пришёл вчера снова коробка цена", " "),
        ("好吃 满意", "难吃 失望", "东西 昨天 快递 包装 价格 朋友", ""),
        ("おいしい 最高", "まずい 残念", "商品 きのう とても 値段 友達 また", ""),
        ("कीमती मीठा", "कमाती मोठा", "सामान कल आया डिब्बा दाम फिर", " "),
        ("😀 👍", "😡 👎", "the box came late again today", " "),
    ],
    ids=["Russian", "Chinese", "Japanese", "Hindi", "emoji"],
)
def test_a_text_and_a_label_work_in_any_script(good, bad, rest, space):
    generator = np.random.default_rng(0)
    y = generator.random(120) < 0.5
    texts = [
        space.join(
            [*generator.choice(rest.split(), 6), generator.choice((good if each else bad).split())]
        )
        for each in y
    ]
    table = pd.DataFrame({"message": texts, "y": y})
    table.loc[:9, "message"] = None
    assert auc(run(table)) > 0.95


def test_a_saved_model_keeps_words_and_no_text(reviews):
    table = reviews.assign(
        shop=[f"s{at % 150}" for at in range(len(reviews))],
        size=["S", "L"] * (len(reviews) // 2) + ["S"] * (len(reviews) % 2),
    )
    cli("fit", write_spec(table[:600], dataset={"text": "review", "encode": {"shop": "target"}}))
    packed = Path("spec.joblib").read_bytes()
    model, later = pickle.loads(packed), table[600:].assign(shop="new", size="M")
    assert table["review"][0][:40].encode() not in packed
    assert np.mean(model.predict(later) == later["y"]) > 0.6
    np.testing.assert_allclose(model.predict_proba(later[:3]), model.predict_proba(later)[:3])
    assert model.fit(table[:600], table["y"][:600]).predict(later).shape == (len(later),)
    later.assign(review="").to_csv("blank.csv", index=False)
    assert "`review`" in cli("predict", "spec.joblib", "blank.csv", expect=2).stderr


def brands(rows=1500, levels=300, effect=1.0, seed=0):
    generator = np.random.default_rng(seed)
    brand = generator.integers(levels, size=rows)
    y = effect * generator.normal(size=levels)[brand] + generator.normal(size=rows)
    return pd.DataFrame({"brand": brand, "y": y})


ENCODED = {"encode": {"brand": "target"}}


def training_values(table, strategy="kfold", **dataset):
    with planned(load_spec(spec_of("ridge", strategy, ENCODED | dataset)), table) as plan:
        own = plan.design.table
        source = FeatureSource(plan.learners[0], own.frame, own.provenance.rules)
        rows = np.arange(len(own))
        encoder, crossed = source.training(own, rows, Nesting(), 0)
        return crossed[:, 0], source.rows(rows, encoder)[:, 0]


def test_target_means_are_the_published_random_intercepts_but_for_their_scale():
    """Those of `lmer(Yield ~ 1 + (1 | Batch), Dyestuff)`, in Bates's book on lme4."""
    table = public_table("lme4", "Dyestuff").set_axis(["brand", "y"], axis=1)
    published = np.array([-17.6069, 0.3913, 28.5622, -23.0845, 56.7332, -44.9953])
    ours = training_values(table)[1][::5]
    np.testing.assert_allclose(ours * published[4] / ours[4], published, atol=1e-3)


def test_a_level_with_few_rows_is_trusted_as_far_as_the_true_variances_allow():
    """With equal variances between and within levels, n rows deserve a weight of n / (n + 1)."""
    table = brands(6000, 2000)
    by_level = table.assign(value=training_values(table)[1], y=table["y"] - table["y"].mean())
    means = by_level.groupby("brand").agg(n=("y", "size"), y=("y", "mean"), value=("value", "mean"))
    trust = (means["value"] / means["y"]).groupby(means["n"]).median()
    assert trust[1] / trust[5] == pytest.approx((1 / 2) / (5 / 6), abs=0.03)


@pytest.mark.parametrize("levels", [300, 10**6])
def test_levels_that_hardly_repeat_teach_a_model_nothing(levels):
    table = brands(200, levels, effect=0)
    found = entry(run(table, "ridge", dataset=ENCODED))["metrics"]["r2"]
    assert abs(found["train"]) < 0.15 and abs(found["estimate"]) < 0.05


@pytest.mark.parametrize("role", ["group", "time"])
def test_no_row_is_encoded_with_its_own_group_or_with_later_rows(role):
    table = brands(440, 20).assign(by=np.arange(440) // 20)
    is_moved = table["by"] == 11 if role == "group" else table["by"] >= 11
    moved = table.assign(y=table["y"] + 50 * is_moved * (table["brand"] % 2))
    before, after = (
        training_values(each, **{role: "by"})[0][table["by"] == 11] for each in (table, moved)
    )
    assert np.corrcoef(before, after)[0, 1] == pytest.approx(1)


def test_it_scores_chance_on_noise_and_beats_one_hot_on_many_levels():
    noise = brands(effect=0, levels=700).assign(y=lambda t: t["y"] > 0)
    found = entry(run(noise, {"type": "tree", "params": {"max_depth": 4}}, dataset=ENCODED))[
        "metrics"
    ]["roc_auc"]
    assert found["low"] < 0.5 < found["high"] and found["train"] < 0.9
    encoded, lumped = (
        run(brands(), "ridge", dataset=d, accept="hidden-group" if "categorical" in d else [])
        for d in (ENCODED, {"categorical": "brand"})
    )
    assert (
        encoded.ok
        and entry(encoded)["metrics"]["r2"]["estimate"]
        > entry(lumped)["metrics"]["r2"]["estimate"] + 0.1
    )


def test_evaluate_takes_the_same_keys():
    table = brands()
    result = cvreport.evaluate(
        {"ours": "ridge", "own": Ridge()}, table, "y", dataset=ENCODED, jobs=1
    )
    assert result.to_dict()["verdict"]["model"] == "ours"


@pytest.mark.parametrize(
    ("dataset", "expected"),
    [
        ({"text": "bran"}, "Did you mean `brand`"),
        ({"encode": {"y": "target"}}, "`y` is the target"),
        ({"encode": {"brand": "mean"}}, "should be 'target'"),
        ({"text": "brand", **ENCODED}, "both `text` and `encode`"),
        ({"text": "brand", "exclude": "brand"}, "both `text` and `exclude`"),
    ],
)
def test_bad_keys_are_refused(dataset, expected):
    assert expected in refusal_of(brands(60), "ridge", dataset=dataset)


def test_verify_takes_new_texts_as_texts(reviews):
    spec = spec_of(dataset={"text": "review", "features": []})
    later = reviews[600:].assign(review=lambda t: t["review"].str[:15])
    result = cvreport.verify(spec, later, train=reviews[:600], cache=False)
    assert "broken-input" not in str(result.to_dict()["verify"]["causes"])
    assert not any(text in str(result.report) for text in later["review"][:50])
