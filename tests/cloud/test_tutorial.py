"""From cloud storage to a graph and back, with the statements that NeuG's users write."""

import io
import json

import pyarrow.parquet as pq
import pytest

from gravel import Database


@pytest.mark.parametrize("bucket", ["oss"], indirect=True)
def test_the_pipeline(bucket, corpus, secure_web, certificate, monkeypatch, tmp_path):
    for name in ["vPerson.parquet", "eMeets.parquet"]:
        bucket.put(f"public/{name}", (corpus / "tutorial" / name).read_bytes())
    public = f"arn:aws:s3:::{bucket.name}/public/*"
    grant = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": public}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [grant]}).encode()
    bucket.server.request("PUT", f"/{bucket.name}", policy, query="policy=")
    secure_web.upstream_port = bucket.server.port
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    endpoint = secure_web.url.removeprefix("https://")
    site = f"{secure_web.url}/{bucket.name}/public"

    conn = Database(db_path=str(tmp_path / "db"), mode="w").connect()
    for statement in ["install httpfs", "install parquet", "load httpfs", "load parquet"]:
        conn.execute(statement)

    preview = f'LOAD FROM "{site}/vPerson.parquet" RETURN ID, fName, age, isStudent LIMIT 5'
    assert list(conn.execute(preview)) == [
        [0, "Alice", 35, True],
        [2, "Bob", 30, True],
        [3, "Carol", 45, False],
        [5, "Dan", 20, False],
        [7, "Elizabeth", 20, False],
    ]
    preview = f"""LOAD FROM "{bucket.url("public/vPerson.parquet")}"
                  (CREDENTIALS_KIND='Anonymous', ENDPOINT_OVERRIDE='{endpoint}')
                  RETURN ID, fName LIMIT 3"""
    assert list(conn.execute(preview)) == [[0, "Alice"], [2, "Bob"], [3, "Carol"]]

    conn.execute(f'COPY person FROM (LOAD FROM "{site}/vPerson.parquet" RETURN *)')
    conn.execute(f"""COPY meets FROM (LOAD FROM "{site}/eMeets.parquet" RETURN *)
                     (from="person", to="person")""")
    assert list(conn.execute("MATCH (p:person) RETURN count(p)")) == [[8]]
    assert list(conn.execute("MATCH ()-[e:meets]->() RETURN count(e)")) == [[7]]

    young = """MATCH (a:person)-[m:meets]->(b:person) WHERE a.age < 35
               RETURN a.fName AS name, a.age AS age, b.fName AS met_person, m.location"""
    conn.execute(f"COPY ({young}) TO '{tmp_path}/young.parquet'")
    conn.execute(f"""COPY ({young}) TO "{bucket.url("output/young.parquet")}" (
                     CREDENTIALS_KIND='Explicit', OSS_ACCESS_KEY_ID='{bucket.server.key}',
                     OSS_ACCESS_KEY_SECRET='{bucket.server.secret}',
                     ENDPOINT_OVERRIDE='{endpoint}')""")
    exported = pq.read_table(io.BytesIO(bucket.get("output/young.parquet")))
    assert exported.equals(pq.read_table(tmp_path / "young.parquet"))
    assert [list(row.values()) for row in exported.to_pylist()] == list(conn.execute(young)) != []

    table = conn.execute("MATCH (p:person) RETURN p.ID, p.fName, p.age ORDER BY p.ID").to_arrow()
    assert (table.num_rows, table.column_names) == (8, ["p.ID", "p.fName", "p.age"])
