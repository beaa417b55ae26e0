"""Numbers such as -999 that stand for "missing", and would be scored as measurements."""

import re
from collections import defaultdict

import numpy as np

from cvreport.arrays import Floats
from cvreport.checks.finding import Answer, Check, Finding, accept_line, by_acceptance
from cvreport.checks.probe import Probe
from cvreport.words import code, names

_CODE = re.compile(r"-9+|-[1-9]00+|999+")


def _code_in(values: Floats) -> int | None:
    """A round extreme that lies well away from all other values."""
    for extreme in (np.fmin.reduce(values), np.fmax.reduce(values)):
        if not _CODE.fullmatch(f"{extreme:.15g}"):
            continue
        others = values[(values != extreme) & ~np.isnan(values)]
        fewest = 1 if abs(extreme) >= 999 and extreme % 10 else 3
        if np.count_nonzero(values == extreme) < fewest or len(np.unique(others[:1000])) < 5:
            continue
        is_only_negative = extreme < 0 <= others.min()
        if is_only_negative or np.abs(others - extreme).min() > np.ptp(others):
            return int(extreme)
    return None


def _run(probe: Probe) -> Answer:
    table, columns = probe.table, defaultdict(list)
    for name in (table.target, *probe.features):
        column = table.frame[name]
        if column.dtype.kind == "f" and (found := _code_in(column.to_numpy())) is not None:
            columns[found].append(name)
    return [
        Finding(
            "critical" if table.target in held else "warning",
            f"{value} stands in {names(held)}, far from all other values, like a code for missing.",
            f"It is being used as a number. If it means missing, add {code(f'missing: [{value}]')} "
            f"under `dataset`. If not, add {accept_line('missing-code', *held)}.",
            held,
            "distorts",
            {"missing": [str(value)]},
        )
        for value, every in columns.items()
        for held in by_acceptance("missing-code", every, probe.accept)
    ]


MISSING_CODE = Check(
    "missing-code",
    "No number looks like a code for missing",
    _run,
    cannot_see="A code that lies among the real values, such as 0",
)
