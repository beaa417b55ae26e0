"""Every strategy that a spec can name."""

from cvreport.splits.exhaustive import LeaveOneGroupOut, LeaveOneOut, LeavePOut
from cvreport.splits.folds import GroupKFold, KFold, StratifiedKFold
from cvreport.splits.forward import BlockedTimeSeries, TimeSeriesSplit
from cvreport.splits.given import Predefined
from cvreport.splits.shuffled import Holdout, ShuffleSplit
from cvreport.splits.strategy import Strategy

STRATEGIES: dict[str, type[Strategy]] = {
    strategy.model_fields["type"].default: strategy
    for strategy in (
        Holdout,
        KFold,
        StratifiedKFold,
        LeaveOneOut,
        LeavePOut,
        ShuffleSplit,
        GroupKFold,
        LeaveOneGroupOut,
        TimeSeriesSplit,
        BlockedTimeSeries,
        Predefined,
    )
}
