"""All the checks that need none of the user's models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cvreport.checks.duplicates import DUPLICATE_ROWS, Duplicates, find_duplicates
from cvreport.checks.finding import (
    Answer,
    Check,
    Checked,
    Finding,
    by_acceptance,
    is_accepted,
    run_checks,
    worst_first,
)
from cvreport.checks.forecast_leak import FORECAST_LEAK
from cvreport.checks.hidden_group import HIDDEN_GROUP
from cvreport.checks.hidden_place import HIDDEN_PLACE
from cvreport.checks.hidden_time import HIDDEN_TIME
from cvreport.checks.missing_codes import MISSING_CODE
from cvreport.checks.near_copies import NEAR_COPIES
from cvreport.checks.oversampling import OVERSAMPLED
from cvreport.checks.probe import Probe
from cvreport.checks.splits import RARE, SPLIT_CHECKS
from cvreport.checks.target_leak import TARGET_LEAK
from cvreport.checks.target_means import TARGET_MEAN
from cvreport.checks.unused_text import UNUSED_TEXT
from cvreport.data.identifiers import is_identifier
from cvreport.data.table import Table
from cvreport.evaluation import Evaluation
from cvreport.words import code, count, listing, names


def _id_columns(probe: Probe) -> Answer:
    table, found = probe.table, []
    if not probe.features:
        return None
    if left_out := tuple(
        name for name in table.provenance.identifiers if name not in probe.features
    ):
        seen = (
            "Left out of the features for being different in nearly every row, like an ID: "
            f"{names(left_out)}."
        )
        found.append(Finding("info", seen, "List a column under `features` to use it.", left_out))
    columns = {name: table.frame[name] for name in probe.features}
    ids = [
        name for name, c in columns.items() if name not in table.kinds and is_identifier(name, c)
    ]
    for used in by_acceptance("id-column", ids, probe.accept):
        seen = f"Listed as a feature, but different in nearly every row, like an ID: {names(used)}."
        found.append(Finding("warning", seen, "New rows will have new IDs, so remove it.", used))
    return found


def _rare_classes(probe: Probe) -> Answer:
    table = probe.table
    if not table.classes:
        return None
    counts = table.class_counts
    rare = [
        f"{code(table.classes[c])} ({count(int(counts[c]), 'row')})"
        for c in np.argsort(counts, kind="stable")
        if counts[c] < RARE
    ]
    if not rare:
        return []
    seen = (
        f"Too few rows to learn or test reliably in {'class' if len(rare) == 1 else 'classes'} "
        f"{listing(rare)}."
    )
    return [Finding("warning", seen, "Collect more rows, or merge rare classes.", (table.target,))]


TABLE_CHECKS = (
    MISSING_CODE,
    TARGET_MEAN,
    TARGET_LEAK,
    OVERSAMPLED,
    HIDDEN_GROUP,
    HIDDEN_PLACE,
    HIDDEN_TIME,
    NEAR_COPIES,
    UNUSED_TEXT,
    Check(
        "id-column",
        "No ID column is a feature",
        _id_columns,
        cannot_see="An ID whose values repeat",
    ),
    Check(
        "rare-class",
        f"Every class has at least {RARE} rows",
        _rare_classes,
        cannot_see="Whether that is enough to learn it",
        early=True,
    ),
)
AUDIT_CODES = [check.code for check in (*TABLE_CHECKS, DUPLICATE_ROWS, *SPLIT_CHECKS)]


@dataclass(frozen=True)
class Audit:
    """What is known before any fit."""

    checked: tuple[Checked, ...]
    duplicates: Duplicates
    accept: Sequence[str]

    @property
    def findings(self) -> tuple[Finding, ...]:
        return worst_first(self.checked)

    @property
    def early_findings(self) -> tuple[Finding, ...]:
        return worst_first([check for check in self.checked if check.early])

    @property
    def is_critical(self) -> bool:
        return any(finding.level == "critical" for finding in self.findings)

    @property
    def open_suspicions(self) -> list[Finding]:
        return [each for each in self.findings if each.suspicion and not each.accepted]

    def with_finding(self, old: Finding, new: Finding) -> "Audit":
        checked = (
            replace(check, findings=tuple(new if each is old else each for each in check.findings))
            for check in self.checked
        )
        return replace(self, checked=tuple(checked))

    def with_splits(self, design: Evaluation) -> "Audit":
        more = run_checks(SPLIT_CHECKS, design, self.accept) if design.saw_training else []
        return replace(self, checked=(*self.checked, *more))


def audit(
    table: Table, features: Sequence[str], seed: int, accept: Sequence[str]
) -> tuple[Table, Audit]:
    """The table, with its duplicates marked where they may matter, and what the checks found."""
    if table.forecast:  # its splits run forward in each series, so no other structure can leak
        checked = run_checks(
            [MISSING_CODE, FORECAST_LEAK], Probe(table, tuple(features), seed, accept), accept
        )
        return table, Audit(tuple(checked), Duplicates(0), accept)
    if is_accepted(HIDDEN_PLACE.code, table.coordinates, accept):
        table = replace(table, in_new_areas=False)
    duplicates = find_duplicates(Probe(table, tuple(features), seed))
    if not is_accepted(DUPLICATE_ROWS.code, (), accept):
        table = replace(table, duplicate_groups=duplicates.duplicate_groups)
    probe, checked = Probe(table, tuple(features), seed, accept), []
    for check in TABLE_CHECKS:
        checked += run_checks([check], probe, accept)
        if any(each.suspicion and each.suspicion.splits for each in worst_first(checked)):
            probe = replace(probe, has_structure=True)
    checked += run_checks([DUPLICATE_ROWS], duplicates, accept)
    return table, Audit(tuple(checked), duplicates, accept)
