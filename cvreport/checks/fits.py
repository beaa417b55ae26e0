"""Checks on how the fits went."""

import re
from collections import Counter

from cvreport.checks.finding import Answer, Check, CouldNotCheck, Finding, accept_line
from cvreport.data.table import Table
from cvreport.evaluation import Cause, ModelInfo
from cvreport.stats.scores import Scores
from cvreport.words import code, count, listing, names

_WANTS_RAW_COLUMNS = re.compile(
    r"(?<!Auto)Encoder$|Vectorizer$|Imputer$|^MissingIndicator$|^SMOTENC?$"
)
_UNPREPARED = "Give it `preprocess: true`, or list only columns that it can take under `features`."
_REMEDIES: dict[Cause, str] = {
    "text": f"It was given text, and needs numbers. {_UNPREPARED}",
    "gaps": f"It cannot take missing values. {_UNPREPARED}",
    "sparse": "A step gives it a sparse matrix, which it cannot take. Make that step dense.",
    "negative": "It cannot take negative values. Add `sklearn.preprocessing.MinMaxScaler` with "
    "`clip: true` to its `steps`.",
    "column": "It asks for a column that it is not given. One that is excluded, or is the group or "
    "the time, must leave the pipeline too.",
    "memory": "The machine ran out of memory. Lower `--jobs`, or use fewer rows or columns.",
}


def _remedy(cause: Cause, model: ModelInfo, table: Table) -> str:
    if cause == "negative" and model.preprocess and model.scale:
        numbers = table.frame[list(model.features)].select_dtypes("number")
        if not (numbers.min() < 0).any():
            return "It cannot take the negative values that scaling makes. Give it `scale: false`."
    if cause == "column" and table.forecast:
        return (
            "It asks for a column that it is not given. In a forecast, only a `known` one keeps "
            f"its name, and the others come as lags, like {code(f'{table.target}_lag_1')}."
        )
    if cause in _REMEDIES and not (model.preprocess and cause in ("text", "gaps")):
        return _REMEDIES[cause]
    return "Correct or remove it."


def _failed_fits(scores: Scores) -> Answer:
    found = []
    for model in scores.all_models:
        runs = [scores.of(model.name, resampling) for resampling in scores.resamplings]
        errors = Counter(error for each in runs for error in each.held_out.errors.values())
        if errors:
            fits = count(sum(len(each.resampling.splits) for each in runs), "split")
            where = names(each.resampling.name for each in runs if each.held_out.errors)
            [(failure, _)] = errors.most_common(1)
            seen = (
                f"{code(model.name)} failed on {errors.total():,} of {fits}, and has no score "
                f"under {where}: {failure.summary}."
            )
            remedy = _remedy(failure.cause, model, scores.table)
            if failure.text:
                remedy += " The error's text may quote the data, so only the terminal shows it."
            found.append(
                Finding("warning" if scores.best else "critical", seen, remedy, effect="fails")
            )
    return found


def _unscored_models(scores: Scores) -> Answer:
    if scores.best is None:
        return None
    quoted = (scores.of(model.name) for model in scores.models)
    return [
        Finding(
            "warning",
            f"{code(score.model)} was not compared, as it has no {scores.headline.label}: "
            f"{score[scores.headline].reason}.",
            "To compare it, list first under `metrics` one that every model has.",
        )
        for score in quoted
        if not (score[scores.headline].exists or score.held_out.errors)
    ]


def _warnings(scores: Scores, cause: Cause) -> dict[str, list[str]]:
    """For each model, its kinds of warning and how many fits raised each."""
    raised: Counter[tuple[str, str]] = Counter()
    for score in scores.all:
        for warning, fits in score.held_out.warnings.items():
            if cause == (warning.cause if warning.cause in ("unconverged", "candidate") else ""):
                raised[score.model, warning.summary] += fits
    told: dict[str, list[str]] = {}
    for (model, summary), fits in raised.items():
        told.setdefault(model, []).append(f"{summary}, in {count(fits, 'fit')}")
    return told


def _not_converged(scores: Scores) -> Answer:
    return [
        Finding(
            "warning",
            f"{code(model)} stopped before it converged ({kinds[0]}).",
            "A fit that stops early may score too low. Raise `max_iter` in its `params`.",
            effect="distorts" if scores.best and model == scores.best.model else None,
        )
        for model, kinds in _warnings(scores, "unconverged").items()
    ]


def _other_warnings(scores: Scores) -> Answer:
    failed = [
        Finding(
            "warning",
            f"Some settings of {code(model)} failed, so its tuning chose among the others.",
            "Correct or remove them. The terminal shows which, and why.",
        )
        for model in _warnings(scores, "candidate")
    ]
    return failed + [
        Finding(
            "info",
            f"{code(model)} raised {listing(kinds, most=3)}.",
            "The terminal shows the text.",
        )
        for model, kinds in _warnings(scores, "").items()
    ]


def _preprocessed_twice(scores: Scores) -> Answer:
    found = []
    stepped = [model for model in scores.models if model.preprocess and model.first_steps]
    for model in stepped:
        if step := next(filter(_WANTS_RAW_COLUMNS.search, model.first_steps), None):
            seen = (
                f"In {code(model.name)}, {code(step)} gets columns that are already imputed, "
                "scaled and one-hot encoded, and not the raw ones that it is made for."
            )
            remedy = (
                "Give the model `preprocess: false`, and that step its columns, by `features` or "
                "in a `sklearn.compose.ColumnTransformer`."
            )
            found.append(Finding("warning", seen, remedy, effect="distorts"))
    return found if stepped else None


def _unweighted_fits(scores: Scores) -> Answer:
    if (weight := scores.table.weight) is None:
        return None
    return [
        Finding(
            "warning",
            f"{code(model.name)} cannot take weights. It was fitted without {code(weight)}, and "
            "scored with it.",
            "Choose a model that takes `sample_weight`, with no sampler in its steps.",
            (weight,),
        )
        for model in scores.fitted_models
        if not model.weighted
    ]


def _fitted_elsewhere(scores: Scores) -> Answer:
    """Silent where every model was fitted here, as the report's method then says."""
    found = [
        Finding(
            "critical",
            f"{code(model.name)} holds a frozen estimator, which is never refitted. If that was "
            "trained on any of these rows, the score is not real.",
            "Take the freezing off. If it saw only other rows, add "
            f"{accept_line('fitted-elsewhere')}.",
            effect="flatters",
        )
        for model in scores.models
        if model.frozen
    ]
    if found or not (outside := [model.name for model in scores.models if model.outside]):
        return found or None
    return CouldNotCheck(f"the training of {names(outside)} was not seen")


FITTED_ELSEWHERE = Check(
    "fitted-elsewhere",
    "No model was trained on its test rows",
    _fitted_elsewhere,
    cannot_see="Fitted parts that own code loads",
)
UNSCORED_MODEL = Check(
    "unscored-model",
    "Every model has a score to compare",
    _unscored_models,
    cannot_see="Models that are not listed",
)
FIT_CHECKS = (
    Check(
        "failed-fit",
        "Every fit finished",
        _failed_fits,
        cannot_see="Wrong predictions that raise no error",
    ),
    UNSCORED_MODEL,
    Check(
        "not-converged",
        "No fit warned that it stopped early",
        _not_converged,
        cannot_see="A library that stops early in silence",
    ),
    Check(
        "fit-warning",
        "No fit raised another warning",
        _other_warnings,
        cannot_see="Messages that a library only prints",
    ),
    Check(
        "preprocessed-twice",
        "No encoder or imputer gets preprocessed columns",
        _preprocessed_twice,
        cannot_see="Steps with names of their own",
    ),
    Check(
        "unweighted-fit",
        "Every model was fitted with the weights",
        _unweighted_fits,
        cannot_see="Whether the weights are right",
    ),
)
