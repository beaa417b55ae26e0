"""Against simulations whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from helpers import entry, findings, run, spec_of

from cvreport.analyses.catalog import extra_splits
from cvreport.spec.loader import load_spec
from cvreport.spec.plan import planned

WIDTH = 10

pytestmark = pytest.mark.usefixtures("no_leak_checks")


def linear_table(seed, rows=150):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(rows, WIDTH))
    return pd.DataFrame(x).assign(y=0.5 * x.sum(1) + generator.normal(size=rows))


def excess_error(rows):
    """The variance of least squares on normal features, with unit noise."""
    return (1 + 1 / rows) * (rows - 2) / (rows - WIDTH - 2) - 1


def test_variance_and_pessimism_match_least_squares_theory():
    runs = [
        run(linear_table(seed), "linear", metrics=["mse"], diagnostics=True).to_dict()
        for seed in range(40)
    ]
    diagnoses = pd.DataFrame([each["diagnostics"][0] for each in runs])
    assert diagnoses["variance"].mean() == pytest.approx(excess_error(60), rel=0.1)
    assert diagnoses["bias_and_noise"].mean() == pytest.approx(1, rel=0.07)
    gain = np.mean([each["estimate"] for each in diagnoses["gain_from_doubling"]])
    assert gain == pytest.approx(excess_error(60) - excess_error(120), rel=0.2)
    # A straight line in log rows overstates the last step of a curve that flattens.
    pessimism = np.mean([each["strategies"][0]["pessimism"]["estimate"] for each in runs])
    assert 1 < pessimism / (excess_error(120) - excess_error(150)) < 2.5


def test_one_neighbour_on_noise_is_half_variance():
    generator = np.random.default_rng(0)
    table = pd.DataFrame({"x": generator.random(3000), "y": generator.integers(0, 2, 3000)})
    result = run(table, [{"type": "knn", "params": {"n_neighbors": 1}}], diagnostics=True)
    (found,) = result.to_dict()["diagnostics"]
    assert (found["variance"], found["bias_and_noise"]) == pytest.approx((0.25, 0.25), abs=0.02)
    assert findings(result, "overfit") and findings(result, "no-skill")


@pytest.mark.slow
def test_seed_movement_predicts_what_other_seeds_give():
    table, shuffles = linear_table(0), [{"type": "shuffle_split", "splits": 10}]
    runs = [run(table, "linear", shuffles, seed=seed).to_dict() for seed in range(30)]
    predicted = np.mean([each["strategies"][0]["seed_movement"] for each in runs])
    assert predicted == pytest.approx(
        np.std([each["verdict"]["estimate"] for each in runs]), rel=0.3
    )


@pytest.mark.slow
def test_picking_the_best_of_equal_models_is_corrected():
    quoted, measured = [], []
    models = [{"type": "naive_bayes", "features": [str(column)]} for column in range(WIDTH)]
    for seed in range(12):
        result = run(
            linear_table(seed, 100).assign(y=np.arange(100) % 2),
            models,
            "stratified_kfold",
            metrics=["accuracy"],
        )
        verdict = result.to_dict()["verdict"]
        quoted.append(verdict["estimate"])
        measured.append(entry(result, verdict["model"])["metrics"]["accuracy"]["estimate"])
        assert verdict["low"] <= quoted[-1] <= measured[-1] <= verdict["high"]
    assert np.mean(measured) > 0.55 and np.mean(quoted) == pytest.approx(0.5, abs=0.035)


@pytest.mark.parametrize(
    "strategy", ["kfold", "holdout", {"type": "kfold", "folds": 20, "repeats": 2}]
)
def test_the_extra_fits_train_on_at_most_one_and_a_half_five_fold_runs(strategy):
    with planned(
        load_spec(spec_of("linear", [strategy], diagnostics=True)),
        linear_table(0),
    ) as plan:
        whole, *extra = extra_splits(plan.design).values()
    extra += [whole] if strategy == "holdout" else []
    assert sum(each.splits.train_sizes.sum() for each in extra) <= 1.5 * 4 * 150
    assert run(linear_table(0), "linear", [strategy]).to_dict()["diagnostics"] == []
