"""Sorts, groupings and traversals that are several times the size of the memory limit."""

import collections

import numpy as np
import pyarrow as pa
import pytest

import gravel

ROWS = 600_000


@pytest.fixture(params=[1, 3])
def conn(request, tmp_path):
    with gravel.Database(tmp_path / "db", threads=request.param, memory_limit="24MB") as database:
        yield database.connect()


def streamed(conn, query, parameters=None):
    batches = conn.stream(query, parameters)
    return np.concatenate([batch.column(0).to_numpy().copy() for batch in batches])


@pytest.mark.parametrize("values", [1, 3, 10**9])
@pytest.mark.parametrize("window", [slice(0, ROWS), slice(123_456, 456_789)])
def test_a_spilled_sort_keeps_ties_in_order(conn, values, window):
    keys = np.random.default_rng(values).integers(0, values, ROWS)
    rows = pa.table({"place": np.arange(ROWS), "key": keys}).to_batches(50_000)
    query = f"""LOAD FROM $rows WITH place, 'a longer key ' + toString(key + 1000000000) AS text
        ORDER BY text DESC SKIP {window.start} LIMIT {window.stop - window.start} RETURN place"""
    places = streamed(conn, query, {"rows": pa.Table.from_batches(rows)})
    assert np.array_equal(places, np.argsort(-keys, kind="stable")[window])


def test_scattered_hops_over_more_adjacency_than_memory(conn):
    nodes = 2_000_000
    random = np.random.default_rng(1)
    conn.execute("COPY N FROM $rows", {"rows": pa.table({"id": np.arange(nodes)})})
    reached = np.arange(nodes)
    for name in "ABCD":
        targets = random.integers(0, nodes, nodes)
        edges = pa.table({"source": np.arange(nodes), "target": targets})
        conn.execute(f"COPY {name} FROM $rows (from='N', to='N')", {"rows": edges})
        reached = targets[reached]
    query = "MATCH (a:N)-[:A]->()-[:B]->()-[:C]->()-[:D]->(e) WHERE a.id < e.id RETURN count(*)"
    expected = int((np.arange(nodes) < reached).sum())
    for _ in range(2):
        assert list(conn.execute(query)) == [[expected]]
        conn.execute("CREATE (:Other)")
        conn.execute("CHECKPOINT")


@pytest.mark.parametrize("arrow", ["->", "-"])
def test_relationships_between_hubs_are_found_from_either_end(conn, arrow):
    random = np.random.default_rng(2)
    sources, targets = random.integers(0, 150, (2, 9000))
    conn.execute("COPY N FROM $rows", {"rows": pa.table({"id": np.arange(150)})})
    edges = pa.table({"source": sources, "target": targets, "weight": np.arange(9000)})
    conn.execute("COPY E FROM $rows (from='N', to='N')", {"rows": edges})
    totals = collections.Counter()
    for weight, (source, target) in enumerate(zip(sources.tolist(), targets.tolist(), strict=True)):
        for pair in {(source, target), (target, source) if arrow == "-" else (source, target)}:
            totals[pair] += weight + 1
    for order in ("a.id, b.id", "b.id, a.id", "(a.id * 31 + b.id * 17) % 101"):
        query = f"""MATCH (a:N), (b:N) WITH a, b ORDER BY {order} LIMIT 100000
            MATCH (a)-[e:E]{arrow}(b) RETURN a.id, b.id, sum(e.weight + 1)"""
        assert {(a, b): total for a, b, total in conn.execute(query)} == totals
