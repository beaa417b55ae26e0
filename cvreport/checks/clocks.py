"""The columns that may tell the time, and those that name a customer, a store or a patient."""

import math
import re

import numpy as np
import pandas as pd

from cvreport.arrays import Array
from cvreport.checks.probe import Probe
from cvreport.data.identifiers import named_like_id
from cvreport.data.table import is_date, is_text, is_whole

_FEWEST_STEPS = 8
_FULL_PANEL = 0.8  # of all pairs of an entity and a time
_CALENDAR = re.compile(r"year|yr|month|mnth|week|day|hour|quarter|period|wave|date", re.I)
_DURATION = re.compile(r"time|(year|month|week|day|hour)s", re.I)
_RUNS_ON = re.compile(r"(^|[\W_])(year|yr|period|wave|timestamp|date|epoch)$", re.I)
_AGE = re.compile(r"(^|[\W_])(age|tenure|years|months|weeks|days)($|[\W_])", re.I)
_FULL_CYCLES = {"day": 7, "month": 12, "mnth": 12, "quarter": 4, "hour": 24}
_BIRTH = re.compile(r"birth|born|^dob$|built", re.I)
_STUDIED = "subj|subject|patient|person|participant|student|speaker|individual|animal"
_ENTITY = (
    rf"({_STUDIED}|customer|client|user|account|household|family|school|firm|company|country|"
    r"store|site|device|player|cluster) ?(id|no|nr|num|number|name|code)?"
)
_AMOUNT = {"at", "in", "of", "per", "since", "to", "with", "n", "num"}  # as in `years_at_company`


def named_like_entity(name: str, column: pd.Series) -> bool:
    """By whole words. Numbers must end on the word, since `household_income` is an amount."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    if is_text(column):
        return named_like_id(name) or bool(re.search(rf"\b{_ENTITY}s?\b", " ".join(words)))
    ends_on_it = re.search(rf"\b{_ENTITY}$", " ".join(words))
    return named_like_id(name) or bool(ends_on_it and _AMOUNT.isdisjoint(words[:-1]))


def named_like_time(name: str) -> bool:
    return bool(_CALENDAR.fullmatch(name) or named_like_duration(name) or _RUNS_ON.search(name))


def named_like_duration(name: str) -> bool:
    return bool(_DURATION.fullmatch(name))


def named_like_age(name: str) -> bool:
    """Such a number grows as time passes."""
    return bool(_AGE.search(name))


def has_times_to_come(name: str, levels: int) -> bool:
    """Whether a category will gain levels as time passes. After all twelve months, it will not."""
    return named_like_time(name) and levels < _FULL_CYCLES.get(name.lower(), math.inf)


def time_columns(probe: Probe) -> list[str]:
    """Dates, then numbers named like a time.

    The name must say so, since trees do badly beyond the range of any number, time or not.
    """
    frame = probe.table.frame
    names = [name for name in frame if name not in probe.table.roles and not _BIRTH.search(name)]
    dates = [name for name in names if is_date(frame[name])]
    numbers = [n for n in names if frame[n].dtype.kind == "f" and _counts_time(probe, n)]
    some = frame[dates + numbers].take(probe.sample())
    return [
        name
        for name, column in some.items()
        if column.count() > 0.8 * len(column) and column.nunique() >= _FEWEST_STEPS
    ]


def _counts_time(probe: Probe, name: str) -> bool:
    column = probe.table.frame[name]
    if _RUNS_ON.search(name) and is_whole(column):
        return True
    if not named_like_time(name):
        return False
    if not column.is_monotonic_increasing:
        return not named_like_duration(name) and panel_entity(probe, name) is not None
    # A file may be sorted by a duration too, but only a clock ticks evenly.
    times, counts = np.unique(column.to_numpy()[:100_000], return_counts=True)
    return not named_like_duration(name) or (_mostly_one(np.diff(times)) and _mostly_one(counts))


def _mostly_one(values: Array) -> bool:
    return len(values) > 0 and np.isclose(values, np.median(values), 0.05, 0).mean() > 0.9


def panel_entity(probe: Probe, time: str) -> str | None:
    """A column that has one row for nearly every pair of its values and these times."""
    table, frame = probe.table, probe.table.frame
    times = frame[time].nunique()
    some = frame.take(probe.sample())
    for name in frame:
        may_name = is_text(frame[name]) or named_like_entity(name, frame[name])
        may_name &= not named_like_time(name)
        if (
            not may_name
            or name in (time, table.target)
            or some[name].nunique() * times > 2 * len(table)
        ):
            continue
        is_full = _FULL_PANEL <= len(table) / max(frame[name].nunique() * times, 1) <= 1
        if is_full and len(table) > times and not frame.duplicated([name, time]).any():
            return str(name)
    return None


def is_study_subject(name: str) -> bool:
    """Whether it names someone who is studied for a while, so that the model is for others."""
    return bool(re.search(_STUDIED, name, re.I))
