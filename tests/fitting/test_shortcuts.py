import numpy as np
import pytest
import reference
from helpers import FEATURES, assert_equals_scikit_learn, entry, findings, mixed_table, run, spec_of
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut

from cvreport.fitting.runner import FoldRunner, Job
from cvreport.fitting.shortcuts import solvers
from cvreport.spec.loader import load_spec
from cvreport.spec.plan import planned

STRATEGIES = [
    "leave_one_out",
    {"type": "leave_p_out", "p": 2},
    "leave_one_group_out",
    {"type": "time_series_split", "splits": 31, "test_size": 1},
    {"type": "blocked_time_series", "window": 25, "gap": 1},
]
TROUBLES = {
    "collinear": lambda t, g: t.assign(twice=2 * t["a"] - t["count"]),
    "nearly collinear": lambda t, g: t.assign(close=t["a"] + 1e-6 * g.normal(size=len(t))),
    "constant": lambda t, g: t.assign(one=1.0, spike=np.arange(len(t)) == 40).astype(
        {"spike": float}
    ),
    "outlier": lambda t, g: t.assign(a=t["a"].where(t.index != 33, 1e7)),
    "trend": lambda t, g: t.assign(clock=1.7e9 + np.arange(len(t)) * 1.5),
    "nearly empty": lambda t, g: t.assign(rare=t["a"].where(t.index.isin([4, 50]))),
    "rare levels": lambda t, g: t.assign(kind=[f"k{n}" for n in g.geometric(0.4, len(t))]),
}


@pytest.mark.parametrize(
    ("model", "task"),
    [
        ("linear", "regression"),
        ("ridge", "regression"),
        ("ridge", "multiclass"),
        ("ridge", "binary"),
        ("logistic", "binary"),
        ("baseline", "regression"),
        ("baseline", "multiclass"),
    ],
)
@pytest.mark.usefixtures("no_leak_checks")
@settings(max_examples=12)
@given(
    st.sampled_from(STRATEGIES),
    st.lists(st.sampled_from(list(TROUBLES)), max_size=2),
    st.integers(0, 999),
)
def test_shortcuts_agree_with_real_refits(model, task, strategy, troubles, seed):
    generator, table = np.random.default_rng(seed), mixed_table(task, 70, seed)
    for trouble in troubles:
        table = TROUBLES[trouble](table, generator)
    dataset = {"features": [name for name in table if name != "y"], "group": "g"}
    spec = spec_of(
        model,
        [strategy],
        dataset,
        metrics=[["mae"], ["rmse"]][seed % 2] if task == "regression" else [],
    )
    with planned(load_spec(spec), table.assign(g=generator.permutation(70) // 2)) as plan:
        design = plan.design
        splits = design.resamplings[0].splits
        runner = FoldRunner(design.table, plan.learners, design.metrics[0], 0)
        splits = splits.take(np.sort(generator.permutation(len(splits))[:31]))
        everywhere = np.ones(len(splits), dtype=bool)
        solved = runner(Job(0, splits, everywhere, exact=True)).held_out
        for index in np.flatnonzero(solved.exact):
            real = runner(Job(0, splits.take([index]), everywhere)).held_out
            ours = solved.predicted.take(splits.test.positions(np.array([index])))
            np.testing.assert_allclose(ours.value, real.predicted.value, 1e-6, 1e-6)
            if real.predicted.proba is not None:
                np.testing.assert_allclose(ours.proba, real.predicted.proba, 0, 1e-6)
        assert troubles or model == "linear" or solved.exact.mean() > 0.9


@pytest.mark.parametrize(
    ("kind", "task", "model", "metrics"),
    [
        ("linear", "regression", LinearRegression(), ["mae", "mse"]),
        ("ridge", "regression", Ridge(), ["mae"]),
        ("logistic", "binary", LogisticRegression(**reference.CONVERGED), ["accuracy"]),
    ],
)
def test_leave_one_out_by_shortcut_equals_cross_validate(kind, task, model, metrics):
    table = mixed_table(task, 50)
    result = run(table, kind, "leave_one_out", metrics=metrics)
    assert entry(result)["exact_splits"] >= 48
    assert_equals_scikit_learn(
        result, kind, reference.pipeline(table[FEATURES], model), table, LeaveOneOut()
    )
    assert "an exact shortcut" in str(result.report.sections[-1])


def test_a_wrong_shortcut_is_caught_and_replaced_by_refits(monkeypatch):
    right = solvers.least_squares
    monkeypatch.setattr(
        solvers, "least_squares", lambda batch, y, strength: right(batch, y, 1.01 * strength)
    )
    table = mixed_table("regression", 40)
    result = run(table, "ridge", "leave_one_out", metrics=["mae"])
    assert entry(result)["exact_splits"] == 0
    assert_equals_scikit_learn(
        result, "ridge", reference.pipeline(table[FEATURES], Ridge()), table, LeaveOneOut()
    )


@pytest.mark.parametrize("params", [{"C": 0.25}, {"alpha": 4}])
@pytest.mark.filterwarnings("ignore:'C' was deprecated")
def test_the_logistic_shortcut_takes_either_name_of_its_penalty(params):
    table = mixed_table(rows=50)
    result = run(
        table, [{"type": "logistic", "params": params}], "leave_one_out", metrics="accuracy"
    )
    assert entry(result)["exact_splits"] >= 48 and not findings(result, "fit-warning")
    pipeline = reference.pipeline(
        table[FEATURES], LogisticRegression(C=0.25, **reference.CONVERGED)
    )
    assert_equals_scikit_learn(result, "logistic", pipeline, table, LeaveOneOut())
