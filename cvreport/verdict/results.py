"""The content of `results.json`. Its schema and its reader follow from these records."""

import math
from typing import TYPE_CHECKING, Any, Literal

from pydantic import create_model

from cvreport.analyses.catalog import ANALYSES
from cvreport.checks.finding import Level, Retest
from cvreport.data.options import Task
from cvreport.records import Real, Record
from cvreport.stats.comparisons import Difference
from cvreport.verdict.gates import Gate
from cvreport.verdict.verification import Verification


class Dataset(Record):
    """The table after reading."""

    rows: int
    task: Task
    target: str
    positive: str | None
    """Null unless there are two classes."""
    classes: list[str]
    """Empty for regression."""
    features: list[str]
    """The default features."""
    notes: list[str]
    """All that was done to the data."""
    hash: str
    """Of the values read, not of the file's bytes."""
    columns: dict[str, str] = {}
    """A short hash of each."""
    class_rows: list[int] = []
    median: Real = math.nan
    """Of a numeric target."""
    groups: int | None = None


class Interval(Record):
    estimate: Real
    """Null where `reason` says why."""
    low: Real
    """The approximate 95% interval."""
    high: Real
    caveat: str | None
    """Why the interval was widened on its bad side, if it was."""
    reason: str | None
    """Why a value beside it is null."""


class NewRows(Record):
    """The range for one test on new rows. Null without an interval."""

    rows: int
    low: Real = math.nan
    high: Real = math.nan


class Quote(Interval):
    """The number to quote."""

    quotable: bool
    model: str | None
    strategy: str
    metric: str
    tied_with: list[str]
    """Models that cannot be told apart from this one."""
    selection_optimism: Real
    """Already taken off the estimate, for having been picked from a tie."""
    baseline: Real
    """What guessing scores, or in a forecast the better naive one."""
    new_rows: NewRows
    units: int | None = None
    """The rows, groups, areas or periods behind the interval."""
    splits_hash: str
    """Equal where two runs can be paired."""
    jackknife: list[Real] | None
    """The score without each unit, for a later paired comparison."""


class FindingResult(Record):
    code: str
    level: Level
    columns: list[str]
    message: str
    accepted: bool
    retest: Retest | None = None


class CheckResult(Record):
    code: str
    passed: bool
    not_run: str | None
    """Why it could not run."""


class ModelChange(Record):
    """A model's score in both runs, under each one's quoted strategy."""

    model: str
    earlier: Real
    now: Real
    gain: Difference | None
    """Null unless both runs have a score for it."""
    changes: list[str]
    """To its features and parameters."""


class Against(Record):
    dropped: bool
    """By more than the noise."""
    message: str
    metric: str | None = None
    gain: Difference | None = None
    """Of the best model over the earlier best."""
    changes: list[str] = []
    """To the data, the splits and the libraries."""
    models: list[ModelChange] = []


class ModelRecord(Record):
    """What a later run needs to compare a model with itself."""

    name: str
    features: list[str]
    parameters: dict[str, str]
    """Its type and all that was set, by path."""
    jackknife: list[Real] | None
    """Of the verdict's metric."""


class MetricResult(Interval):
    pooled: Real
    """Over all held-out predictions."""
    train: Real
    """The mean score on training rows."""
    gap: Real = math.nan
    """How much better that is than the estimate."""
    fold_mean: Real
    fold_sd: Real
    fold_min: Real
    fold_max: Real
    folds_scored: int
    """Splits on which the metric is defined."""


class Choice(Record):
    params: dict[str, Any]
    inner_score: Real


class ModelResult(Record):
    model: str
    strategy: str
    splits: int
    failed: int
    """Splits whose fit failed."""
    exact_splits: int
    """Splits solved by a shortcut."""
    metrics: dict[str, MetricResult]
    tuning: list[Choice] = []
    """For a tuned model, what each split chose."""


class Run(Record):
    """The only part that differs between two runs on the same inputs."""

    date: str
    seconds: Real
    fits: int = 0
    cached_fits: int = 0
    fit_seconds: dict[str, Real] = {}
    """By model, over all cores, without the fits from the cache."""


class _Core(Record):
    format_version: Literal[1]
    generator: Literal["cvreport"]
    title: str
    dataset: Dataset
    verdict: Quote
    findings: list[FindingResult]
    """Worst first."""
    checks: list[CheckResult]
    """Every check that applies."""
    gates: list[Gate]
    against: Against | None
    """Null without --against."""
    models: list[ModelRecord] = []
    results: list[ModelResult]
    """One for each model and strategy."""
    verify: Verification | None = None
    """Null unless `cvreport verify` wrote the file."""
    versions: dict[str, str]
    run: Run


if TYPE_CHECKING:

    class _Measurements(Record): ...

else:
    _records = dict.fromkeys(each.record for each in reversed(ANALYSES))
    _Measurements = create_model("_Measurements", __base__=tuple(_records))


class Results(_Measurements, _Core):
    """Later releases may add keys without changing the format version."""
