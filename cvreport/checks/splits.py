"""Checks on the splits, which need no fit."""

import numpy as np

from cvreport.checks.finding import Answer, Check, Effect, Finding
from cvreport.evaluation import Evaluation
from cvreport.splits.checks import never_trained
from cvreport.words import code, names

RARE = 10  # rows of a class


def _sorted_rows(design: Evaluation) -> Answer:
    table, resamplings, quoted = design.table, design.resamplings, design.quoted
    if not any(each.in_file_order for each in resamplings):
        return None
    return [
        Finding(
            "warning",
            f"{code(each.name)} cuts its folds in {table.order}, and {code(table.target)} differs "
            "along the file. Each fold is tested on rows unlike those it trained on, which lowers "
            "the score.",
            "Use shuffled folds, as `kfold` has by default, or declare the `time` or `group` that "
            "orders the file.",
            (table.target,),
            "distorts" if each is quoted else None,
        )
        for each in resamplings
        if each.on_sorted_rows
    ]


def _unseen_classes(design: Evaluation) -> Answer:
    table, resamplings, quoted = design.table, design.resamplings, design.quoted
    if not table.classes:
        return None
    found = []
    for each in (each for each in resamplings if not each.on_sorted_rows):
        # A class with a few rows is a finding of its own.
        labels = np.flatnonzero(table.class_counts >= RARE)
        unseen = {
            c: splits for c in labels if len(splits := never_trained(each.splits, table.y == c))
        }
        if unseen:
            first = min(splits[0] for splits in unseen.values())
            absent = names((table.classes[c] for c, at in unseen.items() if at[0] == first), "or")
            seen = (
                f"Split {first + 1:,} of {code(each.name)} has no training row of {absent}, so "
                "no model can predict such rows there."
            )
            remedy = "Train on more rows in each split, or merge classes."
            effect: Effect | None = "distorts" if each is quoted else None
            found.append(Finding("warning", seen, remedy, (table.target,), effect))
    return found


SPLIT_CHECKS = (
    Check(
        "sorted-rows",
        "No folds are cut from sorted rows",
        _sorted_rows,
        cannot_see="An order that does not show in the target",
    ),
    Check(
        "unseen-class",
        "No split lacks a common class in training",
        _unseen_classes,
        cannot_see="Classes that the table lacks altogether",
        early=True,
    ),
)
