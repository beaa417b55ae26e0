"""Bias and variance in `results.json`, and the two judgements that rest on them."""

import math
from typing import Literal

from pydantic import Field

from cvreport.records import Real, Record
from cvreport.stats.comparisons import Difference
from cvreport.stats.estimates import ModelScores
from cvreport.stats.scores import Scores

HIGH_VARIANCE = 0.3  # of the error
_OVERFIT_LOST_SKILL = 0.25
_WORTH_HAVING = 0.02  # of the error of guessing


class CurvePoint(Record):
    train_rows: Real
    score: Real


class Diagnosis(Record):
    model: str
    loss: Literal["MSE", "Brier score", "error rate"]
    """The loss that is split in two."""
    train_rows: Real
    variance: Real
    bias_and_noise: Real
    learning_curve: tuple[CurvePoint, CurvePoint]
    """At half and at full size, in the verdict's metric."""
    curve_points: list[CurvePoint] = []
    """Those two, and two more sizes. In time, each is a window of the latest rows."""
    test_rows: int = 0
    variance_share: Real = math.nan
    gain_from_doubling: Difference
    """What twice the training rows gave."""

    @property
    def total(self) -> float:
        return self.variance + self.bias_and_noise

    def pessimism(self, table_rows: int, train_rows: float) -> Difference:
        """How much better a model trained on all rows should be than one on `train_rows`."""
        return self.gain_from_doubling.scaled(math.log2(table_rows / train_rows))


class BiasVariance(Record):
    diagnostics: list[Diagnosis]
    """Bias and variance of each model. Empty without diagnostics."""
    not_measured: str = Field(default="", exclude=True)

    def of(self, model: str) -> Diagnosis | None:
        return next((each for each in self.diagnostics if each.model == model), None)


def overfits(scores: Scores, score: ModelScores, measured: BiasVariance) -> bool:
    """A wide train-test gap counts only with evidence that it costs something."""
    estimate = score[scores.headline]
    lost = estimate.lost_skill(scores.guess.value)
    if estimate.low <= estimate.train <= estimate.high or not lost > _OVERFIT_LOST_SKILL:
        return False
    has_no_skill = scores.skills[score.model].estimate <= 0
    if diagnosis := measured.of(score.model):
        return has_no_skill or diagnosis.variance_share > HIGH_VARIANCE
    is_behind = score.model in scores.leads and scores.leads[score.model].is_win
    return has_no_skill or (is_behind and lost > 2 * _OVERFIT_LOST_SKILL)


def effect_of_more_rows(scores: Scores, diagnosis: Diagnosis) -> int:
    """1 for a clear gain that is worth having, -1 for such a loss, and else 0."""
    gain = diagnosis.gain_from_doubling
    matters = gain.clear and scores.share_of_guess_error(abs(gain.estimate)) > _WORTH_HAVING
    return (1 if gain.estimate > 0 else -1) if matters else 0
