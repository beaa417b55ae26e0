"""The rivals' side of a job: `rival.py JOB DATA N_JOBS`. Prints its fold scores and times."""

import itertools
import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import reference
from jobs import JOBS
from sklearn import model_selection as ms


def model_of(kind):
    if kind in ("logistic", "ridge"):
        from sklearn.linear_model import LogisticRegression, Ridge

        return Ridge() if kind == "ridge" else LogisticRegression(**reference.CONVERGED)
    if kind == "tree":
        from sklearn.tree import DecisionTreeClassifier

        return DecisionTreeClassifier(random_state=0)
    if kind == "knn":
        from sklearn.neighbors import KNeighborsClassifier

        return KNeighborsClassifier()
    from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

    is_forest = kind == "random_forest"
    return (RandomForestClassifier if is_forest else HistGradientBoostingClassifier)(random_state=0)


def splitter_of(options, rows):
    window = options.get("window", 0)
    return {
        "holdout": ms.StratifiedShuffleSplit(1, test_size=0.2, random_state=0),
        "kfold": ms.KFold(5, shuffle=True, random_state=0),
        "stratified_kfold": ms.StratifiedKFold(5, shuffle=True, random_state=0),
        "shuffle_split": ms.ShuffleSplit(options.get("splits", 10), test_size=0.2, random_state=0),
        "leave_one_out": ms.LeaveOneOut(),
        "leave_p_out": ms.LeavePOut(2),
        "blocked_time_series": ms.TimeSeriesSplit(
            rows - window, max_train_size=window, test_size=1
        ),
    }[options["type"]]


def main(job, data, n_jobs):
    x = pd.read_csv(data)
    y = x.pop("y")
    scoring = {metric: reference.scorer(metric) for metric in job.metrics}
    scores, unsampled_seconds = {}, 0.0
    for strategy in job.strategies:
        options = strategy if isinstance(strategy, dict) else {"type": strategy}
        splitter = splitter_of(options, len(x))
        pipelines = {kind: reference.pipeline(x, model_of(kind)) for kind in job.models}
        if job.rival == "skore":
            import skore

            report = skore.evaluate(pipelines, x, y, splitter=splitter, n_jobs=n_jobs, pos_label=1)
            Path(f"skore-{options['type']}.html").write_text(report._repr_html_(), "utf-8")
            for kind, each in report.reports_.items():
                scores[f"{kind} {options['type']}"] = {
                    "roc_auc": each.metrics.roc_auc(aggregate=None).to_numpy().ravel().tolist()
                }
            continue
        for kind, pipeline in pipelines.items():
            splits = splitter
            if job.sampled_splits:
                splits = list(itertools.islice(splitter.split(x), job.sampled_splits))
                ms.cross_validate(
                    pipeline, x, y, cv=splits[:4], n_jobs=n_jobs
                )  # starts the workers
            start = time.perf_counter()
            found = ms.cross_validate(
                pipeline, x, y, cv=splits, scoring=scoring, return_train_score=True, n_jobs=n_jobs
            )
            if job.sampled_splits:
                others = splitter.get_n_splits(x) / job.sampled_splits - 1
                unsampled_seconds += (time.perf_counter() - start) * others
            scores[f"{kind} {options['type']}"] = {
                m: np.multiply(reference.sign(m), found[f"test_{m}"]).tolist() for m in job.metrics
            }
    Path("rival.json").write_text(json.dumps({"scores": scores, "unsampled": unsampled_seconds}))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(JOBS[sys.argv[1]], sys.argv[2], int(sys.argv[3]))
