"""What the strategies that ignore groups or time do to the score."""

import math

from cvreport.blocks.digits import Digits
from cvreport.checks.finding import Answer, Check, Finding
from cvreport.splits.structures import Leak
from cvreport.stats.scores import Scores
from cvreport.words import code


def _leak(scores: Scores, leak: Leak, column: str | None, what: str) -> list[Finding]:
    quoted, found = scores.quoted, []
    for resampling in (resampling for resampling in scores.resamplings if leak in resampling.leaks):
        seen = f"{code(resampling.name)} {what}."
        gains = {
            s.model: gain
            for s in scores.ranked_fitted
            if not math.isnan(gain := scores.optimism(s.model, resampling))
        }
        if gains:
            model = max(gains, key=gains.__getitem__)
            theirs, leak_free = (
                scores.of(model, each)[scores.headline] for each in (resampling, quoted)
            )
            digits = Digits.suiting(leak_free).finer
            seen += (
                f" It gives {code(model)} {scores.headline.label} {digits(theirs.value)}"
                f", against {digits(leak_free.value)} under {code(quoted.name)}"
                f"{'.' if gains[model] > 0 else ', so here it flatters no model.'}"
            )
        remedy = "Nothing needs doing: the quoted score does not come from it."
        found.append(Finding("warning", seen, remedy, (column,) if column else (), "avoided"))
    return found


def _group_leak(scores: Scores) -> Answer:
    if (group := scores.table.group) is None or not scores.saw_training:
        return None
    return _leak(scores, "group", group, f"puts the same {code(group)} in training and test")


def _time_leak(scores: Scores) -> Answer:
    table = scores.table
    what = "trains on rows that are later than its test rows"
    return (
        _leak(scores, "time", table.time, what) if table.ordered and scores.saw_training else None
    )


LEAK_CHECKS = (
    Check("group-leak", "No strategy leaks across groups", _group_leak),
    Check("time-leak", "Every strategy trains on the past", _time_leak),
)
