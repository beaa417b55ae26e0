from pathlib import Path

import pandas as pd
import pytest
from distributed import LocalCluster
from helpers import mixed_table, spec_of

import cvreport

KILLS_ONE_WORKER = """
import os
from sklearn.naive_bayes import GaussianNB

class Unlucky(GaussianNB):
    def fit(self, X, y):
        try:
            os.remove({fuse!r})
        except FileNotFoundError:
            return super().fit(X, y)
        os._exit(9)
"""


def test_a_cluster_gives_the_same_numbers_though_a_worker_dies():
    fuse = Path("fuse").absolute()
    Path("own").mkdir()
    Path("own/unlucky.py").write_text(KILLS_ONE_WORKER.format(fuse=str(fuse)))
    spec = spec_of(["logistic", "unlucky.Unlucky"], ["kfold", "leave_one_out"], diagnostics=True)
    table = mixed_table(rows=40)
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options) as cluster, pytest.MonkeyPatch.context() as patch:
        patch.chdir("own")  # the workers cannot import the model from here
        here = cvreport.run(spec, table, cache=False)
        fuse.touch()
        there = cvreport.run(spec, table, cache=False, scheduler=cluster.scheduler_address)
    assert not fuse.exists()
    pd.testing.assert_frame_equal(here.folds, there.folds, check_exact=True)
    assert there.ok and here.to_dict()["verdict"] == there.to_dict()["verdict"]
