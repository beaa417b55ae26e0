"""Progress as a person sees it."""

import html
import sys
import time
from typing import Any

from cvreport.fitting.progress import Listener
from cvreport.words import code, count, displayed

_LONG_SECONDS = 5
_SLOW_FIT_SECONDS = 10
_VERY_LONG_SECONDS = 60  # too long to wait for the first fits before saying so


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Lines(Listener):
    """Plain lines, for CI logs."""

    _every_seconds: float = 15

    def __init__(self) -> None:
        self._jobs, self._last_shown, self._has_forecast = 0, time.monotonic(), False
        self._slow = ""

    def notice(self, sentence: str) -> None:
        print(displayed(sentence), file=sys.stderr, flush=True)

    def started(self, jobs: int, cached: int, rough_seconds: float) -> None:
        self._jobs = jobs
        from_cache = f", with {cached:,} more from the cache" if cached else ""
        running = f"Running {count(jobs, 'job')}{from_cache}."
        self._announce(running if jobs or not cached else "Every fit is in the cache.")
        if rough_seconds > _VERY_LONG_SECONDS:
            self._announce(
                f"A rough guess is {_duration(rough_seconds)} of work, shared among the cores."
            )

    def waiting_for(self, model: str, seconds: float) -> None:
        if seconds > _SLOW_FIT_SECONDS:
            self._slow = f"a fit of {code(model)} has run for {_duration(seconds)}"

    def advanced(self, done: int, seconds_left: float | None) -> None:
        if not self._has_forecast and seconds_left is not None:
            self._has_forecast = True
            if seconds_left > _LONG_SECONDS:
                self._announce(f"This will take about {_duration(seconds_left)}.")
        if time.monotonic() - self._last_shown > self._every_seconds:
            self._last_shown = time.monotonic()
            left = "" if seconds_left is None else f"about {_duration(seconds_left)} left"
            parts = (f"{done:,} of {self._jobs:,} done", left, self._slow)
            self._show(done, ", ".join(filter(None, parts)))
        self._slow = ""

    def _announce(self, sentence: str) -> None:
        self.notice(sentence)

    def _show(self, done: int, status: str) -> None:
        self.notice(f"{status}.")


class Bar(Lines):
    """A progress bar, for a terminal."""

    _every_seconds = 0.1

    def started(self, jobs: int, cached: int, rough_seconds: float) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn

        super().started(jobs, cached, rough_seconds)
        # No refresh thread, because workers are forked while the bar is up.
        columns = (BarColumn(), TextColumn("{task.description}", markup=False))
        self._bar: Any = Progress(
            *columns, console=Console(stderr=True), auto_refresh=False, transient=True
        )
        self._task = self._bar.add_task("", total=jobs)
        self._bar.start()

    def _show(self, done: int, status: str) -> None:
        self._bar.update(self._task, completed=done, description=displayed(status), refresh=True)

    def ended(self) -> None:
        self._bar.stop()


class NotebookBar(Lines):
    """A progress bar in one output of a Jupyter cell, which is left empty at the end."""

    _every_seconds = 0.25

    def started(self, jobs: int, cached: int, rough_seconds: float) -> None:
        display = sys.modules["IPython.display"].display
        self._output = display({"text/plain": ""}, raw=True, display_id=True)
        super().started(jobs, cached, rough_seconds)

    def _announce(self, sentence: str) -> None:
        self._show(0, sentence)

    def _show(self, done: int, status: str) -> None:
        status = displayed(status)
        bar = f'<progress value="{done}" max="{self._jobs}"></progress> {html.escape(status)}'
        self._output.update({"text/plain": status, "text/html": bar}, raw=True)

    def ended(self) -> None:
        self._output.update({"text/plain": ""}, raw=True)


def listener() -> Listener:
    """Progress in the best form that this process can show."""
    if _is_notebook():
        return NotebookBar()
    return Bar() if _is_terminal() else Lines()


def listener_for_python() -> Listener:
    """Progress for a person at a notebook or a prompt, and silence for a script."""
    is_prompt = hasattr(sys, "ps1") or sys.flags.interactive
    return listener() if _is_notebook() or (is_prompt and _is_terminal()) else Listener()


def _is_notebook() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def _is_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()
