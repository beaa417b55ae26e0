"""The bootstrap's estimates: apparent, out of bag, .632+, and corrected for optimism."""

import math
from dataclasses import replace

import numpy as np

from cvreport.analyses.analysis import Analysis
from cvreport.blocks.blocks import Block, Cell, Grid, Heading, Paragraph, row
from cvreport.blocks.estimates import capital, cell_of, digits_of
from cvreport.evaluation import Evaluation, ExtraSplits
from cvreport.metrics.metric import LabelledPrediction, Metric
from cvreport.records import Real, Record
from cvreport.splits.splits import Splits
from cvreport.stats.estimates import ModelScores, mean_of_known
from cvreport.stats.intervals import interval
from cvreport.stats.scores import Scores
from cvreport.words import code, count, names

_ALL_ROWS = "trained and tested on all rows"
_SHUFFLED_ROWS, _MOST_SHUFFLES = 100_000, 100
_POSSIBLE = {"share": (0, 1), "correlation": (-1, 1), "loss": (0, np.inf)}
_REMEMBERS = 0.6  # the error on its own training rows, over that on others


class Bootstrapped(Record):
    model: str
    strategy: str
    metric: str
    apparent: Real
    """Trained on all rows, and scored on the same."""
    out_of_bag: Real
    plus_632: Real
    optimism_corrected: Real
    """Harrell's: the apparent score, less how much better draws score on their rows than on all."""
    low: Real
    """The approximate 95% interval of that. Null for a model that memorises."""
    high: Real
    memorises: bool
    """Then the two corrected figures must not be quoted."""


class Bootstraps(Record):
    bootstrap: list[Bootstrapped] = []


def _extra_splits(design: Evaluation) -> dict[str, ExtraSplits]:
    if not any(each.splits.drawn for each in design.resamplings):
        return {}
    rows = np.arange(len(design.table))
    return {_ALL_ROWS: ExtraSplits(Splits.of(len(rows), [(rows, rows)]))}


def _measure(scores: Scores) -> Bootstraps:
    found = []
    for resampling in (each for each in scores.resamplings if each.splits.drawn):
        for model in (each.model for each in scores.ranked_fitted):
            final, score = scores.extra.get((model, _ALL_ROWS)), scores.of(model, resampling)
            if final and not final.errors and score[scores.headline].exists:
                found += _of_model(scores, score, final.labelled(scores.table))
    return Bootstraps(bootstrap=found)


def _of_model(scores: Scores, score: ModelScores, final: LabelledPrediction) -> list[Bootstrapped]:
    held_out, found = score.held_out, {}
    optimism = np.array(
        [held_out.train_scores[at] - whole for at, whole in held_out.whole_scores.items()]
    )
    for metric, each in zip(scores.metrics, optimism.T, strict=True):
        if score[metric].exists and not metric.is_total:
            apparent = metric.pooled(final)
            ends = _POSSIBLE.get(metric.scale, (-np.inf, np.inf))
            found[metric.name] = (
                metric,
                apparent,
                float(np.clip(apparent - mean_of_known(each), *ends)),
            )
    if scores.headline.name not in found:
        return []
    memorises, records = _memorises(score, *found[scores.headline.name]), []
    for metric, apparent, corrected in found.values():
        estimate, ends = score[metric], (math.nan, math.nan)
        if estimate.jackknife and not memorises and not math.isnan(corrected):
            ends = interval(metric, corrected, estimate.jackknife)
        records.append(
            Bootstrapped(
                model=score.model,
                strategy=score.resampling.name,
                metric=metric.name,
                apparent=apparent,
                out_of_bag=estimate.value,
                plus_632=_plus_632(
                    metric, apparent, estimate.value, _uninformed(metric, final, scores.seed)
                ),
                optimism_corrected=corrected,
                low=ends[0],
                high=ends[1],
                memorises=memorises,
            )
        )
    return records


def _memorises(score: ModelScores, metric: Metric, apparent: float, corrected: float) -> bool:
    """A draw holds most of the table, so a model that recalls its rows does well on that too."""
    estimate = score[metric]
    perfect = float(metric.sign > 0) if metric.perfect is None else metric.perfect
    best_likely = estimate.high if metric.sign > 0 else estimate.low
    recalls = abs(apparent - perfect) < _REMEMBERS * abs(estimate.value - perfect)
    return recalls or metric.sign * (corrected - best_likely) > 0


def _uninformed(metric: Metric, final: LabelledPrediction, seed: int) -> float:
    """The score of the same predictions, dealt to the rows at random."""
    if metric.name == "roc_auc":
        return 0.5
    generator, rows = np.random.default_rng(seed), np.arange(len(final))
    times = int(np.clip(_SHUFFLED_ROWS // len(rows), 1, _MOST_SHUFFLES))
    dealt = final.predicted.take(
        np.concatenate([generator.permutation(rows) for _ in range(times)])
    )
    return metric.pooled(replace(final.take(np.tile(rows, times)), predicted=dealt))


def _plus_632(metric: Metric, apparent: float, out_of_bag: float, uninformed: float) -> float:
    """Efron and Tibshirani's, with every score taken as a loss."""
    if metric.ideal is not None:
        return math.nan
    own, other, worst = (-metric.sign * each for each in (apparent, out_of_bag, uninformed))
    excess = min(other, worst) - own
    overfitting = excess / (worst - own) if excess > 0 else 0
    usual = 0.368 * own + 0.632 * other
    return -metric.sign * (usual + excess * 0.368 * 0.632 * overfitting / (1 - 0.368 * overfitting))


def _summary(scores: Scores, measured: Bootstraps) -> list[Block]:
    assert scores.best
    wanted = (scores.best.model, scores.headline.name)
    sound = {each.name for each in scores.resamplings if not each.leaks}
    own = (e for e in measured.bootstrap if (e.model, e.metric) == wanted and e.strategy in sound)
    if not (found := next(own, None)):
        return []
    digits, model = digits_of(scores), code(found.model)
    if found.memorises:
        text = (
            f"{model} remembers its training rows: trained and scored on all of them, it gives "
            f"{digits(found.apparent)}. So "
            f"the corrections do not hold, and only {digits(found.out_of_bag)}, out of bag, does."
        )
        return [Paragraph(text, lead="Bootstrap:")]
    span = "" if math.isnan(found.low) else f" (likely {digits.span(found.low, found.high)})"
    text = (
        f"corrected for optimism, the {scores.headline.label} of {model} is "
        f"{digits(found.optimism_corrected)}{span}, from an apparent {digits(found.apparent)}."
    )
    return [Paragraph(text, lead="Bootstrap:")]


def _blocks(scores: Scores, measured: Bootstraps) -> list[Block]:
    blocks: list[Block] = []
    metrics = {metric.name: metric for metric in scores.metrics}
    for resampling in (each for each in scores.resamplings if each.splits.drawn):
        own, rows = [each for each in measured.bootstrap if each.strategy == resampling.name], []
        # Every metric of the leading model, and the headline of the others.
        for each in (e for e in own if e.model == own[0].model or e.metric == scores.headline.name):
            metric = metrics[each.metric]
            digits = digits_of(scores, metric).finer
            span = "" if math.isnan(each.low) else digits.span(each.low, each.high)
            corrected = (
                ("–", "–")
                if each.memorises
                else (digits(each.plus_632), Cell(digits(each.optimism_corrected), span))
            )
            out_of_bag = cell_of(scores.of(each.model, resampling)[metric], digits)
            rows.append(
                row(
                    Cell(capital(metric.label), each.model),
                    digits(each.apparent),
                    out_of_bag,
                    *corrected,
                )
            )
        if not rows:
            continue
        caption = (
            f"From {count(len(resampling.splits), 'draw')} of {code(resampling.name)}, with "
            "intervals. The apparent score is on the training rows. Out of bag is on the rows that "
            "a draw missed; .632+ weighs it against the apparent score, and the last column is "
            "Harrell's correction."
        )
        if recalling := list(dict.fromkeys(each.model for each in own if each.memorises)):
            caption += (
                f" No correction holds for a model that remembers its rows: {names(recalling)}."
            )
        head = ("Score", "Apparent", "Out of bag", ".632+", "Corrected")
        blocks.append(Grid(caption, head, tuple(rows)))
    if not blocks:
        return []
    first = next(each for each in measured.bootstrap if each.metric == scores.headline.name)
    digits, title = digits_of(scores), f"{code(first.model)} remembers its training rows"
    if not first.memorises:
        title = (
            f"The bootstrap corrects {code(first.model)} from {digits(first.apparent)} to "
            f"{digits(first.optimism_corrected)}"
        )
    return [Heading(title), *blocks]


ANALYSIS = Analysis(
    record=Bootstraps,
    measure=_measure,
    section="Models",
    blocks=_blocks,
    summary=_summary,
    extra_splits=_extra_splits,
)
