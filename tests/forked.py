"""The command line in a fork of a process that has done its imports, to save a second a call."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_IMPORTS = ["cvreport.verification.command", "sklearn.ensemble", "matplotlib.backends.backend_svg"]


def _main(arguments, variables, folder):
    from cvreport.cli import main

    os.environ.clear()
    os.environ.update(variables)
    for number in (1, 2):
        os.dup2(os.open(Path(folder, str(number)), os.O_WRONLY | os.O_CREAT), number)
    sys.argv = ["cvreport", *arguments]
    main()


def run_forked(arguments, timeout):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_IMPORTS)
    with tempfile.TemporaryDirectory() as folder:
        process = context.Process(target=_main, args=(arguments, dict(os.environ), folder))
        process.start()
        process.join(timeout)
        process.kill()
        texts = (Path(folder, name).read_text("utf-8") for name in "12")
        return subprocess.CompletedProcess(arguments, process.exitcode, *texts)
