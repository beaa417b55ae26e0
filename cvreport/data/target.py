"""The target column as numbers, or as classes with a positive one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cvreport import limits
from cvreport.arrays import Array
from cvreport.data.names import folded
from cvreport.data.options import DatasetOptions, Task
from cvreport.data.table import is_date, is_text
from cvreport.errors import refusal
from cvreport.words import code, count, suggestion

if TYPE_CHECKING:
    import pandas as pd

_MOST_NUMERIC_CLASSES = 10
_YES = ("1", "true", "yes", "y")


@dataclass(frozen=True)
class TaskHint:
    """What the models and the headline metric say about the task."""

    task: Task | None = None
    leans_to_regression: bool = False
    scored_as: Task | None = None


@dataclass(frozen=True)
class Target:
    task: Task
    y: Array
    labels: Array
    classes: tuple[str, ...] = ()
    positive: int | None = None


def read_target(column: pd.Series, options: DatasetOptions, hint: TaskHint) -> Target:
    name, distinct = code(options.target), column.nunique()
    if is_date(column):
        raise refusal(f"{name} holds dates. Predict a number or a class.", "dataset", "target")
    if distinct < 2:
        raise refusal(f"{name} has one value, so there is nothing to predict.", "dataset", "target")
    most_classes = 2 if hint.leans_to_regression else _MOST_NUMERIC_CLASSES
    looks_numeric = not is_text(column) and distinct > max(2, min(most_classes, len(column) / 2))
    could_be_either = not is_text(column) and distinct <= min(limits.CLASSES, len(column) / 2)
    task = options.task or hint.task or (hint.scored_as if could_be_either else None)
    task = task or ("regression" if looks_numeric else "classification")
    if task == "classification":
        return _classes(column, options)
    if is_text(column):
        raise refusal(
            f"regression needs numbers, but {name} holds labels. "
            "Use classification models, such as `logistic`.",
            "dataset",
            "target",
        )
    if options.positive is not None:
        raise refusal("`positive` is for classification. Remove it.", "dataset", "positive")
    return Target(task, column.to_numpy(dtype=float), np.zeros(0))


def _classes(column: pd.Series, options: DatasetOptions) -> Target:
    import pandas as pd  # not when a spec is read

    y, values = pd.factorize(column, sort=True)
    name, counts = code(options.target), np.bincount(y)
    if len(values) > limits.CLASSES or len(values) > max(2, len(y) / 2):
        remedy = "Merge rare labels." if is_text(column) else "Use regression models."
        raise refusal(
            f"{name} has {len(values):,} classes in {count(len(y), 'row')} (the limit is "
            f"{limits.CLASSES}, and half the rows). {remedy}",
            "dataset",
            "target",
        )
    classes = tuple(value if isinstance(value, str) else f"{value:.15g}" for value in values)
    if np.sort(counts)[-2] < 2:
        raise refusal(
            f"class {code(classes[counts.argmin()])} of {name} has 1 row, so it cannot be both "
            "learnt and tested. Collect more rows of it.",
            "dataset",
            "target",
        )
    labels: Array = np.array(classes, dtype=object)
    if not is_text(column):
        labels = pd.to_numeric(labels)
    elif [label.lower() for label in classes] == ["false", "true"]:
        labels = np.array([False, True])
    return Target(
        "classification", y, labels, classes, _positive(classes, counts, options.positive)
    )


def find_class(label: object, classes: tuple[str, ...]) -> int | None:
    """The class that a spec means by a label, however it spells numbers and truth."""
    if label in classes:
        return classes.index(label)
    meant = folded(str(label)).removesuffix(".0")
    spellings = [folded(each) for each in classes]
    synonyms = next((each for each in (_YES, ("0", "false", "no", "n")) if meant in each), ())
    return next((spellings.index(each) for each in (meant, *synonyms) if each in spellings), None)


def _positive(classes: tuple[str, ...], counts: Array, chosen: str | None) -> int | None:
    if len(classes) > 2:
        if chosen is not None:
            raise refusal(
                f"`positive` needs two classes, and there are {len(classes)}. Remove it.",
                "dataset",
                "positive",
            )
        return None
    found = find_class(chosen or "1", classes)
    if found is None and chosen is not None:
        raise refusal(
            f"no class {code(chosen)}. {suggestion(chosen, classes)}", "dataset", "positive"
        )
    return int(counts[1] <= counts[0]) if found is None else found
