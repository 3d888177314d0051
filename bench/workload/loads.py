"""Bulk loads, and the statements that build the databases which the other rows read."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from bench.data.dataset import Dataset
from bench.data.schema import (
    ACCOUNT,
    LEDGER,
    PAYMENTS,
    PAYS,
    SOCIAL,
    WIDE,
    Column,
    Edges,
    Graph,
    Nodes,
)
from bench.jobs import (
    ADDED_BYTES,
    CSV_DELIMITER,
    DUCKDB,
    ENGINES,
    GRAVEL,
    LADYBUG,
    NEUG,
    Access,
    Build,
    Job,
    Row,
    statements,
)

CSV_OPTIONS = f"header=true, delim='{CSV_DELIMITER}'"

# DuckDB is timed and sized without indexes, its fastest and smallest form, and then given these.
_DUCKDB_TUNING = {
    SOCIAL.name: (
        "CREATE TABLE friends AS FROM (FROM knows UNION ALL SELECT dst, src, created, weight"
        " FROM knows) ORDER BY src",
        "CREATE UNIQUE INDEX person_key ON Person (id)",
        "CREATE UNIQUE INDEX message_key ON Message (id)",
    ),
    PAYMENTS.name: ("CREATE UNIQUE INDEX account_key ON Account (id)",),
}


def sql_options(options: str) -> str:
    """COPY's options as DuckDB spells them."""
    return options.replace("=", " ")


@dataclass(frozen=True)
class Loader:
    """Writes one engine's loading statements for one file format."""

    data: Dataset
    engine: str
    wanted_format: str

    @property
    def file_format(self) -> str:
        return "csv" if self.engine == NEUG else self.wanted_format

    def source(self, name: str, *options: str) -> str:
        """A file and its options, as Cypher's COPY and LOAD FROM take them."""
        if self.file_format == "csv":
            options = (CSV_OPTIONS, *options)
        if self.engine == NEUG:
            options = (*options, "escaping=false")
        if self.engine == DUCKDB:
            options = tuple(map(sql_options, options))
        listed = f" ({', '.join(options)})" if options else ""
        return f"'{self.data.path(name, self.file_format)}'{listed}"

    def copy(self, table: Nodes | Edges, file: str = "") -> str:
        ends = []
        if isinstance(table, Edges) and self.engine != DUCKDB:
            ends = [f"from='{table.source.name}'", f"to='{table.target.name}'"]
        return f"COPY {table.name} FROM {self.source(file or table.name, *ends)}"

    def declared(self, graph: Graph) -> Iterator[str]:
        """Creates the tables and fills them."""
        if self.engine == DUCKDB:
            yield from self._declared_in_sql(graph)
            return
        for nodes in graph.nodes:
            yield f"CREATE NODE TABLE {nodes.name}({self._list(nodes.columns)}, PRIMARY KEY(id))"
            yield self.copy(nodes)
        many_to_one = "MANY_ONE" if self.engine == LADYBUG else "MANY_TO_ONE"
        for edges in graph.edges:
            ends = f"FROM {edges.source.name} TO {edges.target.name}"
            rest = many_to_one if edges.many_to_one else self._list(edges.columns)
            yield f"CREATE REL TABLE {edges.name}({', '.join(filter(None, (ends, rest)))})"
            yield self.copy(edges)

    def inferred(self, graph: Graph) -> Iterator[str]:
        """Fills tables whose columns the engine takes from the files."""
        tables: list[Nodes | Edges] = [*graph.nodes, *graph.edges]
        for table in tables:
            source = self.source(table.name)
            if self.engine == DUCKDB:
                yield f"CREATE TABLE {table.name} AS FROM {source}"
            elif self.engine != LADYBUG:
                yield self.copy(table)
            elif isinstance(table, Nodes):
                yield f"CREATE NODE TABLE {table.name} AS LOAD FROM {source} RETURN *"
            else:
                ends = f"FROM {table.source.name} TO {table.target.name}"
                yield f"CREATE REL TABLE {table.name}({ends}) AS LOAD FROM {source} RETURN *"

    def job(self, graph: Graph, texts: Iterator[str] | None = None) -> Job:
        """A timed load: by default, of declared tables."""
        return Job(
            graph.name,
            statements(*(texts or self.declared(graph))),
            Access.LOAD,
            check=statements(*self._checks(graph)),
            remark="" if self.file_format == self.wanted_format else "reads CSV, lacking Parquet",
        )

    def _list(self, columns: tuple[Column, ...]) -> str:
        return ", ".join(f"{column.name} {self._type(column)}" for column in columns)

    def _type(self, column: Column) -> str:
        is_bounded = self.engine == NEUG and column.type == "STRING"
        return f"VARCHAR({column.width})" if is_bounded else column.type

    def _declared_in_sql(self, graph: Graph) -> Iterator[str]:
        for nodes in graph.nodes:
            keys = [_key(edges.name, edges.target) for edges in graph.foreign_keys(nodes)]
            yield f"CREATE TABLE {nodes.name}({self._list((*nodes.columns, *keys))})"
            yield self.copy(nodes, f"{nodes.name}_sql" if keys else "")
        for edges in graph.edges:
            if not edges.many_to_one:
                columns = (_key("src", edges.source), _key("dst", edges.target), *edges.columns)
                yield f"CREATE TABLE {edges.name}({self._list(columns)})"
                yield self.copy(edges)

    def _checks(self, graph: Graph) -> Iterator[str]:
        """Counts every table. The rows that read a database check its values."""
        in_sql = self.engine == DUCKDB
        for nodes in graph.nodes:
            if in_sql:
                yield f"SELECT count(*), max(id) FROM {nodes.name}"
            else:
                yield f"MATCH (n:{nodes.name}) RETURN count(*), max(n.id)"
        for edges in graph.edges:
            if not in_sql:
                pattern = f"(:{edges.source.name})-[:{edges.name}]->(:{edges.target.name})"
                yield f"MATCH {pattern} RETURN count(*)"
            elif edges.many_to_one:
                yield f"SELECT count({edges.name}) FROM {edges.source.name}"
            else:
                yield f"SELECT count(*) FROM {edges.name}"


def _key(name: str, nodes: Nodes) -> Column:
    return replace(nodes.columns[0], name=name)


def _second_load(loader: Loader) -> Job:
    later = (loader.copy(table, f"{table.name}_later") for table in (ACCOUNT, PAYS))
    return replace(
        loader.job(PAYMENTS, later), setup=statements(*loader.declared(PAYMENTS), "CHECKPOINT")
    )


_LOADS: tuple[tuple[str, str, Callable[[Loader], Job]], ...] = (
    ("load.integer_keys", "parquet", lambda loader: loader.job(SOCIAL)),
    ("load.integer_keys_csv", "csv", lambda loader: loader.job(SOCIAL)),
    ("load.string_keys", "parquet", lambda loader: loader.job(PAYMENTS)),
    ("load.string_keys_csv", "csv", lambda loader: loader.job(PAYMENTS)),
    ("load.wide", "parquet", lambda loader: loader.job(WIDE)),
    ("load.no_ddl", "parquet", lambda loader: loader.job(PAYMENTS, loader.inferred(PAYMENTS))),
    ("load.second", "parquet", _second_load),
)


def rows(data: Dataset) -> Iterator[Row]:
    """The load rows."""
    for name, file_format, job in _LOADS:
        jobs = {engine: job(Loader(data, engine, file_format)) for engine in ENGINES}
        texts = " ".join(statement.text for statement in jobs[GRAVEL].timed)
        yield Row(name, jobs, ("load", ADDED_BYTES, *re.findall(r"FROM '([^']+)'", texts)))


def builds(data: Dataset, engine: str) -> dict[str, Build]:
    """How `engine` makes each database that is read."""
    loader = Loader(data, engine, "parquet")
    return {
        graph.name: Build(
            replace(loader.job(graph), remark=""),
            statements(*_DUCKDB_TUNING.get(graph.name, ())) if engine == DUCKDB else (),
        )
        for graph in (SOCIAL, PAYMENTS, LEDGER)
    }
