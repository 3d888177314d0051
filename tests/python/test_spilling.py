"""Queries that outgrow their share of memory give the answers that they give with no limit."""

import pytest
from samples import load, sample

import gravel

PADDED = "t.text + ' and a tail that makes each of these strings take some room'"

ORDERED = [
    "MATCH (t:T) RETURN t.id, t.text ORDER BY t.real DESC, t.city",
    f"MATCH (t:T) RETURN t.id, [t.small, t.city] ORDER BY {PADDED} SKIP 70000 LIMIT 60000",
    "MATCH (t:T) RETURN t.id ORDER BY CASE WHEN t.flag THEN t.quarter ELSE t.text END, t.wide",
    f"MATCH (t:T) WITH t.id AS id, {PADDED} AS text SKIP 10 RETURN id, text",
]
UNORDERED = [
    f"MATCH (t:T) RETURN {PADDED}, count(*), sum(t.id), min(t.city), avg(t.small)",
    "MATCH (t:T) RETURN t.wide, t.flag, size(collect(t.city)), percentileDisc(t.id, 0.5)",
    "MATCH (t:T) RETURN DISTINCT t.text, t.flag, [t.digit]",
    "MATCH (t:T) WITH t, count(*) AS n, max(t.text) AS text RETURN t.id, n, text",
    f"MATCH (t:T) RETURN t.kind, count(DISTINCT {PADDED}), count(DISTINCT t.wide), count(*)",
    "MATCH (a:T), (b:T) WHERE a.text = b.text RETURN a.id, b.id, b.city",
    """MATCH (a:T), (b:T), (c:T) WHERE a.wide = b.wide AND b.text = c.text
    RETURN a.kind, count(*), sum(a.id + c.id), max(c.batch)""",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("spilling") / "db"
    with gravel.Database(path) as db, db.connect() as conn:
        load(conn, "T", sample(140_000))
    return path


def run(folder, query, **options):
    with gravel.Database(folder, **options) as db, db.connect() as conn:
        return [repr(row) for row in conn.execute(query)]


@pytest.mark.parametrize("query", ORDERED + UNORDERED)
def test_reads(folder, query):
    """The results, of up to 22 MB, count against the limit too."""
    arrange = list if query in ORDERED else sorted
    expected = arrange(run(folder, query))
    for threads in (1, 3):
        same = arrange(run(folder, query, threads=threads, memory_limit="48MB")) == expected
        assert same, f"on {threads} threads"


def test_a_limit_ends_a_spilled_join(folder):
    query = "MATCH (a:T), (b:T) WHERE a.text = b.text RETURN a.text = b.text LIMIT 5000"
    rows = run(folder, query, threads=3, memory_limit="32MB")
    assert rows == ["[True]"] * 5000


def test_rows_held_before_a_write(folder):
    with gravel.Database(folder, threads=3, memory_limit="32MB") as db, db.connect() as conn:
        conn.execute(f"""MATCH (t:T) WITH t, {PADDED} AS text ORDER BY t.wide
            CREATE (:Copy {{same: text = {PADDED}, id: t.id}})""")
        expected = list(conn.execute("MATCH (t:T) RETURN count(t.text), sum(t.id)"))
        assert list(conn.execute("MATCH (c:Copy) RETURN count(c.same), sum(c.id)")) == expected
        conn.execute(
            f"MATCH (t:T) WITH t, {PADDED} AS text SET t.size = size(text) RETURN count(text)"
        )
        query = f"MATCH (t:T) WHERE t.size = size({PADDED}) RETURN count(*)"
        assert list(conn.execute(query)) == [expected[0][:1]]
