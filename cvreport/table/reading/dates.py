"""Dates as people and spreadsheets write them, rewritten to ISO 8601 for pandas to parse."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from cvreport.arrays import Array
from cvreport.table.reading.cells import naive

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {"sept": 9} | {
    name[:letters]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for letters in (3, None)
}
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:\d\d)?)?", re.A
)
_CLOCK = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?)[:.](?P<rest>\d\d(?:[:.]\d\d)?)(?P<fraction>[.,]\d+)?"
    r" ?(?P<half>[ap]m)? ?(?:Z|UTC|GMT)?(?P<zone>[-+]\d\d(?::?\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _NAME, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>[a-z]{3,9})\.?", r"\d{4}|\d\d"
_EITHER_WAY = rf"(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<year>{_YEAR})"
_DAYS = [
    re.compile(_WEEKDAY + form + _CLOCK, re.I | re.A)
    for form in (
        _EITHER_WAY,
        r"(?P<year>[12]\d{3}|9999)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        rf"{_DAY}\.?[-/ ]?{_NAME},?[-/ ]?(?P<year>{_YEAR})",
        rf"{_NAME}[-/ ]{_DAY},?[-/ ](?P<year>{_YEAR})",
    )
]
_PERIODS = [
    re.compile(form.replace("YEAR", r"(?P<year>(?:1[6-9]|2[01])\d\d)"), re.I | re.A)
    for form in (
        r"YEAR(?:[-/]| ?M)(?P<month>\d\d?)",
        r"(?P<month>\d\d?)[-/]YEAR",
        rf"{_NAME}[-/ ]?YEAR",
        rf"{_NAME}-(?P<year>\d\d)",
        rf"YEAR[-/ ]{_NAME}",
        r"YEAR[-/ ]?Q(?P<quarter>[1-4])",
        r"Q(?P<quarter>[1-4])[-/ ]?YEAR",
        r"YEAR[- ]?W(?P<week>\d\d?)",
    )
]
TIME_OF_DAY = re.compile(r"([01]?\d|2[0-4])(:[0-5]\d(:[0-5]\d(\.\d+)?)?|(\.[0-5]\d){2})( ?[AP]M)?")


@dataclass(frozen=True)
class DateFormat:
    day_first: bool = True
    pattern: str | None = None  # the user's strptime format, which goes first

    def read(self, texts: list[str]) -> Array:
        """NaT where a text is no date."""
        iso = [text if _ISO.fullmatch(text) else self._iso(text) for text in texts]
        stamps = _parse(iso, "ISO8601")
        if not self.pattern:
            return stamps
        given = _parse(texts, self.pattern)
        return np.where(np.isnat(given), stamps, given)

    def _iso(self, text: str) -> str:
        if not (parts := _parts(text)):
            return ""
        year, day, month = int(parts["year"]), parts.get("day", "1"), parts.get("month", "1")
        if len(parts["year"]) == 2:
            year += 2000 if year < 69 else 1900  # as strptime does
        if "mark" in parts and not self.day_first:
            day, month = month, day
        if "week" in parts:
            with suppress(ValueError):
                return str(date.fromisocalendar(year, int(parts["week"]), 1))
            return ""
        number = int(month) if month.isdigit() else _MONTHS.get(month.lower(), 0)
        if "quarter" in parts:
            number = 3 * int(parts["quarter"]) - 2
        return f"{year:04}-{number:02}-{int(day):02}{_clock(parts)}"


def looks_like_date(text: str) -> bool:
    return bool(_parts(text))


def is_period(text: str) -> bool:
    return any(form.fullmatch(text) for form in _PERIODS)


def order_mark(text: str) -> str | None:
    """The separator of a date whose day and month could stand either way round."""
    return match["mark"] if (match := _DAYS[0].fullmatch(text)) else None


def _parts(text: str) -> dict[str, str]:
    for form in _DAYS + _PERIODS:
        if match := form.fullmatch(text):
            parts = match.groupdict("")
            is_version = parts.get("mark") == "." and len(parts["year"]) == 2 and len(text) < 8
            return {} if is_version else parts
    return {}


def _clock(parts: dict[str, str]) -> str:
    if not parts.get("hour"):
        return ""
    hour = int(parts["hour"])
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    rest = parts["rest"].replace(".", ":") + parts["fraction"].replace(",", ".")
    return f"T{hour:02}:{rest}{parts['zone']}"


def _parse(texts: list[str], pattern: str) -> Array:
    return naive(pd.to_datetime(texts, format=pattern, errors="coerce", utc=True))
