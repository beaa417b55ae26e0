"""Checks on how the fits went."""

import re
from collections import Counter

from cvreport.audit.finding import Answer, Check, Finding
from cvreport.findings.privacy import scrubbed
from cvreport.stats.study import Study
from cvreport.words import code, count, listing, names


def _failed_fits(study: Study) -> Answer:
    found = []
    for recipe in study.plan.recipes:
        scores = [study.scores[recipe.name, scheme.name] for scheme in study.plan.schemes]
        errors = Counter(error for each in scores for error in each.predictions.errors.values())
        if errors:
            fits = count(sum(len(each.scheme.splits) for each in scores), "split")
            where = names(each.scheme.name for each in scores if each.predictions.errors)
            cause = code(scrubbed(errors.most_common(1)[0][0], study.plan.table))
            seen = f"{code(recipe.name)} failed on {errors.total():,} of {fits}: {cause}."
            remedy = f"It has no score under {where}. Correct or remove it."
            found.append(Finding("warning" if study.best else "critical", seen, remedy))
    return found


def _library_warnings(study: Study) -> Answer:
    raised: Counter[tuple[str, str]] = Counter()
    for score in study.scores.values():
        for message, fits in score.predictions.warnings.items():
            raised[score.model, message.partition(":")[0]] += fits
    if not raised:
        return []
    examples = (m for score in study.scores.values() for m in score.predictions.warnings)
    example = min(examples, key=lambda message: not re.search("converge", message, re.I))
    tally = [f"{code(model)} ({kind} in {count(n, 'fit')})" for (model, kind), n in raised.items()]
    seen = (
        f"Warnings came from {listing(tally)}, such as {code(scrubbed(example, study.plan.table))}."
    )
    if re.search("converge", example, re.I):
        remedy = "A fit that stops early may score too low. Raise `max_iter` in its `params`."
        return [Finding("warning", seen, remedy)]
    return [Finding("info", seen)]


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
    Check("not-converged", "No fit raised a warning", _library_warnings),
    Check("unweighted-fit", "Every model was fitted with the weights", _unweighted_fits),
)
