"""All that a run concludes, and its one exit status."""

from collections.abc import Mapping
from dataclasses import dataclass

from cvreport.analyses.catalog import ANALYSES
from cvreport.checks.audit import AUDIT_CODES, Audit
from cvreport.checks.duplicates import Duplicates
from cvreport.checks.finding import Check, Checked, Effect, Finding, run_checks, worst_first
from cvreport.checks.fits import FIT_CHECKS, FITTED_ELSEWHERE, UNSCORED_MODEL
from cvreport.checks.scores import score_checks
from cvreport.stats.scores import Scores
from cvreport.verdict.against import compare
from cvreport.verdict.gates import Gate, Gates, judge_gates
from cvreport.verdict.quote import Verdict, decide
from cvreport.verdict.results import Against, Results


def _checks(audit: Audit, has_fits: bool = True) -> list[Check[Scores]]:
    own = (check for analysis in ANALYSES for check in analysis.checks)
    return [
        FITTED_ELSEWHERE,
        *(FIT_CHECKS if has_fits else [UNSCORED_MODEL]),
        *score_checks(audit),
        *own,
    ]


FINDING_CODES = [*AUDIT_CODES, *(check.code for check in _checks(Audit((), Duplicates(0), ())))]


@dataclass(frozen=True, kw_only=True)
class Assessment:
    scores: Scores
    audit: Audit
    checked: tuple[Checked, ...]
    findings: tuple[Finding, ...]  # worst first
    verdict: Verdict
    gates: tuple[Gate, ...]
    change: Against | None

    def with_effect(self, effect: Effect) -> Finding | None:
        return next((finding for finding in self.findings if finding.effect == effect), None)

    @property
    def ok(self) -> bool:
        return (
            self.verdict.quotable
            and all(gate.passed for gate in self.gates)
            and not self.with_effect("fails")
            and not (self.change and self.change.dropped)
        )


def assess(
    scores: Scores,
    audit: Audit,
    gates: Gates,
    new_rows: int | None = None,
    earlier: Results | None = None,
    versions: Mapping[str, str] = {},
) -> Assessment:
    checked = (
        *audit.checked,
        *run_checks(_checks(audit, scores.saw_training), scores, audit.accept),
    )
    verdict = decide(scores, findings := worst_first(checked), new_rows)
    return Assessment(
        scores=scores,
        audit=audit,
        checked=checked,
        findings=findings,
        verdict=verdict,
        gates=tuple(judge_gates(gates, scores, verdict)),
        change=compare(earlier, scores, verdict, versions) if earlier else None,
    )
