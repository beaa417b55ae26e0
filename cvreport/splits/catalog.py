"""Every strategy that a spec can name."""

from cvreport.splits import bootstrap, exhaustive, folds, forward, given, shuffled
from cvreport.splits.strategy import Strategy

_LISTED: tuple[type[Strategy], ...] = (
    forward.BlockedTimeSeries,
    bootstrap.Bootstrap,
    folds.GroupKFold,
    shuffled.Holdout,
    folds.KFold,
    exhaustive.LeaveOneGroupOut,
    exhaustive.LeaveOneOut,
    exhaustive.LeavePOut,
    given.Predefined,
    shuffled.ShuffleSplit,
    folds.SpatialKFold,
    folds.StratifiedKFold,
    forward.TimeSeriesSplit,
)
STRATEGIES = {each.model_fields["type"].default: each for each in _LISTED}
