"""A finding, and the checks that make them."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, Literal, TypeAlias, TypeVar

from cvreport.table.names import folded
from cvreport.words import code as quoted

Level = Literal["critical", "warning", "info"]
LEVELS: tuple[Level, ...] = ("critical", "warning", "info")
_Subject = TypeVar("_Subject")


@dataclass(frozen=True)
class Finding:
    level: Level
    seen: str  # what was measured, and what it does to the score
    remedy: str = ""
    columns: tuple[str, ...] = ()
    code: str = ""  # the check fills this in
    accepted: bool = False

    @property
    def message(self) -> str:
        return f"{self.seen} {self.remedy}".strip()


@dataclass(frozen=True)
class CouldNotCheck:
    reason: str


# None where the check does not apply at all.
Answer: TypeAlias = list[Finding] | CouldNotCheck | None


@dataclass(frozen=True)
class Checked:
    code: str
    claim: str  # true when there are no findings
    findings: tuple[Finding, ...] = ()
    not_run: str = ""

    @property
    def passed(self) -> bool:
        return not self.not_run and not self.findings


@dataclass(frozen=True)
class Check(Generic[_Subject]):
    code: str
    claim: str
    look: Callable[[_Subject], Answer]


def run_checks(
    checks: Sequence[Check[_Subject]], subject: _Subject, accept: Sequence[str]
) -> list[Checked]:
    done = []
    for check in checks:
        answer = check.look(subject)
        if isinstance(answer, CouldNotCheck):
            done.append(Checked(check.code, check.claim, not_run=answer.reason))
        elif answer is not None:
            found = (_weighed(replace(each, code=check.code), accept) for each in answer)
            done.append(Checked(check.code, check.claim, tuple(found)))
    return done


def is_accepted(code: str, columns: Sequence[str], accept: Sequence[str]) -> bool:
    accepted = {folded(entry) for entry in accept}
    return code in accept or any(folded(f"{code}:{column}") in accepted for column in columns)


def _weighed(finding: Finding, accept: Sequence[str]) -> Finding:
    if not is_accepted(finding.code, finding.columns, accept):
        return finding
    level: Level = "warning" if finding.level == "critical" else "info"
    return replace(finding, level=level, accepted=True, remedy="The spec accepts this.")


def accept_line(code: str, column: str = "") -> str:
    entry = f"{code}:{column}" if column else code
    return quoted(f"accept: [{json.dumps(entry, ensure_ascii=False)}]")
