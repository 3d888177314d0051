"""Archives written by other tools hold what their expected.json says, mounted and imported."""

import datetime
import json
import tarfile

import pytest

import gravel

GRAPHAR = [
    "ldbc_labels/ldbc.graph.yml",
    "ldbc_sample_json/LdbcSample.graph.yml",
    "ldbc_sample_orc/ldbc_sample.graph.yml",
    "ldbc_sample_parquet/ldbc_sample.graph.yml",
    "ldbc_sample_parquet/ldbc_sample_date.graph.yml",
    "ldbc_sample_parquet/ldbc_sample_timestamp.graph.yml",
    "ldbc_sample_parquet/ldbc_sample_with_feature.graph.yml",
    "legacy_keys_orc/ldbc_sample.graph.yml",
    "modern_graph/modern_graph.graph.yml",
    "nebula/basketballplayergraph.graph.yml",
]
GRAPH_STD = [
    "gen1_karate_first",
    "gen1_karate_post",
    "gen2_karate_sorted",
    "gen2_karate_unsorted",
    "gen3_karate",
    "made_converter_uint64",
    "made_ladybug_export",
]
STATEMENTS = ["MOUNT", "IMPORT DATABASE"]


def expectations(folder):
    return json.loads((folder / "expected.json").read_text())


def plain(properties):
    return {
        name: value.isoformat() if isinstance(value, datetime.date) else value
        for name, value in properties.items()
        if value is not None
    }


def check_nodes(conn, name, expected):
    """Returns the keys, in the order of the nodes' numbers."""
    nodes = [node for [node] in conn.execute(f"MATCH (n:`{name}`) RETURN n ORDER BY id(n)")]
    key = expected["primary_key"]
    assert len(nodes) == expected["count"]
    info = conn.execute("CALL table_info($t) WHERE primary_key RETURN name", {"t": name})
    assert list(info) == [[key]]
    for spot in expected["spot"]:
        node = nodes[spot["index"]]
        assert plain(dict(node)) == plain(spot["properties"])
        assert set(node.labels) == {name, *spot.get("labels", [])}
        found = conn.execute(f"MATCH (n:`{name}` {{`{key}`: $k}}) RETURN n", {"k": node[key]})
        assert list(found) == [[node]]
    for label, count in expected.get("label_counts", {}).items():
        assert list(conn.execute(f"MATCH (n:`{label}`) RETURN count(*)")) == [[count]]
    for column, total in expected.get("list_element_totals", {}).items():
        assert sum(len(node[column]) for node in nodes) == total
    keys = [node[key] for node in nodes]
    assert len(set(keys)) == expected.get("distinct_primary_keys", len(keys))
    return keys


def check_edges(conn, kind, expected, nodes, keys, spots):
    """Returns the edges as pairs of numbers."""
    source, target = expected["src"], expected["dst"]
    a, b = nodes[source]["primary_key"], nodes[target]["primary_key"]
    pattern = f"MATCH (a:`{source}`)-[r:`{kind}`]->(b:`{target}`)"
    returned = f"RETURN a.`{a}`, b.`{b}`, properties(r)"
    edges = [(x, y, plain(p)) for x, y, p in conn.execute(f"{pattern} {returned}")]
    assert len(edges) == expected["count"]
    for spot in spots:
        assert (spot["src_key"], spot["dst_key"], plain(spot["properties"])) in edges
        for end, (variable, key) in enumerate([(f"a.`{a}`", "src_key"), (f"b.`{b}`", "dst_key")]):
            rows = conn.execute(f"{pattern} WHERE {variable} = $k {returned}", {"k": spot[key]})
            found = [(x, y, plain(p)) for x, y, p in rows]
            assert sorted(found, key=str) == sorted(
                (e for e in edges if e[end] == spot[key]), key=str
            )
    numbers = {name: {key: i for i, key in enumerate(keys[name])} for name in (source, target)}
    return [(numbers[source][x], numbers[target][y]) for x, y, _ in edges]


def check_sums(pairs, expected):
    sums = {
        "sum_src_index": sum(x for x, _ in pairs),
        "sum_dst_index": sum(y for _, y in pairs),
        "sum_src_times_dst_index": sum(x * y for x, y in pairs),
    }
    assert sums.keys() & expected.keys()
    assert sums == {name: expected.get(name, value) for name, value in sums.items()}


def test_every_archive_is_listed(corpus):
    assert set(GRAPHAR) == expectations(corpus / "graphar").keys() - {"_notes"}
    assert set(GRAPH_STD) == expectations(corpus / "graph-std").keys() - {"_notes", "inputs"}


@pytest.mark.parametrize("statement", STATEMENTS)
@pytest.mark.parametrize("name", GRAPHAR)
def test_graphar(conn, corpus, name, statement):
    expected = expectations(corpus / "graphar")[name]
    conn.execute(f"{statement} $path", {"path": str(corpus / "graphar" / name)})
    nodes = expected["vertices"]
    keys = {table: check_nodes(conn, table, facts) for table, facts in nodes.items()}
    for facts in expected["edges"].values():
        spots = [spot for ordering in facts["orderings"].values() for spot in ordering["spot"]]
        check_sums(check_edges(conn, facts["type"], facts, nodes, keys, spots), facts)
    conn.check()


@pytest.mark.parametrize("statement", STATEMENTS)
@pytest.mark.parametrize("name", GRAPH_STD)
def test_graph_std(conn, corpus, name, statement):
    expected = expectations(corpus / "graph-std")[name]
    conn.execute(f"{statement} $path", {"path": str(corpus / "graph-std" / name)})
    nodes = expected["nodes"]
    keys = {table: check_nodes(conn, table, facts) for table, facts in nodes.items()}
    for kind, facts in expected["edges"].items():
        check_sums(check_edges(conn, kind, facts, nodes, keys, facts["spot"]), facts)
    conn.check()


@pytest.mark.parametrize("layout", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
@pytest.mark.parametrize("inside", [".", "graph", "deep/" + "n" * 90], ids=len)
def test_a_plain_tar_mounts(corpus, tmp_path, layout, inside):
    with tarfile.open(tmp_path / "nba.tar", "w", format=layout) as tar:
        tar.add(corpus / "graphar/nebula", arcname=inside)
    for location in ["nba.tar", "nba.tar/basketballplayergraph.graph.yml"]:
        with gravel.Database(tmp_path / location, mode="r") as db, db.connect() as conn:
            query = "MATCH (:player)-[f:follow]->(:player) RETURN count(f.degree)"
            assert list(conn.execute(query)) == [[81]]
            conn.check()


def test_a_folder_of_several_graphs_asks_for_one(conn, corpus):
    with pytest.raises(gravel.Error, match=r"more than one graph.*Name one"):
        conn.execute("MOUNT $path", {"path": str(corpus / "graphar/ldbc_sample_parquet")})
