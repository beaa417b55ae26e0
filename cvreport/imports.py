"""What a spec names by import path. Only a checked class or the user's own code is called."""

import functools
import importlib
import inspect
import os
import site
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, cast

from cvreport.errors import Problems, refusal
from cvreport.words import code, listing, one_line, suggestion

Role = Literal["an estimator", "a transformer", "a sampler", "a splitter"]
_METHODS: dict[Role, tuple[str, ...]] = {
    "an estimator": ("fit", "predict"),
    "a transformer": ("fit", "transform"),
    "a sampler": ("fit_resample",),
    "a splitter": ("split", "get_n_splits"),
}
_PACKAGES = {
    name: name for name in ("catboost", "category_encoders", "lightgbm", "skrub", "xgboost")
}
_PACKAGES["imblearn"] = "imbalanced-learn"
_EXPERIMENTAL = {"IterativeImputer": "iterative_imputer", "Halving": "halving_search_cv"}
_folder = Path()


@contextmanager
def modules_beside(folder: Path) -> Iterator[None]:
    """Let the spec name modules in its folder, as they are on disk now. Then forget them."""
    global _folder
    loaded, writes_bytecode, _folder = set(sys.modules), sys.dont_write_bytecode, folder
    sys.path.append(str(folder))  # last, so that a stray `random.py` shadows nothing
    importlib.invalidate_caches()
    try:
        yield
    finally:
        for name in set(own_modules()) - loaded:
            del sys.modules[name]
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(str(folder))]
        sys.dont_write_bytecode = writes_bytecode


def own_modules() -> list[str]:
    """The loaded modules that lie beside the spec."""
    return [name for name, module in list(sys.modules.items()) if _lies_beside(name, module)]


def _lies_beside(name: str, module: object) -> bool:
    details, top = getattr(module, "__dict__", {}), name.partition(".")[0]
    is_bare_folder = details.get("__file__", "") is None and "__path__" in details
    places = details["__path__"] if is_bare_folder else [details.get("__file__")]
    starts = (f"{_folder}{os.sep}{top}.", f"{_folder}{os.sep}{top}{os.sep}")
    return top != "cvreport" and any(f"{place}{os.sep}".startswith(starts) for place in places)


def is_installed(module: str) -> bool:
    """Whether a loaded module is part of Python or of a released package, wherever that lies."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names:
        return True
    file = getattr(sys.modules.get(module), "__file__", None)
    folders = Path(file).parents if file else ()
    is_in_package = any(_holds_package(each, top) for each in reversed(folders))
    return is_in_package or bool(file and _holds_package(Path(file), f"{top}.py"))


@functools.cache
def _holds_package(path: Path, name: str) -> bool:
    if path.name != name:
        return False
    if str(path.parent) in (*site.getsitepackages(), site.getusersitepackages()):
        return True
    records = (record.read_bytes() for record in path.parent.glob("*.dist-info/RECORD"))
    return any(f"\n{name}{end}".encode() in b"\n" + record for record in records for end in "/,")


def portable(value: object) -> bytes:
    """A pickle that carries the user's own classes, so that it loads where their files are not."""
    import cloudpickle

    modules = [sys.modules[name] for name in own_modules()]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(value))
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def load_class(path: str, *roles: Role) -> type:
    found = load(path, f"{listing(roles, 'or')} class", lambda found: _is_class_for(found, roles))
    return cast(type, found)


def _is_class_for(found: Any, roles: Sequence[Role]) -> bool:
    wanted = (_METHODS[role] for role in roles)
    return inspect.isclass(found) and any(all(hasattr(found, m) for m in ms) for ms in wanted)


def load_estimator(path: str) -> Any:
    """An estimator class, or from a module beside the spec an estimator or a function."""

    def suits(found: Any) -> bool:
        if inspect.isclass(found) or path.rpartition(".")[0] not in own_modules():
            return _is_class_for(found, ["an estimator"])
        return hasattr(found, "fit") or (inspect.isfunction(found) and _is_own(found))

    return load(path, "an estimator class, or an estimator or a function of your own", suits)


def load_scorer(path: str) -> Any:
    def suits(found: Any) -> bool:
        is_known = _is_own(found) or getattr(found, "__module__", "").startswith("sklearn.metrics")
        return callable(found) and not inspect.isclass(found) and is_known

    return load(path, "a scorer or a function of your own", suits)


def _is_own(found: Any) -> bool:
    return getattr(found, "__module__", None) in own_modules()


def load(path: str, wanted: str, suits: Callable[[Any], bool]) -> Any:
    module_name, _, class_name = path.rpartition(".")
    top, *inner = module_name.split(".")
    only = f"A spec can only name {wanted}."
    if not all(part.isidentifier() for part in path.split(".")):
        raise refusal(f"{code(path)} is not an import path such as `sklearn.svm.SVC`.", "type")
    if top in sys.stdlib_module_names or "__main__" in inner:
        raise refusal(
            f"{code(path)} is part of Python itself. {only} "
            "If you mean your own file, give it another name.",
            "type",
        )
    module = _import(module_name)
    for start, switch in _EXPERIMENTAL.items():
        if top == "sklearn" and class_name.startswith(start):
            importlib.import_module(f"sklearn.experimental.enable_{switch}")
    found = getattr(module, class_name, None)
    if found is None:
        classes = [name for name, value in vars(module).items() if suits(value)]
        hint = suggestion(class_name, classes) if classes else only
        raise refusal(f"{code(module_name)} has no {code(class_name)}. {hint}", "type")
    if not suits(found):
        raise refusal(f"{code(path)} cannot be used here. {only}", "type")
    return found


def _import(name: str) -> Any:
    top = name.partition(".")[0]
    if (_folder / top).is_dir() or (_folder / f"{top}.py").is_file():
        # With bytecode, Python would miss an edit of the same size within the same second.
        sys.dont_write_bytecode = True
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as missing:
        absent = missing.name or name
        if absent in _PACKAGES:
            message = f"{code(absent)} is not installed. Run `pip install {_PACKAGES[absent]}`."
        elif absent == top:
            message = (
                f"there is no module {code(top)}. Install the package that has it, or if it is "
                f"your own, put {code(top + '.py')} beside the spec."
            )
        elif absent.startswith(f"{top}."):
            message = f"there is no module {code(absent)}. Check the path."
        else:
            message = f"{code(name)} imports {code(absent)}, which is not installed."
        raise refusal(message, "type") from None
    except (Exception, SystemExit) as error:
        raise refusal(f"importing {code(name)} failed: {described(error)}", "type") from None


def declared_parameters(cls: type) -> list[str] | None:
    """None for a class that takes any."""
    declared = inspect.signature(cls).parameters
    return None if any(each.kind is each.VAR_KEYWORD for each in declared.values()) else [*declared]


def construct(cls: type, params: Mapping[str, Any], known: Sequence[str] | None = None) -> Any:
    """Call a class from `load_class`, refusing parameters that are not `known`."""
    signature = inspect.signature(cls).parameters
    problems = Problems()
    for name in params:
        if known is not None and name not in known:
            hint = suggestion(name, known)
            problems.add(f"{cls.__name__} has no parameter {code(name)}. {hint}", "params", name)
    problems.raise_any()
    tuples = {name for name, each in signature.items() if isinstance(each.default, tuple)}
    given = {
        name: tuple(value) if name in tuples and isinstance(value, list) else value
        for name, value in params.items()
    }
    try:
        return cls(**given)
    except (Exception, SystemExit) as error:
        raise refusal(
            f"{cls.__name__} rejects these `params`: {described(error)}", "params"
        ) from None


def described(error: BaseException) -> str:
    first_line = next(iter(str(error).strip().splitlines()), "")
    return one_line(f"{type(error).__name__}: {first_line}")[:300].rstrip(": ")
