"""Roles for a table's columns, taken from what the leak checks find."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from cvreport.checks.audit import audit
from cvreport.checks.clocks import (
    is_study_subject,
    named_like_duration,
    named_like_entity,
    named_like_time,
    panel_entity,
    time_columns,
)
from cvreport.checks.finding import Finding
from cvreport.checks.probe import Probe
from cvreport.data.reading.reader import Sheet, read_sheet
from cvreport.data.roles import assign_roles
from cvreport.data.table import Table, is_date, is_text, is_whole
from cvreport.data.target import TaskHint
from cvreport.errors import Refused, refusal
from cvreport.fitting.preprocessing import MOST_LEVELS
from cvreport.scaffold.draft import Draft
from cvreport.scaffold.outlook import propose_forecast
from cvreport.spec.settings import LIST_KEYS
from cvreport.words import code, names, yaml_flow, yaml_word

_MOST_LEAK_ROUNDS = 10
_ADVICE = {
    "missing": "",
    "text": "Remove it if it is written after the outcome.",
    "exclude": "Put back only what is known before the outcome.",
}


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
    probe = Probe(table, table.features, 0)
    clocks = time_columns(probe)
    if not table.time and _propose_time(probe, clocks, draft):
        table = _with_task(sheet, draft)
    for name in (n for n in table.features if n in table.kinds and n not in draft.options().kinds):
        draft.propose("text", name, "It is all that there is to learn from.")
    identifiers = table.provenance.identifiers
    for _ in range(_MOST_LEAK_ROUNDS):
        if not (features := table.features or ((table.time,) if table.time else ())):
            raise refusal("no column is left to learn from: the others are IDs or free text.")
        table, found = audit(table, features, 0, list(draft.accepted))
        doubts = [
            f
            for f in found.findings
            if not f.accepted and (f.level == "critical" or f.suspicion or f.effect == "untapped")
        ]
        # A group's name may predict the target too, and is still best declared as the group.
        groups = [[f.fix["group"]] for f in doubts if "group" in f.fix]
        # One fault hides the others, so look again after each change.
        first = next((f for f in doubts if f.fix and f.fix.get("exclude") not in groups), None)
        if first is None:
            draft.decisions += [f"No score will be quoted yet. {each.message}" for each in doubts]
            break
        _settle(first, table, draft)
        sheet = _read(draft) if first.fix.keys() & {"missing", "group", "text"} else sheet
        table = _with_task(sheet, draft)
    for name in identifiers:
        if name not in table.roles:
            draft.propose("exclude", name, "IDs, different in nearly every row, teach nothing.")
    _offer_the_rest(table, clocks, draft)
    propose_forecast(table, clocks, draft)
    return table


def _propose_time(probe: Probe, clocks: list[str], draft: Draft) -> bool:
    """Where the table's shape shows that it is about the future."""
    for name in clocks:
        entity = panel_entity(probe, name)
        is_a_trial = entity and is_study_subject(entity) and not is_date(probe.table.frame[name])
        if entity and not is_a_trial and not probe.table.group:
            reason = (
                f"Nearly every {code(entity)} has one row for each {code(name)}, so the score is "
                "for the future of these ones."
            )
            draft.propose("time", name, reason)
            when = "with `new_groups: true` on the strategy, if the model will meet new ones"
            draft.offers["group"] = (yaml_word(entity), when)
            return True
        if probe.features == (name,):
            draft.propose("time", name, "It is the only column to learn from, so this is a series.")
            return True
    return False


def _offer_the_rest(table: Table, clocks: list[str], draft: Draft) -> None:
    clocks = clocks or [name for name in table.features if is_date(table.frame[name])]
    calendar = [n for n in table.features if named_like_time(n) and not named_like_duration(n)]
    if clocks and not table.time:
        draft.offers["time"] = (yaml_word(clocks[0]), "if the model will predict the future")
    elif len(calendar) > 1 and not table.time:
        when = f"if the model will predict the future, once {names(calendar)} are joined in a date"
        draft.offers["time"] = ("date", when)
    if not table.group and (
        ids := [n for n in table.features if _is_like_a_group(n, table.frame[n])]
    ):
        draft.offers.setdefault("group", (yaml_word(ids[0]), "if the model will meet new ones"))
    many = [
        n
        for n in table.features
        if n not in table.kinds
        and is_text(table.frame[n])
        and len(table.frame[n].cat.categories) > MOST_LEVELS
    ]
    if many and "encode" not in draft.dataset:
        when = f"to use all levels, and not only the {MOST_LEVELS - 1} commonest"
        draft.offers["encode"] = (yaml_flow(dict.fromkeys(many, "target")), when)
    durations = [n for n in table.features if named_like_duration(n) and n not in clocks]
    if durations and table.positive is not None:
        left_out = yaml_flow([*draft.dataset.get("exclude", []), durations[0]])
        draft.offers["exclude"] = (left_out, "if that duration ends with the outcome")


def _is_like_a_group(name: str, column: pd.Series) -> bool:
    repeats = (is_text(column) or is_whole(column)) and 10 <= column.nunique() <= len(column) / 2
    return repeats and named_like_entity(name, column)


def _with_task(sheet: Sheet, draft: Draft) -> Table:
    table = assign_roles(sheet, draft.options(), TaskHint())
    target = table.frame[table.target]
    if not ("task" in draft.dataset or is_text(target) or len(table.classes) <= 2):
        draft.reasons["task"] = [
            f"The target has {len(table.classes)} values, which could be classes or amounts. The "
            "other task needs other models."
        ]
        if not is_whole(target) or table.class_counts.min() < 5:
            table = assign_roles(sheet, draft.options(), TaskHint("regression"))
    return replace(table, ordered=table.ordered or draft.in_file_order)


def _settle(finding: Finding, table: Table, draft: Draft) -> None:
    """Take the cautious answer where a spec can hold it, and say so there."""
    (key, value), *rest = finding.fix.items()
    takes_all = key in ("exclude", "group") and set(table.features) <= set(finding.columns)
    if takes_all or (key in draft.dataset and key not in LIST_KEYS):
        why = "Nothing else is left to learn from." if takes_all else f"{code(key)} is taken."
        for entry in [f"{finding.code}:{name}" for name in finding.columns]:
            draft.accept(entry, f"{finding.observation} {why} The score may be too good.")
    elif key == "strategies":
        draft.in_file_order = True
        draft.decisions.append(f"File order is taken as time. {finding.observation}")
    else:
        advice = _ADVICE.get(key, f"Remove {code(key)} only if new rows will be no harder.")
        for each in value if key in LIST_KEYS else [value]:
            draft.propose(key, each, f"{finding.observation} {advice}".strip())
        for other in rest:
            draft.propose(*other, "")
