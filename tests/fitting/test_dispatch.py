import pandas as pd
from helpers import mixed_table, spec_of

import cvreport


def test_a_single_long_fit_gets_every_core_and_the_same_numbers(monkeypatch):
    spec = spec_of([{"type": "random_forest", "params": {"n_estimators": 20}}], "holdout")
    usual = cvreport.run(spec, mixed_table(), jobs=2, cache=False)
    monkeypatch.setattr("cvreport.fitting.dispatch._LONG_SECONDS", 0)
    monkeypatch.setattr("cvreport.fitting.dispatch._FORK_SECONDS", 0)
    monkeypatch.setattr("cvreport.fitting.dispatch._SPAWN_SECONDS", 0)
    pools, real = [], cvreport.fitting.dispatch.Pool
    monkeypatch.setattr(
        "cvreport.fitting.dispatch.Pool",
        lambda size, work, fork: pools.append((size, work.threads)) or real(size, work, fork=fork),
    )
    pd.testing.assert_frame_equal(
        cvreport.run(spec, mixed_table(), jobs=2, cache=False).folds, usual.folds
    )
    assert pools == [(1, 2)]
