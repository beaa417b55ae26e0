"""A spec and its table, turned into all that the fits need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cvreport import limits
from cvreport.audit.audit import audit
from cvreport.audit.duplicates import Duplicates
from cvreport.audit.finding import Checked, run_checks
from cvreport.errors import Problems, refusal
from cvreport.fitting.engine import Request
from cvreport.fitting.fingerprints import column_digests
from cvreport.fitting.models import BASELINE
from cvreport.fitting.options import ModelOptions
from cvreport.fitting.recipe import Recipe, make_recipe
from cvreport.fitting.shortcuts.shortcut import applies
from cvreport.fitting.workshop import Workshop
from cvreport.metrics.catalog import METRICS, default_metrics, find_metric
from cvreport.metrics.metric import Metric
from cvreport.plan.checks import SPLIT_CHECKS
from cvreport.plan.halves import Halves, plan_halves
from cvreport.plan.schemes import Scheme, make_scheme, quoted_scheme, with_honest_schemes
from cvreport.spec.loader import Source
from cvreport.spec.schema import Spec, unused_name
from cvreport.splits.checks import valid_splits
from cvreport.splits.splits import Splits
from cvreport.table.table import Table, is_text
from cvreport.words import code, suggestion


@dataclass(frozen=True)
class Plan:
    source: Source
    table: Table
    metrics: tuple[Metric, ...]
    recipes: tuple[Recipe, ...]  # the baseline is last
    schemes: tuple[Scheme, ...]
    quoted: Scheme
    halves: Halves | str  # or why there are none
    checked: tuple[Checked, ...]
    duplicates: Duplicates

    @property
    def spec(self) -> Spec:
        return self.source.spec

    @property
    def has_critical_finding(self) -> bool:
        return any(f.level == "critical" for check in self.checked for f in check.findings)

    @cached_property
    def column_digests(self) -> dict[str, str]:
        return column_digests(self.table)

    def workshop(self) -> Workshop:
        return Workshop(self.table, self.recipes, self.metrics, self.spec.seed)

    def requests(self) -> dict[tuple[str, str | int], Request]:
        """By model name, and by strategy name or the place of a set of splits in `Halves`."""
        requests: dict[tuple[str, str | int], Request] = {}
        for position, recipe in enumerate(self.recipes):
            for scheme in self.schemes:
                requests[recipe.name, scheme.name] = Request(
                    position, scheme.splits, True, scheme.nesting
                )
            if isinstance(halves := self.halves, Halves) and not recipe.is_baseline:
                for side, splits in enumerate((halves.whole, halves.first, halves.second)):
                    requests[recipe.name, side] = Request(position, splits, side == 0)
        return requests


def make_plan(source: Source, table: Table, finding_codes: Sequence[str]) -> Plan:
    spec, problems = source.spec, Problems()
    table = replace(table, ordered=table.ordered or any(s.forward for s in spec.strategies))
    metrics = _metrics(spec, table, problems)
    recipes = _recipes(spec, table, metrics[0], problems)
    splits = _splits(spec, table, recipes, metrics, problems)
    for position, entry in enumerate(spec.accept):
        if (name := entry.partition(":")[0]) not in finding_codes:
            hint = suggestion(name, finding_codes)
            problems.add(f"unknown finding {code(name)}. {hint}", "accept", position)
    problems.raise_any()

    features = list(dict.fromkeys(name for recipe in recipes for name in recipe.features))
    table, checked, duplicates = audit(table, features, spec.seed, spec.accept)
    listed = [make_scheme(*pair, table) for pair in zip(spec.strategies, splits, strict=True)]
    schemes = with_honest_schemes(listed, table, spec.seed)
    checked += run_checks(SPLIT_CHECKS, (table, schemes, quoted_scheme(schemes)), spec.accept)
    halves = plan_halves(schemes, table, spec.seed) if spec.diagnostics else "`diagnostics` is off"
    return Plan(
        source,
        table,
        metrics,
        recipes,
        tuple(schemes),
        quoted_scheme(schemes),
        halves,
        tuple(checked),
        duplicates,
    )


def _metrics(spec: Spec, table: Table, problems: Problems) -> tuple[Metric, ...]:
    keys: dict[str, tuple[str | int, ...]] = {
        name: ("metrics", at) for at, name in enumerate(spec.metrics or default_metrics(table))
    }
    keys |= {name: ("gates", name) for name in spec.gates.metrics if name not in keys}
    metrics = tuple(map(find_metric, keys))
    for metric in metrics:
        if metric.task != table.task:
            suited = [name for name, each in METRICS.items() if each.task == table.task]
            message = f"{code(metric.name)} does not score {table.task}. {suggestion('', suited)}"
            if not is_text(table.frame[table.target]):
                message += f" Or set `task: {metric.task}` under `dataset`, with models that do it."
            problems.add(message, *keys[metric.name])
    return metrics


def _recipes(spec: Spec, table: Table, headline: Metric, problems: Problems) -> tuple[Recipe, ...]:
    spare = unused_name(BASELINE, [model.name for model in spec.models])
    models = [
        m.model_copy(update={"name": spare}) if m.name == BASELINE and not m.is_baseline else m
        for m in spec.models
    ]
    if not any(model.is_baseline for model in models):
        models.append(ModelOptions(type=BASELINE, name=BASELINE))
    recipes = []
    for position, model in enumerate(models):
        with problems.gather("models", position):
            recipes.append(make_recipe(model, table, spec.seed, headline.name))
    if any(not recipe.features and recipe.options.type != BASELINE for recipe in recipes):
        problems.add(
            "no column is left to learn from. The target, group, time and weight are never "
            "features, and IDs only when listed under `features`.",
            "dataset",
        )
    return tuple(sorted(recipes, key=lambda recipe: recipe.is_baseline))


def real_fits(recipe: Recipe, table: Table, splits: Splits) -> int:
    return 0 if applies(recipe, table, splits) else len(splits) * recipe.fits_each_split


def _splits(
    spec: Spec,
    table: Table,
    recipes: Sequence[Recipe],
    metrics: Sequence[Metric],
    problems: Problems,
) -> list[Splits]:
    """Each strategy's splits. The limits hold for all together, and are met before allocating."""
    planned: dict[int, float] = {}
    for position, strategy in enumerate(spec.strategies):
        with problems.gather("strategies", position):
            planned[position] = strategy.stored_rows(table)
    made: list[Splits] = []
    for position in planned:
        if sum(planned.values()) > limits.STORED_ROW_NUMBERS:
            problems.add(
                f"together these hold {sum(planned.values()):,.0f} row numbers (the limit is "
                f"{limits.STORED_ROW_NUMBERS:,}). Make fewer splits.",
                "strategies",
            )
            break
        with problems.gather("strategies", position):
            splits = valid_splits(spec.strategies[position], table, spec.seed)
            _check_size([*made, splits], recipes, table, metrics)
            made.append(splits)
            planned[position] = len(splits.test.rows) + len(
                splits.listed.rows if splits.listed else ()
            )
    return made


def _check_size(
    made: Sequence[Splits], recipes: Sequence[Recipe], table: Table, metrics: Sequence[Metric]
) -> None:
    fewer = "Use `kfold` or `shuffle_split`, which give much the same answer."
    this = "this" if len(made) == 1 else "with the strategies above, this"
    fits = {r.name: sum(real_fits(r, table, splits) for splits in made) for r in recipes}
    if sum(fits.values()) > limits.REFITS:
        tunes = any(recipe.options.tune for recipe in recipes)
        raise refusal(
            f"{this} needs {sum(fits.values()):,} real fits (the limit is {limits.REFITS:,}), most "
            f"of them for {code(max(fits, key=fits.__getitem__))}. "
            + ("Set `tune_samples`, or make fewer splits." if tunes else fewer)
        )
    stored = sum(len(each.test.rows) for each in made) * len(recipes) * (1 + 2 * len(table.classes))
    if stored > limits.STORED_PREDICTIONS:
        raise refusal(
            f"{this} would hold {stored:,} predicted numbers (the limit is "
            f"{limits.STORED_PREDICTIONS:,}). {fewer}"
        )
    for metric in metrics:
        if metric.name not in METRICS and len(made[-1]) > limits.SCORER_SPLITS:
            raise refusal(
                f"the scorer {code(metric.name)} can score at most {limits.SCORER_SPLITS:,} "
                f"splits. {fewer}"
            )
