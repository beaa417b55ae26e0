"""The columns that a spec names, checked against those that the file has."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cvreport.data.names import column_finder, find_column
from cvreport.data.options import DatasetOptions
from cvreport.errors import Problems, refusal
from cvreport.words import code, suggestion

FEATURE_KEYS = ("features", "text", "encode")
_AT_ODDS = {"exclude": FEATURE_KEYS, "encode": ("text",), "categorical": ("text",)}


@dataclass(frozen=True)
class Uses:
    """What the spec does with each column, as far as that bears on reading it."""

    roles: dict[str, str]
    categorical: set[str]
    as_text: set[str]  # must not be parsed as numbers
    prose: set[str]
    used: set[str]
    missing: dict[str | None, list[str]]  # under None, the markers of every column


def uses_of(columns: list[str], options: DatasetOptions, also_used: Collection[str] = ()) -> Uses:
    find = column_finder(columns)

    def found(wanted: Iterable[str | None]) -> set[str]:
        return {match for name in wanted if name and (match := find(name))}

    roles = {match: role for name, role in options.roles[::-1] for match in found([name])}
    ids = found([options.id]) - roles.keys()
    categorical = found([*options.categorical, *options.kinds]) | ids
    features = set(columns) if options.features is None else found(options.features)
    missing: dict[str | None, list[str]] = {None: []}
    for name, markers in options.markers:
        missing.setdefault(name and (find(name) or name), []).extend(markers)
    return Uses(
        roles=roles,
        categorical=categorical,
        as_text=categorical | found([*options.group, options.date_format and options.time]),
        prose=found(options.text),
        used=(features - found(options.exclude))
        | roles.keys()
        | found([*also_used, *ids, *options.kinds, *(options.coordinates or ())]),
        missing=missing,
    )


def existing_column(name: str, columns: Sequence[str], *key: str | int) -> str:
    found = find_column(name, columns)
    if found is None:
        raise refusal(f"no column {code(name)} in the table. {suggestion(name, columns)}", *key)
    return found


def with_real_names(options: DatasetOptions, columns: Sequence[str]) -> DatasetOptions:
    """The options with every column spelled as the file spells it."""
    problems, find = Problems(), column_finder(columns)
    roles: dict[str, str] = {}
    lists: dict[str, dict[str, None]] = {}  # in order, each name once
    for name, key in options.roles:
        with problems.gather("dataset", key):
            found = existing_column(name, columns)
            if found in roles:
                raise refusal(f"{code(found)} already has another role. Give it only one.")
            roles[found] = key
    for key in (*FEATURE_KEYS, "exclude", "categorical", "coordinates"):
        for position, name in enumerate(getattr(options, key) or []):
            with problems.gather("dataset", key, name if key == "encode" else position):
                found = find(name) or existing_column(name, columns)
                if key in FEATURE_KEYS:
                    refuse_role_as_feature(found, roles)
                for other in _AT_ODDS.get(key, ()):
                    if found in lists.get(other, {}):
                        raise refusal(f"{code(found)} is in both `{other}` and `{key}`. Keep one.")
                lists.setdefault(key, {})[found] = None
    for marked, _ in options.markers:
        if marked is not None and not find(marked):
            with problems.gather("dataset", "missing"):
                existing_column(marked, columns)
    if options.id is not None:
        with problems.gather("dataset", "id"):
            existing_column(options.id, columns)
    problems.raise_any()
    real: dict[str, Any] = {role: name for name, role in roles.items()}
    real["group"] = [name for name, role in roles.items() if role == "group"]
    real |= {key: list(found) for key, found in lists.items()}
    real["encode"] = dict.fromkeys(lists.get("encode", ()), "target")
    return options.model_copy(update=real)


def refuse_role_as_feature(name: str, roles: Mapping[str, str]) -> None:
    if role := roles.get(name):
        raise refusal(f"{code(name)} is the {role}, so it cannot be a feature. Remove it here.")
