"""YAML that is safe to show, and still reads back as the same values."""

from typing import Any

import yaml

from cvreport.words import DIRECTION_CONTROL, escape_direction


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = '"' if DIRECTION_CONTROL.search(data) else None  # only these quotes have escapes
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def yaml_text(value: Any, **options: Any) -> str:
    return escape_direction(yaml.dump(value, Dumper=_Dumper, **options))
