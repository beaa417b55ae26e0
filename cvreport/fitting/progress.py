"""How far the fits have come, and how long the rest will take."""

import threading
import time
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager

from cvreport.workers import TICK_SECONDS

_OVERDUE_SECONDS = 5  # beyond twice a job's forecast
_SETTLED_SECONDS = 3  # by then, starting the workers no longer counts for much


class Listener:
    """Hears how a run is going. This one says nothing."""

    def notice(self, sentence: str) -> None:
        pass

    def started(self, jobs: int, cached: int, rough_seconds: float) -> None:
        pass

    def advanced(self, done: int, seconds_left: float | None) -> None:
        """A job has ended, or time has passed."""

    def waiting_for(self, model: str, seconds: float) -> None:
        """The model of the job that has been running longest. `advanced` follows."""

    def ended(self) -> None:
        pass


class Tracker:
    """Scales each kind of job's rough cost by the time that its finished jobs really took.

    A kind starts with its model's name.
    """

    def __init__(
        self, listener: Listener, kinds: Sequence[tuple[str, Hashable]], costs: Sequence[float]
    ) -> None:
        self._listener, self._kinds, self._costs = listener, kinds, costs
        self._left: dict[Hashable, float] = defaultdict(float)
        self._spent: dict[Hashable, float] = defaultdict(float)
        self._covered: dict[Hashable, float] = defaultdict(float)
        for kind, cost in zip(kinds, costs, strict=True):
            self._left[kind] += cost
        self._done, self._start = 0, time.monotonic()
        self._since: dict[int, float] = {}  # when each running job started
        self._lock = threading.Lock()

    @contextmanager
    def running(self, cached: int) -> Iterator[None]:
        self._listener.started(len(self._costs), cached, sum(self._costs))
        try:
            yield
        finally:
            self._listener.ended()

    @contextmanager
    def ticking(self) -> Iterator[None]:
        """Tick from a thread, for when this one is busy fitting."""
        stop = threading.Event()

        def tick_until_stopped() -> None:
            while not stop.wait(TICK_SECONDS):
                with self._lock:
                    self._tell()

        thread = threading.Thread(target=tick_until_stopped, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def tick(self, running: Collection[int]) -> None:
        with self._lock:
            if self._since.keys() == set(running):
                self._tell()
            self._since = {at: self._since.get(at, time.monotonic()) for at in running}

    def finished(self, position: int, seconds: float) -> None:
        kind, cost = self._kinds[position], self._costs[position]
        with self._lock:
            self._done += 1
            self._left[kind] -= cost
            self._covered[kind] += cost
            self._spent[kind] += seconds
            self._since.pop(position, None)
            self._tell()

    def _tell(self) -> None:
        ages = {at: time.monotonic() - since for at, since in self._since.items()}
        if ages:
            oldest = max(ages, key=ages.__getitem__)
            self._listener.waiting_for(self._kinds[oldest][0], ages[oldest])
        self._listener.advanced(self._done, self._seconds_left(ages))

    def _seconds_left(self, ages: dict[int, float]) -> float | None:
        """None until each kind has finished a job, and while a job is overdue."""
        if len(self._covered) < len(self._left):
            return None
        pace = {kind: self._spent[kind] / covered for kind, covered in self._covered.items()}
        work = sum(left * pace[kind] for kind, left in self._left.items())
        for position, age in ages.items():
            forecast = self._costs[position] * pace[self._kinds[position]]
            if age > 2 * forecast + _OVERDUE_SECONDS:
                return None
            work -= min(age, forecast)
        spent = sum(self._spent.values()) + sum(ages.values())
        side_by_side = spent / (time.monotonic() - self._start + 1e-9)
        # Where jobs are tiny, scoring and storing their answers takes longer than they do.
        is_held_up = side_by_side < 0.7 and time.monotonic() - self._start > _SETTLED_SECONDS
        return max(0, work) / (
            max(side_by_side, 1e-9) if is_held_up else max(1, round(side_by_side + 0.3))
        )
