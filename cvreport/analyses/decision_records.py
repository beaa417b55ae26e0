"""The decision in `results.json`."""

from cvreport.records import Real, Record
from cvreport.stats.comparisons import Difference
from cvreport.stats.estimates import Range


class Rival(Range):
    """A model's own rule, in what the decision is judged by."""

    model: str
    over_quoted: Difference | None


class Curves(Record):
    flagged: list[Real]
    """The top share of each test fold, at which the next three stand."""
    recall: list[Real]
    precision: list[Real]
    profit_per_row: list[Real]
    probability: list[Real]
    """From which to act, at which the net benefit stands."""
    net_benefit: list[Real]


class DecisionResult(Record):
    model: str
    positive: str
    """The class that is acted on."""
    threshold: Real
    """Of the final model, chosen from all held-out scores. Null to act on no row."""
    on_probability: bool
    """Otherwise the threshold is on the model's decision score."""
    fold_thresholds: list[Real]
    """Each chosen inside its training fold. Empty under a capacity."""
    prevalence: Real
    flagged: Range
    precision: Range
    recall: Range
    specificity: Range
    lift: Range
    profit_per_row: Range
    """Null without a cost and a benefit, as are the next two."""
    profit_acting_on_all: Range
    over_acting_on_all: Difference
    judged_by: str
    models: list[Rival]
    curves: Curves


class Decisions(Record):
    decision: DecisionResult | None = None
