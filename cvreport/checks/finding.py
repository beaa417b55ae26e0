"""A finding, and the checks that make them."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from cvreport.arrays import Ints
from cvreport.data.names import folded
from cvreport.records import Real, Record
from cvreport.splits.splits import Splits
from cvreport.words import code as quoted
from cvreport.words import listing, yaml_flow

Level = Literal["critical", "warning", "info"]
LEVELS: tuple[Level, ...] = ("critical", "warning", "info")
_Subject = TypeVar("_Subject")


# What a finding means for the quoted score, and for the run.
Effect = Literal[
    "flatters",  # it may be too good
    "distorts",  # it is not the score of what the user meant to test
    "fails",  # the exit code is 1, even if the spec accepts the finding
    "untapped",  # a column that no model gets would clearly help
    "unskilled",  # a rule that needs no model does as well
    "avoided",  # it concerns only scores that are not quoted
]


@dataclass(frozen=True, kw_only=True, eq=False)
class Suspicion:
    """A harder test that the table may call for. The user's own model shows if it matters."""

    evidence: str
    as_listed: str  # each follows a score, as in "0.98 for values that it has seen"
    cautious: str
    splits: Splits | None = None  # by default those that are quoted
    groups: Ints | None = None  # for tuning to respect
    without: tuple[str, ...] = ()  # features


class Retest(Record):
    """The leading model's headline score, as listed and under the test that a finding implies."""

    model: str
    as_listed: Real
    cautious: Real


@dataclass(frozen=True)
class Finding:
    level: Level
    observation: str  # what was measured, and what it does to the score
    remedy: str = ""
    columns: tuple[str, ...] = ()
    effect: Effect | None = None
    fix: Mapping[str, Any] = field(default_factory=dict)  # the cautious answer, as keys of a spec
    suspicion: Suspicion | None = None
    retest: Retest | None = None
    code: str = ""  # the check fills this in
    accepted: bool = False

    @property
    def message(self) -> str:
        return f"{self.observation} {self.remedy}".strip()


@dataclass(frozen=True)
class CouldNotCheck:
    reason: str


# None where the check does not apply at all.
Answer: TypeAlias = list[Finding] | CouldNotCheck | None


@dataclass(frozen=True)
class Checked:
    code: str
    claim: str  # true when there are no findings
    cannot_see: str
    findings: tuple[Finding, ...] = ()
    not_run: str = ""
    early: bool = False

    @property
    def passed(self) -> bool:
        return not self.not_run and not self.findings


@dataclass(frozen=True)
class Check(Generic[_Subject]):
    code: str
    claim: str
    run: Callable[[_Subject], Answer]
    cannot_see: str  # what may be wrong although it passes
    early: bool = False  # told before the fits start, since it may make them fail


def run_checks(
    checks: Sequence[Check[_Subject]], subject: _Subject, accept: Sequence[str]
) -> list[Checked]:
    done = []
    for check in checks:
        answer = check.run(subject)
        if isinstance(answer, CouldNotCheck):
            done.append(Checked(check.code, check.claim, check.cannot_see, not_run=answer.reason))
        elif answer is not None:
            found = (_weighed(replace(each, code=check.code), accept) for each in answer)
            done.append(
                Checked(check.code, check.claim, check.cannot_see, tuple(found), early=check.early)
            )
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
    effect = finding.effect if finding.effect in ("fails", "avoided") else None
    remedy = "The spec accepts this."
    return replace(finding, level=level, effect=effect, accepted=True, remedy=remedy)


def worst_first(checked: Sequence[Checked]) -> tuple[Finding, ...]:
    findings = (finding for check in checked for finding in check.findings)
    # A place or a series can make one of its columns look like a leak, so ask about it first.
    return tuple(
        sorted(
            findings,
            key=lambda f: (LEVELS.index(f.level), bool(f.suspicion and not f.suspicion.splits)),
        )
    )


def question(asked: str, if_so: str, code: str, *columns: str) -> str:
    return f"{asked} If so, {if_so}. If not, add {accept_line(code, *columns)}."


def dataset_lines(fix: Mapping[str, Any]) -> str:
    lines = (quoted(f"{key}: {yaml_flow(value)}") for key, value in fix.items())
    return f"{listing(lines)} under `dataset`"


def accept_line(code: str, *columns: str) -> str:
    entries = [f"{code}:{column}" for column in columns] or [code]
    return quoted(f"accept: {json.dumps(entries, ensure_ascii=False)}")
