"""The study in one paragraph that stands by itself, for a paper or a model-risk file."""

from cvreport.analyses import bootstrap, calibration, decision
from cvreport.blocks.digits import Digits
from cvreport.blocks.estimates import class_name, digits_of, quoted_first
from cvreport.data.table import is_text
from cvreport.evaluation import ModelInfo
from cvreport.report.origin import Origin
from cvreport.stats.scores import Scores
from cvreport.verdict.assessment import Assessment
from cvreport.words import code, count, listing, names, percent

_MOST_WARNINGS = 3


def methods_paragraph(assessment: Assessment, origin: Origin) -> str:
    scores = assessment.scores
    versions = origin.versions
    sentences = [
        _data(scores),
        *_validation(scores),
        *_intervals(scores),
        *_result(assessment),
        f"The analysis used cvreport {versions['cvreport']} and scikit-learn "
        f"{versions['sklearn']}.",
    ]
    return " ".join(sentences)


def _described(model: ModelInfo) -> str:
    kind = dict(model.recipe).get("type", model.name).rpartition(".")[2]
    return code(model.name) + ("" if kind in model.name else f" ({code(kind)})")


def _data(scores: Scores) -> str:
    table, models = scores.table, scores.models or [scores.baseline]
    features = {name for model in models for name in model.features}
    task = f"predicting {code(table.target)}"
    if forecast := table.forecast:
        task = (
            f"forecasting {code(table.target)} up to {forecast.frequency.words(forecast.horizon)} "
            "ahead"
        )
    elif features:
        task += f" from {count(len(features), 'feature')}"
    rows = count(len(table), "row")
    if table.forecast:
        rows += f" of {count(len(table.panel.rows), 'series', 'series')}"
    elif table.groups is not None:
        rows += f" in {count(int(table.groups.max()) + 1, 'group')} of {code(table.group)}"
    if table.positive is not None:
        positives = int(table.class_counts[table.positive])
        share = percent(positives / len(table))
        rows += f"; {positives:,} rows ({share}) were {class_name(scores, table.positive_class)}"
    elif table.classes:
        rows += f", with {len(table.classes):,} classes"
    return f"We evaluated {listing(map(_described, models))} for {task}, on {rows}."


def _validation(scores: Scores) -> list[str]:
    sentences, fitted = [], scores.fitted_models
    if outside := [each.name for each in scores.models if each.outside]:
        sentences.append(
            f"The predictions of {names(outside)} were made elsewhere, and scored as given."
        )
    if scores.saw_training:
        sentences += _design(scores)
    for other in quoted_first(scores)[1:]:
        if other.splits.drawn and not other.leaks:
            unit = "whole groups" if other.whole_groups else "rows"
            sentences.append(
                f"Every step was also repeated in {len(other.splits):,} bootstrap draws of {unit}."
            )
    if steps := _preprocessing(scores):
        sentences.append(f"On each training set alone, {listing(steps)}.")
    if own := [each.name for each in fitted if not each.preprocess]:
        sentences.append(f"Every step of {names(own)} was refitted on each training set.")
    if logged := [each.name for each in fitted if each.log_shift is not None]:
        sentences.append(
            f"{names(logged)} learnt the logarithm of the target; scores are on its own scale."
        )
    if calibrated := [each.name for each in fitted if each.calibrate]:
        sentences.append(
            f"The probabilities of {names(calibrated)} were calibrated on inner splits."
        )
    if (forecast := scores.table.forecast) and fitted:
        what = "changes" if forecast.difference else "levels"
        calendar = ", and the calendar" if forecast.calendar and forecast.season > 1 else ""
        lags = listing(map(str, forecast.lags), most=20)
        sentences.append(
            f"Forecasts were {forecast.method}, from the target's {what} at lags {lags}{calendar}."
        )
    if scores.table.weight:
        sentences.append(f"Rows were weighted by {code(scores.table.weight)}.")
    for each in (each for each in fitted if each.settings):
        sentences.append(
            f"For {code(each.name)}, {count(len(each.settings), 'setting')} were compared on "
            f"{each.tune_folds} inner splits of each training set."
        )
    return sentences


def _design(scores: Scores) -> list[str]:
    quoted, table = scores.quoted, scores.table
    how = (
        "on held-out rows"
        if quoted.splits.drawn or len(quoted.splits) == 1
        else "by cross-validation"
    )
    sentences = [f"Performance was estimated {how} ({quoted.title})."]
    if quoted.forward:
        order = f"by {code(table.time)}" if table.time else "in file order"
        gap = ", after a gap" if quoted.nesting.gap else ""
        sentences.append(
            f"Each model was tested on later rows than it was trained on, {order}{gap}."
        )
    if quoted.whole_groups and table.group:
        sentences.append(f"No {code(table.group)} was in both a training set and its test set.")
    if buffer := quoted.nesting.buffer:
        sentences.append(f"Training rows within {buffer} of a test row were left out.")
    if excluded := _left_out(scores):
        sentences.append(f"We excluded {names(excluded)}.")
    return sentences


def _left_out(scores: Scores) -> list[str]:
    source, used = scores.table.provenance, {n for each in scores.models for n in each.features}
    spare = (*source.excluded, *source.identifiers, *source.free_text)
    return [name for name in dict.fromkeys(spare) if name not in used]


def _preprocessing(scores: Scores) -> list[str]:
    """Only what these columns needed."""
    models, frame = [each for each in scores.fitted_models if each.preprocess], scores.table.frame
    own = {each.column: each.kind for model in models for each in model.encoded}
    plain = dict.fromkeys(name for model in models for name in model.features if name not in own)
    numbers = [name for name in plain if not is_text(frame[name])]
    steps = {
        "missing numbers were given the median": any(frame[name].hasnans for name in numbers),
        "numbers were standardised": numbers and all(each.scale for each in models),
        "categories were one-hot encoded, with missing as a level": len(numbers) < len(plain),
        "words were weighted by TF-IDF": "text" in own.values(),
        "target means were cross-fitted": "target" in own.values(),
    }
    return [step for step, was_needed in steps.items() if was_needed]


def _intervals(scores: Scores) -> list[str]:
    if not (best := scores.best):
        return []
    estimate = best[scores.headline]
    how = "averaged over splits" if estimate.averaged else "over all held-out predictions"
    sentences = [f"The primary measure was {scores.headline.label}, {how}."]
    if estimate.jackknife:
        why = "for the training rows that splits share"
        if best.clusters.in_time:
            why = "for the likeness of neighbouring periods and for drift that they may not show"
        noun = "smaller area" if best.clusters.noun == "area" else best.clusters.noun
        units = count(best.clusters.unmerged, noun)
        sentences.append(
            f"Approximate 95% intervals came from a jackknife over {units}, widened {why}."
        )
        if scores.leads:
            sentences.append("Models were compared by paired differences, with Holm's correction.")
    return sentences


def _with_interval(digits: Digits, value: float, low: float, high: float) -> str:
    return digits(value) + (f" (95% interval {digits.span(low, high)})" if low <= high else "")


def _result(assessment: Assessment) -> list[str]:
    scores, estimate = assessment.scores, assessment.verdict.estimate
    if not estimate or not (best := scores.best):
        return ["No score is reported, because the validation did not support one."]
    digits, label, model = digits_of(scores), scores.headline.label, code(best.model)
    text = f"The best model, {model}," if scores.leads else model
    text += f" had {label} {_with_interval(digits, estimate.value, estimate.low, estimate.high)}"
    if scores.selection_optimism:
        text += " after allowing for having been picked from a tie"
    if scores.guess.exists and scores.models:
        text += f", against {digits(scores.guess.value)} for {scores.baseline.does}"
    sentences = [f"{text}."]
    sound = {each.name for each in scores.resamplings if not each.leaks}
    for each in bootstrap.ANALYSIS.of(scores).bootstrap:
        is_headline = (each.model, each.metric) == (best.model, scores.headline.name)
        if is_headline and each.strategy in sound and not each.memorises:
            corrected = _with_interval(digits, each.optimism_corrected, each.low, each.high)
            sentences.append(
                f"Harrell's bootstrap corrected its apparent {label} of {digits(each.apparent)} "
                f"to {corrected}."
            )
    for curve in calibration.ANALYSIS.of(scores).calibration[:1]:
        if curve.model == best.model and curve.slope and curve.intercept:
            slope, intercept = (
                _with_interval(Digits(2), *vars(each).values())
                for each in (curve.slope, curve.intercept)
            )
            sentences.append(
                f"On held-out rows its calibration slope was {slope}, and the intercept "
                f"{intercept}."
            )
    if (rule := decision.ANALYSIS.of(scores).decision) and rule.flagged.estimate:
        sentences.append(
            f"A rule set for {scores.options['decision'].words} had a sensitivity of "
            f"{percent(rule.recall.estimate)} and a specificity of "
            f"{percent(rule.specificity.estimate)}."
        )
    warnings = [
        each for each in assessment.findings if each.level == "warning" and each.effect != "avoided"
    ]
    if warnings:
        said = " ".join(each.observation for each in warnings[:_MOST_WARNINGS])
        more = (
            f" ({len(warnings) - _MOST_WARNINGS} more are in the report.)"
            if warnings[_MOST_WARNINGS:]
            else ""
        )
        sentences.append(f"Automated checks qualified this score as follows. {said}{more}")
    if scores.saw_training and scores.quoted.kind != "predefined":
        sentences.append("This is internal validation: all test rows came from the same table.")
    return sentences
