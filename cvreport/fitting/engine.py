"""Every model on every split: as one flat list of jobs, each done once, wherever is quickest."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from cvreport.arrays import Ints
from cvreport.fitting.cache import Cache
from cvreport.fitting.dispatch import Runtime, run_jobs
from cvreport.fitting.failures import Failure
from cvreport.fitting.fingerprints import digest, recipe_digest
from cvreport.fitting.memory import affordable_workers
from cvreport.fitting.predictions import Predictions
from cvreport.fitting.shortcuts.shortcut import applies
from cvreport.fitting.tuning import Nesting
from cvreport.fitting.workshop import SHORTCUT_JOBS, Job, Workshop
from cvreport.splits.splits import Splits
from cvreport.workers import Died

_Name = TypeVar("_Name")
_ALL_TRAIN_SCORES_UP_TO = 200
_SAMPLED_TRAIN_SCORES = 50


@dataclass(frozen=True)
class Request:
    recipe: int
    splits: Splits
    score_training: bool = True
    nesting: Nesting = Nesting()


class FitCount(NamedTuple):
    total: int
    cached: int


def predict(
    workshop: Workshop, requests: Mapping[_Name, Request], columns: dict[str, str], runtime: Runtime
) -> tuple[dict[_Name, Predictions], FitCount]:
    metrics = [metric.name for metric in workshop.metrics]
    models = [
        recipe_digest(r, workshop.table, columns, metrics, workshop.seed) for r in workshop.recipes
    ]
    jobs: dict[str, Job] = {}
    layouts = []
    for request in requests.values():
        layout = []
        for indices, job in _jobs(workshop, request):
            model = models[job.recipe] or job.recipe
            key = digest(model, job.exact, job.nesting, job.score_training, *job.splits.arrays())
            jobs.setdefault(key, job)
            layout.append((indices, key))
        layouts.append(layout)
    cacheable = {key for key, job in jobs.items() if runtime.cache and models[job.recipe]}
    done, cached = _finish(workshop, jobs, cacheable, runtime)
    fits = {key: len(job.splits) for key, job in jobs.items()}
    predictions = {
        name: Predictions.joined(request.splits, [(indices, done[key]) for indices, key in layout])
        for (name, request), layout in zip(requests.items(), layouts, strict=True)
    }
    return predictions, FitCount(sum(fits.values()), sum(fits[key] for key in cached))


def _jobs(workshop: Workshop, request: Request) -> Iterator[tuple[Ints, Job]]:
    splits, recipe = request.splits, workshop.recipes[request.recipe]
    scored = np.full(len(splits), request.score_training)
    if len(splits) > _ALL_TRAIN_SCORES_UP_TO:
        order = np.random.default_rng(workshop.seed).permutation(len(splits))
        scored[order[_SAMPLED_TRAIN_SCORES:]] = False
    nesting = request.nesting if recipe.options.tune else Nesting()
    exact = applies(recipe, workshop.table, splits)
    for indices in np.array_split(np.arange(len(splits)), SHORTCUT_JOBS if exact else len(splits)):
        yield indices, Job(request.recipe, splits.take(indices), scored[indices], exact, nesting)


def _finish(
    workshop: Workshop, jobs: dict[str, Job], cacheable: set[str], runtime: Runtime
) -> tuple[dict[str, Predictions], list[str]]:
    """Every job's answer, and the keys of those that came from the cache."""
    cache = Cache()
    done = {key: found for key in cacheable if (found := cache.get(key))}
    cached = list(done)
    costs = {key: _rough_seconds(workshop, job) for key, job in jobs.items() if key not in done}
    keys = _in_working_order(jobs, costs)
    pending, seconds = [jobs[key] for key in keys], [costs[key] for key in keys]
    if pending and not runtime.scheduler:
        runtime = replace(runtime, jobs=affordable_workers(workshop, pending, runtime.jobs))
    answers = run_jobs(workshop, pending, seconds, runtime, cached=len(done))
    with closing(answers):  # closing ends the workers
        for position, answer in answers:
            key = keys[position]
            if isinstance(answer, Died):
                answer = Predictions.blank(
                    jobs[key].splits, len(workshop.metrics), Failure(answer.reason)
                )
            if key in cacheable and not answer.errors:
                cache.put(key, answer)
            done[key] = answer
    cache.trim()
    return done, cached


def _rough_seconds(workshop: Workshop, job: Job) -> float:
    refit = workshop.recipes[job.recipe].rough_seconds(float(job.splits.train_sizes.mean()))
    return refit * (1 + (len(job.splits) - 1) / 100)


def _in_working_order(jobs: dict[str, Job], costs: dict[str, float]) -> list[str]:
    """One job of each model first, to learn how long the run will take. Then the longest."""
    longest_first = sorted(costs, key=lambda key: -costs[key])
    first_of_model = {jobs[key].recipe: key for key in reversed(longest_first)}
    return sorted(longest_first, key=lambda key: key != first_of_model[jobs[key].recipe])
