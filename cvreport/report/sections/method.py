"""The data and the method: all that a reviewer needs to repeat the run."""

import platform
import shlex

from cvreport.findings.earlier import data_hash
from cvreport.findings.judgement import Judgement
from cvreport.fitting.fingerprints import CORE_LIBRARIES, library_version, recipe_modules
from cvreport.plan.plan import Plan
from cvreport.report.blocks import Block, Bullets, Grid, Listing, Paragraph, row
from cvreport.report.settings import spec_text
from cvreport.stats.study import Study
from cvreport.table.table import is_text
from cvreport.version import __version__
from cvreport.words import code, count, listing, names, percent

_MOST_NAMES = 40


def method(judgement: Judgement) -> list[Block]:
    study, plan = judgement.study, judgement.study.plan
    path = plan.source.path
    command = (
        f"Repeat it with {code('cvreport build ' + shlex.quote(path.name))}"
        if path
        else "It was run from Python"
    )
    libraries = ", ".join(f"{name} {version}" for name, version in versions(plan).items())
    done: list[Block] = [Paragraph("", lead="Done to the data"), Bullets(plan.table.notes)]
    return [
        _roles(plan),
        *(done if plan.table.notes else []),
        Paragraph("", lead="Method"),
        Bullets(tuple(_steps(study))),
        Paragraph(f"{command}, on data with the hash {code(data_hash(plan)[:12])} and this spec:"),
        Listing(spec_text(plan.spec)),
        Paragraph(f"Versions: {libraries}."),
    ]


def versions(plan: Plan) -> dict[str, str]:
    used = sorted({m.partition(".")[0] for recipe in plan.recipes for m in recipe_modules(recipe)})
    found = {name: library_version(name) for name in (*CORE_LIBRARIES, *used)}
    ours = {"cvreport": __version__, "Python": platform.python_version()}
    return ours | {name: version for name, version in found.items() if version}


def _roles(plan: Plan) -> Grid:
    table, frame = plan.table, plan.table.frame
    features = list(dict.fromkeys(name for recipe in plan.recipes for name in recipe.features))
    target = f"{table.target} ({table.task})"
    if table.classes:
        shares = [
            f"{name} ({percent(n / len(table))})"
            for name, n in zip(table.classes, table.class_counts, strict=True)
        ]
        target += f": {listing(shares, most=20)}"
    used = {table.target, table.group, table.time, table.weight, *table.fold_columns, *features}
    groups = (
        [f"{table.group} ({count(int(table.groups.max()) + 1, 'group')})"]
        if table.groups is not None
        else []
    )
    roles = {
        "Target": [target],
        "Numbers and dates": [name for name in features if not is_text(frame[name])],
        "Categories": [name for name in features if is_text(frame[name])],
        "Group": groups,
        "Time": [table.time] if table.time else [],
        "Weight": [table.weight] if table.weight else [],
        "Folds": list(table.fold_columns),
        "Not features": [name for name in frame if name not in used],
    }
    rows = tuple(
        row(role, listing(columns, most=_MOST_NAMES)) for role, columns in roles.items() if columns
    )
    caption = (
        f"{count(len(table), 'row')}, and the role of each of {count(frame.shape[1], 'column')}."
    )
    return Grid(caption, ("Role", "Columns"), rows, numeric=False)


def _steps(study: Study) -> list[str]:
    plan, steps = study.plan, []
    if any(recipe.options.preprocess and not recipe.is_baseline for recipe in plan.recipes):
        steps.append(
            "Imputing, scaling and encoding were fitted on each split's training rows alone."
        )
    if raw := [recipe.name for recipe in plan.recipes if not recipe.options.preprocess]:
        steps.append(f"Given the columns without that preprocessing: {names(raw)}.")
    guess = getattr(plan.recipes[-1].estimator, "strategy", "")
    steps.append(
        "The baseline ignores the features and predicts the training "
        f"{'class shares' if guess == 'prior' else guess}."
    )
    if skewed := [
        s
        for s in plan.schemes
        if study.guessing[s.name].predictions
        is not study.scores[plan.recipes[-1].name, s.name].predictions
    ]:
        steps.append(
            f"Under {names(s.name for s in skewed)} it is shown at chance, because leaving a row "
            "out turns the class shares against that row."
        )
    if (best := study.best) and (estimate := best[study.headline]).spread:
        how = "is the mean over splits" if estimate.averaged else "pools all held-out predictions"
        steps.append(
            f"The {study.headline.label} {how}. Its interval comes from a jackknife over "
            f"{count(best.units.unmerged, best.units.noun)}, widened for the training rows that "
            "splits share. It is approximate, and assumes that new rows resemble these."
        )
    for scheme in plan.schemes:
        solved = {r.name: study.scores[r.name, scheme.name].predictions.exact for r in plan.recipes}
        parts = [
            f"{code(m)} ({exact.sum():,} of {len(exact):,} splits)"
            for m, exact in solved.items()
            if exact.any()
        ]
        if parts:
            steps.append(
                f"Under {code(scheme.name)}, an exact shortcut stood in for refits of "
                f"{listing(parts)}. It was checked against real refits in this run."
            )
    if any(len(scheme.splits) > 200 for scheme in plan.schemes):
        steps.append("Past 200 splits, training scores come from a seeded sample of the splits.")
    return steps
