"""From a score and its jackknife to an approximate 95% interval."""

import math
from dataclasses import dataclass

from cvreport.arrays import Floats
from cvreport.metrics.metric import Metric

# Folds share training rows, so they vary together in a way that the jackknife cannot see.
# These factors on its variance were chosen by simulation.
_DEPENDENCE = {"row": 1.25, "group": 1.6, "area": 2.0, "period": 2.0}
_MOST_DEPENDENCE = 2.0
_MOST_CORRELATION = 0.5  # of neighbouring periods; twenty measure it too roughly to trust more
_LASTING = 4  # periods, over which that correlation has its full effect


def t_quantile(df: float, share: float) -> float:
    from scipy.special import stdtrit  # not when a spec is read

    return float(stdtrit(df, share))


def dependence(unit: str, lost_skill: float) -> float:
    """Folds depend on each other most when a model's training skill does not carry to new rows."""
    least = _DEPENDENCE[unit]
    return least + (_MOST_DEPENDENCE - least) * min(max(lost_skill, 0), 1)


def persistence(series: Floats, most: float = _MOST_CORRELATION) -> float:
    """The factor on a mean's variance when neighbours are alike, as in an AR(1) process."""
    centred = series - series.mean()
    alike = centred[1:] @ centred[:-1] / max(centred @ centred, 1e-300)
    correlation = min(max(float(alike), 0), most)
    return (1 + correlation) / (1 - correlation)


@dataclass(frozen=True)
class Jackknife:
    """How a score moves when each unit is left out in turn."""

    replicates: Floats
    effective_n: float = math.inf  # the rows that bear on the score
    inflation: float = 1.0
    in_time: bool = False  # the units are periods, in order
    perfect: float = math.nan  # of a loss or R² over periods or areas, where ratios count
    shifts: tuple[float, ...] = ()  # from the score to others that the future may resemble more
    stretch: float = 1.0  # of the bad side
    unseen: float = 0.0  # a loss that the sample may lack altogether

    @property
    def persistence(self) -> float:
        return persistence(self.replicates) if self.in_time else 1.0

    @property
    def variance(self) -> float:
        return self.persistence * float((len(self.replicates) - 1) * self.replicates.var())

    @property
    def df(self) -> float:
        """Degrees of freedom: fewer than the units when a few of them carry the variance."""
        clusters, squares = len(self.replicates), (self.replicates - self.replicates.mean()) ** 2
        if self.in_time or not squares.any():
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
    if luck:  # a test that spans few periods has no room for a long run of like ones
        spanned = min(1, len(jackknife.replicates) / luck / _LASTING)
        luck *= spanned + (1 - spanned) / jackknife.persistence
    usual = jackknife.inflation + luck
    cautious = max(usual, jackknife.inflation * jackknife.stretch**2)
    lows, highs = (
        [
            _around(metric, value, shift, jackknife, inflation)[side]
            for shift in (0, *jackknife.shifts)
        ]
        for side, inflation in enumerate((usual, cautious)[:: -metric.sign])
    )
    return min(lows), max(highs) + jackknife.unseen * math.sqrt(1 + luck)


def _around(
    metric: Metric, score: float, shift: float, jackknife: Jackknife, inflation: float
) -> tuple[float, float]:
    variance, most_rows = inflation * jackknife.variance, jackknife.effective_n / inflation
    value = score + shift
    if metric.scale == "share":
        return _wilson(value, variance, most_rows, jackknife.quantile(bounded=True))
    if metric.scale == "correlation":
        low, high = _wilson(
            (value + 1) / 2, variance / 4, most_rows, jackknife.quantile(bounded=True)
        )
        return 2 * low - 1, 2 * high - 1
    if jackknife.in_time and (loss := abs(score - jackknife.perfect)) > 0:
        variance = loss**2 * math.log1p(variance / loss**2)  # that of a log-normal's logarithm
    half_width = jackknife.quantile() * math.sqrt(variance)
    if metric.scale == "loss":
        return _around_loss(value, half_width / max(score, 1e-300))
    if metric.scale == "r2":
        low, high = _around_loss(1 - value, half_width / max(1 - score, 1e-300))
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


def _around_loss(loss: float, relative_half_width: float) -> tuple[float, float]:
    factor = math.exp(min(relative_half_width, 20))
    return max(loss, 0) / factor, max(loss, 0) * factor
