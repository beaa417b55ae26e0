"""Putting a report in its folder: all of it or none, and over nothing but its own files."""

import contextlib
import os
import re
import shutil
import signal
import stat
import threading
import time
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from cvreport.errors import Problem, Refused

ALWAYS_WRITTEN = ("report.html", "report.md", "results.json", "folds.csv")
_FIGURES = (
    r"verdict|strategies|variance|learning|roc|calibration|residuals|(folds|periods)-\d+|"
    r"gain|precision(-recall)?|net-benefit|importance|promise|forecasts|horizons|sites"
)
# A file is ours only if both its name and its first or last bytes say so.
_MARKS = {
    r"report\.html": b'<meta name="generator" content="cvreport">',
    r"report\.md": b"(written by cvreport)",
    r"report\.eml": b"X-Mailer: cvreport",
    r"results\.json": b'"generator": "cvreport"',
    r"folds\.csv": b"strategy,model,split,train_rows,",
    r"predictions\.csv": b"strategy,model,split,row,line,",
    r"junit\.xml": b'<testsuites name="cvreport"',
    rf"figures/({_FIGURES})\.svg": b"<dc:title>cvreport</dc:title>",
}
_DRAFT = ".cvreport-draft-"
_LOCK = ".cvreport-lock"
_ABANDONED_DRAFT_SECONDS, _ABANDONED_LOCK_SECONDS = 3600, 60


def _is_ours(folder: Path, name: str, inputs: Collection[Path]) -> bool | None:
    """None if it is not there, as when another build has just moved it."""
    path = folder / name
    mark = next((mark for pattern, mark in _MARKS.items() if re.fullmatch(pattern, name)), None)
    try:
        if (
            not stat.S_ISREG(path.stat().st_mode)
            or mark is None
            or any(each.exists() and path.samefile(each) for each in inputs)
        ):
            return False
        with path.open("rb") as file:
            start = file.read(1000)
            file.seek(max(0, file.seek(0, os.SEEK_END) - 100))
            return mark in start or mark in file.read()
    except FileNotFoundError:
        return None


@contextlib.contextmanager
def refusing_on_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"cannot write here: {error.strerror}. What was there is unchanged."
        raise Refused(Problem(message, where=str(path))) from None


def check_folder(folder: Path, names: Iterable[str], inputs: Collection[Path]) -> None:
    with refusing_on_failure(folder):
        nearest = next(
            each
            for each in (folder / "figures", folder, *folder.absolute().parents)
            if each.exists()
        )
        if not nearest.is_dir():
            raise Refused(
                Problem("this is a file, not a folder. Choose another --out.", where=str(nearest))
            )
        _new_draft(nearest).rmdir()
        taken = [name for name in names if _is_ours(folder, name, inputs) is False]
    if taken:
        message = (
            "the report would replace this, and did not write it. Move it, or choose another --out."
        )
        raise Refused(*(Problem(message, where=str(folder / name)) for name in taken))


def publish(folder: Path, files: Mapping[str, Iterable[bytes]], inputs: Collection[Path]) -> None:
    check_folder(folder, files, inputs)
    made = [each for each in (folder / "figures", folder) if not each.exists()]
    with refusing_on_failure(folder):
        draft = _new_draft(folder)
        try:
            for number, pieces in enumerate(files.values()):
                with (draft / str(number)).open("wb") as file:
                    file.writelines(pieces)
            _lock(folder)
            with _uninterrupted():
                _swap(folder, draft, list(files), inputs)
        except BaseException:
            shutil.rmtree(draft, ignore_errors=True)
            for each in made:
                with contextlib.suppress(OSError):
                    each.rmdir()
            raise
        for left in folder.glob(f"{_DRAFT}*"):  # by a build that was killed
            with contextlib.suppress(OSError):
                if time.time() - left.stat().st_mtime > _ABANDONED_DRAFT_SECONDS:
                    shutil.rmtree(left)


def _new_draft(folder: Path) -> Path:
    """Not by `tempfile`, which on Windows hides files from others and retries when denied."""
    draft = folder / f"{_DRAFT}{uuid.uuid4().hex[:12]}"
    draft.mkdir(parents=True)
    return draft


def _lock(folder: Path) -> None:
    """Wait for other builds. Making a folder is atomic everywhere, network drives included."""
    lock, seen, since = folder / _LOCK, None, 0.0
    while True:
        with contextlib.suppress(FileExistsError):
            lock.mkdir()
            return
        with contextlib.suppress(FileNotFoundError):
            if (changed := lock.lstat().st_mtime_ns) != seen:
                seen, since = changed, time.monotonic()
            elif time.monotonic() - since > _ABANDONED_LOCK_SECONDS:
                shutil.rmtree(lock)
        time.sleep(0.02)


def _swap(folder: Path, draft: Path, names: list[str], inputs: Collection[Path]) -> None:
    """Move the old report out and then the new one in, or undo it all. Releases the lock."""
    moved: list[tuple[Path, Path]] = []
    try:
        (folder / "figures").mkdir(exist_ok=True)
        present = [*folder.iterdir(), *folder.glob("figures/*")]
        old = [p for p in present if _is_ours(folder, p.relative_to(folder).as_posix(), inputs)]
        moves = [(path, draft / path.name) for path in old]
        moves += [(draft / str(number), folder / name) for number, name in enumerate(names)]
        for source, target in moves:
            os.utime(folder / _LOCK)  # tells other builds that this one is alive
            _move(source, target, named=source if source in old else target)
            moved.append((source, target))
    except BaseException:
        _undo(moved, folder)
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        shutil.rmtree(folder / _LOCK, ignore_errors=True)


def _move(source: Path, target: Path, named: Path) -> None:
    try:
        source.replace(target)
    except PermissionError as error:
        message = (
            f"cannot replace this: {error.strerror}. If a program such as Excel has it open, "
            "close it and build again. What was there is unchanged."
        )
        raise Refused(Problem(message, where=str(named))) from None


def _undo(moved: list[tuple[Path, Path]], folder: Path) -> None:
    try:
        for source, target in reversed(moved):
            target.replace(source)
    except OSError as error:
        message = (
            f"cannot finish the report or put the old one back: {error.strerror}. "
            "The report here is incomplete, so build it again."
        )
        raise Refused(Problem(message, where=str(folder))) from None


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """The renames take a millisecond, and stopping among them would leave half a report."""
    is_main = threading.current_thread() is threading.main_thread()
    stops = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    held: list[int] = []
    handlers = {
        each: signal.signal(each, lambda number, _: held.append(number))
        for each in stops
        if signal.getsignal(each) is not None  # a handler set from C could not be put back
    }
    try:
        yield
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        for number in held:
            signal.raise_signal(number)
