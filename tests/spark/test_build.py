"""An archive that Spark builds holds the graph that a local load of the same tables does."""

import concurrent.futures
import subprocess
import sys
import time

import pytest

import gravel
from tests.cloud.conftest import minio  # noqa: F401
from tests.cloud.support import written

pytest.importorskip("pyspark")
from gravel.spark import build, cypher

pytestmark = pytest.mark.xdist_group("spark")

CONTENTS = [
    "MATCH (p:Person) RETURN p.name, p.age, p.`born.on`, p.tags",
    "MATCH (c:City) RETURN c.id, c.title",
    "MATCH (a:Person)-[k:knows]->(b) RETURN a.name, b.name, k.source",
    "MATCH (b:Person {name: 'person 9'})<-[k:knows]-(a) RETURN a.name, k.source",
    "MATCH (p:Person)-[:livesIn]->(c:City) RETURN p.name, c.id",
]


def contents(connection):
    return [sorted(map(repr, connection.execute(query))) for query in CONTENTS]


def frames(spark, tables):
    nodes = {k: spark.createDataFrame(v) for k, v in tables.items() if isinstance(k, str)}
    return nodes, {k: spark.createDataFrame(v) for k, v in tables.items() if k not in nodes}


def test_graph_std_in_an_object_store(spark, tables, local, conn, minio):  # noqa: F811
    minio.request("PUT", "/spark")
    options = {
        "S3_ACCESS_KEY_ID": minio.key,
        "S3_SECRET_ACCESS_KEY": minio.secret,
        "ENDPOINT_OVERRIDE": f"http://{minio.host}",
    }
    nodes, edges = frames(spark, tables)
    edges["City", "near", "City"] = spark.createDataFrame([], "a long, b long")
    location = "s3://spark/graph"
    build(nodes, edges, location=location, format="graph-std", options=options, shard_rows=1000)

    conn.execute(f"MOUNT '{location}' {written(options)}")
    conn.check()
    assert contents(conn) == contents(local)
    shards = conn.execute("CALL show_shards() WHERE name = 'knows' RETURN rows")
    assert list(shards) == [[1000]] * 3
    assert list(conn.execute("MATCH ()-[n:near]->() RETURN count(n)")) == [[0]]

    query = "MATCH (:Person)-[k:knows]->() RETURN sum(k.source)"
    frame = cypher(spark, location, query, options=options)
    assert [list(row) for row in frame.collect()] == list(local.execute(query))
    assert minio.secret not in frame._jdf.queryExecution().toString()


def test_a_graph_with_flaws_is_refused_and_nothing_is_written(spark, tmp_path):
    nodes = {"N": spark.range(3)}
    with pytest.raises(gravel.Error, match=r"N\.id has the value 2 more than once"):
        build({"N": spark.range(3).union(spark.range(2, 4))}, location=tmp_path)
    with pytest.raises(gravel.Error, match="no N has the key 5"):
        build(nodes, {("N", "e", "N"): spark.sql("SELECT 1, 5")}, location=tmp_path)
    with pytest.raises(gravel.Error, match="is a string, but the keys of N are bigint"):
        build(nodes, {("N", "e", "N"): spark.sql("SELECT 1, '2'")}, location=tmp_path)
    with pytest.raises(gravel.UsageError, match="a label of nodes at each end"):
        build(nodes, {("N", "e", "M"): spark.sql("SELECT 1, 2")}, location=tmp_path)
    assert not list(tmp_path.iterdir())
    (tmp_path / "other").touch()
    with pytest.raises(gravel.Error, match=r"empty|exists"):
        build(nodes, location=tmp_path)


def test_graphar_when_a_worker_is_lost(spark, cluster, tables, local, tmp_path):
    options = {"vertex_chunk_size": 256, "orderings": ["ordered_by_source", "ordered_by_dest"]}
    nodes, edges = frames(spark, tables)
    with concurrent.futures.ThreadPoolExecutor() as threads:
        job = threads.submit(
            build, nodes, edges, location=tmp_path, options=options, shard_rows=700
        )
        while not job.done() and not any(tmp_path.glob("vertex/*/*/chunk*")):
            time.sleep(0.02)
        assert not job.done(), job.result()
        assert not list(tmp_path.glob("*.yml"))
        cluster.kill(cluster.workers.pop())
        cluster.start_worker()
        job.result()
    with gravel.Database(tmp_path, mode="r") as database:
        assert contents(database.connect()) == contents(local)
    subprocess.run([sys.executable, "-m", "gravel", "check", tmp_path], check=True)
