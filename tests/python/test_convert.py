"""`gravel convert`, between archives and from tables."""

import itertools
import json
import os
import subprocess
import sys

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gravel

FORMATS = ["parquet", "graphar", "icebug", "graph-std"]
EDGES = "MATCH (a)-[r]->(b) RETURN labels(a)[0], a.id, type(r), properties(r), labels(b)[0], b.id"


@pytest.fixture
def convert(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    package = os.path.dirname(os.path.dirname(gravel.__file__))
    environment = dict(os.environ, TMPDIR=str(tmp_path / "temporary"))
    environment["PYTHONPATH"] = package
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        command = [sys.executable, "-m", "gravel", "convert", *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        assert os.listdir("temporary") == []
        return done.stderr

    return run


def ask(archive, query=EDGES):
    with gravel.Database() as db:
        conn = db.connect()
        conn.execute("IMPORT DATABASE $archive", {"archive": str(archive)})
        return sorted(conn.execute(query), key=repr)


def test_between_any_two_formats(convert):
    with gravel.Database("graph") as db:
        conn = db.connect()
        conn.execute("COPY P FROM (UNWIND ['b', 'a', 'c'] AS id RETURN id, id + '!' AS name)")
        conn.execute("MATCH (a:P), (b:P) WHERE a.id <= b.id CREATE (a)-[:k {w: a.id + b.id}]->(b)")
        expected = sorted(conn.execute(EDGES), key=repr)
        for name in FORMATS:
            convert("graph", name, "--to", name)
    for source, target in itertools.permutations(FORMATS, 2):
        convert(source, "out", "--to", target, "--overwrite", "--shard-size", "1MB")
        assert ask("out") == expected
    convert("graphar", "g.zip", "--to", "graphar", "--with", "file_type='orc'")
    convert("g.zip", "g.tar", "--to", "icebug")
    convert("g.tar", "last", "--to", "graph-std")
    assert ask("last") == expected
    assert "whole graph" in convert("last", "bad", "--to", "icebug", "--nodes", "n.csv", status=1)


def test_an_archive_of_the_corpus(convert, corpus):
    descriptor = corpus / "graphar/ldbc_sample_orc/ldbc_sample.graph.yml"
    convert(str(descriptor), "out", "--to", "parquet")
    convert(str(descriptor), "csr", "--to", "graph-std")
    query = "MATCH (a)-[r]->(b) RETURN a.id, properties(r), b.id"
    assert ask("out", query) == ask("csr", query) == ask(descriptor, query) != []


@pytest.mark.parametrize(
    ("name", "content", "options", "edges"),
    [
        ("e.txt", "# A graph\n# From\tTo\n30\t10\n10\t20\n", [], [(10, {}, 20), (30, {}, 10)]),
        ("e.edges", "30 10\n10 10\n10 10\n", [], [(10, {}, 10), (10, {}, 10), (30, {}, 10)]),
        ("e.csv", "w,dst,src\n0.5,a,b\n", [], [("b", {"w": 0.5}, "a")]),
        ("e.csv", "a,b\n1,x\n2,1\n", [], [("1", {}, "x"), ("2", {}, "1")]),
        ("e.csv", "a;b\n", ["--read-with", "header=false, delim=';'"], [("a", {}, "b")]),
    ],
)
def test_edge_lists(convert, tmp_path, name, content, options, edges):
    (tmp_path / name).write_text(content)
    convert(name, "out", "--to", "graph-std", *options)
    assert ask("out") == [["nodes", a, "edges", more, "nodes", b] for a, more, b in edges]
    keys = pq.read_table("out/node_mapping.parquet")["original_node_id"].to_pylist()
    assert keys == sorted({key for a, _, b in edges for key in (a, b)})


def test_sources_by_url(convert, tmp_path):
    (tmp_path / "e.csv").write_text("a;b\n")
    convert(
        f"file://{tmp_path}/e.csv",
        "one",
        "--to",
        "icebug",
        "--read-with",
        "header=false, delim=';'",
    )
    convert(f"file://{tmp_path}/one", "two", "--to", "graphar")
    assert ask("two") == [["nodes", "a", "edges", {}, "nodes", "b"]]


def test_nodes_beside_an_edge_list(convert, tmp_path):
    pq.write_table(pa.table({"id": [1, 2, 3], "name": ["a", "b", "alone"]}), "people.parquet")
    (tmp_path / "e.csv").write_text("source,target\n1,2\n")
    convert("e.csv", "out", "--to", "icebug", "--nodes", "people.parquet")
    assert ask("out", "MATCH (n) RETURN n.name") == [["a"], ["alone"], ["b"]]
    (tmp_path / "e.csv").write_text("source,target\n1,2\n1,77\n")
    assert "77" in convert("e.csv", "bad", "--to", "icebug", "--nodes", "people.parquet", status=1)
    assert not os.path.exists("bad")


def test_a_folder_of_tables(convert, tmp_path):
    (tmp_path / "in").mkdir()
    pq.write_table(pa.table({"id": [1, 2]}), "in/nodes_Person.parquet")
    (tmp_path / "in/nodes_l'eau.csv").write_text("id,size\nx,1\n")
    (tmp_path / "in/edges_drinks.csv").write_text("who,what,cups\n2,x,3\n")
    (tmp_path / "in/README").touch()
    assert "--ends drinks=" in convert("in", "out", "--to", "graphar", status=1)
    assert "README" in convert("in", "out", "--to", "graphar", "--ends", "drinks=Person,l'eau")
    assert ask("out") == [["Person", 2, "drinks", {"cups": 3}, "l'eau", "x"]]


def test_a_pair_of_vertex_and_edge_files(convert):
    os.mkdir("in")
    pq.write_table(pa.table({"id": [5, 6]}), "in/web-v.parquet")
    pq.write_table(pa.table({"source": [6], "target": [5]}), "in/web-e.parquet")
    convert("in", "out", "--to", "icebug")
    assert ask("out") == [["web", 6, "web_rel", {}, "web", 5]]


SQL = """
CREATE TABLE person(name TEXT, id INTEGER PRIMARY KEY);
CREATE TABLE city(id TEXT PRIMARY KEY);
CREATE TABLE lives(big HUGEINT, who INTEGER REFERENCES person(id), place TEXT REFERENCES city(id));
INSERT INTO person VALUES ('Ann', 7);
INSERT INTO city VALUES ('Oslo');
INSERT INTO lives VALUES (123456789012345678901234567891, 7, 'Oslo');
"""


@pytest.mark.parametrize("source", ["data.duckdb", "dump.sql", "exported"])
def test_duckdb_files_and_dumps(convert, tmp_path, source):
    (tmp_path / "dump.sql").write_text(SQL)
    with duckdb.connect("data.duckdb") as connection:
        connection.execute(SQL + "EXPORT DATABASE 'exported'")
    convert("--to", "parquet", source, "out")
    big = {"big": 123456789012345678901234567891}
    assert ask("out") == [["person", 7, "lives", big, "city", "Oslo"]]


def test_duckdb_tables_are_known_by_name(convert, tmp_path):
    (tmp_path / "dump.sql").write_text(
        """CREATE TABLE nodes AS SELECT range AS id FROM range(3);
           CREATE TABLE edges_likes AS SELECT 'x' AS why, 2 AS source, 0 AS target;"""
    )
    convert("dump.sql", "out", "--to", "graph-std")
    assert ask("out") == [["nodes", 2, "likes", {"why": "x"}, "nodes", 0]]


def test_a_dump_cannot_reach_other_files(convert, tmp_path):
    (tmp_path / "dump.sql").write_text(f"COPY (SELECT 1) TO '{tmp_path}/written.csv';")
    assert "dump.sql" in convert("dump.sql", "out", "--to", "parquet", status=1)
    assert not os.path.exists("written.csv")


def test_indexes_survive_a_change_of_shards(convert, conn, tmp_path):
    conn.execute("CREATE INDEX by_x FOR (n:A) ON (n.x)")
    conn.execute("EXPORT DATABASE 'in'")
    convert("in", "out", "--to", "parquet", "--shard-size", "1GB")
    assert json.loads((tmp_path / "out/gravel.json").read_text())["indexes"][0]["name"] == "by_x"


def test_wrong_usage_and_failures(convert, tmp_path):
    assert "Usage" in convert("a", "b", status=2)
    assert "graph-std" in convert("a", "b", "--to", "gml", status=2)
    assert "1GB" in convert("a", "b", "--to", "icebug", "--shard-size", "big", status=2)
    assert "missing.csv" in convert("missing.csv", "out", "--to", "icebug", status=1)
    (tmp_path / "e.csv").write_text("a\n1\n")
    assert "two columns" in convert("e.csv", "out", "--to", "icebug", status=1)
    assert "--overwrite" in convert("e.csv", ".", "--to", "icebug", status=1)
