"""Deciding whether a column of text holds numbers, dates or categories."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from cvreport.errors import Refused, refusal
from cvreport.table import dates, labels, numbers
from cvreport.table.cells import Cells, Grid, is_marker
from cvreport.table.options import DatasetOptions
from cvreport.table.rules import CategoryRule, ColumnRule, DateRule, Missing, NumberRule
from cvreport.words import code, count, names

Role = Literal["feature", "target", "time", "weight", "group"]

_SAMPLE = 200  # distinct texts that decide whether the rest are worth parsing
_FEW_LEVELS = 25
_LEADING_ZERO = re.compile(r"0\d+")
_BAND = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(\+|[-–] ?\d+|or more|more|plus)")
_READ_AS_NAN = frozenset({"NA", "N/A", "n/a", "None"})


@dataclass
class TextColumn:
    name: str
    cells: Cells
    role: Role
    is_categorical: bool
    missing: Missing
    grid: Grid
    notes: list[str] = field(default_factory=list)  # each reads on from "In `name`, "

    @cached_property
    def counts(self) -> dict[str, int]:
        return {text: n for text, n in self.cells.counts().items() if text not in self.missing}

    @cached_property
    def values(self) -> list[str]:
        return [text for text in self.counts if not is_marker(text)]

    @cached_property
    def sample(self) -> list[str]:
        return self.values[:: len(self.values) // _SAMPLE + 1]

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that the column's own numbers prove."""
        if 2 * sum(map(bool, map(numbers.split, self.sample))) <= len(self.sample):
            return None
        typed = (text for text in self.values if text not in self.cells.stored)
        votes = Counter(filter(None, map(numbers.proven_decimal, typed)))
        return votes.most_common(1)[0][0] if votes else None

    def rows(self, texts: list[str]) -> int:
        return sum(self.counts[text] for text in texts)

    def refusal(self, text: str, complaint: str, key: str) -> Refused:
        line = self.grid.lines[np.argmax(self.cells.codes == self.cells.texts.index(text))]
        place = f"{code(self.name)} has {code(text[:60])} on {self.grid.unit} {line}"
        return refusal(f"{place}, {complaint}", "dataset", key)


def choose_rule(column: TextColumn, options: DatasetOptions, decimal: str | None) -> ColumnRule:
    """`decimal` is the mark that the file's other columns prove."""
    if column.role == "time":
        rule = _date_rule(column, options) or _number_rule(column, options, decimal)
        if rule or not column.values:
            return rule or NumberRule(column.missing)
        complaint = "which is neither a date nor a number. Set `date_format`, or another `time`."
        raise column.refusal(column.values[0], complaint, "time")
    if column.is_categorical or column.role == "group" or labels.are_booleans(column.values):
        return category_rule(column)
    if not column.values and len(column.counts) < 2:
        return NumberRule(column.missing)
    dated = _date_rule(column, options) if column.role == "feature" else None
    return dated or _number_rule(column, options, decimal) or category_rule(column)


def _number_rule(
    column: TextColumn, options: DatasetOptions, decimal: str | None
) -> NumberRule | None:
    if not any(map(numbers.split, column.sample)):
        return None
    if column.role == "feature" and _are_padded_codes(column.values):
        column.notes.append("the digits have leading zeros and were read as codes")
        return None
    stored = column.cells.stored
    mark = options.decimal or column.decimal or decimal
    form = numbers.NumberFormat(mark or ".", numbers.common_unit(column.values))
    plain = {text: text if text in stored else form.plain(text) for text in column.values}
    if strays := [text for text, number in plain.items() if number is None]:
        if (
            options.decimal
            and not any(map(_is_word, strays))
            and any(map(numbers.proven_decimal, strays))
        ):
            complaint = f"which does not fit the decimal mark {code(mark)}. Change `decimal`."
            raise column.refusal(strays[0], complaint, "decimal")
        if _is_mostly_numeric(column, [text for text in plain if plain[text]], strays):
            raise column.refusal(
                strays[0],
                f"among numbers ({count(column.rows(strays), 'such cell')}). Correct it, list it "
                "under `missing`, or list the column under `categorical`.",
                "missing",
            )
        return None
    if not mark:
        _refuse_two_readings(column)
    if form.decimal == "," and any("," in text for text in plain):
        column.notes.append("commas were read as decimal marks")
    elif any(text != number for text, number in plain.items()) and not form.unit:
        column.notes.append("thousands separators and signs were read as part of the numbers")
    if form.unit:
        percents = form.unit == "%"
        column.notes.append(
            "percentages were divided by 100"
            if percents
            else "the currency or unit beside the numbers was dropped"
        )
    return NumberRule(column.missing, form)


def _is_word(text: str) -> bool:
    return not numbers.split(text)


def _are_padded_codes(texts: list[str]) -> bool:
    return any(map(_LEADING_ZERO.fullmatch, texts)) and not any(
        "." in text or "," in text for text in texts
    )


def _is_mostly_numeric(column: TextColumn, figures: list[str], strays: list[str]) -> bool:
    share = column.rows(strays) / column.rows(column.values)
    if share >= 0.5 and not (len(figures) > _FEW_LEVELS and len(strays) <= 3):
        return False
    few = len(figures) <= _FEW_LEVELS
    are_bands = few and (
        all(map(_BAND.fullmatch, strays)) or (share >= 0.2 and column.rows(strays) > 4)
    )
    serials = sum(any(map(str.isdigit, text)) for text in strays)
    are_serials = serials > 10 or (serials > 2 and share >= 0.1)
    if (
        column.role in ("feature", "target")
        and all(map(str.isdigit, figures))
        and (are_bands or are_serials)
    ):
        column.notes.append("numbers stand beside other codes, and all were read as categories")
        return False
    return True


def _refuse_two_readings(column: TextColumn) -> None:
    typed = [text for text in column.values if text not in column.cells.stored]
    marked = [text for text in typed if "." in text or "," in text]
    # Decimals written to three places would leave no number without its mark.
    is_settled = len(marked) < len(column.values) or not any("," in text for text in marked)
    if marked and not (column.grid.usual_decimal and is_settled):
        complaint = 'where the mark may set off decimals or thousands. Set `decimal` to "." or ",".'
        raise column.refusal(marked[0], complaint, "decimal")


def _date_rule(column: TextColumn, options: DatasetOptions) -> DateRule | None:
    pattern, texts, is_time = options.date_format, column.values, column.role == "time"
    if pattern and (is_time or not all(map(labels.is_plain_number, column.sample))):
        form = dates.DateFormat(pattern.find("%d") < pattern.find("%m"), pattern)
        is_dated = 2 * np.isnat(form.read(column.sample)).sum() < len(column.sample)
    else:
        is_dated = False
    if not is_dated:
        if 2 * sum(map(dates.looks_like_date, column.sample)) <= len(column.sample):
            return None
        if all(map(dates.TIME_OF_DAY.fullmatch, texts)):
            return None
    if not pattern:
        form = _day_order(column)
    elif not is_dated:
        form = dates.DateFormat(pattern.find("%d") < pattern.find("%m"), pattern)
    if strays := [texts[place] for place in np.flatnonzero(np.isnat(form.read(texts)))]:
        are_codes = 2 * len(strays) > len(texts) or any(map(dates.is_period, column.sample))
        if are_codes and not is_time and not pattern:
            return None
        raise column.refusal(
            strays[0],
            "which is not a date like the others. Correct it, set `date_format`, list it under "
            "`missing`, or list the column under `categorical`.",
            "date_format",
        )
    if any(map(dates.order_mark, column.sample)):
        column.notes.append(f"dates were read {'day' if form.day_first else 'month'} first")
    return DateRule(column.missing, form)


def _day_order(column: TextColumn) -> dates.DateFormat:
    day_first, month_first = dates.DateFormat(True), dates.DateFormat(False)
    texts = [text for text in column.values if dates.order_mark(text)]
    if not texts:
        return day_first
    one, other = day_first.read(texts), month_first.read(texts)
    lead = int(np.isnat(other).sum() - np.isnat(one).sum())
    is_dotted = dates.order_mark(texts[0]) == "."  # nobody puts the month first between dots
    differ = np.flatnonzero((one != other) & ~np.isnat(one))
    # A spreadsheet converts the dates that fit its own order, wrongly, and leaves the rest as text.
    is_mixed = sum(map(dates.looks_like_date, column.values)) > len(texts)
    if is_mixed or (not lead and not is_dotted and len(differ)):
        complaint = (
            "among dates in another format" if is_mixed else "where day and month fit both ways"
        )
        remedy = "Set `date_format`, such as `%d/%m/%Y` or `%m/%d/%Y`."
        raise column.refusal(
            texts[0 if is_mixed else differ[0]], f"{complaint}. {remedy}", "date_format"
        )
    return month_first if lead < 0 else day_first


def category_rule(column: TextColumn) -> CategoryRule:
    matching: labels.Matching = "exact" if column.role == "group" else "caseless"
    if column.role != "group" and labels.are_booleans(column.values):
        matching = "boolean"
    elif len(column.values) > max(100, len(column.cells.codes) / 2):
        matching = "exact"  # IDs and free text
    are_figures = bool(column.values) and all(map(labels.is_plain_number, column.values))
    no_markers = (matching == "boolean" or are_figures) and len(column.values) > 1
    missing = column.missing
    if column.role == "target" and not no_markers and not column.is_categorical:
        missing = _without_label(column)
    counts = {
        text: column.counts[text]
        for text in (column.values if no_markers else column.counts)
        if text not in missing
    }
    spellings = labels.commonest_spellings(counts, matching)
    if len(spellings) < len(counts):
        changed = column.rows(list(counts.keys() - spellings.values()))
        column.notes.append(
            f"{count(changed, 'cell')} took the commonest spelling of the same value"
        )
    if matching == "caseless" and len({level.casefold() for level in spellings}) < len(spellings):
        column.notes.append("codes that differ only in letter case were kept apart")
    lost = _READ_AS_NAN & counts.keys() if "" not in column.cells.texts else set()
    return CategoryRule(missing, spellings, matching, no_markers, min(lost, default=None))


def _without_label(column: TextColumn) -> Missing:
    """Beside two classes or more, a marker is no class: but for `None`, and `NA` beside `EU`."""
    markers = sorted(column.counts.keys() - column.values)
    if len({text.casefold() for text in column.values}) < 2:
        return column.missing
    are_initials = all(re.fullmatch("[A-Z]{2}", text) for text in column.values)
    kept = [text for text in markers if text.lower() == "none" or (text == "NA" and are_initials)]
    gaps = [text for text in markers if text not in kept]
    if kept:
        column.notes.append(
            f"{names(kept)} was kept as a class (list it under `missing` if it is none)"
        )
    if gaps:
        column.notes.append(
            f"{names(gaps)} was read as missing (list the column under `categorical` if it is a class)"
        )
    return Missing(column.missing.texts | {text.lower() for text in gaps}, column.missing.numbers)
