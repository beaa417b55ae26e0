"""Which candidates share a fit, and their predictions from it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from cvreport.fitting.libraries import last_step
from cvreport.fitting.sharing.families import Task, family_of
from cvreport.fitting.training import Prepared
from cvreport.metrics.metric import Prediction


def sharing_sets(
    chains: Sequence[Sequence[Any]], grid: Sequence[Mapping[str, Any]]
) -> tuple[tuple[int, ...], ...]:
    """The candidates, grouped where they differ only in their family's parameter."""
    sets = defaultdict(list)
    for position, (chain, setting) in enumerate(zip(chains, grid, strict=True)):
        key: Any = position
        if family := family_of(last := last_step(chain[-1])):
            step = "" if last is chain[-1] else f"{chain[-1].steps[-1][0]}__"
            rest = {
                n: v for n, v in setting.items() if n not in [step + own for own in family.names]
            }
            key = repr(
                [
                    (n, v if isinstance(v, int | float | str | None) else id(v))
                    for n, v in rest.items()
                ]
            )
        sets[key].append(position)
    return tuple(map(tuple, sets.values()))


def shared_predictions(
    ready: Prepared, estimators: Sequence[Any], test: Any
) -> tuple[list[Prediction], int]:
    """Of estimators that differ from the prepared one in one parameter; and the one to check."""
    made, features, target, weights = ready
    for step in made.transformers:
        test = step.transform(test)
    if (last := last_step(made.estimator)) is not made.estimator and len(made.estimator) > 1:
        features = (earlier := made.estimator[:-1]).fit_transform(features, target)
        test = earlier.transform(test)
    if not (family := family_of(last)):  # its solver was changed to suit these columns
        raise ValueError
    name = family.parameter(last)
    values = [getattr(last_step(each), name) for each in estimators]
    outputs = replace(made, estimator=last).outputs
    task = Task(
        last,
        features,
        target,
        next(iter(weights.values()), None),
        test,
        bool(made.classes),
        outputs,
    )
    rising = sorted(set(values))
    by_value = dict(zip(rising, family.answers(task, name, rising), strict=True))
    finished = [made.finished(by_value[value], test.shape[0]) for value in values]
    return finished, values.index(family.checked(rising))
