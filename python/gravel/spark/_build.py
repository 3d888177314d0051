"""Building an archive: Spark numbers the rows and brings each file's to one task, and the driver
writes the descriptor once every file is there."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as f

from gravel._support import engine_error, usage_error
from gravel.spark import _ranking, _types
from gravel.spark._engine import MEMORY_LIMIT, Site
from gravel.spark._files import CHUNKS, Files, Stack, TableName
from gravel.spark._ranking import Ranked, lookup, quotient

_SHARD_ROWS = 1 << 22
_FORMATS = ("graphar", "graph-std", "icebug")

Nodes = Mapping[str, DataFrame]
Edges = Mapping[tuple[str, str, str], DataFrame]


def _check(nodes: Nodes, edges: Edges) -> None:
    if not nodes or not all(frame.columns for frame in nodes.values()):
        raise usage_error("InvalidArgument", "nodes needs a DataFrame, with its key first")
    for name, frame in edges.items():
        if not isinstance(name, tuple) or len(name) != 3 or not {*name[::2]} <= {*nodes}:
            problem = "is not (source, type, target), with a label of nodes at each end"
            raise usage_error("InvalidArgument", f"{name!r} {problem}")
        if len(frame.columns) < 2:
            raise usage_error("InvalidArgument", f"{name!r} needs the keys of both its ends")
        for index, label in enumerate(name[::2]):
            _ranking.check_key_type(name[1], frame, index, label, nodes[label])


def _arrow_schema(frame: DataFrame) -> Any:
    return pa.schema([(field.name, field.type) for field in frame.limit(0).toArrow().schema])


def _rank(
    nodes: Nodes, edges: Edges, stacks: list[Stack], kept: contextlib.ExitStack
) -> dict[tuple[TableName, bool], Ranked]:
    """Each table's rows in order, by whether that is of their targets."""
    ranked: dict[tuple[TableName, bool], Ranked] = {}
    kept.callback(Ranked.release, ranked.values())
    ranked.update({(label, False): _ranking.rank_nodes(frame) for label, frame in nodes.items()})
    Ranked.measure(list(ranked.values()))
    for label, frame in nodes.items():
        if ranked[label, False].has_flaws:
            raise _ranking.blame_nodes(label, frame)
    ends = {name: (ranked[name[0], False], ranked[name[2], False]) for name in edges}
    for stack in stacks:
        if stack.holds == "edges" and isinstance(name := stack.table, tuple):
            ranked[name, stack.by_target] = _ranking.rank_edges(
                edges[name], *ends[name], stack.by_target, stack.part_size
            )
    Ranked.measure(list(ranked.values())[len(nodes) :])
    for (name, _), table in ranked.items():
        if table.has_flaws and isinstance(name, tuple):
            raise _ranking.blame_edges(name, edges[name], ends[name])
    return ranked


def _node_rows(stack: Stack, nodes: Ranked) -> tuple[DataFrame, int]:
    """This and the next two give rows with their part, chunk and order, and how many chunks."""
    part = quotient(f.col("rank"), stack.part_size)
    rows = nodes.rows().select(part, f.lit(0), "rank", "rank", *nodes.columns)
    return rows, -(-nodes.size // stack.part_size)


def _edge_rows(stack: Stack, edges: Ranked, shard_rows: int) -> tuple[DataFrame, int]:
    chunk_rows = shard_rows if stack.sharded else stack.chunk_rows or stack.part_size
    part = quotient(f.col("target" if stack.by_target else "source"), stack.part_size)
    within = f.col("rank") - lookup(_ranking.starts(edges.part_sizes), part)
    rows = edges.rows().select(part, quotient(within, chunk_rows), "rank", *edges.columns)
    return rows, sum(-(-size // chunk_rows) for size in edges.part_sizes.values())


def _degree_rows(stack: Stack, edges: Ranked, node_count: int) -> tuple[DataFrame, int]:
    near = edges.rows().select("target" if stack.by_target else "source", f.lit(1))
    every = near.sparkSession.range(node_count).select("id", f.lit(0))
    degrees = every.union(near).toDF("node", "edges").groupBy("node").agg(f.sum("edges").alias("n"))
    rows = degrees.select(quotient(f.col("node"), stack.part_size), f.lit(0), "node", "n")
    return rows, -(-node_count // stack.part_size)


def _written(files: Files, stack: Stack, rows: DataFrame, count: int) -> DataFrame:
    rows = rows.toDF("part", "number", "order", *(f"c{i}" for i in range(len(rows.columns) - 3)))
    rows = rows.repartition(count, "part", "number").sortWithinPartitions("part", "number", "order")
    write = functools.partial(files.write, stack)
    return rows.drop("order").mapInArrow(write, _types.spark_schema(CHUNKS))


def _write_chunks(
    files: Files, stacks: list[Stack], ranked: dict[tuple[TableName, bool], Ranked], shard_rows: int
) -> list[dict[str, int]]:
    frames = []
    expected = {}
    for stack in stacks:
        table = ranked[stack.table, stack.by_target]
        size = table.size
        if stack.holds == "nodes":
            rows, count = _node_rows(stack, table)
        elif stack.holds == "edges":
            rows, count = _edge_rows(stack, table, shard_rows)
        else:
            size = ranked[stack.table[2 if stack.by_target else 0], False].size
            rows, count = _degree_rows(stack, table, size)
            size += count
        expected[stack] = (count, size)
        frames += [_written(files, stack, rows, count)] if count else []
    chunks = [row.asDict() for row in _ranking.union(frames).collect()] if frames else []
    for stack, totals in expected.items():
        sizes = [chunk["rows"] for chunk in chunks if chunk["stack"] == stack.id]
        if (len(sizes), sum(sizes)) != totals:
            message = f"The rows of {stack.table!r} changed during the build. Save them first"
            raise engine_error("DataError", "InputChanged", message)
    return chunks


def build(
    nodes: Nodes,
    edges: Edges | None = None,
    *,
    location: str | os.PathLike[str],
    format: str = "graphar",
    options: Mapping[str, object] | None = None,
    shard_rows: int = _SHARD_ROWS,
    memory_limit: int | str = MEMORY_LIMIT,
) -> None:
    """Writes a graph as an archive, in a new or empty folder that all executors can reach.

    A frame of nodes starts with its key, and one of edges with the keys of its two ends. `options`
    are those of EXPORT DATABASE, and `shard_rows` is the most edges in a file.
    """
    edges = edges or {}
    _check(nodes, edges)
    if format not in _FORMATS or shard_rows < 1:
        message = f"format must be one of {', '.join(_FORMATS)}, and shard_rows at least 1"
        raise usage_error("InvalidArgument", message)
    for name in map(str.lower, options or {}):
        if name in ("format", "overwrite", "shard_size", "edge_chunk_size", "step"):
            message = f"build has no option {name}: it takes format, shard_rows and a new location"
            raise usage_error("InvalidOption", message)
    if os.fspath(location).lower().endswith((".zip", ".tar", ".tar.gz", ".tgz")):
        raise usage_error("InvalidArgument", "Tasks cannot share one file, so location is a folder")
    # Any shard_size makes the edges a series of shards. The tasks decide where those end.
    layout = {"edge_chunk_size": shard_rows} if format == "graphar" else {"shard_size": 1}
    site = Site.of(location, {**(options or {}), "format": format, **layout}, memory_limit)
    tables: list[tuple[TableName, DataFrame]] = [*nodes.items(), *edges.items()]
    files = Files(site, {name: _arrow_schema(frame) for name, frame in tables})
    with files.connect() as connection, contextlib.ExitStack() as kept:
        stacks = files.plan(connection)
        chunks = _write_chunks(files, stacks, _rank(nodes, edges, stacks, kept), shard_rows)
        written = {chunk["stack"] for chunk in chunks}
        for stack in stacks:
            # Where chunks have no set size, an empty table still has its file.
            if stack.id not in written and stack.chunk_rows == 0:
                chunks.append(files.write_chunk(connection, stack, 0, 0, []))
        files.describe(connection, chunks)
