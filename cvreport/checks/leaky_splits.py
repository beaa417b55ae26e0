"""What the strategies that ignore groups or time do to the score."""

import math

from cvreport.blocks.estimates import digits_of
from cvreport.checks.finding import Answer, Check, Finding, accept_line
from cvreport.splits.structures import Leak
from cvreport.stats.scores import Scores
from cvreport.words import code


def _leak(scores: Scores, leak: Leak, column: str | None, what: str) -> list[Finding]:
    quoted, found = scores.quoted, []
    columns = (column,) if column else ()
    for resampling in (resampling for resampling in scores.resamplings if leak in resampling.leaks):
        seen, flatters = f"{code(resampling.name)} {what}.", False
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
            flatters = gains[model] > 0 and theirs.lies_apart_from(leak_free)
            digits = digits_of(scores)
            seen += (
                f" It gives {code(model)} {scores.headline.label} {digits(theirs.value)}, "
                f"against {digits(leak_free.value)} under {code(quoted.name)}"
                f"{'.' if gains[model] > 0 else ', so here it flatters no model.'}"
            )
        remedy = "The quoted score does not come from it."
        if flatters:
            remedy = "Do not pass that score on, and correct it with anyone who has been told it."
        found.append(Finding("warning" if flatters else "info", seen, remedy, columns, "avoided"))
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


def _place_leak(scores: Scores) -> Answer:
    if not scores.ranked_fitted or not any("place" in each.leaks for each in scores.resamplings):
        return None
    seen = "The quoted score is for a new area, since `coordinates` are declared."
    remedy = f"To quote it for places between these, add {accept_line('hidden-place')}."
    return [Finding("info", seen, remedy, scores.table.coordinates)]


LEAK_CHECKS = (
    Check(
        "place-leak",
        "Every strategy tests on a new area",
        _place_leak,
        cannot_see="Likeness that reaches further than the buffer",
    ),
    Check(
        "group-leak",
        "No strategy leaks across groups",
        _group_leak,
        cannot_see="Groups that are not declared",
    ),
    Check(
        "time-leak",
        "Every strategy trains on the past",
        _time_leak,
        cannot_see="A feature that holds later values",
    ),
)
