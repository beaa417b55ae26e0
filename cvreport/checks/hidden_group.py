"""Undeclared groups, whose repeated values let a model recognise its test rows."""

import numpy as np

from cvreport.arrays import Ints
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
from cvreport.checks.group_candidates import MANY_VALUES, Candidate, candidates, is_even
from cvreport.checks.probe import Probe
from cvreport.checks.suspicions import folds_by, suspected

# Ratios of the probe's loss on new values to its loss on seen ones.
_WORTH_TESTING, _SURE = 1.1, 1.4
_BLIND_WITH_MANY, _BLIND_WITH_FEW = 1.2, 2.0  # values, when the probe cannot see the column
_MOST_PROBES = 4


def _run(probe: Probe) -> Answer:
    if probe.obstacle:
        return CouldNotCheck(probe.obstacle)
    every = sorted(candidates(probe), key=lambda c: (not c.is_named, -c.share))
    accepted = [c for c in every if is_accepted("hidden-group", c.columns, probe.accept)]
    # Accepting a group accepts any coarser one: if customers come back, so do their towns.
    still_open = [
        c
        for c in every
        if not any(c is known or _follows_from(c.units, known.units) for known in accepted)
    ]
    probed = [_findings(probe, some[:_MOST_PROBES]) for some in (still_open, accepted)]
    return [*probed[0], *probed[1]]


def _findings(probe: Probe, some: list[Candidate]) -> list[Finding]:
    found = [(c, finding) for c in some if (finding := _try(probe, c))]
    if not found:
        return []
    # Several columns may stand for one entity. Name the likeliest, then the finest.
    found.sort(
        key=lambda f: (
            not f[1].suspicion,
            not f[0].is_named,
            f[1].level != "critical",
            -f[0].values,
        )
    )
    (first, finding), others = found[0], found[1:]
    separate = [
        f
        for c, f in others
        if f.suspicion and c.is_named and not _follows_from(c.units, first.units)
    ]
    return [finding, *separate]


def _follows_from(coarse: Ints, fine: Ints) -> bool:
    one_of_each = np.zeros(int(fine.max()) + 1, dtype=int)
    one_of_each[fine] = coarse
    return bool((one_of_each[fine] == coarse).mean() > 0.95)


def _try(probe: Probe, candidate: Candidate) -> Finding | None:
    table, columns, units = probe.table, candidate.columns, candidate.units
    rows = probe.sample(units)
    as_planned, held_out = probe.folds(rows, table.kept_together), probe.folds(rows, units)
    if min(len(as_planned), len(held_out)) < 2:
        return None
    seen, new = probe.trial(rows, as_planned), probe.trial(rows, held_out)
    is_far_worse = new.exceeds(seen, _SURE)
    is_clear = new.worse_than(seen, units[rows], _WORTH_TESTING) and seen.unexplained < 1.2
    if not (is_clear or (is_far_worse and candidate.is_named)):
        return None
    has_many = candidate.values >= MANY_VALUES
    is_entity = candidate.is_named or (
        len(columns) == 1 and (is_even(units) or (has_many and is_far_worse))
    )
    if not is_entity:
        # Any category does worse on unseen levels. Only an entity does so without its own column.
        blind = [probe.trial(rows, folds, without=columns) for folds in (held_out, as_planned)]
        least = _BLIND_WITH_MANY if has_many else _BLIND_WITH_FEW
        is_entity = blind[0].worse_than(blind[1], units[rows], least)
    # A user who encodes a column expects its levels to recur.
    is_entity &= candidate.is_named or not any(name in table.kinds for name in columns)
    evidence = f"Rows repeat by {candidate.words} ({candidate.values:,} values)."
    lines = f"{'change the group to' if table.group else 'add'} {dataset_lines(candidate.fix)}"
    # A model that predicts later rows is meant to meet known groups again.
    if table.ordered or not is_entity:
        text = (
            f"{evidence} The splits do not hold them out. A quick probe model "
            f"scores {seen.words()} for values that it has seen, and {new.words()} for new ones."
        )
        remedy = f"To measure new ones, {lines}."
        return Finding("info", text, remedy, columns) if is_far_worse else None
    suspicion = Suspicion(
        evidence=evidence,
        as_listed="for values that it has seen",
        cautious="for new ones",
        splits=folds_by(probe, units),
        groups=units,
        without=columns,
    )
    remedy = question("Will the model meet new ones?", lines, "hidden-group", *columns)
    is_sure = is_far_worse or candidate.is_named
    return suspected(suspicion, remedy, columns, candidate.fix, (seen, new), is_sure)


HIDDEN_GROUP = Check(
    "hidden-group",
    "No column, pair or part of an ID that was tried acts like a group",
    _run,
    cannot_see="A group that no column names",
)
