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
    # On the quoted score: it may be too good, or not the score of what the user meant to test.
    effect: Literal["flatters", "distorts"] | None = None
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
    """By its bare code, or by each one of its columns."""
    wanted = {folded(f"{code}:{column}") for column in columns}
    return code in accept or bool(wanted and wanted <= set(map(folded, accept)))


def by_acceptance(
    code: str, columns: Sequence[str], accept: Sequence[str]
) -> list[tuple[str, ...]]:
    """The columns that are still open, then those accepted, where there are any."""
    accepted = tuple(name for name in columns if is_accepted(code, [name], accept))
    return list(filter(None, [tuple(name for name in columns if name not in accepted), accepted]))


def _weighed(finding: Finding, accept: Sequence[str]) -> Finding:
    if not is_accepted(finding.code, finding.columns, accept):
        return finding
    level: Level = "warning" if finding.level == "critical" else "info"
    return replace(
        finding, level=level, effect=None, accepted=True, remedy="The spec accepts this."
    )


def accept_line(code: str, *columns: str) -> str:
    entries = [f"{code}:{column}" for column in columns] or [code]
    return quoted(f"accept: {json.dumps(entries, ensure_ascii=False)}")
