"""Every layout of both formats gives the graph that was written, mounted and imported."""

import collections
import datetime

import pyarrow as pa
import pytest
from archives import (
    ALL_EDGES,
    ORDERINGS,
    Graph,
    graph_of,
    random_graph,
    write_chunk,
    write_graphar,
    write_icebug,
)

import gravel

FILE_TYPES = ["parquet", "csv", "json", "orc"]


@pytest.fixture(params=["MOUNT", "IMPORT DATABASE"])
def load(request, conn):
    return lambda path: conn.execute(f"{request.param} $path", {"path": str(path)})


@pytest.fixture(scope="module")
def large():
    """Spans several groups of nodes, with keys in no order."""
    return random_graph(70_000, 60_000, key=lambda number: number * 48_271 % 1_000_003)


def assert_holds(conn, graph):
    rows = graph.rows()
    for key in [rows[0][0], rows[len(rows) // 2][1], rows[-1][0], -1] if rows else []:
        for end, variable in enumerate("ab"):
            query = ALL_EDGES.replace("RETURN", f"WHERE {variable}.id = $key RETURN")
            assert sorted(conn.execute(query, {"key": key})) == [r for r in rows if r[end] == key]
    assert sorted(conn.execute(ALL_EDGES)) == rows
    degrees = collections.Counter(source for source, _, _ in rows)
    two_hops = sum(degrees[target] - (source == target) for source, target, _ in rows)
    assert list(conn.execute("MATCH ()-->()-->() RETURN count(*)")) == [[two_hops]]
    nodes = conn.execute("MATCH (n:N) RETURN n.id, n.name")
    assert sorted(nodes) == sorted([row["id"], row["name"]] for row in graph.nodes.to_pylist())
    conn.check()


@pytest.mark.parametrize("file_type", FILE_TYPES)
@pytest.mark.parametrize("orderings", [[name] for name in ORDERINGS] + [ORDERINGS[::-1]], ids=str)
def test_graphar_orderings(conn, load, tmp_path, orderings, file_type):
    graph = random_graph(11, 30)
    load(write_graphar(tmp_path, graph, orderings, (4, 13), file_type))
    assert_holds(conn, graph)


@pytest.mark.parametrize(
    ("ordering", "node_chunk", "file_type"),
    [
        ("ordered_by_source", 30_000, "csv"),
        ("ordered_by_dest", 9_000, "parquet"),
        ("unordered_by_source", 40_000, "parquet"),
        ("unordered_by_dest", 5_000, "parquet"),
    ],
)
def test_chunks_that_straddle_groups(conn, load, tmp_path, large, ordering, node_chunk, file_type):
    load(write_graphar(tmp_path, large, [ordering], (node_chunk, 17_000), file_type))
    assert_holds(conn, large)


def test_edge_properties_keep_step_across_chunks(conn, load, tmp_path):
    pairs = [(a, b) for a in range(5) for b in (4, 0, 2)][:13]
    graph = graph_of(5, pairs, key=lambda number: number)
    graph.edges = graph.edges.set_column(2, "w", pa.array([100 * a + b for a, b in pairs]))
    load(write_graphar(tmp_path, graph, ORDERINGS[:2], (4, 4)))
    assert all(w == 100 * a + b for a, b, w in conn.execute(ALL_EDGES))
    assert_holds(conn, graph)


@pytest.mark.parametrize("ordering", ORDERINGS)
def test_an_edgeless_part_and_a_partly_filled_last_one(conn, load, tmp_path, ordering):
    graph = graph_of(10, [(0, 9), (3, 1), (8, 0), (9, 9), (9, 2)])
    load(write_graphar(tmp_path, graph, [ordering]))
    assert_holds(conn, graph)


@pytest.mark.parametrize("write", [write_graphar, write_icebug])
@pytest.mark.parametrize("node_count", [0, 3])
def test_no_edges(conn, load, tmp_path, write, node_count):
    graph = graph_of(node_count, [])
    load(write(tmp_path, graph))
    assert_holds(conn, graph)


@pytest.mark.parametrize("file_type", FILE_TYPES)
def test_graphar_types_and_nulls(conn, load, tmp_path, file_type):
    columns = {
        "id": pa.array(["007", "", 'a,"b"\nc']),
        "flag": pa.array([True, None, False]),
        "small": pa.array([None, -(2**31), 5], pa.int32()),
        "single": pa.array([0.5, 1.0, None], pa.float32()),
        "double": pa.array([1.0, 2.0, 3.0]),
        "digits": pa.array(["1", None, "02"]),
        "day": pa.array([datetime.date(1969, 12, 31), None, datetime.date(2030, 1, 2)]),
        "moment": pa.array([1_280_503_193_298, 0, None], pa.timestamp("ms")),
        "nothing": pa.array([None] * 3, pa.int64()),
    }
    if file_type != "csv":
        columns["numbers"] = pa.array([[1, 2], [], None], pa.list_(pa.int32()))
    nodes = pa.table(columns)
    load(
        write_graphar(
            tmp_path, Graph(nodes, graph_of(3, []).edges), (ORDERINGS[0],), (2, 2), file_type
        )
    )
    returned = ", ".join(f"n.{name}" for name in columns)
    rows = list(conn.execute(f"MATCH (n:N) RETURN {returned}"))
    assert rows == [list(row.values()) for row in nodes.to_pylist()]
    assert [type(row[4]) for row in rows] == [float] * 3


@pytest.mark.parametrize(
    "options",
    [{}, {"row_group_size": 7_000, "write_page_index": True}, {"shard_rows": 25_000}],
    ids=str,
)
def test_icebug(conn, load, tmp_path, large, options):
    load(write_icebug(tmp_path, large, **options))
    assert_holds(conn, large)


def test_tiny_row_groups_and_more_shards_than_stay_open(conn, load, tmp_path):
    graph = random_graph(50, 200)
    load(write_icebug(tmp_path, graph, shard_rows=4, row_group_size=3))
    assert_holds(conn, graph)


def test_one_row_group_of_5000_nodes(conn, load, tmp_path):
    load(write_icebug(tmp_path, graph_of(5000, [])))
    assert list(conn.execute("MATCH (n:N) RETURN count(n.name)")) == [[5000]]


def test_sorted_keys_are_found_by_search_and_then_by_index(conn, tmp_path):
    write_icebug(tmp_path, graph_of(200_000, []), row_group_size=20_000)
    conn.execute("MOUNT $path", {"path": str(tmp_path)})
    for key in [3, 4, 10.0, 7 * 199_999 + 3, None, "3", *range(3, 1_400_000, 70_007)]:
        found = conn.execute("MATCH (n:N {id: $key}) RETURN n.id", {"key": key})
        assert list(found) == ([[key]] if key not in (4, None, "3") else [])
    between = conn.execute("MATCH (n:N) WHERE n.id > 700000 AND n.id < 700020 RETURN n.id")
    assert list(between) == [[700003], [700010], [700017]]


def write_document_layout(folder, prefix="", **files):
    tables = {
        "metadata": {"n_nodes": [3], "n_edges": [3], "directed": [True]},
        "indptr": {"ptr": [0, 2, 2, 3]},
        "indices": {"target": [1, 2, 0]},
    }
    for name, columns in (tables | files).items():
        if columns:
            write_chunk(pa.table(columns), folder / f"{prefix}{name}.parquet")
    return folder


def named_edges(conn, column="id"):
    query = f"MATCH (a:nodes)-[:edges]->(b) RETURN a.{column}, b.{column}"
    return sorted(conn.execute(query))


@pytest.mark.parametrize("prefix", ["", "karate_", "indian_"])
def test_three_files_number_the_nodes_themselves(conn, load, tmp_path, prefix):
    load(write_document_layout(tmp_path, prefix))
    assert named_edges(conn) == [[0, 1], [0, 2], [2, 0]]


def test_a_mapping_alone_gives_the_keys(conn, load, tmp_path):
    mapping = {"original_node_id": ["c", "a", "b"], "csr_index": [2, 0, 1]}
    load(write_document_layout(tmp_path, node_mapping=mapping))
    assert named_edges(conn) == [["a", "b"], ["a", "c"], ["c", "a"]]


def test_nodes_that_the_mapping_omits_are_kept(conn, load, tmp_path):
    mapping = {"csr_index": [0, 1, 2], "original_node_id": [10, 20, 30]}
    nodes = {"key": [30, 15, 10, 20], "name": ["c", "alone", "a", "b"]}
    load(write_document_layout(tmp_path, node_mapping=mapping, nodes=nodes))
    assert named_edges(conn, "name") == [["a", "b"], ["a", "c"], ["c", "a"]]
    alone = conn.execute("MATCH (n:nodes {key: 15}) RETURN n.name, COUNT { (n)--() }")
    assert list(alone) == [["alone", 0]]


@pytest.mark.parametrize(("keys", "names"), [([2, 0, 1], "cab"), ([9, 5, 7], "abc")])
def test_nodes_without_a_mapping(conn, load, tmp_path, keys, names):
    load(write_document_layout(tmp_path, nodes={"id": keys, "name": list(names)}))
    assert named_edges(conn, "name") == [["a", "b"], ["a", "c"], ["c", "a"]]


def test_the_documents_layout_in_shards(conn, load, tmp_path):
    files = ["indices_part_0.parquet", "indices_part_1.parquet"]
    metadata = {"n_edges": [3, 3], "file": files, "first_edge": [0, 1], "edge_count": [1, 2]}
    shards = {"indices_part_0": {"target": [1]}, "indices_part_1": {"target": [2, 0]}}
    load(write_document_layout(tmp_path, metadata=metadata, indices=None, **shards))
    assert named_edges(conn) == [[0, 1], [0, 2], [2, 0]]


def test_a_graph_larger_than_the_budget(tmp_path):
    count = 400_000
    numbers = pa.array(range(count))
    names = pa.array([f"{number * 0x9E3779B97F4A7C15 % 2**128:x}" * 3 for number in range(count)])
    sources = pa.concat_arrays([numbers] * 5)
    weights = pa.array(range(5 * count))
    scrambled = pa.compute.bit_wise_and(pa.compute.multiply(weights, 48_271), 2**18 - 1)
    edges = pa.table({"source": sources, "target": scrambled, "w": weights})
    write_icebug(
        tmp_path, Graph(pa.table({"id": numbers, "name": names}), edges), row_group_size=50_000
    )
    with gravel.Database(tmp_path, mode="r", memory_limit="40MB", threads=2) as db:
        conn = db.connect()
        size = pa.compute.sum(pa.compute.utf8_length(names)).as_py()
        assert list(conn.execute("MATCH (n:N) RETURN sum(size(n.name))")) == [[size]]
        incoming = conn.execute("MATCH (:N {id: 5})<-[e:E]-() RETURN e.w")
        assert (
            sorted(w for [w] in incoming)
            == edges.filter(pa.compute.field("target") == 5)["w"].to_pylist()
        )
        assert list(conn.execute("MATCH ()-[e:E]->() RETURN sum(e.w)")) == [[sum(range(5 * count))]]
