import os
import sys
import threading
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client, LocalCluster
from forked import dask_worker, forked
from helpers import entry, mixed_table, spec_of

import cvreport
from cvreport.fitting.cluster import _Queue
from cvreport.fitting.progress import Tracker

LOCAL = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
OLD = {"imbalanced-learn": "0.1"}
MODELS = """
import os, pathlib, time
import numpy as np
from sklearn.naive_bayes import GaussianNB

class Unlucky(GaussianNB):
    def fit(self, X, y):
        try:
            os.remove({fuse!r})
        except FileNotFoundError:
            return super().fit(X, y)
        os._exit(9)

class Kills(GaussianNB):
    def fit(self, X, y):
        pathlib.Path({fuse!r} + str(os.getpid())).touch()
        os._exit(9)

class Random(GaussianNB):
    def fit(self, X, y):
        time.sleep(0.05)  # lets another thread draw first
        return super().fit(X + np.random.normal(size=X.shape), y)

class Late(GaussianNB):
    def fit(self, X, y):
        import imblearn
        return super().fit(X, y)
"""


@pytest.fixture
def fuse(monkeypatch):
    fuse = Path("fuse").absolute()
    Path("own").mkdir()
    Path("own/mine.py").write_text(MODELS.format(fuse=str(fuse)))
    monkeypatch.chdir("own")  # the workers cannot import the models from here
    return fuse


@pytest.fixture
def cluster(tmp_path_factory):
    """One worker, replaced whenever it dies. Dask's nanny sometimes gives up on doing so."""
    place, over = (str(tmp_path_factory.mktemp("worker")), list(sys.path)), threading.Event()

    def keep_one_worker(address):
        while not over.is_set():
            worker = forked(dask_worker, address, *place, LOCAL | {"nthreads": 3})
            while worker.is_alive() and not over.wait(0.05):
                pass
            worker.kill()
            worker.join()

    with LocalCluster(n_workers=0, **LOCAL) as cluster:
        keeper = threading.Thread(target=keep_one_worker, args=[cluster.scheduler_address])
        keeper.start()
        try:
            cluster.wait_for_workers(1, timeout=120)
            yield cluster
        finally:
            over.set()
            keeper.join()


def run(models, cluster=None, **options):
    address = cluster and cluster.scheduler_address
    spec = spec_of(models, **options)
    return cvreport.run(spec, mixed_table(rows=40), cache=False, scheduler=address)


def test_a_cluster_gives_the_same_numbers_though_a_worker_dies(fuse, cluster):
    models = ["logistic", "mine.Unlucky"]
    options = {"strategies": ["kfold", "leave_one_out"], "diagnostics": True}
    here = run(models, **options)
    fuse.touch()
    there = run(models, cluster, **options)
    assert not fuse.exists()
    pd.testing.assert_frame_equal(here.folds, there.folds, check_exact=True)
    assert there.ok and here.to_dict()["verdict"] == there.to_dict()["verdict"]


def test_a_model_that_kills_two_workers_is_given_up(fuse, cluster):
    result = run(["mine.Kills", "logistic"], cluster)
    assert len(list(fuse.parent.glob("fuse*"))) == 2
    assert [entry(result, name)["failed"] for name in ("mine.Kills", "logistic")] == [5, 0]


def test_workers_that_share_a_process_give_the_local_numbers(fuse):
    with LocalCluster(n_workers=2, threads_per_worker=2, processes=False, **LOCAL) as threads:
        there = run("mine.Random", threads)
    pd.testing.assert_frame_equal(run("mine.Random").folds, there.folds, check_exact=True)


@pytest.mark.parametrize(
    ("model", "patched", "value", "named"),
    [
        ("logistic", "numpy.__version__", "0.1", "`numpy` is .* on a worker and 0.1 here"),
        ("lightgbm.LGBMClassifier", "lightgbm.__version__", "0.1", "`lightgbm` is"),
        (
            "mine.Late",
            "importlib.metadata.version",
            lambda name: OLD.get(name) or version(name),
            "`imbalanced-learn` is",
        ),
        ("logistic", "cvreport.fitting.parcel._own_checksum", lambda: "0", "code of `cvreport`"),
    ],
)
def test_a_worker_with_other_code_is_refused(
    fuse, cluster, monkeypatch, model, patched, value, named
):
    monkeypatch.setattr(patched, value)
    with pytest.raises(cvreport.Refused, match=named):
        run(model, cluster)


def test_a_worker_that_joins_later_is_checked_too(fuse, cluster):
    def downgrade():
        __import__("scipy").__version__ = "0.1"

    with Client(cluster, set_as_default=False) as client:
        first = set(client.run(os.getpid).values())
        client.register_worker_callbacks(lambda: os.getpid() in first or downgrade())
        fuse.touch()
        with pytest.raises(cvreport.Refused, match=r"`scipy` is 0\.1 on a worker"):
            run("mine.Unlucky", cluster)
    assert not fuse.exists()


def test_quick_jobs_go_in_batches_until_their_model_loses_a_worker():
    queue = _Queue([0] * 6 + [1])
    queue.passed(queue.take(workers=2), 0.0)
    first, second = queue.take(workers=2), queue.take(workers=2)
    assert (first, second) == ([1, 2], [3]) and queue.retry(first) and queue.retry(second)
    assert [queue.take(workers=1) for _ in range(3)] == [[1], [6], []]
    queue.passed([1], 0.0)
    assert queue.take(workers=1) == [2] and queue.retry([2])
    assert queue.take(workers=1) == [2] and not queue.retry([2]) and not queue


def test_a_cluster_that_loses_every_worker_is_refused(monkeypatch):
    monkeypatch.setattr("cvreport.fitting.cluster._NO_WORKERS_SECONDS", 1)
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **LOCAL) as cluster:
        monkeypatch.setattr(Tracker, "finished", lambda *_: cluster.scale(0))
        with pytest.raises(cvreport.Refused, match="has had no workers"):
            run("logistic", cluster, strategies=[{"type": "kfold", "repeats": 50}])


@pytest.mark.parametrize(
    "address", ["tls://127.0.0.1:1", "htp://127.0.0.1:1", "tcp://127.0.0.1:port", "tcp://127.0.0.1"]
)
def test_a_bad_address_is_refused(address, monkeypatch):
    monkeypatch.setattr("cvreport.fitting.cluster._CONNECT_SECONDS", 0.2)
    with pytest.raises(cvreport.Refused, match="no Dask scheduler answers"):
        cvreport.run(spec_of(), mixed_table(), cache=False, scheduler=address)
