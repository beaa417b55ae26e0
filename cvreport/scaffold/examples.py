"""Copying a shipped example, and writing files that must not exist yet."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

import yaml

from cvreport.errors import Problem, Refused, refusal
from cvreport.report.folder import refusing_on_failure
from cvreport.words import code, suggestion


def copy_example(name: str, out: Path | None) -> Path:
    shipped = files("cvreport.specs")
    specs = {f.name.removesuffix(".yaml"): f for f in shipped.iterdir() if f.name.endswith(".yaml")}
    if name not in specs:
        raise refusal(f"there is no example {code(name)}. {suggestion(name, sorted(specs))}")
    spec, out = specs[name].read_bytes(), out or Path(f"{name}.yaml")
    data = yaml.safe_load(spec)["dataset"]["path"]
    contents = {out: spec}
    for path in (data, data.replace(".csv", "-later.csv")):
        if (file := shipped.joinpath(path)).is_file():
            table, copy = file.read_bytes(), out.parent / path
            if not (copy.is_file() and copy.read_bytes() == table):
                contents[copy] = table
    write_new(contents)
    return out


def refuse_existing(*paths: Path) -> None:
    message = "this file exists, and `init` never overwrites. Move it, or choose another --out."
    if taken := [Problem(message, where=str(path)) for path in paths if path.exists()]:
        raise Refused(*taken)


def write_new(contents: Mapping[Path, bytes]) -> None:
    refuse_existing(*contents)
    for path, content in contents.items():
        with refusing_on_failure(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(content)
