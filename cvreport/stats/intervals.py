"""From a score and its jackknife to an approximate 95% interval."""

import math
from dataclasses import dataclass

from cvreport.arrays import Floats
from cvreport.metrics.metric import Metric

# Folds share training rows, so they vary together in a way that the jackknife cannot see.
# These factors on its variance were chosen by simulation.
_DEPENDENCE = {"row": 1.25, "group": 1.6, "area": 2.0, "period": 2.0}
_MOST_DEPENDENCE = 2.0


def t_quantile(df: float, share: float) -> float:
    from scipy.special import stdtrit  # not when a spec is read

    return float(stdtrit(df, share))


def dependence(unit: str, lost_skill: float) -> float:
    """Folds depend on each other most when a model's training skill does not carry to new rows."""
    least = _DEPENDENCE[unit]
    return least + (_MOST_DEPENDENCE - least) * min(max(lost_skill, 0), 1)


@dataclass(frozen=True)
class Jackknife:
    """How a score moves when each unit is left out in turn."""

    replicates: Floats
    effective_n: float = math.inf  # the rows that bear on the score
    inflation: float = 1.0
    least_variance: float = 0.0
    in_time: bool = False
    latest: float = math.nan  # the score of the last period, in time-ordered data

    @property
    def variance(self) -> float:
        return max(self.least_variance, float((len(self.replicates) - 1) * self.replicates.var()))

    @property
    def df(self) -> float:
        """Degrees of freedom: fewer than the units when a few of them carry the variance."""
        clusters, squares = len(self.replicates), (self.replicates - self.replicates.mean()) ** 2
        if not squares.any():
            return clusters - 1
        kurtosis = clusters * ((squares / squares.sum()) ** 2).sum()
        return float(min(clusters - 1, max(4, 2 * clusters / max(kurtosis - 1, 1e-9))))

    def quantile(self, bounded: bool = False) -> float:
        # A bounded score has no tail to miss, and its evidence already limits its interval.
        return t_quantile(len(self.replicates) - 1 if bounded else self.df, 0.975)


def interval(
    metric: Metric, value: float, jackknife: Jackknife, luck: float = 0
) -> tuple[float, float]:
    """`luck` is the variance of a later test's own draw, as a multiple of the jackknife's."""
    low, high = _around(metric, value, jackknife, jackknife.inflation + luck)
    if metric.sign * jackknife.latest < metric.sign * value:  # the future may resemble it most
        ends = _around(metric, jackknife.latest, jackknife, jackknife.inflation + luck)
        return min(low, ends[0]), max(high, ends[1])
    return low, high


def _around(
    metric: Metric, value: float, jackknife: Jackknife, inflation: float
) -> tuple[float, float]:
    variance, most_rows = inflation * jackknife.variance, jackknife.effective_n / inflation
    if metric.scale == "share":
        return _wilson(value, variance, most_rows, jackknife.quantile(bounded=True))
    if metric.scale == "correlation":
        low, high = _wilson(
            (value + 1) / 2, variance / 4, most_rows, jackknife.quantile(bounded=True)
        )
        return 2 * low - 1, 2 * high - 1
    half_width = jackknife.quantile() * math.sqrt(variance)
    if metric.scale == "loss":
        return _around_loss(value, half_width)
    if metric.scale == "r2":
        low, high = _around_loss(1 - value, half_width)
        return 1 - high, 1 - low
    return value - half_width, value + half_width


def _wilson(
    share: float, variance: float, most_rows: float, quantile: float
) -> tuple[float, float]:
    share = min(max(share, 0), 1)
    rows = (
        min(share * (1 - share) / variance, most_rows)
        if variance > 0 and 0 < share < 1
        else most_rows
    )
    pull = quantile**2 / rows
    centre = (share + pull / 2) / (1 + pull)
    half_width = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(share, centre - half_width)), min(1.0, max(share, centre + half_width))


def _around_loss(loss: float, half_width: float) -> tuple[float, float]:
    factor = math.exp(min(half_width / loss, 20)) if loss > 0 else 1.0
    return loss / factor, loss * factor
