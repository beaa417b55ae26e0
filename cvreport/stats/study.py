"""All the statistics of one run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from cvreport.fitting.predictions import Predictions
from cvreport.metrics.metric import Metric
from cvreport.plan.halves import Halves
from cvreport.plan.plan import Plan
from cvreport.plan.schemes import Scheme
from cvreport.stats import comparisons
from cvreport.stats.comparisons import Difference
from cvreport.stats.copies import settled
from cvreport.stats.diagnostics import Diagnosis, diagnose
from cvreport.stats.estimates import Estimate, Score, score
from cvreport.stats.intervals import Spread
from cvreport.stats.units import units_of

_WORTH_HAVING = 0.01
_FEWEST_SPLIT_SCORES = 3
_FEWEST_TEST_ROWS = 5


@dataclass(frozen=True)
class Study:
    plan: Plan
    scores: dict[tuple[str, str], Score]  # by model and strategy
    guessing: dict[str, Score]  # by strategy: the baseline, or chance where leaving out skews it
    headline: Metric
    ranked: tuple[Score, ...]  # the models with a headline score when quoted, best first
    leads: dict[str, Difference]  # of the best over each other model
    skills: dict[str, Difference]  # of each model over guessing
    selection_optimism: float
    diagnoses: dict[str, Diagnosis]

    @property
    def best(self) -> Score | None:
        return self.ranked[0] if self.ranked else None

    @property
    def baseline(self) -> Estimate:
        return self.guessing[self.plan.quoted.name][self.headline]

    @property
    def tied_with_best(self) -> list[str]:
        return [model for model, lead in self.leads.items() if not lead.is_win]

    def shown(self, model: str, scheme: Scheme) -> Score:
        is_baseline = model == self.plan.recipes[-1].name
        return self.guessing[scheme.name] if is_baseline else self.scores[model, scheme.name]

    def optimism(self, scheme: Scheme, quoted: Score | None = None) -> float:
        """How much better a model (the best) looks under a scheme than under the quoted one."""
        if (quoted := quoted or self.best) is None:
            return np.nan
        other = self.scores[quoted.model, scheme.name][self.headline]
        return self.headline.sign * (other.value - quoted[self.headline].value)

    def share_of_guess_error(self, gain: float) -> float:
        """A difference in the headline metric, beside how far guessing is from perfect."""
        is_loss = self.headline.sign < 0 or self.headline.name.startswith("neg_")
        return gain / max(abs(self.baseline.value - (0 if is_loss else 1)), 1e-300)

    def more_rows_help(self, model: str) -> bool:
        found = self.diagnoses.get(model)
        return (
            found is not None
            and found.doubling.is_win
            and self.share_of_guess_error(found.doubling.value) > _WORTH_HAVING
        )

    def single_splits(self) -> Score | None:
        """The best model's honest splits that most resemble one train/test split."""
        if self.best is None:
            return None
        scores = [self.scores[self.best.model, s.name] for s in self.plan.schemes if not s.leaks]
        usable = [
            each
            for each in scores
            if np.count_nonzero(~np.isnan(each[self.headline].folds)) >= _FEWEST_SPLIT_SCORES
            and each.scheme.splits.test.sizes.mean() >= _FEWEST_TEST_ROWS
            and not each.scheme.on_sorted_rows
        ]

        def unlikeness(each: Score) -> tuple[float, int]:
            splits = each.scheme.splits
            shares = (
                np.array([splits.test.sizes.mean(), splits.train_sizes.mean()]) / splits.table_rows
            )
            return round(float(np.abs(shares - [0.2, 0.8]).sum()), 1), -len(splits)

        return min(usable, key=unlikeness, default=None)


def measure(plan: Plan, predictions: Mapping[tuple[str, str | int], Predictions]) -> Study:
    plan = settled(plan, predictions)
    table, seed = plan.table, plan.spec.seed
    scores: dict[tuple[str, str], Score] = {}
    guessing: dict[str, Score] = {}
    for scheme in plan.schemes:
        units = units_of(scheme.splits.test.rows, table, scheme.forward, scheme.whole_groups, seed)
        for recipe in (plan.recipes[-1], *plan.recipes[:-1]):
            key, guess = (recipe.name, scheme.name), guessing.get(scheme.name)
            scores[key] = score(recipe, scheme, predictions[key], units, table, plan.metrics, guess)
            guessing[scheme.name] = guess or _with_certain_auc(_guessing(scores[key], plan))
    scores = {(r.name, s.name): scores[r.name, s.name] for s in plan.schemes for r in plan.recipes}

    rivals = [r for r in plan.recipes if not r.is_baseline] or plan.recipes
    quoted = [scores[recipe.name, plan.quoted.name] for recipe in rivals]
    scored = (m for m in plan.metrics if any(each[m].exists for each in quoted))
    headline = next(scored, plan.metrics[0])
    ranked = sorted(
        (each for each in quoted if each[headline].exists),
        key=lambda each: -headline.sign * float(f"{each[headline].value:.11g}"),
    )
    leads = comparisons.against_the_best(ranked, headline)
    baseline = guessing[plan.quoted.name][headline]
    skills = comparisons.holm(
        [comparisons.difference(each[headline], baseline) for each in ranked], one_sided=True
    )
    tied = [each for each in ranked if each.model not in leads or not leads[each.model].is_win]
    diagnoses = {}
    if isinstance(plan.halves, Halves):
        for recipe in (recipe for recipe in plan.recipes if not recipe.is_baseline):
            sides = [predictions[recipe.name, side] for side in range(3)]
            if found := diagnose(sides, plan.halves, table, headline, seed):
                diagnoses[recipe.name] = found
    return Study(
        plan,
        scores,
        guessing,
        headline,
        tuple(ranked),
        leads,
        {each.model: skill for each, skill in zip(ranked, skills, strict=True)},
        comparisons.selection_optimism(tied, headline, seed) if len(tied) > 1 else 0.0,
        diagnoses,
    )


def _with_certain_auc(guessing: Score) -> Score:
    """A guess that is the same for all rows has ROC AUC 0.5, whatever the sample."""
    auc = guessing.estimates.get("roc_auc")
    if auc is None or auc.spread is None:
        return guessing
    certain = replace(
        auc,
        value=0.5,
        low=0.5,
        high=0.5,
        doubt=None,
        spread=Spread(np.full(guessing.units.count, 0.5)),
    )
    return replace(guessing, estimates={**guessing.estimates, "roc_auc": certain})


def _guessing(baseline: Score, plan: Plan) -> Score:
    is_pooled = any(m.needs == "ranking" and not baseline[m].averaged for m in plan.metrics)
    scheme = baseline.scheme
    is_skewed = scheme.strategy.exhaustive or (is_pooled and not scheme.forward)
    if not plan.table.classes or not is_skewed or baseline.predictions.errors:
        return baseline
    said = comparisons.one_guess_for_all(baseline.outcomes)
    predictions = replace(baseline.predictions, said=said)
    return score(baseline.recipe, scheme, predictions, baseline.units, plan.table, plan.metrics)
