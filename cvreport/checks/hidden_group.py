"""Undeclared columns whose repeated values let a model recognise its test rows."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cvreport.arrays import Floats, Ints
from cvreport.checks.finding import (
    Answer,
    Check,
    CouldNotCheck,
    Finding,
    Level,
    accept_line,
    is_accepted,
)
from cvreport.checks.hidden_time import named_like_time
from cvreport.checks.probe import Probe
from cvreport.data.identifiers import named_like_id
from cvreport.data.table import is_text, is_whole
from cvreport.words import code, yaml_word

# Ratios of the probe's loss on new values to its loss on seen ones.
_WORSE, _WORSE_WHEN_NAMED, _WORSE_WHEN_BLIND = 1.4, 1.1, 2.0
_LEAST_SHARE = 0.05  # of the target's variance; a column with less cannot cost that much
_MOST_PROBES = 4
_MANY_VALUES = 30
_ENTITY = (
    r"(subj|subject|patient|person|participant|customer|client|user|account|household|family|"
    r"student|school|firm|company|country|store|site|device|player|speaker|individual|animal|"
    r"cluster) ?(id|no|nr|num|number|name|code)?"
)
_AMOUNT = {"at", "in", "of", "per", "since", "to", "with", "n", "num"}  # as in `years_at_company`


@dataclass(frozen=True)
class _Candidate:
    name: str
    units: Ints
    values: int
    is_named_entity: bool
    share: float


def named_like_entity(name: str, column: pd.Series) -> bool:
    """By whole words. Numbers must end on the word, since `household_income` is an amount."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    if is_text(column):
        return named_like_id(name) or bool(re.search(rf"\b{_ENTITY}s?\b", " ".join(words)))
    ends_on_it = re.search(rf"\b{_ENTITY}$", " ".join(words))
    return named_like_id(name) or bool(ends_on_it and _AMOUNT.isdisjoint(words[:-1]))


def _run(probe: Probe) -> Answer:
    if probe.obstacle:
        return CouldNotCheck(probe.obstacle)
    candidates = sorted(_candidates(probe), key=lambda c: (not c.is_named_entity, -c.share))
    accepted = [c for c in candidates if is_accepted("hidden-group", [c.name], probe.accept)]
    # Where the same customers will come back, so will their towns.
    still_open = [
        c
        for c in candidates
        if not any(c is known or _follows_from(c.units, known.units) for known in accepted)
    ]
    probed = [_findings(probe, some[:_MOST_PROBES]) for some in (still_open, accepted)]
    return [*probed[0], *probed[1]]


def _findings(probe: Probe, candidates: list[_Candidate]) -> list[Finding]:
    found = [(c, finding) for c in candidates if (finding := _try(probe, c))]
    if not found:
        return []
    # Several columns may stand for one entity. Name the likeliest, then the finest.
    found.sort(key=lambda f: (f[1].level != "critical", not f[0].is_named_entity, -f[0].values))
    (first, finding), others = found[0], found[1:]
    separate = [
        f
        for c, f in others
        if not _follows_from(c.units, first.units) and f.level == "critical" and c.is_named_entity
    ]
    return [finding, *separate]


def _follows_from(coarse: Ints, fine: Ints) -> bool:
    one_of_each = np.zeros(int(fine.max()) + 1, dtype=int)
    one_of_each[fine] = coarse
    return bool((one_of_each[fine] == coarse).mean() > 0.95)


def _candidates(probe: Probe) -> list[_Candidate]:
    table, found = probe.table, []
    signals: list[Floats] = []
    for name, column in table.frame.items():
        if name in (table.target, table.group, table.time, table.weight) or named_like_time(name):
            continue
        is_entity = named_like_entity(name, column)
        if not (is_text(column) or (is_whole(column) and (is_entity or not table.ordered))):
            continue
        units, values = pd.factorize(column, sort=True)
        sizes = np.bincount(units[units >= 0])
        fewest = 5 if is_entity else 10
        if not fewest <= len(values) <= len(table) / 1.2 or sizes.sum() < len(table) / 2:
            continue
        if sizes.max() > (0.5 if is_entity else 0.2) * len(table):
            continue
        signals = signals or _signals(probe)
        units[units < 0] = len(values) + np.arange((units < 0).sum())
        share = max(_between_share(signal, units) for signal in signals)
        comes_in_runs = int(np.count_nonzero(np.diff(units))) < len(values)
        is_name = is_text(column) or named_like_id(name)
        is_name |= is_entity and (len(values) >= _MANY_VALUES or comes_in_runs)
        is_measurement = not is_name and _is_smooth(signals[0], units)
        if share >= _LEAST_SHARE and not is_measurement:
            found.append(_Candidate(name, units, len(values), is_entity and is_name, share))
    return found


def _signals(probe: Probe) -> list[Floats]:
    """The target, and what a straight line through the numeric features leaves of it."""
    rows = np.arange(len(probe.table))
    truth = probe.truth(rows)
    truth = truth[:, np.argsort(-truth.var(0))[:10]]
    matrix = np.column_stack([np.ones(len(rows)), probe.matrix(probe.numeric_features[:30], rows)])
    weights = np.linalg.lstsq(matrix.T @ matrix, matrix.T @ truth, rcond=1e-10)[0]
    return [truth, truth - matrix @ weights]


def _means(signal: Floats, units: Ints) -> Floats:
    return np.column_stack([np.bincount(units, s) for s in signal.T]) / np.bincount(units)[:, None]


def _between_share(signal: Floats, units: Ints) -> float:
    """The share of variance between units, less what chance would put there."""
    within = ((signal - _means(signal, units)[units]) ** 2).sum()
    free = len(units) - int(units.max()) - 1
    share = 1 - within / max(free, 1) / max(signal.var(0, ddof=1).sum(), 1e-300)
    chance = np.sqrt(2 * (len(units) - free) / len(units) / max(free, 1))
    return float(share - 2 * chance)


def _is_smooth(signal: Floats, units: Ints) -> bool:
    """Whether neighbouring values have like targets, as for an age and unlike for an ID."""
    means = _means(signal, units)
    return bool((np.diff(means, axis=0) ** 2).mean(0).sum() < 1.2 * means.var(0).sum())


def _try(probe: Probe, candidate: _Candidate) -> Finding | None:
    table, name, units = probe.table, candidate.name, candidate.units
    rows = probe.sample(units)
    as_planned, held_out = probe.folds(rows, table.kept_together), probe.folds(rows, units)
    if min(len(as_planned), len(held_out)) < 2:
        return None
    seen, new = probe.trial(rows, as_planned), probe.trial(rows, held_out)
    if candidate.is_named_entity:
        is_worse = new.exceeds(seen, _WORSE) or new.worse_than(seen, units[rows], _WORSE_WHEN_NAMED)
        is_entity = True
    else:
        is_worse = new.worse_than(seen, units[rows], _WORSE) and seen.unexplained < 1
        is_entity = candidate.values >= _MANY_VALUES
    if not is_worse:
        return None
    if not is_entity:
        # A plain category is rightly missed when unseen. An entity shows through other columns.
        blind = [probe.trial(rows, folds, without=[name]) for folds in (held_out, as_planned)]
        is_entity = blind[0].worse_than(blind[1], units[rows], _WORSE_WHEN_BLIND)
    level: Level = "critical" if is_entity and not table.ordered else "warning"
    change = "change the group to" if table.group else "add"
    return Finding(
        level,
        f"Rows repeat by {code(name)} ({candidate.values:,} values). A quick probe model scores "
        f"{seen.words()} for values that it has seen, and {new.words()} for new ones.",
        f"If the model will meet new ones, {change} {code('group: ' + yaml_word(name))} under "
        f"`dataset`. If not, add {accept_line('hidden-group', name)}.",
        (name,),
        "flatters",
        {"group": name},
    )


HIDDEN_GROUP = Check(
    "hidden-group", "No column that was tried as a group flatters a probe model", _run
)
