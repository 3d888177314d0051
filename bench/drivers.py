"""Each engine's Python API behind one interface.

An engine is imported only when it is opened, so a process holds no other engine, and start-up
rows can time the import.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from bench.jobs import DUCKDB, GRAVEL, LADYBUG, NEUG, Statement


class Driver(ABC):
    """An open database and a connection to it."""

    database: Any
    connection: Any

    @abstractmethod
    def __init__(self, path: str | None, threads: int, read_only: bool) -> None: ...

    def execute(self, statement: Statement) -> Any:
        return self.connection.execute(statement.text, parameters=statement.parameters)

    def rows(self, statement: Statement) -> Sequence[Sequence[Any]]:
        return list(self.execute(statement))

    def arrow(self, statement: Statement) -> Any:
        return self.execute(statement).to_arrow()

    def pandas(self, statement: Statement) -> Any:
        """A data frame by way of Arrow, which is faster than the peers' own methods."""
        return self.arrow(statement).to_pandas()

    def close(self) -> None:
        self.connection.close()
        self.database.close()


class Gravel(Driver):
    def __init__(self, path: str | None, threads: int, read_only: bool) -> None:
        mode = "r" if read_only else "w"
        self.database = import_module(GRAVEL).Database(path, mode=mode, threads=threads)
        self.connection = self.database.connect()

    def pandas(self, statement: Statement) -> Any:
        return self.execute(statement).to_pandas()


class LimitedGravel(Gravel):
    """Under a memory limit, which a large result would not fit unless it is streamed."""

    def __init__(self, path: str, threads: int, read_only: bool, memory_limit: str) -> None:
        self.database = import_module(GRAVEL).Database(
            path, mode="r" if read_only else "w", threads=threads, memory_limit=memory_limit
        )
        self.connection = self.database.connect()

    def arrow(self, statement: Statement) -> Any:
        pyarrow = import_module("pyarrow")
        elsewhere = pyarrow.default_cpu_memory_manager()
        batches = self.connection.stream(statement.text, parameters=statement.parameters)
        return pyarrow.Table.from_batches([batch.copy_to(elsewhere) for batch in batches])

    def pandas(self, statement: Statement) -> Any:
        return self.arrow(statement).to_pandas()


class Neug(Driver):
    def __init__(self, path: str | None, threads: int, read_only: bool) -> None:
        # COPY already makes a checkpoint; another on closing would write everything twice.
        self.database = import_module(NEUG).Database(
            path, mode="r" if read_only else "w", max_thread_num=threads, checkpoint_on_close=False
        )
        self.connection = self.database.connect()


class Ladybug(Driver):
    def __init__(self, path: str | None, threads: int, read_only: bool) -> None:
        ladybug = import_module(LADYBUG)
        self.database = ladybug.Database(path, max_num_threads=threads, read_only=read_only)
        self.connection = ladybug.Connection(self.database, num_threads=threads)

    def rows(self, statement: Statement) -> Sequence[Sequence[Any]]:
        rows: Sequence[Sequence[Any]] = self.execute(statement).get_all()
        return rows

    def arrow(self, statement: Statement) -> Any:
        return self.execute(statement).get_as_arrow()


class Duckdb(Driver):
    def __init__(self, path: str | None, threads: int, read_only: bool) -> None:
        config: dict[str, Any] = {
            "threads": threads,
            "autoinstall_known_extensions": False,
            "preserve_insertion_order": read_only,  # loads gain from none; Arrow results need it
            "storage_compatibility_version": "latest",
        }
        self.connection = import_module(DUCKDB).connect(path, read_only=read_only, config=config)
        self.database = self.connection

    def rows(self, statement: Statement) -> Sequence[Sequence[Any]]:
        rows: Sequence[Sequence[Any]] = self.execute(statement).fetchall()
        return rows

    def arrow(self, statement: Statement) -> Any:
        return self.execute(statement).to_arrow_table()


DRIVERS: dict[str, type[Driver]] = {GRAVEL: Gravel, NEUG: Neug, LADYBUG: Ladybug, DUCKDB: Duckdb}
