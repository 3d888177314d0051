"""The engine as one process of a Spark job opens it."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pyspark import TaskContext

from gravel._gravel import Connection, Database, Error, Result
from gravel._stream import Stream
from gravel._support import usage_error

# Several tasks share a machine, so none may take the engine's usual share of it.
MEMORY_LIMIT = "2GB"


@dataclasses.dataclass(frozen=True)
class Site:
    """An archive's place, and how to open it. It travels with tasks, and appears in no plan."""

    location: str
    options: Mapping[str, object] = dataclasses.field(repr=False)
    memory_limit: int | str

    @classmethod
    def of(
        cls,
        location: str | os.PathLike[str],
        options: Mapping[str, object] | None,
        memory_limit: int | str,
    ) -> Site:
        text = os.fspath(location)
        for name in options or {}:
            if not name.isidentifier():
                raise usage_error("InvalidOption", f"{name!r} is not the name of an option")
        # Executors have working folders of their own.
        return cls(text if "://" in text else os.path.abspath(text), options or {}, memory_limit)

    def open_database(self) -> Database:
        task = TaskContext.get()
        return Database(threads=task.cpus() if task else None, memory_limit=self.memory_limit)

    def execute(
        self,
        connection: Connection,
        command: str,
        parameters: Mapping[str, object] | None = None,
        **more: object,
    ) -> Result:
        """Runs a command that takes the location and the options."""
        options = {**self.options, **more}
        listed = ", ".join(f"{name}=$option_{name}" for name in options)
        values = {f"option_{name}": value for name, value in options.items()}
        text = f"{command} $location ({listed})" if listed else f"{command} $location"
        return connection.execute(text, {"location": self.location, **values, **(parameters or {})})

    def mount(self) -> Database:
        database = self.open_database()
        with database.connect(progress=False) as connection:
            self.execute(connection, "MOUNT")
        return database


# Spark reuses its Python workers, so the next task finds what the last one has read.
_mounted: list[tuple[Site, Database]] = []


def _connect(site: Site, afresh: bool) -> Connection:
    if _mounted and (afresh or _mounted[0][0] != site):
        _mounted.pop()[1].close()
    if not _mounted:
        _mounted.append((site, site.mount()))
    return _mounted[0][1].connect(progress=False)


@contextlib.contextmanager
def task_stream(site: Site, start: Callable[[Connection], Stream]) -> Iterator[Any]:
    """Starts a task on this worker's mount. One that is out of date is found before any input is
    read, and is mounted again."""
    with contextlib.ExitStack() as stack:
        try:
            stream = start(stack.enter_context(_connect(site, afresh=False)))
        except Error as error:
            if error.detail != "PlanMismatch" and not (
                error.detail == "ArchiveChanged" and error.phase == "compile time"
            ):
                _mounted.clear()
                raise
            stream = start(stack.enter_context(_connect(site, afresh=True)))
        yield stack.enter_context(stream)
