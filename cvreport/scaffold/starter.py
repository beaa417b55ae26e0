"""A first spec for a table: roles proposed by the leak checks, and models that suit its size."""

import os
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from cvreport.audit.audit import audit
from cvreport.audit.finding import Finding
from cvreport.audit.hidden_group import named_like_entity
from cvreport.audit.hidden_time import time_columns
from cvreport.audit.missing_codes import code_in
from cvreport.audit.probe import Probe
from cvreport.errors import Problem, Refused, refusal
from cvreport.scaffold.examples import refuse_existing, write_new
from cvreport.table.options import DatasetOptions
from cvreport.table.reading.reader import Sheet, read_sheet
from cvreport.table.roles import assign_roles
from cvreport.table.table import Table, is_text, is_whole
from cvreport.table.target import TaskHint
from cvreport.words import code, one_line, yaml_word

_SMALL, _LARGE = 300, 50_000
_MOST_LEAK_ROUNDS = 5
_LISTS = ("missing", "exclude", "categorical", "features")


def write_spec(data: Path, target: str, out: Path | None, settings: Sequence[str]) -> Path:
    out = out or Path(data.name.removesuffix(".gz")).with_suffix(".yaml")
    refuse_existing(out)
    draft = _Draft({"path": str(data), "target": target, **_parsed(settings)})
    try:
        table = _propose_roles(draft)
    except Refused as refused:
        raise Refused(*(_for_the_command_line(each, data) for each in refused.problems)) from None
    draft.dataset["path"] = Path(os.path.relpath(data.resolve(), out.resolve().parent)).as_posix()
    write_new({out: draft.text(table).encode()})
    return out


def _parsed(settings: Sequence[str]) -> dict[str, Any]:
    parsed: dict[str, Any] = {}
    for key, _, value in (setting.partition("=") for setting in settings):
        parsed[key] = [*parsed.get(key, []), value] if key in _LISTS else value
    return parsed


def _for_the_command_line(problem: Problem, data: Path) -> Problem:
    is_setting = len(problem.key) > 1 and problem.key[1] not in ("path", "target")
    how = f" With `init`, give it as `--set {problem.key[1]}=VALUE`." if is_setting else ""
    return replace(problem, message=problem.message + how, where=problem.where or str(data))


class _Draft:
    def __init__(self, dataset: dict[str, Any]) -> None:
        self.dataset = dataset
        self.reasons: dict[str, list[str]] = {}
        self.offers: list[str] = []

    def options(self) -> DatasetOptions:
        try:
            return DatasetOptions.model_validate(self.dataset)
        except ValidationError as invalid:
            raise refusal(f"--set: {invalid.errors()[0]['msg']}") from None

    def propose(self, key: str, column: str, reason: str) -> None:
        self.dataset[key] = [*self.dataset.get(key, []), column] if key in _LISTS else column
        self.reasons.setdefault(key, []).append(reason)

    def text(self, table: Table) -> str:
        self.dataset |= {"target": table.target, "task": table.task}
        if table.positive is not None:
            self.reasons["positive"] = ["The class that precision, recall and F1 are about."]
            self.dataset["positive"] = table.classes[table.positive]
        lines = [f"title: {yaml_word('Predicting ' + table.target)}", "dataset:"]
        for key in (key for key in DatasetOptions.model_fields if key in self.dataset):
            for reason in dict.fromkeys(self.reasons.get(key, [])):
                lines += textwrap.wrap(
                    one_line(reason), 96, initial_indent="  # ", subsequent_indent="  # "
                )
            value = self.dataset[key]
            shown = (
                f"[{', '.join(map(yaml_word, value))}]"
                if isinstance(value, list)
                else yaml_word(value)
            )
            lines.append(f"  {key}: {shown}")
        lines += [f"  # {offer}" for offer in self.offers]
        lines += ["models:  # the baseline is always added", *(f"  - {m}" for m in _models(table))]
        lines += ["strategies:", *(f"  - {strategy}" for strategy in _strategies(table))]
        return "\n".join([*lines, "# new_rows: 500  # the size of the client's test", ""])


def _read(draft: _Draft) -> Sheet:
    try:
        return read_sheet(draft.options(), Path.cwd())
    except Refused as refused:
        if refused.problems[0].key != ("dataset", "ragged") or "ragged" in draft.dataset:
            raise
        draft.propose(
            "ragged", "skip", f"In the file, {refused.problems[0].message.partition(':')[0]}."
        )
        return read_sheet(draft.options(), Path.cwd())


def _propose_roles(draft: _Draft) -> Table:
    sheet = _read(draft)
    table = _with_task(sheet, draft)
    for name in table.identifiers:
        draft.propose("exclude", name, "IDs, different in nearly every row, teach nothing.")
    dates = time_columns(Probe(table, table.features, 0))
    for _ in range(_MOST_LEAK_ROUNDS):
        if not table.features:
            raise refusal("no column is left to learn from: the others are IDs or free text.")
        table, checked = audit(table, table.features, 0, ())
        critical = [
            f
            for check in checked
            for f in check.findings
            if f.level == "critical" or _is_a_plain_series(f, table)
        ]
        # A group's name may predict the target too, and is still best declared as the group.
        groups = [f.columns for f in critical if f.code == "hidden-group"]
        critical = [f for f in critical if f.code != "target-leak" or f.columns not in groups]
        # One fault hides the others, so look again after each change.
        settled = next((finding for finding in critical if _settle(finding, table, draft)), None)
        if settled is None:
            break
        sheet = _read(draft) if settled.code == "missing-code" else sheet
        table = _with_task(sheet, draft)
    if dates and not table.time:
        draft.offers.append(f"time: {yaml_word(dates[0])}  # if the model will predict the future")
    if not table.group and (
        ids := [n for n in table.features if named_like_entity(n) and _repeats(table.frame[n])]
    ):
        draft.offers.append(f"group: {yaml_word(ids[0])}  # if the model will meet new ones")
    return table


def _repeats(column: pd.Series) -> bool:
    return (is_text(column) or is_whole(column)) and 10 <= column.nunique() <= len(column) / 2


def _is_a_plain_series(finding: Finding, table: Table) -> bool:
    """A year that runs down the file orders it as surely as a date."""
    is_time = finding.code == "hidden-time" and finding.columns
    return bool(is_time and table.frame[finding.columns[0]].is_monotonic_increasing)


def _with_task(sheet: Sheet, draft: _Draft) -> Table:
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


def _settle(finding: Finding, table: Table, draft: _Draft) -> bool:
    """Take the cautious answer to a critical finding, and say so in the spec."""
    if finding.code == "missing-code":
        draft.propose(
            "missing",
            str(code_in(table.frame[table.target].to_numpy())),
            finding.seen.partition(" It is")[0],
        )
        return True
    if finding.code == "target-leak":
        if len(finding.columns) >= len(table.features):
            return False
        for name in finding.columns:
            draft.propose(
                "exclude", name, f"{finding.seen} Put back only what is known before the outcome."
            )
        return True
    key, (name,) = finding.code.removeprefix("hidden-"), finding.columns
    if key in draft.dataset or table.features == (name,):
        return False
    draft.propose(
        key, name, f"{finding.seen} Remove {code(key)} only if new rows will be no harder."
    )
    return True


def _models(table: Table) -> list[str]:
    simple = "logistic" if table.classes else "ridge"
    cells = len(table) * len(table.features) * max(1, len(table.classes) // 2)
    if len(table) < _SMALL:
        return [simple, "random_forest"]
    # Boosting holds rows out by class on large tables, and so fails on a class with one row.
    has_lone_class = bool(table.classes) and len(table) > 10_000 and np.min(table.class_counts) < 5
    if has_lone_class:
        return [simple, "tree"]
    is_light = cells < (300_000 if table.classes else 60_000)
    return [simple, *["random_forest"] * is_light, "gradient_boosting"]


def _strategies(table: Table) -> list[str]:
    plain = "kfold  # ignores the structure: shown for comparison, never quoted"
    if table.time:
        return [f"{{type: time_series_split, splits: {min(5, int(table.steps.max()))}}}", plain]
    if table.groups is not None:
        return [f"{{type: group_kfold, folds: {min(5, int(table.groups.max()) + 1)}}}", plain]
    kind = "stratified_kfold" if table.classes else "kfold"
    folds = min(5, int(table.class_counts.max()) if table.classes else len(table))
    repeats = ", repeats: 3" if len(table) < 1000 else ""
    holdout = ["holdout  # one split, to show how far it can land"] * (len(table) < _LARGE)
    return [f"{{type: {kind}, folds: {folds}{repeats}}}", *holdout]
