"""Whom a model's rule flags in each test fold, and what that finds and earns."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from cvreport.analyses.decision_rule import Decision, threshold_for, top_share
from cvreport.arrays import Floats, Ints, Mask
from cvreport.data.table import Table
from cvreport.data.target import find_class
from cvreport.errors import refusal
from cvreport.evaluation import Evaluation, ExtraSplits, HeldOut
from cvreport.metrics.metric import LabelledPrediction, Metric
from cvreport.metrics.ranking import leaning
from cvreport.splits.inner import few_large_splits, inner_splits
from cvreport.stats.clusters import Clusters, clusters_of
from cvreport.stats.estimates import Estimate, pooled_estimate
from cvreport.stats.scores import Scores
from cvreport.words import code, suggestion

INNER_FOLDS = 3
_OUTER = "decision"


def asked_of(design: Evaluation) -> Decision | None:
    asked: Decision | None = design.options.get("decision")
    return asked


def class_acted_on(asked: Decision, table: Table) -> int:
    if not table.classes:
        raise refusal(
            "a decision needs classes, and the target is a number. Remove it.", "decision"
        )
    if asked.positive is None and table.positive is None:
        message = f"say which class to act on, as `positive`. {suggestion('', table.classes)}"
        raise refusal(message, "decision")
    found = table.positive if asked.positive is None else find_class(asked.positive, table.classes)
    if found is None:
        hint = suggestion(asked.positive or "", table.classes)
        raise refusal(f"no class {code(asked.positive)}. {hint}", "decision", "positive")
    if table.positive not in (None, found):
        raise refusal("of two classes, set `positive` under `dataset`.", "decision", "positive")
    return found


def extra_splits(design: Evaluation) -> dict[str, ExtraSplits]:
    """The outer splits, and without a capacity those inside each, which set its threshold."""
    if not (asked := asked_of(design)) or not design.fitted_models:
        return {}
    table, nesting = design.table, design.quoted.nesting
    outer = few_large_splits(design.quoted, table, design.seed)
    wanted = {_OUTER: ExtraSplits(outer)}
    for index in () if asked.capacity else range(len(outer)):
        inner = inner_splits(table, outer.train(index), nesting, INNER_FOLDS, design.seed)
        if inner is None:
            message = "a training fold has too few groups or times to choose a threshold within."
            raise refusal(f"{message} Make fewer splits, or give a `capacity`.", "decision")
        wanted[f"{_OUTER} {index}"] = ExtraSplits(inner)
    return wanted


@dataclass(frozen=True)
class _Tally:
    """A score from the sums of four columns: rows, flagged, positive, and both."""

    terms: Floats
    score: Callable[[Floats, Floats, Floats, Floats], Floats]

    def _sums(self, parts: Ints, count: int) -> Floats:
        return np.column_stack([np.bincount(parts, term, count) for term in self.terms.T])

    def each(self, labelled: LabelledPrediction, parts: Ints, count: int) -> Floats:
        return self.score(*self._sums(parts, count).T)

    def reweighted(self, labelled: LabelledPrediction, parts: Ints, multiples: Floats) -> Floats:
        return self.score(*(multiples @ self._sums(parts, multiples.shape[1])).T)


@dataclass(frozen=True)
class Outcome:
    """One model's rule on held-out rows."""

    labelled: LabelledPrediction
    clusters: Clusters
    folds: Ints
    score: Floats
    is_positive: Mask
    flags: Floats  # from 0 to 1, since tied rows may share the last places
    thresholds: Floats  # of each fold

    @property
    def rows(self) -> Ints:
        assert self.labelled.rows is not None
        return self.labelled.rows

    def threshold(self, asked: Decision) -> float:
        """For the final model: what the rule chooses from all these held-out scores."""
        if asked.aim == "profit" and asked.cost:
            # Profit is flat at its peak, so a new search could act on quite another share.
            if (share := np.average(self.flags, weights=self.labelled.weights)) in (0, 1):
                return -np.inf if share else np.inf
            asked = Decision(capacity=min(float(share), 1))
        return threshold_for(asked, self.score, self.is_positive, self.labelled.weights)

    def estimates(self, asked: Decision, lost_skill: float | None) -> dict[str, Estimate]:
        found = self.of_flags(self.flags, asked, lost_skill)
        if asked.aim in ("capacity", "profit"):
            return found
        # The final threshold is not the folds', so intervals reach halfway to its own.
        final = self.of_flags(1.0 * (self.score >= self.threshold(asked)), asked, lost_skill)
        for name, own in found.items():
            if own.jackknife:
                low = np.fmin(own.low, (own.low + final[name].low) / 2)
                high = np.fmax(own.high, (own.high + final[name].high) / 2)
                found[name] = replace(own, low=float(low), high=float(high))
        return found

    def of_flags(
        self, flags: Floats, asked: Decision, lost_skill: float | None
    ) -> dict[str, Estimate]:
        hits, truth = flags * self.is_positive, self.is_positive
        if asked.capacity:
            # The number flagged is fixed: a row that leaves is replaced by one at the threshold.
            hits = hits + self._rate_at_the_threshold(asked.capacity) * (asked.capacity - flags)
            flags = np.full(len(flags), asked.capacity)
        terms = np.column_stack([np.ones(len(flags)), flags, truth, hits])
        terms *= self.labelled.weights[:, None]
        cost, benefit = asked.cost or 0, asked.benefit or np.nan
        scores: dict[str, tuple[Callable[..., Floats], float]] = {
            "flagged": (lambda n, f, p, tp: f / n, len(flags)),
            "precision": (lambda n, f, p, tp: tp / f, flags.sum()),
            "recall": (lambda n, f, p, tp: tp / p, truth.sum()),
            "specificity": (lambda n, f, p, tp: 1 - (f - tp) / (n - p), (~truth).sum()),
            "lift": (lambda n, f, p, tp: tp / f / (p / n), 0),
            "profit_per_row": (lambda n, f, p, tp: (benefit * tp - cost * f) / n, 0),
            "profit_acting_on_all": (lambda n, f, p, tp: benefit * p / n - cost, 0),
        }
        found = {}
        for name, (score, rows) in scores.items():
            metric = Metric(name, name, "classification", _Tally(terms, score), "unbounded")
            if rows:
                metric = replace(metric, scale="share", effective_n=lambda _, n=rows: n)  # type: ignore[misc]
            found[name] = pooled_estimate(metric, self.labelled, self.clusters, lost_skill)
        if asked.capacity:
            exact = dict.fromkeys(("value", "low", "high"), asked.capacity)
            found["flagged"] = replace(found["flagged"], **exact)  # type: ignore[arg-type]
            precision, profit = found["precision"], found["profit_per_row"]
            if min(precision.value, 1 - precision.value) < 1e-9:  # the jackknife sees no spread
                low, high = (
                    asked.capacity * (benefit * end - cost)
                    for end in (precision.low, precision.high)
                )
                found["profit_per_row"] = replace(profit, low=low, high=high)
        found["lift"] = replace(found["lift"], low=float(np.maximum(found["lift"].low, 0)))
        return found

    def _rate_at_the_threshold(self, share: float) -> float:
        reach, weights = min(share, 1 - share) / 2, self.labelled.weights
        wider, narrower = (
            top_of_each(self.score, weights, self.folds, share + r) for r in (reach, -reach)
        )
        near = weights * (wider - narrower)
        return float(near @ self.is_positive / near.sum()) if near.sum() > 0 else 0.0


def top_of_each(score: Floats, weights: Floats, folds: Ints, share: float) -> Floats:
    flags = np.zeros(len(score))
    for own in (folds == fold for fold in np.unique(folds)):
        flags[own] = top_share(score[own], weights[own], share)
    return flags


def outcome_of(scores: Scores, model: str) -> Outcome | None:
    """None without a decision, and where one of its fits failed."""
    if (key := f"{_OUTER} of {model}") not in scores.analyses:
        scores.analyses[key] = (asked := asked_of(scores)) and _outcome(scores, asked, model)
    found: Outcome | None = scores.analyses[key]
    return found


def _outcome(scores: Scores, asked: Decision, model: str) -> Outcome | None:
    table, label = scores.table, class_acted_on(asked, scores.table)
    is_fitted = (model, _OUTER) in scores.extra
    outer = scores.extra[model, _OUTER] if is_fitted else scores.of(model).held_out
    inner: list[HeldOut] = [
        each
        for (name, key), each in scores.extra.items()
        if name == model and key.startswith(f"{_OUTER} ")
    ]
    if any(each.errors for each in (outer, *inner)):
        return None
    labelled, rows, folds = outer.labelled(table), outer.splits.test.rows, outer.splits.test.owners
    clusters = clusters_of(rows, table, scores.quoted if table.ordered else None, scores.seed)
    score, is_positive = leaning(labelled.predicted, label), labelled.truth == label
    if not is_fitted:  # its training is unknown, so other rows' predictions stand in for inner ones
        folds = 0 * folds if asked.capacity else clusters.of_prediction % 5
    if asked.capacity:
        flags = top_of_each(score, labelled.weights, folds, asked.capacity)
        return Outcome(labelled, clusters, folds, score, is_positive, flags, np.zeros(0))
    known = [each.labelled(table) for each in inner] or [
        labelled.take(np.flatnonzero(folds != fold)) for fold in range(folds.max() + 1)
    ]
    if not all(map(len, known)):
        return None
    thresholds = np.array(
        [
            threshold_for(asked, leaning(k.predicted, label), k.truth == label, k.weights)
            for k in known
        ]
    )
    flags = np.where(score >= thresholds[folds], 1.0, 0.0)
    return Outcome(labelled, clusters, folds, score, is_positive, flags, thresholds)
