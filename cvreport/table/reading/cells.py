"""Columns as they come from a file, before their kind is known."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cvreport.arrays import Array, Ints, Mask
from cvreport.table.reading.header import tidy

# Missing in every column.
BLANKS = frozenset({"", "nan", "NaN", "NaT", "NULL", "null", "<NA>", "\\N"}) | {
    f"#{error}" for error in ("N/A", "NV", "DIV/0!", "VALUE!", "REF!", "NAME?", "NUM!", "NULL!")
}
# Missing among numbers, dates and booleans, in any letter case. Among words they may be meant.
MARKERS = frozenset({"na", "n/a", "n.a.", "none", "nil", "?", ".", "-", "--", "–", "—"}) | {
    blank.lower() for blank in BLANKS
}
_INFINITIES = {sign + word for sign in ("", "+", "-", "−") for word in ("inf", "infinity", "∞")}


@dataclass(frozen=True)
class Cells:
    """A column as its distinct texts, so that each is looked at once."""

    texts: list[str]
    codes: Ints  # each row's place in `texts`
    stored: dict[str, float] = field(default_factory=dict)  # the texts that were true numbers

    def __getitem__(self, rows: Mask) -> "Cells":
        codes, used = pd.factorize(self.codes[rows])
        return Cells([self.texts[place] for place in used], codes, self.stored)

    def counts(self) -> dict[str, int]:
        return dict(zip(self.texts, np.bincount(self.codes).tolist(), strict=True))

    def where(self, test: Callable[[str], object]) -> Mask:
        return np.array([bool(test(text)) for text in self.texts], dtype=bool)[self.codes]


RawColumn: TypeAlias = Cells | Array  # an array holds floats or datetimes


@dataclass(frozen=True)
class Grid:
    names: list[str]  # blank where the file gives none
    columns: list[RawColumn]
    lines: Ints
    header_line: int = 0
    unit: str = "row"  # what messages call a line
    decimals: frozenset[str] = frozenset()  # the decimal marks seen in columns already parsed
    usual_decimal: str | None = None  # the mark that the format suggests
    notes: tuple[str, ...] = ()
    categorical: frozenset[str] = frozenset()  # columns that the source itself calls categories
    dtypes: dict[str, Any] = field(default_factory=dict)  # as the source declares them
    index: tuple[str, ...] = ()  # columns that were a DataFrame's index


def is_marker(text: str) -> bool:
    return (lower := text.lower()) in MARKERS or lower in _INFINITIES


def is_empty(column: RawColumn) -> Mask:
    return column.where(BLANKS.__contains__) if isinstance(column, Cells) else pd.isna(column)


def spell(value: object) -> str:
    """A value as it would be typed."""
    if isinstance(value, str):
        return tidy(value)
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value + 0.0).removesuffix(".0")
    if isinstance(value, bytes):
        return tidy(value.decode(errors="replace"))
    return tidy(str(value)).removesuffix(" 00:00:00")


def raw_column(values: pd.Series, as_text: bool = False) -> RawColumn:
    if values.dtype.kind == "m":
        values = values.dt.total_seconds()
    if values.dtype.kind in "iuf" and not as_text:
        return np.array(values.to_numpy(dtype=float, na_value=np.nan))
    if values.dtype.kind == "M" and not as_text:
        return naive(values)
    return cells_of(values)


def naive(stamps: Iterable[object]) -> Array:
    return np.array(pd.DatetimeIndex(pd.to_datetime(stamps, utc=True)).tz_convert(None), "M8[us]")


def cells_of(values: pd.Series) -> Cells:
    try:
        codes, uniques = pd.factorize(values)
    except (TypeError, NotImplementedError, UnicodeError, OverflowError):  # such as lists
        codes, uniques = pd.factorize(values.astype(object).map(spell))
    distinct = uniques.tolist()
    texts = [spell(value) for value in distinct]
    stored = {
        text: float(text)
        for text, value in zip(texts, distinct, strict=True)
        if type(value) is not str and isinstance(value, int | float) and not isinstance(value, bool)
    }
    if (codes < 0).any():
        texts.append("")
    merged, kept = pd.factorize(np.array(texts, dtype=object))
    return Cells(kept.tolist(), merged.astype(np.int32)[codes], stored)
