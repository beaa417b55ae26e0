"""Which texts of a category column are one level, and which are no level at all."""

import re

from cvreport.table.reading import labels
from cvreport.table.reading.evidence import TextColumn
from cvreport.table.reading.rules import CategoryRule, Missing
from cvreport.words import count, names

_READ_AS_NAN = frozenset({"NA", "N/A", "n/a", "None"})  # by pd.read_csv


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
