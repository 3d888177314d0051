"""Orders of matching and reading that the planner must not choose."""

import pytest


@pytest.mark.parametrize(
    "query",
    [
        "MATCH ()-[t:PAID {id: 77}]->() RETURN t",
        "MATCH (a)-[t:PAID]->(b) WHERE t.id = a.id RETURN b",
        "UNWIND [7] AS id MATCH (a)-[t:PAID {id: id}]->(b) RETURN a, b",
    ],
)
def test_a_rare_relationship_is_not_sought_among_all_pairs_of_nodes(conn, query):
    conn.execute("COPY Account FROM (UNWIND range(0, 49999) AS id RETURN id)")
    conn.execute(
        "COPY PAID FROM (UNWIND range(0, 499999) AS id RETURN id / 10, id * 7919 % 50000, id) "
        "(from='Account', to='Account')"
    )
    assert not [line for (line,) in conn.execute(f"EXPLAIN {query}") if "Connect" in line]


@pytest.mark.parametrize(
    ("value", "total"),
    [
        ("reduce(total = 0, t IN hops | total + t.amount)", 4),
        ("size([t IN hops WHERE t.amount = 2])", 2),
        ("size([n IN nodes(p) WHERE n.id >= 0 AND a.id >= 0])", 3),
        ("toInteger(any(t IN hops WHERE t.amount = 2))", 1),
    ],
)
def test_properties_of_a_lists_items_are_not_read_before_the_list(conn, value, total):
    conn.execute("COPY Account FROM (UNWIND range(0, 499) AS id RETURN id)")
    conn.execute(
        "COPY PAID FROM (UNWIND range(0, 4999) AS i RETURN i / 10, i % 500, 2 AS amount) "
        "(from='Account', to='Account')"
    )
    query = f"MATCH p = (a:Account)-[hops:PAID*2]->() RETURN {value}"
    assert {found for (found,) in conn.execute(query)} == {total}
