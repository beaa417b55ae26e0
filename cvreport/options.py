"""The base and the field types of everything that a spec can set.

The YAML loader leaves unquoted values as typed, and each field reads its own: so `no` is false
for `shuffle` and stays a word for `positive`.
"""

import ast
import re
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, WithJsonSchema, model_validator

_Item = TypeVar("_Item")
_KEYWORDS = {"true": True, "yes": True, "false": False, "no": False}
_NOTHING = {"", "~", "null", "Null", "NULL", "None"}
_NUMBER = re.compile(r"[-+]?((\d[\d_]*\.?\d*|\.\d+)(e[-+]?\d+)?|\.?inf|\.?nan)", re.I | re.A)


class Unquoted(str):
    """A YAML value written without quotes, whose type its field decides."""


class Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _blank_means_default(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {
            key: value
            for key, value in given.items()
            if key not in cls.model_fields or not _is_blank(value)
        }


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, Unquoted) and value in ("", "~", "null"))


def typed(value: Any) -> Any:
    """Give unquoted values their natural Python types, at any depth."""
    if isinstance(value, dict):
        return {str(key): typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if not isinstance(value, Unquoted):
        return value
    if value in _NOTHING:
        return None
    if _NUMBER.fullmatch(value):
        digits = re.sub(r"_|\.(?=[in])", "", value.lower())
        return int(digits) if digits.lstrip("+-").isdigit() else float(digits)
    if re.fullmatch(r"\((\d+\.?\d*, *)+(\d+\.?\d*)?\)", value):
        try:
            return ast.literal_eval(value)
        except SyntaxError:
            return str(value)
    return _KEYWORDS.get(value.lower(), str(value))


def keyword(value: Any) -> Any:
    """`Random Forest` and `random-forest` mean `random_forest`. Import paths keep their case."""
    if isinstance(value, str) and "." not in value:
        return re.sub(r"[\s-]+", "_", value.strip().lower())
    return value


def _text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) or hasattr(value, "__fspath__") else value


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float | dict) else value


Text = Annotated[
    str, BeforeValidator(_text), WithJsonSchema({"type": ["string", "number", "boolean"]})
]
Many = Annotated[list[_Item], BeforeValidator(_one_or_many)]
Params = Annotated[dict[str, Any], BeforeValidator(typed)]
