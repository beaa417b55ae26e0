"""A verification as a report."""

import math
from collections.abc import Callable

from cvreport.blocks.blocks import (
    Block,
    Bullets,
    Callout,
    Cell,
    Figure,
    Grid,
    Paragraph,
    Report,
    Section,
    Tone,
    row,
)
from cvreport.blocks.charts.chart import GREY
from cvreport.blocks.charts.intervals import IntervalChart, Line
from cvreport.blocks.digits import Digits
from cvreport.blocks.estimates import axis_of, capital, colour_of, digits_of, range_cell
from cvreport.metrics.catalog import METRICS
from cvreport.report.junit import Case
from cvreport.shipping.inputs import MINDED
from cvreport.stats.scores import Scores
from cvreport.verdict.verification import Cause, Promise, Verification
from cvreport.verification.causes import minded_columns
from cvreport.verification.judging import shift_digits
from cvreport.verification.promises import has_held
from cvreport.words import code, count, listing, names, percent, unquoted

_MOST_TOLD, _MOST_MOVED = 3, 10
_FAR = 0.25  # of the error of guessing
_PER = 1000  # rows
_FAULTS = ("broken-input", "overlap")


def broken(found: Verification) -> list[Cause]:
    return [each for each in found.causes if each.kind in _FAULTS]


def did_it_hold(scores: Scores, found: Verification) -> Callout:
    digits, label, promised = digits_of(scores), scores.headline.label, found.promised
    quote = f"{code(found.model)} was quoted at {label} {digits(promised.estimate)}"
    if math.isnan(score := found.observed.estimate):
        text = f"{found.reason}, so only the inputs were checked."
        return Callout(
            "No score is claimed.",
            text,
            "bad" if broken(found) else "plain",
            (f"{quote}. A changed relation cannot be seen without a score.",),
        )
    while (
        digits.places < 6
        and found.held is False
        and digits(score) in map(digits, (promised.low, promised.high))
    ):
        digits = digits.finer
    result, test = f"{capital(label)} {digits(score)}", f"a test of {count(found.rows, 'row')}"
    if found.held is None:
        return Callout(
            "It cannot be judged.", f"{result} on {test}, but {quote} with no range.", "caution"
        )
    lines = [f"{quote}, and at {digits.span(promised.low, promised.high)} for such a test."]
    if short := [_title(each) for each in found.promises if each.held is False]:
        lines.append(
            f"{'But these' if found.held else 'These also'} fell short of their own range: "
            f"{listing(short, most=4)}."
        )
    if not found.held:
        return Callout(
            "The promise did not hold.",
            f"{result} is worse than the luck of {test} explains.",
            "bad",
            tuple(lines),
        )
    is_better = not promised.low <= score <= promised.high
    text = (
        f"{result} is {'better than promised for' if is_better else 'within the luck of'} {test}."
    )
    is_wide = scores.share_of_guess_error(scores.headline.sign * (promised.estimate - score)) > _FAR
    if is_wide:
        lines.append(
            "That is far from the quote, and the range is too wide to rule out a real drop."
        )
    tone: Tone = "caution" if short or is_wide or broken(found) or found.cautions else "good"
    return Callout("The promise held.", text, tone, tuple(lines))


def _title(promise: Promise) -> str:
    if promise.column is None:
        return f"the decision's {promise.what.partition('_')[0]}"
    return f"{code(promise.column)} at {code(promise.value)}"


def _is_it_broken(scores: Scores, found: Verification) -> Block:
    if found.cautions and not broken(found):
        first, *rest = found.cautions[:_MOST_TOLD]
        return Callout("Check this in the file.", first, "caution", tuple(rest))
    if not (faults := broken(found)):
        return Paragraph(
            "no column is lost, unreadable or far outside its training values."
            if scores.table.forecast
            else "no changed unit, renamed level, lost column or training row was found.",
            lead="The file looks sound:",
        )
    lines = [each.message for each in faults[:_MOST_TOLD]]
    if len(faults) > _MOST_TOLD:
        lines.append(f"The report lists {len(faults) - _MOST_TOLD} more.")
    if not math.isnan(found.mended) and found.held is False:
        holds = has_held(found.promised, found.mended, scores.headline.sign)
        lines.append(
            f"With what can be mended, it scores {digits_of(scores)(found.mended)}, which is "
            f"{'as promised' if holds else 'still short'}."
        )
    return Callout("The file is broken.", lines[0], "bad", tuple(lines[1:]))


def _why(scores: Scores, found: Verification) -> list[Block]:
    reasons = [each.message for each in found.causes if each not in broken(found)]
    moved = minded_columns(found.moved)
    if reasons:
        return [Paragraph(" ".join(reasons), lead="Why:")]
    inputs = f"The inputs moved in {names(moved, most=4)}." if moved else ""
    if found.held is False and not broken(found) and not scores.table.forecast:
        why = (
            "these rows are too few, or too unlike training's, to tell moved inputs from a "
            "changed relation."
        )
        return [Paragraph(f"{why} {inputs}".strip(), lead="Cannot tell why:")]
    return [Paragraph(inputs)] if inputs and found.held is None else []


def _next_step(scores: Scores, found: Verification) -> str:
    if found.next_step == "retrain" and [each.kind for each in found.causes] == ["inputs-shifted"]:
        return (
            "retrain with recent rows, and quote the new score. These rows are harder, so it may "
            "well stay lower."
        )
    if found.next_step == "retrain" and scores.table.forecast:
        return "build the report again with these rows added, and quote the new score."
    has_score = not math.isnan(found.observed.estimate)
    if found.next_step == "recalibrate" and found.held:
        return (
            "recalibrate. Choose the decision's threshold anew on recent rows, as the score "
            "itself held."
        )
    return {
        "nothing": "nothing needs doing.",
        "mend the file": "mend the file, and verify again. Do not retrain on it as it is.",
        "recalibrate": "recalibrate. A straight line through these outcomes, laid over its "
        "predictions, brings the score back into the range.",
        "retrain": "retrain with recent rows, and quote the new score. Recalibrating does not "
        "bring it back.",
        "collect more rows": "collect more rows, and verify again."
        if has_score
        else "verify again once more outcomes are known.",
    }[found.next_step]


def answers(scores: Scores, found: Verification) -> list[Block]:
    is_in_doubt = found.cautions and found.next_step in ("retrain", "recalibrate")
    first = "check the file as said above. If it is right, " if is_in_doubt else ""
    step = Paragraph(first + _next_step(scores, found), lead="Next:")
    both = [did_it_hold(scores, found), _is_it_broken(scores, found)]
    return [*(both[::-1] if broken(found) else both), *_why(scores, found), step]


def _figure(scores: Scores, found: Verification) -> list[Block]:
    if math.isnan(found.observed.estimate):
        return []
    digits, colour, promised = digits_of(scores), colour_of(scores, found.model), found.promised
    lines = [
        Line(
            "promised",
            promised.estimate,
            promised.low,
            promised.high,
            digits(promised.estimate),
            GREY,
        ),
        Line(
            "observed",
            found.observed.estimate,
            text=digits(found.observed.estimate),
            colour=colour,
            bold=True,
        ),
    ]
    if not math.isnan(found.mended):
        lines.append(
            Line("if mended", found.mended, text=digits(found.mended), colour=colour, hollow=True)
        )
    alt = f"{capital(scores.headline.label)}: " + ", ".join(
        f"{line.label} {line.text}" for line in lines
    )
    caption = f"The bar is the range that was promised for one test of {count(found.rows, 'row')}."
    return [Figure("promise", IntervalChart(tuple(lines), axis_of(scores.headline)), caption, alt)]


def _promises(scores: Scores, found: Verification) -> list[Block]:
    if math.isnan(found.observed.estimate):
        return []

    def words(promise: Promise) -> Callable[[float], str]:
        if promise.what == "profit_per_row":
            reach = abs(promise.promised.high - promise.promised.low) / 4
            money = Digits.for_half_width(_PER * reach if reach > 0 else 1, unit=scores.table.unit)
            return lambda value: money(_PER * value)
        if (
            promise.column is None
            and promise.what in ("precision", "recall")
            and promise in found.promises
        ):
            return lambda value: Digits(0, unit="%")(100 * value)
        return digits_of(scores)

    whole = Promise(
        what="", rows=found.rows, held=found.held, promised=found.promised, observed=found.observed
    )
    rows = []
    for each in (whole, *found.promises):
        name = (
            capital(unquoted(_title(each)))
            if each.column is None
            else f"{each.column}: {each.value}"
        )
        under = f"per {_PER:,} rows" if each.what == "profit_per_row" else count(each.rows, "row")
        result = {True: "held", False: "fell short", None: "no range"}[each.held]
        cells = (range_cell(side, words(each)) for side in (each.promised, each.observed))
        rows.append(
            row(
                Cell(name if each.what else capital(scores.headline.label), under),
                *cells,
                Cell(result, strong=each.held is False),
            )
        )
    caption = (
        "What was promised, with its range for so many rows, and what was observed, with its "
        "interval."
    )
    if found.promises:
        caption += " About one figure in 40 falls short by luck. Only the first sets the exit code."
    return [Grid(caption, ("Figure", "Promised", "Observed", "Result"), tuple(rows))]


def _shift(scores: Scores, found: Verification) -> list[Block]:
    blocks: list[Block] = []
    if shift := found.shift:
        digits = shift_digits(scores, shift)
        parts = {
            "Moved inputs": shift.inputs,
            "A changed relation": shift.relation,
            "In all": shift.total,
        }
        rows = tuple(
            row(name, Cell(digits(p.estimate), digits.span(p.low, p.high)))
            for name, p in parts.items()
        )
        caption = (
            f"How much worse {METRICS[shift.metric].label} is than on the held-out training rows, "
            "with intervals. Both sets of rows were reweighted to the inputs that they share."
        )
        blocks.append(Grid(caption, ("From", "Worse by"), rows))
    if found.moved:
        rows = tuple(
            row(
                each.column,
                percent(each.distance),
                percent(each.weight) if each.weight > MINDED else "ignored",
            )
            for each in found.moved[:_MOST_MOVED]
        )
        caption = (
            "Columns that moved by more than chance. The first share is of the rows that would "
            "have to change to look as in training, and the second of the spread of the "
            "predictions."
        )
        blocks.append(Grid(caption, ("Column", "Moved by", "The model leans on it"), rows))
    return blocks


def verification_report(scores: Scores, found: Verification, validation: Report) -> Report:
    """`validation` is the report that made the promise."""
    top, faults = did_it_hold(scores, found), tuple(each.message for each in broken(found))
    said, is_moved = (*faults, *found.cautions, *found.notes), found.moved or found.shift
    moved = minded_columns(found.moved)
    sections: dict[tuple[str, str], list[Block]] = {
        ("The promise", top.lead.removesuffix(".")): _promises(scores, found),
        (
            "The file",
            f"It has {count(len(faults), 'fault')}" if faults else "No fault was found in it",
        ): [Bullets(said)] if said else [],
        (
            "What moved",
            f"The inputs moved in {names(moved, most=3)}"
            if moved
            else "No column that the model leans on clearly moved",
        ): _shift(scores, found) if is_moved and not scores.table.forecast else [],
        ("How the promise was made", validation.sections[-1].title): [
            *validation.sections[-1].blocks[:-1]
        ],
    }
    subject = unquoted(f"The file is broken. {top.lead}" if faults else f"{top.lead} {top.text}")
    return Report(
        validation.title,
        f"{validation.title}: {subject}".removesuffix("."),
        (*answers(scores, found), *_figure(scores, found)),
        tuple(Section(*titles, tuple(blocks)) for titles, blocks in sections.items() if blocks),
        validation.stamp,
    )


def junit_cases(scores: Scores, found: Verification) -> list[Case]:
    top = did_it_hold(scores, found)
    outcome = {True: "system-out", False: "failure", None: "skipped"}
    cases = [Case("verify", "held", outcome[found.held], f"{top.lead} {top.text}")]
    for kind in _FAULTS:
        messages = [each.message for each in found.causes if each.kind == kind]
        cases.append(
            Case("verify", kind, outcome[not messages], " ".join(messages) or "None was found.")
        )
    texts = {True: "It held.", False: "Warning: it fell short.", None: "It has no range."}
    for each in found.promises:
        text = texts[each.held]
        cases.append(Case("promises", unquoted(_title(each)), outcome[each.held or None], text))
    return cases
