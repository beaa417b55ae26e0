"""Checks on the splits, which need no fit."""

from collections.abc import Sequence

from cvreport.audit.finding import Answer, Check, Finding
from cvreport.plan.schemes import Scheme
from cvreport.table.table import Table
from cvreport.words import code


def _sorted_rows(subject: tuple[Table, Sequence[Scheme]]) -> Answer:
    table, schemes = subject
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
        )
        for scheme in schemes
        if scheme.on_sorted_rows
    ]


SPLIT_CHECKS = (Check("sorted-rows", "No folds are cut from sorted rows", _sorted_rows),)
