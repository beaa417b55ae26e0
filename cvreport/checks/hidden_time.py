"""Undeclared dates, where shuffling lets a model train on the future."""

import itertools
import re

import numpy as np
import pandas as pd

from cvreport.checks.finding import Answer, Check, CouldNotCheck, Finding, accept_line, is_accepted
from cvreport.checks.probe import MOST_ROWS, Probe
from cvreport.data.table import Table, is_date, is_whole, renumbered
from cvreport.words import code, yaml_word

_WORSE = 1.4
_SERIAL = 0.6
_SAME_ORDER = 0.95  # as of a date and its year
_MOST_PROBES = 3
_FEWEST_STEPS = 8
_CALENDAR = re.compile(r"(year|yr|month|mnth|week|day|hour|quarter|period|wave|time|date)s?", re.I)
_RUNS_ON = re.compile(r"(^|[\W_])(year|yr|period|wave|timestamp|date|epoch)$", re.I)
_BIRTH = re.compile(r"birth|born|^dob$|built", re.I)


def named_like_time(name: str) -> bool:
    return bool(_CALENDAR.fullmatch(name) or _RUNS_ON.search(name))


def _counts_time(name: str, column: pd.Series) -> bool:
    if column.dtype.kind != "f":
        return False
    if _RUNS_ON.search(name) and is_whole(column):
        return True
    # `time` is as often a duration, so it must also run down the file.
    return named_like_time(name) and bool(column.is_monotonic_increasing)


def time_columns(table: Table) -> list[str]:
    """Dates, then whole numbers named like a time. Trees fail on any other order, leak or not."""
    frame = table.frame
    names = [name for name in frame if name != table.target and not _BIRTH.search(name)]
    dates = [name for name in names if is_date(frame[name])]
    numbers = [name for name in names if _counts_time(name, frame[name])]
    return [
        name
        for name in dates + numbers
        if frame[name].count() > 0.8 * len(frame) and frame[name].nunique() >= _FEWEST_STEPS
    ]


def _run(probe: Probe) -> Answer:
    if probe.table.ordered:
        return None
    columns = time_columns(probe.table)
    if probe.obstacle:
        return CouldNotCheck(probe.obstacle)
    if not columns:
        return list(filter(None, [_try(probe, None)])) if _looks_like_a_series(probe) else []
    accepted = [name for name in columns if is_accepted("hidden-time", [name], probe.accept)]
    still_open = [n for n in columns if not any(_same_order(probe, n, a) for a in accepted)]
    return [
        finding
        for some in (still_open, accepted)
        for finding in itertools.islice(
            filter(None, (_try(probe, n) for n in some[:_MOST_PROBES])), 1
        )
    ]


def _same_order(probe: Probe, first: str, second: str) -> bool:
    times = pd.DataFrame({name: probe.values(name, probe.sample()) for name in (first, second)})
    return bool(times.corr("spearman").iloc[0, -1] > _SAME_ORDER)


def _looks_like_a_series(probe: Probe) -> bool:
    """Whether neighbouring rows miss a straight-line fit alike, without being merely sorted."""
    table, rows = probe.table, np.arange(min(len(probe.table), MOST_ROWS))
    y = table.y[rows]
    if table.classes or table.groups is not None:
        return False
    if (np.diff(y) >= 0).all() or (np.diff(y) <= 0).all():
        return False
    matrix = probe.matrix(probe.numeric_features[: min(30, len(rows) // 10)], rows)
    misses = y - y.mean() - matrix @ np.linalg.lstsq(matrix, y - y.mean())[0]
    return bool(misses[1:] @ misses[:-1] > _SERIAL * misses @ misses)


def _try(probe: Probe, name: str | None) -> Finding | None:
    """Without a name, the order of the file."""
    rows = probe.sample()
    times = probe.values(name, rows) if name else rows.astype(float)
    order = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
    rows, steps = rows[order], renumbered(times[order])
    edges = np.unique(np.searchsorted(steps, steps[len(steps) * np.arange(1, 4) // 4]))
    edges = np.append(edges[edges > 0], len(rows))
    if len(edges) < 2:
        return None
    forward, shuffled, generator = [], [], probe.generator()
    together = probe.table.kept_together
    units = np.arange(len(rows)) if together is None else renumbered(together[rows])
    for start, stop in itertools.pairwise(edges):
        # Both train on as many rows, and are tested on the same ones: half of the next period.
        is_tested = np.zeros(len(rows), dtype=bool)
        chosen = (generator.random(int(units.max()) + 1) < 0.5)[units]
        is_tested[start:stop] = chosen[start:stop]
        allowed = np.flatnonzero(~is_tested if together is None else ~chosen)
        past = allowed[allowed < start]
        if len(past) and is_tested.any():
            forward.append((past, np.flatnonzero(is_tested)))
            shuffled.append(
                (generator.permutation(allowed)[: len(past)], np.flatnonzero(is_tested))
            )
    if not forward:
        return None
    ahead, mixed = probe.trial(rows, forward), probe.trial(rows, shuffled)
    if not ahead.worse_than(mixed, np.arange(len(ahead.truth)), _WORSE) or mixed.unexplained > 1:
        return None
    scores = (
        f"A quick probe model scores {mixed.words()} on shuffled rows, and {ahead.words()} when it "
        "must predict later rows from earlier ones."
    )
    if name is None:
        remedy = (
            "If the file is in time order, list `time_series_split`; if it is sorted by group, "
            f"declare `group`. If neither, add {accept_line('hidden-time')}."
        )
        seen = f"Neighbouring rows are alike, as in a series. {scores}"
        return Finding("warning", seen, remedy, effect="flatters")
    return Finding(
        "critical" if is_date(probe.table.frame[name]) else "warning",
        f"Rows are ordered in time by {code(name)}. {scores}",
        f"If the model will predict the future, add {code('time: ' + yaml_word(name))} under "
        f"`dataset`. If not, add {accept_line('hidden-time', name)}.",
        (name,),
        "flatters",
        {"time": name},
    )


HIDDEN_TIME = Check(
    "hidden-time", "No date or file order that was tried flatters a probe model", _run
)
