"""What a worker does with a job: fit, and predict the test rows and the training rows."""

import functools
import sys
import time
import warnings
from dataclasses import dataclass, field, replace

import numpy as np
from threadpoolctl import ThreadpoolController

from cvreport import limits
from cvreport.arrays import Ints, Mask, seeded
from cvreport.data.table import Table
from cvreport.evaluation import Failure, HeldOut
from cvreport.fitting.failures import failure_of, failure_of_warning
from cvreport.fitting.learner import FeatureSource, Learner
from cvreport.fitting.shortcuts.shortcut import Shortcut, agrees
from cvreport.fitting.training import Fitted, fit
from cvreport.fitting.tuning import choose
from cvreport.metrics.metric import Metric, Prediction
from cvreport.splits.resampling import Nesting
from cvreport.splits.splits import Splits

SHORTCUT_JOBS = 8


@dataclass(frozen=True)
class Job:
    """One real refit, or a run of splits for a shortcut."""

    learner: int
    splits: Splits
    predict_training: Mask
    exact: bool = False
    nesting: Nesting = Nesting()


@dataclass(frozen=True)
class Answer:
    """A job's predictions. Only tuning lets a metric or a threshold change them."""

    held_out: HeldOut
    on_training: dict[int, Prediction] = field(default_factory=dict)  # by split
    seconds: float = 0.0


@dataclass
class FoldRunner:
    table: Table
    learners: tuple[Learner, ...]
    tuning_metric: Metric
    seed: int
    threads: int = 1
    _sources: dict[int, FeatureSource] = field(default_factory=dict)

    def __call__(self, job: Job) -> Answer:
        start = time.perf_counter()
        with _thread_pools(len(sys.modules)).limit(limits=self.threads):
            answer = self._solve(job) if job.exact else self._refit(job, 0)
        return replace(answer, seconds=time.perf_counter() - start)

    def source(self, learner: int) -> FeatureSource:
        if learner not in self._sources:
            frame, rules = self.table.frame, self.table.provenance.rules
            self._sources[learner] = FeatureSource(self.learners[learner], frame, rules)
        return self._sources[learner]

    def train(self, learner: int, rows: Ints, nesting: Nesting) -> tuple[Fitted, int, float]:
        """The fitted model, the setting that tuning chose, and its inner score."""
        source, table, chosen, inner = self.source(learner), self.table, 0, np.nan
        with seeded(self.seed):
            if source.learner.settings:
                metric = self.tuning_metric
                chosen, inner = choose(
                    source, table, rows, nesting, metric, self.seed, self.threads
                )
            encoder = source.encoder(rows)
            encoded = source.rows(rows, encoder)
            fitted = fit(source.learner, chosen, encoder, encoded, table, rows, self.threads)
        return fitted, chosen, inner

    def _refit(self, job: Job, index: int) -> Answer:
        split, source, on_training = job.splits.take([index]), self.source(job.learner), {}
        train = split.train(0)
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                fitted, chosen, inner = self.train(job.learner, train, job.nesting)
                with seeded(self.seed):
                    done = HeldOut.of(
                        split, fitted.predict(source.rows(split.test[0], fitted.encoder))
                    )
                    if job.predict_training[index]:
                        on_training[0] = fitted.predict(source.rows(train, fitted.encoder))
            except (Exception, SystemExit) as error:
                return Answer(HeldOut.of(split, failure_of(error)))
        done.chosen[0], done.inner_scores[0] = chosen, inner
        done.warnings.update(dict.fromkeys(map(failure_of_warning, caught or ()), 1))
        return Answer(done, on_training)

    def _solve(self, job: Job) -> Answer:
        """Solve by shortcut, check that against real refits, and refit whatever is in doubt."""
        splits = job.splits
        shortcut = Shortcut(self.learners[job.learner], self.source(job.learner).data, self.table)
        predicted, doubtful, on_training = shortcut.solve(splits, job.predict_training)
        solved = replace(HeldOut.of(splits, predicted), exact=~doubtful)
        trusted = np.flatnonzero(~doubtful)
        for index in np.random.default_rng(self.seed).permutation(trusted)[:1].tolist():
            real = self._refit(job, index).held_out
            ours = predicted.take(splits.test.positions(np.array([index])))
            if real.errors or not agrees(ours, real.predicted):
                doubtful[:], on_training = True, {}
        if doubtful.sum() > limits.REFITS // SHORTCUT_JOBS:
            reason = "the shortcut is unsafe on these columns, and refits would pass the limit"
            return Answer(HeldOut.of(splits, Failure(f"{reason}; use kfold")))
        pieces = [(np.arange(len(splits)), solved)]
        for index in np.flatnonzero(doubtful).tolist():
            refit = self._refit(job, index)
            pieces.append((np.array([index]), refit.held_out))
            on_training |= dict(zip([index], refit.on_training.values(), strict=False))
        return Answer(HeldOut.joined(splits, pieces), on_training)


@functools.lru_cache(1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the thread pools is slow, and only an import can add one."""
    return ThreadpoolController()
