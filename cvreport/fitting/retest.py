"""One model once more, under a harder test than the spec lists."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cvreport.arrays import Ints
from cvreport.evaluation import Evaluation, ExtraSplits, HeldOut
from cvreport.fitting.dispatch import Runtime
from cvreport.fitting.engine import FitCount, fit_all
from cvreport.fitting.learner import Learner
from cvreport.fitting.shuffling import shuffled_columns
from cvreport.splits.splits import Splits


def retest(
    design: Evaluation,
    learner: Learner,
    splits: Splits,
    groups: Ints | None,
    without: Sequence[str],
    runtime: Runtime,
) -> tuple[HeldOut, FitCount]:
    table = design.table if groups is None else replace(design.table, groups=groups)
    without = [name for name in without if name in learner.features]
    kept = tuple(name for name in learner.features if name not in without)
    if learner.preprocess and kept:
        learner = replace(learner, features=kept)
    elif without:  # a pipeline may ask for the column by name
        order = np.random.default_rng(design.seed).permutation(len(table))
        frame = shuffled_columns(table.frame, table.frame.columns, without, order)
        table = replace(table, frame=frame)
        learner = learner.with_shuffled(np.arange(len(table)), without, order)
    done, fits = fit_all(
        replace(design, table=table), [learner], {"": ExtraSplits(splits)}, runtime, only_extra=True
    )
    return done.extra[learner.name, ""], fits
