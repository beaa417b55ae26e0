"""What a worker does with a job: fit, and predict the test rows and the training rows."""

import functools
import sys
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from cvreport import limits
from cvreport.arrays import Floats, Ints, Mask, seeded
from cvreport.data.table import Table
from cvreport.evaluation import Failure, HeldOut, Shuffles
from cvreport.fitting.failures import failure_of, failure_of_warning
from cvreport.fitting.forecasting import backtest
from cvreport.fitting.forecasting.forecaster import FittedForecaster
from cvreport.fitting.forecasting.history import History
from cvreport.fitting.learner import FeatureSource, Learner
from cvreport.fitting.procedure import train
from cvreport.fitting.shortcuts.shortcut import Shortcut, agrees
from cvreport.fitting.shuffling import shuffled_columns
from cvreport.fitting.training import Fitted
from cvreport.fitting.tuning import Search, scores_of
from cvreport.metrics.metric import Metric, Prediction
from cvreport.splits.inner import inner_splits
from cvreport.splits.resampling import Nesting
from cvreport.splits.splits import Splits

SHORTCUT_JOBS = 8
_MANY_GROUPS = 30


class Part(NamedTuple):
    """A piece of the search inside a split: some candidates, on one inner split."""

    inner_split: int
    sets: tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Job:
    """One real refit, or a run of splits for a shortcut."""

    learner: int
    splits: Splits
    predict_training: Mask
    exact: bool = False
    nesting: Nesting = Nesting()
    shuffles: Shuffles | None = None
    part: Part | None = None  # then it only scores some candidates
    choice: tuple[int, float] | None = None  # the setting that its parts chose, and its inner score


@dataclass(frozen=True)
class Answer:
    """A job's predictions. Only tuning lets a metric or a threshold change them."""

    held_out: HeldOut
    on_training: dict[int, Prediction] = field(default_factory=dict)  # by split
    seconds: float = 0.0
    scores: Floats | None = None  # of a part; None if the search must be done whole


@dataclass
class FoldRunner:
    table: Table
    learners: tuple[Learner, ...]
    tuning_metric: Metric
    seed: int
    threads: int = 1
    _sources: dict[int, FeatureSource] = field(default_factory=dict)
    _shortcuts: dict[int, Shortcut] = field(default_factory=dict)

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

    def train(
        self, learner: int, rows: Ints, nesting: Nesting, choice: tuple[int, float] | None = None
    ) -> tuple[Fitted, int, float]:
        """The fitted model, the setting that tuning chose, and its inner score."""
        source, metric = self.source(learner), self.tuning_metric
        with seeded(self.seed):
            return train(source, self.table, rows, nesting, metric, self.seed, self.threads, choice)

    def train_forecaster(
        self, learner: int, history: History, reach: int
    ) -> tuple[FittedForecaster, int, float]:
        with seeded(self.seed):
            return backtest.train_forecaster(
                self.learners[learner], history, reach, self.tuning_metric, self.seed, self.threads
            )

    def _refit(self, job: Job, index: int) -> Answer:
        work = (
            self._search if job.part else self._forecast if self.table.forecast else self._predict
        )
        split = job.splits.take([index])
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                answer = work(job, split, job.predict_training[index])
            except (Exception, SystemExit) as error:
                return Answer(HeldOut.of(split, failure_of(error)))
        answer.held_out.warnings.update(dict.fromkeys(map(failure_of_warning, caught or ()), 1))
        return answer

    def _search(self, job: Job, split: Splits, with_training: bool) -> Answer:
        assert job.part
        source, table, (index, sets) = self.source(job.learner), self.table, job.part
        blank = HeldOut.of(split, Prediction(np.zeros(0)))
        with seeded(self.seed):
            splits = inner_splits(
                table, split.train(0), job.nesting, source.learner.tune_folds, self.seed
            )
            if not splits or len(splits) != source.learner.tune_folds:
                return Answer(blank)
            search = Search(source, table, splits, job.nesting, self.seed, self.threads)
            outcomes = search.outcomes(index, sets)
            scores, _ = scores_of(
                source.learner, table, splits.test[index], self.tuning_metric, outcomes
            )
        return Answer(blank, scores=None if search.inexact else scores)

    def _forecast(self, job: Job, split: Splits, with_training: bool) -> Answer:
        history = backtest.history_of(self.table, known := split.train(0))
        fitted, chosen, inner = self.train_forecaster(
            job.learner, history, backtest.reach_of(self.table, split)
        )
        with seeded(self.seed):
            done = HeldOut.of(split, backtest.on_test(fitted, history, split))
            on_training = {0: backtest.on_training(fitted, history, known)} if with_training else {}
        done.chosen[0], done.inner_scores[0] = chosen, inner
        return Answer(done, on_training)

    def _predict(self, job: Job, split: Splits, with_training: bool) -> Answer:
        source, known, on_training = self.source(job.learner), split.train(0), {}
        fitted, chosen, inner = self.train(job.learner, known, job.nesting, job.choice)
        with seeded(self.seed):
            done = HeldOut.of(split, fitted.predict(source.rows(split.test[0], fitted.encoder)))
            if with_training:
                on_training[0] = fitted.predict(source.rows(known, fitted.encoder))
        done.chosen[0], done.inner_scores[0] = chosen, inner
        if job.shuffles:
            # A model may refuse rows that cannot occur. That costs it only its importances.
            with suppress(Exception, SystemExit), warnings.catch_warnings(action="ignore"):
                done.shuffled[0] = self._shuffled(
                    source.learner, fitted, job.shuffles, split.test[0]
                )
        return Answer(done, on_training)

    def _shuffled(
        self, learner: Learner, fitted: Fitted, asked: Shuffles, test: Ints
    ) -> Prediction:
        rows, generator = asked.rows_of(test), np.random.default_rng([self.seed, test[0]])
        places = np.arange(len(rows))
        # A fold of few groups or one area varies too little, so the whole table lends values.
        # Not in time, where the model has never seen those of later periods.
        groups = self.table.groups
        is_narrow = self.table.in_new_areas or (
            groups is not None and len(set(groups[test])) < _MANY_GROUPS
        )
        pool = np.arange(len(self.table)) if is_narrow and not self.table.ordered else test
        donors = generator.permutation(np.resize(generator.permutation(pool), len(rows)))
        rows, order = np.concatenate([rows, donors]), np.tile(places + len(rows), 2)
        frame, made = self.table.frame[list(learner.features)].take(rows), []
        for names in filter(set(learner.features).intersection, asked.columns):
            moved = shuffled_columns(frame, frame.columns, names, order)
            shuffled = learner.with_shuffled(rows, names, order)
            source = FeatureSource(shuffled, moved, self.table.provenance.rules)
            with seeded(self.seed):
                made.append(fitted.predict(source.rows(places, fitted.encoder)))
        return Prediction.joined(made)

    def _solve(self, job: Job) -> Answer:
        """Solve by shortcut, check that against real refits, and refit whatever is in doubt."""
        splits = job.splits
        if job.learner not in self._shortcuts:
            source = self.source(job.learner)
            self._shortcuts[job.learner] = Shortcut(source.learner, source.data, self.table)
        shortcut = self._shortcuts[job.learner]
        predicted, doubtful, on_training = shortcut.solve(splits, job.predict_training)
        solved = replace(HeldOut.of(splits, predicted), exact=~doubtful)
        trusted = np.flatnonzero(~doubtful)
        for index in np.random.default_rng(self.seed).permutation(trusted)[:1].tolist():
            real = self._refit(replace(job, predict_training=doubtful), index).held_out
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
