"""A spec's values and an estimator's parameters as text that is safe to send."""

import inspect
from collections.abc import Iterator, Mapping
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import yaml

from cvreport.spec.models import ModelOptions
from cvreport.spec.schema import Spec
from cvreport.splits.suited import Suited
from cvreport.words import DIRECTION_CONTROL, escape_direction

_MOST_ITEMS = 30


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = '"' if DIRECTION_CONTROL.search(data) else None  # only these quotes have escapes
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, str):
        path = PureWindowsPath(value)  # reads both kinds of slash
        return path.name if path.anchor and path.name else str(value)
    return value if isinstance(value, int | float | None) else type(value).__name__


def _as_yaml(value: Any, flow: bool | None) -> str:
    text = yaml.dump(
        plain(value),
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=flow,
        width=1000 if flow else 72,
    )
    return escape_direction(text).strip()


def setting_text(settings: Mapping[str, Any]) -> str:
    return _as_yaml(settings, flow=True)[1:-1]


def parameters_text(estimator: Any) -> str:
    """An estimator's classes, with the parameters that differ from their defaults."""
    return _as_yaml(_spelt(estimator), flow=None)


def _is_step(value: Any) -> bool:
    is_named = isinstance(value, tuple) and len(value) in (2, 3) and isinstance(value[0], str)
    return is_named and (hasattr(value[1], "fit") or str(value[1]) in ("drop", "passthrough"))


def _spelt(value: Any) -> Any:
    if _is_step(value):
        return (
            {"columns": _spelt(value[2]), "by": _spelt(value[1])} if value[2:] else _spelt(value[1])
        )
    if isinstance(value, list | tuple | np.ndarray):
        return [*map(_spelt, value)] if len(value) <= _MOST_ITEMS else f"{len(value):,} items"
    if isinstance(value, Mapping) and len(value) > _MOST_ITEMS:
        return f"{len(value):,} items"
    if inspect.isclass(value) or not hasattr(value, "get_params"):
        return getattr(value, "__name__", value)
    usual = {name: each.default for name, each in inspect.signature(type(value)).parameters.items()}
    given = value.get_params(deep=False) | {"steps": getattr(value, "steps", None)}
    given |= {"categories": None, "vocabulary": None}  # these list the data's own cells
    changed = {
        name: _spelt(each)
        for name, each in given.items()
        if repr(each) not in (repr(usual.get(name)), "None", "nan")
    }
    return {type(value).__name__: changed} if changed else type(value).__name__


def recipe_of(options: ModelOptions, own: Any = None) -> tuple[tuple[str, str], ...]:
    """All that was set, each value under its path."""
    given = options.model_dump(exclude_defaults=True, exclude={"name", "features", "cache_tag"})
    if options.file:
        given["file"] = PureWindowsPath(options.file).name
    return tuple(_leaves(plain(given | ({} if own is None else {"": _spelt(own)})), ()))


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    is_nested = isinstance(value, list) and any(isinstance(each, dict) for each in value)
    if isinstance(value, dict) or is_nested:
        for key, each in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _leaves(each, (*path, str(key)))
    else:
        yield ".".join(filter(None, path)) or "class", _as_yaml([value], flow=True)[1:-1]


def spec_text(spec: Spec) -> str:
    given = spec.model_dump(exclude_unset=True, exclude={"strategies", "models"})
    for key in ("models", "strategies"):
        given[key] = [
            entry.model_dump(
                exclude_unset=True, exclude={"name"} if entry.name == entry.default_name else None
            )
            for entry in getattr(spec, key)
            if not isinstance(entry, Suited)
        ]
    if len(spec.dataset.group) == 1:
        given["dataset"]["group"] = spec.dataset.group[0]
    for entry, key in ((given["dataset"], "path"), *((model, "file") for model in given["models"])):
        if ".." in entry.get(key, ""):
            entry[key] = PureWindowsPath(entry[key]).name
    return _as_yaml(
        {key: given[key] for key in Spec.model_fields if given.get(key, []) != []}, flow=None
    )
