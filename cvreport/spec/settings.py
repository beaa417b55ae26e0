"""`dataset` keys on the command line, as `--set KEY=VALUE`."""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from cvreport.data.options import LAYOUT_KEYS, DatasetOptions
from cvreport.errors import refusal
from cvreport.spec.document import Document
from cvreport.words import code, suggestion

LIST_KEYS = ("missing", "exclude", "categorical", "features", "columns", "text")


def parsed_settings(settings: Sequence[str]) -> dict[str, Any]:
    parsed: dict[str, Any] = {}
    for key, _, value in (setting.partition("=") for setting in settings):
        values: list[Any] = (
            [each.strip() for each in value.strip("[]").split(",")] if key == "columns" else [value]
        )
        if key == "missing" and value.startswith("{"):  # by column, as a refusal advises
            (document := Document("--set")).read(value)
            values = [document.values]
        if key in ("group", "coordinates") and key in parsed:
            earlier = parsed[key]
            parsed[key] = [*(earlier if isinstance(earlier, list) else [earlier]), value]
        else:
            parsed[key] = [*parsed.get(key, []), *values] if key in LIST_KEYS else value
    return parsed


def layout_settings(settings: Sequence[str]) -> dict[str, Any]:
    """For a later file. An empty value takes back what the training table needed."""
    parsed = {
        key: None if value in ("", [""]) else value
        for key, value in parsed_settings(settings).items()
    }
    for key in parsed.keys() - set(LAYOUT_KEYS):
        raise refusal(
            f"--set: cells are read as in training, so {code(key)} cannot be set. "
            f"{suggestion(key, LAYOUT_KEYS)}"
        )
    dataset_options({"target": "", **parsed})
    return parsed


def dataset_options(settings: dict[str, Any]) -> DatasetOptions:
    try:
        return DatasetOptions.model_validate(settings)
    except ValidationError as invalid:
        raise refusal(f"--set: {invalid.errors()[0]['msg']}") from None
