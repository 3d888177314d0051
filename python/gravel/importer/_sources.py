"""A table as something that LOAD FROM reads, whatever it came from.

Every table passes through the engine's readers, so it has the same types for any target.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gravel._gravel import Connection, Database, Error, Result
from gravel._support import quoted, require, usage_error

# No name can hold this character, so it marks a place in a statement.
SOURCE = "\0"
BATCH_ROWS = 10_000
_SPOOL_ROWS = 100_000


class Workspace(contextlib.ExitStack):
    """A database that only reads, and a folder for copies. Neither outlasts an import, and file
    systems are registered here so that the target keeps no trace of them."""

    def __init__(self) -> None:
        super().__init__()
        require("pyarrow", "The importer")
        self._folder = self.enter_context(tempfile.TemporaryDirectory(prefix="gravel-"))
        self._database = self.enter_context(Database())
        self.connection = self._database.connect(progress=False)
        self._schemes: list[object] = []

    def url(self, file_system: object, path: str) -> str:
        if not any(known is file_system for known in self._schemes):
            self._schemes.append(file_system)
            self._database.register_filesystem(f"source{len(self._schemes)}", file_system)
        number = next(i for i, known in enumerate(self._schemes, 1) if known is file_system)
        if hasattr(file_system, "_strip_protocol"):
            path = file_system._strip_protocol(path)
        return f"source{number}://{path}"

    def new_folder(self) -> str:
        return tempfile.mkdtemp(dir=self._folder)

    def spool(self, table: str, rows: Iterable[Mapping[str, Any]]) -> Source:
        """Writes the rows to files, whose differing columns and types the engine unites."""
        folder = self.new_folder()
        remaining = iter(rows)
        for part in itertools.count():
            # A loader may reuse one dict for all its rows.
            chunk = [_copy_row(table, row) for row in itertools.islice(remaining, _SPOOL_ROWS)]
            if not chunk:
                break
            names = dict.fromkeys(itertools.chain.from_iterable(chunk))
            if not names or not all(isinstance(name, str) and name for name in names):
                message = f"The columns of {table} need names that are strings: {list(names)}"
                raise usage_error("InvalidArgument", message)
            items = ", ".join(f"row.{name} AS {name}" for name in map(quoted, names))
            self.connection.execute(
                f"COPY (UNWIND $rows AS row RETURN {items}) TO $path",
                {"rows": chunk, "path": os.path.join(folder, f"{part:09}.parquet")},
            )
        return Source(self, table, folder if part else None, {})


def _copy_row(table: str, row: object) -> dict[Any, Any]:
    if not isinstance(row, Mapping):
        message = f"load_data({table!r}) must yield dicts, not {type(row).__name__}"
        raise usage_error("InvalidArgument", message)
    return dict(row)


def _family(kind: Any) -> str:
    """Values of one family can be looked up as each other's keys."""
    types = require("pyarrow", "The importer").types
    if types.is_integer(kind):
        return "integer"
    if types.is_floating(kind) or types.is_decimal(kind):
        return "number"
    return "text" if "string" in str(kind) and not types.is_nested(kind) else str(kind)


class Source:
    """`location` is None for a loader that gave no rows, and so no columns either. A private one is
    on a file system that only the workspace knows."""

    def __init__(
        self,
        workspace: Workspace,
        table: str,
        location: str | None,
        options: Mapping[str, Any],
        is_private: bool = False,
    ) -> None:
        self._workspace = workspace
        self.table = table
        self.is_csv = options.get("format") in ("csv", "tsv")
        self.is_blank = location is None
        self.columns: dict[str, str] = {}
        self.warnings: list[str] = []
        self._locate(location, options, is_private)
        if location is not None:
            described = self.read("WITH * LIMIT 0 RETURN *")
            self.columns = {f.name: _family(f.type) for f in described.to_arrow().schema}
            self.warnings = described.warnings

    def _locate(self, location: str | None, options: Mapping[str, Any], is_private: bool) -> None:
        self._is_private = is_private
        self._options = [f"{name} = $option_{name}" for name in options]
        self._parameters = {"source": location, **{f"option_{k}": v for k, v in options.items()}}

    @staticmethod
    def _text(options: list[str]) -> str:
        return f"$source ({', '.join(options)})" if options else "$source"

    def read(self, clauses: str) -> Result:
        return self._workspace.connection.execute(self._scan(clauses), self._parameters)

    def batches(self, clauses: str) -> Iterator[list[list[Any]]]:
        """What `read` gives, in bounded memory."""
        connection = self._workspace.connection
        with connection.stream(self._scan(clauses), self._parameters) as stream:
            for batch in stream:
                for first in range(0, len(batch), BATCH_ROWS):
                    part = {"part": batch.slice(first, BATCH_ROWS)}
                    yield list(connection.execute("LOAD FROM $part RETURN *", part))

    def _scan(self, clauses: str) -> str:
        return f"LOAD FROM {self._text(self._options)} {clauses}"

    def run(
        self, target: Connection, template: str, options: Iterable[str] = (), **parameters: object
    ) -> Result:
        """Runs a statement on the target, with this table and `options` where it has `SOURCE`."""
        before, after = template.split(SOURCE)
        with contextlib.ExitStack() as cleanup:
            if self._is_private:
                stream = self._workspace.connection.stream(self._scan("RETURN *"), self._parameters)
                text, parameters["source"] = self._text([*options]), cleanup.enter_context(stream)
            else:
                text = self._text([*self._options, *options])
                parameters.update(self._parameters)
            return target.execute(before + text + after, parameters)

    def stage(self) -> None:
        """Reads every row into a local copy, which stands for the table from then on."""
        if self.is_blank:
            return
        path = os.path.join(self._workspace.new_folder(), "table.parquet")
        query = f"COPY ({self._scan('RETURN *')}) TO $path"
        self._workspace.connection.execute(query, {**self._parameters, "path": path})
        self._locate(path, {}, is_private=False)

    def is_unique(self, column: str) -> bool:
        query = f"RETURN count(*) = count(DISTINCT {quoted(column)})"
        return bool(self.read(query)[0][0])


@contextlib.contextmanager
def naming(table: str) -> Iterator[None]:
    """Adds the table to the message of an error."""
    try:
        yield
    except Error as error:
        error.args = (f"Table {table}: {error}",)
        raise
