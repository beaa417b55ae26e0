"""Numbers with the digits that their interval supports."""

import math
from dataclasses import dataclass
from typing import SupportsFloat

from cvreport.stats.estimates import Estimate


@dataclass(frozen=True)
class Digits:
    places: int

    @staticmethod
    def suiting(estimate: Estimate) -> "Digits":
        size = abs(estimate.value) if estimate.exists else 1.0
        reach = min(estimate.high - estimate.value, estimate.value - estimate.low)
        is_bounded = estimate.metric.scale in ("share", "correlation", "r2")
        if is_bounded:
            reach = (estimate.high - estimate.low) / 2
            return Digits(2 if not reach < 0.01 else 3 if reach >= 0.001 else 4)
        return Digits.for_reach(max(reach, size * 1e-5) if reach > 0 else size / 50)

    @staticmethod
    def for_reach(reach: float) -> "Digits":
        """Two digits of the reach while it starts with 1 or 2, else one."""
        return Digits(-math.floor(math.log10(reach / 3)) if reach else 2)

    @property
    def finer(self) -> "Digits":
        return Digits(self.places + 1)

    def __call__(self, value: float) -> str:
        if not math.isfinite(value):
            return "n/a"
        if self.places > 8 or abs(value) >= 1e12:
            return f"{value:.3g}".replace("-", "−")
        return f"{round(value, self.places) + 0.0:,.{max(self.places, 0)}f}".replace("-", "−")

    def signed(self, value: float) -> str:
        return "+" * (round(value, self.places) > 0 if math.isfinite(value) else 0) + self(value)

    def span(self, low: SupportsFloat, high: SupportsFloat) -> str:
        return f"{self(float(low))} to {self(float(high))}"
