import sys
import threading
from types import SimpleNamespace

import pytest

from cvreport.fitting import display
from cvreport.fitting.progress import Listener, Tracker


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    for module in ("progress", "display"):
        monkeypatch.setattr(f"cvreport.fitting.{module}.time", clock)
    return clock


def get_stuck(listener, clock):
    """Of four fits the first takes 20 s, and the second never ends."""
    tracker = Tracker(listener, [("[/slow]", False)] * 4, [1.0] * 4)
    with tracker.running(cached=0):
        clock.now = 20
        tracker.finished(0, 20)
        for clock.now in (20, 36, 80):
            tracker.tick([1])


def test_lines_name_a_slow_model_and_drop_an_overdue_forecast(clock, capsys):
    get_stuck(display.Lines(), clock)
    assert capsys.readouterr().err.splitlines()[-3:] == [
        "1 of 4 done, about 60 s left.",
        "1 of 4 done, about 44 s left, a fit of `[/slow]` has run for 16 s.",
        "1 of 4 done, a fit of `[/slow]` has run for 60 s.",
    ]


def test_the_bar_names_a_slow_model(clock, capsys, monkeypatch):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "80"}.items():
        monkeypatch.setenv(name, value)
    get_stuck(display.Bar(), clock)
    assert "1 of 4 done, a fit of `[/slow]` has run for 60 s" in capsys.readouterr().err


def test_a_fit_in_this_process_is_named_too(monkeypatch):
    monkeypatch.setattr("cvreport.fitting.progress.TICK_SECONDS", 0.01)
    listener, named = Listener(), threading.Event()
    listener.waiting_for = lambda model, _: model == "slow" and named.set()
    tracker = Tracker(listener, [("slow", False)], [1.0])
    with tracker.ticking():
        tracker.tick([0])
        assert named.wait(30)


def test_a_notebook_gets_one_output_that_ends_empty(clock, monkeypatch):
    outputs = []

    def new_output(data, **_):
        outputs.append(versions := [data])
        return SimpleNamespace(update=lambda data, raw: versions.append(data))

    shell = SimpleNamespace(kernel=object())
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=new_output))
    get_stuck(display.listener_for_python(), clock)
    ((*_, last_bar, end),) = outputs
    assert '<progress value="1" max="4">' in last_bar["text/html"] and end == {"text/plain": ""}


def test_python_is_silent_in_a_script_and_shows_a_bar_at_a_prompt(monkeypatch):
    monkeypatch.setattr(sys, "stderr", SimpleNamespace(isatty=lambda: True))
    assert type(display.listener_for_python()) is Listener
    monkeypatch.setattr(sys, "ps1", ">>> ", raising=False)
    assert type(display.listener_for_python()) is display.Bar


def test_the_forecast_allows_for_time_outside_the_jobs(clock):
    """Each job takes 0.01 s, and its answer a second to store."""
    listener, heard = Listener(), []
    listener.advanced = lambda done, left: heard.append(left)
    tracker = Tracker(listener, [("quick", False)] * 1000, [1.0] * 1000)
    for clock.now in range(1, 11):
        tracker.finished(clock.now - 1, 0.01)
    assert heard[-1] == pytest.approx(990)
