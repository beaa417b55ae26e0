"""Undeclared dates, and files in time order, where shuffling lets a model train on the future."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd

from cvreport.arrays import Floats, Ints
from cvreport.checks.clocks import time_columns
from cvreport.checks.finding import (
    Answer,
    Check,
    CouldNotCheck,
    Finding,
    Suspicion,
    dataset_lines,
    is_accepted,
    question,
)
from cvreport.checks.probe import MOST_ROWS, Folds, Probe, Trial, less_fit
from cvreport.checks.suspicions import suspected
from cvreport.data.table import is_date, renumbered
from cvreport.splits.forward import leak_free_forward
from cvreport.splits.splits import Splits
from cvreport.words import code

_WORTH_TESTING, _SURE = 1.15, 1.4  # ratios of the probe's loss
_SERIAL, _CLEARLY_SERIAL, _WANDERS = 0.12, 0.6, 0.8  # correlations of neighbouring rows
_SAME_ORDER = 0.95  # as of a date and its year
_FEWEST_TURNS = 8
_MOST_PROBES = 3


def _run(probe: Probe) -> Answer:
    if probe.table.ordered:
        return None
    if probe.obstacle:
        return CouldNotCheck(probe.obstacle)
    columns = time_columns(probe)
    accepted = [name for name in columns if is_accepted("hidden-time", [name], probe.accept)]
    still_open = [n for n in columns if not any(_same_order(probe, n, a) for a in accepted)]
    found = [
        finding
        for some in (still_open, accepted)
        for finding in itertools.islice(
            filter(None, (_try(probe, n) for n in some[:_MOST_PROBES])), 1
        )
    ]
    is_declared = probe.table.groups is not None or probe.table.coordinates
    if found or accepted or probe.has_structure or is_declared:
        return found
    return list(filter(None, [_try(probe, None)]))


def _same_order(probe: Probe, first: str, second: str) -> bool:
    times = pd.DataFrame({name: probe.values(name, probe.sample()) for name in (first, second)})
    return bool(times.corr("spearman").iloc[0, -1] > _SAME_ORDER)


def _in_order(probe: Probe, name: str | None, rows: Ints) -> tuple[Ints, Ints]:
    """The rows that have a time, earliest first, and the rank of each one's."""
    times = probe.values(name, rows) if name else rows.astype(float)
    order = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
    return rows[order], renumbered(times[order])


def _serial(signal: Floats) -> Floats:
    correlation: Floats = (signal[1:] * signal[:-1]).sum(0) / np.maximum((signal**2).sum(0), 1e-9)
    return correlation


def _series_signs(probe: Probe, rows: Ints) -> tuple[float, bool]:
    """How alike neighbours miss a straight line, and whether a feature wanders as a series does.

    In a file that is merely sorted, the target and the features only ever go one way.
    """
    steps = np.diff(probe.table.y[rows])
    turns = min((steps > 0).sum(), (steps < 0).sum())
    is_sorted = turns < _FEWEST_TURNS or turns < 0.25 * np.count_nonzero(steps)
    serial = float(_serial(probe.residuals(rows)).max())
    if is_sorted or serial < max(_SERIAL, 3 / np.sqrt(len(rows))):
        return 0, False
    matrix = probe.matrix(probe.numeric_features[:100], rows)
    moves = np.diff(matrix, axis=0)
    goes_both_ways = np.minimum((moves > 0).mean(0), (moves < 0).mean(0)) > 0.3
    is_smooth = _serial(less_fit(matrix, probe.truth(rows))) > _WANDERS
    return serial, bool((goes_both_ways & is_smooth).any())


def _trials(probe: Probe, rows: Ints, steps: Ints) -> tuple[Trial, Trial] | None:
    """On shuffled rows, and forward. Both train on as many rows, and test the same ones."""
    edges = np.unique(np.searchsorted(steps, steps[len(steps) * np.arange(1, 4) // 4]))
    forward, shuffled, generator = Folds(), Folds(), probe.generator()
    together = probe.table.kept_together
    units = np.arange(len(rows)) if together is None else renumbered(together[rows])
    for start, stop in itertools.pairwise([*edges[edges > 0], len(rows)]):
        is_tested = np.zeros(len(rows), dtype=bool)
        chosen = (generator.random(int(units.max()) + 1) < 0.5)[units]
        is_tested[start:stop] = chosen[start:stop]
        allowed = np.flatnonzero(~is_tested if together is None else ~chosen)
        past, test = allowed[allowed < start], np.flatnonzero(is_tested)
        if len(past) and len(test):
            forward.append((past, test))
            shuffled.append((generator.permutation(allowed)[: len(past)], test))
    return (probe.trial(rows, shuffled), probe.trial(rows, forward)) if forward else None


def _forward_splits(probe: Probe, name: str | None) -> Splits:
    """Run `time_series_split` on the rows in time order, and map them back to the table."""
    rows, steps = _in_order(probe, name, np.arange(len(probe.table)))
    bare = replace(probe.table, frame=probe.table.frame[[]], time=None).take(rows)
    made = leak_free_forward(ordered := replace(bare, steps=steps)).split(ordered, probe.seed)
    pairs = ((rows[made.train(at)], rows[made.test[at]]) for at in range(len(made)))
    return Splits.of(len(probe.table), pairs)


def _try(probe: Probe, name: str | None) -> Finding | None:
    """Without a name, the order of the file."""
    rows, steps = _in_order(probe, name, probe.sample())
    serial, wanders = _series_signs(probe, rows if name else probe.stretches(MOST_ROWS))
    if not (name or wanders or (serial > _CLEARLY_SERIAL and not probe.table.classes)):
        return None
    if not (trials := _trials(probe, rows, steps)):
        return None
    mixed, ahead = trials
    tested, least = np.arange(len(ahead.truth)), _WORTH_TESTING if name else _SURE
    is_worse = ahead.worse_than(mixed, tested, least) and mixed.unexplained < 1
    if not (is_worse or wanders):
        return None
    suspicion = Suspicion(
        evidence=f"Rows are ordered in time by {code(name)}."
        if name
        else "Neighbouring rows are alike, as in a series.",
        as_listed="when it trains on later rows too",
        cautious="when it must predict them from earlier ones",
        splits=_forward_splits(probe, name),
        without=(name,) if name and len(probe.features) > 1 else (),
    )
    if name is None:
        asked = "Is the file in order of time or of some group, and will the model meet new ones?"
        if_so = "add `time_series_split` to `strategies`, or declare the `group`"
        remedy = question(asked, if_so, "hidden-time")
        return suspected(suspicion, remedy, (), {"strategies": "time_series_split"}, trials)
    if_so = f"add {dataset_lines({'time': name})}"
    remedy = question("Will the model predict the future?", if_so, "hidden-time", name)
    is_sure = is_worse and ahead.exceeds(mixed, _SURE) and is_date(probe.table.frame[name])
    return suspected(suspicion, remedy, (name,), {"time": name}, trials, is_sure)


HIDDEN_TIME = Check(
    "hidden-time",
    "No date or file order that was tried acts like a series",
    _run,
    cannot_see="Time in a shuffled file without a date, or spread over two columns",
)
