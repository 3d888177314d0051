"""A worker process, seen from outside: it answers within its limits or it is stopped."""

import contextlib
import multiprocessing
import os
import signal
import time
from typing import Any

import pyarrow as pa

from bench import answers, system
from bench.jobs import Job
from bench.results import FAILED, TIMEOUT, Measurement
from bench.worker import FINISHED, STARTED, Target, serve

MEMORY_SHARE = 0.4  # of the machine's, past which a worker is stopped
_POLL_SECONDS = 0.1


class _LimitError(Exception):
    def __init__(self, outcome: Measurement) -> None:
        self.outcome = outcome


def _with_answer(outcome: Measurement, results: list[Any], ordered: bool) -> Measurement:
    if results:
        try:
            tables = [answers.table_of(result) for result in results]
            outcome.digest = answers.digest(tables, ordered)
        except (pa.ArrowException, OSError) as error:
            return Measurement(FAILED, detail=f"unreadable result: {error}")
        outcome.detail = answers.preview(tables)
    return outcome


class Worker:
    """Starts on creation. After any outcome but success it is stopped for good."""

    def __init__(self, target: Target) -> None:
        self.target = target
        context = multiprocessing.get_context("spawn")
        self.channel, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(target, theirs), daemon=True)
        self.process.start()
        self.pid = self.process.pid or 0
        self.alive = True
        theirs.close()

    def run(self, job: Job, answer: bool, limit: float, untimed_limit: float) -> Measurement:
        """One repetition, whose timed part may take `limit` seconds."""
        outcome: Measurement
        try:
            self.channel.send((job, answer))
            message = self._receive(untimed_limit)
            if message == STARTED:
                bound = limit / (len(job.timed) if job.per_call else 1)
                message = self._receive(limit, Measurement(TIMEOUT, bound))
            if message == FINISHED:
                message = self._receive(untimed_limit)
            outcome, results = message
            outcome = _with_answer(outcome, results, job.ordered)
        except _LimitError as stopped:
            outcome = stopped.outcome
        except (EOFError, OSError):
            self.process.join()
            last_words = self.target.log.read_text(errors="replace").strip().rpartition("\n")[2]
            outcome = Measurement(FAILED, detail=f"exit code {self.process.exitcode} {last_words}")
        if outcome.status in (FAILED, TIMEOUT):
            self.stop()
        return outcome

    def stop(self) -> None:
        if self.process.is_alive():
            with contextlib.suppress(ProcessLookupError):  # it has not made its group yet
                os.killpg(self.pid, signal.SIGKILL)
            self.process.kill()
        self.process.join()
        self.channel.close()
        self.alive = False

    def _receive(self, limit: float, late: Measurement | None = None) -> Any:
        deadline = time.monotonic() + limit
        allowed = system.total_memory() * MEMORY_SHARE
        while not self.channel.poll(_POLL_SECONDS):
            if time.monotonic() > deadline:
                untimed = Measurement(FAILED, detail=f"set-up or check took over {limit:g} s")
                raise _LimitError(late or untimed)
            if system.resident_memory(self.pid) > allowed:
                raise _LimitError(Measurement(FAILED, detail=f"used over {allowed / 1e9:.0f} GB"))
        return self.channel.recv()
