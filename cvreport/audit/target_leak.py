"""Features that give the target away."""

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.audit.finding import Answer, Check, CouldNotCheck, Finding, accept_line
from cvreport.audit.probe import FEWEST_ROWS, Probe
from cvreport.table.table import is_text, renumbered
from cvreport.words import code, names, yaml_word

# Shares of the baseline's error left by one column: (a leak outright, a leak if it towers).
_LIMITS = {"classification": (0.02, 0.15), "regression": (0.002, 0.03)}
_TOWERS = 5
_ENOUGH_ROWS = 500
_MIX_LIMIT = 0.001
_TRUSTED = 0.97
_FEWEST_MINORITY = 8
_MOST_MIXED = 300

Folds = list[tuple[Ints, Ints]]


def _look(probe: Probe) -> Answer:
    table = probe.table
    rows = _sample(probe)
    folds = probe.folds(rows, table.kept_together)
    y = table.y[rows]
    if len(rows) < FEWEST_ROWS or len(folds) < 2 or y.min() == y.max():
        return CouldNotCheck("too few rows or groups")
    if table.classes and len(y) - np.bincount(y).max() < _FEWEST_MINORITY:
        return CouldNotCheck("too few rows outside the largest class")
    if not table.classes:  # ranks, so that any rising or falling function of the target counts
        ties = renumbered(y)
        y = (np.bincount(ties).cumsum() - np.bincount(ties) / 2)[ties]
    outright, notable = _LIMITS[table.task]
    naive = _naive_error(probe, rows, y)
    errors = {name: _error_alone(probe, name, rows, y, folds) for name in probe.features}
    suspects = [name for name, error in errors.items() if error <= notable * naive]
    suspects = [name for name in suspects if table.classes or _runs_with(probe, name, rows, y)]
    leaks = [name for name in suspects if errors[name] <= outright * naive]
    # Where several columns each nearly suffice in a small table, the task is just easy.
    stands_out = len(suspects) == 1 or (suspects and len(rows) >= _ENOUGH_ROWS)
    if stands_out and not leaks and len(probe.features) - len(suspects) >= 2:
        others = probe.trial(rows, folds, without=suspects).unexplained
        leaks = [name for name in suspects if others > max(0.08, _TOWERS * errors[name] / naive)]
    if not leaks:
        return _linear_mix(probe, rows, folds)
    findings = []
    for name in sorted(leaks, key=errors.__getitem__)[:10]:
        how = (
            f"{1 - errors[name]:.1%} right"
            if table.classes
            else f"R² {1 - errors[name] / y.var():.3f} on ranks"
        )
        seen = f"{code(name)} alone predicts {code(table.target)} almost perfectly ({how})."
        findings.append(_finding(seen, [name]))
    return findings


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
    """A copy of a number rises or falls with it. A clock only traces its wiggles."""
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
            fallback = float(votes.reshape(-1, classes).sum(0).argmax())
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


def _linear_mix(probe: Probe, rows: Ints, folds: Folds) -> list[Finding]:
    table = probe.table
    # A column with many gaps would leave too few complete rows.
    gaps = {name: np.isnan(probe.values(name, rows)) for name in probe.numeric_features}
    columns = [name for name, gap in gaps.items() if gap.mean() < 0.2]
    if not 2 <= len(columns) <= min(_MOST_MIXED, len(rows) / 4):
        return []
    complete = ~np.any([gaps[name] for name in columns], axis=0)
    matrix = np.column_stack([np.ones(len(rows)), probe.matrix(columns, rows)])
    y = table.y[rows].astype(float)
    if complete.sum() < max(FEWEST_ROWS, 3 * len(columns)):
        return []
    misses = []
    for train, test in ((side[complete[side]] for side in fold) for fold in folds):
        weights = _robust_weights(matrix[train], y[train])
        misses.append(np.column_stack([matrix[test] @ weights - y[test], y[test]]))
    miss, truth = np.concatenate(misses).T
    # A few mistyped rows must not hide the leak, and nor may one huge value make one.
    kept = np.argsort(np.abs(miss))[: int(_TRUSTED * len(miss))]
    error, naive = miss[kept] ** 2, y.var() if table.classes else _naive_error(probe, rows, y)
    unexplained = error.mean() / max(truth[kept].var(), 1e-300)
    typical = np.median((truth - np.median(truth)) ** 2) or np.median((truth - truth.mean()) ** 2)
    if (
        np.ptp(truth[kept]) == 0
        or unexplained > _MIX_LIMIT * naive / y.var()
        or np.median(error) > _MIX_LIMIT * typical
    ):
        return []
    sizes = np.abs(weights[1:])
    used = [columns[at] for at in np.argsort(-sizes) if sizes[at] > 0.02 * sizes.max()]
    seen = (
        f"A weighted sum of {names(used)} reproduces {code(table.target)} almost exactly "
        f"(R² {1 - unexplained:.4f} on {_TRUSTED:.0%} of the rows)."
    )
    return [_finding(seen, used)]


def _robust_weights(matrix: Floats, y: Floats) -> Floats:
    kept = np.arange(len(y))
    for _ in range(3):
        known = matrix[kept]
        weights: Floats = np.linalg.lstsq(known.T @ known, known.T @ y[kept], rcond=1e-12)[0]
        kept = np.argsort(np.abs(matrix @ weights - y))[: int(_TRUSTED * len(y))]
    return weights


def _finding(seen: str, columns: list[str]) -> Finding:
    they = "it is" if len(columns) == 1 else "they are"
    line = code(f"exclude: [{', '.join(map(yaml_word, columns))}]")
    remedy = (
        f"If {they} only known after the outcome, the score is not real: add {line} under "
        f"`dataset`. If {they} known before, add {accept_line('target-leak', columns[0])}."
    )
    return Finding("critical", seen, remedy, tuple(columns))


TARGET_LEAK = Check("target-leak", "No feature gives the target away", _look)
