"""What the strategies that ignore groups or time do to the score."""

import math

from cvreport.audit.finding import Answer, Check, Finding
from cvreport.findings.digits import Digits
from cvreport.plan.schemes import Leak
from cvreport.stats.study import Study
from cvreport.words import code


def _leak(study: Study, leak: Leak, column: str | None, what: str) -> list[Finding]:
    quoted, found = study.plan.quoted, []
    for scheme in (scheme for scheme in study.plan.schemes if leak in scheme.leaks):
        seen = f"{code(scheme.name)} {what}."
        gains = {
            s.model: gain for s in study.ranked if not math.isnan(gain := study.optimism(scheme, s))
        }
        if gains:
            model = max(gains, key=gains.__getitem__)
            theirs, honest = (
                study.scores[model, each.name][study.headline] for each in (scheme, quoted)
            )
            digits = Digits.suiting(honest).finer
            seen += (
                f" It gives {code(model)} {study.headline.label} {digits(theirs.value)}"
                f", against {digits(honest.value)} under {code(quoted.name)}"
                f"{'.' if gains[model] > 0 else ', so here it flatters no model.'}"
            )
        remedy = "Nothing needs doing: the quoted score does not come from it."
        found.append(Finding("warning", seen, remedy, (column,) if column else ()))
    return found


def _group_leak(study: Study) -> Answer:
    if (group := study.plan.table.group) is None:
        return None
    return _leak(study, "group", group, f"puts the same {code(group)} in training and test")


def _time_leak(study: Study) -> Answer:
    table = study.plan.table
    what = "trains on rows that are later than its test rows"
    return _leak(study, "time", table.time, what) if table.ordered else None


LEAK_CHECKS = (
    Check("group-leak", "No strategy leaks across groups", _group_leak),
    Check("time-leak", "Every strategy trains on the past", _time_leak),
)
