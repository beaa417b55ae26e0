"""The regular steps on which a series' dates lie: hours, open days, months, or plain numbers."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from cvreport.arrays import Array, Floats, Ints, Mask
from cvreport.words import count

SECOND = 1_000_000  # times are held in microseconds
DAY = 86_400 * SECOND
_WEEK, _MONTH = 7 * DAY, 30.436875 * DAY
_UNITS = {"week": _WEEK, "day": DAY, "hour": 3600 * SECOND, "minute": 60 * SECOND, "second": SECOND}
_TOLERANCE = 0.25  # of a step; so a changed clock, or a week that ends early, is still on time


def as_numbers(times: Array) -> Array:
    return times.astype("M8[us]").astype(np.int64) if times.dtype.kind == "M" else times


def add_months(times: Ints, months: int | Ints, day: int | None = None) -> Ints:
    """To the same day of the month, or to `day`. A month's end stays one."""

    def first_day(month: Array) -> Array:
        return month.astype("M8[D]").astype(np.int64)

    month = times.astype("M8[us]").astype("M8[M]")
    is_last = times // DAY + 1 == first_day(month + 1)
    days = np.where(is_last, 30, times // DAY - first_day(month)) if day is None else day - 1
    moved: Ints = np.minimum(first_day(month + months) + days, first_day(month + months + 1) - 1)
    return moved * DAY + times % DAY


@dataclass(frozen=True)
class Frequency:
    """Step 0 is at `start`. Times that the series always skips, like Sundays, are no steps."""

    start: float
    tick: float
    is_date: bool = False
    months: int = 0  # in a tick, where it is made of them
    day: int = 1  # of the month
    open_ticks: tuple[int, ...] = ()  # in each week from `start`; empty for all

    @staticmethod
    def of(times: Array, series: Ints) -> Frequency | None:
        """None where no series has two different times."""
        numbers, order = as_numbers(times), np.argsort(series, kind="stable")
        gaps = np.diff(numbers[order])[np.diff(series[order]) == 0]
        if not len(gaps := gaps[gaps > 0]):
            return None
        # The lower quartile is one tick even where many dates are missing.
        tick, start = float(np.quantile(gaps, 0.25, method="lower")), numbers.min().item()
        tick = float(gaps[np.abs(gaps / tick - 1) < 0.2].mean())
        if times.dtype.kind != "M":
            return Frequency(start, tick)
        months = round(tick / _MONTH)
        if months and abs(tick / _MONTH / months - 1) < 0.06:
            days = (times.astype("M8[D]") - times.astype("M8[M]")).astype(int) + 1
            day = days.max() if np.median(days) >= 28 else np.median(days)
            return Frequency(start, months * _MONTH, True, months, int(day))
        whole = (round(tick / unit) * unit for unit in _UNITS.values())
        tick = next((each for each in whole if abs(each / tick - 1) < 0.03), tick)
        if not tick % DAY:  # daylight saving shifts the time of day, so align with the latest
            start = (numbers.max() - round((numbers.max() - start) / tick) * int(tick)).item()
        return Frequency(start, tick, True)._with_open_ticks(np.unique(numbers))

    def _with_open_ticks(self, times: Ints) -> Frequency:
        if DAY % self.tick or self.tick < _UNITS["minute"]:
            return self
        daily, seen = int(DAY // self.tick), np.rint((times - self.start) / self.tick).astype(int)
        week = np.arange(7 * daily)
        is_open, weekdays = week >= 0, (self.start + week * self.tick) // DAY % 7
        if np.ptp(times) >= 3 * DAY:
            is_open &= np.isin(week % daily, seen % daily)
        if np.ptp(times) >= 2 * _WEEK:
            is_open &= np.isin(weekdays, weekdays[seen % len(week)])
        return self if is_open.all() else replace(self, open_ticks=tuple(week[is_open].tolist()))

    def steps_of(self, times: Array) -> tuple[Ints, Mask]:
        """Each time's step, and whether it really lies on one."""
        exact: Floats = (as_numbers(times) - self.start) / self.tick
        ticks = np.rint(exact).astype(np.int64)
        is_regular = np.abs(exact - ticks) <= _TOLERANCE
        if not self.open_ticks:
            return ticks, is_regular
        weeks, within = np.divmod(ticks, int(_WEEK // self.tick))
        steps = weeks * len(self.open_ticks) + np.searchsorted(self.open_ticks, within)
        return steps, is_regular & np.isin(within, self.open_ticks)

    def times_of(self, steps: Ints) -> Array:
        if not self.is_date:
            return self.start + steps * self.tick
        if self.months:
            start = np.array([self.start], dtype=np.int64)
            return add_months(start, steps * self.months, self.day).astype("M8[us]")
        if self.open_ticks:
            weeks, within = np.divmod(steps, len(self.open_ticks))
            steps = weeks * int(_WEEK // self.tick) + np.array(self.open_ticks)[within]
        times: Array = int(self.start) + np.rint(steps * self.tick).astype(np.int64)
        return times.astype("M8[us]")

    def labels(self, steps: Ints) -> list[str]:
        times = self.times_of(steps)
        if not self.is_date:
            return [f"{each:.10g}" for each in times.round(max(0, 3 - int(np.log10(self.tick))))]
        is_daily = self.tick >= DAY and not self.start % DAY
        text = np.datetime_as_string(times, "D" if is_daily else "s")
        return [each.replace("T", " ") for each in text.tolist()]

    def label(self, step: int) -> str:
        return self.labels(np.array([step]))[0]

    @property
    def season(self) -> int:
        """The steps of a day, a week or a year, whichever is the next above a step."""
        if not self.is_date:  # years with a fraction, as R writes them
            return next((n for n in (2, 4, 12, 52) if abs(self.tick * n - 1) < 0.01), 1)
        if self.months:
            return 1 if 12 % self.months else 12 // self.months
        if self.tick > DAY:
            return 1 if 52 * _WEEK % self.tick else int(52 * _WEEK // self.tick)
        if DAY % self.tick or self.tick < _UNITS["minute"]:
            return 1
        daily = int(DAY // self.tick)
        week = np.array(self.open_ticks or range(7 * daily))
        return len(week) if daily == 1 else len(np.unique(week % daily))

    def words(self, steps: int) -> str:
        """Such as "14 days"."""
        if self.months:
            name = {12: "year", 3: "quarter"}.get(self.months)
            return count(steps, name) if name else count(steps * self.months, "month")
        unit = next((name for name, size in _UNITS.items() if not self.tick % size), None)
        if not (self.is_date and unit):
            return count(steps, "step")
        return count(
            int(steps * self.tick // _UNITS[unit]), f"open {unit}" if self.open_ticks else unit
        )

    def calendar(self, steps: Ints, season: int) -> dict[str, Ints]:
        """The parts of the date that differ between steps."""
        if not self.is_date:
            return {"place_in_season": steps % season} if 1 < season <= 60 else {}
        times = self.times_of(steps)
        parts = {
            "month": (times.astype("M8[M]").astype(int) % 12 + 1, 12 * _MONTH),
            "weekday": ((as_numbers(times) // DAY + 3) % 7, _WEEK),
            "hour": (as_numbers(times) % DAY // _UNITS["hour"], DAY),
        }
        return {name: values for name, (values, cycle) in parts.items() if self.tick < cycle}

    def steps_in_a_year(self) -> float:
        if self.open_ticks:
            return 12 * _MONTH / _WEEK * len(self.open_ticks)
        return 12 * _MONTH / self.tick
