"""Whatever goes wrong, the other models finish and the previous report stays whole."""

import errno
import os
import shlex
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from helpers import (
    COMMAND,
    cli,
    entry,
    findings,
    mixed_table,
    run,
    saved_results,
    started,
    survivors,
    write_spec,
)

import cvreport

MODELS = """
import os, pathlib, time
from sklearn.naive_bayes import GaussianNB

class Dies(GaussianNB):
    def fit(self, X, y):
        os._exit(3)

class Picky(GaussianNB):
    def fit(self, X, y):
        if X.shape[1] < 10:  # the fold that lacks the rare level
            raise ValueError(f"no room for 'pop-up' in {os.getcwd()}/secret.txt")
        return super().fit(X, y)

class Stuck(GaussianNB):
    def fit(self, X, y):
        pathlib.Path("started").touch()
        time.sleep(100)
"""


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.spawned)])
def test_failed_models_do_not_stop_the_others(jobs):
    Path("bad.py").write_text(MODELS)
    cli(
        "build",
        write_spec(mixed_table(), ["bad.Dies", "bad.Picky", "logistic"]),
        "--jobs",
        jobs,
        expect=1,
    )
    results = saved_results()
    assert [entry(results, name)["failed"] for name in ("bad.Dies", "bad.Picky", "logistic")] == [
        5,
        1,
        0,
    ]
    assert entry(results, "bad.Picky")["metrics"]["roc_auc"]["estimate"] is None
    assert (results["verdict"]["model"], results["verdict"]["tied_with"]) == ("logistic", [])
    page = Path("reports/spec/report.html").read_text("utf-8")
    assert "bad.py</b>, line 12" in page and "no room" not in page and str(Path.cwd()) not in page


def test_when_every_model_fails_nothing_is_quoted():
    result = run(mixed_table(), [{"type": "knn", "params": {"n_neighbors": 500}}], diagnostics=True)
    assert not result.to_dict()["verdict"]["quotable"] and findings(
        result, "failed-fit", "critical"
    )
    assert "Do not quote" in result.save("out").read_text("utf-8")


def test_library_warnings_become_one_finding():
    done = cli("build", write_spec(mixed_table(), [{"type": "mlp", "params": {"max_iter": 2}}]))
    (found,) = [each for each in saved_results()["findings"] if each["code"] == "not-converged"]
    assert "in 5 fits" in found["message"] and "Warning" not in done.stderr


@pytest.mark.parametrize(
    ("stop", "exit_code"),
    [pytest.param(signal.SIGINT, 130, marks=pytest.mark.spawned), (signal.SIGKILL, -9)],
)
def test_a_stopped_build_leaves_the_report_and_no_worker(stop, exit_code):
    Path("bad.py").write_text(MODELS)
    run(mixed_table()).save("reports/spec")
    before = snapshot("reports")
    spec = write_spec(mixed_table(), "bad.Stuck")
    build = started([*COMMAND, "build", spec, "--jobs", "2"], stderr=subprocess.PIPE, text=True)
    workers = psutil.Process(build.pid).children(recursive=True)
    build.send_signal(stop)
    assert "Traceback" not in build.communicate(timeout=30)[1] and build.returncode == exit_code
    assert workers and not survivors(workers, seconds=5)
    assert snapshot("reports") == before


def test_a_full_disk_leaves_the_report_whole(monkeypatch):
    run(mixed_table()).save("out")
    before = snapshot("out")

    def half_written(*_):
        yield b"strategy"
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("cvreport.report.sheets.folds_csv", half_written)
    with pytest.raises(cvreport.Refused, match="No space left"):
        run(mixed_table(), "tree").save("out")
    assert snapshot("out") == before


def test_a_build_replaces_only_its_own_files():
    run(mixed_table(), strategies=["kfold", "holdout"]).save("out", junit=True)
    others = {
        Path("out", name): b"mine" for name in ("notes.txt", "figures/mine.svg", "predictions.csv")
    }
    for path, content in others.items():
        path.write_bytes(content)
    run(mixed_table()).save("out")
    assert others.items() <= snapshot("out").items()
    assert not Path("out/junit.xml").exists() and not Path("out/figures/folds-2.svg").exists()
    with pytest.raises(cvreport.Refused, match="did not write it"):
        run(mixed_table()).save("out", predictions=True)


def test_bad_input_exits_2_and_writes_nothing():
    spec = write_spec(mixed_table(), dataset={"target": "why"})
    assert "spec.yaml:2:11: no column `why`" in cli("build", spec, expect=2).stderr
    assert "cannot read the spec" in cli("build", "absent.yaml", expect=2).stderr
    assert "not a folder" in cli("build", spec, "--out", "data.csv", expect=2).stderr
    assert not Path("reports").exists()


def test_another_tools_results_file_is_not_replaced():
    Path("results.json").write_text('{"format_version": 1, "tool": "other"}')
    with pytest.raises(cvreport.Refused, match="did not write it"):
        run(mixed_table()).save(".")


def test_only_the_terminal_gets_the_text_of_an_error_or_a_warning():
    Path("loud.py").write_text(
        "import warnings\n"
        "from sklearn.dummy import DummyClassifier\n"
        "class Fails(DummyClassifier):\n"
        "    def fit(self, X, y): raise ValueError(f'{X.iloc[0, 0][:9].lower()} is ill')\n"
        "class Warns(DummyClassifier):\n"
        "    def fit(self, X, y): warnings.warn(X.iloc[0, 0].upper()); return super().fit(X, y)\n"
    )
    table = mixed_table().assign(note=[f"Secretive patient {n} has a cough" for n in range(120)])
    kinds = ("loud.Fails", "loud.Warns", "logistic")
    spec = write_spec(
        table, [{"type": k, "preprocess": False, "features": ["note"]} for k in kinds]
    )
    done = cli("build", spec, "--email", "--junit", expect=1)
    assert all(text in done.stderr for text in ("secretive is ill", "SECRETIVE", "Secretive"))
    assert not [path for path, data in snapshot("reports").items() if b"secretive" in data.lower()]
    failed, text, *_ = (each["message"] for each in saved_results()["findings"])
    assert "`ValueError` in `loud.py`, line 4" in failed and "preprocess: true" in text
    assert "`UserWarning` in `loud.py`, line 6" in str(saved_results()["findings"])


def test_a_failure_that_our_scaling_caused_names_the_key_that_mends_it():
    counts = mixed_table().assign(a=lambda t: t["a"].abs(), b=1.0)
    model = {"type": "sklearn.naive_bayes.MultinomialNB"}
    assert "`scale: false`" in findings(run(counts, [model]), "failed-fit")[0]["message"]
    assert run(counts, [model | {"scale": False}]).ok
    assert "MinMaxScaler" in findings(run(mixed_table(), [model]), "failed-fit")[0]["message"]
    scaler = {"type": "sklearn.preprocessing.MinMaxScaler", "params": {"clip": True}}
    assert run(mixed_table(), [model | {"steps": [scaler]}]).ok


def test_an_encoder_that_gets_encoded_columns_is_named():
    model = {"type": "logistic", "steps": ["sklearn.preprocessing.TargetEncoder"]}
    (found,) = findings(run(mixed_table(), [model]), "preprocessed-twice")
    assert "`preprocess: false`" in found["message"]
    mended = run(mixed_table(), [model | {"preprocess": False, "features": ["colour", "shop"]}])
    assert mended.ok and not findings(mended, "preprocessed-twice")


@pytest.mark.parametrize("leave", ["sys.exit()", "os._exit(0)"])
def test_a_final_fit_that_exits_is_an_error(leave):
    Path("quits.py").write_text(
        "import os, sys\nfrom sklearn.naive_bayes import GaussianNB\n"
        f"class M(GaussianNB):\n    def fit(self, X, y):\n        if len(X) == 120: {leave}\n"
        "        return super().fit(X, y)\n"
    )
    done = cli("fit", write_spec(mixed_table(), "quits.M"), expect=2)
    assert "could not be trained" in done.stderr and not Path("spec.joblib").exists()


def test_fit_keeps_to_the_cores_that_it_is_given(all_cores):
    model = {"type": "random_forest", "params": {"n_estimators": 3, "n_jobs": -1}}
    Path("spy.py").write_text(
        "from sklearn.ensemble import RandomForestClassifier\n"
        "class M(RandomForestClassifier):\n    def fit(self, X, y):\n"
        "        print(self.n_jobs, file=open('threads', 'a'))\n        return super().fit(X, y)\n"
    )
    cli("fit", write_spec(mixed_table(), [model | {"type": "spy.M"}], "holdout"), "--jobs", 1)
    assert Path("threads").read_text().split() == ["1", "1"]


@pytest.mark.parametrize("redirect", [">&- 2>&-", "2>&1 | true"])
@pytest.mark.slow
def test_a_closed_output_changes_neither_the_report_nor_the_exit_code(redirect, all_cores):
    command = shlex.join([*COMMAND, "build", write_spec(mixed_table())])
    assert subprocess.run(["bash", "-o", "pipefail", "-c", f"{command} {redirect}"]).returncode == 0
    assert saved_results()["verdict"]["quotable"]


def test_the_version_is_printed():
    assert cli("--version").stdout == f"cvreport {cvreport.__version__}\n"
