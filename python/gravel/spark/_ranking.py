"""Numbering the nodes and the edges of a graph that no one machine can hold.

A row's number is its rank in an order that leaves no ties between rows that differ. So a task that
is run again, after its worker was lost, gives each row the number that it had. The driver learns
only how many rows each partition has.
"""

from __future__ import annotations

import collections
import functools
import itertools
import json
from collections.abc import Iterable, Mapping, Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as f
from pyspark.sql.types import IntegralType

from gravel._support import engine_error

_ROW_BITS = 33  # In Spark's increasing ids, below the partition.


def lookup(values: Iterable[int], index: Column) -> Column:
    """values[index]. As JSON, a long list reaches the JVM in one call."""
    return f.from_json(f.lit(json.dumps(list(values))), "array<bigint>")[index.cast("int")]


def quotient(number: Column, divisor: int) -> Column:
    return f.call_function("div", number, f.lit(divisor))


def starts(sizes: Mapping[int, int]) -> list[int]:
    """Where each of some numbered pieces starts, if they are laid end to end."""
    return [0, *itertools.accumulate(sizes.get(i, 0) for i in range(max(sizes, default=0)))]


def union(frames: Iterable[DataFrame]) -> DataFrame:
    return functools.reduce(lambda one, other: one.union(other), frames)


class Ranked:
    """Rows in order, kept on the executors. `flaws` counts those of a group that are wrong."""

    def __init__(self, rows: DataFrame, order: Sequence[Column], part: Column, flaws: Column):
        self.columns = rows.columns
        ordered = rows.repartitionByRange(*order).sortWithinPartitions(*order)
        self._kept = ordered.withColumn("place", f.monotonically_increasing_id()).persist()
        self._partition = f.shiftright("place", _ROW_BITS)
        self._tally = self._kept.groupBy(self._partition, part).agg(f.count("*"), flaws)
        self._partition_sizes: collections.Counter[int] = collections.Counter()
        self.part_sizes: collections.Counter[int] = collections.Counter()
        self.has_flaws = False

    @staticmethod
    def measure(tables: Sequence[Ranked]) -> None:
        """Sorts and counts them all in one job."""
        if tables:
            tallies = (table._tally.select(f.lit(i), "*") for i, table in enumerate(tables))
            for index, partition, part, rows, flaws in union(tallies).collect():
                tables[index]._partition_sizes[partition] += rows
                tables[index].part_sizes[part] += rows
                tables[index].has_flaws |= flaws > 0

    @property
    def size(self) -> int:
        return self.part_sizes.total()

    def rows(self) -> DataFrame:
        """Once measured: the rows with their `rank`."""
        within = f.col("place").bitwiseAND(2**_ROW_BITS - 1)
        rank = lookup(starts(self._partition_sizes), self._partition) + within
        return self._kept.select(rank.alias("rank"), *self.columns)

    @staticmethod
    def release(tables: Iterable[Ranked]) -> None:
        for table in tables:
            table._kept.unpersist()


def _plain(frame: DataFrame) -> DataFrame:
    """Users' names may have dots, or differ only in case."""
    return frame.toDF(*(f"c{i}" for i in range(len(frame.columns))))


def rank_nodes(frame: DataFrame) -> Ranked:
    flaws = f.count("*") - f.count_distinct("c0")
    return Ranked(_plain(frame), [f.col("c0")], f.lit(0).cast("bigint").alias("part"), flaws)


def blame_nodes(label: str, frame: DataFrame) -> Exception:
    groups = _plain(frame).groupBy("c0").count()
    key = groups.where("c0 IS NULL OR count > 1").head(1)[0][0]
    problem = "is null in a row" if key is None else f"has the value {key!r} more than once"
    detail = "NullKey" if key is None else "DuplicateKey"
    return engine_error("DataError", detail, f"The key {label}.{frame.columns[0]} {problem}")


def _keys(nodes: Ranked, end: str) -> DataFrame:
    return nodes.rows().select(f.col("rank").alias(end), f.col("c0").alias(f"{end}_key"))


def check_key_type(name: str, edges: DataFrame, index: int, label: str, nodes: DataFrame) -> None:
    """Spark would join keys of two types by converting one, perhaps with loss."""
    given, wanted = edges.schema[index].dataType, nodes.schema[0].dataType
    if given != wanted and not all(isinstance(kind, IntegralType) for kind in (given, wanted)):
        raise engine_error(
            "TypeError",
            "InvalidArgumentType",
            f"The column {name}.{edges.columns[index]} is a {given.simpleString()}, but the keys "
            f"of {label} are {wanted.simpleString()}. Cast it",
        )


def rank_edges(
    frame: DataFrame, sources: Ranked, targets: Ranked, by_target: bool, part_size: int
) -> Ranked:
    """The order goes on to the far end and the properties, so a hub's edges can be shared out."""
    edges = _plain(frame)
    properties = edges.schema.fields[2:]
    joined = edges.join(_keys(sources, "source"), f.col("c0") == f.col("source_key"), "left")
    joined = joined.join(_keys(targets, "target"), f.col("c1") == f.col("target_key"), "left")
    near, far = ("target", "source") if by_target else ("source", "target")
    order = [f.col(near), f.col(far)]
    for field in properties:
        has_order = "map<" not in field.dataType.simpleString()
        order.append(f.col(field.name) if has_order else f.to_json(field.name))
    rows = joined.select("source", "target", *(field.name for field in properties))
    flaws = f.count_if(f.col(near).isNull() | f.col(far).isNull())
    return Ranked(rows, order, quotient(f.col(near), part_size), flaws)


def blame_edges(name: tuple[str, str, str], frame: DataFrame, ends: Sequence[Ranked]) -> Exception:
    problems = []
    for index, (label, nodes) in enumerate(zip(name[::2], ends, strict=True)):
        known = f.col(f"c{index}") == f.col("end_key")
        missing = _plain(frame).join(_keys(nodes, "end"), known, "left_anti").head(1)
        problems += [f"no {label} has the key {row[index]!r}" for row in missing]
    message = f"An edge of {name[1]} has no node at one end: {' and '.join(problems)}"
    return engine_error("DataError", "MissingNode", message)
