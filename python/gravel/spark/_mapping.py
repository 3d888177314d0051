"""An importer's mapping, carried out on DataFrames. What it means is the importer's plan."""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, cast

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as f

from gravel._support import quoted
from gravel.importer._mapping import NODE_TABLES, Configuration, mapping_error, unknown_name
from gravel.importer._plan import Plan, Referent
from gravel.importer._sources import Source
from gravel.spark._ranking import check_key_type

Edges = dict[tuple[str, str, str], DataFrame]


@dataclasses.dataclass(frozen=True)
class _Table:
    """As much of a Source as a plan looks at."""

    table: str
    columns: dict[str, str]
    warnings: tuple[str, ...] = ()
    is_blank: bool = False
    is_csv: bool = False


def _column(name: str) -> Column:
    return f.col(quoted(name))


def _node_frames(plan: Plan, tables: Mapping[str, DataFrame]) -> dict[str, DataFrame]:
    """The key is the first property that a foreign key refers to, or else the first column."""
    frames: dict[str, DataFrame] = {}
    for nodes in plan.nodes:
        frame = tables[nodes.source.table].withColumnsRenamed(nodes.properties)
        if nodes.label in frames:
            frame = frames[nodes.label].unionByName(frame, allowMissingColumns=True)
        referenced = [each.property for each in plan.referents if each.label == nodes.label]
        order = dict.fromkeys(referenced[:1] + frame.columns)
        frames[nodes.label] = frame.select(*map(_column, order))
    return frames


def _resolve(
    table: str, rows: DataFrame, ends: Sequence[Referent | None], nodes: Mapping[str, DataFrame]
) -> DataFrame:
    """Puts keys in place of the foreign keys in the first columns. Rows without a match go."""
    names = rows.columns
    for index, end in enumerate(ends):
        if end is None:
            continue
        owners = nodes[end.label]
        wanted = owners.select(_column(end.property))
        check_key_type(table, rows, index, end.label, wanted)
        keys = owners.select(_column(end.property), _column(owners.columns[0])).toDF("on", "key")
        plain = [f"c{i}" for i in range(len(names))]
        rows = rows.toDF(*plain)
        matches = f.col(plain[index]) == f.col("on")
        unmatched = rows.where(f.col(plain[index]).isNotNull()).join(keys, matches, "anti").count()
        if unmatched:
            message = f"Table {table}: foreign keys that match no row: {unmatched}"
            warnings.warn(message, stacklevel=3)
        plain[index] = "key"
        rows = rows.join(keys, matches).select(*plain).toDF(*names)
    return rows


def _add(edges: Edges, name: tuple[str, str, str], frame: DataFrame) -> None:
    frame = frame.toDF("#source", "#target", *frame.columns[2:])
    edges[name] = edges[name].unionByName(frame, True) if name in edges else frame


def from_mapping(
    mapping: Mapping[str, Any], tables: Mapping[str, DataFrame]
) -> tuple[dict[str, DataFrame], Edges]:
    """The `nodes` and `edges` for `build` that a mapping of gravel.importer makes of tables."""
    configuration = Configuration(mapping)
    if configuration.read_options:
        raise mapping_error("read_options", "Spark reads these tables, so give it the options")
    sources = {}
    for name in configuration.tables:
        if name not in tables:
            raise unknown_name(NODE_TABLES, "there is no DataFrame for the table", name, tables)
        sources[name] = cast(Source, _Table(name, dict(tables[name].dtypes)))
    plan = Plan(configuration, sources, lambda _: False)
    for warning in plan.warnings:
        warnings.warn(warning, stacklevel=2)
    nodes = _node_frames(plan, tables)
    edges: Edges = {}
    for reference in plan.references:
        holders = nodes[reference.label]
        rows = holders.select(_column(holders.columns[0]), _column(reference.property))
        rows = _resolve(reference.table, rows, [None, reference.referent], nodes).toDF("a", "b")
        step = -1 if reference.is_reversed else 1
        ends = (reference.label, reference.type, reference.referent.label)
        _add(edges, ends[::-1] if reference.is_reversed else ends, rows.select(*"ab"[::step]))
    for links in plan.links:
        properties = (_column(column).alias(name) for column, name in links.properties.items())
        rows = tables[links.source.table].select(*map(_column, links.columns), *properties)
        rows = _resolve(links.source.table, rows, links.ends, nodes)
        _add(edges, (links.ends[0].label, links.type, links.ends[1].label), rows)
    return nodes, edges
