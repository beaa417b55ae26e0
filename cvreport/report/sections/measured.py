"""The sentence that says how the quoted score was measured, and for whom it holds."""

from cvreport.blocks.estimates import digits_of
from cvreport.splits.resampling import by_priority
from cvreport.stats.scores import Scores
from cvreport.words import code, count, percent


def how_measured(scores: Scores) -> str:
    assert scores.best
    table, is_outside = scores.table, scores.best.info.outside
    sentence = _how_fitted(scores)
    if forecast := table.forecast:
        assert table.series is not None
        series = len(set(table.series[scores.quoted.splits.test.rows].tolist()))
        of = f" of {series:,} series" if series > 1 else ""
        made = count(len(scores.best.labelled), "forecast")
        added = " The spec lists no such strategy, so it was added." if scores.quoted.added else ""
        assert scores.quoted.splits.ahead is not None
        ahead = forecast.frequency.words(int(scores.quoted.splits.ahead.max()))
        sentence = f"Measured on {made}{of}, up to {ahead} ahead, by {scores.quoted.title}.{added}"
    if is_outside:
        rows = count(scores.best.clusters.distinct_rows, "row")
        sentence = f"Measured on predictions for {rows} that were made elsewhere."
    if table.positive is not None:
        share = percent(table.class_counts[table.positive] / len(table))
        sentence += f" The positive class is {code(table.positive_class)} ({share} of rows)."
    if scores.headline is not (first := scores.metrics[0]):
        sentence += f" No model has a score for {first.label}, so {scores.headline.label} leads."
    return sentence if is_outside else sentence + _for_whom(scores, scores.best.model)


def _how_fitted(scores: Scores) -> str:
    table, quoted = scores.table, scores.quoted
    if quoted.forward:
        why = "the model must predict later rows from earlier ones"
    elif quoted.kind == "areas":
        why = "the model must work in a new area"
    elif table.groups is not None and table.groups.max() + 1 == len(table):
        why = f"{code(table.group)} is declared as the group, though none of its values repeats"
    elif table.group:
        why = f"rows repeat by {code(table.group)} and the model must work for new ones"
    elif quoted.whole_groups:
        why = "many rows are exact copies of others"
    elif len(scores.resamplings) == 1:
        why = "that is the only strategy listed"
    elif quoted.kind == "predefined":
        why = "the data come with their own folds"
    else:
        why = "it is the steadiest strategy listed for independent rows"
    added = " The spec lists no such strategy, so it was added." if quoted.added else ""
    tested, rows = scores.ranked[0].clusters.distinct_rows, count(len(table), "row")
    rows = rows if tested == len(table) else f"{tested:,} of {rows}"
    return f"Measured on {rows} by {quoted.title}, because {why}.{added}"


def _for_whom(scores: Scores, model: str) -> str:
    quoted, group, sentence = scores.quoted, scores.table.group, ""
    if quoted.kind == "sliding":
        sentence = " It is the score of a model that is retrained on each window."
    if quoted.forward and group and not quoted.whole_groups:
        other = next(each for each in by_priority(scores.resamplings) if each.whole_groups)
        value = digits_of(scores)(scores.of(model, other)[scores.headline].value)
        sentence += (
            f" It is for groups of {code(group)} already seen; on new groups, "
            f"{code(other.name)} gives {value}."
        )
    if quoted.forward and (areas := [each for each in scores.resamplings if each.kind == "areas"]):
        value = digits_of(scores)(scores.of(model, areas[0])[scores.headline].value)
        sentence += (
            f" It is for places already seen; in a new area, {code(areas[0].name)} gives {value}."
        )
    return sentence
