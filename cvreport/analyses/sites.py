"""Where a few groups are left out one at a time: each one's score, with its own interval."""

import math

import numpy as np

from cvreport.analyses.analysis import Analysis
from cvreport.analyses.segments import SECTION, named_columns
from cvreport.blocks.blocks import Block, Figure, Heading
from cvreport.blocks.charts.intervals import IntervalChart, Line
from cvreport.blocks.estimates import axis_of, capital, colour_of, digits_of
from cvreport.data.bands import FEWEST_ROWS
from cvreport.records import Record
from cvreport.splits.resampling import Resampling, by_priority
from cvreport.stats.clusters import of_rows
from cvreport.stats.estimates import Range, pooled_estimate
from cvreport.stats.scores import Scores
from cvreport.words import code, count, names, yaml_flow

_MOST_SITES, _FEWEST_ROWS = 30, 10  # the second on average


class Site(Range):
    """The verdict's metric in one group, by a model of all the others."""

    model: str
    strategy: str
    split: int
    rows: int


class Sites(Record):
    sites: list[Site] = []


def _by_site(scores: Scores) -> Resampling | None:
    if (groups := scores.table.groups) is None:
        return None
    sites = int(groups.max()) + 1
    if sites > min(_MOST_SITES, len(groups) / _FEWEST_ROWS):
        return None
    usable = (
        r for r in by_priority(scores.resamplings) if r.whole_groups and r.splits.trains_on_the_rest
    )
    return next(
        (r for r in usable if len(r.splits) == sites and len(r.splits.test.rows) == len(groups)),
        None,
    )


def _measure(scores: Scores) -> Sites:
    if not (resampling := _by_site(scores)):
        return Sites()
    found, tests = [], resampling.splits.test
    for score in (scores.of(each.model, resampling) for each in scores.ranked):
        for index in () if score.held_out.errors else range(len(resampling.splits)):
            labelled = score.labelled.take(tests.positions(np.array([index])))
            # One model predicted them all, so only the rows' own luck counts.
            estimate = pooled_estimate(
                scores.headline, labelled, of_rows(len(labelled), scores.seed), None
            )
            found.append(
                Site(
                    model=score.model,
                    strategy=resampling.name,
                    split=index + 1,
                    rows=len(labelled),
                    **vars(Range.of(estimate)),
                )
            )
    return Sites(sites=found)


def _label(scores: Scores, resampling: Resampling, site: Site) -> str:
    """A group is named only where the spec lists it as a segment."""
    table = scores.table
    if table.group in named_columns(scores) and site.rows >= FEWEST_ROWS:
        return str(table.frame[table.group].iloc[resampling.splits.test[site.split - 1][0]])
    return f"split {site.split}"


def _blocks(scores: Scores, measured: Sites) -> list[Block]:
    own = [each for each in measured.sites if each.model == measured.sites[0].model]
    if not (scored := [each for each in own if not math.isnan(each.estimate)]) or not (
        resampling := _by_site(scores)
    ):
        return []
    metric, digits, model = scores.headline, digits_of(scores), own[0].model
    overall, values = scores.of(model, resampling)[metric].value, [each.estimate for each in scored]
    apart = [_label(scores, resampling, e) for e in scored if e.high < overall or e.low > overall]
    title = (
        f"{code(model)} scores from {digits.span(min(values), max(values))} over "
        f"{count(len(scored), 'group')} of {code(scores.table.group)}"
    )
    finding = (
        f"{'Clearly' if apart else 'None is clearly'} different from the overall {digits(overall)}"
        f"{': ' + names(apart) if apart else ''}."
    )
    if lacking := len(own) - len(scored):
        finding += f" In {lacking} more, {metric.undefined_when}."
    lines = tuple(
        Line(
            f"{_label(scores, resampling, e)} ({count(e.rows, 'row')})",
            e.estimate,
            e.low,
            e.high,
            digits(e.estimate),
            colour_of(scores, model),
        )
        for e in scored
    )
    caption = (
        "Each group is scored by a model of the others, with its own interval. The dashed line is "
        "the overall score."
    )
    if (group := scores.table.group) in scores.table.frame and group not in named_columns(scores):
        caption += f" To have them named, add {code('segments: ' + yaml_flow([group]))}."
    ends = (
        f"{line.label} {line.text}"
        + (f", {digits.span(line.low, line.high)}" if line.low <= line.high else "")
        for line in lines
    )
    alt = f"{capital(metric.label)}: {'; '.join(ends)}"
    return [
        Heading(title),
        Figure(
            "sites", IntervalChart(lines, axis_of(metric), overall), f"{finding} {caption}", alt
        ),
    ]


ANALYSIS = Analysis(record=Sites, measure=_measure, section=SECTION, blocks=_blocks)
