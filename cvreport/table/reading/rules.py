"""How a column was read, kept so that a saved model reads new rows in the same way."""

from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from cvreport.arrays import Array
from cvreport.table.reading.cells import (
    BLANKS,
    Cells,
    RawColumn,
    cells_of,
    is_marker,
    raw_column,
    spell,
)
from cvreport.table.reading.dates import DateFormat
from cvreport.table.reading.header import tidy
from cvreport.table.reading.labels import Matching, is_plain_number, meaning, ordered
from cvreport.table.reading.numbers import NumberFormat


@dataclass(frozen=True)
class Missing:
    """The cells that the spec calls missing. A number matches however it is written."""

    texts: frozenset[str] = frozenset()  # in lower case
    numbers: frozenset[float] = frozenset()

    @classmethod
    def of(cls, given: list[str]) -> "Missing":
        texts = [tidy(text).lower() for text in given]
        figures = filter(is_plain_number, (text.replace(",", ".") for text in texts))
        return cls(frozenset(texts), frozenset(map(float, figures)))

    def __contains__(self, text: str) -> bool:
        if text in BLANKS or text.lower() in self.texts:
            return True
        if not self.numbers or not is_plain_number(plain := text.replace(",", ".")):
            return False
        return float(plain) in self.numbers and not (text[:1] == "0" and text[1:].isdigit())


@dataclass(frozen=True)
class ColumnRule:
    missing: Missing
    _: KW_ONLY
    dtype: str | None = None  # the pandas dtype that the source or the spec declared
    levels: tuple[bool | int | float | str, ...] = ()  # of a declared category
    ordered: bool = False

    def as_declared(self, column: pd.Series) -> pd.Series:
        """A typed column in its declared dtype, else as floats, strings or datetimes."""
        if column.dtype != "category":
            with np.errstate(invalid="ignore"), suppress(TypeError, ValueError):
                cast = column.astype(self.dtype or column.dtype)
                if cast.dtype.kind not in "iu" or (cast.astype(float) == column).all():
                    return cast
            return column  # gaps, fractions or overflow in an integer column
        if self.dtype == "category":
            places = {spell(level): place for place, level in enumerate(self.levels)}
            codes = np.array([*(places.get(text, -1) for text in column.cat.categories), -1])
            values = pd.Categorical.from_codes(codes[column.cat.codes], self.levels, self.ordered)
            return pd.Series(values, column.index, name=column.name)
        if self.dtype:
            truths = column.astype(object).map({"False": 0.0, "True": 1.0}).astype(float)
            return truths if self.dtype == "bool" and truths.hasnans else truths.astype(self.dtype)
        return column.astype(column.cat.categories.dtype)

    def declaring(self, source: Any, listed: pd.Index | None) -> Self:
        """With the dtype of the source's column, or the levels of one listed as `categorical`."""
        if isinstance(source, pd.CategoricalDtype):
            levels = tuple(
                level if type(level) in (bool, int, float, str) else spell(level)
                for level in source.categories.tolist()
            )
            return replace(self, dtype="category", levels=levels, ordered=bool(source.ordered))
        if listed is not None:
            return replace(self, dtype="category", levels=tuple(listed))
        kinds = "iuf" if isinstance(self, NumberRule) else "b"
        if source is not None and source.kind in kinds and source != "float64":
            return replace(self, dtype=str(getattr(source, "subtype", source)))
        return self

    def apply(self, raw: pd.Series) -> pd.Series:
        """Read new values. A number or a date that cannot be read becomes missing."""
        return pd.Series(self.convert(self._column(raw)), index=raw.index, name=raw.name)

    def convert(self, column: RawColumn) -> Any:
        raise NotImplementedError

    def _column(self, raw: pd.Series) -> RawColumn:
        raise NotImplementedError


@dataclass(frozen=True)
class NumberRule(ColumnRule):
    format: NumberFormat = field(default_factory=NumberFormat)

    def convert(self, column: RawColumn) -> Array:
        if isinstance(column, Cells):
            texts = ["" if text.lower() in self.missing.texts else text for text in column.texts]
            column = self.format.read(texts, column.stored)[column.codes]
        gaps = np.isinf(column)
        for number in self.missing.numbers:
            gaps |= column == number
        return np.where(gaps, np.nan, column) if gaps.any() else column

    def _column(self, raw: pd.Series) -> RawColumn:
        values = raw.astype("Float64") if raw.dtype.kind == "b" else raw
        return raw_column(values, as_text=raw.dtype.kind == "M")


@dataclass(frozen=True)
class DateRule(ColumnRule):
    format: DateFormat = field(default_factory=DateFormat)

    def convert(self, column: RawColumn) -> Array:
        if not isinstance(column, Cells):
            if not self.missing.texts:
                return column
            column = cells_of(pd.Series(column))
        texts = ["" if text in self.missing else text for text in column.texts]
        return self.format.read(texts)[column.codes]

    def _column(self, raw: pd.Series) -> RawColumn:
        return raw_column(raw, as_text=raw.dtype.kind != "M")


@dataclass(frozen=True)
class CategoryRule(ColumnRule):
    spellings: dict[str, str] = field(default_factory=dict)  # by meaning
    matching: Matching = "exact"
    markers_are_missing: bool = False
    level_of_nan: str | None = None  # a level such as `NA`, which pd.read_csv turns into NaN

    def level(self, text: str) -> str | None:
        if text in self.missing or (self.markers_are_missing and is_marker(text)):
            return None
        return self.spellings.get(meaning(text, self.matching), text)

    def convert(self, column: RawColumn) -> pd.Categorical:
        assert isinstance(column, Cells)
        levels = [self.level(text) for text in column.texts]
        categories = ordered({level for level in levels if level is not None}, self.matching)
        places: dict[str | None, int] = {level: place for place, level in enumerate(categories)}
        codes = np.array([places.get(level, -1) for level in levels], dtype=np.int32)
        return pd.Categorical.from_codes(codes[column.codes], pd.Index(categories, dtype=str))

    def _column(self, raw: pd.Series) -> RawColumn:
        """Undo what pd.read_csv does to codes: `007` arrives as 7, and `NA` as NaN."""
        cells = cells_of(raw)
        known = set(self.spellings.values())
        by_value = {float(level): level for level in sorted(known) if is_plain_number(level)}
        typed = {"": self.level_of_nan or ""} | {
            text: by_value.get(value, text)
            for text, value in cells.stored.items()
            if text not in known and abs(value) < 2**53
        }
        return Cells([typed.get(text, text) for text in cells.texts], cells.codes)
