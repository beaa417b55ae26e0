"""YAML text as plain values that remember their line and column."""

from dataclasses import dataclass, field
from typing import Any

import yaml

from cvreport import limits
from cvreport.errors import Key, Problem, Refused
from cvreport.options import Unquoted
from cvreport.words import code, one_line

_MERGE = "tag:yaml.org,2002:merge"


@dataclass
class Document:
    name: str
    values: Any = None
    problems: list[Problem] = field(default_factory=list)
    _keys: dict[Key, yaml.Mark] = field(default_factory=dict)
    _values: dict[Key, yaml.Mark] = field(default_factory=dict)
    _count: int = 0

    def place(self, key: Key, at_key: bool = False) -> str:
        """Where an entry stands, or else the nearest entry around it."""
        while key and key not in self._values:
            key, at_key = key[:-1], False
        mark = (self._keys.get(key) if at_key else None) or self._values.get(key)
        return self._at(mark) if mark else self.name

    def _at(self, mark: Any) -> str:
        return f"{self.name}:{mark.line + 1}:{mark.column + 1}"

    def read(self, text: str) -> None:
        try:
            root = yaml.compose(text, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            where = self._at(error.problem_mark or error.context_mark)
            raise Refused(Problem(_syntax_message(error), where=where)) from None
        except (yaml.YAMLError, RecursionError, ValueError):
            raise Refused(Problem("this is not a YAML text file.", where=self.name)) from None
        if root is None:
            message = "the spec is empty. `cvreport init DATA --target COL` writes one."
            raise Refused(Problem(message, where=self.name))
        self.values = self._plain(root, ())

    def _plain(self, node: yaml.Node, key: Key) -> Any:
        self._count += 1
        self._values[key] = node.start_mark
        if self._count > limits.SPEC_VALUES or len(key) > limits.SPEC_DEPTH:
            message = (
                f"with its aliases expanded, the spec passes the limit of {limits.SPEC_VALUES:,} "
                f"values or {limits.SPEC_DEPTH} levels. Write the entries out, or split the spec."
            )
            raise Refused(Problem(message, where=self._at(node.start_mark)))
        if "python/" in node.tag or node.tag.startswith("!"):
            message = f"a spec cannot use the YAML tag {code(node.tag)}. Remove it."
            self.problems.append(Problem(message, where=self._at(node.start_mark)))
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, (*key, at)) for at, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, key)
        assert isinstance(node, yaml.ScalarNode)
        text = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return text if node.style else Unquoted(text)

    def _mapping(self, node: yaml.MappingNode, key: Key) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for name_node, value in node.value:
            name, where = name_node.value, self._at(name_node.start_mark)
            if name_node.tag == _MERGE:
                sources = self._plain(value, (*key, name))
                for source in sources if isinstance(sources, list) else [sources]:
                    merged = source | merged if isinstance(source, dict) else merged
            elif not isinstance(name, str):
                message = "a key must be a word. Put text with braces or brackets in quotes."
                self.problems.append(Problem(message, where=where))
            elif name in own:
                first = self._keys[*key, name].line + 1
                message = f"{code(name)} is given twice, here and on line {first}. Keep one."
                self.problems.append(Problem(message, where=where))
            else:
                self._keys[*key, name] = name_node.start_mark
                own[name] = self._plain(value, (*key, name))
                if not isinstance(value, yaml.ScalarNode):
                    self._values[*key, name] = name_node.start_mark
        return merged | own


def _syntax_message(error: yaml.MarkedYAMLError) -> str:
    problem = one_line(error.problem)
    if "\\t" in problem:
        return "YAML cannot be indented with a tab. Use spaces."
    if "'`'" in problem:
        return "this looks like a Markdown code fence. Remove the lines of backticks."
    if "mapping values" in problem:
        return "a colon stands where YAML expects none. Check the indent, or quote the value."
    return f"this is not valid YAML: {problem}. Check the indents, brackets and quotes near here."
