"""Opens saved models of format 1, whose first line names this module.

Their pickles name a dozen classes of cvreport 0.1. Importing this puts plain records under those
names, and the outermost one then turns itself into a `Model`.
"""

import sys
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from cvreport.fitting.presets import MODEL_TYPES
from cvreport.shipping.model import Model

_FORMER = {
    "fitting.fit": "Fitted",
    "fitting.recipe": "Recipe",
    "fitting.options": "ModelOptions StepOptions",
    "fitting.candidates": "Candidate",
    "fitting.encoding": "Encoder",
    "table.reading.rules": "Missing NumberRule DateRule CategoryRule",
    "table.reading.numbers": "NumberFormat",
    "table.reading.dates": "DateFormat",
}
_RULE_KINDS = {"NumberRule": "number", "DateRule": "date", "CategoryRule": "category"}


class _Record:
    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state.get("__dict__", state))  # pydantic nests its fields


def _plain(value: Any) -> Any:
    if isinstance(value, _Record):
        return {name: _plain(each) for name, each in vars(value).items()}
    return sorted(value) if isinstance(value, frozenset) else value


def _parameters(part: Any) -> Any:
    try:
        return part.get_params()
    except AttributeError:  # it has none, or its library has gained one since
        return vars(part)


def _chosen(candidates: Any, fitted: Any) -> Any:
    """The candidate whose settings the fitted parts have, since format 1 did not say."""
    found = {
        f"{type(part).__name__.lower()}__{name}" if part is not fitted.estimator else name: value
        for part in (*fitted.transformers, fitted.estimator)
        for name, value in _parameters(part).items()
    }
    return max(
        candidates, key=lambda c: sum(repr(found.get(k)) == repr(v) for k, v in c.settings.items())
    )


class Predictor:
    def __setstate__(self, state: dict[str, Any]) -> None:
        fitted, labels = state["fitted"], state["classes_"]
        options, preset = fitted.recipe.options, MODEL_TYPES.get(fitted.recipe.options.type)
        recipe = {
            "name": str(options.name),
            "chain": cloudpickle.dumps(_chosen(fitted.recipe.candidates, fitted).chain),
            "rules": {
                name: {"kind": _RULE_KINDS[type(rule).__name__], **_plain(rule)}
                for name, rule in state["rules"].items()
            },
            "features": fitted.recipe.features,
            "preset": str(options.type) if preset else "",
            "chooses_solver": False,
            "weight_argument": None,
            "classes": tuple(map(str, labels)),
            "labels": labels,
            "positive": fitted.positive,
            **{key: getattr(options, key) for key in ("preprocess", "scale", "threshold")},
        }
        parts = {
            key: getattr(fitted, key) for key in ("transformers", "estimator", "classes", "seen")
        }
        parts |= {"labels": np.arange(len(fitted.seen)), "one_call": preset and preset.one_call}
        trained = {
            "levels": state["levels"],
            "encoder": _plain(fitted.encoder),
            "fitted": cloudpickle.dumps(parts),
        }
        self.__class__ = Model
        self.__setstate__({"format": 2, "recipe": recipe, "trained": trained})


for _path, _names in _FORMER.items():
    _module = sys.modules.setdefault(f"cvreport.{_path}", ModuleType(f"cvreport.{_path}"))
    vars(_module).update({name: type(name, (_Record,), {}) for name in _names.split()})
