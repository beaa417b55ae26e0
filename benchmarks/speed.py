"""cvreport against its rivals, whole process and cold cache: `python benchmarks/speed.py [JOB...]`.

Needs `pip install skore`, here or in the interpreter that RIVAL_PYTHON names.
"""

import compileall
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import yaml
from jobs import JOBS, make_table

HERE = Path(__file__).parent.absolute()
CVREPORT = [sys.executable, "-m", "cvreport"]
WATCHED = ("skore", "loo", "million", "text")  # for their memory
RUNS = int(os.environ.get("RUNS", "3"))


def timed(command, exits=(0,), watch_memory=False):
    """Seconds, and peak megabytes over all its processes, with shared pages counted once."""
    start, peak = time.perf_counter(), 0
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while watch_memory and process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
        time.sleep(0.03)
    code = process.wait()
    if code not in exits:
        raise SystemExit(f"{command} exited {code}")
    return time.perf_counter() - start, peak / 1e6


def build(cold=True, **options):
    if cold:
        shutil.rmtree("cache", ignore_errors=True)
    return timed([*CVREPORT, "build", "spec.yaml", "--out", "out"], **options)


def rival(name, n_jobs, **options):
    python = os.environ.get("RIVAL_PYTHON", sys.executable) if name == "skore" else sys.executable
    script = "shared_jobs.py" if JOBS[name].script else "rival.py"
    seconds, peak = timed([python, HERE / script, name, "data.csv", str(n_jobs)], **options)
    return seconds + json.loads(Path("rival.json").read_text())["unsampled"], peak


def largest_difference():
    folds, differences = pd.read_csv("out/folds.csv"), []
    for key, by_metric in json.loads(Path("rival.json").read_text())["scores"].items():
        model, strategy = key.split()
        for metric, theirs in by_metric.items():
            is_it = (
                (folds["model"] == model)
                & (folds["strategy"] == strategy)
                & (folds["metric"] == metric)
            )
            ours = folds.loc[is_it, "test"].to_numpy()[: len(theirs)]
            differences += list(np.abs(ours - theirs) / np.maximum(1, np.abs(theirs)))
    return np.nanmax(differences)


def chosen_by_us():
    return [
        each["params"]
        for each in json.loads(Path("out/results.json").read_text())["results"][0]["tuning"]
    ]


def line(title, against, ours, theirs, target, *rest):
    cells = [
        title,
        against,
        f"{ours:.2f}",
        f"{theirs:.2f}",
        f"**{theirs / ours:.1f}x**",
        f"{target:g}x",
        *rest,
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def race(name):
    job = JOBS[name]
    make_table(job.table).to_csv("data.csv", index=False)
    spec = {key: getattr(job, key) for key in ("models", "strategies", "metrics", "diagnostics")}
    Path("spec.yaml").write_text(
        yaml.safe_dump({"dataset": {"path": "data.csv", "target": "y"}, **spec, **job.keys})
    )
    # A search may have the cores, or its outer loop may: that is -2.
    is_nested = job.script == "GridSearchCV"
    trial = {n_jobs: rival(name, n_jobs)[0] for n_jobs in ((2, -2) if is_nested else (1, 2))}
    best = min(trial, key=trial.get)
    ours, theirs = [build()[0]], [trial[best]]
    for _ in range(RUNS - 1):
        ours.append(build()[0])
        theirs.append(rival(name, best)[0])
    difference = largest_difference()
    if is_nested and chosen_by_us() != json.loads(Path("rival.json").read_text())["chosen"]:
        raise SystemExit(f"{name}: other parameters were chosen")
    if not difference < job.tolerance:
        raise SystemExit(f"{name}: the scores differ by {difference}")
    serial = build(cold=False)[0]
    memory = ""
    if name in WATCHED:
        memory = (
            f"{build(watch_memory=True)[1]:,.0f} / {rival(name, best, watch_memory=True)[1]:,.0f}"
        )
    against = f"{job.rival}, `n_jobs={abs(best)}`" + " †" * bool(job.sampled_splits)
    line(
        job.title,
        against,
        *map(statistics.median, (ours, theirs)),
        job.target_ratio,
        f"{serial:.1f}",
        memory,
        f"{difference:.0e}",
    )


def rebuild():
    spec = yaml.safe_load((HERE.parent / "specs/churn.yaml").read_text())
    spec["dataset"]["path"] = str(HERE.parent / "specs/data/churn.csv")
    changes = {
        "a new metric": {"metrics": ["roc_auc", "brier", "recall"]},
        "a new threshold": {"decision": spec["decision"] | {"capacity": 0.2}},
        "a new segment": {"segments": ["voice_mail_plan", "total_day_minutes"]},
        "a new gate": {"gates": {"roc_auc": {"at_least": 0.8}}},
    }
    times = {name: [] for name in ("first", *changes)}
    for _ in range(RUNS):
        for name, each in times.items():
            Path("spec.yaml").write_text(yaml.safe_dump(spec | changes.get(name, {})))
            each.append(build(cold=name == "first")[0])
    for name in changes:
        medians = (statistics.median(times[each]) for each in (name, "first"))
        line(f"The churn example with {name}", "the first build", *medians, 4, "", "", "")


def start_up():
    typo = (HERE.parent / "specs/churn.yaml").read_text().replace("new_rows", "new_row")
    Path("typo.yaml").write_text(
        typo.replace("data/churn.csv", str(HERE.parent / "specs/data/churn.csv"))
    )

    def median(command, exits=(0,)):
        return statistics.median(timed(command, exits)[0] for _ in range(3 * RUNS))

    importing = median([sys.executable, "-c", "import sklearn.ensemble"])
    for title, arguments in (
        ("`--help`", ["--help"]),
        ("A spec with a typo", ["build", "typo.yaml"]),
    ):
        line(
            title,
            "`import sklearn.ensemble`",
            median([*CVREPORT, *arguments], (0, 2)),
            importing,
            2,
            "",
            "",
            "",
        )


if __name__ == "__main__":
    compileall.compile_dir(HERE.parent / "cvreport", quiet=1)
    others = {"rebuild": rebuild, "start": start_up}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["CVREPORT_CACHE"] = str(Path(folder, "cache"))
        print(
            "| Job | Against | Ours, s | Theirs, s | Ratio | Target | Cached, s | Peak MB, ours "
            "/ theirs | "
            "Scores differ by |"
        )
        print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
        for name in sys.argv[1:] or [*JOBS, *others]:
            others[name]() if name in others else race(name)
