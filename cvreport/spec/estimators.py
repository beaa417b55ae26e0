"""Unfitted estimators from a spec's types and parameters."""

import copy
import importlib
import inspect
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import joblib
from sklearn import clone

from cvreport.data.options import Task
from cvreport.errors import Problems, refusal
from cvreport.fitting import libraries
from cvreport.fitting.presets import MODEL_TYPES
from cvreport.imports import Role, construct, described, load_class, load_estimator
from cvreport.spec.models import ModelOptions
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
    _check_values(made, "params")
    return made


def set_parameter(chain: list[Any], key: str, value: Any) -> None:
    """A parameter of the estimator, or with its class's name in front one of a step."""
    owners = {
        (name if part is chain[-1] else f"{type(part).__name__.lower()}__{name}"): (part, name)
        for part in chain
        for name in libraries.settable(part)
    }
    if key not in owners:
        raise refusal(f"no parameter {code(key)} to set. {suggestion(key, owners)}")
    part, name = owners[key]
    wants_tuple = isinstance(value, list) and isinstance(part.get_params().get(name), tuple)
    part.set_params(**{name: tuple(value) if wants_tuple else value})
    _check_values(part)


def _check_values(estimator: Any, *key: str) -> None:
    """Refuse now what scikit-learn rejects in a fit, before it looks at the data."""
    if not type(estimator).__module__.startswith("sklearn."):
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            copy.deepcopy(estimator).fit([], [])
    except Exception as error:
        if type(error).__name__ == "InvalidParameterError":
            raise refusal(one_line(error), *key) from None


def own_estimator(options: ModelOptions, folder: Path) -> Any:
    """An unfitted copy of the estimator that a model gives as an object. None for a class."""
    if options.type in MODEL_TYPES:
        return None
    key, found = "file" if options.file else "type", options.estimator
    if found is None and not options.file:
        found = load_estimator(options.type)
        if inspect.isclass(found):
            return None
    try:
        with warnings.catch_warnings(action="ignore"):  # version warnings do not apply to a clone
            if options.file:
                found = joblib.load(folder / Path(options.file).expanduser())
            found = found() if inspect.isfunction(found) else found
            if hasattr(found, "fit") and libraries.predicts(found):
                return clone(found, safe=False)
    except (Exception, SystemExit) as error:
        advice = " Its own classes must be in a module beside the spec." if options.file else ""
        what = code(options.file or options.type)
        hint = "" if isinstance(error, OSError) else advice
        raise refusal(f"cannot make a model from {what}: {described(error)}.{hint}", key) from None
    message = f"this gives a {code(type(found).__name__)}, which lacks `fit` or `predict`."
    raise refusal(message, key)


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
