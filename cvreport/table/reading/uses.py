"""What the spec does with each column, as far as that bears on reading it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from cvreport.table.names import find_column, folded
from cvreport.table.options import DatasetOptions

Role: TypeAlias = Literal["feature", "target", "time", "weight", "group"]


@dataclass(frozen=True)
class Uses:
    roles: dict[str, Role]
    categorical: set[str]
    used: set[str]


def uses_of(columns: list[str], options: DatasetOptions, also_used: Collection[str]) -> Uses:
    alike = defaultdict(list)
    for column in dict.fromkeys(columns):
        alike[folded(column)].append(column)

    def found(wanted: Iterable[str | None]) -> set[str]:
        matches = (find_column(name, alike[folded(name)]) for name in wanted if name)
        return {match for match in matches if match}

    order: tuple[Role, ...] = ("group", "weight", "time", "target")
    roles = {name: role for role in order for name in found([getattr(options, role)])}
    features = set(columns) if options.features is None else found(options.features)
    used = (features - found(options.exclude)) | roles.keys() | found(also_used)
    return Uses(roles, found(options.categorical), used)


def keeps_text(options: DatasetOptions) -> Callable[[str], bool]:
    """Tells by its name whether a column must not be parsed as numbers."""
    named = [*options.categorical, options.group, options.date_format and options.time]
    wanted = {folded(name) for name in named if name}
    return lambda name: bool(wanted) and folded(name) in wanted
