"""Whether the best model beats repeating the last known value."""

from cvreport.analyses.analysis import Analysis
from cvreport.blocks.blocks import Block, Paragraph
from cvreport.blocks.estimates import capital, digits_of
from cvreport.checks.finding import Answer, Check, CouldNotCheck, Finding
from cvreport.checks.rivals import against_rival, rival_of
from cvreport.records import Record
from cvreport.stats.comparisons import Difference, difference
from cvreport.stats.estimates import Range
from cvreport.stats.scores import Scores
from cvreport.words import code


class LastValue(Range):
    """The verdict's metric for repeating the last known value, on the tested rows that have one."""

    model: str
    lead: Difference
    """Of that model over it."""
    available: bool
    """Whether the model plainly had that value."""
    column: str | None
    """The feature that holds it."""


class LastValues(Record):
    last_value: LastValue | None = None
    """For a numeric target in time. A forecast has `naive` instead."""


def _measure(scores: Scores) -> LastValues:
    if (
        scores.table.forecast
        or not scores.best
        or not (rival := rival_of(scores, scores.best.model))
    ):
        return LastValues()
    found = LastValue(
        model=scores.best.model,
        lead=rival.lead,
        available=rival.is_available,
        column=rival.column,
        **vars(Range.of(rival.estimate)),
    )
    return LastValues(last_value=found)


def _summary(scores: Scores, measured: LastValues) -> list[Block]:
    rival = rival_of(scores, measured.last_value.model) if measured.last_value else None
    if not rival or (rival.is_unbeaten and rival.is_available):  # then the headline says it
        return []
    text = f"{capital(rival.does)} scores {digits_of(scores)(rival.estimate.value)}"
    if rival.is_unbeaten:
        return [
            Paragraph(
                f"{text}, where it is known. The model is "
                f"{'worse' if rival.lead.clear else 'not clearly better'} than that."
            )
        ]
    return [Paragraph(text + (", and the model is clearly better." if rival.lead.is_win else "."))]


def _check(scores: Scores) -> Answer:
    if not scores.quoted.forward or scores.table.classes:
        return None
    if not (best := scores.best):
        return CouldNotCheck("no model has a score")
    if scores.table.forecast:
        return _in_a_forecast(scores, best.model)
    if not (rival := rival_of(scores, best.model)):
        return CouldNotCheck("most tested rows have no earlier value")
    if not rival.is_unbeaten:
        return [] if rival.lead.has_interval else CouldNotCheck(rival.own.reason)
    seen, columns = (
        against_rival(scores, best.model, rival),
        (rival.column,) if rival.column else (),
    )
    if rival.is_available:
        seen += f" The model has that value{f', in {code(rival.column)}' if rival.column else ''}."
        remedy = "Repeat that value instead, or find features that tell how it will change."
        return [Finding("warning", seen, remedy, columns, "unskilled")]
    remedy = "If that value will be known when predicting, add it as a feature, or use `forecast`."
    return [Finding("info" if rival.lead.estimate > 0 else "warning", seen, remedy)]


def _in_a_forecast(scores: Scores, model: str) -> Answer:
    """`no-skill` judges the better naive forecast, so this only adds a note."""
    naive = next(each.name for each in scores.all_models if each.guess == "naive")
    own, theirs = (scores.of(name)[scores.headline] for name in (model, naive))
    if (lead := difference(own, theirs)).is_win or model == naive:
        return [] if lead.is_win else None
    if not lead.has_interval and lead.estimate > 0:
        return CouldNotCheck(own.reason)
    score = f"{scores.headline.label} {digits_of(scores)(theirs.value)}"
    return [
        Finding(
            "info",
            f"{code(naive)} scores {score} with no model, and {code(model)} is not clearly better"
            + (": its lead varies too much from period to period." if lead.estimate > 0 else "."),
        )
    ]


ANALYSIS = Analysis(
    record=LastValues,
    measure=_measure,
    summary=_summary,
    checks=[
        Check(
            "no-better-than-last",
            "The best model beats the last known value",
            _check,
            cannot_see="Other simple rules, such as a moving average",
        )
    ],
)
