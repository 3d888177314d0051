"""The benchmark's data depends only on the seed and has the shape that the queries rely on."""

import pytest
from pyarrow import csv, parquet

from bench.data.dataset import Dataset, generate
from bench.data.schema import PAYMENTS, SOCIAL, WIDE
from bench.jobs import CSV_DELIMITER

SCALE = 0.002


@pytest.fixture(scope="module")
def tables():
    return dict(generate(SCALE, seed=1))


def pairs(table):
    return list(zip(table["src"].to_pylist(), table["dst"].to_pylist(), strict=True))


def test_another_seed_gives_other_data(tables):
    other = dict(generate(SCALE, seed=2))
    assert [name for name in tables if tables[name].equals(other[name])] == []


def test_the_same_seed_gives_the_same_rows_in_both_formats(tables, tmp_path):
    data = Dataset(tmp_path, SCALE, seed=1)
    data.write()
    options = csv.ParseOptions(delimiter=CSV_DELIMITER)
    for name, table in tables.items():
        assert parquet.read_table(data.path(name, "parquet")).cast(table.schema).equals(table)
        text = csv.read_csv(data.path(name, "csv"), parse_options=options)
        assert text.cast(table.schema).equals(table)


@pytest.mark.parametrize("graph", [SOCIAL, PAYMENTS, WIDE], ids=lambda graph: graph.name)
def test_tables_match_the_schema(tables, graph):
    for nodes in graph.nodes:
        table = tables[nodes.name]
        assert table.column_names == [column.name for column in nodes.columns]
        assert len(table["id"].unique()) == len(table)
        for column in nodes.columns:
            assert table[column.name].null_count == 0
            if column.type == "STRING":
                assert max(len(s.encode()) for s in table[column.name].to_pylist()) <= column.width
    for edges in graph.edges:
        table = tables[edges.name]
        assert table.column_names == ["src", "dst", *(column.name for column in edges.columns)]
        for end, nodes in (("src", edges.source), ("dst", edges.target)):
            assert set(table[end].to_pylist()) <= set(tables[nodes.name]["id"].to_pylist())


def test_no_pattern_can_use_an_edge_twice(tables):
    friendships = [frozenset(pair) for pair in pairs(tables["knows"])]
    assert len(set(friendships)) == len(friendships)
    for name in ("knows", "pays", "replyOf"):
        assert all(source != target for source, target in pairs(tables[name]))
