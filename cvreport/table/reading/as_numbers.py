"""Whether a column of text holds numbers, and written how."""

import re

from cvreport.table.reading import numbers
from cvreport.table.reading.evidence import TextColumn
from cvreport.table.reading.rules import NumberRule
from cvreport.words import code, count

_FEW_LEVELS = 25
_LEADING_ZERO = re.compile(r"0\d+")
_BAND = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(\+|[-–] ?\d+|or more|more|plus)")


def number_rule(column: TextColumn, given: str | None, elsewhere: str | None) -> NumberRule | None:
    """The decimal mark is the one given, else the column's own, else the one proven elsewhere."""
    if not any(map(numbers.split, column.sample)):
        return None
    if column.role == "feature" and _are_padded_codes(column.values):
        column.notes.append("the digits have leading zeros and were read as codes")
        return None
    mark = given or column.decimal or elsewhere
    form = numbers.NumberFormat(mark or ".", numbers.common_unit(column.values))
    stored = column.cells.stored
    plain = {text: text if text in stored else form.plain(text) for text in column.values}
    if strays := [text for text, number in plain.items() if number is None]:
        if given and all(map(numbers.looks_numeric, strays)) and numbers.proven_decimal(strays[0]):
            complaint = f"which does not fit the decimal mark {code(given)}. Change `decimal`."
            raise column.refusal(strays[0], complaint, "decimal")
        if not _is_mostly_numeric(column, [text for text in plain if plain[text]], strays):
            return None
        raise column.refusal(
            strays[0],
            f"among numbers ({count(column.rows(strays), 'such cell')}). Correct it, list it "
            "under `missing`, or list the column under `categorical`.",
            "missing",
        )
    if not mark:
        _refuse_two_readings(column)
    if changed := [text for text, number in plain.items() if text != number]:
        column.notes += _changes(form, changed)
    return NumberRule(column.missing, form)


def _changes(form: numbers.NumberFormat, texts: list[str]) -> list[str]:
    notes = []
    if form.decimal == "," and any("," in text for text in texts):
        notes.append("commas were read as decimal marks")
    if form.unit == "%":
        notes.append("percentages were divided by 100")
    elif form.unit:
        notes.append("the currency or unit beside the numbers was dropped")
    return notes or ["numbers with thousands separators or unusual signs were read as plain ones"]


def _are_padded_codes(texts: list[str]) -> bool:
    return any(map(_LEADING_ZERO.fullmatch, texts)) and not any(
        "." in text or "," in text for text in texts
    )


def _is_mostly_numeric(column: TextColumn, figures: list[str], strays: list[str]) -> bool:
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


def _refuse_two_readings(column: TextColumn) -> None:
    typed = [text for text in column.values if text not in column.cells.stored]
    marked = [text for text in typed if "." in text or "," in text]
    # Decimals written to three places would leave no number without its mark.
    is_settled = len(marked) < len(column.values) or not any("," in text for text in marked)
    if marked and not (column.grid.usual_decimal and is_settled):
        complaint = 'where the mark may set off decimals or thousands. Set `decimal` to "." or ",".'
        raise column.refusal(marked[0], complaint, "decimal")
