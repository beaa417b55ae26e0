"""One message, which the key figures and the mail's subject never contradict."""

import numpy as np
import pytest
import reference
from helpers import FEATURES, mixed_table, run
from reading import assert_reads_well
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

from cvreport.report.text import as_text

TABLE = mixed_table(rows=400)
NOISE = TABLE.assign(y=np.random.default_rng(0).permutation(TABLE["y"]))


@pytest.mark.parametrize(
    ("table", "keys", "message", "is_quoted"),
    [
        (TABLE, {}, "Of the 10% of rows that the model rates highest", True),
        (TABLE, {"metrics": ["accuracy"]}, "The model gets about 7", True),
        (TABLE, {"decision": {"capacity": 0.2}}, "Act on the top 20%.", True),
        (
            TABLE,
            {"decision": {"capacity": 0.2}, "gates": {"f1": {"at_least": 0.99}}},
            "Not ready",
            True,
        ),
        (NOISE, {"decision": {"capacity": 0.2}}, "Do not rely on this model yet.", False),
        (TABLE.assign(copy=TABLE["y"]), {}, "Do not quote a score yet.", False),
    ],
)
def test_the_worst_news_is_the_message(table, keys, message, is_quoted):
    report = run(table, **keys).report
    screen = as_text(report.summary)
    assert screen.startswith(message) and "accept:" not in screen
    assert ("Quote " in screen) == ("Quote " in report.subject) == is_quoted
    assert is_quoted or "Act on" not in screen


def test_the_top_tenth_is_that_of_scikit_learns_held_out_probabilities():
    pipeline = reference.pipeline(TABLE[FEATURES], LogisticRegression(**reference.CONVERGED))
    folds, is_yes = KFold(5, shuffle=True, random_state=0), (TABLE["y"] == "yes").to_numpy()
    proba = cross_val_predict(pipeline, TABLE[FEATURES], is_yes, cv=folds, method="predict_proba")
    top = [test[np.argsort(proba[test, 0])[:8]] for _, test in folds.split(TABLE)]
    result = run(TABLE)
    assert result.to_dict()["top_tenth"]["estimate"] == pytest.approx(is_yes[top].mean())
    assert_reads_well(result.save("out").parent)
