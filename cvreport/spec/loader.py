"""A file or a dict to a Spec, with every problem placed at its line."""

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import ValidationError

from cvreport import limits
from cvreport.data.columns import with_real_names
from cvreport.data.options import DatasetOptions
from cvreport.data.reading.layout import decode, peek_columns
from cvreport.errors import Problem, Problems, Refused
from cvreport.spec.document import Document
from cvreport.spec.schema import Spec

SpecInput: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Source:
    """A spec, and where it came from."""

    spec: Spec
    path: Path | None
    document: Document
    scorers: Mapping[str, Any]  # live ones from Python, by the names that stand in the spec

    @property
    def folder(self) -> Path:
        return _folder(self.path)

    @property
    def files(self) -> list[Path]:
        """The spec and the files that it names, which no output may replace."""
        named = [self.spec.dataset.path or "", *(m.file for m in self.spec.models if m.file)]
        # Unlike `Path.expanduser`, this does not raise for an unknown user.
        files = [self.folder / os.path.expanduser(name) for name in named]  # noqa: PTH111
        return [*files, self.path] if self.path else files

    @contextmanager
    def placing_problems(self) -> Iterator[None]:
        try:
            yield
        except Refused as refused:
            raise _placed(list(refused.problems), self.document) from None


def load_spec(given: SpecInput, scorers: Mapping[str, Any] = {}) -> Source:
    path = None if isinstance(given, Mapping) else Path(given)
    document = Document(str(path or ""))
    if isinstance(given, Mapping):
        document.values = dict(given)
    else:
        document.read(_text(Path(given)))
    problems = list(document.problems)
    try:
        spec = Spec.model_validate(document.values, context=scorers)
    except ValidationError as invalid:
        for error in invalid.errors():
            where = document.place(error["loc"], at_key=error["type"] == "unknown_key")
            problems.append(Problem(error["msg"], error["loc"], where))
    if problems:
        raise _placed(problems + _column_problems(document.values, _folder(path)), document)
    return Source(spec, path, document, scorers)


def _folder(path: Path | None) -> Path:
    return path.absolute().parent if path else Path.cwd()


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(limits.SPEC_BYTES + 1)
    except OSError as error:
        raise Refused(
            Problem(f"cannot read the spec: {error.strerror}.", where=str(path))
        ) from None
    if len(raw) > limits.SPEC_BYTES:
        message = f"a spec may hold {limits.SPEC_BYTES:,} bytes. For a table, use `cvreport init`."
        raise Refused(Problem(message, where=str(path)))
    # Text copied from a web page has no-break spaces where YAML needs plain ones.
    return unicodedata.normalize("NFC", decode(raw)[0]).replace("\xa0", " ")


def _column_problems(values: Any, folder: Path) -> list[Problem]:
    """Misspelt columns, from the file's header alone, to report beside the schema's problems."""
    problems = Problems()
    if isinstance(values, dict) and isinstance(dataset := values.get("dataset"), dict):
        known = {key: value for key, value in dataset.items() if key in DatasetOptions.model_fields}
        with suppress(ValidationError), problems.gather():
            options = DatasetOptions.model_validate(known)
            if columns := peek_columns(options, folder):
                with_real_names(options, columns)
    return problems.found


def _placed(problems: list[Problem], document: Document) -> Refused:
    placed = [
        replace(each, where=document.place(each.key)) if each.key and not each.where else each
        for each in problems
    ]
    return Refused(*sorted(dict.fromkeys(placed), key=_line_and_column))


def _line_and_column(problem: Problem) -> tuple[int, ...]:
    found = re.search(r":(\d+):(\d+)$", problem.where)
    return tuple(map(int, found.groups())) if found else ()
