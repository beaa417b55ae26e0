"""Each strategy's splits, within limits that hold for the whole plan."""

from collections.abc import Sequence

from cvreport import limits
from cvreport.data.table import Table
from cvreport.errors import Problems, refusal
from cvreport.fitting.learner import Learner
from cvreport.fitting.shortcuts.shortcut import applies
from cvreport.metrics.catalog import METRICS
from cvreport.metrics.metric import Metric
from cvreport.splits.checks import valid_splits
from cvreport.splits.splits import Splits
from cvreport.splits.strategy import Strategy
from cvreport.words import code


def real_fits(learner: Learner, table: Table, splits: Splits) -> int:
    return 0 if applies(learner, table, splits) else len(splits) * learner.fits_each_split


def limited_splits(
    strategies: Sequence[Strategy],
    seed: int,
    table: Table,
    learners: Sequence[Learner],
    metrics: Sequence[Metric],
    problems: Problems,
) -> list[Splits]:
    """Refuses before allocating, where a strategy knows its size."""
    planned: dict[int, float] = {}
    for position, strategy in enumerate(strategies):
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
            splits = valid_splits(strategies[position], table, seed)
            _check_size([*made, splits], learners, table, metrics)
            made.append(splits)
            trained = len(splits.listed.rows) if splits.listed else 0
            planned[position] = len(splits.test.rows) + trained
    return made


def _check_size(
    made: Sequence[Splits], learners: Sequence[Learner], table: Table, metrics: Sequence[Metric]
) -> None:
    fewer = "Use `kfold` or `shuffle_split`, which give much the same answer."
    this = "this" if len(made) == 1 else "with the strategies above, this"
    fits = {r.name: sum(real_fits(r, table, splits) for splits in made) for r in learners}
    if sum(fits.values()) > limits.REFITS:
        tunes = any(learner.settings for learner in learners)
        raise refusal(
            f"{this} needs {sum(fits.values()):,} real fits (the limit is {limits.REFITS:,}), most "
            f"of them for {code(max(fits, key=fits.__getitem__))}. "
            + ("Set `tune_samples`, or make fewer splits." if tunes else fewer)
        )
    stored = (
        sum(len(each.test.rows) for each in made) * len(learners) * (1 + 2 * len(table.classes))
    )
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
