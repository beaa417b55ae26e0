"""Features that give the target away."""

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.checks.clocks import time_columns
from cvreport.checks.finding import (
    Answer,
    Check,
    CouldNotCheck,
    Finding,
    Level,
    Suspicion,
    by_acceptance,
    dataset_lines,
    is_accepted,
    question,
)
from cvreport.checks.linear_mix import find_mix, find_total
from cvreport.checks.made_from_target import find_made
from cvreport.checks.probe import FEWEST_ROWS, Folds, Probe
from cvreport.checks.rolling import find_rolling
from cvreport.checks.suspicions import suspected
from cvreport.data.matrix import ranks_of
from cvreport.data.table import is_text, renumbered
from cvreport.words import code, names

# The most of the naive error that one column may leave, to be: a leak, a warning, and a leak
# provided that it predicts far better than all the other columns together.
_LIMITS = {"classification": (0.02, 0.05, 0.15), "regression": (0.002, 0.012, 0.03)}
_FAR_BETTER = 5  # times less error than all the other columns leave
_HARD_OTHERWISE = 0.08  # of the variance, left by the other columns
_ENOUGH_ROWS = 500
_FEWEST_MINORITY = 8


def _run(probe: Probe) -> Answer:
    table = probe.table
    if not probe.features:
        return CouldNotCheck(probe.obstacle)
    rows = _sample(probe)
    folds = probe.folds(rows, table.kept_together)
    y = table.y[rows]
    if len(rows) < FEWEST_ROWS or len(folds) < 2 or y.min() == y.max():
        return CouldNotCheck("too few rows or groups")
    if table.classes and len(y) - np.bincount(y).max() < _FEWEST_MINORITY:
        return CouldNotCheck("too few rows outside the largest class")
    if not table.classes:  # ranks, so that any rising or falling function of the target counts
        y = ranks_of(y)
    naive = _naive_error(probe, rows, y)
    times = time_columns(probe)
    clocks = [] if table.classes else times  # a trend along these is another check's concern
    errors = {n: _error_alone(probe, n, rows, y, folds) for n in probe.features if n not in clocks}
    levels = _levels(probe, {name: error / naive for name, error in errors.items()}, rows, y, folds)
    findings = []
    suspects = by_acceptance("target-leak", sorted(levels, key=errors.__getitem__), probe.accept)
    for name in (name for some in suspects for name in some[:10]):
        how = (
            f"{1 - errors[name]:.1%} right"
            if table.classes
            else f"R² {1 - errors[name] / y.var():.3f} on ranks"
        )
        seen = f"{code(name)} alone predicts {code(table.target)} almost perfectly ({how})."
        findings.append(_finding(levels[name], seen, [name]))
    others = [name for name in probe.numeric_features if levels.get(name) != "critical"]
    for name in find_rolling(probe, others, table.time or next(iter(times), None)):
        seen = (
            f"{code(name)} is worked out from {code(table.target)} over a window of rows that "
            "does not end before its own."
        )
        findings.append(_finding("critical", seen, [name]))
        others.remove(name)
    while mix := find_mix(probe, others, rows, 1 if table.classes else naive / y.var()):
        findings.append(_finding("critical", *mix))
        if not is_accepted("target-leak", mix[1], probe.accept):
            break
        others = [name for name in others if name not in mix[1]]
    return findings or _weaker_signs(probe, others, rows)


def _weaker_signs(probe: Probe, numbers: list[str], rows: Ints) -> list[Finding]:
    target = code(probe.table.target)
    if parts := find_total(probe, numbers, rows):
        seen = f"{code(parts[0])} looks like a total that includes {target} and {names(parts[1:])}."
        return [_finding("warning", seen, parts[:1])]
    if name := find_made(probe, rows):
        seen = (
            f"{code(name)} looks made from {target}: it follows it closely, and unlike the other "
            "features it has no further tie to any of them."
        )
        return [_finding("warning", seen, [name])]
    return []


def _levels(
    probe: Probe, left: dict[str, float], rows: Ints, y: Floats, folds: Folds
) -> dict[str, Level]:
    """The columns that leave too little of the naive error, and how sure a leak each is."""
    outright, suspicious, notable = _LIMITS[probe.table.task]
    suspects = [name for name, share in left.items() if share <= notable]
    suspects = [n for n in suspects if probe.table.classes or _runs_with(probe, n, rows, y)]
    # Where several columns each nearly suffice in a small table, the task is just easy.
    stands_out = len(suspects) == 1 or (suspects and len(rows) >= _ENOUGH_ROWS)
    if stands_out and len(probe.features) - len(suspects) >= 2:
        others = probe.trial(rows, folds, without=suspects).unexplained
        if others > _HARD_OTHERWISE:
            outright = max(outright, others / _FAR_BETTER)
    return {
        name: "critical" if left[name] <= outright else "warning"
        for name in suspects
        if left[name] <= max(outright, suspicious)
    }


def _sample(probe: Probe) -> Ints:
    """Random rows, topped up so that a very rare class still shows."""
    rows, y = probe.sample(), probe.table.y
    if not probe.table.classes:
        return rows
    rarer = np.flatnonzero(y != probe.table.class_counts.argmax())
    return np.union1d(rows, probe.generator().permutation(rarer)[:50])


def _naive_error(probe: Probe, rows: Ints, y: Floats) -> float:
    table = probe.table
    if table.classes:
        return float(1 - np.bincount(table.y[rows]).max() / len(y))
    if not table.ordered:
        return float(y.var())
    # In a series, yesterday's value predicts well and leaks nothing. A leak must do far better.
    order = (
        np.arange(len(table)) if table.groups is None else np.argsort(table.groups, kind="stable")
    )
    return float(y.var() * min(1, np.mean(np.diff(table.y[order]) ** 2) / table.y.var()))


def _runs_with(probe: Probe, name: str, rows: Ints, ranks: Floats) -> bool:
    """A copy of the target rises or falls with it. A time can predict it without doing so."""
    values = probe.values(name, rows)
    known = ~np.isnan(values)
    if is_text(probe.table.frame[name]) or len(np.unique(values[known])) < len(rows) / 10:
        return True
    return bool(abs(np.corrcoef(renumbered(values[known]), ranks[known])[0, 1]) > 0.9)


def _error_alone(probe: Probe, name: str, rows: Ints, y: Floats, folds: Folds) -> float:
    """The held-out error of looking the target up by the nearest known value of one column."""
    values, classes = probe.values(name, rows), len(probe.table.classes)
    levels, codes = np.unique(values, return_inverse=True)
    has_order = ~np.isnan(levels) & (not is_text(probe.table.frame[name]))
    error = 0.0
    for train, test in folds:
        sizes = np.bincount(codes[train], minlength=len(levels))
        if classes:
            votes = np.bincount(codes[train] * classes + y[train], minlength=len(levels) * classes)
            answers = votes.reshape(-1, classes).argmax(1).astype(float)
            # A value never seen is like the other values, and unlike a gap.
            fallback = float(votes.reshape(-1, classes)[~np.isnan(levels)].sum(0).argmax())
        else:
            answers = np.bincount(codes[train], y[train], len(levels)) / np.maximum(sizes, 1)
            fallback = y[train].mean()
        answers[sizes == 0] = fallback
        known, unknown = np.flatnonzero(has_order & (sizes > 0)), has_order & (sizes == 0)
        if len(known):
            place = np.interp(levels[unknown], levels[known], np.arange(len(known)))
            answers[unknown] = np.interp(
                place.round() if classes else place, np.arange(len(known)), answers[known]
            )
        misses = answers[codes[test]] - y[test]
        error += np.count_nonzero(misses) if classes else misses @ misses
    return error / len(rows)


def _finding(level: Level, seen: str, columns: list[str]) -> Finding:
    """What is not critical by itself is settled by a model without those columns."""
    fix, asked = {"exclude": columns}, "Is it" if len(columns) == 1 else "Is one of them"
    asked += " only known after the outcome?"
    remedy = question(asked, f"add {dataset_lines(fix)}", "target-leak", *columns)
    if level == "critical":
        return Finding(level, seen, remedy, tuple(columns), "flatters", fix)
    harder = Suspicion(
        evidence=seen, as_listed="with it", cautious="without it", without=(*columns,)
    )
    return suspected(harder, remedy, tuple(columns), fix)


TARGET_LEAK = Check(
    "target-leak",
    "No feature looks like a copy, a total or a rolling mean of the target",
    _run,
    cannot_see="A noisy copy, a rolling median, or a value that is known only later",
)
