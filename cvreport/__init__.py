"""Cross-validation reports that say which number to quote, and how far off it may be."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cvreport.version import __version__

if TYPE_CHECKING:
    from cvreport.api import evaluate, run
    from cvreport.errors import Refused
    from cvreport.result import Result
    from cvreport.shipping.forecaster import Forecaster
    from cvreport.shipping.model import Model
    from cvreport.verification.command import verify

__all__ = ["Forecaster", "Model", "Refused", "Result", "__version__", "evaluate", "run", "verify"]
_HOMES = {
    "evaluate": "api",
    "run": "api",
    "verify": "verification.command",
    "Result": "result",
    "Forecaster": "shipping.forecaster",
    "Model": "shipping.model",
    "Refused": "errors",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    """Loaded on first use, so that the command line starts without scikit-learn."""
    if name not in _HOMES:
        raise AttributeError(f"module 'cvreport' has no attribute {name!r}")
    return getattr(import_module(f"cvreport.{_HOMES[name]}"), name)
