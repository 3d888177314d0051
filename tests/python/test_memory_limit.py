"""Work that a small memory limit should allow, and memory that should come back."""

import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gravel


@pytest.fixture
def db():
    with gravel.Database(threads=2, memory_limit="32MB") as database:
        yield database


def link(conn, nodes, pairs):
    conn.execute(f"COPY N FROM (UNWIND range(0, {nodes - 1}) AS id RETURN id)")
    conn.execute(f"COPY E FROM (MATCH (n:N) {pairs}) (from='N', to='N')")


def test_small_queries_leave_memory_flat(db, conn):
    link(conn, 100, "RETURN n.id AS a, (n.id + 1) % 100 AS b")
    used = []
    for number in range(20_000):
        query = f"MATCH (:N {{id: $id}})-->(n) RETURN n.id + {number % 5000}"
        assert list(conn.execute(query, {"id": 7})) == [[8 + number % 5000]]
        used.append(db.memory_used)
    assert max(used[10_000:]) <= max(used[:10_000]) * 1.01


def test_a_dense_path_query_gives_its_memory_back(db, conn):
    link(conn, 12, "MATCH (m:N) WHERE n.id < m.id RETURN n.id AS a, m.id AS b")
    used = []
    for _ in range(5):
        query = "MATCH p = (:N {id: 0})-[*1..5]-() RETURN count(p), max(length(p))"
        assert next(iter(conn.execute(query)))[1] == 5
        used.append(db.memory_used)
    assert used[-1] <= used[1]


def test_long_paths_come_in_short_batches(conn):
    link(conn, 2000, "WHERE n.id > 0 RETURN n.id - 1 AS a, n.id AS b")
    query = "MATCH p = (:N {id: 0})-[*]->() RETURN max(length(p))"
    assert list(conn.execute(query)) == [[1999]]


def test_thousands_of_small_files(conn, tmp_path):
    pq.write_table(pa.table({"a": range(500), "b": ["text"] * 500}), tmp_path / "0.parquet")
    for number in range(1, 3000):
        (tmp_path / f"{number}.parquet").hardlink_to(tmp_path / "0.parquet")
    assert list(conn.execute(f"LOAD FROM '{tmp_path}' RETURN sum(a)")) == [[3000 * 124_750]]


@pytest.mark.parametrize(
    "query",
    [
        "RETURN size(range(1, 10000000))",
        "UNWIND range(1, 3000) AS a UNWIND range(1, 3000) AS b RETURN last(collect([a, b]))",
        "UNWIND range(1, 3000) AS a UNWIND range(1, 3000) AS b RETURN a, b",
        "UNWIND range(1, 3000) AS a UNWIND range(1, 3000) AS b CREATE ({a: rand(), b: rand()})",
        "RETURN reduce(s = 'a', i IN range(1, 30) | s + s)",
        "RETURN reduce(s = 'ab', i IN range(1, 20) | s + s) =~ '(a|b)*'",
    ],
)
def test_what_cannot_spill_fails_cleanly(db, conn, query):
    with pytest.raises(gravel.Error) as failure:
        conn.execute(query)
    assert failure.value.kind == "MemoryError"
    assert db.memory_used < 4_000_000
    assert list(conn.execute("MATCH (n) RETURN count(n)")) == [[0]]


# Prints how many KiB the process grew by at its peak. It maps no files, which would count.
MEASURED = """
import pathlib, re, sys, gravel
def status(name):
    return int(re.search(name + r":\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
conn = gravel.Database(threads=2, memory_limit="48MB").connect()
before = status("VmRSS")
print(*conn.execute(sys.argv[1])[0], status("VmHWM") - before)
"""
MANY_ROWS = """UNWIND range(0, 999) AS a UNWIND range(0, 999) AS b
    WITH a * 1000 + b AS i
    WITH i, 'a text that is long enough to take up room, with the number ' + i AS s"""


@pytest.mark.parametrize(
    "rest",
    [
        "WITH i, s ORDER BY s SKIP 1 RETURN count(s) + 1",
        "WITH s, sum(i) AS total RETURN count(total)",
        "WITH DISTINCT s RETURN count(s)",
        "RETURN count(DISTINCT s)",
    ],
)
def test_the_process_itself_stays_within_the_limit(rest):
    printed = subprocess.check_output([sys.executable, "-c", MEASURED, f"{MANY_ROWS} {rest}"])
    count, growth = map(int, printed.split())
    assert count == 1_000_000
    assert growth < 48_000
