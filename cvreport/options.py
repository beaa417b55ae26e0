"""The base and the field types of everything that a spec can set.

The YAML loader leaves unquoted values as typed, and each field reads its own: so `no` is false
for `shuffle` and stays a word for `positive`.
"""

import ast
import re
from collections.abc import Callable
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from cvreport.words import closest, code, suggestion

_Item = TypeVar("_Item")
_CONTAINERS: dict[type, str] = {dict: "a mapping", list: "a list"}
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

    @model_validator(mode="wrap")
    @classmethod
    def _validate_in_plain_words(cls, given: Any, validate: Callable[[Any], Self]) -> Self:
        if isinstance(given, dict):
            given = {
                key: value
                for key, value in given.items()
                if key not in cls.model_fields or not _is_blank(value)
            }
        try:
            return validate(given)
        except ValidationError as invalid:
            raise _explained(invalid, list(cls.model_fields)) from None


def _explained(invalid: ValidationError, keys: list[str]) -> ValidationError:
    errors = invalid.errors()
    unknown = [str(error["loc"][-1]) for error in errors if error["type"] == "extra_forbidden"]
    # A misspelt key is one problem, not an unknown key and a missing one.
    meant = {closest(key, keys) for key in unknown}
    return ValidationError.from_exception_data(
        invalid.title,
        [
            _in_plain_words(error, keys)
            for error in errors
            if not (error["type"] == "missing" and error["loc"][-1] in meant)
        ],
    )


def _in_plain_words(error: ErrorDetails, keys: list[str]) -> InitErrorDetails:
    kind, given = error["type"], error["input"]
    key = code(next((part for part in error["loc"][::-1] if isinstance(part, str)), "this"))
    shown = _CONTAINERS.get(type(given)) or code(str(given)[:60])
    if kind in ("explained", "unknown_key"):
        message = error["msg"]
    elif kind == "extra_forbidden":
        kind, message = "unknown_key", f"unknown key {key}. "
        message += suggestion(str(error["loc"][-1]), keys)
    elif kind == "missing":
        message = f"{key} is missing. Add it."
    elif kind == "value_error":
        message = str(error["ctx"]["error"])
    elif kind in ("model_type", "dict_type"):
        message = f"expected `key: value` pairs here, found {shown}."
    elif kind == "too_long":
        message = f"{key} may list at most {error['ctx']['max_length']}. Split the spec."
    elif kind == "too_short":
        message = f"{key} is empty. List at least one."
    else:
        rule = error["msg"].removeprefix("Input ").split(", unable")[0].split(", got")[0]
        message = f"{key} {rule.replace('a valid boolean', 'true or false')}, not {shown}."
    return _details(error["loc"], message, kind if kind == "unknown_key" else "explained")


def _details(key: tuple[Any, ...], message: str, kind: Any) -> InitErrorDetails:
    problem = PydanticCustomError(kind, "{message}", {"message": message})
    return InitErrorDetails(type=problem, loc=key, input=None)


def problems_at(messages: dict[tuple[Any, ...], str], kind: str = "explained") -> ValidationError:
    """For a validator to raise, when the fault lies in entries below the one it checks."""
    details = [_details(key, message, kind) for key, message in messages.items()]
    return ValidationError.from_exception_data("spec", details)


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


def one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float | dict) else value


# In a list, an unquoted `null` is text too.
_ANY_SCALAR = WithJsonSchema({"type": ["string", "number", "boolean", "null"]})
Text = Annotated[str, BeforeValidator(_text), _ANY_SCALAR]
Many = Annotated[list[_Item], BeforeValidator(one_or_many)]
Params = Annotated[dict[str, Any], BeforeValidator(typed)]
