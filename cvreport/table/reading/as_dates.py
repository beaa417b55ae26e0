"""Whether a column of text holds dates, and in which order."""

import re

import numpy as np

from cvreport.errors import refusal
from cvreport.table.reading import dates
from cvreport.table.reading.dates import DateFormat
from cvreport.table.reading.evidence import TextColumn
from cvreport.table.reading.labels import is_plain_number
from cvreport.table.reading.rules import DateRule
from cvreport.words import code

_REMEDY = "Set `date_format`, such as `%d/%m/%Y` or `%m/%d/%Y`."


def given_format(pattern: str | None) -> DateFormat | None:
    """The spec's format. Its order also settles columns that add a time or use other marks."""
    if pattern is None:
        return None
    form = DateFormat(pattern.find("%d") < pattern.find("%m"), pattern)
    try:
        if "%" in pattern and len(form.read(["-"])):
            return form
    except (ValueError, re.error):
        pass
    message = f"{code(pattern)} is not a strptime format. Write it like `%d/%m/%Y`, in quotes."
    raise refusal(message, "dataset", "date_format")


def date_rule(column: TextColumn, given: DateFormat | None) -> DateRule | None:
    texts, is_time = column.values, column.role == "time"
    is_as_given = given is not None and _mostly_fits(column, given)
    if not is_as_given:
        if texts and all(map(dates.TIME_OF_DAY.fullmatch, texts)):
            column.notes.append("times of day were read as categories")
            return None
        if 2 * sum(map(dates.looks_like_date, column.sample)) <= len(column.sample):
            return None
    form = given or _day_order(column)
    if strays := [texts[place] for place in np.flatnonzero(np.isnat(form.read(texts)))]:
        is_swapped = not np.isnat(DateFormat(not form.day_first).read(strays)).any()
        are_codes = 2 * len(strays) > len(texts) or any(map(dates.is_period, column.sample))
        if are_codes and not (is_time or is_swapped):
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


def _mostly_fits(column: TextColumn, form: DateFormat) -> bool:
    if column.role != "time" and all(map(is_plain_number, column.sample)):
        return False  # any number can fit a format such as %Y
    return bool(2 * np.isnat(form.read(column.sample)).sum() < len(column.sample))


def _day_order(column: TextColumn) -> DateFormat:
    texts = [text for text in column.values if dates.order_mark(text)]
    if not texts:
        return DateFormat()
    # A spreadsheet converts the dates that fit its own order, wrongly, and leaves the rest as text.
    if sum(map(dates.looks_like_date, column.values)) > len(texts):
        raise column.refusal(texts[0], f"among dates in another format. {_REMEDY}", "date_format")
    by_day, by_month = (DateFormat(day_first).read(texts) for day_first in (True, False))
    day_misfits, month_misfits = np.isnat(by_day).sum(), np.isnat(by_month).sum()
    is_dotted = dates.order_mark(texts[0]) == "."  # nobody puts the month first between dots
    if not (day_misfits or month_misfits or is_dotted) and (differ := by_day != by_month).any():
        complaint = f"where day and month fit both ways. {_REMEDY}"
        raise column.refusal(texts[differ.argmax()], complaint, "date_format")
    return DateFormat(day_first=bool(day_misfits <= month_misfits))
