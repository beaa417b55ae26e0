"""The spec's JSON Schema, which passes what the loader takes and flags what it refuses.

pydantic's own schema describes values after they are read. This one describes them as typed.
"""

import re
from collections.abc import Iterable
from typing import Any, get_args

from pydantic.json_schema import GenerateJsonSchema
from sklearn.metrics import get_scorer_names

from cvreport.fitting.presets import BASELINE, MODEL_TYPES
from cvreport.metrics.catalog import METRICS
from cvreport.options import keyword, one_or_many
from cvreport.spec.schema import Spec
from cvreport.splits.catalog import STRATEGIES
from cvreport.splits.clock import Gap, Span
from cvreport.splits.given import OwnSplitter
from cvreport.splits.places import Distance
from cvreport.splits.strategy import Size
from cvreport.verdict.assessment import FINDING_CODES

Schema = dict[str, Any]


def _any_of(*schemas: Schema) -> Schema:
    return {"anyOf": list(schemas)}


def _text(pattern: str) -> Schema:
    return {"type": "string", "pattern": f"^(?:{pattern})$"}


def _any_case(pattern: str) -> str:
    """JSON Schema's patterns have no flag to ignore case."""
    return re.sub(r"(?<!\\)[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", pattern)


def _keywords(names: Iterable[str]) -> Schema:
    """The names to complete, and their other spellings."""
    names = list(names)
    spellings = _any_case("|".join(names)).replace("_", r"(?:_|[\s-]+)")
    return _any_of({"enum": names}, _text(rf"\s*(?:{spellings})\s*"))


def _ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _has(key: str) -> Schema:
    return {"required": [key], "properties": {key: _GIVEN}}


_GIVEN = {"not": {"type": "null"}}
_IMPORT_PATH = _text(r".*\..*")
# As text, a number may be quoted, or in a form that the editor's YAML does not know.
_WHOLE = r"\+?\d[\d_]*(?:\.0+)?"
_NUMBER = r"[-+]?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SIZE = _any_of(
    {"type": "integer", "minimum": 1},
    {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
    _text(r"(?=.*[1-9])(?:\d{0,2}(?:\.\d*)? ?%|0?\.\d+|\d[\d_]*|[\d.]+[eE][-+]?\d+)"),
)
_UNIT = _any_case("(?:s|sec|second|min|minute|h|hour|d|day|w|week|mo|month|q|quarter|y|yr|year)s?")
_SPAN = _any_of(_SIZE, _text(rf"[1-9]\d{{0,5}} ?{_UNIT}"))
_GAP = _any_of(_SPAN, {"const": 0}, _text(r"0(?:\.0| ?[a-z]+)?"))
_DISTANCE = _any_of(
    {"type": "number", "minimum": 0},
    _text(r"(?:\d{1,9}(?:\.\d+)?|\.\d+) ?" + _any_case("(?:m|metres?|meters?|km|ft|mi|miles?)?")),
)
_BY_PARSER = {
    get_args(kind)[1].func: schema
    for kind, schema in ((Size, _SIZE), (Span, _SPAN), (Gap, _GAP), (Distance, _DISTANCE))
}


class _AsTyped(GenerateJsonSchema):
    """The rules that hold for a field type wherever it is used."""

    def bool_schema(self, schema: Any) -> Schema:
        words = _text(_any_case("true|false|yes|no|on|off|t|f|y|n|0|1"))
        return _any_of({"type": "boolean"}, {"enum": [0, 1]}, words)

    def int_schema(self, schema: Any) -> Schema:
        return _any_of(super().int_schema(schema), _text(_WHOLE))

    def float_schema(self, schema: Any) -> Schema:
        return _any_of(super().float_schema(schema), _text(_NUMBER))

    def function_plain_schema(self, schema: Any) -> Schema:
        known = _BY_PARSER.get(schema["function"]["function"])
        return dict(known) if known else super().function_plain_schema(schema)

    def function_before_schema(self, schema: Any) -> Schema:
        read, reader = super().function_before_schema(schema), schema["function"]["function"]
        if reader is one_or_many:
            return _one_or_many(read.pop("items"), read)
        return _keywords(read["enum"]) if reader is keyword and "enum" in read else read

    def model_field_schema(self, schema: Any) -> Schema:
        """A blank value stands for the default."""
        given = super().model_field_schema(schema)
        if schema["schema"]["type"] != "default":
            return {"allOf": [given, _GIVEN]}
        default = {"default": given.pop("default")} if "default" in given else {}
        return _any_of(given, {"type": "null"}) | default


def _one_or_many(item: Schema, many: Schema | None = None) -> Schema:
    return _any_of(item, {"type": "array", "items": item} | (many or {}))


def editor_schema() -> Schema:
    spec = Spec.model_json_schema(schema_generator=_AsTyped)
    kinds, keys = spec["$defs"], spec["properties"]
    metrics = list(dict.fromkeys([*METRICS, *get_scorer_names()]))

    def replace(field: Schema, *forms: Schema) -> None:
        field.pop("allOf", None)
        field["anyOf"] = list(forms)

    model = kinds["ModelOptions"]
    kinds["ModelType"] = _any_of(_keywords(MODEL_TYPES), _IMPORT_PATH)
    replace(model["properties"]["type"], _ref("ModelType"), {"type": "null"})
    model["oneOf"] = [_has(key) for key in ("type", "file", "predictions")]
    spec["required"].remove("strategies")
    all_outside = {
        "required": ["models"],
        "properties": {"models": _one_or_many({"type": "object"} | _has("predictions"))},
    }
    spec["anyOf"] = [{"required": ["strategies"]}, _has("forecast"), all_outside]
    model["properties"]["tune"]["anyOf"][0]["additionalProperties"] = {"minItems": 1}
    model["if"] = {"properties": {"name": {"const": BASELINE}}, "required": ["name"]}
    model["then"] = {"properties": {"type": _keywords([BASELINE])}}
    kinds["Model"] = _any_of(_ref("ModelType"), _ref("ModelOptions"))

    types = {each: _keywords([name]) for name, each in STRATEGIES.items()}
    forms = []
    for strategy, names in (types | {OwnSplitter: _IMPORT_PATH}).items():
        options = kinds[strategy.__name__]
        options["properties"]["type"] = names
        options["required"] = sorted({"type", *options.get("required", [])})
        forms.append(_ref(strategy.__name__))
        if options["required"] == ["type"]:
            forms.append(names)
    kinds["Strategy"] = _any_of(*forms)

    for key, kind in (("models", "Model"), ("strategies", "Strategy")):
        replace(keys[key], _one_or_many(_ref(kind), _lengths(key)))

    kinds["Metric"] = _any_of(_keywords(metrics), _IMPORT_PATH)
    replace(keys["metrics"], _one_or_many(_ref("Metric")), {"type": "null"})

    gates, bound = kinds["Gates"], kinds["Bound"]
    gates["properties"] |= {name: _ref("Bound") for name in metrics}
    gates["patternProperties"], gates["additionalProperties"] = {r"\.": _ref("Bound")}, False
    bound["anyOf"] = [_has(key) for key in bound["properties"]]

    codes = _any_case("|".join(FINDING_CODES)).replace("-", r"[\s_-]")
    entry = _any_of({"enum": FINDING_CODES}, _text(rf"\s*(?:{codes})\s*(?::.*)?"))
    pair = {"type": "object", "minProperties": 1, "maxProperties": 1, "propertyNames": entry}
    kinds["Acceptance"] = _any_of(entry, pair)
    replace(keys["accept"], _one_or_many(_ref("Acceptance")), {"type": "null"})
    return spec


def _lengths(key: str) -> Schema:
    rules = Spec.model_fields[key].metadata
    most = next(rule.max_length for rule in rules if hasattr(rule, "max_length"))
    return {"minItems": 1, "maxItems": most}
