"""Runs rows: keeps each engine's databases and worker, repeats jobs, and compares the answers."""

import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench.answers import dissenters
from bench.jobs import ADDED_BYTES, ENGINES, GRAVEL, OUTPUT_FILE, Access, Build, Job, Row
from bench.process import Worker
from bench.results import FAILED, OK, WRONG, Measurement, RowResult
from bench.worker import Target

MOST_REPETITIONS = 20
WARM_UP_ALLOWANCE = 5  # a job within this many budgets is run again, for it began cold
LOAD_ALLOWANCE = 10  # loads, set-up and checks may take this many time limits
OUTRUN_FACTOR = 3  # a peer this many times slower than another cannot be the best
SHORTEST_LIMIT = 2.0


@dataclass(frozen=True)
class Settings:
    """How rows are run."""

    threads: int
    limit: float
    budget: float  # seconds to spend on repeating one row on one engine
    patient: bool  # let peers run to the limit even when another has long finished
    databases: Path
    scratch: Path
    shell: str | None
    client: str | None
    memory_limit: str | None = None


class Engine:
    """One engine's loaded databases, and the worker that has one of them open."""

    def __init__(self, name: str, builds: Mapping[str, Build], settings: Settings) -> None:
        self.name = name
        self.builds = builds
        self.settings = settings
        self.long_limit = settings.limit * LOAD_ALLOWANCE
        self.temporary = settings.scratch / "database"
        self.reader: Worker | None = None
        self.done: list[tuple[Job, Measurement]] = []
        self.unloadable: dict[str, Measurement] = {}

    def measure(self, job: Job, limit: float) -> Measurement:
        """The job's outcome. A job that stands in several rows is run for the first only."""
        work = replace(job, remark="")
        outcome = next((outcome for done, outcome in self.done if done == work), None)
        if outcome is None:
            outcome = self._prepare(work) or self._repeat(work, limit)
            self.done.append((work, outcome))
        return replace(outcome, remark=job.remark)

    def close(self) -> None:
        if self.reader is not None:
            self.reader.stop()
            self.reader = None

    def _loaded(self, graph: str) -> Path:
        return self.settings.databases / self.name / graph

    def _prepare(self, job: Job) -> Measurement | None:
        """Loads the job's database if it is missing; returns the failure if that cannot be done."""
        if job.access == Access.LOAD or self._loaded(job.graph).exists():
            return None
        if job.graph not in self.unloadable:
            self._keep(job.graph, self._once(self.builds[job.graph].load, False, self.long_limit))
        return self.unloadable.get(job.graph)

    def _keep(self, graph: str, load: Measurement) -> None:
        """Makes the database that was just loaded the one that later rows read."""
        self.close()
        shutil.rmtree(self._loaded(graph), ignore_errors=True)
        tuning = self.builds[graph].tuning
        if load.status == OK and tuning:
            job = Job(graph, tuning, Access.WRITE)
            load = self._in_new_process(job, self.temporary, False, self.long_limit)
        if load.status == OK:
            self._loaded(graph).parent.mkdir(parents=True, exist_ok=True)
            self.temporary.rename(self._loaded(graph))
        else:
            detail = f"{graph} did not load: {load.detail or load.status}"
            self.unloadable[graph] = Measurement(FAILED, detail=detail)

    def _repeat(self, job: Job, limit: float) -> Measurement:
        """The fastest of as many repetitions as fit the budget, with the first one's answer."""
        budget = self.settings.budget
        runs = [self._once(job, True, limit)]
        first = runs[0].seconds * (len(job.timed) if job.per_call else 1)
        is_cold = first < budget * WARM_UP_ALLOWANCE
        deadline = time.monotonic() + budget - first
        while runs[-1].status == OK and len(runs) < MOST_REPETITIONS:
            if time.monotonic() > deadline and not (is_cold and len(runs) == 1):
                break
            runs.append(self._once(job, False, limit))
        if job.graph in self.builds and job == self.builds[job.graph].load:
            self._keep(job.graph, runs[-1])
        finished = [run for run in runs if run.status == OK]
        if runs[-1].status == FAILED or not finished:
            return runs[-1]
        return replace(
            min(finished, key=lambda run: run.seconds),
            peak_bytes=runs[0].peak_bytes,
            repetitions=len(finished),
            digest=runs[0].digest,
            detail=runs[0].detail,
        )

    def _once(self, job: Job, answer: bool, limit: float) -> Measurement:
        folder = self._loaded(job.graph)
        if job.access == Access.READ:
            if self.reader is None or not self.reader.alive or self.reader.target.folder != folder:
                self.close()
                self.reader = self._start(folder)
            return self.reader.run(job, answer, limit, self.long_limit)
        self.close()
        if job.access in (Access.START, Access.CLIENT):
            return self._in_new_process(job, folder, answer, limit)
        shutil.rmtree(self.temporary, ignore_errors=True)
        if job.access == Access.LOAD:
            self.temporary.mkdir()
            limit = self.long_limit
        else:
            # cp keeps holes and hard links; the sync keeps the copy's writes out of the timing.
            subprocess.run(["cp", "-a", folder, self.temporary], check=True)
            subprocess.run(["sync", *self.temporary.rglob("*"), self.temporary], check=True)
        return self._in_new_process(job, self.temporary, answer, limit)

    def _start(self, folder: Path) -> Worker:
        settings = self.settings
        extras = (settings.shell, settings.client, settings.memory_limit)
        return Worker(Target(self.name, folder, settings.threads, settings.scratch, *extras))

    def _in_new_process(self, job: Job, folder: Path, answer: bool, limit: float) -> Measurement:
        worker = self._start(folder)
        try:
            return worker.run(job, answer, limit, self.long_limit)
        finally:
            worker.stop()


def measure_floor(row: Row, own: Measurement, settings: Settings) -> float:
    """Runs bench.floor, right after Gravel, whose exported file it may need."""
    meanings = {
        ADDED_BYTES: str(own.added_bytes),
        OUTPUT_FILE: str(row.jobs[GRAVEL].output.file_in(settings.scratch)),
    }
    options = [f"--threads={settings.threads}", f"--folder={settings.scratch}"]
    arguments = [meanings.get(argument, argument) for argument in row.floor]
    command = [sys.executable, "-m", "bench.floor", *options, *arguments]
    return float(subprocess.check_output(command))


def run_row(
    row: Row, engines: Sequence[Engine], earlier: Mapping[str, Measurement], settings: Settings
) -> RowResult:
    """Runs `row` on `engines`, and judges their answers together with the `earlier` ones."""
    result = RowResult(row.name, dict(earlier))
    for engine in engines:
        if job := row.jobs.get(engine.name):
            limit = settings.limit
            best = result.best_peer
            if engine.name != GRAVEL and not settings.patient and best is not None:
                outrun = OUTRUN_FACTOR * best.seconds * (len(job.timed) if job.per_call else 1)
                limit = min(limit, max(SHORTEST_LIMIT, outrun))
            result.engines[engine.name] = engine.measure(job, limit)
    result.engines = {name: result.engines[name] for name in ENGINES if name in result.engines}
    answered = {name: outcome for name, outcome in result.engines.items() if outcome.digest}
    wrong = dissenters({name: outcome.digest for name, outcome in answered.items()})
    for name, outcome in answered.items():
        outcome.status = WRONG if name in wrong else OK
    if row.floor and result.own_seconds is not None:
        result.floor_seconds = measure_floor(row, result.engines[GRAVEL], settings)
    return result
