"""Archives on servers: little is fetched, and no credential is kept."""

import time

import pytest

import gravel
from bench.cloud.proxy import Answer
from tests.cloud.support import serve, written
from tests.python.archives import ALL_EDGES, graph_of, random_graph, write_graphar, write_icebug

GRAPH = random_graph(10, 20)


def files_of(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def upload(bucket, folder):
    for name, content in files_of(folder).items():
        bucket.put(f"graph/{name}", content)
    return f"'{bucket.url('graph')}' {written(bucket.options)}"


@pytest.mark.parametrize("statement", ["MOUNT", "IMPORT DATABASE"])
@pytest.mark.parametrize("write", [write_graphar, write_icebug])
def test_from_a_bucket(bucket, tmp_path, write, statement):
    bucket.conn.execute(f"{statement} {upload(bucket, write(tmp_path / 'graph', GRAPH))}")
    assert sorted(bucket.conn.execute(ALL_EDGES)) == GRAPH.rows()


def test_credentials_are_not_kept(s3, tmp_path, monkeypatch):
    location = upload(s3, write_icebug(tmp_path / "graph", GRAPH))
    with gravel.Database(tmp_path / "db") as db, db.connect() as conn:
        conn.execute(f"MOUNT {location}")
    stored = b"".join(files_of(tmp_path / "db").values())
    assert s3.server.key.encode() not in stored
    assert s3.server.secret.encode() not in stored
    with gravel.Database(tmp_path / "db", mode="r") as db, db.connect() as conn:
        with pytest.raises(gravel.Error, match="MOUNT it again with any credentials"):
            conn.execute(ALL_EDGES)
        conn.execute(f"MOUNT {location}")
        assert sorted(conn.execute(ALL_EDGES)) == GRAPH.rows()
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", s3.server.key)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", s3.server.secret)
    with gravel.Database(tmp_path / "db", mode="r") as db, db.connect() as conn:
        assert sorted(conn.execute(ALL_EDGES)) == GRAPH.rows()


def test_unmount_forgets_credentials_only_once_it_commits(s3, tmp_path):
    location = upload(s3, write_icebug(tmp_path / "graph", GRAPH))
    for statement in (f"MOUNT {location}", "BEGIN", f"UNMOUNT '{s3.url('graph')}'", "ROLLBACK"):
        s3.conn.execute(statement)
    assert sorted(s3.conn.execute(ALL_EDGES)) == GRAPH.rows()


def test_a_replaced_archive_is_noticed(s3, tmp_path):
    s3.conn.execute(f"MOUNT {upload(s3, write_icebug(tmp_path / 'graph', GRAPH))}")
    assert sorted(s3.conn.execute(ALL_EDGES)) == GRAPH.rows()
    upload(s3, write_icebug(tmp_path / "graph", graph_of(2, [(0, 1)])))
    deadline = time.monotonic() + 30
    with pytest.raises(gravel.Error, match="has changed since it was mounted"):
        while time.monotonic() < deadline:
            assert sorted(s3.conn.execute(ALL_EDGES)) == GRAPH.rows()
            time.sleep(0.1)


def publish(web, folder):
    """Returns the sizes of the answers, as they are given."""
    files, sizes = files_of(folder), []

    def answer(request):
        path, _, query = request.target.partition("?")
        content = files.get(path.removeprefix("/g/")) if query == "sig=hush" else None
        reply = Answer(404) if content is None else serve(request, content)
        sizes.append(len(reply.body) * (request.method == "GET"))
        return reply

    web.rule = answer
    return sizes


@pytest.mark.parametrize("write", [write_graphar, write_icebug])
def test_from_a_web_server_with_a_signature(web, tmp_path, write):
    publish(web, write(tmp_path / "g", GRAPH))
    with gravel.Database(f"{web.url}/g/?sig=hush", mode="r") as db, db.connect() as conn:
        assert sorted(conn.execute(ALL_EDGES)) == GRAPH.rows()
        assert {row[0] for row in conn.execute("CALL show_mounts()")} == {f"{web.url}/g"}


def test_one_nodes_neighbours_cost_a_small_part(web, tmp_path):
    count = 800_000
    graph = graph_of(count, [(i, (i * 48_271 + j) % count) for i in range(count) for j in (1, 2)])
    options = {"row_group_size": 65_536, "write_page_index": True, "data_page_size": 16_384}
    folder = write_icebug(tmp_path / "g", graph, use_dictionary=False, **options)
    sizes = publish(web, folder)
    with gravel.Database(f"{web.url}/g?sig=hush", mode="r") as db, db.connect() as conn:
        found = conn.execute("MATCH (:N {id: 3500003})-[e]->(b) RETURN b.id, e.w")
        first = 500_000 * 48_271 % count * 7 + 3
        assert list(found) == [[first + 7, 1_000_000], [first + 14, 1_000_001]]
    assert sum(sizes) < sum(map(len, files_of(folder).values())) / 15
