"""A suspicion as a finding, and what the user's own model then makes of it."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cvreport.arrays import Ints
from cvreport.blocks.digits import Digits
from cvreport.checks.finding import Finding, Retest, Suspicion
from cvreport.checks.probe import Probe, Trial
from cvreport.evaluation import HeldOut
from cvreport.splits.folds import leak_free_folds
from cvreport.splits.splits import Splits
from cvreport.stats.estimates import point_estimate
from cvreport.stats.scores import Scores
from cvreport.words import code

_MATERIAL = 0.03  # of the error of guessing
_MATERIAL_WITHOUT_INTERVAL = 0.1


def folds_by(probe: Probe, groups: Ints) -> Splits:
    """Those that would be quoted if these groups were declared."""
    table = replace(probe.table, groups=groups, duplicate_groups=None)
    return leak_free_folds(table).split(table, probe.seed)


def suspected(
    suspicion: Suspicion,
    remedy: str,
    columns: tuple[str, ...],
    fix: Mapping[str, Any],
    trials: tuple[Trial, Trial] | None = None,
    is_sure: bool = False,
) -> Finding:
    """As it stands until it is settled: critical only where the probe leaves no doubt."""
    seen = suspicion.evidence
    if trials:
        seen += _scores("A quick probe model", trials[0].words(), trials[1].words(), suspicion)
    return Finding(
        "critical" if is_sure else "warning", seen, remedy, columns, "flatters", fix, suspicion
    )


def settled(finding: Finding, scores: Scores, model: str, retested: HeldOut) -> Finding:
    """Critical if the harder test falls outside the model's interval, and otherwise a note."""
    metric = scores.headline
    listed = scores.of(model)[scores.headline]
    suspicion = finding.suspicion
    assert suspicion
    cautious = point_estimate(metric, retested.labelled(scores.table), retested.splits)
    if retested.errors or math.isnan(drop := metric.sign * (listed.value - cautious)):
        seen = f"{finding.observation} {code(model)} has no score {suspicion.cautious}."
        return replace(finding, observation=seen)
    share = scores.share_of_guess_error(drop)
    flatters = share > _MATERIAL_WITHOUT_INTERVAL
    if listed.jackknife:
        half_width = min(listed.high - listed.value, listed.value - listed.low)
        flatters = share > _MATERIAL and drop > half_width
    digits = Digits.suiting(listed)
    both = f"{metric.label} {digits(listed.value)}", digits(cautious)
    found = replace(
        finding,
        level="critical",
        observation=suspicion.evidence + _scores(code(model), *both, suspicion),
        retest=Retest(model=model, as_listed=listed.value, cautious=cautious),
    )
    if flatters:
        return found
    return replace(found, level="info", remedy="That is not clearly worse.", effect=None)


def _scores(who: str, as_listed: str, cautious: str, suspicion: Suspicion) -> str:
    return f" {who} scores {as_listed} {suspicion.as_listed}, and {cautious} {suspicion.cautious}."
