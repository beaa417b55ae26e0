"""The scripts for the jobs in which cvreport shares work.

`shared_jobs.py JOB DATA N_JOBS` runs the script, and writes its scores to rival.json.
"""

import importlib
import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import reference
from jobs import JOBS
from sklearn import model_selection as ms
from sklearn.base import clone
from sklearn.metrics import get_scorer

CLASSES = {
    "ridge": "sklearn.linear_model.Ridge",
    "logistic": "sklearn.linear_model.LogisticRegression",
    "knn": "sklearn.neighbors.KNeighborsClassifier",
    "random_forest": "sklearn.ensemble.RandomForestClassifier",
    "gradient_boosting": "sklearn.ensemble.HistGradientBoostingClassifier",
}


def model_of(entry):
    kind = CLASSES.get(entry["type"], entry["type"])
    module, _, name = kind.rpartition(".")
    model = getattr(importlib.import_module(module), name)(**entry.get("params", {}))
    defaults = {"random_state": 0, "n_jobs": 1} | (
        reference.CONVERGED if entry["type"] == "logistic" else {}
    )
    known = model.get_params().keys() - ({"n_jobs"} if entry["type"] == "logistic" else set())
    return model.set_params(**{key: value for key, value in defaults.items() if key in known})


def folds_for(y, count):
    return (ms.StratifiedKFold if y.nunique() == 2 else ms.KFold)(
        count, shuffle=True, random_state=0
    )


def nested(job, x, y, n_jobs):
    """`n_jobs` goes to the search, or if it is negative to the outer loop."""
    [entry], scoring = job.models, {metric: reference.scorer(metric) for metric in job.metrics}
    pipeline = reference.pipeline(x, model_of(entry))
    grid = {f"model__{name}": values for name, values in entry["tune"].items()}
    search = ms.GridSearchCV(
        pipeline, grid, scoring=scoring[job.metrics[0]], cv=folds_for(y, 3), n_jobs=max(n_jobs, 1)
    )
    found = ms.cross_validate(
        search,
        x,
        y,
        cv=folds_for(y, 5),
        scoring=scoring,
        return_train_score=True,
        return_estimator=True,
        n_jobs=max(-n_jobs, 1),
    )
    chosen = [
        {name[7:]: value for name, value in each.best_params_.items()}
        for each in found["estimator"]
    ]
    scores = {m: np.multiply(reference.sign(m), found[f"test_{m}"]).tolist() for m in job.metrics}
    return {"scores": {f"{entry['type']} {job.strategies[0]}": scores}, "chosen": chosen}


def bootstrap(job, x, y, n_jobs):
    """Out of bag, and on the draw and the whole table for Harrell's correction."""
    from joblib import Parallel, delayed
    from sklearn import metrics

    pipeline, generator = (
        reference.pipeline(x, model_of({"type": "logistic"})),
        np.random.default_rng(0),
    )
    scorers = {"roc_auc": metrics.roc_auc_score, "brier": metrics.brier_score_loss}

    def draw(rows):
        proba = clone(pipeline).fit(x.take(rows), y.take(rows)).predict_proba(x)[:, 1]
        sides = (np.setdiff1d(np.arange(len(y)), rows), rows, np.arange(len(y)))
        return [
            [scorers[name](y.take(side), proba[side]) for side in sides] for name in job.metrics
        ]

    # The last stands for the fit on all rows.
    draws = [
        np.sort(generator.integers(len(y), size=len(y))) for _ in range(job.strategies[0]["draws"])
    ]
    found = np.array(
        Parallel(n_jobs)(delayed(draw)(rows) for rows in [*draws, np.arange(1, len(y))])
    )
    return {
        "scores": {
            "logistic bootstrap": dict(zip(job.metrics, found[:-1, :, 0].T.tolist(), strict=True))
        }
    }


def decisions(job, x, y, n_jobs):
    """Each model's scores, profit at a threshold from inner folds, segments and importances."""
    from joblib import Parallel, delayed
    from sklearn.inspection import permutation_importance
    from sklearn.metrics import roc_auc_score

    asked = job.keys["decision"]

    def fold(pipeline, train, test):
        known, truth = x.take(train), y.take(train).to_numpy()
        inner = ms.cross_val_predict(
            pipeline, known, truth, cv=folds_for(y, 3), method="predict_proba"
        )[:, 1]
        order = np.argsort(-inner)
        threshold = inner[
            order[(asked["benefit"] * truth[order] - asked["cost"]).cumsum().argmax()]
        ]
        model, held_out = clone(pipeline).fit(known, truth), (x.take(test), y.take(test))
        scores = {
            m: [
                reference.sign(m) * get_scorer(reference.scorer(m))(model, *side)
                for side in (held_out, (known, truth))
            ]
            for m in job.metrics
        }
        permutation_importance(model, *held_out, scoring="roc_auc", n_repeats=1, random_state=0)
        return scores, pd.DataFrame(
            {"p": model.predict_proba(held_out[0])[:, 1], "threshold": threshold}, test
        )

    splits, scores = list(folds_for(y, 5).split(x, y)), {}
    pipelines = {kind: reference.pipeline(x, model_of({"type": kind})) for kind in job.models}
    done = iter(
        Parallel(n_jobs)(
            delayed(fold)(each, *split) for each in pipelines.values() for split in splits
        )
    )
    for kind in pipelines:
        by_fold, rows = zip(*(next(done) for _ in splits), strict=True)
        rows = pd.concat(rows).assign(y=y)
        ((rows["p"] >= rows["threshold"]) * (asked["benefit"] * rows["y"] - asked["cost"])).mean()
        for column in job.keys["segments"]:
            rows.groupby(x[column]).apply(lambda part: roc_auc_score(part["y"], part["p"]))
        scores[f"{kind} stratified_kfold"] = {
            m: [each[m][0] for each in by_fold] for m in job.metrics
        }
    return {"scores": scores}


def text(job, x, y, n_jobs):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    pipeline = make_pipeline(
        TfidfVectorizer(sublinear_tf=True, min_df=2), LogisticRegression(max_iter=1000)
    )
    found = ms.cross_validate(
        pipeline, x["review"], y, cv=folds_for(y, 5), scoring="roc_auc", n_jobs=n_jobs
    )
    return {"scores": {"logistic stratified_kfold": {"roc_auc": found["test_score"].tolist()}}}


SCRIPTS = {"GridSearchCV": nested, "bootstrap": bootstrap, "decisions": decisions, "text": text}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    wanted = JOBS[sys.argv[1]]
    table = pd.read_csv(sys.argv[2])
    found = SCRIPTS[wanted.script](wanted, table.drop(columns="y"), table["y"], int(sys.argv[3]))
    Path("rival.json").write_text(json.dumps(found | {"unsampled": 0}))
