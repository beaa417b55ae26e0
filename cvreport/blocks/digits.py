"""Numbers with the digits that their interval supports."""

import math
import unicodedata
from dataclasses import dataclass, replace
from typing import SupportsFloat

from cvreport.stats.estimates import Estimate

_MOST_ROUNDING = 0.1


@dataclass(frozen=True)
class Digits:
    places: int
    scale: str = ""  # of the metric, where the numbers are its scores
    unit: str = ""

    @staticmethod
    def suiting(estimate: Estimate) -> "Digits":
        size = abs(estimate.value) if estimate.exists else 1.0
        half_width = min(estimate.high - estimate.value, estimate.value - estimate.low)
        scale = estimate.metric.scale if estimate.metric.ideal is None else ""
        is_bounded = scale in ("share", "correlation", "r2")
        if is_bounded:
            half_width = (estimate.high - estimate.low) / 2
            return Digits(2 if not half_width < 0.01 else 3 if half_width >= 0.001 else 4, scale)
        if scale == "loss":  # two digits at least, however wide its interval
            half_width = min(half_width, 0.299 * size)
        return Digits.for_half_width(
            max(half_width, size * 1e-5) if half_width > 0 else size / 50,
            scale,
            estimate.metric.unit or "",
        )

    @staticmethod
    def for_half_width(half_width: float, scale: str = "", unit: str = "") -> "Digits":
        """Two digits of the reach while it starts with 1 or 2, else one."""
        return Digits(-math.floor(math.log10(half_width / 3)) if half_width else 2, scale, unit)

    @property
    def finer(self) -> "Digits":
        return replace(self, places=self.places + 1)

    @property
    def bare(self) -> "Digits":
        """Without a unit that is a word, for a table that names it once."""
        return self if self._unit_leads or self.unit in "%°" else replace(self, unit="")

    @property
    def _unit_leads(self) -> bool:
        return bool(self.unit) and unicodedata.category(self.unit[-1]) == "Sc"  # a currency sign

    def __call__(self, value: float) -> str:
        number = self._number(value)
        if not self.unit or not math.isfinite(value):
            return number
        if self._unit_leads:
            return f"−{self.unit}{number[1:]}" if number[0] == "−" else self.unit + number
        return number + ("" if self.unit in "%°" else " ") + self.unit

    def _number(self, value: float) -> str:
        """A score. One far from the rest keeps digits of its own."""
        places = self.places
        is_sized = (
            self.scale in ("loss", "unbounded") and 10.0 ** -(places + 9) < abs(value) < 1e300
        )
        if is_sized and abs(round(value, places) / value - 1) > _MOST_ROUNDING:
            places = 1 - math.floor(math.log10(abs(value)))
        if not math.isfinite(value):
            return "n/a"
        if places > 8 or abs(value) >= 1e12:
            return f"{value:.3g}".replace("-", "−")
        return f"{round(value, places) + 0.0:,.{max(places, 0)}f}".replace("-", "−")

    def signed(self, value: float) -> str:
        is_gain = math.isfinite(value) and round(value, self.places) > 0
        return f"+{self.of_gaps(value)}" if is_gain else self.of_gaps(value)

    @property
    def of_gaps(self) -> "Digits":
        """For differences, which may round to 0."""
        return replace(self, scale="")

    def span(self, low: SupportsFloat, high: SupportsFloat, *, word: str = "to") -> str:
        first = self(float(low)) if self._unit_leads else self._number(float(low))
        return f"{first} {word} {self(float(high))}"
