"""Forks of a process that has done its imports, which saves seconds on each start."""

import asyncio
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_IMPORTS = [
    "cvreport.verification.command",
    "cvreport.cli",
    "sklearn.ensemble",
    "matplotlib.figure",
    "matplotlib.backends.backend_svg",
]


def forked(target, *arguments):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_IMPORTS)
    process = context.Process(target=target, args=arguments)
    process.start()
    return process


def _main(arguments, variables, folder):
    from cvreport.cli import main

    os.environ.clear()
    os.environ.update(variables)
    for number in (1, 2):
        os.dup2(os.open(Path(folder, str(number)), os.O_WRONLY | os.O_CREAT), number)
    sys.argv = ["cvreport", *arguments]
    main()


def run_forked(arguments, timeout):
    with tempfile.TemporaryDirectory() as folder:
        process = forked(_main, arguments, dict(os.environ), folder)
        process.join(timeout)
        process.kill()
        texts = (Path(folder, name).read_text("utf-8") for name in "12")
        return subprocess.CompletedProcess(arguments, process.exitcode, *texts)


def dask_worker(scheduler, folder, path, options):
    from distributed import Worker

    async def work():
        async with Worker(scheduler, local_directory=folder, **options) as worker:
            await worker.finished()

    os.chdir(folder)
    sys.path[:] = path
    asyncio.run(work())
