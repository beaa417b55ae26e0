"""Moving along a table's time axis by counts of timestamps, shares of them, or durations."""

import math
import re
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from cvreport.arrays import Ints
from cvreport.data.frequency import DAY, SECOND, add_months, as_numbers
from cvreport.data.table import Table, is_date
from cvreport.errors import refusal
from cvreport.splits.strategy import parse_size
from cvreport.words import code, count

_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
_MONTHS = {"mo": 1, "q": 3, "y": 12}
_UNITS = ("second", "minute", "hour", "day", "week", "month", "quarter", "year")
_DURATION = re.compile(
    r"([1-9]\d{0,5}) ?(?:(s)(?:ec|econd)?|(min)(?:ute)?|(h)(?:our)?|(d)(?:ay)?|(w)(?:eek)?"
    r"|(mo)(?:nth)?|(q)(?:uarter)?|(y)(?:r|ear)?)s?",
    re.I,
)
_LONGEST = 12 * 20_000  # months; further than any two dates lie apart


def _parse_span(value: Any) -> int | float | str:
    if match := _DURATION.fullmatch(str(value).strip()):
        return "".join(filter(None, match.groups())).lower()
    try:
        return parse_size(value)
    except ValueError:
        raise ValueError(
            f"{code(value)} is not a length of time. Give a count of timestamps, a share of them, "
            "or a duration in s, min, h, d, w, mo, q or y, such as `7d` or `3mo`."
        ) from None


def _parse_gap(value: Any) -> int | float | str:
    return 0 if re.fullmatch(r"0(\.0| ?[a-z]+)?", str(value)) else _parse_span(value)


Span = Annotated[int | float | str, PlainValidator(_parse_span, json_schema_input_type=float | str)]
Gap = Annotated[int | float | str, PlainValidator(_parse_gap, json_schema_input_type=float | str)]


def _parts(duration: str) -> tuple[int, str]:
    """`7d` as 7 and `d`."""
    unit = duration.lstrip("0123456789")
    return int(duration.removesuffix(unit)), unit


def months_in(span: Span | None) -> int:
    """0 for a span that is not made of months."""
    number, unit = _parts(span) if isinstance(span, str) else (0, "")
    return number * _MONTHS.get(unit, 0)


class Clock:
    """A moment is a boundary in time: rows before it lie on one side, the rest on the other."""

    def __init__(self, table: Table, *spans: Span | None) -> None:
        """If any of the `spans` is in months, a monthly table's dates stand for whole months."""
        self.steps = int(table.steps[-1]) + 1
        self.horizon = table.forecast and table.forecast.horizon
        self._first_rows = np.searchsorted(table.steps, np.arange(self.steps + 1))
        self._has_dates = table.time is not None and is_date(table.frame[table.time])
        times: Ints = np.arange(self.steps)
        if self._has_dates and table.forecast:
            times = as_numbers(table.forecast.frequency.times_of(times))
        elif self._has_dates:
            times = as_numbers(table.frame[table.time].to_numpy()[self._first_rows[:-1]])
        spacing = int(np.median(np.diff(times))) if self.steps > 1 else 1
        end = times[-1:] + spacing
        if self._has_dates and any(map(months_in, spans)) and spacing >= 28 * DAY:
            times = as_numbers(times.astype("M8[us]").astype("M8[M]"))
            end = add_months(times[-1:], round(spacing / (30.4 * DAY)))
        # An extra moment at each end stands for any move that leaves the table.
        self._moments = np.concatenate([[times[0] - 1], times, end, end + 1])
        self.start, self.end = self._moments[1:2], self._moments[-2:-1]

    def move(self, moments: Ints, span: Span, times: int | Ints = 1) -> Ints:
        if isinstance(span, str):
            length, months = self._microseconds(span), months_in(span)
            if months:
                return add_months(moments, np.clip(times * months, -_LONGEST, _LONGEST))
            return np.asarray(moments + times * length)
        if span == 0:
            return moments
        step = np.searchsorted(self._moments, moments) + np.asarray(times) * self.count(span)
        moved: Ints = self._moments[np.clip(step, 0, self.steps + 2)]
        return moved

    def most_moves(self, span: Span) -> int:
        if isinstance(span, str):
            return int(self.end[0] - self.start[0]) // self._microseconds(span) + 1
        return self.steps // self.count(span) + 1

    def steps_before(self, moments: Ints) -> Ints:
        return np.searchsorted(self._moments[1:-2], moments)

    def rows_before(self, moments: Ints) -> Ints:
        return self._first_rows[self.steps_before(moments)]

    def words(self, span: Span) -> str:
        if not isinstance(span, str):
            return count(self.count(span), "time step")
        number, unit = _parts(span)
        return count(number, next(n for n in _UNITS if n.startswith(unit)))

    def count(self, span: float) -> int:
        return math.ceil(span * self.steps) if span < 1 else min(int(span), self.steps + 2)

    def _microseconds(self, span: str) -> int:
        """For months, the least that they can be."""
        if not self._has_dates:
            raise refusal(
                f"the duration {code(span)} needs dates. Set `dataset.time` to a date column, "
                "or give a count of time steps."
            )
        number, unit = _parts(span)
        return months_in(span) * 28 * DAY or number * _SECONDS[unit] * SECOND
