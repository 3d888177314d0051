"""Queries and reads on Spark give what they give in one process."""

import shutil

import pytest

import gravel

pytest.importorskip("pyspark")
from gravel.spark import cypher, read

pytestmark = pytest.mark.xdist_group("spark")


@pytest.fixture(scope="module")
def archive(local, tmp_path_factory):
    path = tmp_path_factory.mktemp("archive")
    options = "(format='graphar', vertex_chunk_size=256, edge_chunk_size=1000)"
    local.execute(f"EXPORT DATABASE $path {options}", {"path": path})
    return path


def rows(frame):
    return [list(row) for row in frame.collect()]


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (p:Person) WHERE p.age > $age RETURN p.name, p.`born.on`, p.tags",
        "MATCH (p:Person) RETURN p.age, count(*), avg(p.age), min(p.name)",
        "MATCH (p:Person) WHERE p.age > 99 RETURN size(collect(p.name)) AS n",
        "MATCH (:Person)-[:knows]->(b)-[:livesIn]->(c) RETURN c.title, count(DISTINCT b)",
        """MATCH (a:Person)-[k:knows]->(b) RETURN b.name AS name, sum(k.source) AS total
        ORDER BY total DESC, name SKIP 2 LIMIT 5""",
        "MATCH (:Person {name: 'person 7'})-[:knows]->(b) RETURN DISTINCT b.age",
    ],
)
def test_answers(spark, archive, local, query):
    expected = local.execute(query, {"age": 25})
    frame = cypher(spark, archive, query, {"age": 25})
    assert frame.columns == expected.column_names()
    arrange = list if "ORDER BY" in query else sorted
    assert arrange(map(repr, rows(frame))) == arrange(map(repr, expected))


def test_types_that_depend_on_the_values_are_united_across_tasks(spark, archive):
    query = """MATCH (c:City) WHERE c.id IN [0, 9] OR c.id < 0
        RETURN c, CASE c.id WHEN 0 THEN {a: 1} WHEN 9 THEN {b: ['x']} ELSE 0 END AS mixed"""
    found = sorted(cypher(spark, archive, query, tasks=3).collect(), key=lambda row: str(row.c))
    assert [row.mixed.asDict() for row in found] == [{"a": 1, "b": None}, {"a": None, "b": ["x"]}]
    assert "città 9" in str(found[1].c)


def test_a_query_that_cannot_be_split_says_why_at_once(spark, archive):
    with pytest.raises(gravel.Error, match="cannot be split into tasks, because it writes"):
        cypher(spark, archive, "MATCH (p:Person) DELETE p")


def test_a_name_that_the_graph_lacks_is_a_warning(spark, archive):
    with pytest.warns(match="nmae"):
        cypher(spark, archive, "MATCH (p:Person) RETURN count(p.nmae)")


def test_an_archive_that_is_written_anew_is_mounted_anew(spark, conn, tmp_path):
    conn.execute("CREATE NODE TABLE N(id INT64, PRIMARY KEY(id))")
    conn.execute("CREATE (:N {id: 1})")
    for change, total in [("RETURN n", 1), ("CREATE (:N {id: 5})", 6)]:
        conn.execute(f"MATCH (n:N) {change}")
        shutil.rmtree(tmp_path)
        conn.execute("EXPORT DATABASE $path (format='graphar')", {"path": tmp_path})
        assert rows(cypher(spark, tmp_path, "MATCH (n:N) RETURN sum(n.id)")) == [[total]]


def test_nodes_are_read_a_shard_to_a_partition(spark, archive, tables):
    frame = read(spark, archive, "Person")
    found = frame.selectExpr("spark_partition_id() AS part", "*").toArrow()
    assert found["part"].to_pylist() == [0] * 256 + [1] * 256 + [2] * 88
    assert found.drop_columns("part").to_pylist() == tables["Person"].to_pylist()


def test_edges_are_read_with_the_keys_of_their_ends(spark, archive, tables):
    name = ("Person", "knows", "Person")
    frame = read(spark, archive, name)
    assert frame.columns == ["_source", "target", "source"]
    assert sorted(rows(frame)) == sorted(list(row.values()) for row in tables[name].to_pylist())
    with pytest.raises(gravel.Error, match="no table 'likes'"):
        read(spark, archive, "likes")
