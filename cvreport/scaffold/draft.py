"""A spec in the making, and its text: with models and strategies that suit the table."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np

from cvreport.data.options import DatasetOptions
from cvreport.data.table import Table
from cvreport.spec.settings import LIST_KEYS, dataset_options
from cvreport.words import code, one_line, yaml_flow, yaml_word

_SMALL, _LARGE = 300, 50_000


@dataclass(frozen=True)
class Outlook:
    """A `forecast` that suits the table."""

    keys: dict[str, Any]
    span: str  # the horizon in words
    origins: int
    is_only_offered: bool

    @property
    def line(self) -> str:
        return f"forecast: {yaml_flow(self.keys)}"


class Draft:
    def __init__(self, dataset: dict[str, Any]) -> None:
        self.dataset = dataset
        self.reasons: dict[str, list[str]] = {}
        self.in_file_order = False  # as time
        self.offers: dict[str, tuple[str, str]] = {}  # for a key, the value to give it, and when
        self.accepted: dict[str, str] = {}  # entries of `accept`, and why
        self.decisions: list[str] = []  # for the terminal
        self.forecast: Outlook | None = None

    def options(self) -> DatasetOptions:
        return dataset_options(self.dataset)

    def propose(self, key: str, value: Any, reason: str) -> None:
        self.dataset[key] = [*self.dataset.get(key, []), value] if key in LIST_KEYS else value
        self.reasons.setdefault(key, []).append(reason)
        self.decisions.append(f"{code(f'{key}: {yaml_flow(value)}')}. {reason}".strip())

    def accept(self, entry: str, reason: str) -> None:
        self.accepted[entry] = reason
        self.decisions.append(f"{code(f'accept: {yaml_word(entry)}')}. {reason}")

    def summary(self, table: Table) -> list[str]:
        """Each decision, and each column that no model will see."""
        positive = table.positive_class
        about = "" if positive is None else f", with {code(positive)} as the positive class"
        return [
            f"The task is {table.task}{about}.",
            *self.decisions,
            *table.provenance.notes,
            *(f"Not set: {code(f'{k}: {v}')}, {when}." for k, (v, when) in self.offers.items()),
            *self._about_the_forecast(),
        ]

    def _about_the_forecast(self) -> list[str]:
        if not (outlook := self.forecast):
            return []
        if outlook.is_only_offered:
            return [f"Not set: {code(outlook.line)}, to forecast {outlook.span} ahead."]
        advice = "set the horizon that you need"
        return [f"{code(outlook.line)}. It forecasts {outlook.span} ahead; {advice}."]

    def text(self, table: Table) -> str:
        self.dataset |= {"target": table.target, "task": table.task}
        if table.positive is not None:
            self.reasons["positive"] = ["The class that precision, recall and F1 are about."]
            self.dataset["positive"] = table.classes[table.positive]
        lines = [f"title: {yaml_word('Predicting ' + table.target)}", "dataset:"]
        for key in (key for key in DatasetOptions.model_fields if key in self.dataset):
            for reason in dict.fromkeys(self.reasons.get(key, [])):
                lines += _comment(reason)
            lines.append(f"  {key}: {yaml_flow(self.dataset[key])}")
        lines += [f"  # {key}: {value}  # {when}" for key, (value, when) in self.offers.items()]
        lines += _forecasting(self.forecast, table) if self.forecast else []
        if not self.forecast or self.forecast.is_only_offered:
            lines += [
                "models:  # the baseline is always added",
                *(f"  - {m}" for m in _models(table)),
            ]
            lines += ["strategies:", *(f"  - {strategy}" for strategy in _strategies(table))]
            lines += ["importance: true  # what drives each model"]
        lines += ["accept:"] if self.accepted else []
        for entry, reason in self.accepted.items():
            lines += [*_comment(reason), f"  - {yaml_word(entry)}"]
        return "\n".join([*lines, "# new_rows: 500  # the size of the client's test", ""])


def _comment(text: str) -> list[str]:
    return textwrap.wrap(one_line(text), 96, initial_indent="  # ", subsequent_indent="  # ")


def _forecasting(outlook: Outlook, table: Table) -> list[str]:
    if outlook.is_only_offered:
        first = "" if table.time else "set `time`, and "
        return [
            f"# To forecast {outlook.span} ahead, {first}put the next line in place of "
            "`strategies` and `importance`.",
            "# Other columns then count as lags, unless you list them in it as `known: [...]`.",
            f"# {outlook.line}",
        ]
    return [
        "forecast:",
        f"  horizon: {outlook.keys['horizon']}  # {outlook.span}; set how far ahead you need",
        *(f"  {k}: {yaml_flow(v)}" for k, v in outlook.keys.items() if k != "horizon"),
        "models:  # `naive` and `seasonal_naive` are always added",
        "  - ridge",
        "  - drift" if len(table) < _SMALL else "  - gradient_boosting",
        "strategies:",
        f"  - {{type: time_series_split, splits: {outlook.origins}}}  # one for each origin",
    ]


def _models(table: Table) -> list[str]:
    simple = "logistic" if table.classes else "ridge"
    cells = len(table) * len(table.features) * max(1, len(table.classes) // 2)
    if any(table.kinds.get(name) == "text" for name in table.features):
        return [simple, *(["gradient_boosting"] if table.features[1:] else [])]
    if len(table) < _SMALL:
        return [simple, "random_forest"]
    # Boosting holds rows out by class on large tables, and so fails on a class with one row.
    has_lone_class = bool(table.classes) and len(table) > 10_000 and np.min(table.class_counts) < 5
    if has_lone_class:
        return [simple, "tree"]
    is_light = cells < (300_000 if table.classes else 60_000)
    return [simple, *(["random_forest"] if is_light else []), "gradient_boosting"]


def _strategies(table: Table) -> list[str]:
    plain = "kfold  # ignores the structure: shown for comparison, never quoted"
    if table.ordered:
        return [f"{{type: time_series_split, splits: {min(5, int(table.steps.max()))}}}", plain]
    if table.coordinates:
        return ["spatial_kfold", "kfold  # between known places: shown for comparison"]
    if table.groups is not None:
        return [f"{{type: group_kfold, folds: {min(5, int(table.groups.max()) + 1)}}}", plain]
    kind = "stratified_kfold" if table.classes else "kfold"
    folds = min(5, int(table.class_counts.max()) if table.classes else len(table))
    repeats = ", repeats: 3" if len(table) < 1000 else ""
    holdout = ["holdout  # one split, to show how far it can land"] if len(table) < _LARGE else []
    return [f"{{type: {kind}, folds: {folds}{repeats}}}", *holdout]
