"""Putting a report in its folder: all of it or none, and over nothing but its own files."""

import contextlib
import re
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from cvreport.errors import Problem, Refused

ALWAYS_WRITTEN = ("report.html", "report.md", "results.json", "folds.csv")
_FIGURES = r"verdict|strategies|variance|learning|roc|calibration|residuals|(folds|periods)-\d+"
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
_ABANDONED_SECONDS = 3600


def _is_ours(folder: Path, name: str, inputs: Collection[Path]) -> bool:
    path = folder / name
    mark = next((mark for pattern, mark in _MARKS.items() if re.fullmatch(pattern, name)), None)
    if (
        mark is None
        or not path.is_file()
        or any(each.exists() and path.samefile(each) for each in inputs)
    ):
        return False
    with path.open("rb") as file:
        start = file.read(1000)
        file.seek(max(0, path.stat().st_size - 100))
        return mark in start or mark in file.read()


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
        tempfile.TemporaryFile(dir=nearest).close()
        taken = [n for n in names if (folder / n).exists() and not _is_ours(folder, n, inputs)]
    if taken:
        message = (
            "the report would replace this, and did not write it. Move it, or choose another --out."
        )
        raise Refused(*(Problem(message, where=str(folder / name)) for name in taken))


def publish(folder: Path, files: Mapping[str, Iterable[bytes]], inputs: Collection[Path]) -> None:
    check_folder(folder, files, inputs)
    is_new = not folder.exists()
    with refusing_on_failure(folder):
        folder.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=_DRAFT, dir=folder))
        try:
            for number, pieces in enumerate(files.values()):
                with (draft / str(number)).open("wb") as file:
                    file.writelines(pieces)
            (folder / "figures").mkdir(exist_ok=True)
            present = [
                p.relative_to(folder).as_posix()
                for p in (*folder.iterdir(), *folder.glob("figures/*"))
            ]
            outdated = [
                name for name in present if name not in files and _is_ours(folder, name, inputs)
            ]
            with _uninterrupted():
                for number, name in enumerate(files):
                    (draft / str(number)).replace(folder / name)
                for name in outdated:
                    (folder / name).unlink(missing_ok=True)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            if is_new and not any(folder.iterdir()):
                folder.rmdir()
        for left in folder.glob(f"{_DRAFT}*"):  # by a build that was killed
            with contextlib.suppress(OSError):
                if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(left)


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """The renames take a millisecond, and stopping among them would mix two reports."""
    stops = (
        (signal.SIGINT, signal.SIGTERM)
        if threading.current_thread() is threading.main_thread()
        else ()
    )
    held: list[int] = []
    handlers = {each: signal.signal(each, lambda number, _: held.append(number)) for each in stops}
    try:
        yield
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        for number in held:
            signal.raise_signal(number)
