"""The splits that a report shows, as `results.json` has them. `folds.csv` has every split."""

from cvreport.records import Real, Record


class SplitRow(Record):
    test_rows: Real
    train_rows: Real
    class_shares: dict[str, Real]
    """Among the test rows."""
    test: dict[str, Real]
    """The verdict's metric, by model."""
    train: dict[str, Real]
    tested_from: str | None = None
    """In time."""


class Periods(Record):
    starts: list[str]
    scores: dict[str, list[Real]]
    """The verdict's metric, by model."""


class StrategySplits(Record):
    strategy: str
    fits: int
    exact_solutions: int
    shown: dict[int, SplitRow]
    """By number, from 1."""
    summary: dict[str, SplitRow]
    """The `min`, `mean` and `max` over all splits, if there are several."""
    periods: Periods | None
    """Those that the intervals use."""


class ShownSplits(Record):
    splits: list[StrategySplits] = []
