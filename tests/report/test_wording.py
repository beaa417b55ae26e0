"""Sentences that were once wrong for a kind of table."""

import numpy as np
import pandas as pd
import pytest
from helpers import findings, mixed_table, public_table, run


@pytest.mark.parametrize(("horizon", "is_told"), [(7, True), (5, False)])
def test_steps_that_each_have_their_own_weekday_are_told(horizon, is_told):
    table = pd.DataFrame({"t": pd.date_range("2021-01-01", periods=140)})
    table["y"] = np.random.default_rng(0).normal(size=140).cumsum()
    result = run(table, "ridge", "time_series_split", {"time": "t"}, forecast={"horizon": horizon})
    assert ("The cycle is 7 days long" in repr(result)) == is_told


def test_four_sites_have_their_own_intervals_and_calibration_is_not_passed_unchecked():
    table = mixed_table(rows=400).assign(site=np.arange(400) % 4)
    result = run(table, "logistic", "leave_one_group_out", {"group": "site"}, segments=["site"])
    found = result.to_dict()
    [check] = (each for each in found["checks"] if each["code"] == "miscalibrated")
    assert check["not_run"] and "not clearly off" not in str(result.report)
    for segment, site in zip(found["segments"], found["sites"], strict=True):
        assert (segment["low"], segment["high"]) == pytest.approx((site["low"], site["high"]))


def test_a_model_behind_the_last_value_is_not_told_to_ship():
    table = public_table("AER", "Grunfeld").rename(columns={"invest": "y"})
    result = run(table, "ridge", "time_series_split", {"time": "year", "group": "firm"})
    assert findings(result, "no-better-than-last", "warning")
    assert "Next: add the last known value" in repr(result)


def test_a_tied_model_with_far_smaller_large_errors_is_named():
    generator = np.random.default_rng(0)
    y, (a, b) = generator.normal(0, 5, 300), generator.normal(size=(2, 300))
    table = pd.DataFrame({"y": y, "wild": y + 0.7 * a, "steady": y + b})
    table.loc[0, "wild"] += 50
    result = run(table, [{"predictions": "wild"}, {"predictions": "steady"}])
    assert "`steady` may be the safer choice" in repr(result)
