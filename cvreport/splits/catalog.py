"""Every strategy that a spec can name: each class in this package that sets its own `type`."""

import importlib
import inspect
import pkgutil
from collections.abc import Iterator
from pathlib import Path

from cvreport.splits.strategy import Strategy


def _named_below(parent: type[Strategy]) -> Iterator[tuple[str, type[Strategy]]]:
    for child in parent.__subclasses__():
        if "type" in inspect.get_annotations(child):
            yield child.model_fields["type"].default, child
        yield from _named_below(child)


for _module in pkgutil.iter_modules([str(Path(__file__).parent)]):
    importlib.import_module(f"{__package__}.{_module.name}")

STRATEGIES = dict(sorted(_named_below(Strategy)))
