"""The columns that a spec names, checked against those that the file has."""

from collections.abc import Sequence

from cvreport.errors import Problems, refusal
from cvreport.table.names import find_column
from cvreport.table.options import DatasetOptions
from cvreport.words import code, suggestion

ROLES = ("target", "group", "time", "weight")


def existing_column(name: str, columns: Sequence[str], *key: str | int) -> str:
    found = find_column(name, columns)
    if found is None:
        raise refusal(f"no column {code(name)} in the table. {suggestion(name, columns)}", *key)
    return found


def with_real_names(options: DatasetOptions, columns: Sequence[str]) -> DatasetOptions:
    """The options with every column spelled as the file spells it."""
    problems = Problems()
    roles: dict[str, str] = {}
    lists: dict[str, list[str]] = {}
    for key in ROLES:
        if (name := getattr(options, key)) is not None:
            with problems.gather("dataset", key):
                found = existing_column(name, columns)
                if found in roles.values():
                    raise refusal(f"{code(found)} already has another role. Give it only one.")
                roles[key] = found
    for key in ("features", "exclude", "categorical"):
        for position, name in enumerate(getattr(options, key) or []):
            with problems.gather("dataset", key, position):
                found = existing_column(name, columns)
                if key == "features":
                    refuse_role_as_feature(found, roles)
                if key == "exclude" and found in lists.get("features", []):
                    raise refusal(f"{code(found)} is in both `features` and `exclude`. Keep one.")
                if found not in lists.setdefault(key, []):
                    lists[key].append(found)
    problems.raise_any()
    return options.model_copy(update={**roles, **lists})


def refuse_role_as_feature(name: str, roles: dict[str, str]) -> None:
    for role, column in roles.items():
        if column == name:
            raise refusal(f"{code(name)} is the {role}, so it cannot be a feature. Remove it here.")
