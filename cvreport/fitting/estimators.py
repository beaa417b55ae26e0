"""Unfitted estimators from a spec's types and parameters."""

import copy
import importlib
import inspect
from collections.abc import Mapping
from typing import Any

from sklearn import clone

from cvreport.errors import Problems, refusal
from cvreport.fitting import libraries
from cvreport.fitting.libraries import with_nested
from cvreport.fitting.models import MODEL_TYPES
from cvreport.imports import Role, construct, load_class
from cvreport.table.options import Task
from cvreport.words import closest, code, one_line, suggestion

_ANY_ROLE: tuple[Role, ...] = ("an estimator", "a transformer", "a sampler", "a splitter")
# The only functions that a spec can hand to a class.
_FUNCTIONS = {
    "numpy": "log log1p log2 log10 exp expm1 sqrt square",
    "sklearn.feature_selection": (
        "chi2 f_classif f_regression r_regression mutual_info_classif mutual_info_regression"
    ),
}
_FUNCTION_PARAMS = ("func", "inverse_func", "score_func")


def _class_of(kind: str, task: Task, *roles: Role) -> type:
    if kind not in MODEL_TYPES:
        return load_class(kind, *roles)
    model = MODEL_TYPES[kind]
    path = model.classifier if task == "classification" else model.regressor
    if path is None:
        instead = "logistic" if task == "classification" else "linear"
        raise refusal(
            f"{code(kind)} cannot do {task}. Use {code(instead)}, or set `dataset.task`.", "type"
        )
    return load_class(f"sklearn.{path}", *roles)


def build(kind: str, params: Mapping[str, Any], task: Task, seed: int, *roles: Role) -> Any:
    cls = _class_of(kind, task, *roles)
    problems, values = Problems(), {}
    for name, value in params.items():
        with problems.gather("params", name):
            values[name] = resolve(name, value, task, seed)
    problems.raise_any()
    if kind == "logistic":
        values = libraries.logistic_params(cls, values)
    known = libraries.parameter_names(cls)
    if known is None:  # it takes any name, so only a near miss can be told from a real one
        known = libraries.inherited_names(cls)
        known += [name for name in values if not closest(name, known, 0.9)]
    made = construct(cls, values, known)
    libraries.set_defaults(made, seed)
    check_values(made, "params")
    return made


def check_values(estimator: Any, *key: str) -> None:
    """Refuse now what scikit-learn would only reject in the first fit."""
    try:
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except (ValueError, TypeError) as error:
        raise refusal(one_line(error), *key) from None


def resolve(name: str, value: Any, task: Task, seed: int) -> Any:
    """A parameter's value, with the estimators and functions inside it made real."""
    if isinstance(value, dict) and isinstance(value.get("type"), str):
        for key in value.keys() - (known := {"type", "params", "name"}):
            raise refusal(f"unknown key {code(key)}. {suggestion(key, sorted(known))}", key)
        if not isinstance(params := value.get("params") or {}, dict):
            raise refusal("expected `key: value` pairs here.", "params")
        return build(value["type"], params, task, seed, *_ANY_ROLE)
    if isinstance(value, str) and name.rpartition("__")[2] in _FUNCTION_PARAMS:
        return _function(value)
    if not isinstance(value, list):
        return clone(value, safe=False)  # a fitted estimator may have seen the test rows
    problems, items = Problems(), []
    for position, item in enumerate(value):
        with problems.gather(position):
            made = resolve("", item, task, seed)
            if name in ("estimators", "steps", "transformer_list") and isinstance(item, dict):
                made = (item.get("name") or f"{type(made).__name__.lower()}{position}", made)
            is_named = isinstance(made, list) and made and isinstance(made[0], str)
            items.append(tuple(made) if is_named and name else made)
    problems.raise_any()
    return items


def _function(path: str) -> Any:
    wanted = path.rpartition(".")[2]
    for module, functions in _FUNCTIONS.items():
        if wanted in functions.split() and path in (wanted, f"{module}.{wanted}", f"np.{wanted}"):
            return getattr(importlib.import_module(module), wanted)
    known = " ".join(_FUNCTIONS.values()).split()
    raise refusal(f"a spec cannot name the function {code(path)}. {suggestion(wanted, known)}")


def keyed_by_class(estimator: Any) -> dict[str, dict[Any, Any]]:
    """The parameters whose keys are class labels."""
    values = settings_of(estimator, "class_weight", "class_weights", "sampling_strategy")
    return {name: value for name, value in values.items() if isinstance(value, dict)}


def settings_of(estimator: Any, *names: str) -> dict[str, Any]:
    """Those of the named parameters that are set."""
    is_catboost = libraries.library_of(type(estimator)) == "catboost"
    values = estimator.get_params() if is_catboost else getattr(estimator, "__dict__", {})
    return {name: values[name] for name in names if values.get(name) is not None}


def change(estimator: Any, name: str, value: Any) -> None:
    if libraries.library_of(type(estimator)):
        estimator.set_params(**{name: value})
    else:
        setattr(estimator, name, value)


def weight_argument(estimator: Any) -> str | None:
    """The name under which `fit` takes row weights, if it can."""
    if hasattr(estimator, "named_steps"):
        name, last = estimator.steps[-1]
        resamples = any(hasattr(step, "fit_resample") for _, step in estimator.steps)
        inner = None if resamples else weight_argument(last)
        return inner and f"{name}__{inner}"
    arguments = inspect.signature(estimator.fit).parameters.values()
    inner_models = [each for each in with_nested(estimator) if hasattr(each, "predict")][1:]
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
