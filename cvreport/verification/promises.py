"""Each promised figure beside what the later rows show."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cvreport.analyses.decision_outcome import Outcome, asked_of, class_acted_on, outcome_of
from cvreport.analyses.decision_rule import top_share
from cvreport.analyses.segments import estimate_in, named_columns
from cvreport.arrays import Ints
from cvreport.data.bands import bands_of
from cvreport.data.table import Table, joined
from cvreport.metrics.metric import LabelledPrediction, Metric, Prediction
from cvreport.metrics.ranking import leaning
from cvreport.metrics.scorers import Scorer
from cvreport.shipping.inputs import predicted_by
from cvreport.shipping.model import Model
from cvreport.stats.clusters import Clusters, clusters_of
from cvreport.stats.estimates import Estimate, Range, on_new_rows, pooled_estimate
from cvreport.stats.scores import Scores
from cvreport.verdict.assessment import Assessment
from cvreport.verdict.quote import decide
from cvreport.verdict.verification import Promise

_FEWEST_IN_A_SEGMENT = 10


@dataclass(frozen=True)
class Trial:
    """The final model on later rows that have an outcome."""

    scores: Scores
    model: Model
    table: Table

    @property
    def name(self) -> str:
        return str(self.model.recipe["name"])

    @cached_property
    def clusters(self) -> Clusters:
        like = self.scores.quoted if self.scores.quoted.forward else None
        return clusters_of(np.arange(len(self.table)), self.table, like, self.scores.seed)

    @cached_property
    def labelled(self) -> LabelledPrediction:
        return self.labelling(predicted_by(self.model, self.table.frame))

    def labelling(self, predicted: Prediction) -> LabelledPrediction:
        return LabelledPrediction.of(self.table, np.arange(len(self.table)), predicted)

    @cached_property
    def metric(self) -> Metric:
        """The headline. A scorer that reads the features gets the later ones."""
        metric = self.scores.headline
        if isinstance(scorer := metric.formula, Scorer) and scorer.places is not None:
            names = tuple(name for name in scorer.features if name in self.table.frame)
            later = replace(
                scorer, features=self.table.as_declared(names), places=np.arange(len(self.table))
            )
            return replace(metric, formula=later)
        return metric

    def with_columns(self, columns: Mapping[str, pd.Series]) -> "Trial":
        """Each is given for all rows of the file."""
        if not columns:
            return self
        table, kept = self.table, self.table.provenance.positions
        own = {name: each.take(kept).reset_index(drop=True) for name, each in columns.items()}
        y = own[table.target].to_numpy() if table.target in own else table.y
        return replace(self, table=replace(table, frame=table.frame.assign(**own), y=y))

    def observed(self, labelled: LabelledPrediction | None = None) -> Estimate:
        return pooled_estimate(self.metric, labelled or self.labelled, self.clusters, None)

    def worth(self, rows: Ints) -> int:
        """How many rows of training's kind these count as. A few large groups count for little."""
        old, groups = self.scores.table, self.table.groups
        if groups is None or old.groups is None or not self.scores.quoted.whole_groups:
            return len(rows)
        return max(
            1, min(len(rows), len(np.unique(groups[rows])) * len(old) // int(old.groups.max() + 1))
        )


def promised_for(assessment: Assessment, model: str, rows: int) -> Range:
    """The model's quoted score, with its range for one test of so many rows."""
    quote = decide(assessment.scores, assessment.findings, rows, model)
    assert quote.estimate
    low, high = quote.on_new_rows
    return Range(estimate=quote.estimate.value, low=low, high=high)


def has_held(promised: Range, observed: float, sign: int) -> bool | None:
    end = promised.low if sign > 0 else promised.high
    return None if math.isnan(end + observed) else bool(sign * (observed - end) >= 0)


def _promise(
    what: str, then: Estimate, clusters: Clusters, now: Estimate, rows: int, worth: int
) -> Promise:
    low, high = on_new_rows(then, clusters, worth)
    promised = Range(estimate=then.value, low=low, high=high)
    held = has_held(promised, now.value, then.metric.sign)
    return Promise(what=what, rows=rows, held=held, promised=promised, observed=Range.of(now))


def of_decision(trial: Trial) -> list[Promise]:
    scores, labelled = trial.scores, trial.labelled
    if not (asked := asked_of(scores)) or not (before := outcome_of(scores, trial.name)):
        return []
    label, rows = class_acted_on(asked, scores.table), np.arange(len(labelled))
    score = leaning(labelled.predicted, label)
    if asked.capacity:
        flags = top_share(score, labelled.weights, asked.capacity)
    elif trial.model.recipe.get("decision"):
        flags = 1.0 * trial.model.flags(labelled.predicted)
    else:  # saved before the spec had a decision
        flags = 1.0 * (score >= before.threshold(asked))
    later = Outcome(
        labelled, trial.clusters, 0 * rows, score, labelled.truth == label, flags, np.zeros(0)
    )
    then = before.estimates(asked, scores.lost_skill(trial.name))
    now = later.of_flags(flags, asked, None)
    names = ["profit_per_row"] if asked.benefit else []
    found = [
        _promise(name, then[name], before.clusters, now[name], len(rows), trial.worth(rows))
        for name in (*names, "precision", "recall")
    ]
    # The interval of a rate also allows for the final threshold, and so must its promise.
    return [_spanning(each, then[each.what]) for each in found]


def _spanning(promise: Promise, then: Estimate) -> Promise:
    low, high = np.fmin(promise.promised.low, then.low), np.fmax(promise.promised.high, then.high)
    promised = Range(estimate=then.value, low=low, high=high)
    return promise.model_copy(
        update={"promised": promised, "held": has_held(promised, promise.observed.estimate, 1)}
    )


def of_segments(trial: Trial) -> list[Promise]:
    scores, found = trial.scores, []
    own, tested = scores.of(trial.name), scores.quoted.splits.test.rows
    for name in named_columns(scores):
        if trial.table.frame[name].isna().all():
            continue
        both, size = joined(scores.table.frame[name], trial.table.frame[name]), len(scores.table)
        bands = bands_of(both, np.concatenate([tested, size + np.arange(len(trial.table))]), tested)
        for at, label in enumerate(bands.labels):
            inside = bands.of_row[: len(tested)] == at
            rows = np.flatnonzero(bands.of_row[len(tested) :] == at)
            if len(rows) < _FEWEST_IN_A_SEGMENT:
                continue
            then = estimate_in(scores, trial.name, inside, scores.headline)
            before = own.clusters.take(np.flatnonzero(inside), tested[inside])
            now = pooled_estimate(
                trial.metric, trial.labelled.take(rows), trial.clusters.take(rows, rows), None
            )
            promise = _promise(
                scores.headline.name, then, before, now, len(rows), trial.worth(rows)
            )
            found.append(promise.model_copy(update={"column": name, "value": label}))
    return [each for each in found if not math.isnan(each.promised.estimate)]
