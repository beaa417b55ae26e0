"""How far the fits have come, and how long the rest will take."""

import time
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager


class Listener:
    """Hears how a run is going. This one says nothing."""

    def notice(self, sentence: str) -> None:
        pass

    def started(self, jobs: int, cached: int, rough_seconds: float) -> None:
        pass

    def advanced(self, done: int, seconds_left: float | None) -> None:
        pass

    def ended(self) -> None:
        pass


class Tracker:
    """Scales each kind of job's rough cost by the time that its finished jobs really took."""

    def __init__(
        self, listener: Listener, kinds: Sequence[Hashable], costs: Sequence[float]
    ) -> None:
        self._listener, self._kinds, self._costs = listener, kinds, costs
        self._left: dict[Hashable, float] = defaultdict(float)
        self._spent: dict[Hashable, float] = defaultdict(float)
        self._covered: dict[Hashable, float] = defaultdict(float)
        for kind, cost in zip(kinds, costs, strict=True):
            self._left[kind] += cost
        self._done, self._start = 0, time.monotonic()

    @contextmanager
    def running(self, cached: int) -> Iterator[None]:
        self._listener.started(len(self._costs), cached, sum(self._costs))
        try:
            yield
        finally:
            self._listener.ended()

    def finished(self, position: int, seconds: float) -> None:
        kind, cost = self._kinds[position], self._costs[position]
        self._done += 1
        self._left[kind] -= cost
        self._covered[kind] += cost
        self._spent[kind] += seconds
        self._listener.advanced(self._done, self._seconds_left())

    def _seconds_left(self) -> float | None:
        if len(self._covered) < len(self._left):
            return None
        work = sum(left * self._spent[k] / self._covered[k] for k, left in self._left.items())
        side_by_side = sum(self._spent.values()) / (time.monotonic() - self._start + 1e-9)
        return max(0, work) / max(1, round(side_by_side + 0.3))
