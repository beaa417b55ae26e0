"""Whatever goes wrong, the other models finish and the previous report stays whole."""

import errno
import os
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from helpers import COMMAND, cli, entry, findings, mixed_table, run, saved_results, write_spec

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


@pytest.mark.parametrize("jobs", [1, 2])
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
    assert "no room for" in page and "pop-up" not in page and str(Path.cwd()) not in page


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


@pytest.mark.parametrize(("stop", "exit_code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_build_leaves_the_report_and_no_worker(stop, exit_code):
    Path("bad.py").write_text(MODELS)
    run(mixed_table()).save("reports/spec")
    before = snapshot("reports")
    spec = write_spec(mixed_table(), "bad.Stuck")
    build = subprocess.Popen(
        [*COMMAND, "build", spec],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not Path("started").exists() and build.poll() is None:
        time.sleep(0.05)
    workers = psutil.Process(build.pid).children(recursive=True)
    build.send_signal(stop)
    assert "Traceback" not in build.communicate(timeout=30)[1] and build.returncode == exit_code
    _, alive = psutil.wait_procs(workers, timeout=5)
    assert workers and not [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]
    assert snapshot("reports") == before


def test_a_full_disk_leaves_the_report_whole(monkeypatch):
    run(mixed_table()).save("out")
    before = snapshot("out")

    def half_written(_):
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
