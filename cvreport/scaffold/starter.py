"""`cvreport init DATA`: a first spec for a table."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cvreport.errors import Problem, Refused
from cvreport.scaffold.draft import Draft
from cvreport.scaffold.examples import refuse_existing, write_new
from cvreport.scaffold.proposals import propose_roles
from cvreport.spec.settings import parsed_settings


def write_spec(
    data: Path, target: str, out: Path | None, settings: Sequence[str]
) -> tuple[Path, list[str]]:
    """The file, and what was decided in it."""
    out = out or Path(data.name.removesuffix(".gz")).with_suffix(".yaml")
    refuse_existing(out)
    draft = Draft({"path": str(data), "target": target, **parsed_settings(settings)})
    try:
        table = propose_roles(draft)
    except Refused as refused:
        raise Refused(*(_for_the_command_line(each, data) for each in refused.problems)) from None
    draft.dataset["path"] = Path(os.path.relpath(data.resolve(), out.resolve().parent)).as_posix()
    write_new({out: draft.text(table).encode()})
    return out, draft.summary(table)


def _for_the_command_line(problem: Problem, data: Path) -> Problem:
    is_setting = len(problem.key) > 1 and problem.key[1] not in ("path", "target")
    how = f" With `init`, give it as `--set {problem.key[1]}=VALUE`." if is_setting else ""
    return replace(problem, message=problem.message + how, where=problem.where or str(data))
