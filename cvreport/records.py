"""The base of everything in `results.json`: strict JSON, in which what is undefined is null."""

import math
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer


def _as_stored(value: float) -> float | None:
    # The last digits depend on the order of sums.
    return float(f"{value:.13g}") if math.isfinite(value) else None


def _nan_for_null(value: Any) -> Any:
    return math.nan if value is None else value


Real = Annotated[float, BeforeValidator(_nan_for_null), PlainSerializer(_as_stored)]


class Record(BaseModel):
    """A key that a later release adds needs a default, so that stored files still open."""

    model_config = ConfigDict(frozen=True, defer_build=True, use_attribute_docstrings=True)
