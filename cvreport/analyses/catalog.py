"""Every analysis, in the order of the report."""

from typing import Any

from cvreport.analyses import (
    bias_variance,
    calibration,
    comparison,
    errors,
    folds,
    strategies,
    tuning,
    unseen,
)
from cvreport.analyses.analysis import Analysis
from cvreport.evaluation import Evaluation
from cvreport.splits.splits import Splits

ANALYSES: list[Analysis[Any]] = [
    unseen.ANALYSIS,
    strategies.ANALYSIS,
    comparison.ANALYSIS,
    bias_variance.ANALYSIS,
    tuning.ANALYSIS,
    errors.ANALYSIS,
    calibration.ANALYSIS,
    folds.ANALYSIS,
]


def extra_splits(design: Evaluation) -> dict[str, Splits]:
    wanted = (each.extra_splits(design) for each in ANALYSES if each.extra_splits)
    return {key: splits for each in wanted for key, splits in each.items()}
