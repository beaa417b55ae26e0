"""Roles for a table's columns, taken from what the leak checks find."""

from pathlib import Path

import pandas as pd

from cvreport.checks.audit import audit
from cvreport.checks.finding import Finding
from cvreport.checks.hidden_group import named_like_entity
from cvreport.checks.hidden_time import time_columns
from cvreport.data.reading.reader import Sheet, read_sheet
from cvreport.data.roles import assign_roles
from cvreport.data.table import Table, is_text, is_whole
from cvreport.data.target import TaskHint
from cvreport.errors import Refused, refusal
from cvreport.scaffold.draft import LIST_KEYS, Draft
from cvreport.words import code, yaml_word

_MOST_LEAK_ROUNDS = 5


def _read(draft: Draft) -> Sheet:
    try:
        return read_sheet(draft.options(), Path.cwd())
    except Refused as refused:
        if refused.problems[0].key != ("dataset", "ragged") or "ragged" in draft.dataset:
            raise
        draft.propose(
            "ragged", "skip", f"In the file, {refused.problems[0].message.partition(':')[0]}."
        )
        return read_sheet(draft.options(), Path.cwd())


def propose_roles(draft: Draft) -> Table:
    sheet = _read(draft)
    table = _with_task(sheet, draft)
    for name in table.provenance.identifiers:
        draft.propose("exclude", name, "IDs, different in nearly every row, teach nothing.")
    dates = time_columns(table)
    for _ in range(_MOST_LEAK_ROUNDS):
        if not table.features:
            raise refusal("no column is left to learn from: the others are IDs or free text.")
        table, found = audit(table, table.features, 0, ())
        in_order = (finding for check in found.checked for finding in check.findings if finding.fix)
        critical = [f for f in in_order if f.level == "critical" or _is_a_plain_series(f, table)]
        # A group's name may predict the target too, and is still best declared as the group.
        groups = [[f.fix["group"]] for f in critical if "group" in f.fix]
        critical = [f for f in critical if f.fix.get("exclude") not in groups]
        # One fault hides the others, so look again after each change.
        settled = next((finding for finding in critical if _settle(finding, table, draft)), None)
        if settled is None:
            break
        sheet = _read(draft) if "missing" in settled.fix else sheet
        table = _with_task(sheet, draft)
    if dates and not table.time:
        draft.offers.append(
            (f"time: {yaml_word(dates[0])}", "if the model will predict the future")
        )
    if not table.group and (
        ids := [n for n in table.features if _is_like_a_group(n, table.frame[n])]
    ):
        draft.offers.append((f"group: {yaml_word(ids[0])}", "if the model will meet new ones"))
    return table


def _is_like_a_group(name: str, column: pd.Series) -> bool:
    repeats = (is_text(column) or is_whole(column)) and 10 <= column.nunique() <= len(column) / 2
    return repeats and named_like_entity(name, column)


def _is_a_plain_series(finding: Finding, table: Table) -> bool:
    """A year that runs down the file orders it as surely as a date."""
    return "time" in finding.fix and bool(table.frame[finding.fix["time"]].is_monotonic_increasing)


def _with_task(sheet: Sheet, draft: Draft) -> Table:
    table = assign_roles(sheet, draft.options(), TaskHint())
    target = table.frame[table.target]
    if "task" in draft.dataset or is_text(target) or len(table.classes) <= 2:
        return table
    draft.reasons["task"] = [
        f"The target has {len(table.classes)} values, which could be classes or amounts. The "
        "other task needs other models."
    ]
    if is_whole(target) and table.class_counts.min() >= 5:
        return table
    return assign_roles(sheet, draft.options(), TaskHint("regression"))


def _settle(finding: Finding, table: Table, draft: Draft) -> bool:
    """Take the cautious answer to a critical finding, and say so in the spec."""
    [(key, value)] = finding.fix.items()
    values = value if isinstance(value, list) else [value]
    if set(table.features) <= set(values) or (key in draft.dataset and key not in LIST_KEYS):
        return False
    advice = {"missing": "", "exclude": "Put back only what is known before the outcome."}
    otherwise = f"Remove {code(key)} only if new rows will be no harder."
    for each in values:
        draft.propose(key, each, f"{finding.observation} {advice.get(key, otherwise)}".strip())
    return True
