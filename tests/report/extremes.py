"""Studies at the edges of what a report must show."""

from functools import cache

import numpy as np
import pandas as pd
from helpers import mixed_table, run

AWKWARD = [
    "<script>alert(1)</script>",
    "a|b *c* _d_ [e](f)",
    "$x^2$ and $\\bad{$",
    "{{ 7*7 }} {% x %}",
    "../../up",
    "=SUM(A1)",
    "_顧客 Отток `q`",
]


@cache
def awkward_names():
    table = mixed_table("multiclass").rename(
        columns=dict(zip(["a", "b", "y"], AWKWARD, strict=False))
    )
    table[AWKWARD[2]] = table[AWKWARD[2]].map(
        dict(zip(["low", "mid", "high"], AWKWARD[4:], strict=True))
    )
    models = [
        {"type": "ridge", "name": name, "params": {"alpha": 3.0**n}}
        for n, name in enumerate(AWKWARD)
    ]
    strategies = [{"type": "kfold", "name": name} for name in AWKWARD[4:]]
    return run(
        table, models, strategies, {"target": AWKWARD[2]}, title=" ".join(AWKWARD), diagnostics=True
    )


def crowded():
    generator = np.random.default_rng(0)
    x = generator.normal(size=(600, 20))
    labels = (x + generator.normal(size=x.shape) / 2).argmax(1)
    table = (
        pd.DataFrame(x)
        .add_prefix("a_rather_long_measurement_name_")
        .assign(y=[f"Product category number {n}" for n in labels])
    )
    models = [
        {
            "type": "knn",
            "name": f"nearest_neighbours_with_a_very_long_name_k{k}",
            "params": {"n_neighbors": k},
        }
        for k in range(1, 13)
    ]
    strategies = [
        "holdout",
        "kfold",
        "stratified_kfold",
        "shuffle_split",
        {"type": "kfold", "name": "repeated_ten_fold_cross_validation", "folds": 10, "repeats": 2},
    ]
    return run(table, models, strategies, diagnostics=True)


@cache
def many_splits():
    return run(
        mixed_table("regression", 450).assign(y=lambda t: t["y"] * 1e6), "ridge", "leave_p_out"
    )


def refused_quote():
    return run(mixed_table().assign(copy=lambda t: t["y"]), gates={"beats_baseline": True})


EXTREMES = {each.__name__: each for each in (awkward_names, crowded, many_splits, refused_quote)}
