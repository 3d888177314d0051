"""Whole tables of relationships, read in storage order, and the aggregates that keep values."""

import numpy as np
import pyarrow as pa
import pytest

import gravel

NODES = 40_000


def rows_of(conn, query):
    table = conn.execute(query).to_arrow()
    return sorted(zip(*(column.to_pylist() for column in table.columns), strict=True))


def draw_edges(shape, random):
    if shape == "one each":
        return np.arange(NODES), random.integers(0, NODES, NODES)
    if shape == "at most one":
        return random.permutation(NODES)[:25_000], random.permutation(NODES)[:25_000]
    sources = np.append(random.integers(0, NODES, 30_000), np.full(40_000, 17_000))
    return sources, random.integers(0, NODES // 4, len(sources)) * 4


@pytest.mark.parametrize("shape", ["one each", "at most one", "a hub with parallels"])
@pytest.mark.parametrize("optimizer", [True, False])
def test_every_relationship_comes_with_its_own_ends_and_properties(shape, optimizer):
    sources, targets = draw_edges(shape, np.random.default_rng(3))
    edges = pa.table({"source": sources, "target": targets, "n": np.arange(len(sources))})
    expected = sorted(zip(sources.tolist(), targets.tolist(), range(len(sources)), strict=True))
    with gravel.Database() as db, db.connect() as conn:
        conn.configure(optimizer=optimizer)
        conn.execute("COPY N FROM $rows", {"rows": pa.table({"id": np.arange(NODES)})})
        conn.execute("COPY E FROM $rows (from='N', to='N')", {"rows": edges})
        for change in ("SET e.n = e.n", "DELETE e", None):
            for pattern in ("(a:N)-[e:E]->(b)", "(b:N)<-[e:E]-(a)"):
                assert rows_of(conn, f"MATCH {pattern} RETURN a.id, b.id, e.n") == expected
                ends = rows_of(conn, f"MATCH {pattern} RETURN a.id, b.id")
                assert ends == [edge[:2] for edge in expected]
            if change:
                conn.execute(f"MATCH (a:N)-[e:E]->() WHERE e.n % 7 = 0 AND a.id > 16500 {change}")
            if change == "DELETE e":
                expected = [edge for edge in expected if edge[2] % 7 or edge[0] <= 16500]


@pytest.mark.parametrize("kind", [np.int64, np.float64, np.int16])
def test_percentiles_deviations_and_lists_of_a_typed_column(kind):
    random = np.random.default_rng(4)
    values = random.normal(0, 1000, 100_000).astype(kind)
    groups = random.integers(0, 5, len(values))
    missing = random.random(len(values)) < 0.1
    rows = pa.table(
        {"id": np.arange(len(values)), "g": groups, "x": pa.array(values, mask=missing)}
    )
    with gravel.Database(threads=3) as db, db.connect() as conn:
        conn.execute("COPY N FROM $rows", {"rows": rows})
        result = conn.execute("""MATCH (n:N) RETURN n.g, percentileCont(n.x, 0.3),
            percentileDisc(n.x, 0.9), stDev(n.x), collect(n.x)""")
        assert len(result) == 5
        for group, continuous, discrete, deviation, listed in result:
            own = values[(groups == group) & ~missing].astype(np.float64)
            assert continuous == pytest.approx(np.quantile(own, 0.3))
            assert discrete == np.quantile(own, 0.9, method="inverted_cdf")
            assert deviation == pytest.approx(np.std(own, ddof=1))
            assert sorted(listed) == sorted(own.tolist())
