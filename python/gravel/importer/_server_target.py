"""Carrying out a plan in Neo4j or Memgraph, as batches of parameters that each commit alone.

A server cannot take a whole import in one transaction, so every table is read to its end first.
Every write returns a count: GQLAlchemy only logs the failure of a statement that nobody fetches.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from gravel._support import quoted, usage_error
from gravel.importer._plan import LinkSet, NodeSet, Plan, Reference, property_map
from gravel.importer._result import ImportResult, TableCounts
from gravel.importer._server_values import encode
from gravel.importer._servers import Server
from gravel.importer._sources import BATCH_ROWS, Source, naming


def _check_names(plan: Plan) -> None:
    """A server expands such an escape even between backticks, where it could end the name."""
    names = [*plan.labels, *(each.type for each in plan.references)]
    names += [each.type for each in plan.links]
    names += [name for index in plan.indexes for name in index]
    for properties in [each.properties for each in plan.nodes] + [e.properties for e in plan.links]:
        names += properties.values()
    for name in names:
        if "\\u" in name.lower():
            message = f"A server cannot take the name {name}, for its \\u. Change it in the mapping"
            raise usage_error("InvalidMapping", message)


class ServerTarget:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._warnings: dict[str, None] = {}

    def has_nodes(self, label: str | None = None) -> bool:
        pattern = f"(n:{quoted(label)})" if label else "(n)"
        return bool(self._server.fetch(f"MATCH {pattern} RETURN 1 AS one LIMIT 1"))

    def load(self, plan: Plan, drop: bool) -> ImportResult:
        _check_names(plan)
        for table, source in plan.sources.items():
            with naming(table):
                source.stage()
        if drop:
            self._drop()
        result = plan.new_result()
        # A driver logs a warning for each label that is asked for and does not exist.
        kept = set(filter(self.has_nodes, plan.labels)) if self.has_nodes() else set()
        for nodes in plan.nodes:
            self._load_nodes(nodes, result.tables[nodes.source.table])
        self._server.create_indexes(plan.indexes)
        for reference in plan.references:
            self._load_reference(reference, reference.label in kept, result.tables[reference.table])
        for links in plan.links:
            self._load_links(links, result.tables[links.source.table])
        result.warnings += self._warnings
        return result

    def _count(self, query: str, **parameters: object) -> int:
        return int(self._server.fetch(f"{query} AS n", **parameters)[0]["n"])

    def _drop(self) -> None:
        self._server.drop_schema()
        for pattern in ("()-[x]->()", "(x)"):
            query = f"MATCH {pattern} WITH x LIMIT {BATCH_ROWS} DETACH DELETE x RETURN count(*)"
            while self._count(query) > 0:
                pass

    def _batches(
        self, source: Source, columns: Iterable[str]
    ) -> Iterator[tuple[list[Any], list[str]]]:
        """Rows, and Cypher for each column of a `row`."""
        names = list(columns)
        items = ", ".join(f"{quoted(name)} AS c{i}" for i, name in enumerate(names))
        for rows in source.batches(f"RETURN {items}"):
            encoded = [encode(values, self._server) for values in zip(*rows, strict=True)]
            for name, column in zip(names, encoded, strict=True):
                if column.made_text:
                    warning = f"{source.table}.{name} has values that the server has no type for"
                    self._warnings[warning + ", which were stored as text"] = None
            yield (
                list(map(list, zip(*(column.values for column in encoded), strict=True))),
                [column.decoding.format(f"row[{i}]") for i, column in enumerate(encoded)],
            )

    def _load_nodes(self, nodes: NodeSet, counts: TableCounts) -> None:
        for rows, values in self._batches(nodes.source, nodes.properties):
            node = f"(:{quoted(nodes.label)} {property_map(nodes.properties.values(), values)})"
            query = f"UNWIND $rows AS row CREATE {node} RETURN count(*)"
            counts.nodes += self._count(query, rows=rows)

    def _load_reference(self, reference: Reference, is_rerun: bool, counts: TableCounts) -> None:
        identity, value = f"{self._server.identity}(a)", f"a.{quoted(reference.property)}"
        holders = f"MATCH (a:{quoted(reference.label)}) WHERE {value} IS NOT NULL"
        ids = [row["id"] for row in self._server.fetch(f"{holders} RETURN {identity} AS id")]
        is_new = f"size([{reference.pattern()} | 1]) = 0" if is_rerun else "true"
        query = (
            f"UNWIND $rows AS id MATCH (a) WHERE {identity} = id "
            f"WITH a, {value} AS value {reference.referent.match('b', 'value')} "
            f"WITH a, b, CASE WHEN {is_new} THEN 1 ELSE 0 END AS new "
            f"{'MERGE' if is_rerun else 'CREATE'} {reference.pattern()} "
            "RETURN sum(new) AS created, count(DISTINCT a) AS matched"
        )
        for first in range(0, len(ids), BATCH_ROWS):
            self._join(query, ids[first : first + BATCH_ROWS], counts)

    def _join(self, query: str, rows: list[Any], counts: TableCounts) -> None:
        (outcome,) = self._server.fetch(query, rows=rows)
        counts.relationships += outcome["created"]
        counts.unmatched += len(rows) - outcome["matched"]

    def _load_links(self, links: LinkSet, counts: TableCounts) -> None:
        for rows, values in self._batches(links.source, [*links.columns, *links.properties]):
            properties = property_map(links.properties.values(), values[2:])
            query = (
                "UNWIND range(0, size($rows) - 1) AS i WITH i, $rows[i] AS row "
                f"{links.ends[0].match('a', values[0])} WITH i, row, a "
                f"{links.ends[1].match('b', values[1])} "
                f"CREATE (a)-[:{quoted(links.type)} {properties}]->(b) "
                "RETURN count(*) AS created, count(DISTINCT i) AS matched"
            )
            self._join(query, rows, counts)
