"""Parameters that name classes, and the argument that takes row weights."""

import copy
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from cvreport.arrays import Ints
from cvreport.data.table import Table
from cvreport.data.target import find_class
from cvreport.fitting.libraries import library_of, predicts, with_nested

_BY_LABEL = ("class_weight", "class_weights", "sampling_strategy")
_ONE_LABEL = ("pos_label", "constant")
_GRIDS = ("param_grid", "param_distributions")
_IN_LABEL_ORDER = ("priors", "class_prior", "class_weights")
# Wrappers that hand any argument of `fit` to the model inside, and where they keep that.
_PASSING_ON = {
    "GridSearchCV": "estimator",
    "RandomizedSearchCV": "estimator",
    "HalvingGridSearchCV": "estimator",
    "HalvingRandomSearchCV": "estimator",
    "TransformedTargetRegressor": "regressor",
}


def _holders(estimator: Any) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Each estimator and scorer inside, with the mapping that holds its settings."""
    for part in with_nested(estimator):
        yield part, part.get_params() if library_of(type(part)) else getattr(part, "__dict__", {})
        scoring = getattr(part, "scoring", None)
        for scorer in scoring.values() if isinstance(scoring, dict) else [scoring]:
            yield scorer, getattr(scorer, "_kwargs", {})


def _reworded(name: str, value: Any, number: Callable[[str, Any], int | None], order: Ints) -> Any:
    """A parameter's value with each label numbered. A label that has no number is left out."""
    kind = name.rpartition("__")[2]
    if kind in _GRIDS and isinstance(value, list):
        return [_reworded(name, grid, number, order) for grid in value]
    if kind in _GRIDS and isinstance(value, dict):
        return {
            key: [_reworded(key, each, number, order) for each in tried]
            if isinstance(tried, list)
            else tried
            for key, tried in value.items()
        }
    if kind in _ONE_LABEL and value is not None:
        return number(kind, value)
    if kind in _BY_LABEL and isinstance(value, dict):
        numbered = {number(kind, label): each for label, each in value.items()}
        return {label: numbered[label] for label in sorted(numbered.keys() - {None})}  # type: ignore[type-var]
    if kind in _IN_LABEL_ORDER and np.ndim(value) == 1 and len(value) > order.max():
        return [value[label] for label in order]
    return value


def class_of(label: Any, table: Table) -> int | None:
    """Of two classes with other names, 1 means the positive one, as the estimator sees it."""
    found = find_class(label, table.classes)
    if found is None and table.positive is not None and str(label) in ("0", "1"):
        return table.positive if str(label) == "1" else 1 - table.positive
    return found


def unknown_labels(estimator: Any, table: Table) -> list[tuple[str, Any]]:
    """The labels in the parameters that name no class, each with the parameter's name."""
    unknown = []

    def number(name: str, label: Any) -> int | None:
        if (found := class_of(label, table)) is None:
            unknown.append((name, label))
        return found

    for _, settings in _holders(estimator):
        for name, value in settings.items():
            _reworded(name, value, number, np.arange(len(table.classes)))
    return unknown


def number_labels(estimator: Any, table: Table, seen: Ints) -> None:
    """Reword the parameters for an estimator that knows the classes `seen` as 0, 1 and so on."""
    numbers: dict[int | None, int] = {label: number for number, label in enumerate(seen.tolist())}
    # By identity, so that a scorer or an estimator that stands in two places is turned round once.
    for part, settings in {id(part): (part, each) for part, each in _holders(estimator)}.values():
        changed = {
            name: new
            for name, old in settings.items()
            if (new := _reworded(name, old, lambda _, c: numbers.get(class_of(c, table)), seen))
            is not old
        }
        if library_of(type(part)):
            part.set_params(**changed)
        else:
            settings.update(changed)


def weight_argument(estimator: Any) -> str | None:
    """The name under which `fit` takes row weights, if it can."""
    if hasattr(estimator, "named_steps"):
        name, last = estimator.steps[-1]
        resamples = any(hasattr(step, "fit_resample") for _, step in estimator.steps)
        inner = None if resamples else weight_argument(last)
        return inner and f"{name}__{inner}"
    wrapped = getattr(estimator, _PASSING_ON.get(type(estimator).__name__, ""), None)
    if hasattr(wrapped, "named_steps"):
        return weight_argument(wrapped)
    arguments = inspect.signature(estimator.fit).parameters.values()
    inner_models = list(filter(predicts, with_nested(estimator)))[1:]
    takes_any = any(each.kind is each.VAR_KEYWORD for each in arguments)
    named = any(each.name == "sample_weight" for each in arguments)
    if not (named or (takes_any and inner_models and not _needs_routing(estimator))):
        return None
    passes_on = all(weight_argument(each) == "sample_weight" for each in inner_models)
    return "sample_weight" if passes_on else None


def _needs_routing(estimator: Any) -> bool:
    """Some of scikit-learn's wrappers refuse weights, before they look at the data."""
    if not type(estimator).fit.__module__.startswith("sklearn."):
        return False
    try:
        copy.deepcopy(estimator).fit([], [], sample_weight=[])
    except Exception as error:
        return "enable_metadata_routing" in str(error)
    return False
