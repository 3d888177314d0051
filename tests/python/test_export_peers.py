"""Other programs read what EXPORT DATABASE writes: Apache GraphAr, Ladybug, DuckDB and pyarrow."""

import datetime
import json
import os
import pathlib
import random
import struct
import subprocess
import uuid

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

HERE = pathlib.Path(__file__).parent
ORDERINGS = ["ordered_by_source", "ordered_by_dest", "unordered_by_source", "unordered_by_dest"]
# Three chunks of vertices: the middle one has no edges, and the last is partly filled.
PAIRS = [(0, 1), (0, 2), (0, 2), (0, 9), (1, 1), (1, 0), (2, 8), (3, 0), (3, 1), (3, 9), (8, 9)]
PAIRS += [(9, 0), (9, 3)]
NAMES = ["plain", "a,b", 'say "hi"', "l'eau", "é😀", "123", "true", " x ", "a\\b", "last"]


@pytest.fixture
def people(conn):
    """Ten people numbered 0 to 9, once those with odd ids are gone, and two towns."""
    for statement in (
        "CREATE NODE TABLE Person(name STRING, id INT64 PRIMARY KEY, score DOUBLE)",
        "CREATE NODE TABLE Town(code STRING PRIMARY KEY)",
        "CREATE REL TABLE knows(FROM Person TO Person, w INT64, note STRING)",
        "CREATE REL TABLE lives(FROM Person TO Town, MANY_TO_ONE)",
        "UNWIND range(0, 19) AS i CREATE (:Person {id: i, name: $names[i / 2], score: i / 4.0})",
        "MATCH (p:Person) WHERE p.id % 2 = 1 DELETE p",
        "CREATE (:Town {code: 'A'}), (:Town {code: 'B'})",
        "MATCH (p:Person {id: 18}), (t:Town {code: 'B'}) CREATE (p)-[:lives]->(t)",
        """UNWIND $pairs AS e MATCH (a:Person {id: 2 * e[0]}), (b:Person {id: 2 * e[1]})
           CREATE (a)-[:knows {w: 100 * e[0] + e[1], note: $names[e[1]]}]->(b)""",
    ):
        conn.execute(statement, {"names": NAMES, "pairs": [list(pair) for pair in PAIRS]})
    return conn


@pytest.fixture(scope="module")
def read_graphar():
    python = pathlib.Path(os.environ.get("GRAVEL_GRAPHAR", HERE.parents[1] / ".venv/graphar"))
    python /= "bin/python"
    if not python.exists():
        pytest.skip("no environment has Apache's graphar package; make test sets one up")
    command = [python, "-I", HERE / "graphar_reader.py"]
    return lambda folder: json.loads(
        subprocess.check_output([*command, folder / "graph.graph.yml"], timeout=60)
    )


def column(path, name):
    return pq.read_table(path)[name].to_pylist()


@pytest.mark.parametrize("file_type", ["parquet", "csv", "json", "orc"])
def test_apache_graphar_reads_every_ordering(people, read_graphar, tmp_path, file_type):
    people.execute("MATCH (p:Person) WHERE p.id < 4 SET p:Early")
    people.execute(
        f"""EXPORT DATABASE '{tmp_path}' (format='graphar', file_type='{file_type}',
            orderings={ORDERINGS}, vertex_chunk_size=4, edge_chunk_size=7,
            property_groups=['Person(score)', 'knows(note)'])"""
    )
    found = read_graphar(tmp_path)
    assert found["valid"] or file_type == "json"  # Its validator rejects what its reader takes.
    assert found["labels"] == ["Early"]
    assert found["Person"] == [{"id": 2 * i, "name": name} for i, name in enumerate(NAMES)]
    assert found["Town"] == [{"code": "A"}, {"code": "B"}]
    edges = [[a, b, {"w": 100 * a + b, "note": NAMES[b]}] for a, b in PAIRS]
    for ordering in ORDERINGS:
        step = 1 if ordering.endswith("source") else -1
        expected = sorted(edges, key=lambda edge, step=step: edge[:2][::step])
        assert found[f"Person knows Person {ordering}"] == expected
        assert found[f"Person lives Town {ordering}"] == [[9, 1, {}]]
    flags = tmp_path / "vertex/Person/labels/chunk0"
    assert column(flags, "Early") == [True, True, False, False]


def test_apache_graphar_reads_timestamps_and_odd_names(conn, read_graphar, tmp_path):
    conn.execute(
        """CREATE (:`no` {`the time`: localdatetime('1970-01-01T00:00:01.5'), l: [1], d: date()})
           -[:`a-b/c` {labels: 7}]->(:Bare)"""
    )
    conn.execute(f"EXPORT DATABASE '{tmp_path}' (format='graphar')")
    found = read_graphar(tmp_path)
    assert found["valid"]
    assert (found["no"], found["Bare"]) == ([{"the time": 1500}], [{}])
    assert found["no a-b/c Bare ordered_by_source"] == [[0, 0, {"labels": 7}]]


def test_apache_graphar_reads_chunks_sized_by_bytes(conn, read_graphar, tmp_path):
    conn.execute("COPY n FROM (UNWIND range(0, 2999) AS id RETURN id)")
    conn.execute(
        """COPY e FROM (UNWIND range(0, 2999) AS i RETURN i AS s, i * i % 3000 AS t,
           toInteger(rand() * 1e15) AS w) (from='n', to='n')"""
    )
    conn.execute(f"EXPORT DATABASE '{tmp_path}' (format='graphar', shard_size='4KB')")
    edges = conn.execute("MATCH (a)-[e]->(b) RETURN a.id, b.id, {w: e.w} ORDER BY a.id")
    assert read_graphar(tmp_path)["n e n ordered_by_source"] == list(edges)
    sizes = [path.stat().st_size for path in tmp_path.glob("edge/*/*/w/part0/*")]
    assert len(sizes) > 4
    assert 2500 < max(sizes) <= 4096


def test_graphar_offsets_and_counts(people, tmp_path):
    people.execute(f"EXPORT DATABASE '{tmp_path}' (format='graphar', vertex_chunk_size=4)")
    folder = tmp_path / "edge/Person_knows_Person/ordered_by_source"
    offsets = [column(folder / f"offset/chunk{i}", "_graphArOffset") for i in range(3)]
    assert offsets == [[0, 4, 6, 7, 10], [0, 0, 0, 0, 0], [0, 1, 3]]
    counts = [struct.unpack("<q", (folder / f"edge_count{i}").read_bytes()) for i in range(3)]
    assert counts == [(10,), (0,), (3,)]
    assert sorted(os.listdir(folder / "adj_list")) == ["part0", "part2"]


def mount_in_ladybug(folder):
    ladybug = pytest.importorskip("ladybug")
    peer = ladybug.Connection(ladybug.Database(buffer_pool_size=1 << 27, max_db_size=1 << 30))
    for statement in (folder / "schema.cypher").read_text().splitlines():
        peer.execute(statement)
    return peer


def test_ladybug_mounts_icebug(people, tmp_path):
    people.execute(f"EXPORT DATABASE '{tmp_path}' (format='icebug')")
    peer = mount_in_ladybug(tmp_path)
    for query in (
        "MATCH (p:Person) RETURN p.id, p.name, p.score",
        "MATCH (a:Person)-[k:knows]->(b:Person) RETURN a.id, b.id, k.w, k.note",
        "MATCH (a:Person)-[:knows]->(:Person)-[:lives]->(t:Town) RETURN a.name, t.code",
    ):
        assert sorted(peer.execute(query).get_all()) == sorted(people.execute(query)) != []
    metadata = pq.read_metadata(tmp_path / "indices_knows.parquet").metadata
    assert metadata == {b"icebug_disk_version": b"v1"}


MOMENT = datetime.datetime(2024, 2, 29, 1, 2, 3, 4000)
ICEBUG_VALUES = {
    "BOOLEAN": True,
    "INT8": -8,
    "UINT16": 65535,
    "UINT64": 2**63 - 1,
    "FLOAT": 1.5,
    "FLOAT16": 0.25,
    "BLOB": b"\x00\xff",
    "BLOB(2)": b"ab",
    "UUID": uuid.UUID(int=77),
    "DATE": MOMENT.date(),
    "TIMESTAMP": MOMENT,
    "TIMESTAMP_NS": MOMENT,
    "LOCAL DATETIME": MOMENT,
    "TIMESTAMP_TZ": MOMENT.replace(tzinfo=datetime.timezone.utc),
    "STRING[]": ["a", None],
    "INT64[2]": [1, 2],
    "STRUCT(a INT64, b STRING)": {"a": 1, "b": "x"},
}


@pytest.mark.parametrize("declared", ICEBUG_VALUES)
def test_ladybug_reads_each_type(conn, tmp_path, declared):
    value = ICEBUG_VALUES[declared]
    conn.execute(f"CREATE NODE TABLE t(id INT64 PRIMARY KEY, v {declared})")
    conn.execute("CREATE (:t {id: 1, v: $v}), (:t {id: 2})", {"v": value})
    conn.execute(f"EXPORT DATABASE '{tmp_path}' (format='icebug')")
    rows = mount_in_ladybug(tmp_path).execute("MATCH (n:t) RETURN n.v ORDER BY n.id").get_all()
    assert rows == [[value], [None]]


def load_random_edges(conn, nodes, edges):
    draw = random.Random(1)
    sources = [0 if i % 3 == 0 else draw.randrange(nodes) for i in range(edges)]
    table = pa.table(
        {
            "s": [f"n{number}" for number in sources],
            "t": [f"n{draw.randrange(nodes)}" for _ in sources],
            "w": [draw.random() for _ in sources],
        }
    )
    conn.execute(f"COPY n FROM (UNWIND range(0, {nodes - 1}) AS i RETURN 'n' + toString(i) AS id)")
    conn.execute("COPY e FROM $rows (from='n', to='n')", {"rows": table})
    return sorted(zip(*table.to_pydict().values(), strict=True))


@pytest.mark.parametrize("shard_size", [20_000, 400_000])
def test_plain_sql_stitches_shards(conn, tmp_path, monkeypatch, shard_size):
    expected = load_random_edges(conn, 20_000, 120_000)
    conn.execute(f"EXPORT DATABASE '{tmp_path}' (format='graph-std', shard_size={shard_size})")
    monkeypatch.chdir(tmp_path)
    found = duckdb.connect().sql(
        """
        WITH edges AS (
            SELECT first_edge + s.file_row_number AS position, target, w
            FROM read_parquet('indices_part_*.parquet', filename = true, file_row_number = true) s
            JOIN 'metadata.parquet' ON file = s.filename),
        starts AS (
            SELECT ptr, max(file_row_number) AS source
            FROM read_parquet('indptr.parquet', file_row_number = true) GROUP BY ptr)
        SELECT a.original_node_id, b.original_node_id, w
        FROM edges ASOF JOIN starts ON position >= ptr
        JOIN 'node_mapping.parquet' a ON a.csr_index = source
        JOIN 'node_mapping.parquet' b ON b.csr_index = target"""
    )
    assert sorted(found.fetchall()) == expected
    shards = pq.read_table("metadata.parquet").to_pylist()
    assert [row["file"] for row in shards] == [
        f"indices_part_{i}.parquet" for i in range(len(shards))
    ]
    assert {(row["n_nodes"], row["n_edges"]) for row in shards} == {(20_000, 120_000)}
    assert all(row["edge_count"] == pq.read_metadata(row["file"]).num_rows for row in shards)
    sizes = [os.path.getsize(row["file"]) for row in shards]
    assert len(sizes) > 2
    assert 0.7 * shard_size < min(sizes[:-1]) <= max(sizes) <= shard_size


def test_graph_std_has_the_documented_files(conn, tmp_path):
    conn.execute("COPY n FROM (UNWIND [30, 10, 20] AS id RETURN id)")
    conn.execute(
        """COPY e FROM (UNWIND [[30, 20], [30, 10], [20, 30], [20, 20], [20, 10]] AS p
           RETURN p[0] AS s, p[1] AS t) (from='n', to='n')"""
    )
    conn.execute(f"EXPORT DATABASE '{tmp_path}' (format='graph-std')")
    files = {path.stem: pq.read_table(path).to_pydict() for path in tmp_path.glob("*.parquet")}
    assert files == {
        "metadata": {"n_nodes": [3], "n_edges": [5], "directed": [True]},
        "indptr": {"ptr": [0, 2, 2, 5]},
        "indices": {"target": [1, 2, 0, 1, 2]},
        "node_mapping": {"csr_index": [0, 1, 2], "original_node_id": [30, 10, 20]},
        "nodes": {"id": [30, 10, 20]},
    }
