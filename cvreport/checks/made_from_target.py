"""A feature that was made from the target with noise, and so is far from a copy of it.

Real measurements hang together in many ways. Such a column has only one tie to the others, the
target itself: among rows with the same target, it is unrelated to all of them.
"""

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.checks.clocks import named_like_entity
from cvreport.checks.probe import Probe, less_fit
from cvreport.data.matrix import common_levels, ranks_of
from cvreport.data.names import folded
from cvreport.data.table import is_text, renumbered

_FEWEST_ROWS, _FEWEST_FEATURES, _MOST_FEATURES = 200, 5, 100
_LEAST_ALONE = 0.25  # of the target's variance
_CLEAR = 3.0  # standard errors
_CHANCE = 0.01
_BANDS, _MOST_LEVELS = 10, 12


def lookup(probe: Probe, name: str, rows: Ints, signal: Floats) -> tuple[float, Floats]:
    """The share of a signal that one column explains in rows left out, and its mean by band."""
    values = probe.values(name, rows)
    known = ~np.isnan(values)
    if not is_text(probe.table.frame[name]) and len(np.unique(values)) > _BANDS + 2:
        values = np.full(len(rows), -1.0)
        values[known] = np.floor(_BANDS * ranks_of(probe.values(name, rows[known])))
    bands = renumbered(values)
    sizes = np.bincount(bands)[bands, None]
    sums = np.column_stack([np.bincount(bands, each) for each in signal.T])[bands]
    misses = (sums - signal + signal.mean(0)) / sizes - signal
    return float(1 - (misses**2).mean(0).sum() / max(signal.var(0).sum(), 1e-300)), sums / sizes


def find_made(probe: Probe, rows: Ints) -> str | None:
    if len(rows) < _FEWEST_ROWS or len(probe.features) < _FEWEST_FEATURES:
        return None
    signal = outcome = probe.truth(rows)
    if not probe.table.classes:
        signal = ranks_of(probe.table.y[rows])[:, None]
        bands = np.eye(12)[(12 * signal[:, 0]).astype(int)]
        outcome = np.column_stack([bands, signal, outcome / max(outcome.std(), 1e-300)])
    alone = {name: lookup(probe, name, rows, signal) for name in probe.features}
    best_first = sorted(alone, key=lambda name: -alone[name][0])[:_MOST_FEATURES]
    strong = [name for name in best_first[:2] if alone[name][0] > _LEAST_ALONE]
    if not (strong := [name for name in strong if not _names_a_structure(probe, name)]):
        return None
    terms = {name: _terms(probe, name, rows) for name in best_first}
    for name in strong:
        is_plain = terms[name].shape[1] == 1
        own = terms[name][:, 0] if is_plain else _main_direction(alone[name][1])
        others = [each for other, each in terms.items() if other != name and each.size]
        if len(others) > 1 and _stands_apart(own, others, _main_direction(signal), outcome):
            return name
    return None


def _names_a_structure(probe: Probe, name: str) -> bool:
    """An ID or a place also stands apart, by an effect of its own."""
    column = probe.table.frame[name]
    has_many_levels = is_text(column) and len(column.cat.categories) > _MOST_LEVELS
    is_explained = folded(name) in (folded(each.partition(":")[2]) for each in probe.accept)
    is_explained |= name in probe.table.coordinates
    return has_many_levels or is_explained or named_like_entity(name, column)


def _terms(probe: Probe, name: str, rows: Ints) -> Floats:
    """A column as ranks and gaps, or as its common levels; standardised."""
    values = probe.values(name, rows)
    if is_text(probe.table.frame[name]):
        terms = common_levels(values, 8)
        terms = terms[:, terms.sum(0) >= 10]
        terms = terms[:, :1] if terms.shape[1] == 2 and terms.sum() == len(rows) else terms
    else:
        gaps, ranks = np.isnan(values), np.full(len(rows), 0.5)
        ranks[~gaps] = ranks_of(values[~gaps])
        terms = np.column_stack([ranks, gaps] if gaps.sum() >= 10 else [ranks])
    terms = terms[:, np.ptp(terms, axis=0) > 0]
    standard: Floats = (terms - terms.mean(0)) / terms.std(0)
    return standard


def _main_direction(signal: Floats) -> Floats:
    centred = signal - signal.mean(0)
    direction: Floats = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    return direction


def _ties(first: Floats, second: Floats) -> Floats:
    """Correlations in standard errors, allowing for unequal spreads and for rare values."""
    usual = np.multiply.outer((first**2).sum(0), (second**2).mean(0))
    error = np.sqrt(np.maximum((first**2).T @ second**2, usual) + 1e-12)
    ties: Floats = np.abs(first.T @ second) / error
    return ties


def _stands_apart(own: Floats, others: list[Floats], target: Floats, outcome: Floats) -> bool:
    from scipy.special import ndtri

    matrix = np.column_stack(others)
    solved = np.linalg.solve(matrix.T @ matrix + 10 * np.eye(matrix.shape[1]), matrix.T)
    leverage = np.einsum("rc,cr->r", matrix, solved)
    predicted = (matrix @ (solved @ target) - leverage * target) / (1 - leverage)
    # A cause of its own would be unrelated to the others in the whole table instead.
    if _ties(own - own.mean(), predicted - predicted.mean()) < _CLEAR:
        return False
    own, predicted, matrix = (less_fit(each, outcome) for each in (own, predicted, matrix))
    if own.std() < 1e-6 or _ties(own, predicted) > _CLEAR:
        return False
    if _ties(own, matrix).max() > -ndtri(_CHANCE / 2 / matrix.shape[1]):
        return False
    owners = np.repeat(np.arange(len(others)), [each.shape[1] for each in others])
    among = _ties(matrix, matrix) * (owners[:, None] != owners)
    return bool(np.median([among[owners == each].max() for each in range(len(others))]) > _CLEAR)
