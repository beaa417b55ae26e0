"""Near copies and repeated measures that no column names."""

import numpy as np

from cvreport import limits
from cvreport.arrays import Floats, Ints
from cvreport.checks.finding import (
    Answer,
    Check,
    CouldNotCheck,
    Finding,
    Level,
    Suspicion,
    dataset_lines,
    question,
)
from cvreport.checks.probe import MOST_ROWS, Folds, Probe, Trial
from cvreport.checks.suspicions import folds_by, suspected
from cvreport.data.alike import JUMP, alike_groups, feature_space, jumps_in, neighbours_of_first
from cvreport.words import percent

_SEARCHED_ROWS, _TRIED_ROWS, _FEWEST_ROWS = 20_000, 200, 100
_MANY_MEASUREMENTS, _LARGE_RISE = 3, 0.05  # the second as a share of the target's variance
_TIGHT = 2.5  # a jump in distance that chance seldom gives
_LEAST_TIGHT, _LEAST_LOOSE = 0.15, 0.4  # shares of the rows
_WORSE_WHEN_TIGHT, _WORSE_WHEN_LOOSE, _SURE = 1.15, 1.2, 2.0  # ratios of the probe's loss


def _run(probe: Probe) -> Answer:
    table = probe.table
    if table.groups is not None or table.ordered or table.coordinates or probe.has_structure:
        return None
    if probe.obstacle or len(table) < _FEWEST_ROWS:
        return CouldNotCheck(probe.obstacle or f"fewer than {_FEWEST_ROWS} rows")
    searched = probe.generator().permutation(probe.stretches(_SEARCHED_ROWS))
    space = feature_space(table.frame, probe.features, searched)
    steps = space[neighbours_of_first(space, _TRIED_ROWS)] - space[:_TRIED_ROWS, None]
    jumps = jumps_in(np.sort(np.linalg.norm(steps, axis=2))).max(1)
    is_tight = (jumps >= _TIGHT).mean() >= _LEAST_TIGHT
    if not is_tight and (jumps >= JUMP).mean() < _LEAST_LOOSE:
        return []
    groups = alike_groups(space)
    turn = probe.generator().permutation(int(groups.max()) + 1)[groups]
    some = np.sort(np.argsort(turn, kind="stable")[:MOST_ROWS])
    # Identical rows are another check's concern, so both trials keep those together.
    same = np.unique(space[some], axis=0, return_inverse=True)[1].ravel()
    rows, units, places = searched[some], groups[some], np.arange(len(some))
    folds = [probe.folds(places, each) for each in (same, units)]
    if min(map(len, folds)) < 2:
        return []
    apart, together = (probe.trial(rows, each) for each in folds)
    least = _WORSE_WHEN_TIGHT if is_tight else _WORSE_WHEN_LOOSE
    if not together.worse_than(apart, units, least, errors=2.5) or apart.unexplained > 1:
        return []
    # With few measurements, the rows of one kind lie close by themselves.
    measured = sum(len(np.unique(column)) > 10 for column in space[some].T)
    if measured < _MANY_MEASUREMENTS and together.unexplained - apart.unexplained < _LARGE_RISE:
        return []
    # Trees also need near neighbours to follow a slope. A line does not.
    if not is_tight and not _line(space[some], apart.truth, folds[1]).exceeds(apart, 1.1):
        return []
    return [_finding(probe, groups, (apart, together))]


def _line(space: Floats, truth: Floats, folds: Folds) -> Trial:
    matrix, predicted = np.column_stack([np.ones(len(space)), space]), np.zeros(truth.shape)
    for train, test in folds:
        known = matrix[train]
        ridge = known.T @ known + 0.1 * np.eye(known.shape[1])
        predicted[test] = matrix[test] @ np.linalg.solve(ridge, known.T @ truth[train])
    return Trial(truth, predicted.clip(truth.min(), truth.max()))


def _finding(probe: Probe, groups: Ints, trials: tuple[Trial, Trial]) -> Finding:
    table, share = probe.table, percent(float((np.bincount(groups)[groups] > 1).mean()))
    asked = "Do these measure one subject again, or copy a row, and will the model meet new ones?"
    evidence = f"{share} of the rows compared have a few others that are nearly the same."
    if len(table) > limits.ALIKE_ROWS:
        remedy = question(asked, "add a column that names them, as `group`", "near-copies")
        level: Level = "critical" if trials[1].exceeds(trials[0], _SURE) else "warning"
        return Finding(level, evidence, remedy, effect="flatters")
    groups = alike_groups(feature_space(table.frame, probe.features, np.arange(len(table))))
    suspicion = Suspicion(
        evidence=evidence,
        as_listed="when it trains on those",
        cautious="when they are kept together",
        splits=folds_by(probe, groups),
        groups=groups,
    )
    fix = {"group_alike": True}
    remedy = question(
        asked, f"declare `group`, or with no such column add {dataset_lines(fix)}", "near-copies"
    )
    return suspected(suspicion, remedy, (), fix, trials, trials[1].exceeds(trials[0], _SURE))


NEAR_COPIES = Check(
    "near-copies",
    "No clusters of nearly equal rows flatter a probe model",
    _run,
    cannot_see="Repeated measures that differ much, and texts that are nearly the same",
)
