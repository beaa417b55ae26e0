"""What a worker does with a job: fit, predict the test rows once, and score the training rows."""

import functools
import random
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
from threadpoolctl import ThreadpoolController

from cvreport import limits
from cvreport.arrays import Floats, Ints, Mask
from cvreport.fitting.failures import Failure, failure_of, failure_of_warning
from cvreport.fitting.fit import Fitted, Inputs, fit
from cvreport.fitting.predictions import Predictions
from cvreport.fitting.recipe import Recipe
from cvreport.fitting.shortcuts.shortcut import Shortcut, agrees
from cvreport.fitting.tuning import Nesting, choose
from cvreport.metrics.metric import Metric, Outcomes, Outputs
from cvreport.splits.splits import Splits
from cvreport.table.table import Table

SHORTCUT_JOBS = 8


@dataclass(frozen=True)
class Job:
    """One real refit, or a run of splits for a shortcut."""

    recipe: int
    splits: Splits
    score_training: Mask
    exact: bool = False
    nesting: Nesting = Nesting()


@dataclass
class Workshop:
    table: Table
    recipes: tuple[Recipe, ...]
    metrics: tuple[Metric, ...]
    seed: int
    threads: int = 1
    _inputs: dict[int, Inputs] = field(default_factory=dict)

    def __call__(self, job: Job) -> Predictions:
        start = time.perf_counter()
        with _thread_pools(len(sys.modules)).limit(limits=self.threads):
            done = self._solve(job) if job.exact else self._refit(job, 0)
        return replace(done, seconds=time.perf_counter() - start)

    def inputs(self, recipe: int) -> Inputs:
        if recipe not in self._inputs:
            self._inputs[recipe] = Inputs.of(
                self.recipes[recipe], self.table.frame, self.table.rules
            )
        return self._inputs[recipe]

    def train(self, recipe: int, rows: Ints, nesting: Nesting) -> tuple[Fitted, int, float]:
        """The fitted model, the candidate that tuning chose, and its inner score."""
        inputs, model = self.inputs(recipe), self.recipes[recipe]
        chosen, inner = 0, np.nan
        with _seeded(self.seed):
            if model.options.tune:
                headline = self.metrics[0]
                chosen, inner = choose(
                    inputs, self.table, rows, nesting, headline, self.seed, self.threads
                )
            encoder = inputs.encoder(rows)
            encoded = inputs.rows(rows, encoder)
            candidate = model.candidates[chosen]
            fitted = fit(model, candidate, encoder, encoded, self.table, rows, self.threads)
        return fitted, chosen, inner

    def _refit(self, job: Job, index: int) -> Predictions:
        split, inputs = job.splits.take([index]), self.inputs(job.recipe)
        train, result = split.train(0), Predictions.blank(split, len(self.metrics))
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                fitted, result.chosen[0], result.inner_scores[0] = self.train(
                    job.recipe, train, job.nesting
                )
                with _seeded(self.seed):
                    said = fitted.outputs(inputs.rows(split.test[0], fitted.encoder))
                    if job.score_training[index]:
                        known = fitted.outputs(inputs.rows(train, fitted.encoder))
                        result.train_scores[0] = self._scores(train, known)
            except (Exception, SystemExit) as error:
                return replace(result, errors={0: failure_of(error)})
        raised = dict.fromkeys(map(failure_of_warning, caught or ()), 1)
        return replace(result, said=said, warnings=raised)

    def _scores(self, rows: Ints, said: Outputs) -> Floats:
        outcomes = Outcomes.of(self.table, rows, said)
        return np.array([metric.pooled(outcomes) for metric in self.metrics])

    def _solve(self, job: Job) -> Predictions:
        """Solve by shortcut, check that against real refits, and refit whatever is in doubt."""
        splits = job.splits
        shortcut = Shortcut(self.recipes[job.recipe], self.inputs(job.recipe).source, self.table)
        said, doubtful, on_training = shortcut.solve(splits, job.score_training)
        solved = replace(Predictions.blank(splits, len(self.metrics)), said=said, exact=~doubtful)
        for index, known in on_training.items():
            solved.train_scores[index] = self._scores(splits.train(index), known)
        trusted = np.flatnonzero(~doubtful)
        for index in np.random.default_rng(self.seed).permutation(trusted)[:1].tolist():
            real = self._refit(job, index)
            if real.errors or not agrees(
                said.take(splits.test.positions(np.array([index]))), real.said
            ):
                doubtful[:] = True
        if doubtful.sum() > limits.REFITS // SHORTCUT_JOBS:
            reason = (
                "the shortcut is unsafe on these columns, and refits would pass the limit; use "
                "kfold"
            )
            return Predictions.blank(splits, len(self.metrics), Failure(reason))
        refits = [(at, self._refit(job, at[0])) for at in np.argwhere(doubtful)]
        return Predictions.joined(splits, [(np.arange(len(splits)), solved), *refits])


@functools.lru_cache(1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the thread pools is slow, and only an import can add one."""
    return ThreadpoolController()


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Some classes draw from the global generators. Seed those, and leave them as they were."""
    states = np.random.get_state(), random.getstate()
    np.random.seed(seed)
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(states[0])
        random.setstate(states[1])
