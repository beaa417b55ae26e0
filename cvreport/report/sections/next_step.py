"""The one thing most worth doing after this run."""

from cvreport.analyses import last_value
from cvreport.analyses.catalog import ANALYSES
from cvreport.analyses.comparison import safer_rival
from cvreport.checks.scores import more_origins, way_to_skill
from cvreport.verdict.assessment import Assessment
from cvreport.words import code


def next_step(assessment: Assessment) -> str:
    scores, estimate = assessment.scores, assessment.verdict.estimate
    assert scores.best and estimate
    model, skill = code(scores.best.model), scores.skills[scores.best.model]
    if assessment.with_effect("fails"):
        return "correct the model that failed, under Findings, and run again."
    if assessment.change and assessment.change.dropped:
        return "find what changed since the earlier run before using this model."
    if fault := assessment.with_effect("distorts"):
        return f"settle the {code(fault.code)} finding below, and run again."
    if untapped := assessment.with_effect("untapped"):
        return (
            f"give the model the text in {code(untapped.columns[0])}; the finding below says how."
        )
    if scores.headline.is_total:
        return "divide the scorer by its number of rows, so that the score gets an interval."
    if (estimate.jackknife is None or not skill.has_interval) and scores.table.forecast:
        return f"{more_origins(scores)}, before promising this score."
    if estimate.jackknife is None or not skill.has_interval:
        return f"test on more {scores.best.clusters.noun}s before promising this score."
    if scores.table.forecast and not scores.models:
        return "list a model such as `ridge`, to see whether any beats the naive forecasts."
    if not skill.is_win:
        return f"{way_to_skill(scores, assessment.audit)}."
    if unskilled := assessment.with_effect("unskilled"):
        return unskilled.remedy[0].lower() + unskilled.remedy[1:]
    if (last := last_value.ANALYSIS.of(scores).last_value) and last.lead.estimate < 0:
        return "add the last known value as a feature, if it will be known: alone it does better."
    if question := assessment.with_effect("flatters"):
        return f"settle the {code(question.code)} finding below before promising this score."
    if estimate.caveat and estimate.caveat.cause == "drift":
        return f"quote the bad end of the range, and find out why {model} is getting worse."
    advice = (each.advice(scores, each.of(scores)) for each in ANALYSES if each.advice)
    better = next(filter(None, advice), "")
    if not all(gate.passed for gate in assessment.gates):
        return f"do not ship {model} yet. {better}".strip()
    if safer := safer_rival(scores):
        return f"quote the score with both ranges, and choose between {model} and {code(safer[0])}."
    if estimate.caveat:
        return "quote the score with both ranges, and look into the few very large errors."
    if scores.best.info.outside:
        return "make sure that every prediction was held out, and quote the score with both ranges."
    step = f"quote the score with both ranges, and train {model} on all the rows."
    return f"{step} {better}".strip()
