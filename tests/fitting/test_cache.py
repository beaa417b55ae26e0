import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from helpers import COMMAND, mixed_table, saved_results, spec_of, write_spec

import cvreport
from cvreport.build import carry_out, planned
from cvreport.fitting.dispatch import Runtime
from cvreport.fitting.progress import Listener
from cvreport.spec.loader import load_spec

OWN = """
from sklearn.dummy import DummyRegressor

class Constant(DummyRegressor):
    def predict(self, X):
        from amounts import AMOUNT
        return super().predict(X) * 0 + AMOUNT
"""


class Counter(Listener):
    def started(self, jobs, cached, rough_seconds):
        self.jobs = jobs


def jobs_run(spec, table):
    counter = Counter()
    with planned(load_spec(spec), table) as plan:
        result = carry_out(plan, Runtime(listener=counter))
    pd.testing.assert_frame_equal(
        result.folds, cvreport.run(spec, table, cache=False).folds, check_exact=True
    )
    return counter.jobs


def cached_files():
    return sorted(Path(os.environ["CVREPORT_CACHE"]).iterdir())


def test_only_what_changed_is_fitted_again():
    table = mixed_table()
    assert jobs_run(spec_of(), table) == 10
    assert jobs_run(spec_of([{"type": "logistic", "name": "renamed"}], title="New"), table) == 0
    assert jobs_run(spec_of(["logistic", "tree"]), table) == 5
    assert jobs_run(spec_of(strategies=["kfold", {"type": "kfold", "repeats": 2}]), table) == 10
    assert jobs_run(spec_of([{"type": "logistic", "params": {"C": 0.1}}]), table) == 5
    assert jobs_run(spec_of([{"type": "logistic", "threshold": 0.2}]), table) == 5
    assert jobs_run(spec_of(dataset={"positive": "no"}), table) == 10
    assert jobs_run(spec_of(), table.assign(a=table["a"].where(table.index > 0, 9))) == 5


def test_a_stopped_run_resumes():
    class Stops(Listener):
        def advanced(self, done, seconds_left):
            if done == 4:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), planned(load_spec(spec_of()), mixed_table()) as plan:
        carry_out(plan, Runtime(listener=Stops()))
    assert jobs_run(spec_of(), mixed_table()) == 6


def test_identical_splits_are_fitted_once():
    assert jobs_run(spec_of(strategies=["kfold", "kfold"]), mixed_table()) == 10


def test_a_new_library_version_is_a_miss(monkeypatch):
    jobs_run(spec_of(), mixed_table())
    monkeypatch.setattr("sklearn.__version__", "1.99.0")
    assert jobs_run(spec_of(), mixed_table()) == 10


def test_an_edit_to_any_own_module_is_a_miss():
    Path("mine.py").write_text(OWN)
    table, spec = mixed_table("regression"), spec_of("mine.Constant")
    for amount, jobs in ((20, 10), (20, 0), (30, 5)):
        Path("amounts.py").write_text(f"AMOUNT = {amount}")
        assert jobs_run(spec, table) == jobs
        estimate = cvreport.run(spec, table).to_dict()["verdict"]["estimate"]
        assert estimate == pytest.approx((table["y"] - amount).abs().mean())


def test_damaged_files_are_fitted_again():
    jobs_run(spec_of(), mixed_table())
    first, second, third, fourth = cached_files()[:4]
    first.write_bytes(b"")
    second.write_bytes(second.read_bytes()[:-3] + b"abc")
    third.write_bytes(fourth.read_bytes())
    assert jobs_run(spec_of(), mixed_table()) == 3


def test_the_cap_holds_and_spares_other_files(monkeypatch):
    mine = Path(os.environ["CVREPORT_CACHE"], "notes.txt")
    mine.write_text("mine")
    monkeypatch.setenv("CVREPORT_CACHE_MB", "1")
    cvreport.run(spec_of("naive_bayes", "leave_one_out"), mixed_table(rows=300))
    assert mine.exists() and 200 < len(cached_files()) <= 10**6 // 4096 + 1


def test_an_unwritable_cache_changes_nothing(monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("CVREPORT_CACHE", "file/cache")
    assert [jobs_run(spec_of(), mixed_table()) for _ in range(2)] == [10, 10]


def test_two_builds_can_share_the_cache():
    spec = write_spec(mixed_table(), "tree", "leave_one_out")
    builds = [
        subprocess.Popen([*COMMAND, "build", spec, "--out", out], stdout=subprocess.DEVNULL)
        for out in "ab"
    ]
    assert [build.wait() for build in builds] == [0, 0]
    assert saved_results("a")["results"] == saved_results("b")["results"]


@pytest.mark.parametrize(
    ("kind", "files"),
    [
        ("prod.Model", {"prod.py": "from sklearn.{} as Model"}),
        (
            "prod.Model",
            {
                "prod.py": "import importlib\nModel = importlib.import_module('b').Model",
                "b.py": "from sklearn.{} as Model",
            },
        ),
        (
            "src.prod.Model",
            {
                "src/prod.py": "from src import b\nModel = b.Model",
                "src/b.py": "from sklearn.{} as Model",
            },
        ),
    ],
    ids=["alias", "loaded by name", "bare folder"],
)
def test_a_class_swapped_behind_the_same_name_is_a_miss(kind, files):
    table = mixed_table("regression")
    Path("src").mkdir()
    for preset, source in (("ridge", "linear_model import Ridge"), ("svm", "svm import SVR")):
        for name, text in files.items():
            Path(name).write_text(text.format(source))
        ours, expected = (
            cvreport.run(spec_of(each), table).folds["test"] for each in (kind, preset)
        )
        pd.testing.assert_series_equal(ours, expected)
