"""A real Neo4j as the target. Memgraph's own statements are only recorded."""

import datetime
import decimal
import math
import uuid

import pyarrow as pa
import pytest

import gravel
from gravel.importer import CSVLocalFileSystemImporter
from tests.importer.support import (
    HARBOUR,
    counts_of,
    expect,
    graph_of,
    harbour_mapping,
    random_job,
    refers,
    write,
)
from tests.importer.test_into_gravel import run

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.xdist_group("neo4j")]
EXPECTED = expect(HARBOUR, harbour_mapping())[0]


def rows(driver, query):
    return [list(record) for record in driver.execute_query(query).records]


class Neo4j:
    """What the importer uses of GQLAlchemy's class."""

    def __init__(self, driver):
        self.driver = driver
        self.statements = []

    def execute(self, query, parameters):
        list(self.execute_and_fetch(query, parameters))

    def execute_and_fetch(self, query, parameters):
        self.statements.append(query)
        with self.driver.session(notifications_min_severity="OFF") as session:
            yield from map(dict, session.run(query, parameters))


class Memgraph(Neo4j):
    """Answers for indexes and triggers itself, and has Neo4j run the rest."""

    def execute(self, query, parameters):
        self.statements.append(query)

    def execute_and_fetch(self, query, parameters):
        if query == "SHOW TRIGGERS":
            return [{"trigger name": "old"}]
        if query != "SHOW INDEX INFO":
            return super().execute_and_fetch(query, parameters)
        indexes = [
            ("label", "A", None),
            ("label+property", "A", ["x", "y"]),
            ("edge-property", None, "w"),
        ]
        return [dict(zip(("index type", "label", "property"), i, strict=True)) for i in indexes]


@pytest.mark.parametrize("seed", range(6))
def test_one_mapping_gives_one_graph_in_both(neo4j_driver, conn, tmp_path, seed):
    tables, mapping = random_job(seed)
    write(tmp_path, tables)
    for target in (conn, neo4j_driver):
        result = run(tmp_path, mapping, target, drop=True)
        assert (graph_of(target), counts_of(result)) == expect(tables, mapping)


def test_the_server_gets_indexes_and_parameters(neo4j_driver, harbour):
    neo4j_driver.execute_query("CREATE INDEX old IF NOT EXISTS FOR (n:Old) ON (n.a)")
    neo4j_driver.execute_query("CREATE CONSTRAINT sid FOR (n:Ship) REQUIRE n.sid IS UNIQUE")
    target = Neo4j(neo4j_driver)
    run(harbour, harbour_mapping(), target, drop=True)
    assert graph_of(neo4j_driver) == EXPECTED
    assert not any("Oslo" in query or "TRIGGER" in query for query in target.statements)
    query = "SHOW RANGE INDEXES YIELD labelsOrTypes, properties RETURN labelsOrTypes + properties"
    indexes = [[["Port", "name"]], [["Port", "port id"]], [["Ship", "sid"]]]
    assert sorted(rows(neo4j_driver, query)) == indexes
    neo4j_driver.execute_query("DROP CONSTRAINT sid")


def test_nothing_is_dropped_unasked_or_before_all_is_read(neo4j_driver, harbour, tmp_path):
    with neo4j_driver.session(database="neo4j") as session:
        run(harbour, harbour_mapping(), session, drop=True)
    with pytest.raises(gravel.UsageError, match="holds data"):
        run(harbour, harbour_mapping(), neo4j_driver)
    mapping = harbour_mapping()
    mapping["name_mappings"]["ships"]["label"] = "a\\u0060b"
    with pytest.raises(gravel.UsageError, match="cannot take the name"):
        run(harbour, mapping, neo4j_driver, drop=True)
    data = bytearray((harbour / "calls.parquet").read_bytes())
    data[4:40] = b"\xff" * 36
    (harbour / "calls.parquet").write_bytes(data)
    with pytest.raises(gravel.Error, match="Table calls"):
        run(harbour, harbour_mapping(), neo4j_driver, drop=True)
    assert graph_of(neo4j_driver) == EXPECTED

    mapping = harbour_mapping()
    del mapping["one_to_many_relations"]["ports"], mapping["many_to_many_relations"]
    write(tmp_path, {"ships": {"sid": [10, 11], "home": [1, 4]}})
    assert counts_of(run(tmp_path, mapping, neo4j_driver, drop=False)) == {"ships": [2, 1, 1]}


def test_many_batches_and_csv_keys(neo4j_driver, tmp_path):
    size = 12_000
    (tmp_path / "t.csv").write_text(
        "id,up\nroot,0\n" + "".join(f"{i},{i // 2}\n" for i in range(size))
    )
    mapping = {"one_to_many_relations": {"t": [refers("up", "t", "id", "UP")]}}
    result = CSVLocalFileSystemImporter(tmp_path, mapping, neo4j_driver).translate(True)
    assert counts_of(result) == {"t": [size + 1, size + 1, 0]}
    query = "MATCH (a)-[:UP]->(b) WHERE toString(a.up) = b.id RETURN count(DISTINCT a)"
    assert rows(neo4j_driver, query) == [[size + 1]]


def test_values_are_kept_or_become_exact_text(neo4j_driver, tmp_path):
    day = datetime.date(2024, 2, 29)
    kept = {
        "nan": ([math.nan], "isNaN(v)"),
        "far": ([-math.inf], "v = -Infinity"),
        "word": (["null"], "v = 'null'"),
        "blob": ([b"\xff"], "v[0] = -1"),
        "day": ([day], "v = date('2024-02-29')"),
        "days": ([[day]], "v = [date('2024-02-29')]"),
        "clock": (pa.array([1], pa.time64("ns")), "v = localtime('00:00:00.000000001')"),
        "local": (
            pa.array([1], pa.timestamp("ns")),
            "v = localdatetime('1970-01-01T00:00:00.000000001')",
        ),
        "zoned": (
            pa.array([1], pa.timestamp("us", "UTC")),
            "v = datetime('1970-01-01T00:00:00.000001Z')",
        ),
        "span": (pa.array([-1500], pa.duration("ms")), "v = duration('PT-1.5S')"),
        "whole": ([decimal.Decimal(12)], "v = 12"),
        "tags": ([["a", "b"]], "v = ['a', 'b']"),
    }
    as_text = {
        "price": ([decimal.Decimal("1.10")], "v = '1.10'"),
        "huge": (pa.array([2**64 - 1], pa.uint64()), f"v = '{2**64 - 1}'"),
        "uuid": ([uuid.UUID(int=1)], f"v = '{uuid.UUID(int=1)}'"),
        "holes": ([[1, None]], "v = '[1, null]'"),
        "struct": ([{"on": day}], """v = '{"on": "2024-02-29"}'"""),
    }
    columns = {**kept, **as_text}
    write(tmp_path, {"t": {name: values for name, (values, _) in columns.items()}})
    result = run(tmp_path, {"one_to_many_relations": {"t": []}}, neo4j_driver, drop=True)
    tests = ", ".join(
        f"{name}: [v IN [n.{name}] | {test}][0]" for name, (_, test) in columns.items()
    )
    assert rows(neo4j_driver, f"MATCH (n) RETURN {{{tests}}}") == [[dict.fromkeys(columns, True)]]
    assert [warning.split()[0] for warning in result.warnings] == [f"t.{name}" for name in as_text]


def test_memgraph_gets_its_own_statements(neo4j_driver, harbour):
    target = Memgraph(neo4j_driver)
    run(harbour, harbour_mapping(), target, drop=True)
    assert graph_of(neo4j_driver) == EXPECTED
    assert [query for query in target.statements if query.startswith(("DROP", "CREATE"))] == [
        "DROP TRIGGER `old`",
        "DROP INDEX ON :`A`",
        "DROP INDEX ON :`A`(`x`, `y`)",
        "DROP GLOBAL EDGE INDEX ON :(`w`)",
        "CREATE INDEX ON :`Port`(`port id`)",
        "CREATE INDEX ON :`Ship`(`sid`)",
        "CREATE INDEX ON :`Port`(`name`)",
    ]
    assert not any("elementId" in query for query in target.statements)
