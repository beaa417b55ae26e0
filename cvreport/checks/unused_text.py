"""Free text that no model gets, and whose words would clearly help."""

from dataclasses import replace

import numpy as np

from cvreport.arrays import Floats, Ints
from cvreport.checks.finding import Answer, Check, CouldNotCheck, Finding, dataset_lines, question
from cvreport.checks.probe import Folds, Probe, Trial, less_fit
from cvreport.data.matrix import ranks_of
from cvreport.data.text import tf_idf, vocabulary
from cvreport.words import code

_FEWEST_ROWS, _MOST_COLUMNS = 100, 5
_LEAST_GAIN = 1.05  # the ratio of the probe's loss without the words to its loss with them


def _run(probe: Probe) -> Answer:
    table = probe.table
    left_out = {
        *probe.features,
        *table.roles,
        *table.provenance.reserved,
        *table.provenance.excluded,
    }
    unused = [n for n, kind in table.kinds.items() if kind == "text" and n not in left_out]
    if not unused:
        return None
    rows = probe.sample(table.kept_together)
    folds = probe.folds(rows, table.kept_together)
    if table.ordered:
        folds = [(np.arange(len(rows) // 2), np.arange(len(rows) // 2, len(rows)))]
    if len(rows) < _FEWEST_ROWS or not folds:
        return CouldNotCheck(f"fewer than {_FEWEST_ROWS} rows, or too few groups")
    others, found = probe.trial(rows, folds), []
    tested = np.sort(np.concatenate([test for _, test in folds]))
    units = tested if table.kept_together is None else table.kept_together[rows[tested]]
    for name in unused[:_MOST_COLUMNS]:
        words = replace(others, predicted=_by_words(probe, name, rows, folds)[tested])
        without, both = (_blended(others.truth, *each) for each in ([others], [others, words]))
        if without.worse_than(both, units, _LEAST_GAIN):
            seen = (
                f"No model gets the text in {code(name)}, and it would help: a quick probe model "
                f"scores {_score(both)} with its words, and {_score(without)} without."
            )
            fix = {"text": [name]}
            remedy = question(
                "Is it written before the outcome is known?",
                f"add {dataset_lines(fix)}",
                "unused-text",
                name,
            )
            found.append(Finding("warning", seen, remedy, (name,), "untapped", fix))
    return found


def _by_words(probe: Probe, name: str, rows: Ints, folds: Folds) -> Floats:
    from sklearn.linear_model import Ridge

    column = probe.table.frame[name].take(rows).cat.remove_unused_categories()
    truth = probe.truth(rows)
    predicted = np.zeros_like(truth)
    for train, test in folds:
        known = vocabulary(column, train)
        model = Ridge().fit(tf_idf(column, train, *known), truth[train])
        predicted[test] = model.predict(tf_idf(column, test, *known)).reshape(len(test), -1)
    return predicted


def _blended(truth: Floats, *trials: Trial) -> Trial:
    """Each class's column from the same column of each trial."""
    columns = (
        own - less_fit(own, np.column_stack([each.predicted[:, at] for each in trials]))
        for at, own in enumerate(truth.T)
    )
    return Trial(truth, np.column_stack(list(columns)))


def _score(trial: Trial) -> str:
    if trial.truth.shape[1] != 2:
        return trial.words()
    ranks, is_second = ranks_of(trial.predicted[:, 1]), trial.truth[:, 1] > 0
    return f"ROC AUC {0.5 + ranks[is_second].mean() - ranks[~is_second].mean():.2f}"


UNUSED_TEXT = Check(
    "unused-text",
    "No text that was left out would clearly help",
    _run,
    cannot_see="Meaning that single words do not carry",
)
