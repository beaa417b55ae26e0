"""What `verify` adds to `results.json`."""

import math
from typing import Literal

from pydantic import Field

from cvreport.records import Real, Record
from cvreport.stats.comparisons import Difference
from cvreport.stats.estimates import Range

Step = Literal["nothing", "mend the file", "recalibrate", "retrain", "collect more rows"]


class Cause(Record):
    kind: Literal["broken-input", "inputs-shifted", "relation-changed", "overlap"]
    columns: list[str]
    message: str


class Promise(Record):
    """One figure, beside the range that was promised for so many rows."""

    what: str
    column: str | None = None
    """With `value`, the segment."""
    value: str | None = None
    rows: int
    held: bool | None
    promised: Range
    observed: Range


class MovedColumn(Record):
    column: str
    distance: Real
    """The share of rows that would have to change band or level to look as in training."""
    weight: Real
    """The share of the predictions' variance that it carries."""


class Shift(Record):
    """How much worse the score is, and from what."""

    metric: str
    """The headline, unless that is a scorer."""
    total: Difference
    inputs: Difference
    relation: Difference
    steps: list[Real]
    """The score of the old rows, the old and the new reweighted to shared inputs, and the new."""


class Verification(Record):
    held: bool | None = None
    """Null without outcomes, or without a range to hold them to."""
    promised: Range
    """The ends are those of one test on `rows` rows."""
    observed: Range = Field(default_factory=lambda: Range(estimate=math.nan))
    reason: str | None
    """Why there is no score."""
    causes: list[Cause]
    """What is broken, and why the score fell if it did."""
    model: str
    metric: str
    rows: int
    """That were scored, or without outcomes checked."""
    mended: Real = math.nan
    """The score once the columns that can be mended are."""
    promises: list[Promise] = []
    """The decision's figures, and each named segment's."""
    moved: list[MovedColumn]
    shift: Shift | None = None
    cautions: list[str]
    """What may be a fault, or kept a check from running."""
    notes: list[str]
    next_step: Step
