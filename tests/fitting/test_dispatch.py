import multiprocessing
import os
from pathlib import Path

import pandas as pd
import pytest
import sklearn
from helpers import entry, findings, mixed_table, spec_of

import cvreport

MODELS = """
import os, pathlib, threading, sklearn
from sklearn.naive_bayes import GaussianNB

class Signs(GaussianNB):
    def fit(self, X, y):
        pathlib.Path(f"pid-{os.getpid()}").write_text(str(sklearn.get_config()["working_memory"]))
        return super().fit(X, y)

class Kills(Signs):
    def fit(self, X, y):
        super().fit(X, y)
        os._exit(3)

class Unpicklable(Signs):
    lock = threading.Lock()

class Unloadable(Signs):
    class Missing:
        def __reduce__(self):
            return __import__, ("no_such_module",)
    part = Missing()
"""


def run(*models, jobs=1):
    Path("mine.py").write_text(MODELS)
    return cvreport.run(spec_of(list(models)), mixed_table(), jobs=jobs, cache=False)


def signatures():
    return {int(path.name[4:]): path.read_text() for path in Path().glob("pid-*")}


def test_a_single_long_fit_gets_every_core_and_the_same_numbers(monkeypatch):
    spec = spec_of([{"type": "random_forest", "params": {"n_estimators": 20}}], "holdout")
    usual = cvreport.run(spec, mixed_table(), jobs=2, cache=False)
    monkeypatch.setattr("cvreport.fitting.dispatch.LONG_SECONDS", 0)
    monkeypatch.setattr("cvreport.fitting.dispatch._FORK_SECONDS", 0)
    monkeypatch.setattr("cvreport.fitting.dispatch._SPAWN_SECONDS", 0)
    pools, real = [], cvreport.fitting.dispatch.Pool

    def pool(size, work, **options):
        pools.append((size, work.threads))
        return real(size, work, **options)

    monkeypatch.setattr("cvreport.fitting.dispatch.Pool", pool)
    pd.testing.assert_frame_equal(
        cvreport.run(spec, mixed_table(), jobs=2, cache=False).folds, usual.folds
    )
    assert pools == [(1, 2)]


@pytest.mark.spawned
def test_own_models_run_in_a_worker_with_the_callers_settings():
    with sklearn.config_context(working_memory=77):
        run("mine.Signs")
    assert list(signatures().values()) == ["77"] and os.getpid() not in signatures()


def test_a_daemonic_process_fits_the_models_itself(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert entry(run("mine.Signs"), "mine.Signs")["failed"] == 0
    assert list(signatures()) == [os.getpid()]


@pytest.mark.parametrize(
    "model", ["mine.Unpicklable", pytest.param("mine.Unloadable", marks=pytest.mark.spawned)]
)
def test_a_model_that_cannot_reach_a_worker_runs_here(model):
    assert entry(run(model), model)["failed"] == 0
    assert list(signatures()) == [os.getpid()]


def test_a_library_upgraded_since_its_import_keeps_the_fits_here(monkeypatch):
    monkeypatch.setattr("scipy.__version__", "0.1")
    run("mine.Signs")
    assert list(signatures()) == [os.getpid()]


def test_a_model_that_kills_two_workers_is_given_up():
    result = run("mine.Kills", "logistic")
    assert len(signatures()) == 2
    assert [entry(result, name)["failed"] for name in ("mine.Kills", "logistic")] == [5, 0]
    assert "killed two workers" in findings(result, "failed-fit")[0]["message"]
