"""A query as stages of tasks, for whatever scheduler runs them. See gravel_split in gravel.h."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from gravel._gravel import Connection
from gravel._stream import ArrowCapsules, Stream

INPUT = "#input"
PARCELS = pa.schema([("bucket", pa.int64()), ("rows", pa.binary())])

# Of each table, the rows from first / whole of its length up to end / whole.
Share = tuple[int, int, int]


@dataclasses.dataclass(frozen=True)
class Stages:
    query: str
    parameters: Mapping[str, object]
    count: int
    ends_in_one_task: bool
    fingerprint: int
    schema: Any  # None if the types of the columns depend on their values.

    @classmethod
    def of(cls, connection: Connection, query: str, parameters: Mapping[str, object]) -> Stages:
        count, ends_in_one_task, fingerprint, capsule = connection._split(query, parameters)
        schema = None if capsule is None else pa.schema(ArrowCapsules(capsule))
        return cls(query, parameters, count, ends_in_one_task, fingerprint, schema)

    def is_one_task(self, stage: int) -> bool:
        return self.ends_in_one_task and stage == self.count - 1

    def scan(self, connection: Connection, share: Share, buckets: int) -> Stream:
        """Runs a task of the first stage."""
        return connection._stream_task(
            self.query, self.parameters, 0, self.fingerprint, buckets, share
        )

    def resume(
        self, connection: Connection, stage: int, parcels: Iterable[Any], buckets: int
    ) -> Stream:
        """Runs a task of a later stage, on batches of the parcels of some buckets."""
        reader = pa.RecordBatchReader.from_batches(PARCELS, (b.cast(PARCELS) for b in parcels))
        parameters = {**self.parameters, INPUT: reader}
        return connection._stream_task(
            self.query, parameters, stage, self.fingerprint, buckets, (0, 0, 0)
        )
