"""The data and the method: all that a reviewer needs to repeat the run."""

from cvreport.analyses import comparison
from cvreport.blocks.blocks import Block, Bullets, Details, Grid, Heading, Listing, Paragraph, row
from cvreport.data.table import is_text
from cvreport.evaluation import ModelInfo
from cvreport.report.origin import Origin
from cvreport.report.sections.methods_paragraph import methods_paragraph
from cvreport.stats.scores import Scores
from cvreport.verdict.against import data_hash
from cvreport.verdict.assessment import Assessment
from cvreport.words import code, count, listing, names, percent

_MOST_NAMES = 40


def method(assessment: Assessment, origin: Origin) -> list[Block]:
    scores, table = assessment.scores, assessment.scores.table
    how = f"Repeat it with {code(origin.command)}" if origin.command else "It was run from Python"
    libraries = ", ".join(f"{name} {version}" for name, version in origin.versions.items())
    repeating: list[Block] = [
        Paragraph(f"{how}, on data with the hash {code(data_hash(table)[:12])} and this spec:"),
        Listing(origin.spec),
    ]
    for model in (model for model in scores.models if model.parameters):
        repeating += [
            Paragraph(f"The parameters of {code(model.name)}:"),
            Listing(model.parameters),
        ]
    notes = [Bullets(table.provenance.notes)] if table.provenance.notes else []
    source = scores.quoted.title if scores.saw_training else "predictions made elsewhere"
    return [
        Heading(f"{count(len(table), 'row')}, tested by {source}"),
        Paragraph(methods_paragraph(assessment, origin), lead="For a paper or a model-risk file:"),
        Details("The columns, and what was done to the data", (_roles(scores), *notes)),
        Details("Every step of the method", (Bullets(tuple(_steps(scores))),)),
        Details("How to repeat it", (*repeating, Paragraph(f"Versions: {libraries}."))),
    ]


def _roles(scores: Scores) -> Grid:
    table, frame, reserved = scores.table, scores.table.frame, scores.table.provenance.reserved
    features = list(dict.fromkeys(name for model in scores.models for name in model.features))
    target = f"{table.target} ({table.task})"
    if table.classes:
        shares = [
            f"{name} ({percent(n / len(table))})"
            for name, n in zip(table.classes, table.class_counts, strict=True)
        ]
        target += f": {listing(shares, most=20)}"
    used = {*table.roles, *reserved, *features}
    groups = (
        [f"{table.group} ({count(int(table.groups.max()) + 1, 'group')})"]
        if table.groups is not None
        else []
    )
    own = {each.column: each.title for model in scores.models for each in model.encoded}
    roles = {
        "Target": [target],
        "Numbers and dates": [name for name in features if not is_text(frame[name])],
        "Categories": [name for name in features if is_text(frame[name]) and name not in own],
        **{title: [name for name in own if own[name] == title] for title in own.values()},
        "Group": groups,
        "Series": list(table.group_columns) if table.forecast else [],
        "Known in advance": list(table.forecast.known) if table.forecast else [],
        "Time": [table.time] if table.time else [],
        "Coordinates": list(table.coordinates),
        "Weight": [table.weight] if table.weight else [],
        "Folds": [name for name, what in reserved.items() if what == "folds"],
        "Predictions": [name for name, what in reserved.items() if what == "predictions"],
        "ID": [table.id] if table.id else [],
        "Not features": [name for name in frame if name not in used],
    }
    rows = tuple(
        row(role, listing(columns, most=_MOST_NAMES)) for role, columns in roles.items() if columns
    )
    caption = (
        f"{count(len(table), 'row')}, and the role of each of {count(frame.shape[1], 'column')}."
    )
    return Grid(caption, ("Role", "Columns"), rows, numeric=False)


def _forecasting(scores: Scores, fitted: list[ModelInfo]) -> list[str]:
    if not (forecast := scores.table.forecast) or not fitted:
        return []
    what = "the change from the last value" if forecast.difference else "the level"
    how = (
        "Each step has a model of its own"
        if forecast.method == "direct"
        else "Later steps build on the forecasts of earlier ones"
    )
    lags = listing(map(str, forecast.lags), most=20)
    steps = [f"The models learnt {what}, from its lags {lags}, as made inside each split. {how}."]
    columns = dict.fromkeys(name for model in fitted for name in model.features)
    if lagged := [name for name in columns if name not in forecast.known]:
        steps.append(f"Used only as they stood at the origin or before: {names(lagged)}.")
    parts = forecast.frequency.calendar(scores.table.steps[:1], forecast.season)
    if scores.table.steps[-1] < 2 * forecast.frequency.steps_in_a_year():
        parts.pop("month", None)
    if forecast.calendar and parts:
        shown = (
            f"{name} (once two years are seen)" if name == "month" else name.replace("_", " ")
            for name in parts
        )
        steps.append(f"They also got the {listing(shown)}.")
    return steps


def _steps(scores: Scores) -> list[str]:
    fitted = [
        model for model in scores.fitted_models if not (model.guess and scores.table.forecast)
    ]
    steps = _forecasting(scores, fitted)
    if any(model.preprocess for model in fitted):
        steps.append(
            "Imputing, scaling and encoding were fitted on each split's training rows alone."
        )
    own = {each.column: each.method for model in fitted for each in model.encoded}
    for text in dict.fromkeys(own.values()):
        steps.append(text.format(columns=names(name for name in own if own[name] == text)))
    if raw := [model.name for model in fitted if not model.preprocess]:
        without = "that" if steps else "any added"
        steps.append(f"Given the columns without {without} preprocessing: {names(raw)}.")
    if outside := [model.name for model in scores.models if model.outside]:
        steps.append(
            f"Predictions made elsewhere were scored as they are: {names(outside)}. Their "
            "intervals allow for as much shared training as an unstable model has."
        )
    for model in fitted:
        if model.calibrate:
            steps.append(
                f"{code(model.name)} was calibrated ({model.calibrate}) on {model.tune_folds} "
                "inner splits of each split's training rows."
            )
        if model.log_shift is not None:
            steps.append(
                f"{code(model.name)} learnt the logarithm of the target"
                f"{' plus 1' if model.log_shift else ''}. Its predictions were turned back, so "
                "they aim nearer the median than the mean."
            )
    plain = next(each for each in scores.all_models[::-1] if "naive" not in each.guess)
    guess = "class shares" if plain.guess == "prior" else plain.guess
    steps.append(f"{code(plain.name)} ignores the features and predicts the training {guess}.")
    if skewed := comparison.ANALYSIS.of(scores).baseline_at_chance:
        steps.append(
            f"Under {names(skewed)} it is shown at chance, because leaving a row "
            "out turns the class shares against that row."
        )
    for each in scores.resamplings:
        solved = {m.name: scores.held_out[m.name, each.name].exact for m in scores.all_models}
        if parts := [
            f"{code(model)} ({exact.sum():,} of {len(exact):,} splits)"
            for model, exact in solved.items()
            if exact.any()
        ]:
            steps.append(
                f"Under {code(each.name)}, an exact shortcut stood in for refits of "
                f"{listing(parts)}. It was checked against real refits in this run."
            )
    if any(len(each.splits) > 200 and not each.splits.drawn for each in scores.resamplings):
        steps.append("Past 200 splits, training scores come from a seeded sample of the splits.")
    return steps
