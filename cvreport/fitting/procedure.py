"""All that is done with a fold's training rows: tuning, calibrating, and the fit itself."""

from dataclasses import replace

import numpy as np

from cvreport.arrays import Ints
from cvreport.data.table import Table
from cvreport.evaluation import HeldOut
from cvreport.fitting.calibrating import fit_calibrator
from cvreport.fitting.failures import FitError
from cvreport.fitting.learner import FeatureSource
from cvreport.fitting.training import Fitted, fit
from cvreport.fitting.tuning import Search, choose
from cvreport.metrics.metric import Metric
from cvreport.splits.inner import inner_splits
from cvreport.splits.resampling import Nesting


def train(
    source: FeatureSource,
    table: Table,
    rows: Ints,
    nesting: Nesting,
    metric: Metric | None,
    seed: int,
    threads: int = 1,
    choice: tuple[int, float] | None = None,
) -> tuple[Fitted, int, float]:
    """The fitted model, the setting that tuning chose by `metric`, and its inner score.

    `choice` has the last two where the search is done already.
    """
    learner, (chosen, inner_score) = source.learner, choice or (0, np.nan)

    def fit_on(some: Ints) -> Fitted:
        return fit(
            learner, chosen, *source.training(table, some, nesting, seed), table, some, threads
        )

    if not learner.inner_runs or (choice and not learner.calibrate):
        return fit_on(rows), chosen, inner_score
    if not (splits := inner_splits(table, rows, nesting, learner.tune_folds, seed)):
        verb = "tune" if learner.settings else "calibrate"
        raise FitError(f"a training fold has too few groups or times to {verb} within")
    if learner.settings and metric and not choice:
        search = Search(source, table, splits, nesting, seed, threads)
        chosen, inner_score = choose(learner, table, splits, metric, search.outcomes)
    if not learner.calibrate:
        return fit_on(rows), chosen, inner_score
    pieces = []
    for index in range(len(splits)):
        fitted = fit_on(splits.train(index))
        predicted = fitted.predict(source.rows(splits.test[index], fitted.encoder))
        pieces.append((np.array([index]), HeldOut.of(splits.take([index]), predicted)))
    calibrator = fit_calibrator(learner.calibrate, HeldOut.joined(splits, pieces).labelled(table))
    return replace(fit_on(rows), calibrator=calibrator), chosen, inner_score
