"""Workers start safely, die one at a time, and leave no process behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from helpers import started, survivors

from cvreport.workers import Died, Pool

STUCK = """
import ctypes, pathlib, subprocess, sys
from cvreport.processes import allow_fork
from cvreport.workers import Pool

def work(task):
    for own_session in (False, True):
        subprocess.Popen(["sleep", "100"], start_new_session=own_session)
    pathlib.Path("started").touch()
    ctypes.PyDLL(None).sleep(100)  # holds the GIL

if sys.argv[1] == "fork":
    allow_fork()
with Pool(2, work) as pool:
    list(pool.run([1]))
"""
AFTER_OPENMP = """
import multiprocessing, os, signal, sys
import numpy as np, pandas as pd, lightgbm
import cvreport.api

def state():
    handlers = [signal.getsignal(each) for each in signal.Signals]
    return handlers, multiprocessing.get_start_method(allow_none=True), dict(os.environ)

class Threaded(lightgbm.LGBMRegressor):
    def fit(self, X, y):
        assert caller != os.getpid() or not before
        return super(Threaded, self.set_params(n_jobs=2, n_estimators=2)).fit(X, y)

caller, before = os.getpid(), None
table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["a", "b", "y"])
Threaded().fit(table[["a", "b"]], table["y"])
open("mine.py", "w").write("from __main__ import Threaded")
spec = {"dataset": {"target": "y"}, "models": "mine.Threaded", "strategies": "holdout"}
before = state()
for method in ("forkserver", "spawn", "fork"):
    cvreport.workers.start_method = lambda: method
    results = cvreport.run(spec | {"diagnostics": False}, table, jobs=1, cache=False).to_dict()
    assert not any(each["failed"] for each in results["results"]), method
    assert state() == before, method
print("finished")
"""


@pytest.mark.parametrize(
    ("method", "stop"),
    [
        ("fork", signal.SIGINT),
        ("fork", signal.SIGTERM),
        ("forkserver", signal.SIGKILL),
        ("spawn", signal.SIGKILL),
    ],
)
def test_no_process_outlives_a_stopped_parent(method, stop):
    parent = started(
        [sys.executable, "-c", STUCK, method],
        env=os.environ | {"CVREPORT_START_METHOD": method},
        stderr=subprocess.DEVNULL,
    )
    family = psutil.Process(parent.pid).children(recursive=True)
    assert [each.name() for each in family].count("sleep") == 2
    parent.send_signal(stop)
    parent.wait(30)
    assert not survivors(family)


@pytest.mark.parametrize("method", ["forkserver", "spawn"])
def test_a_worker_that_dies_with_a_child_fails_its_task(method, monkeypatch):
    def work(task):
        if task == "die":
            if child := os.fork():  # which holds the worker's pipes open
                Path("child").write_text(str(child))
                os._exit(7)
            time.sleep(100)
        return task

    monkeypatch.setenv("CVREPORT_START_METHOD", method)
    with Pool(1, work) as pool:
        answers = dict(pool.run(["die", "live"]))
    assert answers == {0: Died("its worker process died with exit code 7"), 1: "live"}
    child = int(Path("child").read_text())
    assert not survivors([each for each in psutil.process_iter() if each.pid == child])


def test_a_dropped_task_is_stopped_or_never_started():
    dropped, answered = set(), []
    with Pool(2, time.sleep) as pool:
        for position, _ in pool.run([0, 1000, 1000, 0], dropped):
            answered.append(position)
            dropped |= {1, 2}
    assert answered == [0, 3]


def test_workers_have_the_folder_and_variables_of_the_moment(monkeypatch):
    for name in ("first", "second"):
        Path(name).mkdir()
        monkeypatch.chdir(name)
        monkeypatch.setenv("PLACE", name)
        with Pool(1, lambda _: (Path.cwd().name, os.environ["PLACE"])) as pool:
            assert dict(pool.run([1])) == {0: (name, name)}


@pytest.mark.slow
def test_a_threaded_model_finishes_after_the_caller_used_openmp():
    done = subprocess.run(
        [sys.executable, "-c", AFTER_OPENMP],
        env=os.environ | {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.stdout.endswith("finished\n"), done.stderr
