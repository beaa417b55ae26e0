"""A problem with the user's input: where it is, what was found, and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeAlias

Key: TypeAlias = tuple[str | int, ...]


@dataclass(frozen=True)
class Problem:
    message: str
    key: Key = ()  # the spec entry at fault, such as ("dataset", "target")
    where: str = ""  # "file:line:column"; the spec loader fills it in from the key

    def __str__(self) -> str:
        place = self.where or ".".join(map(str, self.key))
        return f"{place}: {self.message}" if place else self.message


class Refused(Exception):
    """The input cannot be used, and nothing was written.

    `problems` holds each fault, with its `message`, the spec `key` at fault, and `where` it stands.
    """

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def refusal(message: str, *key: str | int) -> Refused:
    return Refused(Problem(message, key))


class Problems:
    """Gathers the refusals of independent steps, so that the user sees them all at once."""

    def __init__(self) -> None:
        self.found: list[Problem] = []

    def add(self, message: str, *key: str | int) -> None:
        self.found.append(Problem(message, key))

    @contextmanager
    def gather(self, *parent: str | int) -> Iterator[None]:
        try:
            yield
        except Refused as refused:
            self.found += [replace(each, key=(*parent, *each.key)) for each in refused.problems]

    def raise_any(self) -> None:
        if self.found:
            raise Refused(*dict.fromkeys(self.found))
