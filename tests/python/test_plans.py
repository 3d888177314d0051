"""The planner takes the shortcuts that change a running time by orders of magnitude."""

import pytest


def plan(conn, query, **parameters):
    return "\n".join(row[0] for row in conn.execute(f"EXPLAIN {query}", parameters))


@pytest.fixture
def ring(conn):
    """2,000 people, each of whom knows the next 50."""
    conn.execute("COPY Person FROM (UNWIND range(0, 1999) AS id RETURN id, id % 7 AS age)")
    conn.execute(
        "COPY knows FROM (UNWIND range(0, 1999) AS a UNWIND range(1, 50) AS step "
        "RETURN a, (a + step) % 2000 AS b) (from='Person', to='Person')"
    )
    return conn


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (p:Person {id: 7}) RETURN p",
        "MATCH (p:Person) WITH p WHERE p.id = 7 RETURN p",
        "MATCH (p:Person) WHERE p.id IN [1, 2] RETURN p",
        "MATCH (a:Person) WITH a MATCH (a)-->(b {id: 7}) RETURN a",
        "MATCH (p) WHERE id(p) = 7 RETURN p",
        "MATCH (p) WHERE elementId(p) = '0:7' RETURN p",
    ],
)
def test_a_key_is_looked_up(ring, query):
    assert "by index" in plan(ring, query).splitlines()[0]


@pytest.mark.parametrize(
    "schema",
    ["CREATE NODE TABLE P(id INT64 PRIMARY KEY)", "CREATE INDEX FOR (p:P) ON (p.id)"],
)
def test_merge_uses_the_index_of_a_table_that_is_still_empty(conn, schema):
    conn.execute(schema)
    query = "UNWIND range(1, 10000) AS i MERGE (:P {id: i % 5000})"
    assert "by index" in plan(conn, query)
    assert conn.execute(query).counters["nodes_created"] == 5000


def test_equal_values_are_joined_by_hash(ring):
    query = "MATCH (a:Person), (b:Person) WHERE a.age = b.age + 6 RETURN count(*)"
    assert "HashJoin by" in plan(ring, query)
    assert list(ring.execute(query)) == [[285 * 286]]


def test_a_chain_is_counted_without_listing_it(conn):
    """There are 100^9 matches."""
    for level in range(9):
        conn.execute(f"COPY L{level} FROM (UNWIND range(1, 100) AS id RETURN id)")
    for level in range(8):
        conn.execute(
            f"COPY R{level} FROM (UNWIND range(1, 100) AS a UNWIND range(1, 100) AS b RETURN a, b) "
            f"(from='L{level}', to='L{level + 1}')"
        )
    chain = "".join(f"-[:R{level}]->()" for level in range(8))
    assert list(conn.execute(f"MATCH (){chain} RETURN count(*)")) == [[100**9]]


def test_a_triangle_is_an_intersection(ring):
    query = "MATCH (a)-->(b)-->(c), (a)-->(c) RETURN count(*)"
    assert plan(ring, query).count("Expand") == 1
    assert list(ring.execute(query)) == [[2000 * 50 * 49 // 2]]


def test_distinct_ends_are_found_without_listing_paths(ring):
    query = "MATCH (:Person {id: 0})-[:knows*]->(p) RETURN count(DISTINCT p)"
    assert "REACHABLE" in plan(ring, query)
    assert list(ring.execute(query)) == [[2000]]


def test_trails_to_a_bound_node_go_only_where_it_can_be_reached_from(ring):
    """Of 50^8 trails, 8 fall short of the longest by one."""
    query = "MATCH (:Person {id: 0})-[:knows*1..8]->(:Person {id: 399}) RETURN count(*)"
    assert list(ring.execute(query)) == [[8]]


def test_a_scan_is_not_repeated_on_the_strength_of_a_low_estimate(ring):
    unlikely = " AND ".join(f"a.id % {n} = a.id % {n}" for n in range(2, 8))
    query = (
        f"MATCH (a:Person) WHERE {unlikely} MATCH (b:Person) WHERE b.age = a.id + 0 RETURN count(*)"
    )
    assert "HashJoin by" in plan(ring, query)
    assert list(ring.execute(query)) == [[2000]]


def test_collect_keeps_the_order_of_a_scan_on_many_threads(conn):
    conn.execute("COPY N FROM (UNWIND range(0, 299999) AS id RETURN id)")
    [[ids]] = conn.execute("MATCH (n:N) WHERE n.id % 3 = 0 RETURN collect(n.id)")
    assert ids == list(range(0, 300000, 3))
