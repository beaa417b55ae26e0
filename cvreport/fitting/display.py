"""Progress as a person sees it."""

import sys
import time
from typing import Any

from cvreport.fitting.progress import Listener
from cvreport.words import count, displayed

_LINE_EVERY_SECONDS = 15
_LONG_SECONDS = 5
_VERY_LONG_SECONDS = 60  # too long to wait for the first fits before saying so


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Lines(Listener):
    """Plain lines, for CI logs."""

    def __init__(self) -> None:
        self._jobs, self._last_line, self._has_forecast = 0, time.monotonic(), False

    def notice(self, sentence: str) -> None:
        print(displayed(sentence), file=sys.stderr, flush=True)

    def started(self, jobs: int, cached: int, rough_seconds: float) -> None:
        self._jobs = jobs
        self.notice(
            f"Running {count(jobs, 'job')}"
            + f", with {cached:,} more from the cache" * bool(cached)
            + "."
        )
        if rough_seconds > _VERY_LONG_SECONDS:
            self.notice(
                f"A rough guess is {_duration(rough_seconds)} of work, shared among the cores."
            )

    def advanced(self, done: int, seconds_left: float | None) -> None:
        if not self._has_forecast and seconds_left is not None:
            self._has_forecast = True
            if seconds_left > _LONG_SECONDS:
                self.notice(f"This will take about {_duration(seconds_left)}.")
        self._show(done, "" if seconds_left is None else f", about {_duration(seconds_left)} left")

    def _show(self, done: int, left: str) -> None:
        if time.monotonic() - self._last_line > _LINE_EVERY_SECONDS:
            self._last_line = time.monotonic()
            self.notice(f"{done:,} of {self._jobs:,} done{left}.")


class Bar(Lines):
    """A progress bar, for a terminal."""

    def started(self, jobs: int, cached: int, rough_seconds: float) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress

        super().started(jobs, cached, rough_seconds)
        # No refresh thread, because workers are forked while the bar is up.
        columns = (BarColumn(), MofNCompleteColumn(), "{task.description}")
        self._bar: Any = Progress(
            *columns, console=Console(stderr=True), auto_refresh=False, transient=True
        )
        self._task = self._bar.add_task("", total=jobs)
        self._bar.start()

    def _show(self, done: int, left: str) -> None:
        if time.monotonic() - self._last_line > 0.1:
            self._last_line = time.monotonic()
            self._bar.update(self._task, completed=done, description=left[2:], refresh=True)

    def ended(self) -> None:
        self._bar.stop()


def listener() -> Listener:
    return Bar() if sys.stderr.isatty() else Lines()
