"""What `--against` says about each model."""

import json
from pathlib import Path

import numpy as np
from helpers import mixed_table, spec_of
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cvreport

TABLE, EARLIER = mixed_table("regression", 300), Path("earlier.json")


def against(first, second):
    EARLIER.write_text(json.dumps(first().to_dict()))
    result = second(against=EARLIER)
    return result, result.to_dict()["against"]


def study(table=TABLE, models=("ridge", "knn"), **dataset):
    return lambda **keys: cvreport.run(spec_of(list(models), dataset=dataset), table, **keys)


def test_a_lost_feature_is_named_and_each_model_is_paired_with_itself():
    result, found = against(study(), study(exclude=["b", "colour"]))
    assert (
        found["dropped"]
        and "features removed: `colour` and `b`" in found["message"]
        and not found["changes"]
    )
    assert found["models"][0]["gain"]["high"] < 0 and found["models"][1]["changes"]
    assert result.report.summary[0].lead == "It has got worse."


def test_a_model_that_is_not_the_best_can_get_worse_without_failing_the_run():
    worse = {"type": "knn", "params": {"n_neighbors": 1}}
    result, found = against(study(), study(models=["ridge", worse, "tree"]))
    ridge, knn, tree = found["models"]
    assert result.ok and "Clearly worse than before: `knn`" in found["message"]
    assert (ridge["gain"]["estimate"], ridge["changes"], tree["changes"]) == (0, [], ["new"])
    assert knn["changes"] == ["`n_neighbors` was unset, and is `1`"]


def test_changed_columns_are_named():
    later = TABLE.assign(b=TABLE["b"] / 1000, noise=np.random.default_rng(1).normal(size=300))
    _, found = against(study(), study(later))
    assert found["changes"] == ["column added: `noise`", "the values or their order differ in `b`"]


def test_a_parameter_deep_in_a_pipeline_is_named():
    def study_of(depth):
        model = make_pipeline(StandardScaler(), RandomForestRegressor(5, max_depth=depth))
        return lambda **keys: cvreport.evaluate(model, TABLE[["a"]], TABLE["y"], jobs=1, **keys)

    [model] = against(study_of(2), study_of(3))[1]["models"]
    assert model["changes"] == ["`RandomForestRegressor.max_depth` was `2`, and is `3`"]
