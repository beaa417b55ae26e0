"""A spec's values as text that is safe to send: no folders, and no objects' addresses."""

from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from cvreport.report.yaml_text import yaml_text
from cvreport.spec.schema import Spec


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
    text = yaml_text(
        plain(value),
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=flow,
        width=1000 if flow else 72,
    )
    return text.strip()


def setting_text(settings: Mapping[str, Any]) -> str:
    return _as_yaml(settings, flow=True)[1:-1]


def spec_text(spec: Spec) -> str:
    given = spec.model_dump(exclude_unset=True, exclude={"strategies", "models"})
    for key in ("models", "strategies"):
        given[key] = [
            entry.model_dump(
                exclude_unset=True, exclude={"name"} if entry.name == entry.type else None
            )
            for entry in getattr(spec, key)
        ]
    if ".." in given["dataset"].get("path", ""):
        given["dataset"]["path"] = PureWindowsPath(given["dataset"]["path"]).name
    return _as_yaml({key: given[key] for key in Spec.model_fields if key in given}, flow=None)
