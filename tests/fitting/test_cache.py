import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from helpers import cli, mixed_table, saved_results, spec_of, write_spec

import cvreport
from cvreport.api import carry_out
from cvreport.fitting.dispatch import Runtime
from cvreport.fitting.progress import Listener
from cvreport.spec.loader import load_spec
from cvreport.spec.plan import planned

OWN = """
from sklearn.dummy import DummyRegressor

class Constant(DummyRegressor):
    def predict(self, X):
        return super().predict(X) * 0 + int(open("amount.txt").read())
"""
INSTALLED = """
import shift

class Constant:
    def __init__(self, file): self.file = file
    def fit(self, X, y): pass
    def predict(self, X): return [int(open(self.file).read()) + shift.SHIFT] * len(X)
"""


def jobs_run(spec, table):
    result = cvreport.run(spec, table)
    pd.testing.assert_frame_equal(
        result.folds, cvreport.run(spec, table, cache=False).folds, check_exact=True
    )
    run = result.to_dict()["run"]
    return run["fits"] - run["cached_fits"]


def cached_files():
    return sorted(Path(os.environ["CVREPORT_CACHE"]).iterdir())


def test_only_what_changed_is_fitted_again():
    table = mixed_table()
    assert jobs_run(spec_of(), table) == 10
    assert jobs_run(spec_of([{"type": "logistic", "name": "renamed"}], title="New"), table) == 0
    assert jobs_run(spec_of(["logistic", "tree"]), table) == 5
    assert jobs_run(spec_of(strategies=["kfold", {"type": "kfold", "repeats": 2}]), table) == 10
    assert jobs_run(spec_of([{"type": "logistic", "params": {"C": 0.1}}]), table) == 5
    assert jobs_run(spec_of([{"type": "logistic", "threshold": 0.2}]), table) == 0
    assert (
        jobs_run(spec_of(metrics=["mcc", "jaccard"], gates={"brier": {"at_most": 1}}), table) == 0
    )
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


def test_own_code_is_cached_only_under_a_tag():
    Path("mine.py").write_text(OWN)
    table = mixed_table("regression")
    for amount, tag, fits in ((20, None, 10), (30, None, 5), (20, 1, 5), (20, 1, 0), (30, 2, 5)):
        Path("amount.txt").write_text(str(amount))
        spec = spec_of([{"type": "mine.Constant", "cache_tag": tag}])
        assert jobs_run(spec, table) == fits
        estimate = cvreport.run(spec, table).to_dict()["verdict"]["estimate"]
        assert estimate == pytest.approx((table["y"] - amount).abs().mean())


def install(folder, name, version, source):
    (folder / f"{name}.py").write_text(source)
    for old in folder.glob(f"{name}-*"):
        shutil.rmtree(old)
    (about := folder / f"{name}-{version}.dist-info").mkdir()
    (about / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    (about / "RECORD").write_text(f"{name}.py,,\n")


def test_a_package_on_the_path_is_cached_until_a_dependency_or_a_named_file_changes(
    tmp_path_factory, monkeypatch
):
    table, libraries = mixed_table("regression"), tmp_path_factory.mktemp("libraries")
    install(libraries, "shifted", "1", INSTALLED)
    spec = write_spec(table, [{"type": "shifted.Constant", "params": {"file": "amount.txt"}}])
    monkeypatch.syspath_prepend(libraries)
    monkeypatch.setenv("PYTHONPATH", str(libraries), prepend=os.pathsep)
    for shift, amount, cached in ((1, 20, 0), (1, 20, 10), (1, 25, 5), (10, 25, 0)):
        if not (libraries / f"shift-{shift}.dist-info").exists():
            install(libraries, "shift", shift, f"SHIFT = {shift}")
        Path("amount.txt").write_text(str(amount))
        cli("build", spec)
        results = saved_results()
        assert results["run"]["cached_fits"] == cached
        assert results["verdict"]["estimate"] == pytest.approx(
            (table["y"] - amount - shift).abs().mean()
        )
    assert "with 0 of 10 fits from the cache" in Path("reports/spec/report.md").read_text("utf-8")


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
    assert (
        mine.exists() and 0.8e6 < sum(max(f.stat().st_size, 4096) for f in cached_files()) < 1.01e6
    )


def test_an_unwritable_cache_changes_nothing(monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("CVREPORT_CACHE", "file/cache")
    assert [jobs_run(spec_of(), mixed_table()) for _ in range(2)] == [10, 10]


def test_two_builds_can_share_the_cache():
    spec = write_spec(mixed_table(), "tree", "leave_one_out")
    with ThreadPoolExecutor(2) as builds:
        list(builds.map(lambda out: cli("build", spec, "--out", out), "ab"))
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


def test_the_order_of_a_declared_category_is_part_of_the_key():
    model = {"type": "lightgbm.LGBMClassifier", "preprocess": False, "params": {"n_estimators": 3}}
    for levels, fits in ((["red", "green", "blue"], 10), (["green", "red", "blue"], 5)):
        table = mixed_table().astype({"colour": pd.CategoricalDtype(levels, ordered=True)})
        assert jobs_run(spec_of([model]), table) == fits
