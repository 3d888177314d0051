"""The process in which one engine runs jobs on one database.

For each request it sends `STARTED`, `FINISHED` and then a measurement with the results, so that the
parent's time limit covers only the timed part; on an error it sends the last at once. It imports
nothing heavy and leaves checking to the parent, to keep memory and start-up time the engine's own.
"""

import json
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from bench import system
from bench.drivers import DRIVERS, Driver, LimitedGravel
from bench.jobs import GRAVEL, OUTPUT_FILE, Access, Job, Output, Statement
from bench.results import FAILED, Measurement

STARTED = "started"
FINISHED = "finished"
CLIENT_ROUNDS = 3  # in one process, since the first is cold


@dataclass(frozen=True)
class Target:
    """An engine and the folder of its database."""

    engine: str
    folder: Path
    threads: int
    scratch: Path
    shell: str | None
    client: str | None
    memory_limit: str | None = None  # Gravel's

    @property
    def log(self) -> Path:
        return self.scratch / f"{self.engine}.log"


def serve(target: Target, channel: Connection) -> None:
    """Runs `(job, whether to return its results)` requests until the channel closes."""
    os.setpgrp()  # so that stopping the worker also stops a shell that it started
    with target.log.open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    os.environ.setdefault("GLOG_minloglevel", "2")  # NeuG would spend time on logging
    session = _Session(target, channel)
    while True:
        try:
            job, answer = channel.recv()
        except EOFError:
            return
        try:
            channel.send(session.run(job, answer))
        except Exception as error:  # each engine has its own classes, and any is a row's outcome
            channel.send((Measurement(FAILED, detail=f"{type(error).__name__}: {error}"), []))


class _Session:
    def __init__(self, target: Target, channel: Connection) -> None:
        self.target = target
        self.channel = channel
        self.path = str(target.folder / "graph")
        self.opened: Driver | None = None

    def driver(self, job: Job) -> Driver:
        if self.opened is None:
            target = self.target
            how = (self.path, target.threads, job.access not in (Access.LOAD, Access.WRITE))
            if target.engine == GRAVEL and target.memory_limit:
                self.opened = LimitedGravel(*how, target.memory_limit)
            else:
                self.opened = DRIVERS[target.engine](*how)
        return self.opened

    def close(self) -> None:
        if self.opened is not None:
            self.opened.close()
            self.opened = None

    def run(self, job: Job, answer: bool) -> tuple[Measurement, list[Any]]:
        file = job.output.file_in(self.target.scratch)
        file.unlink(missing_ok=True)
        timed = [replace(s, text=s.text.replace(OUTPUT_FILE, str(file))) for s in job.timed]
        if job.access not in (Access.START, Access.SHELL, Access.CLIENT):
            driver = self.driver(job)
            for statement in job.setup:
                driver.execute(statement)
        if job.output in (Output.ARROW, Output.PANDAS):
            import_module("pandas")
        size_before = system.disk_usage(self.target.folder) if job.access == Access.LOAD else 0
        measure = self.measure_client if job.access == Access.CLIENT else self.measure
        measurement, results = measure(job, timed)
        if job.access == Access.LOAD:
            measurement.disk_bytes = system.disk_usage(self.target.folder)
            measurement.added_bytes = measurement.disk_bytes - size_before
        elif job.output in (Output.PARQUET, Output.CSV):
            measurement.disk_bytes = file.stat().st_size
            results = [file]
        if answer and job.check:
            results = [self.driver(job).rows(statement) for statement in job.check]
        if job.access != Access.READ:
            self.close()
        return measurement, results if answer else []

    def measure(self, job: Job, timed: list[Statement]) -> tuple[Measurement, list[Any]]:
        system.reset_peak_memory()
        self.channel.send(STARTED)
        cpu_start = time.process_time()
        start = time.perf_counter()
        results = list(map(self.consumer(job), timed))
        if job.access == Access.LOAD:
            self.close()
        seconds = time.perf_counter() - start
        cpu_seconds = time.process_time() - cpu_start
        self.channel.send(FINISHED)
        if job.access == Access.SHELL:
            return Measurement(seconds=seconds), results
        calls = len(timed) if job.per_call else 1
        measurement = Measurement(
            seconds=seconds / calls,
            cpu_seconds=cpu_seconds / calls,
            peak_bytes=system.peak_memory(),
        )
        return measurement, results

    def measure_client(self, job: Job, timed: list[Statement]) -> tuple[Measurement, list[Any]]:
        """The statements differ only in their one parameter, if they have any."""
        names = list(timed[0].parameters or ())
        keys = [str(key) for statement in timed for key in (statement.parameters or {}).values()]
        rounds = CLIENT_ROUNDS if job.output == Output.ROWS else 1
        settings = (self.target.client, self.path, self.target.threads, rounds)
        self.channel.send(STARTED)
        output = _output_of([*map(str, settings), timed[0].text, *names, *keys])
        self.channel.send(FINISHED)
        seconds, *answers = output.split(b"\f")
        results = [[[*json.loads(row).values()] for row in rows.splitlines()] for rows in answers]
        return Measurement(seconds=float(seconds) / len(timed)), results

    def consumer(self, job: Job) -> Callable[[Statement], Any]:
        if job.access == Access.SHELL:
            return self.run_shell
        driver = self.driver(job)
        if job.check or job.output in (Output.PARQUET, Output.CSV):
            return lambda statement: driver.execute(statement) is None  # frees the result
        forms = {Output.ROWS: driver.rows, Output.ARROW: driver.arrow, Output.PANDAS: driver.pandas}
        return forms[job.output]

    def run_shell(self, statement: Statement) -> bytes:
        command = [str(self.target.shell), self.path, "--format", "csv", "-c", statement.text]
        return _output_of(command)


def _output_of(command: list[str]) -> bytes:
    program = subprocess.run(command, capture_output=True, check=False)
    if program.returncode != 0:
        raise RuntimeError(program.stderr.decode(errors="replace"))
    return program.stdout
