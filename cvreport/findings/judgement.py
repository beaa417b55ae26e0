"""All that a run concludes."""

from dataclasses import dataclass

from cvreport.audit.audit import AUDIT_CODES
from cvreport.audit.finding import LEVELS, Checked, Finding, run_checks
from cvreport.findings.earlier import Change, EarlierRun, compare
from cvreport.findings.fit_rules import FIT_CHECKS
from cvreport.findings.gates import Gate, judge_gates
from cvreport.findings.leak_rules import LEAK_CHECKS
from cvreport.findings.score_rules import SCORE_CHECKS
from cvreport.findings.verdict import Verdict, decide
from cvreport.plan.checks import SPLIT_CHECKS
from cvreport.stats.study import Study

STUDY_CHECKS = (*FIT_CHECKS, *SCORE_CHECKS, *LEAK_CHECKS)
FINDING_CODES = [*AUDIT_CODES, *(check.code for check in (*SPLIT_CHECKS, *STUDY_CHECKS))]


@dataclass(frozen=True)
class Judgement:
    study: Study
    checked: tuple[Checked, ...]
    findings: tuple[Finding, ...]  # worst first
    verdict: Verdict
    gates: tuple[Gate, ...]
    change: Change | None

    @property
    def has_failed_fits(self) -> bool:
        return any(score.predictions.errors for score in self.study.scores.values())

    @property
    def all_well(self) -> bool:
        return (
            self.verdict.quotable
            and all(gate.passed for gate in self.gates)
            and not self.has_failed_fits
            and not (self.change and self.change.dropped)
        )


def worst_first(checked: tuple[Checked, ...]) -> tuple[Finding, ...]:
    findings = (finding for check in checked for finding in check.findings)
    return tuple(sorted(findings, key=lambda finding: LEVELS.index(finding.level)))


def judge(study: Study, earlier: EarlierRun | None = None) -> Judgement:
    checked = (*study.plan.checked, *run_checks(STUDY_CHECKS, study, study.plan.spec.accept))
    findings = worst_first(checked)
    verdict = decide(study, findings)
    change = compare(earlier, study, verdict) if earlier else None
    return Judgement(study, checked, findings, verdict, tuple(judge_gates(study, verdict)), change)
