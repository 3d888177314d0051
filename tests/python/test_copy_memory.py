"""Loads that are larger than the memory limit spill, and keep the order of the source."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import gravel


def names(numbers):
    return pc.binary_join_element_wise("customer-account-", pa.array(numbers).cast(pa.string()), "")


def save(path, **columns):
    pq.write_table(pa.table(columns), path, row_group_size=50_000)
    return path


@pytest.fixture
def tight(tmp_path):
    with (
        gravel.Database(tmp_path / "db", threads=3, memory_limit="48MB") as db,
        db.connect() as conn,
    ):
        yield conn


def test_more_keys_than_memory(tight, tmp_path):
    numbers = np.random.default_rng(1).permutation(1_500_000)
    path = save(tmp_path / "n.parquet", id=names(numbers), n=numbers)
    tight.execute(f"COPY N FROM '{path}'")
    assert list(tight.execute("MATCH (x:N) RETURN x.n SKIP 1234567 LIMIT 1")) == [
        [numbers[1234567]]
    ]
    assert list(tight.execute("MATCH (x:N {id: 'customer-account-77'}) RETURN x.n")) == [[77]]
    edges = save(tmp_path / "e.parquet", a=names(numbers[:400_000]), b=names(numbers[:400_000] + 1))
    tight.execute(f"COPY E FROM '{edges}' (from='N', to='N', missing_nodes='skip')")
    assert list(tight.execute("MATCH (a)-[:E]->(b) RETURN DISTINCT b.n - a.n")) == [[1]]


@pytest.mark.parametrize("nodes", [150_000, 50])
def test_more_edges_than_memory(tight, tmp_path, nodes):
    count = 700_000 if nodes > 50 else 250_000
    a, b = np.random.default_rng(2).integers(0, nodes, (2, count))
    path = save(
        tmp_path / "e.parquet", a=names(a), b=names(b), at=np.arange(count), memo=names(a + b)
    )
    tight.execute(f"COPY E FROM '{path}' (from='N', to='N', missing_nodes='create')")
    assert list(tight.execute("MATCH (n:N) RETURN count(*)")) == [[len(np.union1d(a, b))]]
    total = "toInteger(substring(a.id, 17)) + toInteger(substring(b.id, 17))"
    wrong = f"e.memo <> 'customer-account-' + ({total})"
    query = f"MATCH (a)-[e]->(b) RETURN sum(e.at), sum(CASE WHEN {wrong} THEN 1 ELSE 0 END)"
    assert list(tight.execute(query)) == [[count * (count - 1) // 2, 0]]
    incoming = f"MATCH (:N {{id: 'customer-account-{b[0]}'}})<-[e]-() RETURN e.at ORDER BY e.at"
    assert [row[0] for row in tight.execute(incoming)] == np.flatnonzero(b == b[0]).tolist()


def test_the_last_row_wins_across_spills(tight, tmp_path):
    order = np.arange(900_000)
    path = save(tmp_path / "n.parquet", id=names(order % 300_000), at=order)
    query = f"COPY N FROM '{path}' (on_conflict='update')"
    for expected in ([300_000, 600_000, 0], [0, 900_000, 0]):
        assert list(tight.execute(query)) == [expected]
        assert list(tight.execute("MATCH (n:N) RETURN min(n.at), count(*)")) == [[600_000, 300_000]]


def test_a_wide_csv_streams(tight, tmp_path):
    ids = np.arange(70_000)
    table = pa.table({"id": ids} | {f"c{i}": names(ids + i) for i in range(36)})
    pyarrow.csv.write_csv(table, tmp_path / "wide.csv")
    tight.execute(f"COPY W FROM '{tmp_path}/wide.csv'")
    assert list(tight.execute("MATCH (w:W {id: 69999}) RETURN w.c35")) == [
        ["customer-account-70034"]
    ]


@pytest.mark.parametrize("count", [100, 2000])
def test_many_columns_take_little_memory(tight, count):
    table = pa.table({f"c{i}": np.arange(count) for i in range(150)})
    tight.execute("COPY W FROM $rows", {"rows": table})
    tight.execute("COPY E FROM $rows (from='W', to='W')", {"rows": table})
    assert list(tight.execute("MATCH (w)-[e]->() RETURN sum(w.c149 + e.c149)")) == [
        [count * (count - 1)]
    ]


def test_all_edges_may_end_at_a_few_nodes(tight, tmp_path):
    at = np.arange(3_000_000)
    path = save(tmp_path / "e.parquet", a=at // 10, b=at % 3)
    tight.execute("COPY A FROM (UNWIND range(0, 299999) AS id RETURN id)")
    tight.execute("COPY B FROM (UNWIND range(0, 2) AS id RETURN id)")
    assert list(tight.execute(f"COPY E FROM '{path}' (from='A', to='B')")) == [[len(at), 0, 0]]
    assert list(tight.execute("MATCH (:A {id: 7})-->(b) RETURN sum(b.id)")) == [[10]]
