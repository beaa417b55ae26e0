"""Checks on how the fits went."""

import re
from collections import Counter

from cvreport.audit.finding import Answer, Check, Finding
from cvreport.fitting.failures import Cause
from cvreport.fitting.libraries import first_readers
from cvreport.fitting.recipe import Recipe
from cvreport.stats.study import Study
from cvreport.table.table import Table
from cvreport.words import code, count, listing, names

_WANTS_RAW_COLUMNS = re.compile(
    r"(?<!Auto)Encoder$|Vectorizer$|Imputer$|^MissingIndicator$|^SMOTENC?$"
)
_UNPREPARED = "Remove `preprocess: false`, or list only columns that it can take under `features`."
_REMEDIES: dict[Cause, str] = {
    "text": f"It was given text, and needs numbers. {_UNPREPARED}",
    "gaps": f"It cannot take missing values. {_UNPREPARED}",
    "sparse": "A step gives it a sparse matrix, which it cannot take. Make that step dense.",
    "negative": "It cannot take negative values. Add `sklearn.preprocessing.MinMaxScaler` with "
    "`clip: true` to its `steps`.",
    "memory": "The machine ran out of memory. Lower `--jobs`, or use fewer rows or columns.",
}


def _remedy(cause: Cause, recipe: Recipe, table: Table) -> str:
    options = recipe.options
    if cause == "negative" and options.preprocess and options.scale:
        numbers = table.frame[list(recipe.features)].select_dtypes("number")
        if not (numbers.min() < 0).any():
            return "It cannot take the negative values that scaling makes. Give it `scale: false`."
    if cause in _REMEDIES and not (options.preprocess and cause in ("text", "gaps")):
        return _REMEDIES[cause]
    return "Correct or remove it."


def _failed_fits(study: Study) -> Answer:
    found = []
    for recipe in study.plan.recipes:
        scores = [study.scores[recipe.name, scheme.name] for scheme in study.plan.schemes]
        errors = Counter(error for each in scores for error in each.predictions.errors.values())
        if errors:
            fits = count(sum(len(each.scheme.splits) for each in scores), "split")
            where = names(each.scheme.name for each in scores if each.predictions.errors)
            [(failure, _)] = errors.most_common(1)
            seen = (
                f"{code(recipe.name)} failed on {errors.total():,} of {fits}, and has no score "
                f"under {where}: {failure.summary}."
            )
            remedy = _remedy(failure.cause, recipe, study.plan.table)
            if failure.text:
                remedy += " The error's text may quote the data, so only the terminal shows it."
            found.append(Finding("warning" if study.best else "critical", seen, remedy))
    return found


def _unscored_models(study: Study) -> Answer:
    if study.best is None:
        return None
    quoted = (study.scores[r.name, study.plan.quoted.name] for r in study.plan.recipes)
    return [
        Finding(
            "warning",
            f"{code(score.model)} was not compared, as it has no {study.headline.label}: "
            f"{score[study.headline].reason}.",
            "To compare it, list first under `metrics` one that every model has.",
        )
        for score in quoted
        if not (
            score[study.headline].exists or score.predictions.errors or score.recipe.is_baseline
        )
    ]


def _warnings(study: Study, unconverged: bool) -> dict[str, list[str]]:
    """For each model, its kinds of warning and how many fits raised each."""
    raised: Counter[tuple[str, str]] = Counter()
    for score in study.scores.values():
        for warning, fits in score.predictions.warnings.items():
            if (warning.cause == "unconverged") == unconverged:
                raised[score.model, warning.summary] += fits
    told: dict[str, list[str]] = {}
    for (model, summary), fits in raised.items():
        told.setdefault(model, []).append(f"{summary}, in {count(fits, 'fit')}")
    return told


def _not_converged(study: Study) -> Answer:
    return [
        Finding(
            "warning",
            f"{code(model)} stopped before it converged ({kinds[0]}).",
            "A fit that stops early may score too low. Raise `max_iter` in its `params`.",
            effect="distorts" if study.best and model == study.best.model else None,
        )
        for model, kinds in _warnings(study, unconverged=True).items()
    ]


def _other_warnings(study: Study) -> Answer:
    return [
        Finding(
            "info",
            f"{code(model)} raised {listing(kinds, most=3)}.",
            "The terminal shows the text.",
        )
        for model, kinds in _warnings(study, unconverged=False).items()
    ]


def _preprocessed_twice(study: Study) -> Answer:
    found = []
    stepped = [r for r in study.plan.recipes if r.options.preprocess and not r.is_preset]
    for recipe in stepped:
        steps = (type(each).__name__ for each in first_readers(recipe.candidates[0].chain[0]))
        if step := next(filter(_WANTS_RAW_COLUMNS.search, steps), None):
            seen = (
                f"In {code(recipe.name)}, {code(step)} gets columns that are already imputed, "
                "scaled and one-hot encoded, and not the raw ones that it is made for."
            )
            remedy = (
                "Give the model `preprocess: false`, and that step its columns, by `features` or "
                "in a `sklearn.compose.ColumnTransformer`."
            )
            found.append(Finding("warning", seen, remedy, effect="distorts"))
    return found if stepped else None


def _unweighted_fits(study: Study) -> Answer:
    if (weight := study.plan.table.weight) is None:
        return None
    return [
        Finding(
            "warning",
            f"{code(recipe.name)} cannot take weights. It was fitted without {code(weight)}, and "
            "scored with it.",
            "Choose a model that takes `sample_weight`, with no sampler in its steps.",
            (weight,),
        )
        for recipe in study.plan.recipes
        if recipe.weight_argument is None
    ]


FIT_CHECKS = (
    Check("failed-fit", "Every fit finished", _failed_fits),
    Check("unscored-model", "Every model has a score to compare", _unscored_models),
    Check("not-converged", "No fit warned that it stopped early", _not_converged),
    Check("fit-warning", "No fit raised another warning", _other_warnings),
    Check(
        "preprocessed-twice", "No encoder or imputer gets preprocessed columns", _preprocessed_twice
    ),
    Check("unweighted-fit", "Every model was fitted with the weights", _unweighted_fits),
)
