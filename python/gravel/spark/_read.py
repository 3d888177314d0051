"""An archive's table as a DataFrame: a query that is matched as written, with a task a shard."""

from __future__ import annotations

import itertools
import os
from collections.abc import Mapping

from pyspark.sql import DataFrame, SparkSession

from gravel._gravel import Connection
from gravel._stages import Share, Stages
from gravel._support import engine_error, quoted
from gravel.spark._engine import MEMORY_LIMIT, Site
from gravel.spark._query import Job, even_shares

# A source, a name and a target. A table of nodes has neither end.
Table = tuple[str | None, str, str | None]


def _find(connection: Connection, wanted: str | tuple[str, str, str]) -> tuple[Table, int]:
    rows = connection.execute("CALL show_tables() RETURN source, name, target, count")
    sizes: dict[Table, int] = {(source, name, target): n for source, name, target, n in rows}
    found = [table for table in sizes if wanted in (table, table[1])]
    if len(found) == 1:
        return found[0], sizes[found[0]]
    known = ", ".join(repr(table if table[0] else table[1]) for table in found or sizes)
    problem = "several tables named" if found else "no table"
    message = f"The archive has {problem} {wanted!r}. Choose one of {known}"
    raise engine_error("SchemaError", "UnknownTable", message)


def _columns(connection: Connection, name: str) -> tuple[str | None, list[str]]:
    """The key, if there is one, and the other properties."""
    query = "CALL table_info($name) RETURN name, primary_key"
    rows = list(connection.execute(query, {"name": name}))
    key = next((column for column, is_key in rows if is_key), None)
    return key, [column for column, is_key in rows if not is_key]


def _query(connection: Connection, table: Table) -> str:
    source, name, target = table
    key, properties = _columns(connection, name)
    items = {column: f"x.{quoted(column)}" for column in ([key] if key else []) + properties}
    pattern = f"(x:{quoted(name)})" if name else "(x)"
    ends: dict[str, str] = {}
    if source is not None and target is not None:
        pattern = f"(source:{quoted(source)})-[x:{quoted(name)}]->(target:{quoted(target)})"
        ends = {"source": source, "target": target}
    leading = {} if key or ends else {"id": "id(x)"}
    for variable, label in ends.items():
        end_key, _ = _columns(connection, label)
        leading[variable] = f"{variable}.{quoted(end_key)}" if end_key else f"id({variable})"
    listed = []
    for column, value in leading.items():
        while column in items:
            column = f"_{column}"
        listed.append(f"{value} AS {column}")
    listed += [f"{value} AS {quoted(column)}" for column, value in items.items()]
    return f"MATCH {pattern} RETURN {', '.join(listed)}"


def _shares(connection: Connection, table: Table, size: int) -> list[Share]:
    rows = connection.execute("CALL show_shards() RETURN source, name, target, first_row")
    starts = [row[3] for row in rows if tuple(row[:3]) == table]
    if table[0] is not None or not starts or size == 0:
        return even_shares(max(len(starts), 1))
    return [(first, end, size) for first, end in itertools.pairwise([*starts, size])]


def read(
    spark: SparkSession,
    archive: str | os.PathLike[str],
    table: str | tuple[str, str, str],
    *,
    options: Mapping[str, object] | None = None,
    memory_limit: int | str = MEMORY_LIMIT,
) -> DataFrame:
    """A table of nodes or relationships, with its keys first and a partition for each shard.

    `table` is a label, a type, or (source, type, target). `options` are MOUNT's.
    """
    site = Site.of(archive, options, memory_limit)
    with site.mount() as database, database.connect(progress=False) as connection:
        found, size = _find(connection, table)
        shares = _shares(connection, found, size)
        query = _query(connection, found)
        connection.configure(optimizer=False)
        stages = Stages.of(connection, query, {})
    return Job(site, stages, shares, optimize=False).frame(spark)
