"""EXPORT DATABASE to object stores."""

import itertools

import pytest

import gravel
from tests.cloud.support import failure, refusal, written

GRAPH = "UNWIND range(1, 50) AS i CREATE (:A {id: i})-[:r {w: i * 2}]->(:B {id: -i})"
EDGES = "MATCH (a)-[r]->(b) RETURN a.id, r.w, b.id ORDER BY a.id"


def export(bucket, key, **options):
    statement = f"EXPORT DATABASE '{bucket.url(key)}' {written(bucket.options | options)}"
    return bucket.conn.execute(statement)


def imported(bucket, key):
    with gravel.Database() as db:
        conn = db.connect()
        conn.execute(f"IMPORT DATABASE '{bucket.url(key)}' {written(bucket.options)}")
        return list(conn.execute(EDGES))


def test_an_export_is_replaced_only_when_asked(bucket):
    bucket.conn.execute(GRAPH)
    bucket.put("graph2/other", b"kept")
    export(bucket, "graph", format="graphar")
    assert bucket.proxy.requests[-1].target.endswith("graph.graph.yml")
    assert failure(export, bucket, "graph").detail == "TargetExists"
    export(bucket, "graph", format="icebug", shard_size="1MB", overwrite=True)
    assert not any("yml" in key or "chunk" in key for key in bucket.listing())
    assert bucket.get("graph2/other") == b"kept"
    assert f"storage = '{bucket.url('graph')}'," in bucket.get("graph/schema.cypher").decode()
    assert imported(bucket, "graph") == list(bucket.conn.execute(EDGES))


@pytest.mark.parametrize("successes", [0, 3, 9])
def test_a_failed_export_leaves_no_object(s3, successes):
    s3.conn.execute(GRAPH)
    puts = itertools.count()
    s3.proxy.rule = lambda request: (
        refusal(403, "AccessDenied")
        if request.method == "PUT" and next(puts) >= successes
        else None
    )
    assert failure(export, s3, "graph", format="graphar").kind == "IOError"
    assert (s3.listing(), s3.unfinished_uploads()) == ([], 0)


def test_a_zip_in_a_bucket(s3):
    s3.conn.execute(GRAPH)
    export(s3, "graph.zip")
    assert s3.listing() == ["graph.zip"]
    assert imported(s3, "graph.zip") == list(s3.conn.execute(EDGES))
