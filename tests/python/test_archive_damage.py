"""A damaged archive is refused by name: it gives no wrong answer, and nothing outside is read."""

import contextlib
import json
import random
import shutil
import tarfile

import pyarrow.parquet as pq
import pytest
from archives import (
    ALL_EDGES,
    ORDERINGS,
    graph_of,
    random_graph,
    rewrite,
    setting,
    write_count,
    write_graphar,
    write_icebug,
)

import gravel

GRAPH = graph_of(6, [(0, 1), (0, 5), (1, 2), (3, 3), (3, 0), (4, 2), (5, 0)])
FORWARD = "N_E_N/ordered_by_source"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def swap(first, second):
    contents = first.read_bytes(), second.read_bytes()
    first.write_bytes(contents[1])
    second.write_bytes(contents[0])


def changing(path, column, index, value):
    return lambda root: rewrite(root / path, column, setting(index, value))


def editing(path, old, new):
    return lambda root: edit(root / path, old, new)


def counting(path, count):
    return lambda root: write_count(root / path, count)


def removing(path):
    return lambda root: (root / path).unlink()


def writing(path, content):
    return lambda root: (root / path).write_bytes(content)


ICEBUG_DAMAGE = {
    "is not the number of a node": changing("indices_E.parquet", "target", 2, 6),
    "row 3: `target` is not": changing("indices_E.parquet", "target", 2, -1),
    "row 1: `target` is not": changing("indices_E.parquet", "target", 0, None),
    "is below the one before it": changing("indptr_E.parquet", "ptr", 2, 1),
    "does not start at 0": changing("indptr_E.parquet", "ptr", 0, 1),
    "does not end at the number of edges": changing("indptr_E.parquet", "ptr", -1, 6),
    "is not a position among the edges": changing("indptr_E.parquet", "ptr", 3, 2**40),
    "needs one more than the 5 nodes": lambda root: pq.write_table(
        GRAPH.nodes.slice(1), root / "nodes_N.parquet"
    ),
    "lacks its file 'indices_E.parquet'": removing("indices_E.parquet"),
    "lacks the column `age`": editing("schema.cypher", "name STRING", "age INT64"),
    "does not define both": editing("schema.cypher", "FROM N", "FROM M"),
    "statement 2": editing("schema.cypher", "w INT64", "w"),
    "does not end as a Parquet file": writing("nodes_N.parquet", b"PAR1" + bytes(20)),
    "is not v1": lambda root: pq.write_table(
        GRAPH.nodes.replace_schema_metadata({"icebug_disk_version": "v99"}),
        root / "nodes_N.parquet",
    ),
    "it is not JSON": writing("gravel_statistics.json", b"{"),
}
GRAPHAR_DAMAGE = {
    "does not agree with the offsets": changing(f"{FORWARD}/offset/chunk0", "_graphArOffset", 1, 1),
    "is not a node of this part": changing(
        f"{FORWARD}/adj_list/part1/chunk0", "_graphArSrcIndex", 0, 0
    ),
    "is not a position among": counting(f"{FORWARD}/edge_count1", 1),
    "the vertices' own count is 5": counting("N/vertex_count", 5),
    "not a count of 8 bytes": counting("N/vertex_count", -1),
    "vertex_count: it is not a count": writing("N/vertex_count", b"6"),
    "more than 4194304 files": counting("N/vertex_count", 2**62),
    "lacks its file 'N_E_N/ordered_by_source/w/part0/chunk1'": removing(
        f"{FORWARD}/w/part0/chunk1"
    ),
    "lacks its file 'N/vertex_count'": removing("N/vertex_count"),
    "has 2 rows instead of 4": lambda root: swap(root / "N/id/chunk0", root / "N/id/chunk1"),
    "does not start at 4": lambda root: rewrite(
        root / "N/id/chunk1", "_graphArVertexIndex", lambda _: [0, 1]
    ),
    "must be a whole number above 0": editing("N.vertex.yml", '"chunk_size": 4', '"chunk_size": 0'),
    "not one of GraphAr's data types": editing("N.vertex.yml", "int64", "point"),
    "has `id` twice": editing("N.vertex.yml", '"name": "name"', '"name": "id"'),
    "not among the graph's vertices": editing("E.edge.yml", '"src_type": "N"', '"src_type": "M"'),
    "is not a version that Gravel reads": writing("g.graph.yml", b"version: gar/v2"),
    "is not YAML": writing("g.graph.yml", b"vertices: [a"),
    "nested too deeply": writing("g.graph.yml", b"[" * 100_000),
}
DAMAGE = [(write_icebug, *item) for item in ICEBUG_DAMAGE.items()]
DAMAGE += [(write_graphar, *item) for item in GRAPHAR_DAMAGE.items()]


def read(root, statement="MOUNT", query=ALL_EDGES):
    with gravel.Database(None) as db, db.connect() as conn:
        conn.execute(f"{statement} $root", {"root": str(root)})
        return sorted(conn.execute(query))


def check(root):
    with gravel.Database(root, mode="r") as db, db.connect() as conn:
        conn.check()


@pytest.mark.parametrize(("write", "message", "damage"), DAMAGE, ids=[d[1] for d in DAMAGE])
def test_damage_is_named(tmp_path, write, message, damage):
    damage(write(tmp_path, GRAPH))
    for use in [read, check, lambda root: read(root, "IMPORT DATABASE")]:
        with pytest.raises(gravel.Error) as raised:
            use(tmp_path)
        assert message in str(raised.value)


def test_a_failed_import_leaves_nothing(conn, tmp_path):
    changing("indices_E.parquet", "target", 2, 6)(write_icebug(tmp_path, GRAPH))
    with pytest.raises(gravel.Error):
        conn.execute("IMPORT DATABASE $root", {"root": str(tmp_path)})
    assert list(conn.execute("CALL show_tables()")) == []


@pytest.mark.parametrize(("key", "message"), [(3, "the key"), (None, "has no value")])
def test_keys_are_checked(tmp_path, key, message):
    changing("nodes_N.parquet", "id", 4, key)(write_icebug(tmp_path, GRAPH))
    for use in [check, lambda root: read(root, "IMPORT DATABASE")]:
        with pytest.raises(gravel.Error, match=message):
            use(tmp_path)


@pytest.mark.parametrize(("column", "path"), [("_graphArSrcIndex", "adj_list"), ("w", "w")])
def test_orderings_are_compared(tmp_path, column, path):
    write_graphar(tmp_path, GRAPH, ORDERINGS[:2])
    changing(f"N_E_N/ordered_by_dest/{path}/part0/chunk0", column, 0, 2)(tmp_path)
    with pytest.raises(gravel.Error, match="do not hold the same edges"):
        check(tmp_path)


def test_an_offset_at_the_edge_of_a_group_cannot_hide_an_edge(tmp_path):
    graph = graph_of(20_000, [(16_384, 1), (16_384, 2)], key=lambda number: number)
    write_graphar(tmp_path, graph, chunks=(20_000, 10))
    changing(f"{FORWARD}/offset/chunk0", "_graphArOffset", 16_384, 1)(tmp_path)
    with pytest.raises(gravel.Error, match="does not agree with the offsets"):
        read(tmp_path, query="MATCH (:N {id: 16384})-->(b) RETURN b.id")


def test_shards_must_join_up(tmp_path):
    write_icebug(tmp_path, GRAPH, shard_rows=3)
    changing("metadata.parquet", "first_edge", 1, 2)(tmp_path)
    with pytest.raises(gravel.Error, match="starts at edge 2, and the shards before it end at 3"):
        read(tmp_path)


def test_false_claims_are_found_out(tmp_path):
    write_icebug(tmp_path, GRAPH)
    claim = {"name": "E", "from": "N", "to": "N", "count": 7, "loops": False}
    (tmp_path / "gravel_statistics.json").write_text(json.dumps({"relationships": [claim]}))
    with pytest.raises(gravel.Error, match="an edge from a node to itself"):
        read(tmp_path)
    (tmp_path / "gravel_statistics.json").unlink()
    edit(tmp_path / "schema.cypher", "w INT64", "w INT64, MANY_ONE")
    with pytest.raises(gravel.Error, match="too many edges"):
        read(tmp_path)
    with pytest.raises(gravel.Error):
        read(tmp_path, "IMPORT DATABASE")


@pytest.mark.parametrize("prefix", ["../other/N", "a/../../other/N", "ABSOLUTE", "link"])
def test_paths_stay_inside(tmp_path, prefix):
    root = write_graphar(tmp_path / "graph", GRAPH)
    shutil.copytree(root, tmp_path / "other")
    (root / "link").symlink_to(tmp_path / "other/N")
    prefix = prefix.replace("ABSOLUTE", str(tmp_path / "other/N"))
    edit(root / "N.vertex.yml", '"type"', f'"prefix": "{prefix}", "type"')
    with pytest.raises(gravel.Error) as raised:
        read(root)
    assert raised.value.detail == "PathOutsideArchive"


def test_the_schema_is_never_run(conn, tmp_path):
    write_icebug(tmp_path, GRAPH)
    with (tmp_path / "schema.cypher").open("a") as schema:
        schema.write(f"COPY (RETURN 1) TO '{tmp_path}/made.csv';\nCREATE (:Made)")
    result = conn.execute("IMPORT DATABASE $root", {"root": str(tmp_path)})
    assert result.warnings == [
        "2 of the statements in schema.cypher define no table, and were not run"
    ]
    assert not (tmp_path / "made.csv").exists()
    assert list(conn.execute("CALL db.labels()")) == [["N"]]


def test_a_tar_that_is_cut_short_or_compressed(tmp_path):
    write_icebug(tmp_path / "graph", GRAPH)
    with tarfile.open(tmp_path / "g.tar", "w") as tar:
        tar.add(tmp_path / "graph", arcname=".")
    (tmp_path / "g.tar").write_bytes((tmp_path / "g.tar").read_bytes()[:3000])
    with pytest.raises(gravel.Error, match="cut short"):
        read(tmp_path / "g.tar")
    with tarfile.open(tmp_path / "g.tar.gz", "w:gz") as tar:
        tar.add(tmp_path / "graph", arcname=".")
    with pytest.raises(gravel.Error, match="compressed one cannot be mounted"):
        read(tmp_path / "g.tar.gz")


@pytest.mark.parametrize("file_type", ["parquet", "csv"])
def test_random_damage_never_crashes(tmp_path, file_type):
    write_graphar(tmp_path, random_graph(9, 12), ORDERINGS[1:3], (5, 50), file_type)
    files = sorted(path for path in tmp_path.rglob("*") if path.is_file())
    draw = random.Random(5)
    for _ in range(60):
        path = draw.choice(files)
        sound = path.read_bytes()
        damaged = bytearray(sound)
        damaged[draw.randrange(len(sound))] = draw.randrange(256)
        path.write_bytes(damaged[: draw.choice([len(sound), draw.randrange(len(sound))])])
        for use in [read, check]:
            with contextlib.suppress(gravel.Error):
                use(tmp_path)
        path.write_bytes(sound)
