import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from extremes import AWKWARD, awkward_names, many_splits
from helpers import ROOT, cli, draft_of, mixed_table, run, saved_results, slow, write_spec
from markdown_it import MarkdownIt
from reading import assert_reads_well

from cvreport.report.folder import check_folder

SCHEMA = json.loads((ROOT / "docs/results.schema.json").read_text())


def assert_matches_snapshot(written, stored):
    text = re.sub(r"(?m)^(Versions:|Run on) .*", r"\1 …", written.read_text("utf-8"))
    text = re.sub(r"The analysis used cvreport .*", "The analysis used …", text)
    if os.environ.get("UPDATE_SNAPSHOTS"):
        stored.write_text(text, "utf-8")
    assert text.splitlines() == stored.read_text("utf-8").splitlines()


def markdown_page(folder):
    text = Path(folder, "report.md").read_text("utf-8")
    return BeautifulSoup(
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text), "html.parser"
    )


@pytest.mark.parametrize(
    "example", ["churn", "gapminder", "penguins30", *slow("chicago", "penguins", "retail")]
)
def test_every_example_builds(example, all_cores):
    done = cli("build", ROOT / f"specs/{example}.yaml", fresh=example == "penguins30")
    folder = Path("reports", example)
    results, page = saved_results(folder), (folder / "report.html").read_text("utf-8")
    jsonschema.validate(results, SCHEMA)
    if (released := ROOT / f"tests/released/{example}-folds.csv.gz").exists():
        folds = pd.read_csv(folder / "folds.csv"), pd.read_csv(released)
        pd.testing.assert_frame_equal(*folds, rtol=1e-6, atol=1e-6)
    assert results["verdict"]["low"] < results["verdict"]["estimate"] < results["verdict"]["high"]
    assert_matches_snapshot(folder / "report.md", ROOT / f"tests/report/snapshots/{example}.md")
    assert "(likely between " in done.stdout and len(page.encode()) < 500_000
    assert (
        not re.search(r"<script|(src|href)=\"(?!data:|#)|\bnan\b|Afghanistan", page)
        and str(ROOT) not in page
    )
    assert_reads_well(folder)
    check_folder(folder, [f"figures/{each.name}" for each in folder.glob("figures/*")], [])
    markdown = markdown_page(folder)
    assert all((folder / image["src"]).is_file() for image in markdown.find_all("img"))
    assert len(markdown.find_all("table")) == page.count("<table")
    assert len([pre for pre in markdown.find_all("pre") if "'#' test" in pre.text]) == len(
        results["strategies"]
    )


def test_the_stored_version_1_file_fits_the_schema():
    stored = json.loads((ROOT / "tests/verdict/results-v1.json").read_text())
    assert jsonschema.Draft202012Validator(SCHEMA).is_valid(stored)


def test_users_text_stays_text_everywhere():
    result = awkward_names()
    result.save("out", email=True, junit=True, predictions=True)
    page = BeautifulSoup(Path("out/report.html").read_text("utf-8"), "html.parser")
    for shown in (page, markdown_page("out")):
        cells = {cell.text.strip() for cell in shown.find_all(["th", "td"])}
        assert set(AWKWARD) <= cells and shown.h1.text == " ".join(AWKWARD)
        assert not shown.find_all(["script", "em"])
        assert all(link["href"].startswith("#") for link in shown.find_all("a"))
    for figure in ("verdict", "learning"):
        assert set(AWKWARD) <= set(
            ElementTree.parse(f"out/figures/{figure}.svg").getroot().itertext()
        )
    for name in ("folds", "predictions"):
        models = set(pd.read_csv(f"out/{name}.csv")["model"])
        assert models == {"baseline", "'=SUM(A1)", *AWKWARD} - {"=SUM(A1)"}
    assert ElementTree.parse("out/junit.xml").find("testsuite").get("name") == " ".join(AWKWARD)
    assert list(Path().iterdir()) == [Path("out")]


def test_control_characters_cannot_steer_the_terminal_or_the_mail_header():
    spec = write_spec(mixed_table(), title="[red]A\x1b[2J\r\nBcc: someone")
    assert "[red]A [2J Bcc: someone" in cli("build", spec, "--email").stdout
    assert draft_of("reports/spec")["Bcc"] is None


def test_the_mail_draft_parses_back_whole():
    page = run(mixed_table(), title="Départs").save("out", email=True)
    message = draft_of("out")
    assert message["Subject"].startswith("Départs: Quote ROC AUC 0.") and message["X-Unsent"] == "1"
    assert "Quote ROC AUC" in message.get_body(("plain",)).get_content()
    body = message.get_body(("html",)).get_content()
    images = {
        part["Content-ID"].strip("<>"): part.get_content()
        for part in message.walk()
        if part["Content-ID"]
    }
    assert re.findall(r'src="cid:([^"]+)"', body) == list(images) and images
    assert all(image.startswith(b"\x89PNG") for image in images.values())
    assert len(body) < 90_000 and not re.search(r"<svg|<style|data:|var\(|flex", body)
    (attachment,) = message.iter_attachments()
    assert attachment.get_payload(decode=True) == page.read_bytes()
    assert not any(part.defects for part in message.walk())


def test_two_runs_differ_only_in_their_stamp():
    spec = write_spec(mixed_table(), ["logistic", "tree"], ["kfold", "holdout"], diagnostics=True)
    cli("build", spec, "--out", "a", "--jobs", 1)
    cli("build", spec, "--out", "b", "--jobs", 2)
    for name, stamp in (
        ("report.html", r'<footer id="run">.*'),
        ("results.json", r'"run": \{[^}]*\}'),
        ("folds.csv", "^$"),
    ):
        first, second = (
            re.sub(stamp, "", Path(folder, name).read_text("utf-8")) for folder in "ab"
        )
        assert first == second


@pytest.mark.slow
def test_the_page_stays_small_with_100_000_splits():
    result = many_splits()
    assert result.save("out").stat().st_size < 200_000
    assert pd.read_csv("out/folds.csv", usecols=["split"])["split"].max() == 50_000
    saved = pd.read_csv(result.save("out", all_folds=True).with_name("folds.csv"))
    assert saved["split"].max() == 101_025
    pd.testing.assert_frame_equal(saved, result.folds, check_dtype=False)


def test_the_diagram_shows_the_real_splits():
    strategy = {"type": "blocked_time_series", "window": 40, "gap": 20, "test_size": 20, "step": 40}
    run(mixed_table(), strategies=[strategy]).save("out")
    lines = re.findall(r"^\d \|(.*)\|$", Path("out/report.md").read_text("utf-8"), re.M)
    assert lines[:2] == [
        "-" * 20 + "~" * 10 + "#" * 10 + " " * 20,
        " " * 20 + "-" * 20 + "~" * 10 + "#" * 10,
    ]


def test_no_group_name_or_folder_reaches_any_file():
    table = mixed_table().assign(g=[f"Patient{n}" for n in np.arange(120) % 12])
    spec = write_spec(
        table,
        strategies="leave_one_group_out",
        dataset={"group": "g", "path": str(Path("data.csv").absolute())},
    )
    cli("build", Path(spec).absolute(), "--junit")
    for path in Path("reports").rglob("*.*"):
        assert not re.search(f"Patient|{re.escape(Path.cwd().name)}", path.read_text("utf-8"))


def test_running_from_python_writes_nothing_and_displays_in_a_notebook():
    result = run(mixed_table())
    assert "Quote ROC AUC" in BeautifulSoup(result._repr_html_(), "html.parser").iframe["srcdoc"]
    assert not list(Path().iterdir())


@pytest.mark.parametrize("strategy", ["stratified_kfold", "leave_one_out"])
def test_the_method_says_when_the_baseline_is_shown_at_chance(strategy):
    method = str(run(mixed_table(), strategies=strategy).report.sections[-1])
    assert ("shown at chance" in method) == (strategy == "leave_one_out")
