"""Deciding whether each column holds numbers, dates or categories, and written how."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cvreport.data.columns import Uses
from cvreport.data.options import DatasetOptions
from cvreport.data.reading import dates, numbers
from cvreport.data.reading.dates import DateFormat
from cvreport.data.reading.numbers import PLAIN
from cvreport.data.reading.rules import (
    TRUTHS,
    CategoryRule,
    Cells,
    ColumnRule,
    DateRule,
    Matching,
    Missing,
    NumberRule,
    RawColumn,
    is_marker,
    meaning,
)
from cvreport.data.reading.sources import Grid
from cvreport.errors import Problems, Refused, refusal
from cvreport.words import code, count, names, yaml_word

_FEW_LEVELS = 25
_SAMPLE = 200  # distinct texts that decide whether the rest are worth parsing
_READ_AS_NAN = frozenset({"NA", "N/A", "n/a", "None"})  # by pd.read_csv
_BAND = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(\+|[-–] ?\d+|or more|more|plus)")
_SET_FORMAT = "Set `date_format`, such as `%d/%m/%Y` or `%m/%d/%Y`."


@dataclass
class _Column:
    """A column of text, with what is known about it while its kind is decided."""

    name: str
    cells: Cells
    role: str
    is_categorical: bool
    missing: Missing
    grid: Grid
    options: DatasetOptions
    notes: list[str] = field(default_factory=list)  # each reads on from "In `name`, "

    @cached_property
    def counts(self) -> dict[str, int]:
        pairs = zip(self.cells.texts, np.bincount(self.cells.codes).tolist(), strict=True)
        return {text: n for text, n in pairs if text not in self.missing}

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

    def remedies(self, strays: list[str]) -> str:
        """Advises `missing` for this column alone, as the word may be a value in another."""
        entry = f"{{{yaml_word(self.name)}: [{', '.join(map(yaml_word, strays[:5]))}]}}"
        marking = (
            f"add {code(entry)} to `missing`"
            if self.options.missing
            else f"set {code('missing: ' + entry)}"
        )
        return f"Correct it, {marking}, or list the column under `categorical`."


def choose_rules(
    columns: dict[str, RawColumn],
    grid: Grid,
    uses: Uses,
    options: DatasetOptions,
    problems: Problems,
    as_typed: bool,
) -> tuple[dict[str, ColumnRule], dict[str, list[str]]]:
    """Each column's rule, and the notes on it. `as_typed` merges no spellings of words."""
    given = _given_format(options.date_format)
    missing = {
        name: Missing.of(uses.missing[None] + uses.missing.get(name, [])) for name in columns
    }
    texts = {
        name: _Column(
            name=name,
            cells=cells,
            role=uses.roles.get(name, "feature"),
            is_categorical=name in uses.categorical or str(grid.dtypes.get(name)) == "category",
            missing=missing[name],
            grid=grid,
            options=options,
        )
        for name, cells in columns.items()
        if isinstance(cells, Cells)
    }
    proofs = (text.decimal for text in texts.values() if not text.is_categorical)
    marks = grid.decimals | set(filter(None, proofs))
    decimal = min(marks) if len(marks) == 1 else None
    rules: dict[str, ColumnRule] = {}
    notes = {name: text.notes for name, text in texts.items()}
    for name, column in columns.items():
        rule: ColumnRule | None = None
        if isinstance(column, Cells):
            with problems.gather() if name in uses.used else Problems().gather():
                rule = _number_or_date(texts[name], given, decimal)
            rule = rule or _category_rule(texts[name], as_typed)
        elif column.dtype.kind == "M":
            rule = DateRule(missing[name], knows_order=False)
        else:
            rule = NumberRule(missing[name])
        role = uses.roles.get(name, "feature")
        if isinstance(rule, NumberRule) and role in ("feature", "time"):
            rule = _refined(rule, column, role == "time")
            if isinstance(rule, DateRule):
                notes[name] = ["the digits were read as dates"]
        rules[name] = rule
    return rules, notes


def _refined(rule: NumberRule, column: RawColumn, is_time: bool) -> ColumnRule:
    """A date rule for numbers such as 20210131; else the rule, with any range it must keep."""
    texts = column.texts if isinstance(column, Cells) else []
    if rule.format.unit == "%" or (rule.format.decimal == "," and "." in "".join(texts)):
        sizes = np.abs(rule.convert(column))
        if len(sizes := sizes[sizes > 0]):
            whole = not (sizes % 1).any()
            return replace(rule, sizes=(float(sizes.min()), float(sizes.max())), whole=whole)
    may_be_dates = not texts or any(len(text) > 5 and text.isdigit() for text in texts[:_SAMPLE])
    if may_be_dates and (form := dates.compact_format(rule.convert(column), or_months=is_time)):
        return DateRule(rule.missing, form, knows_order=False)
    return rule


def _number_or_date(
    column: _Column, given: DateFormat | None, decimal: str | None
) -> ColumnRule | None:
    is_time = column.role == "time"
    if not is_time and (column.is_categorical or column.role == "group" or _are_booleans(column)):
        return None
    if not column.values and (is_time or len(column.counts) < 2):
        return NumberRule(column.missing)  # nothing but a marker: an empty column
    dated = _date_rule(column, given) if is_time or column.role == "feature" else None
    rule = dated or _number_rule(column, decimal)
    if is_time and not rule:
        complaint = "which is neither a date nor a number. Set `date_format`, or another `time`."
        raise column.refusal(column.values[0], complaint, "time")
    return rule


def _number_rule(column: _Column, elsewhere: str | None) -> NumberRule | None:
    """The decimal mark is the one given, else the column's own, else the one proven elsewhere."""
    texts, given, stored = column.values, column.options.decimal, column.cells.stored
    if not any(map(numbers.split, column.sample)):
        return None
    marked = [text for text in texts if "." in text or "," in text]
    if column.role == "feature" and not marked and any(map(re.compile(r"0\d+").fullmatch, texts)):
        column.notes.append("the digits have leading zeros and were read as codes")
        return None
    mark = given or column.decimal or elsewhere
    form = numbers.number_format(texts, mark or ".")
    plain = {text: text if text in stored else form.plain(text) for text in texts}
    if strays := [text for text, number in plain.items() if number is None]:
        if given and all(map(numbers.looks_numeric, strays)) and numbers.proven_decimal(strays[0]):
            complaint = f"which does not fit the decimal mark {code(given)}. Change `decimal`."
            raise column.refusal(strays[0], complaint, "decimal")
        if not _is_mostly_numeric(column, [text for text in plain if plain[text]], strays):
            return None
        complaint = f"among numbers ({count(column.rows(strays), 'such cell')})."
        raise column.refusal(strays[0], f"{complaint} {column.remedies(strays)}", "missing")
    marked = [text for text in marked if text not in stored]
    has_commas = any("," in text for text in marked)
    # Decimals written to three places would leave no number without its mark.
    is_settled = column.grid.points_are_usual and (len(marked) < len(texts) or not has_commas)
    if marked and not mark and not is_settled:
        complaint = 'where the mark may set off decimals or thousands. Set `decimal` to "." or ",".'
        raise column.refusal(marked[0], complaint, "decimal")
    changes = {
        "commas were read as decimal marks": form.decimal == "," and has_commas,
        "percentages were divided by 100": form.unit == "%",
        "the currency or unit beside the numbers was dropped": form.unit not in ("", "%"),
        "K, M and B were read as thousands, millions and billions": form.scaled,
    }
    if any(text != number for text, number in plain.items()):
        other = "numbers with thousands separators or unusual signs were read as plain ones"
        column.notes += [note for note, is_made in changes.items() if is_made] or [other]
    return NumberRule(column.missing, form)


def _is_mostly_numeric(column: _Column, figures: list[str], strays: list[str]) -> bool:
    """False for words with a few numbers among them, bands such as `3+`, and ticket numbers."""
    share = column.rows(strays) / column.rows(column.values)
    has_few_levels = len(figures) <= _FEW_LEVELS
    if share >= 0.5 and (has_few_levels or len(strays) > 3):
        return False
    if column.role in ("time", "weight") or not all(map(str.isdigit, figures)):
        return True
    is_regular_level = share >= 0.2 and column.rows(strays) > 4
    are_bands = has_few_levels and (is_regular_level or all(map(_BAND.fullmatch, strays)))
    serials = sum(any(map(str.isdigit, text)) for text in strays)
    if are_bands or serials > 10 or (serials > 2 and share >= 0.1):
        column.notes.append("numbers stand beside other codes, and all were read as categories")
        return False
    return True


def _given_format(pattern: str | None) -> DateFormat | None:
    """The spec's format. Its order also settles columns that add a time or use other marks."""
    if pattern is None:
        return None
    day_first = pattern.find("%d") < pattern.find("%m") or re.search("%d.*%[bB]", pattern)
    form = DateFormat(bool(day_first), pattern)
    with suppress(ValueError, re.error):
        if "%" in pattern and len(form.read(["-"])):
            return form
    message = f"{code(pattern)} is not a strptime format. Write it like `%d/%m/%Y`, in quotes."
    raise refusal(message, "dataset", "date_format")


def _date_rule(column: _Column, given: DateFormat | None) -> DateRule | None:
    texts, sample, is_time = column.values, column.sample, column.role == "time"
    # Any number can fit a format such as %Y.
    may_fit = is_time or not all(map(PLAIN.fullmatch, sample))
    if not (given and may_fit and 2 * np.isnat(given.read(sample)).sum() < len(sample)):
        if texts and all(map(dates.TIME_OF_DAY.fullmatch, texts)):
            column.notes.append("times of day were read as categories")
            return None
        if 2 * sum(map(dates.looks_like_date, sample)) <= len(sample):
            return None
    form = given or _day_order(column)
    if strays := [texts[place] for place in np.flatnonzero(np.isnat(form.read(texts)))]:
        is_swapped = not np.isnat(DateFormat(not form.day_first).read(strays)).any()
        are_codes = 2 * len(strays) > len(texts) or any(map(dates.is_period, sample))
        if are_codes and not (is_time or is_swapped):
            return None
        complaint = "which is not a date like the others, or needs another `date_format`."
        raise column.refusal(strays[0], f"{complaint} {column.remedies(strays)}", "date_format")
    if marks := "".join(sorted({dates.order_mark(text) or "" for text in sample})):
        column.notes.append(f"dates were read {'day' if form.day_first else 'month'} first")
    return DateRule(column.missing, form, knows_order=bool(marks), marks=marks)


def _day_order(column: _Column) -> DateFormat:
    texts = [text for text in column.values if dates.order_mark(text)]
    if not texts:
        return DateFormat()
    # A spreadsheet converts the dates that fit its own order, wrongly, and leaves the rest as text.
    if sum(map(dates.looks_like_date, column.values)) > len(texts):
        complaint = f"among dates in another format. {_SET_FORMAT}"
        raise column.refusal(texts[0], complaint, "date_format")
    by_day, by_month = (DateFormat(day_first).read(texts) for day_first in (True, False))
    day_misfits, month_misfits = np.isnat(by_day).sum(), np.isnat(by_month).sum()
    if not (day_misfits or month_misfits) and (differ := by_day != by_month).any():
        complaint = f"where day and month fit both ways. {_SET_FORMAT}"
        raise column.refusal(texts[differ.argmax()], complaint, "date_format")
    return DateFormat(day_first=bool(day_misfits <= month_misfits))


def _are_booleans(column: _Column) -> bool:
    lower = {text.lower() for text in column.values}
    words = lower - {"0", "1"}
    if not words or not lower <= TRUTHS.keys():
        return False
    # F beside N, or N beside digits, are codes for something else.
    mixes_letters = lower & {"y", "n"} and lower & {"t", "f"}
    return not mixes_letters and (words == lower or any(len(word) > 1 for word in words))


def _category_rule(column: _Column, as_typed: bool) -> CategoryRule:
    values, missing = column.values, column.missing
    matching: Matching = "caseless"
    if column.role != "group" and _are_booleans(column):
        matching = "boolean"
    elif column.role == "group" or len(values) > max(100, len(column.cells.codes) / 2):
        matching = "exact"  # IDs and free text
    no_markers = len(values) > 1 and (matching == "boolean" or all(map(PLAIN.fullmatch, values)))
    if column.role == "target" and not no_markers and not column.is_categorical:
        missing = _without_label(column)
    texts = [text for text in (values if no_markers else column.counts) if text not in missing]
    spellings: dict[str, str] = {}
    for text in sorted(texts, key=column.counts.__getitem__, reverse=True):
        spellings.setdefault(meaning(text, matching), text)
    are_apart = matching == "caseless" and len(set(map(str.casefold, spellings))) < len(spellings)
    if changed := column.rows(list({*texts} - {*spellings.values()})):
        if column.is_categorical or (as_typed and matching != "boolean"):
            matching, spellings = "exact", {text: text for text in texts}
            column.notes.append("levels that differ only in spelling were kept apart")
        else:
            cells = count(changed, "cell")
            column.notes.append(f"{cells} took the commonest spelling of the same value")
    if are_apart:
        column.notes.append("codes that differ only in letter case were kept apart")
    lost = _READ_AS_NAN.intersection(texts) if "" not in column.cells.texts else ()
    return CategoryRule(missing, spellings, matching, no_markers, min(lost, default=None))


def _without_label(column: _Column) -> Missing:
    """A target's markers are gaps if two classes remain, except `None`, and `NA` among codes."""
    markers = sorted(column.counts.keys() - column.values)
    is_needed = len({text.casefold() for text in column.values}) < 2
    are_initials = all(re.fullmatch("[A-Z]{2}", text) for text in column.values)
    kept = [
        text
        for text in markers
        if is_needed or text.lower() == "none" or (text == "NA" and are_initials)
    ]
    gaps = [text for text in markers if text not in kept]
    if kept:
        column.notes.append(f"{names(kept)} counted as a class (`missing` would leave it out)")
    if gaps:
        column.notes.append(f"{names(gaps)} counted as missing (`categorical` would keep it)")
    return Missing(column.missing.texts | {text.lower() for text in gaps}, column.missing.numbers)
