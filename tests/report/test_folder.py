"""A folder holds one whole report, or the old one."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cvreport.errors import Refused
from cvreport.report.folder import publish

OUT = Path("out")
MARKS = {
    "figures/roc.svg": b"<dc:title>cvreport</dc:title>",
    "folds.csv": b"strategy,model,split,train_rows,",
    "report.md": b"(written by cvreport)",
}


def report(tag):
    return {name: mark + tag for name, mark in MARKS.items()}


def write(tag):
    publish(OUT, {name: [content] for name, content in report(tag).items()}, [])


def contents():
    paths = [path for path in OUT.rglob("*") if path != OUT / "figures"]
    return {p.relative_to(OUT).as_posix(): p.is_file() and p.read_bytes() for p in paths}


def before_each_rename(monkeypatch, action):
    real = Path.replace

    def replace(source, target):
        action(source, target)
        return real(source, target)

    monkeypatch.setattr(Path, "replace", replace)


def test_a_file_open_in_excel_leaves_the_old_report(monkeypatch):
    def excel(*paths):
        if OUT / "folds.csv" in paths:
            raise PermissionError(13, "The file is being used by another process")

    write(b"old")
    before_each_rename(monkeypatch, excel)
    with pytest.raises(Refused, match=r"folds\.csv: cannot replace this.*close it"):
        write(b"new")
    assert contents() == report(b"old")


@pytest.mark.parametrize("failing", range(2 * len(MARKS)))
def test_any_failed_rename_leaves_the_old_report(monkeypatch, failing):
    numbers = iter(range(100))

    def fail_once(*_):
        if next(numbers) == failing:
            raise OSError(5, "Input/output error")

    write(b"old")
    before_each_rename(monkeypatch, fail_once)
    with pytest.raises(Refused, match="unchanged"):
        write(b"new")
    assert contents() == report(b"old")


def test_a_report_that_cannot_be_put_back_is_not_called_unchanged(monkeypatch):
    def nothing_goes_in(source, _):
        if ".cvreport" in str(source):
            raise OSError(5, "Input/output error")

    write(b"old")
    before_each_rename(monkeypatch, nothing_goes_in)
    with pytest.raises(Refused, match="incomplete"):
        write(b"new")


def test_builds_with_slow_renames_do_not_mix(monkeypatch):
    turns = []

    def slow(*_):
        turns.append(threading.get_ident())
        time.sleep(0.02)

    before_each_rename(monkeypatch, slow)
    with ThreadPoolExecutor(3) as builds:
        list(builds.map(write, [b"a", b"b", b"c"]))
    assert turns == sorted(turns, key=turns.index)
    assert contents() in [report(b"a"), report(b"b"), report(b"c")]


def test_the_lock_of_a_killed_build_is_taken_over(monkeypatch):
    monkeypatch.setattr("cvreport.report.folder._ABANDONED_LOCK_SECONDS", 0)
    (OUT / ".cvreport-lock").mkdir(parents=True)
    write(b"new")
    assert contents() == report(b"new")


def test_files_are_drafted_in_a_folder_with_the_usual_rights(monkeypatch):
    modes = set()  # on Windows, files keep the rights of the folder where they were made
    before_each_rename(monkeypatch, lambda source, _: modes.add(source.parent.stat().st_mode))
    write(b"new")
    assert modes == {OUT.stat().st_mode}


def test_a_denied_folder_is_refused_at_the_first_try(monkeypatch):
    tries = []

    def denied(path, *_):
        tries.append(path)
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(os, "mkdir", denied)
    with pytest.raises(Refused, match="Access is denied"):
        write(b"new")
    assert len(tries) == 1
