"""The file of a saved model."""

import re
import uuid
from collections.abc import Iterable
from pathlib import Path

import joblib

from cvreport.errors import Problem, Refused
from cvreport.report.folder import refusing_on_failure
from cvreport.shipping.forecaster import Forecaster
from cvreport.shipping.model import Model
from cvreport.words import one_line

_OUR_START = re.compile(
    rb"(?s)\A\x80.*cvreport(\x94\x8c(\x05Model|\nForecaster)|\.fitting\.predictor)"
)


def is_saved_model(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_OUR_START.search(file.read(200)))


def load_model(path: Path) -> Model | Forecaster:
    try:
        if not is_saved_model(path):
            raise ValueError("`cvreport fit` did not write it")
        model: Model | Forecaster = joblib.load(path)
    except Exception as error:  # unpickling runs the code of the model's own libraries
        reason = getattr(error, "strerror", None) or error
        raise Refused(
            Problem(f"cannot load this model: {one_line(reason)}.", where=str(path))
        ) from None
    return model


def write_whole(out: Path, pieces: Iterable[bytes]) -> None:
    draft = out.with_name(f".{uuid.uuid4().hex}.part")
    with refusing_on_failure(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.writelines(pieces)
            draft.replace(out)
        finally:
            draft.unlink(missing_ok=True)
