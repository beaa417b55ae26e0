"""What release 9c25f34 wrote still opens, and its numbers still hold."""

import json
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

from cvreport.verdict.against import read_earlier

HERE = Path(__file__).parent


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["classifier", "regression", "own"])
def test_a_saved_model_predicts_the_same(name):
    if name == "own" and sys.version_info[:2] != (3, 11):
        pytest.skip("a pickled class loads only in the Python that saved it")
    model, rows = joblib.load(HERE / f"{name}.joblib"), pd.read_csv(HERE / "new.csv")
    then = pd.read_csv(HERE / "predicted.csv")
    if name == "regression":
        np.testing.assert_allclose(model.predict(rows), then[name], 1e-12)
        return
    assert list(model.predict(rows)) == list(then[name])
    assert list(model.classes_) == ["churn", "stay"]
    np.testing.assert_allclose(model.predict_proba(rows)[:, 0], then[f"{name}_churn"], 1e-12)


def test_a_stored_results_file_opens_whole():
    stored = json.loads((HERE / "gapminder-results.json").read_text("utf-8"))
    read = read_earlier(HERE / "gapminder-results.json")
    assert read.model_dump(mode="json", exclude_unset=True) == stored
