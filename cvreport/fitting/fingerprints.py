"""Digests of everything that can change a prediction."""

import ast
import functools
import hashlib
import importlib.util
import json
import re
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cvreport.fitting.estimators import with_nested
from cvreport.fitting.recipe import Recipe
from cvreport.imports import imported_by_caller, own_modules
from cvreport.table.table import Table, is_text

CORE_LIBRARIES = ("sklearn", "numpy", "scipy", "pandas")
_UNKNOWABLE = "code in memory that may differ from its file"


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
    """None for a model that holds live Python objects, which no digest can vouch for."""
    modules = recipe_modules(recipe)
    try:
        # Not sorted: the order of a mapping's keys may matter to a model.
        options = json.dumps(recipe.options.model_dump(exclude={"name"}))
    except TypeError:
        return None
    # A module that the spec names may only pass on a class, or load others by name as it starts.
    named = set(re.findall(r'"type": "(\w+)\.', options))
    beside = own_modules() if named else []
    loaded = beside if named & {name.partition(".")[0] for name in beside} else []
    code = sorted(_code_digests([*CORE_LIBRARIES, *modules, *named, *loaded], set()))
    if _UNKNOWABLE in code:
        return None
    inner = (table.ordered, table.steps, table.kept_together) if recipe.options.tune else ()
    return digest(
        options,
        [columns[name] for name in recipe.features],
        *(table.y, table.weights, table.classes, table.positive, *inner, *rest),
        sys.version,
        _own_source(),
        code,
    )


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


def _code_digests(modules: Iterable[str], seen: set[str]) -> Iterator[str]:
    """An installed library's version, or the source of anyone's own code and all it imports."""
    for top in sorted({name.partition(".")[0] for name in modules}):
        if top in seen or top in sys.stdlib_module_names or top == "cvreport":
            continue
        seen.add(top)
        files = _files_of(top)
        own = [f for f in files if not any(map(f.is_relative_to, _library_folders()))]
        if files and not own:
            # Others may be reinstalled under the same version, or not imported until they are used.
            is_core = top in CORE_LIBRARIES
            yield f"{top} {library_version(top) if is_core else files[0].stat().st_mtime_ns}"
            continue
        if imported_by_caller(top):
            yield _UNKNOWABLE
        for file in (f for root in own for f in _sources_in(root)):
            source = file.read_bytes()
            yield digest(top, file.name, source)
            yield from _code_digests(_imported_by(source), seen)


def _files_of(top: str) -> list[Path]:
    spec = importlib.util.find_spec(top) if top != "__main__" else None
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return [Path(place) for place in places if place and Path(place).exists()]


def _sources_in(root: Path) -> list[Path]:
    return sorted(root.rglob("*.py")) if root.is_dir() else [root]


def _library_folders() -> list[str]:
    return [sysconfig.get_path("purelib"), *site.getsitepackages(), site.getusersitepackages()]


def library_version(top: str) -> str:
    return str(getattr(sys.modules.get(top), "__version__", ""))


def _imported_by(source: bytes) -> Iterator[str]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
