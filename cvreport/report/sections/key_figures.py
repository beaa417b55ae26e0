"""The few numbers that a manager needs: the quote, a later test, the baseline and the gates."""

from cvreport.blocks.blocks import KeyFigure, KeyFigures
from cvreport.blocks.estimates import capital, digits_of, direction
from cvreport.stats.scores import Scores
from cvreport.verdict.assessment import Assessment
from cvreport.words import code, count, listing


def key_figures(assessment: Assessment, may_quote: bool) -> KeyFigures:
    scores, verdict, digits = assessment.scores, assessment.verdict, digits_of(assessment.scores)
    assert verdict.estimate
    figures = [quote(assessment, may_quote)]
    if verdict.estimate.jackknife:
        test, span = _later_test(scores, verdict.new_rows), digits.span(*verdict.on_new_rows)
        luck = "because one test has its own luck"
        figures.append(
            KeyFigure(f"{test} may show", span, luck, f"{test} may show {span}, {luck}.")
        )
    if scores.guess.exists:
        rule, value = f"{capital(scores.baseline.does)} scores", digits(scores.guess.value)
        better = direction(scores.headline)
        figures.append(KeyFigure(rule, value, better, f"{rule} {value}; {better}."))
    if may_quote and (gates := assessment.gates) and all(gate.passed for gate in gates):
        what = "by its gates" if scores.ranked[0].info.outside else "to train on all the data"
        sentence = f"Ready {what}. It meets its requirements: {listing(g.rule for g in gates)}."
        met = f"{len(gates)} of {len(gates)}"
        figures.append(KeyFigure("Requirements met", met, f"ready {what}", sentence))
    return KeyFigures(tuple(figures))


def quote(assessment: Assessment, may_quote: bool = True) -> KeyFigure:
    scores, estimate = assessment.scores, assessment.verdict.estimate
    assert estimate
    digits, model = digits_of(scores), code(assessment.verdict.model)
    label = f"{'Quote' if may_quote else 'Estimated'} {scores.headline.label}"
    value, span = digits(estimate.value), "how far off is unknown"
    if estimate.jackknife:
        span = f"likely between {digits.span(estimate.low, estimate.high, word='and')}"
    return KeyFigure(label, value, span, f"{label} {value} ({span}) for the model {model}.")


def _later_test(scores: Scores, rows: int) -> str:
    if (forecast := scores.table.forecast) and not rows % scores.table.live_series:
        steps = rows // scores.table.live_series
        if steps <= forecast.horizon:
            return f"The next {forecast.frequency.words(steps)}"
        return f"Such forecasts over the next {forecast.frequency.words(steps)}"
    return f"A client's test on {count(rows, 'new row')}"
