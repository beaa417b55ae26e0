"""Is the quoted model ready to be trained on all the data?"""

import math
from dataclasses import dataclass

from cvreport.findings.digits import Digits
from cvreport.findings.verdict import Verdict
from cvreport.spec.schema import Bound
from cvreport.stats.comparisons import Difference
from cvreport.stats.estimates import Estimate
from cvreport.stats.study import Study


@dataclass(frozen=True)
class Gate:
    name: str
    rule: str
    passed: bool
    measured: str


def judge_gates(study: Study, verdict: Verdict) -> list[Gate]:
    gates = study.plan.spec.gates
    labels = {metric.name: metric.label for metric in study.plan.metrics}
    rules = {name: f"{labels[name]} {_words(bound)}" for name, bound in gates.metrics.items()}
    if gates.beats_baseline:
        rules["beats_baseline"] = "clearly better than guessing"
    if gates.train_test_gap:
        rules["train_test_gap"] = f"train-test gap {_words(gates.train_test_gap)}"
    return [Gate(name, rule, *_judge(name, study, verdict)) for name, rule in rules.items()]


def _judge(name: str, study: Study, verdict: Verdict) -> tuple[bool, str]:
    if verdict.model is None or verdict.estimate is None:
        return False, "no score can be quoted"
    gates, best = study.plan.spec.gates, study.scores[verdict.model, study.plan.quoted.name]
    if name in gates.metrics:
        estimate = verdict.estimate if name == study.headline.name else best.estimates[name]
        return _cautiously(estimate, gates.metrics[name])
    digits, label = Digits.suiting(verdict.estimate).of_gaps, study.headline.label
    if name == "beats_baseline":
        skill = study.skills.get(best.model, Difference(0.0))
        span = "no interval" if math.isnan(skill.reach) else digits.span(skill.low, skill.high)
        return skill.is_win, f"its lead in {label} is {digits(skill.value)} ({span})"
    assert gates.train_test_gap
    gap = best[study.headline].gap
    shown = _showing_the_side(gap, gates.train_test_gap, digits)
    return _within(gap, gap, gates.train_test_gap), f"the gap in {label} is {shown}"


def _cautiously(estimate: Estimate, bound: Bound) -> tuple[bool, str]:
    if estimate.spread is None:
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
    if estimate.doubt:
        return (
            False,
            f"{measured}, or worse: that range may not hold, as {estimate.doubt.because}",
        )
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
