"""Targets that are a weighted sum, a product or a ratio of a few features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.checks.probe import FEWEST_ROWS, Probe
from cvreport.words import code, names


@dataclass(frozen=True)
class _Closeness:
    limit: float  # of the variance
    trusted: float  # of the rows
    words: str


_CLOSENESSES = (
    _Closeness(0.001, 0.97, "almost exactly"),  # a few mistyped rows must not hide the leak
    _Closeness(1e-6, 0.6, "exactly in most rows"),  # as when a total has a part with no column
)
_MOST_COLUMNS = 300


def find_mix(
    probe: Probe, features: Sequence[str], rows: Ints, predictability: float
) -> tuple[str, list[str]] | None:
    """What was seen, and the columns. In a series, `predictability` tightens the limit."""
    columns = _mostly_filled(probe, features, rows)
    y = probe.table.y[rows].astype(float)
    forms = {"weighted sum": (columns, y)}
    if y.min() >= 0 and not probe.table.classes and (above := y > 0).mean() > 0.2:
        logs = {
            n: np.log(each[above]) for n, each in columns.items() if not (each[above] <= 0).any()
        }
        forms["product or ratio"] = (logs, np.log(y[above]))
    # Where many rows share one target, a constant is already exact for them.
    has_common_value = np.unique(y, return_counts=True)[1].max() > 0.3 * len(y)
    closenesses = _CLOSENESSES[:1] if has_common_value else _CLOSENESSES
    for close, (form, (terms, target)) in product(closenesses, forms.items()):
        if used := _terms_of(terms, target, replace(close, limit=close.limit * predictability)):
            seen = f"A {form} of {names(used)} reproduces {code(probe.table.target)} {close.words}."
            return seen, used
    return None


def find_total(probe: Probe, features: Sequence[str], rows: Ints) -> list[str]:
    """A total and its other parts, where one more part has no column. The total comes first."""
    columns = _mostly_filled(probe, features[:_MOST_COLUMNS], rows)
    matrix = np.column_stack([np.ones(len(rows)), *columns.values()])
    complete = ~np.isnan(matrix).any(1)
    matrix, y = matrix[complete], probe.table.y[rows][complete]
    if probe.table.classes or len(y) < max(FEWEST_ROWS, 10 * len(columns)):
        return []
    weights = np.linalg.lstsq(matrix, y)[0][1:]
    signs = np.sign(weights) * (np.abs(np.abs(weights) - 1) < 0.3)
    signs *= matrix[:, 1:].std(0) > 0.1 * y.std()
    unlisted = matrix[:, 1:] @ signs - y
    is_total = (signs > 0).sum() == 1 and (signs < 0).any() and unlisted.var() < 0.3 * y.var()
    if not is_total or (unlisted < -1e-6 * y.std()).mean() > 0.03:
        return []
    return [list(columns)[at] for at in np.argsort(-signs, kind="stable") if signs[at]]


def _mostly_filled(probe: Probe, features: Sequence[str], rows: Ints) -> dict[str, Floats]:
    columns = {name: probe.values(name, rows) for name in features}
    return {name: values for name, values in columns.items() if np.isnan(values).mean() < 0.2}


def _terms_of(columns: dict[str, Floats], y: Floats, close: _Closeness) -> list[str]:
    if not 2 <= len(columns) <= _MOST_COLUMNS:
        return []
    matrix = np.column_stack(list(columns.values()))
    complete = ~np.isnan(matrix).any(1)
    matrix, y = matrix[complete], y[complete]
    if len(y) < max(FEWEST_ROWS, 4 * len(columns)):
        return []
    matrix = (matrix - matrix.mean(0)) / np.where(np.ptp(matrix, axis=0) > 0, matrix.std(0), 1)
    if not _reproduces(matrix, y, close):
        return []
    # Many sets of columns may do. Add the best until they suffice, then drop any not needed.
    chosen: list[int] = []
    rest, left = matrix, y - y.mean()
    while len(chosen) < len(columns) and not _reproduces(matrix[:, chosen], y, close):
        helps = (left @ rest) ** 2 / ((rest**2).sum(0) + 1e-9)
        helps[chosen] = -1
        chosen.append(int(helps.argmax()))
        direction = rest[:, chosen[-1]] / (np.linalg.norm(rest[:, chosen[-1]]) or 1)
        rest = rest - np.outer(direction, direction @ rest)
        left = left - direction * (direction @ left)
    for column in chosen[:30]:
        if _reproduces(matrix[:, [each for each in chosen if each != column]], y, close):
            chosen.remove(column)
    return [list(columns)[column] for column in sorted(chosen)]


def _reproduces(matrix: Floats, y: Floats, close: _Closeness) -> bool:
    """Fitted on every other row, and judged on the rest."""
    matrix = np.column_stack([np.ones(len(y)), matrix])
    misses = np.empty(len(y))
    for first in (0, 1):
        weights = robust_weights(matrix[first::2], y[first::2], close.trusted)
        misses[1 - first :: 2] = (matrix[1 - first :: 2] @ weights - y[1 - first :: 2]) ** 2
    kept, limit = np.argsort(misses)[: int(close.trusted * len(y))], close.limit
    # The medians guard against one huge value that any mix would seem to explain.
    typical = np.median((y - np.median(y)) ** 2) or np.median((y - y.mean()) ** 2)
    is_close = misses[kept].mean() <= limit * y[kept].var() and np.median(misses) <= limit * typical
    return bool(is_close and np.ptp(y[kept]) > 0)


def robust_weights(matrix: Floats, y: Floats, trusted: float) -> Floats:
    kept = np.arange(len(y))
    for _ in range(3 if trusted > 0.9 else 8):
        known = matrix[kept]
        weights: Floats = np.linalg.lstsq(known.T @ known, known.T @ y[kept], rcond=1e-12)[0]
        kept = np.argsort(np.abs(matrix @ weights - y))[: int(trusted * len(y))]
    return weights
