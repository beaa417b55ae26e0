"""The commands. Each imports only what it needs, so that help and typos answer at once."""

import gc
import importlib
import io
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from cvreport.errors import Refused, refusal
from cvreport.version import __version__
from cvreport.words import code, count, displayed

app = typer.Typer(
    help="Cross-validation reports that say which number to quote, and how far off it may be.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

SpecFile = Annotated[Path, typer.Argument(metavar="SPEC", help="The YAML spec.")]
ModelName = Annotated[str | None, typer.Option(metavar="NAME", help="[default: the quoted model]")]
Jobs = Annotated[
    int | None, typer.Option(min=1, max=1024, metavar="N", help="Cores to use. [default: all]")
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]
Email = Annotated[bool, typer.Option("--email", help="Also write an unsent report.eml.")]
JUnit = Annotated[bool, typer.Option("--junit", help="Also write junit.xml.")]
LaterData = Annotated[Path, typer.Argument(metavar="DATA", help="The later table.")]
Layout = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="How DATA is laid out, such as sheet=June."),
]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"cvreport {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    from cvreport.processes import allow_fork

    allow_fork()


@app.command()
def build(
    spec: SpecFile,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="[default: reports/<spec name>]")
    ] = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
    email: Email = False,
    junit: JUnit = False,
    predictions: Annotated[
        bool, typer.Option("--predictions", help="Also write predictions.csv.")
    ] = False,
    all_folds: Annotated[
        bool, typer.Option("--all-folds", help="List over 50,000 splits in folds.csv.")
    ] = False,
    against: Annotated[
        Path | None, typer.Option(metavar="RESULTS_JSON", help="Compare with an earlier run.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Fit on a Dask cluster.")
    ] = None,
) -> None:
    """Run every strategy and write the report."""
    from cvreport.blocks.charts.paint import render_pool
    from cvreport.report.folder import ALWAYS_WRITTEN, check_folder
    from cvreport.spec.loader import load_spec

    source, folder = load_spec(spec), out or Path("reports", spec.stem)
    extras = {"report.eml": email, "junit.xml": junit, "predictions.csv": predictions}
    check_folder(folder, [*ALWAYS_WRITTEN, *filter(extras.get, extras)], source.files)
    with render_pool(min(jobs or 2, 2)) as renderer:
        # First, since pydantic searches every loaded module to find these records' docstrings.
        importlib.import_module("cvreport.verdict.results")
        from cvreport.api import carry_out
        from cvreport.fitting.dispatch import Runtime
        from cvreport.fitting.display import listener
        from cvreport.report.text import as_text, digest_blocks
        from cvreport.spec.plan import planned

        _imports_done()
        with planned(source) as plan:
            result = carry_out(plan, Runtime(jobs, not no_cache, scheduler, listener()), against)
        page = result.save(
            folder,
            email=email,
            junit=junit,
            predictions=predictions,
            all_folds=all_folds,
            renderer=renderer,
        )
    print(f"\n{result.report.title}\n\n{as_text(digest_blocks(result.report))}\nWrote {page}")
    raise typer.Exit(0 if result.ok else 1)


@app.command()
def check(spec: SpecFile) -> None:
    """Validate the spec, the data and the splits, look for leaks, and print the plan."""
    from cvreport.spec.loader import load_spec

    source = load_spec(spec)
    from cvreport.spec.plan import planned
    from cvreport.terminal import plan_text

    _imports_done()
    with planned(source) as plan:
        print(plan_text(plan))
    raise typer.Exit(plan.audit.is_critical)


@app.command()
def init(
    data: Annotated[Path | None, typer.Argument(help="The table.")] = None,
    target: Annotated[
        str | None, typer.Option(metavar="COL", help="The column to predict.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="SPEC", help="[default: <table name>.yaml]")
    ] = None,
    example: Annotated[
        str | None, typer.Option(metavar="NAME", help="Copy a shipped example here instead.")
    ] = None,
    setting: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="A `dataset` key, such as decimal=, or missing=-200."
        ),
    ] = None,
) -> None:
    """Write a commented spec that suits a table. It never overwrites a file."""
    if example and not data:
        from cvreport.scaffold.examples import copy_example

        written = copy_example(example, out)
    elif data and target and not example:
        from cvreport.scaffold.starter import write_spec

        _imports_done()
        written, decisions = write_spec(data, target, out, setting or [])
        print(*(f"- {displayed(each)}" for each in decisions), sep="\n")
    else:
        raise refusal("use `cvreport init DATA --target COL`, or `cvreport init --example churn`.")
    print(f"Wrote {written}. Read it, then run {code(f'cvreport build {written}')}.")


@app.command()
def fit(
    spec: SpecFile,
    model: ModelName = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="[default: <spec name>.joblib]")
    ] = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Validate, then train the chosen model on all rows and save it with joblib."""
    from cvreport.spec.loader import load_spec

    source, out = load_spec(spec), out or Path(f"{spec.stem}.joblib")
    from cvreport.api import carry_out
    from cvreport.fitting.dispatch import Runtime
    from cvreport.fitting.display import listener
    from cvreport.shipping.files import write_whole
    from cvreport.shipping.final import check_request, final_model, final_verdict
    from cvreport.spec.plan import planned
    from cvreport.terminal import other_model

    _imports_done()
    with planned(source) as plan:
        check_request(plan, model, out)
        result = carry_out(plan, Runtime(jobs, not no_cache, listener=listener()), model=model)
        verdict, gates = final_verdict(plan, result.assessment, model, "nothing was trained")
        assert verdict.model
        write_whole(out, [final_model(plan, result.assessment.scores, verdict.model, jobs)])
    rows = count(len(plan.design.table), "row")
    is_quoted = verdict.model == result.assessment.verdict.model
    print(repr(result) if is_quoted else displayed(other_model(result.assessment, verdict)))
    print()
    print(displayed(f"Trained {code(verdict.model)} on {rows}, and wrote {out}"))
    missed = [gate for gate in gates if not gate.passed]
    for gate in missed:
        print(f"Gate failed: it needs {gate.rule}, but {gate.measured}.")
    raise typer.Exit(bool(missed))


@app.command()
def verify(
    spec: SpecFile,
    data: LaterData,
    saved: Annotated[
        Path | None,
        typer.Option(metavar="MODEL", help="What `fit` saved. [default: train it anew]"),
    ] = None,
    model: ModelName = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="[default: reports/<spec name>-verify]")
    ] = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
    email: Email = False,
    junit: JUnit = False,
    setting: Layout = None,
) -> None:
    """Score the final model on a later table: did the quoted score hold, and if not, why?"""
    from cvreport.report.folder import ALWAYS_WRITTEN, check_folder
    from cvreport.spec.loader import load_spec
    from cvreport.spec.settings import layout_settings

    source, folder = load_spec(spec), out or Path("reports", f"{spec.stem}-verify")
    extras, layout = {"report.eml": email, "junit.xml": junit}, layout_settings(setting or [])
    check_folder(folder, [*ALWAYS_WRITTEN, *filter(extras.get, extras)], [*source.files, data])
    from cvreport.fitting.dispatch import Runtime
    from cvreport.fitting.display import listener
    from cvreport.spec.plan import planned
    from cvreport.verification.command import verified

    _imports_done()
    with planned(source) as plan:
        runtime = Runtime(jobs, not no_cache, listener=listener())
        result = verified(plan, data, saved, model, runtime, layout)
        page = result.save(folder, email=email, junit=junit)
    print(f"\n{displayed(result.report.title)}\n\n{result!r}\n\nWrote {page}")
    raise typer.Exit(0 if result.ok else 1)


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="What `fit` saved.")],
    data: Annotated[
        Path | None,
        typer.Argument(metavar="[DATA]", help="The later table. A forecast may need none."),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="CSV")] = Path("predictions.csv"),
    force: Annotated[
        bool, typer.Option("--force", help="Predict despite a broken column.")
    ] = False,
    setting: Layout = None,
) -> None:
    """Write a saved model's predictions for a table, unless one of its columns is broken."""
    from cvreport.shipping.predicting import predict_file
    from cvreport.spec.settings import layout_settings

    _imports_done()
    print(
        *map(displayed, predict_file(model, data, out, layout_settings(setting or []), force)),
        sep="\n",
    )


@app.command()
def schema() -> None:
    """Print the spec's JSON Schema, for editors."""
    import json

    from cvreport.spec.editor import editor_schema

    print(json.dumps(editor_schema(), indent=2))


def _imports_done() -> None:
    gc.freeze()
    gc.enable()


class _Pipe(io.FileIO):
    """A reader that has left, or a full disk, changes neither the report nor the exit code."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if self.fileno() == 1 and not isinstance(error, BrokenPipeError):
                print(f"Some output is lost: {error.strerror}.", file=sys.stderr)
            return len(data)


def _stream(number: int, usual: Any) -> Any:
    if usual is None:  # closed, so the next file to be opened would take its number
        os.dup2(os.open(os.devnull, os.O_WRONLY), number)
    elif usual.isatty():
        usual.reconfigure(errors="backslashreplace")
        return usual
    raw = io.BufferedWriter(_Pipe(number, "w", closefd=False))
    return io.TextIOWrapper(raw, usual and usual.encoding, "backslashreplace", line_buffering=True)


def _run() -> None:
    app()


# CPython maps and frees a 16 kB block of stack on each call that crosses its end. Where a loop in
# SciPy's import falls on one, that costs 0.2 s. One large frame gets a block with room to spare.
_run.__code__ = _run.__code__.replace(co_stacksize=2**16)


def main() -> None:
    gc.disable()  # imports make many objects and no garbage
    # Idle BLAS threads spin on the cores that the workers need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout, sys.stderr = _stream(1, sys.stdout), _stream(2, sys.stderr)
    try:
        _run()
    except Refused as refused:
        print("\n".join(map(displayed, refused.problems)), file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("Out of memory. Use fewer rows, columns or splits, or lower --jobs.", file=sys.stderr)
        sys.exit(2)
    except Exception:  # a fault of ours; exit 1 would claim that a report was written
        sys.excepthook(*sys.exc_info())
        sys.exit(2)
    finally:
        gc.freeze()  # skips the collection at exit
