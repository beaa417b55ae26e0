"""Later files that once ended in a traceback."""

import numpy as np
import pandas as pd
import pytest
from helpers import spec_of

import cvreport


def readings(rows, seed):
    generator = np.random.default_rng(seed)
    first, second, noise = generator.normal(size=(3, rows))
    return pd.DataFrame({"first": first, "second": second, "y": first + second + noise})


@pytest.mark.parametrize("pattern", [r"(p\d+)_", r"p\d+", r"(?i)(P\d+)_"])
def test_verify_takes_any_group_pattern_that_training_took(pattern):
    train = readings(200, 0).assign(visit=[f"p{row // 4}_{row % 4}" for row in range(200)])
    later = readings(200, 1).assign(visit=[f"p{45 + row // 4}_{row % 4 + 4}" for row in range(200)])
    spec = spec_of("ridge", "group_kfold", {"group": "visit", "group_pattern": pattern})
    [overlap] = cvreport.verify(spec, later, train=train).to_dict()["verify"]["causes"]
    assert overlap["message"].startswith("20 rows (10%) have a `visit` that training had")


def test_a_long_file_whose_sampled_rows_are_all_blank_in_a_column():
    later = readings(50_000, 1)
    later.loc[::2, "second"] = np.nan
    found = cvreport.verify(spec_of("ridge"), later, train=readings(200, 0)).to_dict()["verify"]
    assert "`second` is blank in 50% of the rows" in found["causes"][0]["message"]
