"""Digests of everything that can change a prediction."""

import functools
import hashlib
import io
import os
import pickle
import sys
import types
from pathlib import Path
from typing import Any

import numpy as np
import sklearn

from cvreport.fitting.libraries import with_nested
from cvreport.fitting.recipe import Recipe
from cvreport.imports import is_installed
from cvreport.table.table import Table, is_text

CORE_LIBRARIES = ("sklearn", "numpy", "scipy", "pandas")


def digest(*parts: Any) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hashed.update(f"{part.dtype}{part.shape}".encode())
            hashed.update(np.ascontiguousarray(part).view(np.uint8).data)
        else:
            hashed.update(f"{part!r}\0".encode())
    return hashed.hexdigest()[:32]


def column_digests(table: Table) -> dict[str, str]:
    return {
        name: digest(name, column.cat.categories.tolist(), column.cat.codes.to_numpy())
        if is_text(column)
        else digest(name, column.to_numpy())
        for name, column in table.frame.items()
    }


def recipe_digest(recipe: Recipe, table: Table, columns: dict[str, str], *rest: Any) -> str | None:
    """None for a model that depends on something which no digest can vouch for."""
    options, content = recipe.options, io.BytesIO()
    pickler = _Contents(content)
    try:
        pickler.dump([candidate.chain for candidate in recipe.candidates])
    except Exception:  # an object may refuse to be pickled in any way that it likes
        return None
    if pickler.is_open_ended and options.cache_tag is None:
        return None
    inner = (table.ordered, table.steps, table.groups, table.twins) if options.tune else ()
    times = columns[table.time] if options.tune and table.time else None
    return digest(
        content.getvalue(),
        options.model_dump(exclude={"name", "params", "steps", "tune"}),
        [list(options.params), list(options.tune)],
        [(columns[name], table.rules[name].dtype) for name in recipe.features],
        *(table.y, table.weights, table.classes, table.positive, times, *inner, *rest),
        _own_source(),
        _environment(),
    )


class _Contents(pickle.Pickler):
    """Writes unfitted estimators with the files that they name, and notices own code."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.fast = True  # so that equal values give equal bytes, shared or not
        self.is_open_ended = False

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, type | types.FunctionType) and not is_installed(value.__module__):
            self.is_open_ended = True
            source = getattr(sys.modules.get(value.__module__), "__file__", None) or ""
            return f"{value.__module__}.{value.__qualname__} {_file_digest(source)}".encode()
        if isinstance(value, str | os.PathLike) and os.fspath(value):
            path = os.path.expanduser(value)  # noqa: PTH111
            self.is_open_ended |= os.path.isdir(path)  # noqa: PTH112
            return f"{path} {found}".encode() if (found := _file_digest(path)) else None
        return None


def _file_digest(path: str) -> str:
    if not os.path.isfile(path):  # noqa: PTH113 - any text may be tried, however long
        return ""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _environment() -> list[Any]:
    """Every installed package, since any may be a dependency of a model."""
    stamps = [
        (file.parent.name, file.stat().st_mtime_ns)
        for folder in dict.fromkeys(sys.path)
        for pattern in ("*.dist-info/METADATA", "*.egg-info/PKG-INFO")
        for file in sorted(Path(folder).glob(pattern))
    ]
    return [sys.version, sklearn.get_config(), *map(library_version, CORE_LIBRARIES), *stamps]


def recipe_modules(recipe: Recipe) -> set[str]:
    parts = (
        part for each in recipe.candidates for link in each.chain for part in with_nested(link)
    )
    return {type(part).__module__ for part in parts}


@functools.cache
def _own_source() -> str:
    root = Path(__file__).parents[1]
    files = [f for part in ("fitting", "metrics", "splits") for f in (root / part).rglob("*.py")]
    return digest(*(file.read_bytes() for file in sorted([*files, root / "imports.py"])))


def library_version(top: str) -> str:
    return str(getattr(sys.modules.get(top), "__version__", ""))
