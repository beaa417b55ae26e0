"""The sentence that says how the quoted score was measured, and for whom it holds."""

from cvreport.report.sections.common import digits_of
from cvreport.splits.strategy import Rank
from cvreport.stats.study import Study
from cvreport.words import code, count, percent


def how_measured(study: Study) -> str:
    plan, table, quoted = study.plan, study.plan.table, study.plan.quoted
    if quoted.forward:
        why = "the model must predict later rows from earlier ones"
    elif table.twins is not None and not table.group and quoted.whole_groups:
        why = "many rows are exact copies of others"
    elif table.group:
        why = f"rows repeat by {code(table.group)} and the model must work for new ones"
    elif len(plan.schemes) == 1:
        why = "that is the only strategy listed"
    elif quoted.rank == Rank.PREDEFINED:
        why = "the data come with their own folds"
    else:
        why = "it is the steadiest strategy listed for independent rows"
    sentence = (
        f"Measured on {count(len(table), 'row')} by {quoted.strategy.title()}, because {why}."
    )
    if quoted.added:
        sentence += " The spec lists no such strategy, so it was added."
    if table.positive is not None:
        share = percent(table.class_counts[table.positive] / len(table))
        sentence += (
            f" The positive class is {code(table.classes[table.positive])} ({share} of rows)."
        )
    if study.headline is not plan.metrics[0]:
        sentence += (
            f" No model has a score for {plan.metrics[0].label}, so {study.headline.label} leads."
        )
    return sentence + _for_whom(study)


def _for_whom(study: Study) -> str:
    plan, quoted = study.plan, study.plan.quoted
    sentence = ""
    if Rank.FORWARD < quoted.rank <= Rank.SLIDING:
        sentence = " It is the score of a model that is retrained on each window."
    if quoted.forward and plan.table.group and not quoted.whole_groups and study.best:
        other = min((s for s in plan.schemes if s.whole_groups), key=lambda scheme: scheme.rank)
        value = digits_of(study)(study.scores[study.best.model, other.name][study.headline].value)
        sentence += (
            f" It is for groups of {code(plan.table.group)} already seen; on new groups, "
            f"{code(other.name)} gives {value}."
        )
    return sentence
