"""Columns that give a forecast's target away."""

from dataclasses import replace

from cvreport.checks.finding import Answer, Check, Finding, dataset_lines, question
from cvreport.checks.probe import Probe
from cvreport.checks.shifted import Past, holder
from cvreport.checks.target_leak import TARGET_LEAK
from cvreport.words import code, count

_ASKED = "Is it only known afterwards?"


def _run(probe: Probe) -> Answer:
    """A known column meets its own row's target. Any other leaks only if it holds a later one."""
    table = probe.table
    assert table.forecast and table.series is not None
    if not probe.features:
        return None
    known = tuple(name for name in probe.features if name in table.forecast.known)
    answer = TARGET_LEAK.run(replace(probe, features=known)) if known else []
    if isinstance(answer, list):  # as lags they are harmless
        if_so = "remove it from `known`"
        answer = [
            replace(each, remedy=question(_ASKED, if_so, "target-leak", *each.columns))
            for each in answer
        ]
    name, steps = holder(probe, Past(table, table.series), -1)
    if not name:
        return answer
    seen = f"{code(name)} holds the {code(table.target)} of {count(steps, 'step')} later."
    fix = {"exclude": [name]}
    remedy = question(_ASKED, f"add {dataset_lines(fix)}", "target-leak", name)
    found = Finding("critical", seen, remedy, (name,), "flatters", fix)
    return [found, *(answer if isinstance(answer, list) else [])]


FORECAST_LEAK = Check(
    "target-leak",
    "No column that was tried gives a later target away",
    _run,
    cannot_see="A column listed as known that is not known in advance",
)
