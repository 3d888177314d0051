"""A question asked in Cypher and in SQL.

The Cypher is Neo4j's. NeuG and Ladybug let a match use a relationship twice, so each text is
written to have one answer under both rules.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bench.data.dataset import Dataset
from bench.data.schema import SOCIAL, Graph, Nodes
from bench.jobs import DUCKDB, ENGINES, GRAVEL, LADYBUG, NEUG, Job, Output, Row, Statement


def in_dialect(engine: str, cypher: str, sql: str) -> str:
    """The engine's text, on one line."""
    text = " ".join((sql if engine == DUCKDB else cypher).split())
    if engine == GRAVEL:
        return text
    return re.sub(r"localdatetime\('([\d-]+)T", r"timestamp('\1 ", text)


def for_graph_peers(cypher: str) -> dict[str, str]:
    """A rewriting that both NeuG and Ladybug get."""
    return dict.fromkeys((LADYBUG, NEUG), cypher)


@dataclass(frozen=True)
class Query:
    """A read-only row. With `keys` it is run `calls` times, each with other random keys."""

    name: str
    cypher: str
    sql: str
    graph: Graph = SOCIAL
    output: Output = Output.ROWS
    keys: Mapping[str, Nodes] = field(default_factory=dict)  # parameter: the table that it keys
    calls: int = 1
    rewritten: Mapping[str, str] = field(default_factory=dict)  # peer: Cypher that suits it better

    def parameters(self, data: Dataset) -> Sequence[Mapping[str, Any] | None]:
        if not self.keys:
            return [None]
        columns = [
            data.sample(nodes.name, "id", self.calls, f"{self.name} {parameter}")
            for parameter, nodes in self.keys.items()
        ]
        distinct = [keys for keys in zip(*columns, strict=True) if len(set(keys)) == len(keys)]
        return [dict(zip(self.keys, keys, strict=True)) for keys in distinct]

    def row(self, data: Dataset) -> Row:
        parameters = self.parameters(data)
        jobs = {}
        for engine in ENGINES:
            text = in_dialect(engine, self.rewritten.get(engine, self.cypher), self.sql)
            jobs[engine] = Job(
                self.graph.name,
                tuple(Statement(text, values) for values in parameters),
                output=self.output,
                ordered="ORDER BY" in self.cypher.rpartition("RETURN")[2],
                per_call=True,
            )
        return Row(self.name, jobs)
