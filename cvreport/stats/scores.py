"""Every model's scores under every resampling, and how the models compare under the quoted one."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cvreport.evaluation import Evaluation
from cvreport.metrics.metric import Metric
from cvreport.splits.resampling import Resampling
from cvreport.stats import comparisons
from cvreport.stats.clusters import clusters_of
from cvreport.stats.comparisons import Difference
from cvreport.stats.estimates import Estimate, ModelScores, model_scores, point_estimate
from cvreport.stats.intervals import Jackknife


@dataclass(frozen=True, kw_only=True)
class Scores(Evaluation):
    """An evaluation with its estimates."""

    measured: dict[tuple[str, str], ModelScores]  # by model and resampling
    at_chance: dict[str, ModelScores]  # by resampling: the baseline, freed of any skew
    headline: Metric
    ranked: tuple[ModelScores, ...]  # the models with a headline score when quoted, best first
    leads: dict[str, Difference]  # of the best over each other model
    skills: dict[str, Difference]  # of each model over the baseline
    selection_optimism: float
    analyses: dict[str, Any] = field(default_factory=dict)  # their measurements, once made

    @property
    def all(self) -> Iterable[ModelScores]:
        return self.measured.values()

    @property
    def best(self) -> ModelScores | None:
        return self.ranked[0] if self.ranked else None

    @property
    def ranked_fitted(self) -> list[ModelScores]:
        """The models whose training was seen."""
        return [each for each in self.ranked if not each.info.outside]

    @property
    def guess(self) -> Estimate:
        """What the baseline scores."""
        return self.at_chance[self.quoted.name][self.headline]

    @property
    def baseline_title(self) -> str:
        return self.baseline.name if self.table.forecast else "guessing"

    @property
    def tied_with_best(self) -> list[str]:
        return [model for model, lead in self.leads.items() if not lead.is_win]

    def of(self, model: str, resampling: Resampling | None = None) -> ModelScores:
        return self.measured[model, (resampling or self.quoted).name]

    def shown(self, model: str, resampling: Resampling) -> ModelScores:
        is_baseline = model == self.baseline.name
        return self.at_chance[resampling.name] if is_baseline else self.of(model, resampling)

    def optimism(self, model: str, resampling: Resampling) -> float:
        """How much better a model looks under a resampling than under the quoted one."""
        theirs, quoted = (self.of(model, each)[self.headline].value for each in (resampling, None))
        return self.headline.sign * (theirs - quoted)

    def lost_skill(self, model: str) -> float:
        """How much of its training lead is lost on new rows, which widens its intervals."""
        own = self.of(model)
        return 1 if own.info.outside else own[self.headline].lost_skill(self.guess.value)

    def share_of_guess_error(self, gain: float) -> float:
        """A difference in the headline metric, beside how far guessing is from perfect."""
        metric = self.headline
        perfect = float(metric.sign > 0) if metric.perfect is None else metric.perfect
        return gain / max(abs(self.guess.value - perfect), 1e-300)


def _with_the_better_baseline(evaluation: Evaluation) -> Evaluation:
    """Of a forecast's two naive ones, by the first metric. A tie goes to the last value."""
    if not evaluation.other_baselines:
        return evaluation
    metric, (guess, seasonal) = evaluation.metrics[0], evaluation.other_baselines
    both = [
        evaluation.held_out[each.name, evaluation.quoted.name]
        for each in (seasonal, evaluation.baseline)
    ]
    theirs, naive = (
        point_estimate(metric, each.labelled(evaluation.table), each.splits) for each in both
    )
    if not metric.sign * theirs > metric.sign * naive:
        return evaluation
    return replace(evaluation, baseline=seasonal, other_baselines=(guess, evaluation.baseline))


def score(evaluation: Evaluation) -> Scores:
    evaluation = _with_the_better_baseline(evaluation)
    table, metrics, seed = evaluation.table, evaluation.metrics, evaluation.seed
    measured: dict[tuple[str, str], ModelScores] = {}
    at_chance: dict[str, ModelScores] = {}
    for each in evaluation.resamplings:
        clusters = clusters_of(each.splits.test.rows, table, each, seed)
        held_out = evaluation.held_out[evaluation.baseline.name, each.name]
        baseline = model_scores(evaluation.baseline, each, held_out, clusters, table, metrics)
        at_chance[each.name] = chance = _at_chance(baseline, evaluation)
        for model in (*evaluation.models, *evaluation.other_baselines):
            key = model.name, each.name
            held_out = evaluation.held_out[key]
            measured[key] = model_scores(model, each, held_out, clusters, table, metrics, chance)
        measured[baseline.model, each.name] = baseline

    name = evaluation.quoted.name
    quoted = [measured[model.name, name] for model in evaluation.models or [evaluation.baseline]]
    leading = [metric for metric in metrics if metric.ideal is None]
    headline = next((m for m in leading if any(each[m].exists for each in quoted)), metrics[0])
    ranked = sorted(
        (each for each in quoted if each[headline].exists),
        key=lambda each: -headline.sign * float(f"{each[headline].value:.11g}"),
    )
    leads = comparisons.against_the_best(ranked, headline)
    gains = [comparisons.difference(each[headline], at_chance[name][headline]) for each in ranked]
    skills = comparisons.holm(gains, one_sided=True)
    tied = [each for each in ranked if each.model not in leads or not leads[each.model].is_win]
    return Scores(
        **vars(evaluation),
        measured=measured,
        at_chance=at_chance,
        headline=headline,
        ranked=tuple(ranked),
        leads=leads,
        skills={each.model: skill for each, skill in zip(ranked, skills, strict=True)},
        selection_optimism=comparisons.selection_optimism(tied, headline, seed),
    )


def _at_chance(baseline: ModelScores, evaluation: Evaluation) -> ModelScores:
    """Leaving rows out turns the class shares against them. And a guess's ROC AUC is just 0.5."""
    table, metrics, resampling = evaluation.table, evaluation.metrics, baseline.resampling
    if not table.classes or baseline.held_out.errors:
        return baseline
    is_pooled = any(m.needs == "ranking" and not baseline[m].averaged for m in metrics)
    if resampling.kind == "exhaustive" or (is_pooled and not resampling.forward):
        even = replace(
            baseline.held_out, predicted=comparisons.one_guess_for_all(baseline.labelled)
        )
        baseline = model_scores(baseline.info, resampling, even, baseline.clusters, table, metrics)
    if (auc := baseline.estimates.get("roc_auc")) is None or auc.jackknife is None:
        return baseline
    no_spread = Jackknife(np.full(baseline.clusters.count, 0.5))
    certain = replace(auc, value=0.5, low=0.5, high=0.5, caveat=None, jackknife=no_spread)
    return replace(baseline, estimates={**baseline.estimates, "roc_auc": certain})
