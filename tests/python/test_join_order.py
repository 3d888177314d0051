"""Orders of matching that the planner must not choose."""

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
