import numpy as np
import pandas as pd
import pytest
from helpers import findings, run


def walk(seed=0, days=400):
    generator = np.random.default_rng(seed)
    moves = generator.normal(size=days + 5)
    level = 100 + moves.cumsum()
    columns = {
        "today": level[4:-1],
        "old": level[:-5],
        "news": moves[5:] + generator.normal(size=days),
        "rough": level[5:] + generator.normal(0, 3, days),
    }
    return pd.DataFrame(
        {"day": pd.date_range("2020-01-01", periods=days), "y": level[5:], **columns}
    )


def judged(table, features, strategy="time_series_split", **dataset):
    return run(
        table,
        "ridge",
        [strategy],
        {"time": "day", "features": features, **dataset},
        gates={"beats_baseline": True},
    )


@pytest.mark.parametrize("held", ["today", "today * 1.8 + 32", "old"])
def test_repeating_a_feature_fails_the_gate(held):
    result = judged(walk().eval(f"x = {held}"), ["x"])
    assert not result.ok and findings(result, "no-better-than-last", "warning")[0]["columns"] == [
        "x"
    ]
    assert "Ready" not in repr(result)


def test_the_last_value_is_scored_on_the_tested_rows():
    table = walk()
    result = judged(table, ["today", "news"])
    expected = table["y"].diff().abs()[-5 * (400 // 6) :].mean()
    assert result.to_dict()["last_value"]["estimate"] == pytest.approx(expected)
    assert result.ok and not findings(result, "no-better-than-last")


def test_a_value_that_the_model_may_not_have_fails_no_gate():
    result = judged(walk(), ["rough"])
    assert (
        result.ok and "add it as a feature" in findings(result, "no-better-than-last")[0]["message"]
    )


def test_a_model_that_is_retrained_at_every_step_has_the_last_value():
    assert not judged(walk(), ["rough"], {"type": "blocked_time_series", "window": 200}).ok


def test_a_gap_hides_the_values_within_it():
    table = walk()
    found = judged(table, ["rough"], {"type": "time_series_split", "gap": 9}).to_dict()[
        "last_value"
    ]
    assert found["estimate"] == pytest.approx(table["y"].diff(10).abs()[-330:].mean())


@pytest.mark.parametrize("dataset", [{"group": "shop"}, {}], ids=["declared", "undeclared"])
def test_each_group_has_its_own_last_value(dataset):
    table = pd.concat([walk(seed, 120).assign(shop=f"s{seed}") for seed in range(6)])
    result = judged(table, ["today"], **dataset)
    expected = (table["y"] - table["today"]).abs()[table.index >= 20].mean()
    assert result.to_dict()["last_value"]["estimate"] == pytest.approx(expected) and not result.ok
