"""Cypher on Spark: each stage of the engine's plan is a mapInArrow, and each exchange a shuffle."""

from __future__ import annotations

import dataclasses
import functools
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession, functions

from gravel._gravel import Connection
from gravel._stages import PARCELS, Share, Stages
from gravel._stream import Stream
from gravel._support import usage_error
from gravel.spark import _types
from gravel.spark._engine import MEMORY_LIMIT, Site, task_stream

# Spark hashes buckets to tasks, and would leave many tasks idle if there were only one for each.
_BUCKETS_PER_TASK = 8
_PACKED = pa.schema([("schema", pa.binary()), ("batch", pa.binary())])

Batches = Iterator[Any]


@dataclasses.dataclass(frozen=True)
class Job:
    site: Site
    stages: Stages
    shares: Sequence[Share]
    optimize: bool = True

    def _start(self, stage: int, batches: Batches, share: Share | None, on: Connection) -> Stream:
        buckets = len(self.shares) * _BUCKETS_PER_TASK
        on.configure(optimizer=self.optimize)
        if share is not None:
            return self.stages.scan(on, share, buckets)
        return self.stages.resume(on, stage, (batch.drop_null() for batch in batches), buckets)

    def _run(self, stage: int, emit: Callable[[Stream], Batches], given: Iterable[Any]) -> Batches:
        batches = iter(given)
        shares: Sequence[Share | None] = [None]
        if stage == 0:
            shares = [self.shares[i] for batch in batches for i in batch["id"].to_pylist()]
        for share in shares:
            start = functools.partial(self._start, stage, batches, share)
            with task_stream(self.site, start) as stream:
                yield from emit(stream)
        # Spark discards a worker that has not read all its input.
        for _ in batches:
            pass

    def _map(self, frame: DataFrame, stage: int, schema: Any, emit: Any = None) -> DataFrame:
        emit = emit or (lambda stream: (_types.conform(batch, schema) for batch in stream))
        run = functools.partial(self._run, stage, emit)
        return frame.mapInArrow(run, _types.spark_schema(schema))

    def _shuffle(self, parcels: DataFrame, stage: int) -> DataFrame:
        """Parcels arrive in the order of their senders, so a retried task gives the same rows."""
        numbered = parcels.withColumn("order", functions.monotonically_increasing_id())
        count = 1 if self.stages.is_one_task(stage) else len(self.shares)
        ordered = numbered.repartition(count, "bucket").sortWithinPartitions("order")
        return ordered.drop("order")

    def frame(self, spark: SparkSession) -> DataFrame:
        frame = spark.range(len(self.shares), numPartitions=len(self.shares))
        last = self.stages.count - 1
        for stage in range(last):
            frame = self._shuffle(self._map(frame, stage, PARCELS, _send), stage + 1)
        if self.stages.schema is not None:
            return self._map(frame, last, _types.holdable(self.stages.schema))
        return _unpacked(self._map(frame, last, _PACKED, _pack))


def _send(stream: Stream) -> Batches:
    """Spark would skip a stage that has no input, though an aggregate of no rows is a row. So a
    parcel of nothing goes first."""
    yield pa.record_batch([[0], [None]], schema=PARCELS)
    for batch in stream:
        yield batch.cast(PARCELS)


def _pack(stream: Stream) -> Batches:
    schema = _types.holdable(stream.schema)
    header = schema.serialize().to_pybytes()
    yield pa.record_batch([[header], [None]], schema=_PACKED)
    for batch in stream:
        body = _types.conform(batch, schema).serialize().to_pybytes()
        yield pa.record_batch([[header], [body]], schema=_PACKED)


def _unpacked(packed: DataFrame) -> DataFrame:
    """Spark must know the types before the rows, so a query whose types depend on its values runs
    now. The executors keep its rows."""
    kept = packed.localCheckpoint()
    headers = kept.select("schema").distinct().collect()
    schemas = (pa.ipc.read_schema(pa.py_buffer(h)) for h in sorted(row[0] for row in headers))
    schema = functools.reduce(_types.unite, schemas)

    def unpack(batches: Iterable[Any]) -> Batches:
        for batch in batches:
            for header, body in zip(batch["schema"], batch["batch"], strict=True):
                if body.is_valid:
                    own = pa.ipc.read_schema(pa.py_buffer(header.as_py()))
                    rows = pa.ipc.read_record_batch(pa.py_buffer(body.as_py()), own)
                    yield _types.conform(rows, schema)

    return kept.mapInArrow(unpack, _types.spark_schema(schema))


def even_shares(count: int) -> list[Share]:
    return [(i, i + 1, count) for i in range(count)]


def cypher(
    spark: SparkSession,
    archive: str | os.PathLike[str],
    query: str,
    parameters: Mapping[str, object] | None = None,
    *,
    options: Mapping[str, object] | None = None,
    tasks: int | None = None,
    memory_limit: int | str = MEMORY_LIMIT,
) -> DataFrame:
    """The rows of a query that reads an archive. One that cannot be split raises gravel.Error.

    `options` are MOUNT's. `tasks` is how many share each stage, by default one for each core of
    the cluster, and `memory_limit` is for each of them.
    """
    if tasks is not None and tasks < 1:
        raise usage_error("InvalidArgument", f"tasks must be at least 1, not {tasks}")
    site = Site.of(archive, options, memory_limit)
    with site.mount() as database, database.connect(progress=False) as connection:
        stages = Stages.of(connection, query, dict(parameters or {}))
        for warning in connection.execute(f"EXPLAIN {query}", stages.parameters).warnings:
            warnings.warn(warning, stacklevel=2)
    count = 1 if stages.is_one_task(0) else tasks or spark.sparkContext.defaultParallelism
    return Job(site, stages, even_shares(count)).frame(spark)
