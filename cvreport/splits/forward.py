"""Splits that train on the past and test on what follows."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from cvreport import limits
from cvreport.arrays import Ints
from cvreport.data.table import Table
from cvreport.errors import refusal
from cvreport.splits.clock import Clock, Gap, Span
from cvreport.splits.folds import declared_groups
from cvreport.splits.origins import from_origins
from cvreport.splits.splits import RowSets, Splits, ranges
from cvreport.splits.strategy import Strategy, checked_size
from cvreport.words import code, count

_ENOUGH_NEWCOMERS = 0.1  # of the test rows
_ORIGINS = 20


class Forward(Strategy):
    gap: Gap = 0
    """Time left out between training and test: a count of timestamps, or a duration."""
    new_groups: bool = False
    """Test only on groups that the model has not been trained on."""

    forward = True

    def clock(self, table: Table) -> Clock:
        return Clock(
            table, *(getattr(self, key, None) for key in ("gap", "test_size", "window", "step"))
        )

    def periods(self, clock: Clock) -> tuple[Ints, Ints, Ints, Ints]:
        """The moments at which each split's training and test periods start and stop."""
        raise NotImplementedError

    def split(self, table: Table, seed: int) -> Splits:
        clock = self.clock(table)
        moments = np.column_stack(self.periods(clock))
        bounds = clock.rows_before(moments)
        # Weekends and other pauses leave some periods without rows.
        bounds = bounds[(bounds[:, 0] < bounds[:, 1]) & (bounds[:, 2] < bounds[:, 3])]
        if not len(bounds):
            raise refusal(
                f"{count(clock.steps, 'time step')} leave no room for these periods. Shorten them."
            )
        if table.forecast:
            return from_origins(table, clock.steps_before(moments))
        sizes = bounds[:, 3] - bounds[:, 2]
        tests = RowSets(ranges(bounds[:, 2], bounds[:, 3]), sizes)
        splits = Splits(len(table), tests, windows=bounds[:, :2])
        return _on_new_groups(splits, declared_groups(table), seed) if self.new_groups else splits

    def stored_rows(self, table: Table) -> float:
        clock = self.clock(table)
        starts, stops = (clock.rows_before(moments) for moments in self.periods(clock)[2:])
        each = len(table) if self.new_groups else (stops - starts).sum() / max(1, len(starts))
        return checked_size(len(starts), each, "Make fewer splits.")

    def _titled(self, title: str) -> str:
        return f"{title} on new groups" if self.new_groups else title

    def _ending(self, table: Table) -> str:
        gap = f", after a gap of {self.clock(table).words(self.gap)}" if self.gap else ""
        order = f"Time is {code(table.time)}." if table.time else "File order is taken as time."
        return f"{gap}. {order}"


class TimeSeriesSplit(Forward):
    """Successive periods, each tested by a model trained on all that came before."""

    type: Literal["time_series_split"] = "time_series_split"
    splits: int = Field(default=5, ge=1, le=limits.SPLITS)
    """How many test periods. The last one ends with the table."""
    test_size: Span | None = None
    """Each test period: a count of timestamps, a share or a duration. By default an equal part, or
    a forecast's horizon."""

    def period(self, clock: Clock) -> Span:
        return self.test_size or clock.horizon or max(1, clock.steps // (self.splits + 1))

    def periods(self, clock: Clock) -> tuple[Ints, Ints, Ints, Ints]:
        edges = clock.move(clock.end, self.period(clock), np.arange(-self.splits, 1))
        trained_until = clock.move(edges[:-1], self.gap, -1)
        if trained_until[0] <= clock.start[0]:
            raise refusal(
                f"{count(self.splits, 'test period')} of {clock.words(self.period(clock))} leave "
                f"nothing of {count(clock.steps, 'time step')} to train on. "
                "Lower `splits`, `test_size` or `gap`."
            )
        return clock.start.repeat(self.splits), trained_until, edges[:-1], edges[1:]

    def title(self) -> str:
        return self._titled(f"{count(self.splits, 'forward split')} in time")

    def sentence(self, table: Table) -> str:
        clock = self.clock(table)
        return (
            f"Each split tests {clock.words(self.period(clock))}, with a model trained on "
            f"all earlier rows{self._ending(table)}"
        )


class BlockedTimeSeries(Forward):
    """A fixed window of the past predicts what comes next, and slides on."""

    type: Literal["blocked_time_series"] = "blocked_time_series"
    window: Span
    """The training period: a count of timestamps, a share or a duration."""
    test_size: Span | None = None
    """The test period. By default 1, or a forecast's horizon."""
    step: Span | None = None
    """How far the window moves. By default `test_size`; `window + test_size` gives disjoint
    blocks."""

    def period(self, clock: Clock) -> Span:
        return self.test_size or clock.horizon or 1

    def periods(self, clock: Clock) -> tuple[Ints, Ints, Ints, Ints]:
        period = self.period(clock)
        step = self.step or period
        checked_size(clock.most_moves(step), 1, "Raise `step`.")
        first = clock.move(clock.move(clock.start, self.window), self.gap)
        edges = clock.move(first, step, np.arange(clock.most_moves(step) + 1))
        # Reuse the edges, as adding a month twice can differ from adding two (30 January).
        stops = edges[1:] if step == period else clock.move(edges[:-1], period)
        starts, stops = edges[:-1][stops <= clock.end], stops[stops <= clock.end]
        trained_until = clock.move(starts, self.gap, -1)
        return clock.move(trained_until, self.window, -1), trained_until, starts, stops

    def title(self) -> str:
        return self._titled("a sliding window in time")

    def sentence(self, table: Table) -> str:
        clock = self.clock(table)
        return (
            f"A window of {clock.words(self.window)} moves on by "
            f"{clock.words(self.step or self.period(clock))} at a time, and its model predicts the "
            f"next {clock.words(self.period(clock))}{self._ending(table)}"
        )


def _on_new_groups(splits: Splits, groups: Ints, seed: int) -> Splits:
    periods = list(splits.pairs())
    pairs = [(train, test[~np.isin(groups[test], groups[train])]) for train, test in periods]
    remark = "Only the rows of groups that are absent from the training period are tested."
    if sum(len(test) for _, test in pairs) < _ENOUGH_NEWCOMERS * len(splits.test.rows):
        turns = min(5, int(groups.max()) + 1)
        turn = (np.random.default_rng(seed).permutation(int(groups.max()) + 1) % turns)[groups]
        pairs = [
            (train[turn[train] != index % turns], test[turn[test] == index % turns])
            for index, (train, test) in enumerate(periods)
        ]
        remark = (
            f"Few groups are new in any period, so each split keeps one group in {turns} out of "
            "training, and tests only those."
        )
    pairs = [(train, test) for train, test in pairs if len(train) and len(test)]
    if not pairs:
        raise refusal("no period has groups to test as new. Remove `new_groups`.", "new_groups")
    return replace(Splits.of(splits.table_rows, pairs), remark=remark)


def leak_free_forward(table: Table, splits: int = 5) -> TimeSeriesSplit:
    return TimeSeriesSplit(splits=max(1, min(splits, int(table.steps.max()))))


def backtest_for(table: Table) -> TimeSeriesSplit:
    """As many origins as the intervals can use, within the later half of the history."""
    assert table.forecast
    room = (int(table.steps[-1]) + 1) // 2 // table.forecast.horizon
    return TimeSeriesSplit(splits=max(1, min(_ORIGINS, room)))
