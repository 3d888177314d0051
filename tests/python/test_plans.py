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
        "MATCH (p:Person) WHERE p.id = 1 OR p.id = 2 RETURN p",
        "MATCH (p:Person) WITH p.id AS id, p.age AS age WHERE id = 7 RETURN age",
        "MATCH (p:Person)-->(q) WITH p, count(q) AS n WHERE p.id = 7 RETURN n",
        "MATCH (p:Person) OPTIONAL MATCH (p)-->(q) WITH p, q WHERE q.id = 7 RETURN p",
        "MATCH (p:Person) WHERE (p)-->({id: 7}) RETURN p",
        "MATCH (a)-->(b) WHERE (a.id = 1 AND b.id = 2) OR (a.id = 2 AND b.id = 1) RETURN a",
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


def test_a_list_of_nodes_is_where_a_pattern_starts(ring):
    query = (
        "MATCH (:Person {id: 0})-->(f) WITH collect(f) AS friends "
        "MATCH (p)-->(q) WHERE p IN friends RETURN count(q)"
    )
    assert "IN friends => p" in plan(ring, query)
    assert list(ring.execute(query)) == [[50 * 50]]


def test_a_subquery_that_uses_no_row_runs_once(ring):
    """Run for each of 100,000 rows, it would read 10^10 relationships."""
    oldest = "MATCH (a)-->(b) RETURN max(a.age + b.age) AS most"
    for form in (f"CALL () {{ {oldest} }}", f"WITH p, COLLECT {{ {oldest} }}[0] AS most"):
        query = f"MATCH (p)-->() {form} RETURN sum(most + 0 * p.age)"
        assert list(ring.execute(query, timeout=30)) == [[12 * 100_000]]


@pytest.mark.parametrize("batch_rows", [1, 70, 2048])
@pytest.mark.parametrize(
    "body",
    [
        "RETURN count(*) + p.age AS v",
        "RETURN [sum(f.id), min(f.id), avg(f.id), collect(f.id)] AS v",
        "RETURN count(DISTINCT f.age) * 100 + count(DISTINCT f.id % 5) AS v",
        "RETURN DISTINCT f.age AS v",
        "WITH f.age AS age, count(*) AS n RETURN max(n) + p.id AS v",
        "WITH count(*) AS n WHERE n > 0 RETURN sum(n) + p.id AS v",
        "RETURN f.id AS v ORDER BY f.age DESC, v SKIP 1 LIMIT 2",
        "WITH f ORDER BY f.id DESC LIMIT 3 RETURN collect(f.id) AS v",
        "MATCH (f)-->(g {id: p.id + 51}) RETURN count(*) AS v",
    ],
)
def test_small_groupings_and_sorts_of_many_rows_are_done_together(ring, body, batch_rows):
    query = (
        "MATCH (p:Person) CALL (p) { MATCH (p)-->(f) WHERE f.id % 97 < p.age * 2 "
        f"{body} }} RETURN p.id, v"
    )
    ring.configure(batch_rows=batch_rows)
    together = list(ring.execute(query))
    ring.configure(optimizer=False, batch_rows=2048)
    assert together == list(ring.execute(query))


def test_optional_matches_that_are_only_counted_do_not_multiply(ring):
    """Their product has 50^6 rows for each person."""
    optionals = " ".join(f"OPTIONAL MATCH (p)-->(f{i})" for i in range(6))
    counts = " + ".join(f"count(DISTINCT f{i})" for i in range(6))
    query = f"MATCH (p:Person) WHERE p.id < 9 {optionals} WITH p, {counts} AS n RETURN sum(n)"
    assert list(ring.execute(query, timeout=30)) == [[9 * 6 * 50]]


def test_exists_stops_at_the_first_match_of_each_row(ring):
    """Each person has 50^5 matches."""
    query = (
        "MATCH (p:Person) WHERE p.id < 200 AND "
        "EXISTS { (p)-->()-->()-->()-->()-->(q) WHERE q.age <> p.age } RETURN count(*)"
    )
    assert list(ring.execute(query, timeout=60)) == [[200]]


def test_a_limit_ends_a_search_that_finds_few_paths(conn):
    conn.execute("UNWIND range(1, 12) AS id CREATE (:N {id: id})")
    conn.execute("MATCH (a:N), (b:N) WHERE a.id <> b.id CREATE (a)-[:R]->(b)")
    conn.execute("MATCH (a:N {id: 1}) CREATE (:Start)-[:R]->(n:End {id: 2})-[:R]->(a)")
    query = "MATCH (:Start)-[*]->(n:End) RETURN n.id LIMIT 1"
    assert list(conn.execute(query, timeout=60)) == [[2]]


def test_a_list_of_all_rows_is_not_carried_by_each(ring):
    query = (
        "MATCH ()-[r]->() WITH collect(r) AS all MATCH (p)-->(q) WITH all, p, q ORDER BY q.id "
        "WITH all, p, count(q) AS n RETURN sum(n + size(all) + size(tail(all)))"
    )
    assert "Remember all" in plan(ring, query)
    assert list(ring.execute(query)) == [[2000 * (50 + 199_999)]]


def test_a_length_needs_no_path(ring):
    query = "MATCH p = (:Person {id: 0})-[*1..2]->() RETURN sum(length(p))"
    assert "path(" not in plan(ring, query)
    assert list(ring.execute(query)) == [[50 + 2 * 50 * 50]]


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


def test_a_skewed_range_is_sampled(conn):
    conn.execute(
        "COPY N FROM (UNWIND range(0, 99999) AS id "
        "RETURN id, CASE id % 16 WHEN 0 THEN id ELSE 1 END AS size, id % 2 AS odd)"
    )
    conn.execute(
        "COPY E FROM (UNWIND range(1, 99999) AS a RETURN a, a - 1 AS b) (from='N', to='N')"
    )
    conn.execute("MATCH (n:N) WHERE n.id < 20 DETACH DELETE n")
    conn.execute("CHECKPOINT")
    query = "MATCH (a:N)-[:E*1..2]->(b:N) WHERE a.size > 10 AND b.odd = 1 RETURN count(*)"
    assert "a.size > 10" in plan(conn, query).splitlines()[1]
    assert list(conn.execute(query)) == [[len(range(32, 100_000, 16))]]


def test_relationships_are_read_before_a_filter_that_keeps_many(conn):
    conn.execute("COPY N FROM (UNWIND range(0, 999) AS id RETURN id)")
    conn.execute(
        "COPY E FROM (UNWIND range(0, 9999) AS i "
        "RETURN i % 1000 AS a, i % 7 AS b, i AS x, 2 * i AS y) "
        "(from='N', to='N')"
    )
    query = "MATCH ()-[e:E]->() WHERE e.x >= 5000 RETURN sum(e.y)"
    steps = plan(conn, query)
    assert steps.index("e.y") < steps.index("Filter")
    assert list(conn.execute(query)) == [[2 * sum(range(5000, 10_000))]]
