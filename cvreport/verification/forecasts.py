"""Whether a forecaster's promise held, over later values that it forecasts a horizon at a time."""

import numpy as np

from cvreport.data.reading.later import LaterRows
from cvreport.metrics.metric import LabelledPrediction
from cvreport.shipping.continuation import continued
from cvreport.shipping.forecaster import Forecaster
from cvreport.splits.origins import from_origins
from cvreport.stats.clusters import by_origin
from cvreport.stats.estimates import Range, pooled_estimate
from cvreport.verdict.assessment import Assessment
from cvreport.verdict.verification import Cause, Step, Verification
from cvreport.verification.promises import has_held, promised_for
from cvreport.words import code, count


def judge_forecaster(
    assessment: Assessment, model: Forecaster, rows: LaterRows, doubts: list[str]
) -> Verification:
    scores, name, history = assessment.scores, model.recipe["name"], model.history
    assert history.forecast
    causes = [
        Cause(kind="broken-input", columns=[column], message=text)
        for column, text in model.faults(rows).items()
    ]
    observed, size, notes = None, len(rows.frame), list(rows.notes)
    end, horizon = int(history.steps[-1]), history.forecast.horizon
    steps = history.forecast.frequency.steps_of(rows.frame[history.time].dropna().to_numpy())[0]
    if rows.frame[history.target].notna().any() and (steps > end).any():
        whole = continued(history, rows)
        table, notes = whole.table, list(whole.notes)
        first = int(table.steps[table.steps > end].min(initial=2**62))
        gap = model.recipe["reach"] - horizon
        # After a pause, the first values only serve as the lags of later ones.
        start = end + 1 if first <= end + 1 + gap else first + history.forecast.depth
        stop = max(int(table.steps[-1]) + 1, start + gap + horizon)
        splits = from_origins(table, np.array([[0, start, start + gap, stop]]))
        assert splits.ahead is not None
        known = np.flatnonzero(~np.isnan(table.y[splits.test.rows]))
        if len(tested := splits.test.rows[known]):
            labelled = LabelledPrediction.of(
                table, tested, model.predict_rows(table, tested, splits.ahead[known])
            )
            observed = pooled_estimate(
                scores.headline, labelled, by_origin(table, splits).take(known, tested), None
            )
            if size > len(tested):
                unscored = count(size - len(tested), "row")
                notes.append(f"{unscored} had no value to score, or served only as history.")
            if 2 * len(tested) < (later := int((steps > end).sum())):
                doubts = [
                    *doubts,
                    f"Only {len(tested):,} of {count(later, 'later row')} could be scored.",
                ]
            size = len(tested)
    promised = promised_for(assessment, name, size)
    held = has_held(promised, observed.value, scores.headline.sign) if observed else None
    last = history.forecast.frequency.label(end)
    step: Step = "nothing" if held else "retrain"
    if causes:
        step = "mend the file"
    elif held is None or (held and size < horizon):
        step = "collect more rows"
    return Verification(
        held=held,
        promised=promised,
        observed=Range.of(observed) if observed else Range(estimate=np.nan),
        reason=None
        if observed
        else f"The file has no {code(history.target)} after {last} that has its lags",
        causes=causes,
        model=name,
        metric=scores.headline.name,
        rows=size,
        moved=[],
        cautions=doubts,
        notes=notes,
        next_step=step,
    )
