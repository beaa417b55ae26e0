"""Dates as people and spreadsheets write them, rewritten to ISO 8601 for pandas to parse."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import pandas as pd

from cvreport.arrays import Array, Floats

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
_COMPACT = re.compile(r"([12]\d{3})(\d\d)(\d\d)[T _-](\d\d):?(\d\d)(?::?(\d\d))?([.Z+-].*)?", re.A)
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
        stamps = np.full(len(texts), "NaT", "M8[us]")
        if self.pattern:
            stamps = naive(pd.to_datetime(texts, format=self.pattern, errors="coerce", utc=True))
        rest = np.flatnonzero(np.isnat(stamps))
        iso = [self._iso(texts[place]) for place in rest]
        stamps[rest] = naive(pd.to_datetime(iso, format="ISO8601", errors="coerce", utc=True))
        for place in np.flatnonzero(np.isnat(stamps[rest])):  # pandas 2 stops at the year 2262
            with suppress(ValueError):
                stamps[rest[place]] = datetime.fromisoformat(iso[place]).replace(tzinfo=None)
        return stamps

    def _iso(self, text: str) -> str:
        if _ISO.fullmatch(text):
            return text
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


def fit_year_first(texts: list[str]) -> bool:
    """Whether every one of dates such as `22-05-29` could start with its year."""
    return not np.isnat(DateFormat().read([f"20{text}" for text in texts])).any()


def compact_format(values: Floats, or_months: bool) -> DateFormat | None:
    """The format of numbers such as 20210131 or 202101311200, if every one is a date."""
    digits = len(f"{np.fmin.reduce(values[:1000]):.0f}")
    if digits not in (8, 10, 12, 14) and not (or_months and digits == 6):
        return None
    distinct = pd.unique(values[~np.isnan(values)])
    years = distinct / 10 ** (digits - 4)
    if (distinct % 1).any() or years.min() < 1900 or years.max() > 2100:
        return None
    # pandas would read 202113 as 3 January, so each date must give its digits back.
    pattern, texts = "%Y%m%d%H%M%S"[: digits - 2], [f"{value:.0f}" for value in distinct]
    stamps = pd.to_datetime(texts, format=pattern, errors="coerce")
    return DateFormat(pattern=pattern) if stamps.strftime(pattern).tolist() == texts else None


def _parts(text: str) -> dict[str, str]:
    if compact := _COMPACT.fullmatch(text):
        text = compact.expand(r"\1-\2-\3T\4:\5:\6").rstrip(":") + compact.groups("")[6]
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


def naive(stamps: object) -> Array:
    return np.array(pd.DatetimeIndex(pd.to_datetime(stamps, utc=True)).tz_convert(None), "M8[us]")
