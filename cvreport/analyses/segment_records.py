"""Segments in `results.json`."""

from cvreport.records import Real, Record
from cvreport.stats.estimates import Range


class Weak(Record):
    """The measure in which a segment is clearly worse."""

    metric: str
    label: str
    inside: Real
    elsewhere: Real
    """The mean of the column's other segments."""


class Segment(Range):
    """In the verdict's metric, over the held-out predictions that fall in it."""

    model: str
    column: str
    value: str
    rows: int
    named: bool
    """False for the one that a search found."""
    weak: bool
    weakness: Weak | None
    baseline: Real
    rest: Range
    """All other rows together."""
    metrics: dict[str, Range]
    positives: int | None
    found: Real
    """The share of its positive rows that the model flags, by the decision if there is one."""


class Segments(Record):
    segments: list[Segment] = []
    unsegmented_rows: dict[str, int] = {}
    """By column, those in levels that are too small to show."""
