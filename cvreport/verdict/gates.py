"""Is the quoted model ready to be trained on all the data?"""

import math
from typing import Any

import numpy as np
from pydantic import ValidationInfo, model_validator

from cvreport.analyses.segments import estimate_in, named_parts, rows_left_out
from cvreport.blocks.digits import Digits
from cvreport.checks.rivals import Rival, rival_of
from cvreport.metrics.catalog import known_metric
from cvreport.options import Options, problems_at
from cvreport.records import Record
from cvreport.stats.comparisons import Difference
from cvreport.stats.estimates import Estimate
from cvreport.stats.scores import Scores
from cvreport.verdict.quote import Verdict
from cvreport.words import code, count


class Bound(Options):
    at_least: float | None = None
    """The lowest value that passes."""
    at_most: float | None = None
    """The highest value that passes."""

    @model_validator(mode="after")
    def _has_a_limit(self) -> "Bound":
        if self.at_least is None and self.at_most is None:
            raise ValueError("a gate needs `at_least` or `at_most`.")
        return self


class Gates(Options, extra="allow"):
    """Any metric's name is a key too, as in `roc_auc: {at_least: 0.85}`."""

    __pydantic_extra__: dict[str, Bound]

    beats_baseline: bool = False
    """The quoted model must be clearly better than the baseline, and than the last value if it
    plainly has that."""
    train_test_gap: Bound | None = None
    """Limits how much better the headline metric is on training rows."""

    every_segment: Bound | None = None
    """Limits the headline metric in each of the `segments`."""

    @property
    def metrics(self) -> dict[str, Bound]:
        return self.__pydantic_extra__

    @model_validator(mode="before")
    @classmethod
    def _names_are_metrics(cls, given: Any, info: ValidationInfo) -> Any:
        for name in (
            given.keys() - {*cls.model_fields, *(info.context or ())}
            if isinstance(given, dict)
            else ()
        ):
            try:
                known_metric(str(name), also=list(cls.model_fields))
            except ValueError as unknown:
                raise problems_at({(name,): str(unknown)}, "unknown_key") from None
        return given


class Gate(Record):
    name: str
    rule: str
    passed: bool
    measured: str


def judge_gates(gates: Gates, scores: Scores, verdict: Verdict) -> list[Gate]:
    labels = {metric.name: metric.label for metric in scores.metrics}
    rules = {name: f"{labels[name]} {_words(bound)}" for name, bound in gates.metrics.items()}
    if gates.beats_baseline:
        rival = _unbeaten_rival(scores, verdict)
        rules["beats_baseline"] = f"clearly better than {(rival or scores.baseline).does}"
    if gates.train_test_gap:
        rules["train_test_gap"] = f"train-test gap {_words(gates.train_test_gap)}"
    if gates.every_segment:
        rules["every_segment"] = (
            f"{scores.headline.label} {_words(gates.every_segment)} in every segment"
        )
    judged = ((name, *_judge(name, gates, scores, verdict)) for name in rules)
    return [Gate(name=n, rule=rules[n], passed=passed, measured=text) for n, passed, text in judged]


def _unbeaten_rival(scores: Scores, verdict: Verdict) -> Rival | None:
    rival = rival_of(scores, verdict.model) if verdict.model else None
    return rival if rival and rival.is_available and rival.is_unbeaten else None


def _judge(name: str, gates: Gates, scores: Scores, verdict: Verdict) -> tuple[bool, str]:
    if verdict.model is None or verdict.estimate is None:
        return False, "no score can be quoted"
    best = scores.of(verdict.model)
    if name in gates.metrics:
        estimate = verdict.estimate if name == scores.headline.name else best.estimates[name]
        return _cautiously(estimate, gates.metrics[name])
    if name == "every_segment" and gates.every_segment:
        return _in_every_segment(scores, best.model, gates.every_segment)
    digits, label = Digits.suiting(verdict.estimate).of_gaps, scores.headline.label
    if name == "beats_baseline":
        rival = _unbeaten_rival(scores, verdict)
        skill = rival.lead if rival else scores.skills.get(best.model, Difference(estimate=0))
        span = digits.span(skill.low, skill.high) if skill.has_interval else "no interval"
        return skill.is_win, f"its lead in {label} is {digits(skill.estimate)} ({span})"
    assert gates.train_test_gap
    gap = best[scores.headline].gap
    if math.isnan(gap):
        return False, "it has no score on training rows"
    shown = _showing_the_side(gap, gates.train_test_gap, digits)
    return _within(gap, gap, gates.train_test_gap), f"the gap in {label} is {shown}"


def _in_every_segment(scores: Scores, model: str, bound: Bound) -> tuple[bool, str]:
    metric, judged = scores.headline, []
    for part in named_parts(scores):
        estimate = estimate_in(scores, model, part.inside, metric)
        # One class has no ROC AUC, and rows of weight 0 have no score at all.
        counts = scores.of(model).labelled.weights[part.inside].any()
        if estimate.exists or (counts and part.column != scores.table.target):
            passed, measured = _cautiously(estimate, bound)
            end = np.nan_to_num(
                -estimate.high if bound.at_least is None else estimate.low, nan=-np.inf
            )
            judged.append(
                (passed, end, f"where {code(part.column)} is {code(part.value)}, {measured}")
            )
    passed, _, measured = min(judged, default=(False, 0, "no segment has a score"))
    failed = sum(not each[0] for each in judged)
    measured += f", and {failed - 1} more fall short" if failed > 1 else ""
    for name, rows in rows_left_out(scores).items():
        measured += f"; {count(rows, 'row')} in small levels of {code(name)} could not be judged"
    return passed, measured


def _cautiously(estimate: Estimate, bound: Bound) -> tuple[bool, str]:
    if estimate.jackknife is None:
        return False, f"there is no interval to judge: {estimate.reason}"
    digits = Digits.suiting(estimate)
    ends = [
        f"as {side} as {_showing_the_side(end, bound, digits)}"
        for side, end, limit in (
            ("low", estimate.low, bound.at_least),
            ("high", estimate.high, bound.at_most),
        )
        if limit is not None
    ]
    measured = f"it is {digits(estimate.value)}, and may be {' or '.join(ends)}"
    return _within(estimate.low, estimate.high, bound), measured


def _within(low: float, high: float, bound: Bound) -> bool:
    floor, ceiling = bound.at_least, bound.at_most
    return (floor is None or low >= floor) and (ceiling is None or high <= ceiling)


def _showing_the_side(value: float, bound: Bound, digits: Digits) -> str:
    """Enough digits that rounding does not put the value on the other side of the limit."""
    while digits.places < 8 and math.isfinite(value):
        rounded = round(value, digits.places)
        if _within(rounded, rounded, bound) == _within(value, value, bound):
            break
        digits = digits.finer
    return digits(value)


def _words(bound: Bound) -> str:
    limits = (("at least", bound.at_least), ("at most", bound.at_most))
    return " and ".join(f"{side} {limit:,.10g}" for side, limit in limits if limit is not None)
