"""A transaction whose changes outgrow the memory limit spills them, and is still all or nothing."""

import shutil

import pytest

import gravel

NODES = 300_000
TEXT = "'a text that is too long to lie in its view, number ' + toString(i)"
TOTALS = """MATCH (n:N) OPTIONAL MATCH (n)-[r:R]->(m)
    RETURN count(*), count(r), sum(n.id * m.id % 1000), sum(r.w), sum(size(n.text)), max(n.text)"""

STATEMENTS = [
    "CREATE CONSTRAINT FOR (n:N) REQUIRE n.id IS UNIQUE",
    "CREATE CONSTRAINT FOR ()-[r:R]-() REQUIRE r.w IS UNIQUE",
    f"UNWIND range(0, {NODES - 1}) AS i CREATE (:N {{id: i, text: {TEXT}}})",
    f"MATCH (a:N), (b:N {{id: a.id * 7919 % {NODES}}}) CREATE (a)-[:R {{w: a.id}}]->(b)",
    "MATCH (a:N)-[r:R]->(b) SET b.text = b.text + '!', r.w = -r.w",
    "MATCH (a:N)-[r:R]->(b) WHERE a.id % 3 > 0 DELETE r CREATE (a)-[:R {w: a.id}]->(b)",
    f"UNWIND range({NODES // 2}, {NODES * 3 // 2}) AS i MERGE (n:N {{id: i}}) SET n.text = {TEXT}",
    "MATCH (n:N) WHERE n.id % 4 = 1 DETACH DELETE n",
]


def tight(folder):
    return gravel.Database(folder, threads=2, memory_limit="64MB")


def data_files(folder):
    return sorted(path.name for path in folder.glob("data-*"))


@pytest.fixture(scope="module")
def expected():
    with gravel.Database(threads=2) as db, db.connect() as conn:
        return [(conn.execute(each).counters, list(conn.execute(TOTALS))) for each in STATEMENTS]


def test_spilling_changes_no_result(tmp_path, expected):
    with tight(tmp_path) as db, db.connect() as conn, db.connect() as other:
        conn.execute("BEGIN TRANSACTION")
        for statement, (counters, totals) in zip(STATEMENTS, expected, strict=True):
            assert conn.execute(statement).counters == counters
            assert list(conn.execute(TOTALS)) == totals
        assert data_files(tmp_path)
        assert list(other.execute("MATCH (n) RETURN count(*)")) == [[0]]
        conn.execute("COMMIT")
    with tight(tmp_path) as db, db.connect() as conn:
        assert list(conn.execute(TOTALS)) == expected[-1][1]
        conn.check()


@pytest.mark.parametrize("share", [1, 3, 50])
def test_many_nodes_are_detached_in_one_pass(tmp_path, share):
    count = 40_000
    pairs = [(i % count, i * i % count) for i in range(3 * count)] + [(1, i) for i in range(count)]
    kept = sorted([a, b, a + b] for a, b in pairs if a % share and b % share)
    listing = "MATCH (a)-[r:R]->(b) RETURN a.id, b.id, r.w ORDER BY a.id, b.id"
    with gravel.Database(tmp_path / "live") as db, db.connect() as conn:
        conn.execute(f"COPY N FROM (UNWIND range(0, {count - 1}) AS id RETURN id)")
        rows = "UNWIND $pairs AS p RETURN p[0], p[1], p[0] + p[1] AS w"
        conn.execute(f"COPY R FROM ({rows}) (from='N', to='N')", {"pairs": pairs})
        conn.execute("MATCH (n:N) WHERE n.id < 150 CREATE (:M)-[:S]->(n)")
        result = conn.execute(f"MATCH (n:N) WHERE n.id % {share} = 0 DETACH DELETE n")
        assert result.counters["relationships_deleted"] == len(pairs) - len(kept) + 150 // share
        assert list(conn.execute(listing)) == kept
        conn.check()
        shutil.copytree(tmp_path / "live", tmp_path / "crashed")
    with gravel.Database(tmp_path / "crashed") as db, db.connect() as conn:
        assert list(conn.execute(listing)) == kept


def test_a_failure_after_spilling_leaves_nothing(tmp_path):
    with tight(tmp_path) as db, db.connect() as conn:
        conn.execute("COPY N FROM (UNWIND [-1] AS id RETURN id)")
        before = data_files(tmp_path)
        with pytest.raises(gravel.Error, match="id = 0"):
            conn.execute(
                f"UNWIND range(0, {NODES}) AS i CREATE (:N {{id: i % {NODES}, t: {TEXT}}})"
            )
        assert data_files(tmp_path) == before
        assert list(conn.execute("MATCH (n) RETURN n.id")) == [[-1]]


def test_a_long_log_opens_in_little_memory(tmp_path):
    with gravel.Database(tmp_path / "live") as db, db.connect() as conn:
        for statement in STATEMENTS[:4]:
            for_log = statement.replace(TEXT, "toString(i)")
            conn.execute(for_log)
        totals = list(conn.execute(TOTALS))
        shutil.copytree(tmp_path / "live", tmp_path / "crashed")
    assert not data_files(tmp_path / "crashed")
    for _ in range(2):
        with gravel.Database(tmp_path / "crashed", memory_limit="64MB") as db, db.connect() as conn:
            assert list(conn.execute(TOTALS)) == totals
