"""Checks on the splits, which need no fit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cvreport.audit.audit import RARE
from cvreport.audit.finding import Answer, Check, Finding
from cvreport.plan.schemes import Scheme
from cvreport.splits.checks import never_trained
from cvreport.table.table import Table
from cvreport.words import code, names


def _sorted_rows(subject: tuple[Table, Sequence[Scheme], Scheme]) -> Answer:
    table, schemes, quoted = subject
    if not any(scheme.strategy.follows_file_order() for scheme in schemes):
        return None
    return [
        Finding(
            "warning",
            f"{code(scheme.name)} cuts its folds in file order, and {code(table.target)} differs "
            "along the file. Each fold is tested on rows unlike those it trained on, which lowers "
            "the score.",
            "Remove `shuffle: false`, or declare the `time` or `group` that orders the file.",
            (table.target,),
            "distorts" if scheme is quoted else None,
        )
        for scheme in schemes
        if scheme.on_sorted_rows
    ]


def _unseen_classes(subject: tuple[Table, Sequence[Scheme], Scheme]) -> Answer:
    table, schemes, quoted = subject
    if not table.classes:
        return None
    found = []
    for scheme in (scheme for scheme in schemes if not scheme.on_sorted_rows):
        # A class with a few rows is a finding of its own.
        labels = np.flatnonzero(table.class_counts >= RARE)
        unseen = {
            c: splits for c in labels if len(splits := never_trained(scheme.splits, table.y == c))
        }
        if unseen:
            first = min(splits[0] for splits in unseen.values())
            absent = names((table.classes[c] for c, at in unseen.items() if at[0] == first), "or")
            seen = (
                f"Split {first + 1:,} of {code(scheme.name)} has no training row of {absent}, so "
                "no model can predict it there, and some cannot be fitted."
            )
            remedy = "Train on more rows in each split, or merge classes."
            finding = Finding("warning", seen, remedy, (table.target,))
            found.append(replace(finding, effect="distorts") if scheme is quoted else finding)
    return found


SPLIT_CHECKS = (
    Check("sorted-rows", "No folds are cut from sorted rows", _sorted_rows),
    Check("unseen-class", "No split lacks a common class in training", _unseen_classes),
)
