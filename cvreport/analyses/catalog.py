"""Every analysis, in the order of the report."""

from typing import Any

from cvreport.analyses import (
    bias_variance,
    bootstrap,
    calibration,
    comparison,
    decision,
    errors,
    folds,
    horizons,
    importance,
    last_value,
    ranges,
    segments,
    sites,
    strategies,
    top_rows,
    tuning,
    unseen,
)
from cvreport.analyses.analysis import Analysis
from cvreport.errors import Problems
from cvreport.evaluation import Evaluation, ExtraSplits

ANALYSES: list[Analysis[Any]] = [
    unseen.ANALYSIS,
    last_value.ANALYSIS,
    horizons.ANALYSIS,
    decision.ANALYSIS,
    segments.ANALYSIS,
    sites.ANALYSIS,
    ranges.ANALYSIS,
    importance.ANALYSIS,
    strategies.ANALYSIS,
    folds.ANALYSIS,
    bias_variance.ANALYSIS,
    comparison.ANALYSIS,
    bootstrap.ANALYSIS,
    tuning.ANALYSIS,
    errors.ANALYSIS,
    calibration.ANALYSIS,
    top_rows.ANALYSIS,
]


def check_requests(design: Evaluation) -> None:
    problems = Problems()
    for check in filter(None, (each.check_request for each in ANALYSES)):
        with problems.gather():
            check(design)
    problems.raise_any()


def extra_splits(design: Evaluation) -> dict[str, ExtraSplits]:
    wanted = (each.extra_splits(design) for each in ANALYSES if each.extra_splits)
    return {key: splits for each in wanted for key, splits in each.items()}
