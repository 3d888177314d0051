"""Short queries from random keys, passed as parameters. Each row's time is that of one call."""

from bench.data.schema import ACCOUNT, MESSAGE, PAYMENTS, PERSON
from bench.workload.query import Query, for_graph_peers

QUERIES = (
    Query(
        "interactive.lookup",
        "MATCH (m:Message {id: $id}) RETURN m.content, m.length",
        "SELECT content, length FROM Message WHERE id = $id",
        keys={"id": MESSAGE},
        calls=1000,
    ),
    Query(
        "interactive.neighbours",
        "MATCH (:Person {id: $id})-[k:knows]-(f:Person) RETURN f.id, f.firstName, k.created",
        """SELECT f.id, f.firstName, k.created FROM friends k JOIN Person f ON f.id = k.dst
        WHERE k.src = $id""",
        keys={"id": PERSON},
        calls=200,
    ),
    Query(
        "interactive.newest_of_friends",
        """MATCH (:Person {id: $id})-[:knows]-(f:Person)<-[:hasCreator]-(m:Message)
        WHERE m.created < localdatetime('2012-09-01T00:00:00')
        RETURN f.firstName AS name, m.id AS id, m.content AS content, m.created AS created
        ORDER BY created DESC, id LIMIT 20""",
        """SELECT f.firstName, m.id, m.content, m.created
        FROM friends k JOIN Person f ON f.id = k.dst JOIN Message m ON m.hasCreator = f.id
        WHERE k.src = $id AND m.created < '2012-09-01' ORDER BY m.created DESC, m.id LIMIT 20""",
        keys={"id": PERSON},
        calls=15,
    ),
    Query(
        "interactive.friends_of_friends",
        """MATCH (p:Person {id: $id})-[:knows]-(:Person)-[:knows]-(f:Person)
        WHERE f.id <> $id AND NOT (p)-[:knows]-(f)
        RETURN f.id AS id, f.lastName AS name, count(*) AS shared
        ORDER BY shared DESC, id LIMIT 10""",
        """SELECT f.id, f.lastName, count(*) AS shared
        FROM friends a JOIN friends b ON b.src = a.dst JOIN Person f ON f.id = b.dst
        WHERE a.src = $id AND f.id <> $id AND f.id NOT IN (SELECT dst FROM friends WHERE src = $id)
        GROUP BY ALL ORDER BY shared DESC, f.id LIMIT 10""",
        keys={"id": PERSON},
        calls=30,
    ),
    Query(
        "interactive.reach",
        """MATCH (:Person {id: $id})-[:knows* SHORTEST 1..3]-(f:Person) WHERE f.id <> $id
        RETURN count(*)""",
        """WITH one AS (SELECT dst FROM friends WHERE src = $id),
        two AS (SELECT dst FROM friends WHERE src IN (FROM one)),
        three AS (SELECT dst FROM friends WHERE src IN (FROM two))
        SELECT count(*) FROM (FROM one UNION FROM two UNION FROM three) WHERE dst <> $id""",
        keys={"id": PERSON},
        calls=20,
    ),
    Query(
        "interactive.shortest_path",
        """MATCH path = (a:Person {id: $a})-[:knows* SHORTEST 1..10]-(b:Person {id: $b})
        RETURN length(path)""",
        """WITH RECURSIVE reached(id, hops) USING KEY (id) AS (
            SELECT $a::BIGINT, 0
            UNION ALL
            SELECT DISTINCT dst, hops + 1 FROM reached JOIN friends ON src = id
            WHERE hops < 10 AND dst NOT IN (SELECT id FROM recurring.reached)
              AND NOT EXISTS (FROM recurring.reached WHERE id = $b))
        SELECT hops FROM reached WHERE id = $b""",
        rewritten=for_graph_peers(
            """MATCH (a:Person {id: $a})-[e:knows* SHORTEST 1..10]-(b:Person {id: $b})
            RETURN length(e)""",
        ),
        keys={"a": PERSON, "b": PERSON},
        calls=20,
    ),
    Query(
        "interactive.weighted_path",
        """MATCH (a:Person {id: $a})-[e:knows* WSHORTEST(weight)]-(b:Person {id: $b})
        RETURN cost(e)""",
        """WITH RECURSIVE reached(id, cost) USING KEY (id) AS (
            SELECT $a::BIGINT, 0::DOUBLE
            UNION ALL
            SELECT step.dst, step.cost
            FROM (SELECT dst, min(cost + weight) AS cost FROM reached JOIN friends ON src = id
                  GROUP BY dst) step
            LEFT JOIN recurring.reached known ON known.id = step.dst
            WHERE step.cost < coalesce(known.cost, 'inf'::DOUBLE))
        SELECT cost FROM reached WHERE id = $b""",
        keys={"a": PERSON, "b": PERSON},
        calls=8,
    ),
    Query(
        "interactive.lookup_by_string",
        "MATCH (a:Account {id: $id}) RETURN a.holder, a.balance",
        "SELECT holder, balance FROM Account WHERE id = $id",
        PAYMENTS,
        keys={"id": ACCOUNT},
        calls=1000,
    ),
)
