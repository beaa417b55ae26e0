"""The strategies in `results.json`."""

import math

from cvreport.records import Real, Record
from cvreport.splits.structures import Leak
from cvreport.stats.comparisons import Difference


class StrategyResult(Record):
    name: str
    type: str
    added: bool
    """Not listed in the spec."""
    leaks: list[Leak]
    """What its splits ignore."""
    train_rows: Real
    """The mean over splits."""
    tested_rows: int = 0
    """In any split."""
    pessimism: Difference | None
    """What training on part of the rows costs. Null without diagnostics."""
    optimism: Real
    """Null unless it leaks."""
    interval_width: Real = math.nan
    seed_movement: Real
    """A standard deviation. Null without repeats."""


class Strategies(Record):
    strategies: list[StrategyResult]
    """Bias and variance of each strategy, for the best fitted model and the verdict's metric."""
