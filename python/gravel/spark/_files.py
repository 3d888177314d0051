"""The files of an archive that is being built. The engine lays them out and writes them, given a
database that has the tables' columns and none of their rows."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from gravel._gravel import Connection, Result
from gravel._stages import INPUT
from gravel._support import quoted
from gravel.spark._engine import Site

# A label, or a source, a type and a target.
TableName = str | tuple[str, str, str]

CHUNKS = pa.schema([(name, pa.int64()) for name in ("stack", "part", "number", "rows")])


@dataclasses.dataclass(frozen=True)
class Stack:
    """The files that are written from the same rows: a row of EXPORT DATABASE's step 'plan'."""

    id: int
    table: TableName
    holds: str
    by_target: bool
    part_size: int
    chunk_rows: int
    sharded: bool


def _runs(batches: Iterable[Any]) -> Iterator[tuple[tuple[int, int], Any]]:
    """Cuts batches where their first two columns, a part and a chunk, change."""
    for batch in filter(len, batches):
        parts, numbers = (batch.column(i).to_numpy() for i in range(2))
        cuts = np.flatnonzero(np.diff(parts) | np.diff(numbers)) + 1
        for first, end in itertools.pairwise([0, *cuts.tolist(), len(batch)]):
            yield (int(parts[first]), int(numbers[first])), batch[first:end].columns[2:]


def _offsets(pieces: Iterable[list[Any]]) -> Iterator[list[Any]]:
    """Where each node's edges start, from its degree, and then where the last one's end."""
    total = 0
    yield [pa.array([total])]
    for (degrees,) in pieces:
        ends = total + np.cumsum(degrees.to_numpy())
        total = int(ends[-1])
        yield [pa.array(ends)]


@dataclasses.dataclass(frozen=True)
class Files:
    site: Site
    schemas: Mapping[TableName, Any]  # As the frames have them, with nodes first.

    @contextlib.contextmanager
    def connect(self) -> Iterator[Connection]:
        with self.site.open_database() as database, database.connect(progress=False) as connection:
            for name, schema in self.schemas.items():
                values = {"rows": schema.empty_table()}
                if isinstance(name, str):
                    connection.execute(f"COPY {quoted(name)} FROM $rows", values)
                else:
                    text = f"COPY {quoted(name[1])} FROM $rows (from=$source, to=$target)"
                    connection.execute(text, {**values, "source": name[0], "target": name[2]})
            yield connection

    def _step(self, connection: Connection, rows: Any, **options: object) -> Result:
        return self.site.execute(connection, "EXPORT DATABASE", {INPUT: rows}, **options)

    def plan(self, connection: Connection) -> list[Stack]:
        """Refuses a location that is in use, and what the format cannot hold."""
        result = self._step(connection, None, step="plan")
        for warning in result.warnings:
            warnings.warn(warning, stacklevel=3)
        return [
            Stack(number, name if source is None else (source, name, target), *layout)
            for number, name, source, target, *layout in result
        ]

    def _schema(self, stack: Stack) -> Any:
        numbers = [(f"#{i}", pa.int64()) for i in range(2 if stack.holds == "edges" else 1)]
        properties = {"offsets": slice(0), "nodes": slice(None), "edges": slice(2, None)}
        return pa.schema([*numbers, *list(self.schemas[stack.table])[properties[stack.holds]]])

    def write_chunk(
        self, connection: Connection, stack: Stack, part: int, number: int, pieces: Iterable[Any]
    ) -> dict[str, int]:
        """Writes pieces, each a list of columns, and gives a row of CHUNKS."""
        schema = self._schema(stack)
        place = {"stack": stack.id, "part": part, "number": number}
        sizes = []

        def batches() -> Iterator[Any]:
            for columns in _offsets(pieces) if stack.holds == "offsets" else pieces:
                sizes.append(len(columns[0]))
                yield pa.record_batch(columns, names=schema.names).cast(schema)

        reader = pa.RecordBatchReader.from_batches(schema, batches())
        self._step(connection, reader, step="write", **place)
        return {**place, "rows": sum(sizes)}

    def write(self, stack: Stack, batches: Iterable[Any]) -> Iterator[Any]:
        """A task: writes the chunks whose rows it is given, in order, after a part and a number."""
        with self.connect() as connection:
            for (part, number), run in itertools.groupby(_runs(batches), key=lambda item: item[0]):
                chunk = self.write_chunk(connection, stack, part, number, (p for _, p in run))
                yield pa.RecordBatch.from_pylist([chunk], CHUNKS)

    def describe(self, connection: Connection, chunks: list[dict[str, int]]) -> None:
        table = pa.Table.from_pylist(chunks, CHUNKS)
        ordered = table.sort_by([(name, "ascending") for name in CHUNKS.names])
        self._step(connection, ordered, step="describe")
