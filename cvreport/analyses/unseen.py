"""What no table can show, and the one question about it that only the author can answer."""

import numpy as np

from cvreport.analyses import importance
from cvreport.analyses.analysis import Analysis
from cvreport.blocks.blocks import Block, Paragraph
from cvreport.checks.probe import MOST_ROWS, Probe
from cvreport.records import Record
from cvreport.stats.estimates import in_squared_loss
from cvreport.stats.scores import Scores
from cvreport.words import code, count, listing, names

_MOST_NAMED, _MOST_TRIED = 3, 300
_LEAST_SHARE = 0.03  # of the variance of the predictions


class LeadingFeatures(Record):
    leading_features: list[str] = []
    """The few that the best model's held-out predictions follow most closely."""


def _measure(scores: Scores) -> LeadingFeatures:
    if (
        scores.table.forecast
        or (best := scores.best) is None
        or not scores.skills[best.model].estimate > 0
    ):
        return LeadingFeatures()
    measured = (
        each for each in importance.ANALYSIS.of(scores).importance if each.model == best.model
    )
    if clear := [each.columns[0] for each in measured if each.low > 0]:
        return LeadingFeatures(leading_features=clear[:_MOST_NAMED])
    probe = Probe(scores.table, best.info.features[:_MOST_TRIED], scores.seed)
    from cvreport.checks.made_from_target import lookup

    some = best.labelled.take(probe.generator().permutation(len(best.labelled))[:MOST_ROWS])
    assert some.rows is not None
    [left] = in_squared_loss(some)[2]
    whole, rest = left.var(0).sum(), list(probe.features)
    chosen: list[str] = []
    while rest and len(chosen) < _MOST_NAMED:
        fits = {name: lookup(probe, name, some.rows, left) for name in rest}
        rest.sort(key=lambda name: -fits[name][0])
        share, explained = fits[rest[0]]
        if not share * np.var(left, axis=0).sum() > _LEAST_SHARE * whole:
            break
        chosen.append(rest.pop(0))
        left, rest = left - explained, rest[:30]
    return LeadingFeatures(leading_features=chosen)


def _blocks(scores: Scores, measured: LeadingFeatures) -> list[Block]:
    text = (
        "is when a value became known, or whether columns were chosen, filled in or rescaled with "
        "all the rows before it was saved."
    )
    if scores.table.forecast and (known := scores.table.forecast.known):
        text += (
            f" Will {names(known)} be known at each origin, with the values that "
            f"{'they have' if known[1:] else 'it has'} here?"
        )
    if scores.best and (leading := measured.leading_features):
        related = {
            each.columns[0]: len(each.columns) - 1
            for each in importance.ANALYSIS.of(scores).importance
            if each.model == scores.best.model
        }
        named = listing(
            code(name)
            + (f" (with {count(more, 'related column')})" if (more := related.get(name)) else "")
            for name in leading
        )
        text += (
            f" The predictions of {code(scores.best.model)} follow {named} most closely. "
            f"Will {'each' if leading[1:] else 'it'} be known, with the value that it has here, at "
            "the moment of predicting?"
        )
    return [Paragraph(text, lead="What no table can show")]


ANALYSIS = Analysis(record=LeadingFeatures, measure=_measure, section="Findings", blocks=_blocks)
