"""Deciding whether each column holds numbers, dates or categories."""

from cvreport.errors import Problems, Refused
from cvreport.table.options import DatasetOptions
from cvreport.table.reading.as_categories import category_rule
from cvreport.table.reading.as_dates import date_rule, given_format
from cvreport.table.reading.as_numbers import number_rule
from cvreport.table.reading.cells import Cells, Grid, RawColumn
from cvreport.table.reading.dates import DateFormat
from cvreport.table.reading.evidence import TextColumn
from cvreport.table.reading.labels import are_booleans
from cvreport.table.reading.rules import ColumnRule, DateRule, Missing, NumberRule
from cvreport.table.reading.uses import Uses


def choose_rules(
    columns: dict[str, RawColumn],
    grid: Grid,
    uses: Uses,
    options: DatasetOptions,
    problems: Problems,
) -> tuple[dict[str, ColumnRule], dict[str, list[str]]]:
    """Each column's rule, and the notes on it."""
    missing, date_format = Missing.of(options.missing), given_format(options.date_format)
    categorical = uses.categorical | grid.categorical
    texts = {
        name: TextColumn(
            name, cells, uses.roles.get(name, "feature"), name in categorical, missing, grid
        )
        for name, cells in columns.items()
        if isinstance(cells, Cells)
    }
    proofs = (text.decimal for text in texts.values() if not text.is_categorical)
    marks = grid.decimals | set(filter(None, proofs))
    decimal = min(marks) if len(marks) == 1 else None
    rules: dict[str, ColumnRule] = {}
    for name, column in columns.items():
        if not isinstance(column, Cells):
            rules[name] = (DateRule if column.dtype.kind == "M" else NumberRule)(missing)
            continue
        try:
            rules[name] = _choose(texts[name], date_format, options.decimal, decimal)
        except Refused as refused:
            rules[name] = category_rule(texts[name])
            problems.found += refused.problems if name in uses.used else ()
    return rules, {name: text.notes for name, text in texts.items()}


def _choose(
    column: TextColumn, date_format: DateFormat | None, decimal: str | None, proven: str | None
) -> ColumnRule:
    if column.role == "time":
        rule = date_rule(column, date_format) or number_rule(column, decimal, proven)
        if rule or not column.values:
            return rule or NumberRule(column.missing)
        complaint = "which is neither a date nor a number. Set `date_format`, or another `time`."
        raise column.refusal(column.values[0], complaint, "time")
    if column.is_categorical or column.role == "group" or are_booleans(column.values):
        return category_rule(column)
    if not column.values and len(column.counts) < 2:
        return NumberRule(column.missing)  # nothing but one marker: an empty column
    dated = date_rule(column, date_format) if column.role == "feature" else None
    return dated or number_rule(column, decimal, proven) or category_rule(column)
