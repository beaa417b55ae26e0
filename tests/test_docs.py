"""Every spec, command and program in the manual runs."""

import json
import os
import re
import runpy
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import ROOT, cli, scores_of, slow

import cvreport
from cvreport.metrics.metric import Prediction
from cvreport.scaffold.examples import copy_example
from cvreport.verdict.assessment import FINDING_CODES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
DASK_PAGE = ROOT / "docs/speed.md"


def shell(script):
    """Commands of ours that need no shell run in a fork, which is quicker."""
    lines = script.splitlines()
    if not all(line.startswith("cvreport ") for line in lines):
        bash(script)
        return
    for line in lines:
        if re.fullmatch(r"[\w ./-]+(#.*)?", line):
            cli(*shlex.split(line, comments=True)[1:])
        else:
            bash(line)


def bash(script):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        script = script.replace("8786", str(probe.getsockname()[1]))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"}
    process = subprocess.Popen(["bash", "-ec", script], env=variables, start_new_session=True)
    try:
        assert process.wait(200) == 0, script
    finally:
        if "&\n" in script:
            os.killpg(process.pid, signal.SIGKILL)


def run_yaml(text):
    document = yaml.safe_load(text)
    if "dataset" in document:
        Path("doc.yaml").write_text(text)
        assert cvreport.run("doc.yaml").ok, text
        return
    job = document.get("jobs", document)["validate"]
    commands = job.get("script") or [step["run"] for step in job["steps"] if "run" in step]
    # The page's own earlier example has written what these would fetch.
    shell("\n".join(line for line in commands if not line.startswith(("pip ", "gh ", "curl "))))
    assert json.loads(Path("reports/churn/results.json").read_text())["against"]
    assert all(Path(path).exists() for path in re.findall(r"reports/[\w/.]+", text))


@pytest.mark.parametrize(
    "page",
    [
        *(p for p in PAGES if re.search("```(sh|yaml)", p.read_text("utf-8")) and p != DASK_PAGE),
        *slow(DASK_PAGE),
    ],
    ids=lambda p: p.name,
)
def test_the_examples_on_a_page_run(page):
    for example in ("churn", "chicago", "gapminder", "houses", "artworks"):
        copy_example(example, Path(f"shipped-{example}.yaml"))
    if page.name not in (
        "README.md",
        "ci.md",
        "later.md",
        "decisions.md",
    ):  # whose gates need every row
        rows = Path("data/churn.csv").read_text().splitlines(keepends=True)
        Path("data/churn.csv").write_text("".join(rows[:1301]))
    quick = {
        "dataset": {"path": "data/churn.csv", "target": "churn"},
        "models": "logistic",
        "strategies": "kfold",
        "diagnostics": False,
    }
    Path("churn.yaml").write_text(yaml.safe_dump(quick))
    for language, text in re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.S):
        if language == "yaml":
            run_yaml(text)
        elif language == "sh" and "venv" not in text:  # installing is left to .ci/run
            shell(text)
        elif module := re.match(r"# (\w+\.py)", text):
            Path(module[1]).write_text(text)
        elif language == "python" and page.name == "README.md":  # with nothing imported yet
            subprocess.run([sys.executable, "-c", text], check=True)
        elif language == "python":
            exec(text, {})


@pytest.mark.parametrize(
    ("file", "maker"), [("spec.md", "spec_reference"), ("results.schema.json", "results_schema")]
)
def test_what_is_made_from_the_code_is_current(file, maker):
    generated = runpy.run_path(str(ROOT / "docs/generate.py"))[maker]()
    assert (ROOT / "docs" / file).read_text("utf-8") == generated


def test_every_finding_is_documented():
    assert set(
        re.findall(r"^\| `([\w-]+)`", (ROOT / "docs/findings.md").read_text("utf-8"), re.M)
    ) == set(FINDING_CODES)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_analysis_in_the_architecture_works_on_given_predictions():
    module = {}
    exec(
        re.search(r"```py\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.S)[1], module
    )
    y = np.arange(20.0)
    scores = scores_of(y, {"mine": Prediction(y + np.repeat([1, 2], 10))})
    analysis = module["ANALYSIS"]
    assert analysis.of(scores).by_half == [1, 4]
    assert len(analysis.blocks(scores, analysis.of(scores))) == 1
