"""Cells, and the rule that types each column. A saved model reads new rows by the same rules."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from functools import cache
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from cvreport.arrays import Array, Ints, Mask
from cvreport.data.reading import dates, numbers
from cvreport.data.reading.dates import DateFormat
from cvreport.data.reading.layout import tidy
from cvreport.data.reading.numbers import PLAIN, NumberFormat
from cvreport.words import code, count, names

Matching: TypeAlias = Literal["exact", "caseless", "boolean"]

# Missing in every column.
BLANKS = frozenset({"", "nan", "NaN", "NaT", "NULL", "null", "<NA>", "\\N"}) | {
    f"#{error}" for error in ("N/A", "NV", "DIV/0!", "VALUE!", "REF!", "NAME?", "NUM!", "NULL!")
}
# Missing among numbers, dates and booleans, in any letter case. Among words they may be meant.
_MARKERS = {"na", "n/a", "n.a.", "none", "nil", "?", ".", "-", "--", "–", "—"}
_MARKERS |= set(map(str.lower, BLANKS))
_MARKERS |= {sign + word for sign in ("", "+", "-", "−") for word in ("inf", "infinity", "∞")}
TRUTHS = dict.fromkeys(("false", "no", "f", "n", "0"), "0")
TRUTHS |= dict.fromkeys(("true", "yes", "t", "y", "1"), "1")
_MANY = 10  # new rows or levels: fewer may be odd by chance
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Cells:
    """A column as its distinct texts, so that each is looked at once."""

    texts: list[str]
    codes: Ints  # each row's place in `texts`
    stored: dict[str, float] = field(default_factory=dict)  # the texts that were true numbers

    def __getitem__(self, rows: Mask) -> "Cells":
        codes, used = pd.factorize(self.codes[rows])
        return Cells([self.texts[place] for place in used], codes, self.stored)

    def where(self, test: Callable[[str], object]) -> Mask:
        return np.array([bool(test(text)) for text in self.texts], dtype=bool)[self.codes]

    def first(self, rows: Mask) -> str:
        return self.texts[int(self.codes[rows.argmax()])]


RawColumn: TypeAlias = Cells | Array  # an array holds floats or datetimes


def is_marker(text: str) -> bool:
    return text.lower() in _MARKERS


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
    if as_text or values.dtype.kind not in "iufM":
        return cells_of(values)
    if values.dtype.kind == "M":
        return dates.naive(values)
    return np.array(values.to_numpy(dtype=float, na_value=np.nan))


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


@dataclass(frozen=True)
class Missing:
    """The cells that the spec calls missing. A number matches however it is written."""

    texts: frozenset[str] = frozenset()  # in lower case
    numbers: frozenset[float] = frozenset()

    @classmethod
    def of(cls, given: Iterable[str]) -> "Missing":
        texts = [tidy(text).lower() for text in given]
        figures = filter(PLAIN.fullmatch, (text.replace(",", ".") for text in texts))
        return cls(frozenset(texts), frozenset(map(float, figures)))

    def __contains__(self, text: str) -> bool:
        if text in BLANKS or text.lower() in self.texts:
            return True
        if not self.numbers or not PLAIN.fullmatch(plain := text.replace(",", ".")):
            return False
        return float(plain) in self.numbers and not (text[:1] == "0" and text[1:].isdigit())


@dataclass(frozen=True)
class ColumnRule:
    """Saved models hold these, so a new field needs a default."""

    missing: Missing
    _: KW_ONLY
    dtype: str | None = None  # the pandas dtype that the source or the spec declared
    levels: tuple[bool | int | float | str, ...] = ()  # of a declared category
    ordered: bool = False
    gap_share: float = 1.0  # of the training cells

    def convert(self, column: RawColumn) -> Any:
        raise NotImplementedError

    def trained_on(self, values: Any) -> Self:
        """With what the converted values show, to compare new rows against."""
        return replace(self, gap_share=float(pd.isna(values).mean()))

    def apply(self, raw: pd.Series) -> pd.Series:
        """Read new values. An odd cell is missing; a column in another form, a ValueError."""
        if raw.dtype.kind == "O" and self.gap_share ** len(raw) < 1e-6:
            self._check_filled(raw)
        return pd.Series(self._read_new(raw), index=raw.index, name=raw.name)

    def as_declared(self, column: pd.Series) -> pd.Series:
        """A typed column in its declared dtype, else as floats, strings or datetimes."""
        with np.errstate(invalid="ignore"), suppress(TypeError, ValueError):
            cast = column.astype(self.dtype or column.dtype)
            if cast.dtype.kind not in "iu" or (cast.astype(float) == column).all():
                return cast
        return column  # gaps, fractions or overflow in an integer column

    def _read_new(self, raw: pd.Series) -> Any:
        raise NotImplementedError

    def _is_expected(self, marker: str) -> bool:
        return marker.lower() in self.missing.texts

    def _check_filled(self, raw: pd.Series) -> None:
        """Raises if there are only markers, as after a broken export. Blanks are allowed."""
        if all(is_marker(spell(value)) for value in raw):
            cells = cells_of(raw)
            marked = cells.where(lambda text: text and not self._is_expected(text))
            if marked.sum() >= _MANY:
                raise ValueError(
                    f"has no value in {len(raw):,} rows, only marks such as "
                    f"{code(cells.first(marked))}. Fill in the values, or leave the cells blank."
                )

    def _check_read(self, cells: Cells, values: Array, is_alike: Callable[[str], object]) -> None:
        """Raises if most cells are unread, or over 1% are unread and yet of the right kind."""
        filled = ~cells.where(lambda text: text in self.missing or is_marker(text))
        unread = cells[filled & pd.isna(values)]
        alike = unread.where(is_alike)
        if alike.sum() > 0.01 * filled.sum() or len(alike) > 0.5 * filled.sum():
            raise ValueError(
                f"has {count(len(alike), 'cell')} of {filled.sum():,} that cannot be read as in "
                f"training, such as {code(unread.first(alike)[:60])}. Write them as the training "
                "table did, or leave them blank."
            )


@dataclass(frozen=True)
class NumberRule(ColumnRule):
    format: NumberFormat = field(default_factory=NumberFormat)
    # Kept where pd.read_csv or a user could give the same number at another scale.
    sizes: tuple[float, float] | None = None  # the least and the greatest, zero aside
    whole: bool = False
    span: tuple[float, float] | None = None  # as `sizes`, for any other column
    binary: bool = False  # only 0 and 1

    def convert(self, column: RawColumn) -> Array:
        if isinstance(column, Cells):
            texts = ["" if text.lower() in self.missing.texts else text for text in column.texts]
            column = self.format.read(texts, column.stored)[column.codes]
        gaps = np.isinf(column)
        for number in self.missing.numbers:
            gaps |= column == number
        return np.where(gaps, np.nan, column) if gaps.any() else column

    def trained_on(self, values: Array) -> Self:
        rule, sizes = super().trained_on(values), np.abs(values)
        if self.sizes or not len(sizes := sizes[sizes > 0]):
            return rule
        span, whole = (float(sizes.min()), float(sizes.max())), bool((sizes == sizes.round()).all())
        binary = span == (1, 1) and not (values < 0).any()
        return replace(rule, span=span, whole=whole, binary=binary)

    def _read_new(self, raw: pd.Series) -> Array:
        if pd.api.types.infer_dtype(raw) == "boolean":
            raw = raw.astype("boolean").astype("Float64")
        column = raw_column(raw, as_text=raw.dtype.kind == "M")
        values = bare = self.convert(column)
        if isinstance(column, Cells):
            read = self.format.read(column.texts, column.stored)  # with the spec's markers in it
            self._check_read(column, read[column.codes], numbers.split)
            is_bare = PLAIN.fullmatch if self.format.unit == "%" else column.stored.__contains__
            bare = values[column.where(is_bare)]
        if self.sizes and len(bare := np.abs(bare[np.abs(bare) > 0])):
            self._check_scale(bare, *self.sizes)
        if self.span:
            self._check_thousands(column, np.abs(values), *self.span)
        if self.binary and (values == -1).any() and not (values > 0).any():
            raise ValueError("has -1, where training had 0 and 1. Write 1 for true, or a blank.")
        return values

    def _check_thousands(
        self, column: RawColumn, sizes: Array, least: float, greatest: float
    ) -> None:
        """`51.132` for 51132 and the reverse, where only the other reading resembles training."""
        is_grouped = column.where(_GROUPED.fullmatch) if isinstance(column, Cells) else False
        is_odd = is_grouped & (sizes >= max(1000, 100 * greatest)) & (self.format.decimal == ".")
        if not (sizes >= 1000).any():
            is_low = sizes < least / 2
            has_third = is_grouped | (sizes.round(2) != sizes)
            is_split = self.whole & (has_third | (is_low & (sizes % 1 > 0)))
            are_all_low = is_low[sizes > 0].all() & ((sizes > 0).sum() >= _MANY)
            would_fit = (sizes >= max(1, least / 2000)) & (sizes <= greatest / 500)
            is_odd = (is_split | are_all_low) & would_fit & (sizes.round(3) == sizes)
        if is_odd.any():
            cell = column.first(is_odd) if isinstance(column, Cells) else spell(column[is_odd][0])
            raise ValueError(
                f"has {code(cell)}, about 1,000 times off the numbers in training. "
                "Pass plain numbers, with no mark between thousands, in the unit of training."
            )

    def _check_scale(self, sizes: Array, least: float, greatest: float) -> None:
        is_percent = self.format.unit == "%"
        if is_percent and np.median(sizes) > 2 * greatest:
            raise ValueError(
                f"has numbers around {np.median(sizes):g}, where training had percentages up to "
                f"{100 * greatest:g}%. Write them with their `%` sign."
            )
        is_odd = (sizes < least / 2) | (self.whole & (sizes % 1 > 0))
        if not is_percent and len(shrunk := sizes[is_odd & (sizes < min(1000, greatest / 500))]):
            raise ValueError(
                f"has {shrunk[0]:g}, where training had points between thousands. Pass the cells "
                "as text, written as in training (`dtype=str` in `pd.read_csv`)."
            )


@dataclass(frozen=True)
class DateRule(ColumnRule):
    format: DateFormat = field(default_factory=DateFormat)
    knows_order: bool = True  # whether training showed which of day and month goes first
    marks: str = "-/."  # between day and month in training

    def convert(self, column: RawColumn) -> Array:
        if not isinstance(column, Cells):
            if column.dtype.kind == "M" and not self.missing.texts:
                return column
            column = cells_of(pd.Series(column))
        texts = ["" if text in self.missing else text for text in column.texts]
        return self.format.read(texts)[column.codes]

    def as_declared(self, column: pd.Series) -> pd.Series:
        if self.dtype:  # integers such as 20210131
            column = column.dt.strftime(self.format.pattern).astype(float)
        return super().as_declared(column)

    def _read_new(self, raw: pd.Series) -> Array:
        column = raw_column(raw, as_text=raw.dtype.kind != "M")
        values = self.convert(column)
        if not isinstance(column, Cells):
            return values
        usual = self.marks if self.knows_order else ""
        others = [text for text in column.texts if (dates.order_mark(text) or usual) not in usual]
        if others and dates.fit_year_first(others):
            raise ValueError(
                f"has {code(others[0])}, where the year may stand first or last. Pass datetimes, "
                "or write the dates like `2024-01-31`."
            )
        if not self.knows_order and any(map(dates.order_mark, column.texts)):
            swapped = replace(self.format, day_first=not self.format.day_first)
            other = replace(self, format=swapped).convert(column)
            gaps, differ = np.isnat(values), values != other
            if np.isnat(other).sum() < gaps.sum():
                values = other
            elif np.isnat(other).sum() == gaps.sum() and (differ & ~gaps).any():
                raise ValueError(
                    f"has {code(column.first(differ & ~gaps))}, where day and month fit both "
                    "ways. Pass datetimes, or write the dates like `2024-01-31`."
                )
        self._check_read(column, values, dates.looks_like_date)
        return values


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
        categories = _in_order({level for level in levels if level is not None}, self.matching)
        places: dict[str | None, int] = {level: place for place, level in enumerate(categories)}
        codes = np.array([places.get(level, -1) for level in levels], dtype=np.int32)
        return pd.Categorical.from_codes(codes[column.codes], pd.Index(categories, dtype=str))

    def as_declared(self, column: pd.Series) -> pd.Series:
        if self.dtype == "category":
            places = {spell(level): place for place, level in enumerate(self.levels)}
            codes = np.array([*(places.get(text, -1) for text in column.cat.categories), -1])
            values = pd.Categorical.from_codes(codes[column.cat.codes], self.levels, self.ordered)
            return pd.Series(values, column.index, name=column.name)
        if self.dtype:
            truths = column.astype(object).map({"False": 0.0, "True": 1.0}).astype(float)
            return truths if self.dtype == "bool" and truths.hasnans else truths.astype(self.dtype)
        return column.astype(column.cat.categories.dtype)

    def _is_expected(self, marker: str) -> bool:
        return meaning(marker, self.matching) in self.spellings or super()._is_expected(marker)

    def _read_new(self, raw: pd.Series) -> pd.Categorical:
        """Undo what pd.read_csv does to codes: `007` arrives as 7, and `NA` as NaN."""
        cells, known = cells_of(raw), set(self.spellings.values())
        if not known:  # free text, whose cells a saved model does not keep
            return self.convert(cells)
        by_value: dict[float, list[str]] = {}
        for level in sorted(filter(PLAIN.fullmatch, known)):
            by_value.setdefault(float(level), []).append(level)
        typed = {"": self.level_of_nan or ""}
        for text in filter(PLAIN.fullmatch, cells.texts):
            alike = by_value.get(float(text), []) if abs(float(text)) < 2**53 else []
            if len(alike) == 1:
                typed[text] = alike[0]
            elif alike and text in cells.stored:
                raise ValueError(f"has the number {text} for {names(alike, 'or')}. Pass text.")
        values = self.convert(Cells([typed.get(text, text) for text in cells.texts], cells.codes))
        seen = known.union(map(spell, self.levels))
        unseen = [text for text in values.categories if text not in seen and not is_marker(text)]
        rows, filled = int(values.isin(unseen).sum()), int(values.notna().sum())
        if self.matching == "boolean":  # recoded only if a known answer is gone
            lacks_one = not known <= set(values.categories)
            is_recoded = lacks_one and (rows >= _MANY or any(map(PLAIN.fullmatch, unseen)))
        else:
            is_recoded = rows > 0.9 * filled and _is_recoding(sorted(seen), unseen, rows)
        if is_recoded:
            raise ValueError(
                f"has {names(unseen, most=3)}, where training had {names(sorted(seen), most=3)}. "
                "Write the levels as the training table did, or leave the cells blank."
            )
        return values


def _is_recoding(seen: list[str], unseen: list[str], rows: int) -> bool:
    """Whether levels are the known ones in another form. April after March is merely new."""

    def differ(trait: Callable[[str], object]) -> bool:
        return {*map(trait, seen)}.isdisjoint(map(trait, unseen))

    if differ(lambda text: bool(PLAIN.fullmatch(text)) or text.lower() in ("true", "false")):
        return True
    if rows < _MANY or len(unseen) < 2:
        return False
    are_truths = {meaning(text, "boolean") for text in unseen} == {"0", "1"}
    if are_truths or differ(_is_code) or (len(unseen) >= _MANY and differ(_shape)):
        return True
    if len(seen) > 300:  # among so many, any word abbreviates another
        return False
    alike = [any(_abbreviates(text, level) for level in seen) for text in unseen[:50]]
    return sum(alike) > 0.75 * len(alike)


def _is_code(text: str) -> bool:
    return len(text) < 3 or any(map(str.isdigit, text))


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", text))


def _abbreviates(one: str, other: str) -> bool:
    """Either way round, as `NY` and `New York`. `shop 3` and `shop 31` are two shops."""
    short, long = sorted((one.casefold(), other.casefold()), key=len)
    letters = iter(long)
    is_within = all(letter in letters for letter in short)
    return is_within and re.findall(r"\d+", short) == re.findall(r"\d+", long)


def meaning(text: str, matching: Matching) -> str:
    """What the spellings of one level share."""
    if matching == "exact":
        return text
    lower = unicodedata.normalize("NFKC", text).casefold()  # full-width letters too
    if matching == "boolean":
        return TRUTHS.get(lower, text)
    if (len(text) < 3 and lower != "no") or re.fullmatch(r"\S*\d\S*", text[:100]):
        return text  # codes: `a` and `A` can be two grades
    return " ".join(lower.removesuffix(".").split())


def _in_order(levels: Collection[str], matching: Matching) -> list[str]:
    if matching == "boolean":
        return sorted(levels, key=lambda level: (meaning(level, matching), level))
    if all(map(PLAIN.fullmatch, levels)):
        return sorted(levels, key=lambda level: (float(level), level))
    return sorted(levels)


_KINDS = {"number": NumberRule, "date": DateRule, "category": CategoryRule}
_adapter = cache(TypeAdapter)


def rules_to_plain(rule: ColumnRule) -> dict[str, Any]:
    """A rule as builtins alone, which outlive any change to these classes' paths."""
    kind = next(kind for kind, each in _KINDS.items() if isinstance(rule, each))
    return {"kind": kind, **to_jsonable_python(asdict(rule))}


def rule_from_plain(plain: dict[str, Any]) -> ColumnRule:
    rule: ColumnRule = _adapter(_KINDS[plain["kind"]]).validate_python(plain)
    return rule
