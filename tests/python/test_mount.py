"""Mounted archives in the catalog: beside native tables, read-only, kept, and watched."""

import concurrent.futures
import shutil
import time

import pytest
from archives import ALL_EDGES, graph_of, random_graph, rewrite, setting, write_icebug

import gravel

GRAPH = graph_of(4, [(0, 1), (0, 2), (2, 3)])


@pytest.fixture
def archive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_icebug(tmp_path / "archive", GRAPH)


def failure(conn, statement):
    with pytest.raises(gravel.Error) as raised:
        conn.execute(statement)
    return raised.value


def let_the_next_look_come():
    time.sleep(0.001)


def test_mounted_and_native_tables_join(conn, archive):
    conn.execute("CREATE (:Note {about: 17, text: 'hi'})")
    conn.execute("MOUNT 'archive'")
    query = "MATCH (t:Note), (:N {id: t.about})-[:E]-(b) RETURN t.text, b.id ORDER BY b.id"
    assert list(conn.execute(query)) == [["hi", 3], ["hi", 24]]
    conn.execute("MATCH (n:N) CREATE (:Copy {id: n.id})")
    assert list(conn.execute("MATCH (n) RETURN count(*)")) == [[9]]
    path = "MATCH p = shortestPath((:N {id: 10})-[*]-(:N {id: 24})) RETURN length(p)"
    assert list(conn.execute(path)) == [[3]]
    mounts = [[str(archive), "N", "NODE"], [str(archive), "E", "REL"]]
    assert list(conn.execute("CALL show_mounts()")) == mounts


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE (:N {id: 1})",
        "MERGE (:N {id: 1})",
        "MATCH (n:N) SET n.name = 'x'",
        "MATCH (n:N) SET n:Other",
        "MATCH (n:N) DETACH DELETE n",
        "MATCH ()-[e:E]->() SET e.w = 1",
        "MATCH ()-[e:E]->() DELETE e",
        "MATCH (n:N) CREATE (n)-[:E]->(n)",
        "MATCH (n:N) CREATE (:Own)-[:ABOUT]->(n)",
        "COPY N FROM (RETURN 1 AS id)",
        "COPY E FROM (RETURN 3 AS a, 3 AS b)",
        "COPY F FROM (RETURN 3 AS a, 3 AS b) (from='N', to='N')",
        "CREATE REL TABLE F(FROM N TO N)",
        "CREATE INDEX FOR (n:N) ON (n.name)",
        "ALTER TABLE N ADD age INT64",
        "ALTER TABLE E RENAME TO F",
        "DROP TABLE E",
    ],
)
def test_mounted_tables_are_read_only(conn, archive, statement):
    conn.execute("MOUNT 'archive'")
    error = failure(conn, statement)
    assert error.detail == "MountedTable"
    assert str(archive) in str(error)
    assert sorted(conn.execute(ALL_EDGES)) == GRAPH.rows()


def test_unmount(conn, archive):
    conn.execute("MOUNT 'archive/'")
    assert len(conn.execute(ALL_EDGES)) == 3
    shutil.rmtree(archive)
    conn.execute(f"UNMOUNT '{archive}'")
    assert len(conn.execute(ALL_EDGES)) == 0
    assert failure(conn, "UNMOUNT 'archive'").detail == "NotMounted"
    conn.execute("CREATE (:N)")


@pytest.mark.parametrize("statement", ["MOUNT", "IMPORT DATABASE"])
def test_names_must_be_free(conn, archive, statement):
    conn.execute("CREATE ()-[:E]->()")
    assert failure(conn, f"{statement} 'archive'").detail == "TableExists"
    assert list(conn.execute("MATCH (n:N) RETURN n")) == []


def test_wrong_locations_and_options(conn, archive):
    assert failure(conn, "MOUNT 'missing'").detail == "FileNotFound"
    assert failure(conn, "MOUNT '.'").detail == "NotAnArchive"
    assert "analyze" in str(failure(conn, "MOUNT 'archive' (analyse=true)"))


def test_a_mount_is_part_of_its_transaction(db, conn, archive):
    conn.execute("BEGIN TRANSACTION")
    conn.execute("MOUNT 'archive'")
    assert len(conn.execute(ALL_EDGES)) == 3
    conn.execute("ROLLBACK")
    assert len(conn.execute(ALL_EDGES)) == 0
    conn.execute("MOUNT 'archive'")
    reader = db.connect()
    reader.execute("BEGIN TRANSACTION READ ONLY")
    conn.execute("UNMOUNT 'archive'")
    assert len(reader.execute(ALL_EDGES)) == 3


def test_a_mount_is_kept_and_opened_only_when_read(archive, monkeypatch):
    with gravel.Database("db") as db, db.connect() as conn:
        conn.execute("MOUNT 'archive'")
        conn.execute("CREATE (:Own)")
        conn.execute("BACKUP TO 'copy'")
    monkeypatch.chdir(archive)
    for name, mode in [("db", "w"), ("db", "r"), ("copy", "r")]:
        with gravel.Database(archive.parent / name, mode=mode) as db, db.connect() as conn:
            assert sorted(conn.execute(ALL_EDGES)) == GRAPH.rows()
            conn.execute("MOUNT '.'")
            conn.check()
    shutil.rmtree(archive)
    with gravel.Database(archive.parent / "db") as db, db.connect() as conn:
        assert len(conn.execute("MATCH (n:Own) RETURN n")) == 1
        assert "UNMOUNT it" in str(failure(conn, ALL_EDGES))


def test_an_archive_opens_as_a_read_only_database(archive):
    before = sorted(archive.iterdir())
    with gravel.Database("archive/schema.cypher", mode="r") as db, db.connect() as conn:
        assert sorted(conn.execute(ALL_EDGES)) == GRAPH.rows()
        assert failure(conn, "CREATE (:Own)").detail == "ReadOnly"
    with pytest.raises(gravel.Error, match="can only be opened read-only"):
        gravel.Database("archive")
    assert sorted(archive.iterdir()) == before


def test_changed_values_are_followed(conn, archive):
    conn.execute("MOUNT 'archive'")
    assert sorted(conn.execute(ALL_EDGES)) == GRAPH.rows()
    rewrite(archive / "indices_E.parquet", "w", setting(0, 99))
    let_the_next_look_come()
    assert min(conn.execute(ALL_EDGES)) == [3, 10, 99]


@pytest.mark.parametrize(
    "query", [ALL_EDGES, "MATCH (n:N) RETURN count(*)", "MATCH ()-[:E]->() RETURN count(*)"]
)
def test_a_changed_shape_asks_for_a_new_mount(archive, query):
    with gravel.Database(archive, mode="r") as db, db.connect() as conn:
        before = list(conn.execute(query))
        write_icebug(archive, graph_of(5, [(4, 0)]))
        let_the_next_look_come()
        assert failure(conn, query).detail == "ArchiveChanged"
        conn.execute("MOUNT 'archive'")
        assert list(conn.execute(query)) != before
        assert list(conn.execute(ALL_EDGES)) == [[31, 3, 0]]


def test_a_transaction_never_mixes_two_versions(conn, archive):
    conn.execute("MOUNT 'archive'")
    conn.execute("BEGIN TRANSACTION READ ONLY")
    conn.execute("MATCH (n:N) RETURN n.id")
    rewrite(archive / "indices_E.parquet", "w", setting(0, 99))
    assert failure(conn, ALL_EDGES).detail == "ArchiveChanged"


def test_analysis_changes_no_answer(conn, archive):
    query = "MATCH (a)--(b)--(c) RETURN count(*)"
    for options in ["", "(analyze=true)"]:
        conn.execute(f"MOUNT 'archive' {options}")
        for _ in range(3):
            assert list(conn.execute(query)) == [[4]]


def test_what_was_learnt_goes_with_its_version(conn, archive):
    query = "MATCH (a)-[:E]-(b) RETURN count(a.id + b.id)"
    conn.execute("MOUNT 'archive'")
    for _ in range(2):
        assert list(conn.execute(query)) == [[6]]
    write_icebug(archive, graph_of(4, [(0, 1), (0, 1), (2, 2)]))
    let_the_next_look_come()
    assert list(conn.execute(query)) == [[5]]


def test_threads_share_a_cold_archive(tmp_path):
    graph = random_graph(40_000, 50_000)
    write_icebug(tmp_path, graph, row_group_size=5000)
    target = graph.rows()[7][1]
    query = ALL_EDGES.replace("RETURN", f"WHERE b.id = {target} RETURN")
    with (
        gravel.Database(tmp_path, mode="r", threads=3) as db,
        concurrent.futures.ThreadPoolExecutor(4) as pool,
    ):
        answers = list(pool.map(lambda q: sorted(db.connect().execute(q)), [ALL_EDGES, query] * 2))
    assert answers == [graph.rows(), [row for row in graph.rows() if row[1] == target]] * 2


def test_an_import_counts_and_is_writable(conn, archive):
    counters = conn.execute("IMPORT DATABASE 'archive'").counters
    assert (counters["nodes_created"], counters["relationships_created"]) == (4, 3)
    assert counters["properties_set"] == 11
    shutil.rmtree(archive)
    conn.execute("MATCH (n:N {id: 3}) DETACH DELETE n")
    assert list(conn.execute(ALL_EDGES)) == [[17, 24, 2]]
    assert failure(conn, "CREATE (:N {id: 10})").kind == "ConstraintValidationFailed"
